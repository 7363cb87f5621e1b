"""The `feldpost` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import errno
import sqlite3
import sys
from typing import Annotated

import typer

from feldpost import __version__
from feldpost.cli import export, models, paper, project, review, sort
from feldpost.errors import FeldpostError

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


def main() -> None:
    try:
        app(prog_name="feldpost")
    except FeldpostError as error:
        _stop(str(error), error.exit_code)
    except OSError as error:
        advice = " Make room and run this again; finished work is kept." * (error.errno == errno.ENOSPC)
        _stop(f"{': '.join(map(str, filter(None, (error.filename, error.strerror or error))))}.{advice}", 1)
    except sqlite3.Error as error:
        from feldpost.storage.cache import cache_folder

        _stop(f"{error}. Check that the disk has room. The cache in {cache_folder()} is safe to delete.", 1)


def _stop(message: str, exit_code: int) -> None:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(exit_code)
