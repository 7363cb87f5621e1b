"""The commands. Each imports what it needs when it runs, which keeps `--help` quick."""

import sys
from typing import Annotated

import typer

from feldpost import __version__
from feldpost.cli import export, models, paper, project, review, sort

app = typer.Typer(
    help="Cut scanned postcards from their backdrop, turn them upright and sort them into themes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(sort.sort)
app.command()(project.init)
app.command()(review.review)
app.command()(review.find)
app.command()(export.export)
app.command()(project.train)
app.command()(project.status)
app.command()(project.tune)
app.command()(models.ui)
app.command()(models.serve)
app.command(hidden=True)(project.stage)
app.command(hidden=True)(project.demo)
app.add_typer(paper.app, name="paper")
app.add_typer(models.app, name="model")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"feldpost {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    if not {"-h", "--help"} & set(sys.argv):
        from feldpost.cli import console

        console.attach()
