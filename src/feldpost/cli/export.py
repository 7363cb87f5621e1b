"""`feldpost export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

Format = StrEnum("Format", "xlsx omeka collectionbuilder xmp")


def export(
    format: Annotated[Format, typer.Option(help="What your catalogue imports.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The file or folder to write. Default: in the project's exports/."),
    ] = None,
    include_suggested: Annotated[
        bool, typer.Option("--include-suggested", help="Add the model's themes for cards nobody has checked.")
    ] = False,
) -> None:
    """Hand the themes over to a catalogue. By default, only those that a person gave or accepted."""
    from feldpost import workers
    from feldpost.cli.console import say
    from feldpost.formats import exports
    from feldpost.labelling.handover import gather
    from feldpost.pipeline.project import Project
    from feldpost.pipeline.reading import report, warn

    project = Project.here()
    workers.scheduler.set(project.settings.scheduler)
    handover = gather(project, include_suggested=include_suggested)
    if handover.model:
        say(f"The suggestions come from {handover.model}.")
    holdings = handover.collection.holdings()
    warn("Labels", [*holdings.sources.sheet.problems, *holdings.label_problems])
    report(handover.collection)
    out = out or project.root / "exports" / exports.FORMATS[format]
    summary = exports.export(format, handover.cards, out, is_whole=handover.is_whole)
    failures = handover.failures + summary.problems
    warn("Failed", failures)
    warn("Note", summary.notes)
    say(str(summary))
    raise typer.Exit(bool(failures))
