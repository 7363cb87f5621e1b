"""Which model a command sorts with."""

import os
from collections.abc import Mapping
from pathlib import Path

from feldpost.models.sorter import Sorter
from feldpost.pipeline.project import Project
from feldpost.tracking.references import CHAMPION_URI, Located, locate
from feldpost.tracking.store import Store


def find_model(reference: str | os.PathLike[str] | None, project: Project | None) -> Located:
    store = project.store if project else Store(Path.cwd())
    return locate(os.fspath(reference or CHAMPION_URI), store)


def load(model: str | os.PathLike[str] | None = None) -> Sorter:
    """The Sorter in a saved or exported folder or at an MLflow URI; by default, this project's champion."""
    return find_model(model, Project.around(Path.cwd())).load()


def words_only(themes: Mapping[str, str], project: Project | None, *, several: bool, careful: bool) -> Sorter:
    """A Sorter that needs no training. In a project it cuts and turns cards as the project does."""
    if not project:
        return Sorter(themes=themes, themes_per_card="several" if several else "one", careful=careful).fit()
    settings = project.settings
    return Sorter(
        themes=themes,
        orientation="none" if settings.orientation == "none" else "network",
        network=project.encoder,
        target_precision=settings.ensemble.target_precision,
        themes_per_card="several" if several or project.takes_several() else "one",
        careful=careful or settings.network.careful,
        **settings.cards.model_dump(),
    ).fit()
