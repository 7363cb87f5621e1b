"""`feldpost paper`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from feldpost.experiments.table import Table

app = typer.Typer(
    help="Run a paper's experiments on this project's cards.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def postcards(
    boxes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="True faces for table 4: `file`, `x1`, `y1`, `x2`, `y2`."),
    ] = None,
) -> None:
    """Grzeszick and Fink: orientation, five features, their ensembles, and faces."""
    from feldpost.pipeline import papers
    from feldpost.pipeline.project import Project

    _show(papers.postcards(Project.here(), boxes))


@app.command()
def gabor(
    single: Annotated[
        str | None, typer.Option(metavar="THEME", help="Set against all others in tables 2 and 3.")
    ] = None,
    pair: Annotated[
        tuple[str, str] | None, typer.Option(metavar="THEME THEME", help="Set against each other in 4 and 5.")
    ] = None,
) -> None:
    """Denquive and Tarroux: Gabor signatures and RBF networks."""
    from feldpost.pipeline import papers
    from feldpost.pipeline.project import Project

    _show(papers.gabor(Project.here(), single, pair))


def _show(tables: Sequence["Table"]) -> None:
    from feldpost.cli.console import say

    typer.echo("\n".join(table.markdown() for table in tables))
    say("These tables are also in MLflow: feldpost ui")
