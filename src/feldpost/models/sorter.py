"""The one estimator that owns everything learned, from a file's bytes to its theme."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from feldpost.errors import UnreadableScanError, UsageError
from feldpost.features.base import EMBEDDING, Feature, feature_class
from feldpost.models import saved
from feldpost.models.ensemble import Ensemble, Vectors, stack, target_matrix
from feldpost.models.member import Member
from feldpost.models.reader import BAD_SCAN, Framing, Reader, Reading, failure
from feldpost.models.verdict import Verdict, verdict_fields
from feldpost.orientation.base import Orienter
from feldpost.pretrained.encoder import Encoder, default_encoder
from feldpost.scans.card import TURNS, Card
from feldpost.scans.scan import Cutting, Scan, Source
from feldpost.workers import map_cards, map_in_order

Picture = Source | str | os.PathLike[str]
FEATURE_SAMPLE = 100
"""Cards that the codebook and the face verifier learn from."""
MOST_UNLABELLED = 1000
PREDICTED_AT_ONCE = 256


class Sorter(ClassifierMixin, BaseEstimator):
    """Crops, turns and classifies pictures: paths, the bytes of files, or RGB arrays.

    `features` are names or `Feature` objects. `classifiers` pairs a feature's name with a classifier's
    name or an estimator. `themes` are names, or names with descriptions; with them, `fit()` needs no cards.
    """

    _has_seen_no_card = False

    def __init__(
        self,
        features: Sequence[str | Feature] = (EMBEDDING,),
        *,
        classifiers: Mapping[str, Any] | None = None,
        themes: Mapping[str, str] | Sequence[str] | None = None,
        orientation: str = "auto",
        network: Encoder | None = None,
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
        framings = [Framing(turn) for turn in list(turns) or [None] * len(cards)]
        if not len(cards) == len(labels) == len(framings):
            raise UsageError(f"Got {len(cards)} pictures, {len(labels)} labels and {len(framings)} turns.")
        features = self._new_features()
        orienter = parts.make_orienter(
            self.orientation,
            self._encoder,
            uses_network=EMBEDDING in features,
            has_turns=any(framing.turn is not None for framing in framings),
        )
        upright = fit_and_turn(orienter, cards, framings)
        fronts = [(card, label) for card, label in zip(upright, labels, strict=True) if card]
        labelled, labels = [card for card, label in fronts if label], [label for _, label in fronts if label]
        self._ensemble(list(features), labels)  # Refuses wrong arguments before the slow part.
        sample = sorted((card for card, _ in fronts), key=lambda card: card.key)[:FEATURE_SAMPLE]
        vectors = {name: feature.fit(sample).transform(labelled) for name, feature in features.items()}
        others = sorted((card for card, label in fronts if not label), key=lambda card: card.key)
        unlabelled = (
            features[EMBEDDING].transform(others[:MOST_UNLABELLED]) if EMBEDDING in features else None
        )
        self.fit_vectors(orienter, list(features.values()), vectors, labels, unlabelled)
        self._has_seen_no_card = not cards
        return self

    def fit_vectors(
        self,
        orienter: Orienter,
        features: Sequence[Feature],
        vectors: Vectors,
        labels: Sequence[Sequence[Any]],
        unlabelled: np.ndarray | None = None,
    ) -> np.ndarray:
        """The one fit, on cards that `orienter` has turned and `features` have described.

        `unlabelled` are embeddings to self-train on. Returns the labelled cards' held-out probabilities.
        """
        ensemble = self._ensemble([feature.name for feature in features], labels)
        for member in ensemble.members.values():
            if isinstance(member, Member) and unlabelled is not None:
                member.with_unlabelled(unlabelled)
        held_out = ensemble.fit_held_out(vectors, target_matrix(labels, ensemble.themes))
        self.orienter_, self.ensemble_ = orienter, ensemble
        self.features_ = {feature.name: feature for feature in features}
        self.classes_ = np.array(ensemble.themes)
        return held_out

    @property
    def knows_only_words(self) -> bool:
        """Whether it has just been fitted on no card at all, so that those it sorts have much to teach it."""
        return self._has_seen_no_card

    def self_trained(self, embeddings: np.ndarray) -> "Sorter":
        """A copy of a Sorter that knows only words, which has also learned from these cards."""
        copy = clone(self)
        copy.fit_vectors(
            self.orienter_, [*self.features_.values()], {EMBEDDING: embeddings[:0]}, [], embeddings
        )
        return copy

    @property
    def reader(self) -> Reader:
        check_is_fitted(self)
        return Reader(Cutting(self.long_side, self.crop), self.orienter_, list(self.features_.values()))

    def predict(self, X: Iterable[Picture]) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[Picture]) -> np.ndarray:
        """One row per picture, for its first card, taken as a front. `sort` tells the whole story."""
        firsts, read = [], partial(_read, self.reader, Framing(side="front"))
        for cards in map_cards(read, _named(X), "Reading cards"):
            first, vectors = cards[0]
            if isinstance(first, Verdict):
                raise UnreadableScanError(f"{first.file}: {first.message}")
            firsts.append(vectors)
        return self.ensemble_.probabilities(stack(firsts)) if firsts else np.zeros((0, len(self.classes_)))

    def score(self, X: Iterable[Picture], y: Iterable[Any], sample_weight: Any = None) -> float:
        """The share of pictures that get one of their themes."""
        right = [theme in _themes_in(label) for theme, label in zip(self.predict(X), y, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def sort(self, X: Iterable[Picture]) -> list[Verdict]:
        """A verdict for each card on each picture, and one for each picture that gave no card."""
        read, verdicts = partial(_read, self.reader, Framing()), []
        cards = chain.from_iterable(map_cards(read, _named(X), "Sorting scans"))
        while some := list(islice(cards, PREDICTED_AT_ONCE)):
            fronts = [vectors for _, vectors in some if vectors]
            predictions = iter(self.ensemble_.predictions(stack(fronts)) if fronts else ())
            for card, vectors in some:
                if isinstance(card, Reading):
                    by = next(predictions) if vectors else None
                    fields = verdict_fields(card.shown, by.themes if by else (), [by.doubt] if by else (), by)
                    place: dict[str, Any] = {
                        "card": card.number,
                        "page": card.place.page,
                        "corners": card.place.corners,
                    }
                    card = Verdict(card.file, source="model" if by else "", **place, **fields)
                verdicts.append(card)
        return verdicts

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write everything that it needs, weights included, into a new folder."""
        check_is_fitted(self)
        saved.save(self, Path(folder), with_network=True)

    @property
    def _encoder(self) -> Encoder:
        return self.network or default_encoder()

    def _first_card(self, source: Source) -> Card:
        scan = Scan(source, Cutting(self.long_side, self.crop))
        return scan.cutting.card(source, scan.digest, 1) if isinstance(source, Path) else scan.card(1)

    def _new_features(self) -> dict[str, Feature]:
        from feldpost.models.parts import make_feature

        features: dict[str, Feature] = {}
        for each in self.features:
            feature = make_feature(each, {}, self._encoder) if isinstance(each, str) else clone(each)
            if features.setdefault(feature.name, feature) is not feature:
                raise UsageError(f"Two features are called {feature.name!r}. Give each kind once.")
        return features

    def _ensemble(self, features: Sequence[str], labels: Sequence[Sequence[Any]]) -> Ensemble:
        from feldpost.models.parts import make_member, usual_classifier

        if not 0 < self.target_precision < 1:
            raise UsageError(f"target_precision is {self.target_precision}; give a share between 0 and 1.")
        chosen = self.classifiers or {}
        for name in chosen.keys() - set(features):
            feature_class(name)
        themes = self._themes(labels, EMBEDDING in features)
        words = {str(theme): description for theme, description in themes.items()}
        members = {
            name: make_member(chosen.get(name, usual_classifier(name)), name, words, self._encoder)
            for name in features
        }
        if not members or not (labels or all(member.reads_words for member in members.values())):
            raise UsageError(f"Give labelled pictures, or use the feature {EMBEDDING} alone with `themes`.")
        return Ensemble(list(themes), members, self.target_precision)

    def _themes(self, labels: Sequence[Sequence[Any]], reads_words: bool) -> dict[Any, str]:
        given = self.themes if isinstance(self.themes, Mapping) else dict.fromkeys(self.themes or (), "")
        names = set(chain(*labels, given if reads_words else ()))
        if len(names) < 2:
            raise UsageError(
                f"Sorting needs two themes: give labels, or `themes` with the feature {EMBEDDING}."
            )
        return {name: given.get(name, "") for name in np.array(sorted(names)).tolist()}


def fit_and_turn(orienter: Orienter, cards: Sequence[Card], framings: Sequence[Framing]) -> list[Card | None]:
    """Fit the orienter and return each card upright, or None for a back.

    It learns from the cards whose turn is known; where none is, it takes them all as upright.
    """
    pairs = list(zip(cards, framings, strict=True))
    if wrong := {framing.turn for framing in framings} - {None, *TURNS}:
        raise UsageError(f"A turn is 0, 90, 180 or 270, not {wrong.pop()!r}.")
    orienter.fit([card.turned(framing.turn) for card, framing in pairs if framing.turn is not None] or cards)
    seen = map_cards(lambda pair: pair[1].over(orienter.orient(pair[0])), pairs, "Turning cards upright")
    return [None if each.back else card.turned(each.turn) for each, card in zip(seen, cards, strict=True)]


def _read(
    reader: Reader, framing: Framing, named: tuple[str, Source]
) -> Sequence[tuple[Reading | Verdict, Vectors]]:
    """The picture's cards, each front with its vectors, or else why it has none."""
    name, source = named
    try:
        cards = reader.read(name, Scan(source, reader.cutting), {0: framing})
        return [(card, {} if card.shown.back else reader.describe(upright)) for card, upright in cards]
    except BAD_SCAN as error:
        status, message = failure(error)
        return [(Verdict(name, status, message=message), {})]


def _themes_in(label: Any) -> list[Any]:
    """None, NaN and an empty text, as a table has them for an empty cell, are no label."""
    themes = [label] if np.ndim(label) == 0 else label
    return [theme for theme in themes if theme is not None and theme == theme and theme != ""]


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
