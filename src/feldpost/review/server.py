"""The page's routes. Cards and their pictures are asked for by key, never by path."""

import mimetypes
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from feldpost.collection.annotations import Annotation
from feldpost.errors import FeldpostError, NotAPictureError, UnreadableScanError, UsageError
from feldpost.labelling import deciding
from feldpost.labelling.queues import LARGEST_PAGE, View
from feldpost.labelling.state import ReviewState
from feldpost.models.reader import Reading
from feldpost.review.answers import Answers, Json
from feldpost.review.guard import Guard
from feldpost.scans.thumbnails import jpeg, thumbnail
from feldpost.storage.fingerprints import fingerprint

_STATIC = Path(__file__).with_name("static")
routes = APIRouter()


def make_app(review: ReviewState) -> FastAPI:
    # Windows takes these from its registry, where other programs often set them wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = FastAPI(
        openapi_url=None, exception_handlers={FeldpostError: _explain, RequestValidationError: _explain}
    )
    app.state.review = review
    app.include_router(routes)
    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    app.add_middleware(Guard)
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}."}, 400)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, UsageError) else 409)


async def _state(request: Request) -> ReviewState:
    return request.app.state.review


State = Annotated[ReviewState, Depends(_state)]
Text = Annotated[str, Body(embed=True, max_length=2000)]


def _answers(review: ReviewState) -> Answers:
    if not review.suggestions:
        raise FeldpostError("The collection is still being opened. Try again in a moment.")
    return Answers(review, review.suggestions)


def _card(review: ReviewState, key: str) -> Reading:
    if card := _answers(review).index.get(key):
        return card
    raise HTTPException(404)


@routes.get("/api/state")
def state(review: State, known: str = "") -> Json:
    """Polled by every tab. The overview is sent only if it differs from the one that the tab knows."""
    if review.decisions.refresh():
        review.learn_again()
    fresh, all_read = review.is_fresh, review.shows_all
    log = len(review.decisions.history.actions), len(review.decisions.problems)
    version = "/".join(map(str, (review.session, review.refreshes, *log, all_read)))
    return {
        "project": review.project.root.name,
        "projectKey": fingerprint(str(review.project.root)),
        "version": version,
        "fresh": fresh,
        "allRead": all_read,
        "progress": {job: asdict(progress) for job, progress in review.progress.copy().items()},
        "troubles": review.troubles.copy(),
        "overview": _answers(review).overview() if review.suggestions and known != version else None,
    }


@routes.post("/api/page")
def page(
    review: State,
    view: View,
    passed: Annotated[list[str], Body()],
    size: Annotated[int, Body(ge=1, le=LARGEST_PAGE)],
) -> Json:
    if view.kind not in ("search", "like", "all", "audit"):
        review.wait_until_fresh()
    return _answers(review).page(view, passed, size)


@routes.post("/api/search/prepare")
def prepare_search(review: State) -> Json:
    review.project.encoder.embed_text("a postcard")
    return {}


@routes.post("/api/cards")
def cards(review: State, ids: Annotated[list[str], Body(embed=True, max_length=LARGEST_PAGE)]) -> Json:
    return {"cards": _answers(review).cards(ids)}


@routes.get("/api/cards/{key}")
def details(review: State, key: str) -> Json:
    return _answers(review).details(_card(review, key))


@routes.get("/pictures/{key}/{size}")
def picture(
    review: State,
    key: str,
    size: Literal["small", "large"],
    turn: Annotated[int, Query(ge=0, le=270, multiple_of=90)] = 0,
    whole: bool = False,
) -> Response:
    try:
        card = review.collection.picture(_card(review, key), turn, whole)
        content = thumbnail(card) if size == "small" else jpeg(card.pixels, quality=88)
    except (UnreadableScanError, NotAPictureError) as error:
        review.look_again()
        raise HTTPException(404, str(error)) from error
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@routes.post("/api/decide")
def decide(
    review: State,
    annotations: Annotated[list[Annotation], Body(max_length=LARGEST_PAGE)],
    shown: Annotated[dict[str, list[str] | None], Body()],
) -> Json:
    action, kept = deciding.decide(review.collection, _answers(review).index, annotations, shown)
    return _done(review, action) | {
        "kept": kept,
        "cards": _answers(review).cards([each.card for each in annotations]),
    }


@routes.post("/api/settle")
def settle(review: State, choices: Annotated[dict[str, str | None], Body(embed=True, min_length=1)]) -> Json:
    return _done(review, deciding.settle(review.collection, _answers(review).index, choices))


@routes.post("/api/undo")
def undo(review: State, action: Text) -> Json:
    return _done(review, review.decisions.undo(action))


@routes.post("/api/themes/add")
def add_theme(review: State, name: Text, description: Text = "") -> Json:
    return _done(review, review.decisions.add_theme(name, description))


@routes.post("/api/themes/rename")
def rename_theme(review: State, old: Text, new: Text) -> Json:
    return _done(review, review.decisions.rename_theme(old, new))


@routes.get("/api/audit")
def audit(review: State) -> Json:
    return _answers(review).audit()


@routes.post("/api/audit")
def start_audit(review: State) -> Json:
    review.start_audit()
    return {}


@routes.get("/api/problems")
def problems(review: State) -> Json:
    return _answers(review).problems()


@routes.post("/api/look")
def look_again(review: State) -> Json:
    review.look_again()
    return {}


def _done(review: ReviewState, action: str | None) -> Json:
    review.learn_again()
    return {"action": action}
