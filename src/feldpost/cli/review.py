"""`feldpost review` and `feldpost find`."""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from feldpost.errors import FeldpostError, UsageError

_SECONDS_TO_OPEN = 5
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def review(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 8714,
) -> None:
    """Label and check the project's cards in a browser."""
    from feldpost.cli.browser import open_when_ready, run_server
    from feldpost.cli.console import say
    from feldpost.labelling.state import ReviewState
    from feldpost.pipeline.project import Project
    from feldpost.review.server import make_app
    from feldpost.tracking.servers import listen

    project = Project.here()
    with listen(port) as listening:
        say(f"Opening {project.scans}.")
        with _kept_for_good():
            state = ReviewState(project)
            state.start(_SECONDS_TO_OPEN)
        sys.setswitchinterval(0.0005)  # A key press must not wait for the threads behind the page.
        open_when_ready("The review page", port)
        try:
            run_server(make_app(state), listening)
        except KeyboardInterrupt:
            say("Stopped. Every decision is saved.")
        finally:
            state.stop()


def find(
    text: Annotated[list[str] | None, typer.Argument(help="What the cards should show.")] = None,
    like: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Find cards like this scan instead.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many cards to list.")] = 20,
) -> None:
    """List the collection's closest cards: score, file and, on a scan of several, the card's number."""
    from feldpost import workers
    from feldpost.cli.console import plural, say
    from feldpost.collection import search
    from feldpost.pipeline.project import Project
    from feldpost.pipeline.reading import read_all, report

    if bool(text) == bool(like):
        raise UsageError('Give either words or --like FILE, such as: feldpost find "a steam ship"')
    project = Project.here()
    if like and not like.is_file():
        as_printed = {file.name: file.path for file in project.files}
        if like.as_posix() not in as_printed:
            raise UsageError(f"There is no file {like}, neither here nor in {project.scans}.")
        like = as_printed[like.as_posix()]
    with _kept_for_good():
        collection = project.collection(project.reader(embeddings=True))
    words = " ".join(text or ())
    vector = (
        search.picture_vector(collection.reader, like)
        if like
        else search.words_vector(project.encoder, words)
    )
    workers.scheduler.set(project.settings.scheduler)
    read_all(collection)
    index = search.Index(collection, collection.catalogue())
    rows, scores = index.closest(vector)
    for row, score in zip(rows[:top], scores, strict=False):
        card = index.cards[row]
        name = _CONTROL.sub(lambda found: repr(found[0])[1:-1], card.file)
        typer.echo(f"{score:.3f}\t{name}" + f"\t{card.number}" * index.holdings.has_several(card))
    report(collection)
    if failures := index.holdings.failures:
        file, cause = next(iter(failures.items()))
        say(f"{plural(len(failures), 'file')} could not be searched, such as {file}: {cause}")
    if not len(rows):
        raise FeldpostError(f"No scan in {project.scans} shows a picture side to search.")
    raise typer.Exit(bool(failures))


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """Sweeping a large collection's objects for garbage would double its loading time, and stall the page."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
