"""The page's routes. Cards and their pictures are asked for by identity, never by path."""

import mimetypes
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from feldpost.errors import FeldpostError, NotAPictureError, UnreadableScanError, UsageError
from feldpost.review.answers import Answers, Json
from feldpost.review.deciding import Wish, changes_for
from feldpost.review.desk import Desk
from feldpost.review.guard import Guard
from feldpost.review.item import Item
from feldpost.review.views import LARGEST_PAGE, View
from feldpost.scans.scan import jpeg, thumbnail
from feldpost.storage.fingerprints import fingerprint

_STATIC = Path(__file__).with_name("static")
routes = APIRouter()


def make_app(desk: Desk) -> FastAPI:
    # Windows takes these from its registry, where other programs often set them wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = FastAPI(
        openapi_url=None, exception_handlers={FeldpostError: _explain, RequestValidationError: _explain}
    )
    app.state.desk = desk
    app.include_router(routes)
    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    app.add_middleware(Guard)
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}."}, 400)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, UsageError) else 409)


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


TheDesk = Annotated[Desk, Depends(_desk)]
Text = Annotated[str, Body(embed=True, max_length=2000)]


def _answers(desk: Desk) -> Answers:
    if not desk.suggestions:
        raise FeldpostError("The collection is still being opened. Try again in a moment.")
    return Answers(desk, desk.suggestions)


def _item(desk: Desk, identity: str) -> Item:
    if item := _answers(desk).collection.get(identity):
        return item
    raise HTTPException(404)


@routes.get("/api/state")
def state(desk: TheDesk, known: str = "") -> Json:
    """Polled by every tab. The overview is sent only if it differs from the one that the tab knows."""
    if desk.decisions.refresh():
        desk.learn_again()
    fresh, surveyed = desk.is_fresh, desk.shows_all
    version = f"{desk.session}/{desk.refreshes}/{desk.decisions.revision}/{surveyed}"
    return {
        "project": desk.survey.project.root.name,
        "projectKey": fingerprint(str(desk.survey.project.root)),
        "version": version,
        "fresh": fresh,
        "surveyed": surveyed,
        "progress": {job: asdict(progress) for job, progress in desk.progress.copy().items()},
        "troubles": desk.troubles.copy(),
        "overview": _answers(desk).overview() if desk.suggestions and known != version else None,
    }


@routes.post("/api/page")
def page(
    desk: TheDesk,
    view: View,
    passed: Annotated[list[str], Body()],
    size: Annotated[int, Body(ge=1, le=LARGEST_PAGE)],
) -> Json:
    if view.kind not in ("search", "like", "all", "audit"):
        desk.wait_until_fresh()
    return _answers(desk).page(view, passed, size)


@routes.post("/api/search/prepare")
def prepare_search(desk: TheDesk) -> Json:
    desk.survey.project.network.read("a postcard")
    return {}


@routes.post("/api/cards")
def cards(desk: TheDesk, ids: Annotated[list[str], Body(embed=True, max_length=LARGEST_PAGE)]) -> Json:
    return {"cards": _answers(desk).cards(ids)}


@routes.get("/api/cards/{identity}")
def details(desk: TheDesk, identity: str) -> Json:
    return _answers(desk).details(_item(desk, identity))


@routes.get("/pictures/{identity}/{size}")
def picture(
    desk: TheDesk,
    identity: str,
    size: Literal["small", "large"],
    turn: Annotated[int, Query(ge=0, le=270, multiple_of=90)] = 0,
    whole: bool = False,
) -> Response:
    try:
        card = desk.survey.card(_item(desk, identity), turn, whole)
        content = thumbnail(card) if size == "small" else jpeg(card.pixels, quality=88)
    except (UnreadableScanError, NotAPictureError) as error:
        desk.look_again()
        raise HTTPException(404, str(error)) from error
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@routes.post("/api/decide")
def decide(desk: TheDesk, wishes: Annotated[list[Wish], Body(embed=True, max_length=LARGEST_PAGE)]) -> Json:
    answers = _answers(desk)
    with desk.deciding:
        desk.decisions.refresh()
        changes, kept = changes_for(wishes, answers.collection, answers.people)
        action = desk.decisions.record(changes) if changes else None
    return _done(desk, action) | {"kept": kept, "cards": answers.cards([wish.id for wish in wishes])}


@routes.post("/api/undo")
def undo(desk: TheDesk, action: Text) -> Json:
    return _done(desk, desk.decisions.undo(action))


@routes.post("/api/themes/add")
def add_theme(desk: TheDesk, name: Text, description: Text = "") -> Json:
    return _done(desk, desk.decisions.add_theme(name, description))


@routes.post("/api/themes/rename")
def rename_theme(desk: TheDesk, old: Text, new: Text) -> Json:
    return _done(desk, desk.decisions.rename_theme(old, new))


@routes.get("/api/audit")
def audit(desk: TheDesk) -> Json:
    return _answers(desk).audit()


@routes.post("/api/audit")
def start_audit(desk: TheDesk) -> Json:
    desk.start_audit()
    return {}


@routes.get("/api/problems")
def problems(desk: TheDesk) -> Json:
    return _answers(desk).problems()


@routes.post("/api/look")
def look_again(desk: TheDesk) -> Json:
    desk.look_again()
    return {}


def _done(desk: Desk, action: str | None) -> Json:
    desk.learn_again()
    return {"action": action}
