"""`feldpost export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

Format = StrEnum("Format", "xlsx omeka collectionbuilder xmp")
_PROBLEMS_SHOWN = 10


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
    from feldpost.catalogue import exports
    from feldpost.cli.console import say
    from feldpost.pipeline.project import Project
    from feldpost.review.handover import gather

    project = Project.here()
    workers.scheduler.set(project.settings.scheduler)
    handover = gather(project, include_suggested=include_suggested)
    if handover.model:
        say(f"The suggestions come from {handover.model}.")
    _list("Labels", handover.problems)
    summary = exports.export(
        format, handover.records, out or project.root / "exports" / exports.FORMATS[format]
    )
    failures = handover.failures + summary.problems
    _list("Failed", failures)
    _list("Note", summary.notes)
    say(str(summary))
    raise typer.Exit(bool(failures))


def _list(heading: str, lines: list[str]) -> None:
    from feldpost.cli.console import say

    for line in lines[:_PROBLEMS_SHOWN]:
        say(f"{heading}: {line}")
    if len(lines) > _PROBLEMS_SHOWN:
        say(f"{heading}: and {len(lines) - _PROBLEMS_SHOWN:,} more.")
