"""Search the members' settings: once on all cards for the model, and once inside each split for its score."""

from feldpost.experiments import charts
from feldpost.experiments.results import Run, SearchResults
from feldpost.experiments.scores import FIGURES
from feldpost.experiments.search import Space, run_searches
from feldpost.experiments.workbench import parameters_of
from feldpost.formats.sheets import csv_bytes
from feldpost.pipeline.project import Project
from feldpost.pipeline.training import Training
from feldpost.storage.atomic import write_atomically


def run(project: Project) -> None:
    training, tune = Training(project), project.settings.tune
    space = Space(training.recipes, tune.classifiers, tune.codebook_sizes, tune.rbf_centers, tune.seed)
    splits = [training.final, *training.repeats, *training.batches]
    searches = run_searches(training.bench, space, splits, tune.trials if training.repeats else 0)
    final = searches[0]
    trials = [
        Run(
            parameters=parameters_of(trial.recipes),
            metrics=trial.figures,
        )
        for trial in final.trials
    ]
    recipes = {search.split.name: search.best_recipes() for search in searches}
    SearchResults(key=final.key, recipes=recipes, trials=trials).write(project.work / "search.json")

    folder = project.reports / "search"
    columns = ["features", "classifiers", "codebook_size", "rbf_centers", *FIGURES]
    rows = [[at, *map((run.parameters | run.metrics).get, columns)] for at, run in enumerate(trials, 1)]
    write_atomically(folder / "trials.csv", csv_bytes(["trial", *columns], rows))
    history = charts.history_chart([trial.score for trial in final.trials], training.bench.measure)
    write_atomically(folder / "history.png", history)
    write_atomically(folder / "importance.png", charts.importance_chart(final.importances()))
