"""Score every combination, choose one, and fit it on all labels."""

import json
from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from feldpost.experiments import evaluation
from feldpost.experiments.combinations import choose, score_combinations
from feldpost.experiments.evaluation import Outcome
from feldpost.experiments.results import Results, Run, Scorecard, SearchResults
from feldpost.experiments.workbench import Recipe, parameters_of
from feldpost.features.base import EMBEDDING, feature_class
from feldpost.models.member import Blend, Member
from feldpost.models.sorter import Sorter
from feldpost.orientation.base import Orienter
from feldpost.orientation.network import NetworkOrienter
from feldpost.pipeline.project import Project
from feldpost.pipeline.score_reports import theme_rows, write_score_reports
from feldpost.pipeline.training import Training
from feldpost.storage.atomic import write_atomically


def run(project: Project) -> None:
    training = Training(project)
    recipes = SearchResults.read(project.work / "search.json").recipes
    orienter = training.load(project.work / "orienter")
    costs = {name: feature_class(name).cost for name in project.settings.features}
    if isinstance(orienter, NetworkOrienter):
        costs[EMBEDDING] = 0.0  # Turning the card has already paid for its embedding.

    splits = [*training.repeats, *training.batches, *([training.final] if training.examples.labelled else [])]
    training.bench.prepare(
        ((each, split) for split in splits for each in recipes[split.name]), "Fitting members"
    )
    precision = project.settings.ensemble.target_precision
    repeats, batches = (
        [
            evaluation.run_split(training.bench, recipes[split.name], split, costs, precision)
            for split in group
        ]
        for group in (training.repeats, training.batches)
    )
    chosen, runs = tuple(recipes[training.final.name]), []
    if training.examples.labelled:
        candidates = score_combinations(training.bench, chosen, training.final, costs)
        chosen = choose(training.bench, candidates, training.final).recipes
        for at, candidate in enumerate(candidates if repeats else ()):
            figures = evaluation.over_repeats([outcome.combinations[at] for outcome in repeats])
            figures |= {"held_out_log_loss": candidate.log_loss, "cost_ms": candidate.cost}
            runs.append(Run(parameters=parameters_of(candidate.recipes), metrics=figures))

    results = Results(
        metrics=_metrics(training, repeats, batches),
        chosen=parameters_of(chosen),
        combinations=runs,
        themes=theme_rows(training, repeats),
        scorecard=_scorecard(training, repeats),
        settings=project.settings.model_dump(mode="json", exclude={"data", "pairs", "scheduler", "code"}),
        data_hash=training.examples.data_hash,
    )
    _fit(training, orienter, chosen).save(project.work / "model")
    results.write(project.work / "results.json")
    write_score_reports(training, results, repeats, project.reports / "scores")
    write_atomically(project.metrics, json.dumps(results.metrics, indent=2) + "\n")


def _fit(training: Training, orienter: Orienter, recipes: Sequence[Recipe]) -> Sorter:
    settings = training.settings
    members: dict[str, Member | Blend] = {}
    for recipe in recipes:
        parts = [training.member(part) for part in recipe.parts]
        members[recipe.feature] = Blend(parts) if parts[1:] else parts[0]
    features = [training.feature(recipe.feature, recipe.codebook_size)[0] for recipe in recipes]
    sorter = Sorter(
        [clone(feature) for feature in features],
        classifiers=members,
        themes=training.themes,
        orientation=settings.orientation,
        long_side=settings.cards.long_side,
        crop=settings.cards.crop,
        target_precision=settings.ensemble.target_precision,
    )
    vectors = {recipe.feature: training.bench.vectors(recipe) for recipe in recipes}
    sorter.fit_vectors(orienter, features, vectors, [entry.themes for entry in training.examples.labelled])
    return sorter


def _metrics(training: Training, repeats: Sequence[Outcome], batches: Sequence[Outcome]) -> dict[str, Any]:
    """With no theme of two cards nothing can be scored, and the scores are null."""
    metrics: dict[str, Any] = {"accuracy": None, "class_average": None}
    if repeats:
        metrics = evaluation.over_repeats([outcome.chosen for outcome in repeats])
        metrics |= evaluation.metrics(repeats, training.targets)
    metrics["cards_labelled"] = len(training.targets)
    if batches:
        metrics["left_out_batch"] = evaluation.metrics(batches, training.targets)
        metrics["left_out_batch"]["accuracy_by_batch"] = {
            outcome.split.name.removeprefix("batch "): outcome.chosen.tested.accuracy for outcome in batches
        }
    return metrics


def _scorecard(training: Training, repeats: Sequence[Outcome]) -> Scorecard:
    scorecard, entries = Scorecard(themes=list(training.themes), cards={}), training.examples.labelled
    scorecard.places = {
        entry.identity: f"{entry.file}:{entry.identity.partition(':')[2]}" for entry in entries
    }
    if repeats:
        for card, right in zip(*evaluation.shares_right(repeats, training.targets), strict=True):
            scorecard.cards[entries[card].identity] = (sorted(entries[card].themes), float(right))
    return scorecard
