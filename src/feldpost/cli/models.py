"""The commands for MLflow's runs and registered models."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from feldpost.cli.sort import ModelOption

if TYPE_CHECKING:
    from feldpost.tracking.registry import Registry

Port = Annotated[int, typer.Option(min=1, max=65535, help="The port on this machine.")]
app = typer.Typer(
    help="List, promote and export the registered models.", no_args_is_help=True, rich_markup_mode=None
)


@contextmanager
def _registry() -> Iterator["Registry"]:
    from feldpost.pipeline.project import Project
    from feldpost.tracking.registry import Registry

    store = Project.here().store
    with store.explained():
        yield Registry(store)


@app.command("list")
def list_versions() -> None:
    """Show every version, with its scores."""
    from feldpost.cli.console import say, show_table

    with _registry() as registry:
        versions = registry.versions()
    if not versions:
        say("This project has no model yet. Run `feldpost train` first.")
        return
    rows = (
        [
            v.number,
            ", ".join(v.aliases),
            f"{v.created:%Y-%m-%d %H:%M}",
            v.features,
            v.cards,
            v.class_average,
            v.micro_f1,
        ]
        for v in versions
    )
    show_table(
        ["Version", "Alias", "Made", "Features", "Cards", "Class average", "Micro F1"], rows, is_result=True
    )


@app.command()
def promote(version: Annotated[int, typer.Argument(min=1)]) -> None:
    """Make a version the champion. Promoting an older one is the rollback."""
    from feldpost.cli.console import say

    with _registry() as registry:
        registry.promote(version)
    say(f"Version {version} is the champion.")


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    version: Annotated[int | None, typer.Option(min=1, help="Default: the champion.")] = None,
) -> None:
    """Write a model that runs anywhere, offline, with its weights, code and model card."""
    from feldpost.cli.console import say

    with _registry() as registry:
        say(f"Version {registry.export(folder, version)} is in {folder}. Use it with --model {folder}.")


def ui(port: Port = 5000) -> None:
    """Open MLflow's UI on the project's runs."""
    from feldpost.cli.browser import open_when_ready
    from feldpost.cli.console import say
    from feldpost.pipeline.project import Project
    from feldpost.tracking.servers import ui_command
    from feldpost.tracking.store import RUNS_PAGE

    store = Project.here().store
    if store.uri.startswith("http"):
        say("This project logs to the server in MLFLOW_TRACKING_URI. Open that address in your browser.")
        return
    page = f"/#/experiments/{store.experiment_id}/{RUNS_PAGE}"
    command, environment = ui_command(store, port)
    with subprocess.Popen(command, env=environment) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        open_when_ready("MLflow's UI", port, page)
        raise typer.Exit(server.wait() > 0)


def serve(model: ModelOption = None, port: Port = 5001) -> None:
    """Answer requests with a model, through MLflow's scoring server on this machine."""
    from feldpost import workers
    from feldpost.cli.browser import run_server
    from feldpost.cli.console import say
    from feldpost.pipeline.choosing import find_model
    from feldpost.pipeline.project import Project
    from feldpost.tracking.servers import LOOPBACK, listen, scoring_app

    located = find_model(model, Project.around(Path.cwd()))
    with listen(port) as socket:
        application = scoring_app(located)
        workers.watcher.set(None)
        say(f"Serving {located.name} at http://{LOOPBACK}:{port}/invocations. Ctrl+C stops it.")
        run_server(application, socket)
