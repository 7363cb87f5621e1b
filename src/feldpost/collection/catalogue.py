"""The cards and all that people have said of them, at one moment. The rule for who wins is here alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from feldpost.collection.annotations import NOTHING, Annotation, combined
from feldpost.collection.following import candidates, follow, last_names
from feldpost.collection.history import Entry, History
from feldpost.collection.holdings import Holdings, Sources
from feldpost.collection.records import Record
from feldpost.collection.themes import theme_key
from feldpost.models.confidence import NO_FIT
from feldpost.models.reader import Reading
from feldpost.models.targets import takes_several
from feldpost.models.verdict import Prediction, verdict_fields

LOOKS_LIKE_A_BACK = "labelled in the sheet, but it looks like an address side"
WAITS = "a decision that may mean this card waits in `feldpost review`, under Problems"
NOT_ASKED = "it may have further themes, which nobody has checked"


class Waiting(NamedTuple):
    """A decision whose card cannot be told for certain."""

    id: str
    annotation: Annotation
    files: list[str]
    candidates: list[Reading]
    applies_to_a_copy: bool = False

    def __str__(self) -> str:
        cause = "has changed or is cut another way" if self.candidates else "is gone"
        scan = ", ".join(self.files[:2]) or "A scan"
        return (
            f"{scan} was decided in review ({self.annotation.in_words()}), but {cause}. "
            "The decision waits in `feldpost review`, under Problems."
        )


class Catalogue:
    """It never changes, and works out only what it is asked for."""

    def __init__(self, holdings: Holdings, history: History) -> None:
        self.holdings, self.history = holdings, history
        self.ids: dict[str, dict[str, int]] = {}
        """By a card's key: its lasting ids, each with its page's turn. Clones may have given it several."""
        self._lost: dict[str, Sequence[Reading]] = {}
        """The ids with no card, and those that may mean further cards than they have."""
        self._known: dict[Reading, Annotation] = {}
        self._today = datetime.now(UTC).date().isoformat()
        audited = (
            [card for sample in history.audit.samples.values() for card in sample] if history.audit else []
        )
        for card_id in (*history.entries, *audited):
            links, strays = follow(card_id, history, holdings)
            for key, turned in links.items():
                self.ids.setdefault(key, {})[card_id] = turned
            if (strays or not links) and card_id in history.entries:
                self._lost[card_id] = strays

    def annotation(self, card: Reading) -> Annotation:
        """What stands of people's words. Field by field, review beats the sheet and later beats earlier."""
        said = self._said(card)
        if said.themes is not None and (self.is_held(card, said) or self._is_for_the_front(card, said)):
            return replace(said, themes=None)
        return said

    def record(
        self, card: Reading, prediction: Prediction | None = None, model: str = "", *, own_themes: bool = True
    ) -> Record:
        """A person beats the model. Without `own_themes`, cards get other themes than the collection's."""
        holdings, said = self.holdings, self.annotation(card)
        shown, is_held = said.framing.over(card.seen), own_themes and self.is_held(card, said)
        doubts = [WAITS * self.may_be_meant(card), self.disagreement(card)]
        prediction = self.suggestion(card, prediction) if prediction and own_themes else prediction
        themes: Sequence[str] | None = ()
        origin: dict[str, Any] = {}
        if own_themes and said.themes is not None:
            themes, source = said.themes, "review" if said.source == "review" else "sheet"
            doubts.append(LOOKS_LIKE_A_BACK * shown.back)
            origin = {"source": source, "model": said.model, "model_confidence": said.confidence}
            origin["date"] = said.date[:10] or self._today
            if said.partial and prediction and self.takes_several:
                origin["unsure_themes"] = tuple(theme for theme in prediction.themes if theme not in themes)
                doubts.append(NOT_ASKED * bool(origin["unsure_themes"]))
        elif prediction and not shown.back and not is_held:
            themes, confidence = None, prediction.confidence(prediction.best)
            origin = {"source": "model", "model": model, "model_confidence": confidence, "date": self._today}
        other = holdings.other_sides.get(card)
        return Record(
            file=card.file,
            card=card.number,
            page=card.place.page,
            corners=card.place.page_corners if said.crop_rejected else card.place.corners,
            duplicate_group=holdings.duplicates.get(card.key),
            other_side=other.file if other else "",
            other_card=other.number if other else None,
            path=holdings.sources.paths[card.file],
            key=card.key,
            identifier=holdings.identifiers[card],
            batch=said.fields.get("batch", ""),
            fields=said.fields,
            stated_turn=said.turn,
            is_held=is_held,
            **verdict_fields(shown, themes, doubts, prediction) | origin,
        )

    def suggestion(self, card: Reading, prediction: Prediction) -> Prediction:
        """A labelled duplicate's themes, or else the model's, and never one that a person has refused."""
        prediction = self._renamed(prediction)
        if twin := self._twin(card):
            said, guessed = self.annotation(twin), prediction.themes
            themes = self.suggested(card, guessed)
            unchecked = tuple(theme for theme in themes if theme not in (said.themes or ()))
            # An overprint can pass for its original, so the two have to agree for it to be ok.
            if prediction.best in (said.themes or ()):
                unsure, doubt = unchecked, NOT_ASKED * bool(unchecked)
            else:
                unsure, doubt = (
                    tuple(sorted({*themes} ^ {*guessed})),
                    f"its duplicate {twin.file} was decided otherwise",
                )
            return Prediction(themes, themes, unsure, doubt if themes else doubt or NO_FIT, *prediction[4:])
        if answers := self._said(card).answers:
            prediction = prediction.without(answers)
            prediction = prediction if prediction.themes else prediction._replace(doubt=NO_FIT)
        return prediction

    def suggested(self, card: Reading, guessed: Sequence[str]) -> tuple[str, ...]:
        """The same, for a model's themes alone."""
        if twin := self._twin(card):
            said = self.annotation(twin)
            further = [theme for theme in guessed if theme not in said.answers] * (
                said.partial and self.takes_several
            )
            guessed = [*dict.fromkeys([*(said.themes or ()), *further])]
        return tuple(theme for theme in guessed if theme not in self._said(card).answers)

    def _twin(self, card: Reading) -> Reading | None:
        """Another copy of the card, whose themes a person has decided."""
        group = self.holdings.duplicates.get(card.key)
        twin = self._twins.get(group) if group else None
        return twin if twin and self._said(card).themes is None else None

    @cached_property
    def takes_several(self) -> bool:
        """Whether each theme is a yes or no of its own."""
        return has_several_themes(self.holdings.sources, self.history)

    def entries(self, card: Reading) -> list[Entry]:
        """What was said of it in review, the earliest first, with turns that suit its present scan."""
        entries = [
            entry._replace(annotation=replace(entry.annotation, turn=(entry.annotation.turn - turned) % 360))  # type: ignore[arg-type]
            if turned and entry.annotation.turn is not None
            else entry
            for card_id, turned in self.ids.get(card.key, {}).items()
            for entry in self.history.entries.get(card_id, ())
        ]
        return sorted(entries, key=lambda entry: entry.position)

    def disagreement(self, card: Reading) -> str:
        return "; ".join(dict.fromkeys(self.contested(card).values()))

    def contested(self, card: Reading) -> dict[str, str]:
        """By topic: where someone's word was overruled by a person who could not know of it."""
        contested: dict[str, str] = {}
        if card.key not in self.ids or len(entries := self.entries(card)) < 2:
            return contested
        stands, last = self._combined([entry.annotation for entry in entries]), entries[-1].annotation
        for at, (_, action, said) in enumerate(entries[:-1]):
            later = [entry.annotation for entry in entries[at + 1 :]]
            reconsidered = [_claims(each) for each in later if each.seen is None or action in each.seen]
            otherwise = self._combined([stands, said])
            for topic in sorted(_claims(said).difference(*reconsidered)):
                if _stance(otherwise, topic) != _stance(stands, topic):
                    last = next((each for each in reversed(later) if topic in _claims(each)), last)
                    contested[topic] = f"people disagree: {_quoted(said)}, and then {_quoted(last)}"
        return contested

    @cached_property
    def disagreements(self) -> dict[Reading, str]:
        entries = self.history.entries
        keys = (key for key, ids in self.ids.items() if len(ids) > 1 or len(entries.get(min(ids), ())) > 1)
        cards = (self.holdings.copies[key][0] for key in keys)
        return {card: words for card in cards if (words := self.disagreement(card))}

    @cached_property
    def waiting(self) -> list[Waiting]:
        """Of a part of the collection, only those that may mean one of its cards."""
        holdings, history = self.holdings, self.history
        lost = [
            Waiting(
                card_id,
                self._as_last_seen(card_id),
                [*dict.fromkeys(card.file for card in strays)] or last_names(card_id, history),
                list(strays) or candidates(card_id, history, holdings),
                bool(strays),
            )
            for card_id, strays in self._lost.items()
        ]
        is_all = holdings.is_complete and holdings.sources.folder
        return [each for each in lost if each.annotation.topics and (is_all or each.candidates)]

    def may_be_meant(self, card: Reading) -> bool:
        """By a decision that waits."""
        return card in self._holds

    @property
    def has_lost_cards(self) -> bool:
        return bool(self._lost)

    @cached_property
    def themes(self) -> dict[str, str]:
        """Every theme that is listed or in use, by its current name, with its description."""
        sources, history = self.holdings.sources, self.history
        used = dict.fromkeys(theme for label in sources.sheet.labels for theme in label.themes)
        for entries in history.entries.values():
            said = entries[0].annotation
            if entries[1:] or said.answers:
                said = self._combined([entry.annotation for entry in entries])
            used |= dict.fromkeys(said.themes or ())
        themes = history.merged(
            [*sources.themes.items(), *history.themes.items(), *((name, "") for name in used)]
        )
        return {name: themes[name] for name in sorted(themes, key=theme_key)}

    def remarks(self) -> Iterator[str]:
        """The decisions that need a person."""
        yield from map(str, self.waiting)
        for card, words in self.disagreements.items():
            yield f"{card.file}: {words}, which stands. Decide again in `feldpost review`, under Second look."

    @cached_property
    def _twins(self) -> dict[int, Reading]:
        copies = self.holdings.copies
        grouped = (
            (group, card) for key, group in self.holdings.duplicates.items() for card in copies.get(key, ())
        )
        return {group: card for group, card in grouped if self.annotation(card).themes is not None}

    def _as_last_seen(self, card_id: str) -> Annotation:
        """All that was said under this id, as one annotation that can be given to another card."""
        parts = [entry.annotation for entry in self.history.entries[card_id]]
        said, anchors = self._combined(parts), self.history.anchors.get(card_id)
        turn: Any = (said.turn - anchors[-1].turned) % 360 if anchors and said.turn is not None else said.turn
        if all(part.themes is None for part in parts):  # They only added to the sheet's.
            said = replace(
                said,
                themes=None,
                partial=False,
                answers=dict.fromkeys(said.themes or (), True) | dict(said.answers),
            )
        return replace(said, turn=turn)

    def _said(self, card: Reading) -> Annotation:
        label = self.holdings.labels.get(card)
        if card.key not in self.ids and not (label and self.history.has_renames):
            return label or NOTHING
        if card not in self._known:
            self._known[card] = self._combined(
                [*filter(None, [label]), *(each.annotation for each in self.entries(card))]
            )
        return self._known[card]

    def _combined(self, annotations: Sequence[Annotation]) -> Annotation:
        return combined(annotations, self.history.current_name)

    def _is_for_the_front(self, card: Reading, said: Annotation) -> bool:
        """A back has no theme, unless a row names it alone: then the model may be wrong about its side."""
        if not said.framing.over(card.seen).back:
            return False
        if said.side or said.source != "sheet":
            return True
        front = self.holdings.other_sides.get(card)
        return front is not None and self._said(front).themes is not None

    def is_held(self, card: Reading, said: Annotation) -> bool:
        is_decided = said.source == "review" and said.themes is not None
        return self._holds.get(card, False) and not is_decided

    @cached_property
    def _holds(self) -> dict[Reading, bool]:
        """The cards that a waiting decision may mean, and whether it would change their themes."""
        holds: dict[Reading, bool] = {}
        for each in self.waiting:
            for card in each.candidates:
                holds[card] = (
                    holds.get(card) or "themes" in each.annotation.topics or each.annotation.side == "back"
                )
        return holds

    def _renamed(self, prediction: Prediction) -> Prediction:
        """A model that was trained before a theme was renamed still gives the old name."""
        if not self.history.has_renames:
            return prediction
        name = self.history.current_name
        given, likely, unsure = (tuple(dict.fromkeys(map(name, themes))) for themes in prediction[:3])
        merged = dict.fromkeys(map(name, prediction.vocabulary), 0.0)
        for theme, probability in zip(prediction.vocabulary, prediction.probabilities, strict=True):
            merged[name(theme)] = min(1.0, merged[name(theme)] + probability)
        return Prediction(given, likely, unsure, prediction.doubt, list(merged.values()), list(merged))


def has_several_themes(sources: Sources, history: History) -> bool:
    """From the sheet and the log alone, so that it does not depend on which scans have been read."""
    cards: dict[object, Sequence[str]] = {
        (each.file, each.card): each.themes for each in sources.sheet.labels
    }
    for card_id, entries in history.entries.items() if sources.themes_per_card == "auto" else ():
        said = [entry.annotation for entry in entries]
        sheet = Annotation(themes=tuple(cards.pop((said[-1].file, None), ())))
        is_plain = len(said) == 1 and said[0].themes is not None and not said[0].answers
        cards[card_id] = (
            said[0] if is_plain else combined([sheet, *said], history.current_name)
        ).themes or ()
    return takes_several(sources.themes_per_card, cards.values())


def _claims(said: Annotation) -> set[str]:
    """Whoever gives a card a theme also says that it is a front."""
    return said.topics | ({"side"} if said.themes or any(said.answers.values()) else set())


def _stance(said: Annotation, topic: str) -> object:
    value = said.framing.side or "front" if topic == "side" else getattr(said, topic)
    return set(map(theme_key, value)) if isinstance(value, tuple) else value


def _quoted(said: Annotation) -> str:
    return f"{said.author or 'someone'} said {said.in_words()!r} on {said.date[:10]}"
