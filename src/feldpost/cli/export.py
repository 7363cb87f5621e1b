"""`feldpost export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from feldpost.errors import UsageError

Format = StrEnum("Format", "xlsx omeka collectionbuilder xmp site")
Cards = StrEnum("Cards", "decided sure all")


def export(
    format: Annotated[Format, typer.Option(help="What your catalogue imports, or a site to publish.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The file or folder to write. Default: in the project's exports/."),
    ] = None,
    cards: Annotated[
        Cards | None, typer.Option(help="People's themes only (the default), also sure suggestions, or all.")
    ] = None,
    include_suggested: Annotated[
        bool, typer.Option("--include-suggested", help="The same as --cards all.")
    ] = False,
    changed: Annotated[
        bool,
        typer.Option("--changed", help="Only the cards that changed since the last export in this format."),
    ] = False,
    base_url: Annotated[
        str,
        typer.Option(
            metavar="URL", help="Where the site or Omeka's pictures will be served. A site gets IIIF."
        ),
    ] = "",
    backs: Annotated[
        bool, typer.Option("--backs", help="Also publish the address sides on the site.")
    ] = False,
) -> None:
    """Hand the cards over to a catalogue. By default, only with themes that a person gave or accepted."""
    from feldpost import workers
    from feldpost.cli.console import say
    from feldpost.labelling.exporting import Order, carry_out
    from feldpost.labelling.handover import gather
    from feldpost.pipeline.project import Project
    from feldpost.pipeline.reading import report, warn

    if include_suggested and cards not in (None, "all"):
        raise UsageError("--include-suggested means --cards all. Give only one of them.")
    chosen = cards or ("all" if include_suggested else "decided")
    order = Order(str(format), out, str(chosen), changed, base_url, backs)  # type: ignore[arg-type]
    project = Project.here()
    workers.scheduler.set(project.settings.scheduler)
    handover = gather(project, include_suggested=order.cards != "decided")
    if handover.model:
        say(f"The suggestions come from {handover.model}.")
    holdings = handover.collection.holdings()
    warn("Labels", [*holdings.sources.sheet.problems, *holdings.label_problems])
    report(handover.collection)
    summary = carry_out(order, project, handover)
    failures = handover.failures + (summary.problems if summary else [])
    warn("Failed", failures)
    warn("Note", summary.notes if summary else [])
    say(str(summary or "Nothing has changed since the last export in this format."))
    raise typer.Exit(bool(failures))
