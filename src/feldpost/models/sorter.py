"""The one estimator that owns everything learned, from a file's bytes to its theme."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from feldpost.errors import UnreadableScanError, UsageError
from feldpost.features.base import Feature, feature_class
from feldpost.models import saved
from feldpost.models.ensemble import Ensemble, stack, target_matrix
from feldpost.models.member import Member
from feldpost.models.reader import Reader, Reading, Rulings, orient
from feldpost.models.verdict import Ruling, Verdict
from feldpost.orientation.base import Orienter
from feldpost.pretrained.network import Network
from feldpost.scans.card import TURNS, Card
from feldpost.scans.scan import Scan, Source
from feldpost.workers import map_cards, map_in_order

Picture = Source | str | os.PathLike[str]
FEATURE_SAMPLE = 100
"""Cards that the codebook and the face verifier learn from."""
MOST_UNLABELLED = 1000
_JUDGED_AT_ONCE = 256


class Sorter(ClassifierMixin, BaseEstimator):
    """Crops, turns and classifies pictures: paths, the bytes of files, or RGB arrays.

    `features` are names or `Feature` objects. `classifiers` pairs a feature's name with a classifier's
    name or an estimator. `themes` are names, or names with descriptions; with them, `fit()` needs no cards.
    """

    def __init__(
        self,
        features: Sequence[str | Feature] = ("siglip",),
        *,
        classifiers: Mapping[str, Any] | None = None,
        themes: Mapping[str, str] | Sequence[str] | None = None,
        orientation: str = "auto",
        network: Network | None = None,
        long_side: int = 800,
        crop: bool = True,
        target_precision: float = 0.95,
    ) -> None:
        self.features = features
        self.classifiers = classifiers
        self.themes = themes
        self.orientation = orientation
        self.network = network
        self.long_side = long_side
        self.crop = crop
        self.target_precision = target_precision

    def fit(self, X: Iterable[Picture] = (), y: Iterable[Any] = (), turns: Iterable[int | None] = ()) -> Self:
        """Learn from one card per picture. A label is a theme or a list of themes.

        A label or a turn may be None, and both may be left out. Unlabelled cards help while labels are few.
        """
        from feldpost.models import parts

        cards = list(map_in_order(self._first_card, _sources(X)))
        labels = [_themes_in(label) for label in list(y) or [None] * len(cards)]
        rulings = [Ruling(turn=turn) for turn in list(turns) or [None] * len(cards)]
        if not len(cards) == len(labels) == len(rulings):
            raise UsageError(f"Got {len(cards)} pictures, {len(labels)} labels and {len(rulings)} turns.")
        if not 0 < self.target_precision < 1:
            raise UsageError(f"target_precision is {self.target_precision}; give a share between 0 and 1.")
        for name in self.classifiers or ():
            feature_class(name)
        network = self.network or Network()
        features = [
            parts.make_feature(each, {}, network) if isinstance(each, str) else clone(each)
            for each in self.features
        ]
        uses_network = any(feature.name == "siglip" for feature in features)
        has_turns = any(ruling.turn is not None for ruling in rulings)
        orienter = parts.make_orienter(
            self.orientation, network, uses_network=uses_network, has_turns=has_turns
        )
        upright = fit_and_turn(orienter, cards, rulings)
        fronts = [(card, label) for card, label in zip(upright, labels, strict=True) if card]
        cards, labels = [card for card, label in fronts if label], [label for _, label in fronts if label]
        unlabelled = sorted((card for card, label in fronts if not label), key=lambda card: card.key)

        themes = self._themes(labels, uses_network)
        members = {}
        for feature in features:
            classifier = (self.classifiers or {}).get(feature.name, parts.usual_classifier(feature.name))
            members[feature.name] = parts.make_member(classifier, feature.name, _as_words(themes), network)
        if not members or not (cards or all(member.reads_words for member in members.values())):
            raise UsageError("Give labelled pictures, or use the feature siglip alone with `themes`.")
        sample = sorted((card for card, _ in fronts), key=lambda card: card.key)[:FEATURE_SAMPLE]
        vectors = {feature.name: feature.fit(sample).transform(cards) for feature in features}
        for feature, member in zip(features, members.values(), strict=True):
            if isinstance(member, Member) and member.reads_words:
                member.show_unlabelled(feature.transform(unlabelled[:MOST_UNLABELLED]))
        ensemble = Ensemble(list(themes), members, self.target_precision)
        return self.assemble(orienter, features, ensemble.fit(vectors, target_matrix(labels, list(themes))))

    def assemble(self, orienter: Orienter, features: Sequence[Feature], ensemble: Ensemble) -> Self:
        """Take parts that were fitted one by one, as the pipeline's stages fit them."""
        self.orienter_ = orienter
        self.features_ = {feature.name: feature for feature in features}
        self.ensemble_ = ensemble
        self.classes_ = np.array(ensemble.themes)
        return self

    def get_to_know(self, readings: Iterable[Reading]) -> None:
        """For a Sorter that was fitted on words alone: learn from these cards as from unlabelled ones."""
        ((name, member),) = self.ensemble_.members.items()
        if isinstance(member, Member) and (fronts := [each for each in readings if each.vectors]):
            vectors = stack(fronts, [name])[name]
            member.show_unlabelled(vectors).fit(vectors[:0], np.zeros((0, len(self.classes_)), bool))

    def predict(self, X: Iterable[Picture]) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[Picture]) -> np.ndarray:
        """One row per picture, for its first card, taken as a front. `sort` tells the whole story."""
        reader = self._reader(_all_fronts, {})
        firsts = [readings[0] for readings in map_cards(reader, _named(X), "Reading cards")]
        for reading in firsts:
            if not reading.vectors:
                raise UnreadableScanError(f"{reading.verdict.file}: {reading.verdict.message}")
        if not firsts:
            return np.zeros((0, len(self.classes_)))
        return self.ensemble_.probabilities(stack(firsts, list(self.features_)))

    def score(self, X: Iterable[Picture], y: Iterable[Any], sample_weight: Any = None) -> float:
        """The share of pictures that get one of their themes."""
        right = [theme in _themes_in(label) for theme, label in zip(self.predict(X), y, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def sort(self, X: Iterable[Picture]) -> list[Verdict]:
        """A verdict for each card on each picture, and one for each picture that gave no card."""
        return [reading.verdict for reading in self.read(_named(X))]

    def read(
        self,
        named: Sequence[tuple[str, Source]],
        rulings: Rulings | None = None,
        extras: Mapping[str, Callable[[Card], object]] | None = None,
        description: str = "Sorting scans",
    ) -> Iterator[Reading]:
        """Stream judged readings, in the order of the pictures."""
        readings = chain.from_iterable(map_cards(self._reader(rulings, extras or {}), named, description))
        while some := list(islice(readings, _JUDGED_AT_ONCE)):
            self.ensemble_.judge(some)
            yield from some

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write everything that it needs, weights included, into a new folder."""
        check_is_fitted(self)
        saved.save(self, Path(folder), with_network=True)

    def _reader(self, rulings: Rulings | None, extras: Mapping[str, Callable[[Card], object]]) -> Reader:
        check_is_fitted(self)
        describers = {name: feature.describer() for name, feature in self.features_.items()}
        return Reader(self.long_side, self.crop, self.orienter_, describers, rulings, extras)

    def _first_card(self, source: Source) -> Card:
        scan = Scan(source, self.long_side, self.crop)
        return scan.origin(1).card(source) if isinstance(source, Path) else scan.card(1)

    def _themes(self, labels: Sequence[Sequence[Any]], reads_words: bool) -> dict[Any, str]:
        given = self.themes if isinstance(self.themes, Mapping) else dict.fromkeys(self.themes or (), "")
        names = set(chain(*labels, given if reads_words else ()))
        if len(names) < 2:
            raise UsageError("Sorting needs two themes: give labels, or `themes` with the feature siglip.")
        return {name: given.get(name, "") for name in np.array(sorted(names)).tolist()}


def fit_and_turn(orienter: Orienter, cards: Sequence[Card], rulings: Sequence[Ruling]) -> list[Card | None]:
    """Fit the orienter and return each card upright, or None for a back.

    It learns from the cards whose turn is known; where none is, it takes them all as upright.
    """
    pairs = list(zip(cards, rulings, strict=True))
    if wrong := {ruling.turn for ruling in rulings} - {None, *TURNS}:
        raise UsageError(f"A turn is 0, 90, 180 or 270, not {wrong.pop()!r}.")
    orienter.fit([card.turned(ruling.turn) for card, ruling in pairs if ruling.turn is not None] or cards)
    seen = map_cards(lambda pair: orient(orienter, *pair), pairs, "Turning cards upright")
    return [None if each.back else card.turned(each.turn) for each, card in zip(seen, cards, strict=True)]


def _themes_in(label: Any) -> list[Any]:
    """None, NaN and an empty text, as a table has them for an empty cell, are no label."""
    themes = [label] if np.ndim(label) == 0 else label
    return [theme for theme in themes if theme is not None and theme == theme and theme != ""]


def _as_words(themes: Mapping[Any, str]) -> dict[str, str]:
    return {str(theme): description for theme, description in themes.items()}


def _all_fronts(*_: Any) -> Ruling:
    return Ruling(side="front")


def _sources(pictures: Iterable[Picture]) -> list[Source]:
    if isinstance(pictures, str | bytes | os.PathLike):
        raise UsageError("Give a list of pictures, even for one. For a folder, use feldpost.sort_folders.")
    return [_source(picture) for picture in pictures]


def _source(picture: Any) -> Source:
    if isinstance(picture, str | os.PathLike):
        return Path(picture)
    if isinstance(picture, bytes):
        return picture
    if isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and picture.shape[2:] == (3,):
        return np.ascontiguousarray(picture)
    found = f"{picture.dtype} {picture.shape}" if isinstance(picture, np.ndarray) else type(picture).__name__
    raise UsageError(f"A picture is a path, a file's bytes or a uint8 array (height, width, 3), not {found}.")


def _named(pictures: Iterable[Picture]) -> list[tuple[str, Source]]:
    """Files go by their path, and other pictures by their position."""
    sources = enumerate(_sources(pictures))
    return [(source.as_posix() if isinstance(source, Path) else str(at), source) for at, source in sources]
