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
from feldpost.features.base import feature_class
from feldpost.models.ensemble import Ensemble
from feldpost.models.member import Blend, Member
from feldpost.models.sorter import Sorter
from feldpost.orientation.base import Orienter
from feldpost.orientation.network import NetworkOrienter
from feldpost.pipeline.lab import Lab
from feldpost.pipeline.project import Project
from feldpost.pipeline.score_reports import theme_rows, write_score_reports
from feldpost.storage.atomic import write_atomically


def run(project: Project) -> None:
    lab = Lab(project)
    recipes = SearchResults.read(project.work / "search.json").recipes
    orienter = lab.load(project.work / "orienter")
    costs = {name: feature_class(name).cost for name in project.settings.features}
    if isinstance(orienter, NetworkOrienter):
        costs["siglip"] = 0.0  # Turning the card has already paid for its embedding.

    splits = [*lab.repeats, *lab.batches, *([lab.final] if lab.deck.labelled else [])]
    lab.bench.prepare(((each, split) for split in splits for each in recipes[split.name]), "Fitting members")
    precision = project.settings.ensemble.target_precision
    repeats, batches = (
        [evaluation.run_split(lab.bench, recipes[split.name], split, costs, precision) for split in group]
        for group in (lab.repeats, lab.batches)
    )
    chosen, runs = tuple(recipes[lab.final.name]), []
    if lab.deck.labelled:
        candidates = score_combinations(lab.bench, chosen, lab.final, costs)
        chosen = choose(lab.bench, candidates, lab.final).recipes
        for at, candidate in enumerate(candidates if repeats else ()):
            figures = evaluation.over_repeats([outcome.combinations[at] for outcome in repeats])
            figures |= {"held_out_log_loss": candidate.log_loss, "cost_ms": candidate.cost}
            runs.append(Run(parameters=parameters_of(candidate.recipes), metrics=figures))

    results = Results(
        metrics=_metrics(lab, repeats, batches),
        chosen=parameters_of(chosen),
        combinations=runs,
        themes=theme_rows(lab, repeats),
        scorecard=_scorecard(lab, repeats),
        settings=project.settings.model_dump(mode="json", exclude={"data", "pairs", "scheduler", "code"}),
        data_hash=lab.deck.data_hash,
    )
    _fit(lab, orienter, chosen).save(project.work / "model")
    results.write(project.work / "results.json")
    write_score_reports(lab, results, repeats, project.reports / "scores")
    write_atomically(project.metrics, json.dumps(results.metrics, indent=2) + "\n")


def _fit(lab: Lab, orienter: Orienter, recipes: Sequence[Recipe]) -> Sorter:
    settings = lab.settings
    members: dict[str, Member | Blend] = {}
    for recipe in recipes:
        parts = [lab.member(part) for part in recipe.parts]
        members[recipe.feature] = Blend(parts) if parts[1:] else parts[0]
    ensemble = Ensemble(list(lab.themes), members, settings.ensemble.target_precision)
    ensemble.fit({recipe.feature: lab.bench.vectors(recipe) for recipe in recipes}, lab.targets)
    features = [lab.feature(recipe.feature, recipe.codebook_size)[0] for recipe in recipes]
    sorter = Sorter(
        [clone(feature) for feature in features],
        classifiers={name: member.classifier for name, member in members.items()},
        themes=lab.themes,
        orientation=settings.orientation,
        long_side=settings.cards.long_side,
        crop=settings.cards.crop,
        target_precision=settings.ensemble.target_precision,
    )
    return sorter.assemble(orienter, features, ensemble)


def _metrics(lab: Lab, repeats: Sequence[Outcome], batches: Sequence[Outcome]) -> dict[str, Any]:
    """With no theme of two cards nothing can be scored, and the scores are null."""
    metrics: dict[str, Any] = {"accuracy": None, "class_average": None}
    if repeats:
        metrics = evaluation.over_repeats([outcome.chosen for outcome in repeats])
        metrics |= evaluation.metrics(repeats, lab.targets)
    metrics["cards_labelled"] = len(lab.targets)
    if batches:
        metrics["left_out_batch"] = evaluation.metrics(batches, lab.targets)
        metrics["left_out_batch"]["accuracy_by_batch"] = {
            outcome.split.name.removeprefix("batch "): outcome.chosen.tested.accuracy for outcome in batches
        }
    return metrics


def _scorecard(lab: Lab, repeats: Sequence[Outcome]) -> Scorecard:
    scorecard, entries = Scorecard(themes=list(lab.themes), cards={}), lab.deck.labelled
    if repeats:
        for card, right in zip(*evaluation.shares_right(repeats, lab.targets), strict=True):
            scorecard.cards[entries[card].identity] = (sorted(entries[card].themes), float(right))
    return scorecard
