"""The commands that make and train a project."""

import importlib
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from feldpost.errors import FeldpostError, UsageError

if TYPE_CHECKING:
    from feldpost.pipeline.project import Project

LONG_SEARCH = 100
Stage = StrEnum("Stage", "preprocess orient features tune train publish")
DemoSet = StrEnum("DemoSet", "drawn newberry")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new project's folder.")],
    scans: Annotated[Path, typer.Option(metavar="FOLDER", help="Your scans. They stay where they are.")],
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your inventory or label sheet, as CSV or XLSX.")
    ] = None,
    labels_from_folders: Annotated[
        bool, typer.Option("--labels-from-folders", help="Take each sub-folder's name as the theme.")
    ] = False,
    themes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A sheet with `theme` and, if you like, `description`."),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Of sift, lbp, gist, color, faces, gabor, siglip. Default: all."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADING", help="Which column is the file, theme, id, title, place, rights, ..."
        ),
    ] = None,
) -> None:
    """Make a project for your own collection."""
    from feldpost.cli.console import say
    from feldpost.pipeline.setup import create_project

    names = None if features is None else features.replace(",", " ").lower().split()
    _, report = create_project(
        folder,
        scans,
        labels=labels,
        labels_from_folders=labels_from_folders,
        themes=themes,
        features=names,
        columns=_columns(column or []),
    )
    say(report)
    first = "feldpost train" if labels or labels_from_folders else "feldpost review"
    say(f"\nMade the project {folder}. Go into that folder and run: {first}")


def _columns(options: list[str]) -> dict[str, str | list[str]]:
    columns: dict[str, list[str]] = {}
    for role, equals, heading in (option.partition("=") for option in options):
        if not equals:
            raise UsageError(f"--column {role} names no heading. Write it as in --column title=Titel.")
        columns.setdefault(role.strip().lower(), []).append(heading.strip())
    return {role: headings if headings[1:] else headings[0] for role, headings in columns.items()}


def train() -> None:
    """Train, score and register a model. Only what a change affects is done again."""
    from feldpost.pipeline.project import Project

    _train(Project.here())


def tune(
    trials: Annotated[
        int | None,
        typer.Option(min=1, help=f"Trials in all, kept in params.yaml. Default: at least {LONG_SEARCH}."),
    ] = None,
) -> None:
    """Run or resume a longer search for the best settings, and train with what it finds."""
    from feldpost.pipeline.project import Project
    from feldpost.pipeline.repro import change_settings

    project = Project.here()
    change_settings(project.params, {"tune.trials": trials or max(LONG_SEARCH, project.settings.tune.trials)})
    _train(Project(project.root))


def _train(project: "Project") -> None:
    from feldpost.cli.console import say
    from feldpost.pipeline.repro import reproduce

    say("Checking the scans and the settings for changes.")
    if not reproduce(project):
        say("Nothing has changed since the last training.")
    status()


def status() -> None:
    """Show the last training's scores, and what to do next."""
    from feldpost.cli.console import plural, say, show_table
    from feldpost.experiments.results import Results
    from feldpost.pipeline.project import Project
    from feldpost.pipeline.receipt import Receipt
    from feldpost.tracking.model_card import score_table, trust_line

    project = Project.here()
    if not (project.receipt.exists() and (project.work / "results.json").exists()):
        raise FeldpostError("No training has finished since the last change. Run `feldpost train`.")
    results = Results.read(project.work / "results.json")
    cards = plural(results.metrics["cards_labelled"], "labelled card")
    among = f", the cheapest near the best of {len(results.combinations)}" if results.combinations[1:] else ""
    say(f"\nLearned from {cards} with {results.chosen['features']}{among}.\n")
    if (table := score_table(results))[1]:
        show_table(*table)
        say()
    say(trust_line(results))
    say(Receipt.read(project.receipt).standing_in(project.store))
    say(
        "\nNext:\n"
        "  feldpost sort SCANS --out sorted   sort a folder with the champion\n"
        "  feldpost review                    check and label cards in a browser\n"
        "  feldpost ui                        compare the runs in MLflow\n"
        "  reports/scores/                    each theme's scores, and the worst mistakes"
    )


def stage(name: Stage, feature: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run the body of one DVC stage."""
    from feldpost import workers
    from feldpost.pipeline.project import Project

    project = Project.here()
    project.settings.check_methods()
    workers.scheduler.set(project.settings.scheduler)
    importlib.import_module(f"feldpost.pipeline.stages.{name}").run(project, *filter(None, [feature]))


def demo(
    name: DemoSet,
    source: Annotated[str | None, typer.Option(help="A mirror of the Newberry repository.")] = None,
    revision: Annotated[str | None, typer.Option(help="Its commit.")] = None,
) -> None:
    """Write a demo collection to data/ and put it under DVC."""
    from feldpost.cli.console import say
    from feldpost.demo.install import install_collection
    from feldpost.pipeline.project import Project

    say(install_collection(Project.here().root, name, source, revision))
