"""The one estimator that owns everything learned, from a file's bytes to its theme."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from copy import copy
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from feldpost.errors import UnreadableScanError, UsageError
from feldpost.features.base import EMBEDDING, Feature, feature_class
from feldpost.models import saved
from feldpost.models.confidence import Judgement
from feldpost.models.ensemble import Ensemble, Vectors, stack
from feldpost.models.member import Member
from feldpost.models.reader import BAD_SCAN, Framing, Reader, Reading, failure
from feldpost.models.second_look import CAREFUL
from feldpost.models.targets import Label, ThemesPerCard, takes_several, target_matrix, themes_in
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
_SKILLED_WORDS = 0.7
"""The share of the labels that the words alone must get right for their second opinion to count in full."""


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
        themes_per_card: str = "auto",
        careful: bool = False,
    ) -> None:
        self.features = features
        self.classifiers = classifiers
        self.themes = themes
        self.orientation = orientation
        self.network = network
        self.long_side = long_side
        self.crop = crop
        self.target_precision = target_precision
        self.themes_per_card = themes_per_card
        self.careful = careful

    def fit(self, X: Iterable[Picture] = (), y: Iterable[Any] = (), turns: Iterable[int | None] = ()) -> Self:
        """Learn from one card per picture. A label is a theme, a list of themes, or a yes or no by theme.

        A label or a turn may be None, and both may be left out. Unlabelled cards help while labels are few.
        """
        from feldpost.models import parts

        cards = list(map_in_order(self._first_card, _sources(X)))
        labels = [_label(label) for label in list(y) or [None] * len(cards)]
        if not takes_several(self.themes_per_card, filter(None, labels)):
            labels = [themes_in(label or ()) or None for label in labels]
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
        labelled = [card for card, label in fronts if label is not None]
        known = [label for _, label in fronts if label is not None]
        second = self._ensemble(list(features), known).second_look  # Refuses wrong arguments early.
        sample = sorted((card for card, _ in fronts), key=lambda card: card.key)[:FEATURE_SAMPLE]
        vectors = {name: feature.fit(sample).transform(labelled) for name, feature in features.items()}
        vectors |= {CAREFUL: second.feature.transform(labelled)} if second and second.feature else {}
        others = sorted((card for card, label in fronts if label is None), key=lambda card: card.key)
        unlabelled = (
            features[EMBEDDING].transform(others[:MOST_UNLABELLED]) if EMBEDDING in features else None
        )
        self.fit_vectors(orienter, list(features.values()), vectors, known, unlabelled)
        self._has_seen_no_card = not cards
        return self

    def fit_vectors(
        self,
        orienter: Orienter,
        features: Sequence[Feature],
        vectors: Vectors,
        labels: Sequence[Label],
        unlabelled: np.ndarray | None = None,
    ) -> Judgement:
        """The one fit, on cards that `orienter` has turned and `features` have described.

        `unlabelled` are embeddings to self-train on. Returns the labelled cards, judged while held out.
        """
        ensemble = self._ensemble([feature.name for feature in features], labels)
        for member in ensemble.members.values():
            if isinstance(member, Member) and unlabelled is not None:
                member.with_unlabelled(unlabelled)
        held_out = ensemble.fit_held_out(vectors, target_matrix(labels, ensemble.themes, ensemble.several))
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
        taught, none = clone(self), dict.fromkeys((EMBEDDING, CAREFUL), embeddings[:0])
        taught.fit_vectors(self.orienter_, [*self.features_.values()], none, [], embeddings)
        return taught

    def made_careful(self, network: Encoder | None = None) -> "Sorter":
        """A copy that also asks the large network about doubtful cards, though only by the themes' words."""
        from feldpost.models.parts import make_second_look

        first, words = self.ensemble_, self.ensemble_.words
        if first.second_look:
            return self
        if first.several or not words:
            raise UsageError(
                "For this model the large network has to learn from the labels. Set `network.careful: true` "
                "in params.yaml and run `feldpost train`."
            )
        themes = {str(theme): self._descriptions.get(theme, "") for theme in first.themes}
        second, nothing = (
            make_second_look(themes, network or self._encoder, False),
            np.zeros((0, len(themes)), bool),
        )
        assert second.member
        second.member.fit(np.zeros(0), nothing)
        second.say *= min(1.0, words.classifier_.word_skill() / _SKILLED_WORDS) ** 2
        second.confidence_ = copy(first.confidence_)
        second.confidence_.inverse_temperature_ = 1.0  # It is given calibrated scores.
        careful, ensemble = copy(self), copy(first)
        careful.careful, careful.ensemble_, ensemble.second_look = True, ensemble, second
        return careful

    @property
    def reader(self) -> Reader:
        check_is_fitted(self)
        return Reader(Cutting(self.long_side, self.crop), self.orienter_, list(self.features_.values()))

    def predict(self, X: Iterable[Picture]) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[Picture]) -> np.ndarray:
        """One row per picture, for its first card, taken as a front. `sort` tells the whole story."""
        read = partial(_read, self.reader, self.careful, Framing(side="front"))
        firsts, parts = (cards[0] for cards in map_cards(read, _named(X), "Reading cards")), []
        while some := list(islice(firsts, PREDICTED_AT_ONCE)):
            for failed in (each.card for each in some if isinstance(each.card, Verdict)):
                raise UnreadableScanError(f"{failed.file}: {failed.message}")
            parts.append(self.ensemble_.judge(*_for_the_ensemble(some)).probabilities)
        return np.concatenate([np.zeros((0, len(self.classes_))), *parts])

    def score(self, X: Iterable[Picture], y: Iterable[Any], sample_weight: Any = None) -> float:
        """The share of pictures whose best theme is one of theirs."""
        pairs = zip(self.predict(X), y, strict=True)
        right = [theme in themes_in(_label(label) or ()) for theme, label in pairs]
        return float(np.average(right, weights=sample_weight))

    def sort(self, X: Iterable[Picture]) -> list[Verdict]:
        """A verdict for each card on each picture, and one for each picture that gave no card."""
        read, verdicts = partial(_read, self.reader, self.careful, Framing()), []
        cards = chain.from_iterable(map_cards(read, _named(X), "Sorting scans"))
        while some := list(islice(cards, PREDICTED_AT_ONCE)):
            fronts = [each for each in some if each.vectors]
            predictions = iter(self.ensemble_.predictions(*_for_the_ensemble(fronts)) if fronts else ())
            for card, vectors, _ in some:
                if isinstance(card, Reading):
                    by = next(predictions) if vectors else None
                    fields = verdict_fields(card.shown, None, (), by)
                    fields |= {"card": card.number, "page": card.place.page, "corners": card.place.corners}
                    card = Verdict(card.file, source="model" if by else "", **fields)
                verdicts.append(card)
        return verdicts

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write everything that it needs, weights included, into a new folder."""
        check_is_fitted(self)
        saved.save(self, Path(folder), with_network=True)

    @property
    def _encoder(self) -> Encoder:
        """Words are compared with embeddings, so a feature that brings its own network decides."""
        given = [each for each in self.features if isinstance(each, Feature) and each.name == EMBEDDING]
        return (given and given[0].get_params()["network"]) or self.network or default_encoder()

    @property
    def _descriptions(self) -> Mapping[Any, str]:
        return self.themes if isinstance(self.themes, Mapping) else dict.fromkeys(self.themes or (), "")

    def _first_card(self, source: Source) -> Card:
        scan = Scan(source, Cutting(self.long_side, self.crop))
        return scan.cutting.card(source, scan.digest, 1) if isinstance(source, Path) else scan.card(1)

    def _new_features(self) -> dict[str, Feature]:
        from feldpost.models.parts import make_feature

        features: dict[str, Feature] = {}
        for each in self.features:
            feature = make_feature(each, {}, self._encoder) if isinstance(each, str) else clone(each)
            if feature.name == EMBEDDING:
                feature.set_params(network=self._encoder)
            if features.setdefault(feature.name, feature) is not feature:
                raise UsageError(f"Two features are called {feature.name!r}. Give each kind once.")
        return features

    def _ensemble(self, features: Sequence[str], labels: Sequence[Label]) -> Ensemble:
        from feldpost.models.parts import make_member, make_second_look, usual_classifier

        if not 0 < self.target_precision < 1:
            raise UsageError(f"target_precision is {self.target_precision}; give a share between 0 and 1.")
        if self.themes_per_card not in get_args(ThemesPerCard):
            raise UsageError(f"themes_per_card is {self.themes_per_card!r}; give auto, one or several.")
        chosen, several = self.classifiers or {}, takes_several(self.themes_per_card, labels)
        for name in chosen.keys() - set(features):
            feature_class(name)
        themes = self._themes(labels, EMBEDDING in features)
        words = {str(theme): description for theme, description in themes.items()}
        members = {
            name: make_member(chosen.get(name, usual_classifier(name)), name, words, self._encoder, several)
            for name in features
        }
        if not members or not (labels or all(member.reads_words for member in members.values())):
            raise UsageError(f"Give labelled pictures, or use the feature {EMBEDDING} alone with `themes`.")
        second = make_second_look(words, self._encoder, several) if self.careful else None
        return Ensemble(list(themes), members, self.target_precision, several, second)

    def _themes(self, labels: Sequence[Label], reads_words: bool) -> dict[Any, str]:
        given = self._descriptions
        names = set(chain(*map(themes_in, labels), given if reads_words else ()))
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


class _Read(NamedTuple):
    card: Reading | Verdict
    vectors: Vectors
    """Empty unless it is a front."""
    upright: Card | None = None


def _read(reader: Reader, keeps_pixels: bool, framing: Framing, named: tuple[str, Source]) -> list[_Read]:
    """The picture's cards, or else why it has none."""
    name, source = named
    try:
        return [
            _Read(
                card, {} if card.shown.back else reader.describe(upright), upright if keeps_pixels else None
            )
            for card, upright in reader.read(name, Scan(source, reader.cutting), {0: framing})
        ]
    except BAD_SCAN as error:
        status, message = failure(error)
        return [_Read(Verdict(name, status, message=message), {})]


def _for_the_ensemble(fronts: Sequence[_Read]) -> tuple[Vectors, Any]:
    return stack([each.vectors for each in fronts]), lambda row: fronts[row].upright


def _label(label: Any) -> Label | None:
    """None, NaN and an empty text or list, as a table has them for an empty cell, are no label."""
    if isinstance(label, Mapping):
        return {theme: bool(yes) for theme, yes in label.items() if yes is not None and yes == yes} or None
    themes = list(label) if isinstance(label, Set) or np.ndim(label) else [label]
    if themes[1:] and all(theme in (0, 1) for theme in themes) and len(set(themes)) < len(themes):
        raise UsageError(
            f"The label {label} looks like a row of yes and no. Name the themes: {{'harbour': True}}."
        )
    return [theme for theme in themes if theme is not None and theme == theme and theme != ""] or None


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
