"""`feldpost sort`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from feldpost.errors import UsageError
from feldpost.models.verdict import Verdict

ModelOption = Annotated[
    str | None,
    typer.Option(metavar="REF", help="An exported folder or an MLflow URI. Default: the project's champion."),
]
_FAILURES_SHOWN = 10


def sort(
    paths: Annotated[list[Path], typer.Argument(help="Scans, or folders of scans.", readable=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where cards.csv and index.html go.")],
    model: ModelOption = None,
    themes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sort by these themes' words, with no training.")
    ] = None,
    save_cards: Annotated[
        bool, typer.Option("--save-cards", help="Also write upright crops, in one folder per theme.")
    ] = False,
    several: Annotated[
        bool, typer.Option("--several", help="Give each card every theme that fits it, not only the best.")
    ] = False,
    careful: Annotated[
        bool, typer.Option("--careful", help="Also show doubtful cards to a larger, slower network (3.6 GB).")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Crop, turn and classify scans. Outside a project and with no themes, it uses nine WWI themes."""
    from feldpost import workers
    from feldpost.cli.console import say
    from feldpost.formats.themes import read_themes
    from feldpost.models.words import PAPER_THEMES
    from feldpost.pipeline.choosing import find_model, words_only
    from feldpost.pipeline.project import Project
    from feldpost.pipeline.sorting import Sorting

    if model and themes:
        raise UsageError("Give either --model or --themes: a trained model has its own themes.")
    project = Project.around(Path.cwd())
    workers.scheduler.set(scheduler or (project.settings.scheduler if project else None))
    sorting = Sorting(paths, out, project, save_cards=save_cards)
    if themes or not (model or project):
        say(f"Sorting by the words of {themes or 'the nine built-in themes; --themes gives your own'}.")
        sorter = words_only(
            read_themes(themes) if themes else PAPER_THEMES, project, several=several, careful=careful
        )
    else:
        located = find_model(model, project)
        say(f"Sorting with {located.name}.")
        sorter = located.load()
        if several and not sorter.ensemble_.several:
            raise UsageError(
                f"{located.name} gives one theme a card. Set `themes_per_card: several` in params.yaml and "
                "run `feldpost train`, or sort by words with --themes."
            )
        sorter = sorter.made_careful(project.encoder if project else None) if careful else sorter
    verdicts = sorting.run(sorter)
    _summarise(verdicts, out)
    raise typer.Exit(
        any(verdict.status == "failed" for verdict in verdicts) or not any(v.card for v in verdicts)
    )


def _summarise(verdicts: Sequence[Verdict], out: Path) -> None:
    from feldpost.cli.console import plural, say, show_table

    cards = [verdict for verdict in verdicts if verdict.card]
    statuses = Counter(verdict.status for verdict in verdicts)
    themes = Counter(name for card in cards for name in card.headings)
    doubtful = Counter(name for card in cards if card.status == "review" for name in card.headings)
    if cards:
        say()
        show_table(
            ["Theme", "Cards", "To review"], ([name, n, doubtful[name]] for name, n in themes.most_common())
        )
    say()
    failed = [verdict for verdict in verdicts if verdict.status == "failed"]
    for verdict in failed[:_FAILURES_SHOWN]:
        say(f"Failed: {verdict.file}: {verdict.message}")
    say(
        f"{plural(len(cards), 'card')}: {statuses['ok']:,} ok, {statuses['review']:,} to review. "
        f"{plural(len(failed), 'file')} failed, {statuses['skipped']:,} skipped."
    )
    if not cards and not failed:
        say("None of these files is a picture. Give the folder that holds the scans.")
    say(f"Look at {out / 'index.html'}; the table is {out / 'cards.csv'}.")
