"""Score every combination, choose one, and fit it on all labels."""

import json
from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from feldpost.experiments import evaluation
from feldpost.experiments.combinations import choose, score_combinations
from feldpost.experiments.evaluation import Outcome, Tested
from feldpost.experiments.results import Results, Run, Scorecard, SearchResults
from feldpost.experiments.scores import FIGURES
from feldpost.experiments.workbench import Recipe, parameters_of
from feldpost.features.base import EMBEDDING, feature_class
from feldpost.models.member import Blend, Member
from feldpost.models.parts import WORDS
from feldpost.models.second_look import CAREFUL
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
    orienter = training.load(project.work / "orienter", project.encoder.for_turning)
    costs = {name: feature_class(name).cost for name in project.settings.features}
    if isinstance(orienter, NetworkOrienter) and orienter.network is project.encoder:
        costs[EMBEDDING] = 0.0  # Turning the card has already paid for its embedding.

    splits = [*training.repeats, *training.batches, *([training.final] if training.examples.labelled else [])]
    careful = [Recipe(CAREFUL, WORDS)] * project.settings.network.careful
    training.bench.prepare(
        ((each, split) for split in splits for each in (*recipes[split.name], *careful)), "Fitting members"
    )
    precision = project.settings.ensemble.target_precision
    repeats, batches = (
        [
            evaluation.run_split(training.bench, recipes[split.name], split, costs, precision, *careful)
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

    tested = Tested.of(repeats, training.bench)
    results = Results(
        metrics=_metrics(training, repeats, batches),
        chosen=parameters_of(chosen),
        combinations=runs,
        themes=theme_rows(training, tested),
        scorecard=_scorecard(training, tested),
        settings=project.settings.model_dump(
            mode="json", exclude={"data", "pairs", "export", "scheduler", "code"}
        ),
        data_hash=training.examples.data_hash,
        several=training.several,
    )
    _fit(training, orienter, chosen).save(project.work / "model")
    results.write(project.work / "results.json")
    write_score_reports(training, results, tested, project.reports / "scores")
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
        network=training.project.encoder if settings.network.careful else None,
        themes_per_card="several" if training.several else "one",
        careful=settings.network.careful,
    )
    vectors = {recipe.feature: training.bench.vectors(recipe) for recipe in recipes}
    if settings.network.careful:
        vectors[CAREFUL] = training.bench.vectors(Recipe(CAREFUL, WORDS))
    sorter.fit_vectors(orienter, features, vectors, training.labels)
    return sorter


def _metrics(training: Training, repeats: Sequence[Outcome], batches: Sequence[Outcome]) -> dict[str, Any]:
    """With no theme of two cards nothing can be scored, and the scores are null."""
    metrics: dict[str, Any] = dict.fromkeys(FIGURES)
    if repeats:
        metrics = evaluation.over_repeats([outcome.chosen for outcome in repeats])
        metrics |= evaluation.metrics(Tested.of(repeats, training.bench))
    metrics["cards_labelled"] = len(training.targets)
    if batches:
        metrics["left_out_batch"] = evaluation.metrics(Tested.of(batches, training.bench))
        metrics["left_out_batch"]["accuracy_by_batch"] = {
            each.split.name.removeprefix("batch "): evaluation.metrics(Tested.of([each], training.bench))[
                "accuracy"
            ]
            for each in batches
        }
    return metrics


def _scorecard(training: Training, tested: Tested) -> Scorecard:
    scorecard, entries = Scorecard(themes=list(training.themes), cards={}), training.examples.labelled
    scorecard.places = {
        entry.identity: f"{entry.file}:{entry.identity.partition(':')[2]}" for entry in entries
    }
    hits, given = (tested.by_card(marks).sum(axis=1).tolist() for marks in tested.counts[:2])
    for entry, right, told in zip((entries[card] for card in tested.distinct), hits, given, strict=True):
        scorecard.cards[entry.identity] = (sorted(entry.themes), right)
        if training.several:
            scorecard.given[entry.identity] = told
    return scorecard
