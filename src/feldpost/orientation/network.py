"""Four-way orientation and address sides, from small linear heads on the pretrained network."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from feldpost.features.siglip import encode
from feldpost.orientation.base import Orientation, Orienter
from feldpost.pretrained.encoder import Encoder, Encoding, default_encoder
from feldpost.scans.card import TURNS, Card
from feldpost.storage.fingerprints import fingerprint

# Leads of the best turn over the next, the first two per look. The heads aim for 10 in each look.
_LEAD_TO_STAY = 1.0
_LEAD_TO_TURN = 2.5
_LEAD_AFTER_ALL_FOUR = 2.0
_PLAIN_SIDE = 1.0


class Votes(NamedTuple):
    """What the heads make of one look. Turns are clockwise quarters that would make the picture upright."""

    glance: np.ndarray
    """(4,), good by itself."""
    comparison: np.ndarray
    """(4,), better, but only when summed over all four turns, in which the card's subject cancels out."""
    back: float
    """The logit of an address side."""
    abstract: float
    """The logit of a blank or a pattern, which has no way up."""

    @classmethod
    def of(cls, outputs: np.ndarray) -> "Votes":
        return cls(outputs[:4], outputs[4:8], float(outputs[8]), float(outputs[9]))


def head_outputs(heads: np.ndarray, encoding: Encoding) -> np.ndarray:
    """`heads` has a row for each number of the embedding and the layout, then the bias, and ten columns."""
    return np.concatenate([encoding.embedding, encoding.layout, [1]]) @ heads


class NetworkOrienter(Orienter):
    """Needs no training. A plainly upright card costs the one pass that also describes it."""

    def __init__(self, network: Encoder | None = None) -> None:
        self.network = network

    def fit(self, upright_cards: Sequence[Card], y: Any = None) -> Self:
        """Keep the shipped heads, so that a saved model has those that go with its graph."""
        self.network = self.network or default_encoder().for_turning()
        self.heads_ = self.network.orientation_heads()
        return self

    def orient(self, card: Card) -> Orientation:
        encoder, heads, step = self._voters

        def votes(quarter: int) -> Votes:
            turned = card.turned(TURNS[quarter])
            return Votes.of(turned.remember(step, lambda: head_outputs(heads, encode(encoder, turned))))

        return cascade(votes)

    def __fingerprint__(self) -> str:
        return self._voters[2]

    @cached_property
    def _voters(self) -> tuple[Encoder, np.ndarray, str]:
        encoder = self.network or default_encoder().for_turning()
        heads = (self.heads_ if hasattr(self, "heads_") else encoder.orientation_heads()).astype(float)
        return encoder, heads, fingerprint("votes", encoder, heads)


def cascade(votes: Callable[[int], Votes]) -> Orientation:
    """Look at the card as scanned; in doubt, in the likeliest other turn; still in doubt, in all four.

    `votes` looks at the card turned by so many quarters. A card is never turned on one look.
    """
    looks = {0: votes(0)}
    if looks[0].abstract > 0:
        return Orientation(0, sure=False, back=_back(looks) > 0)
    if plain := _if_plain(looks):
        return plain
    likeliest = 1 + int(looks[0].glance[1:].argmax())
    looks[likeliest] = votes(likeliest)
    if plain := _if_plain(looks):
        return plain
    looks = {quarter: looks.get(quarter) or votes(quarter) for quarter in range(4)}
    best, lead = _leader({quarter: look.comparison for quarter, look in looks.items()})
    sure = lead >= _LEAD_AFTER_ALL_FOUR
    return Orientation(TURNS[best] if sure else 0, sure, _back(looks) > 0)


def _if_plain(looks: dict[int, Votes]) -> Orientation | None:
    best, lead = _leader({quarter: look.glance for quarter, look in looks.items()})
    needed = len(looks) * (_LEAD_TO_TURN if best else _LEAD_TO_STAY)
    if best in looks and lead >= needed and abs(_back(looks)) >= _PLAIN_SIDE:
        return Orientation(TURNS[best], sure=True, back=_back(looks) > 0)
    return None


def _leader(votes: dict[int, np.ndarray]) -> tuple[int, float]:
    rows = [(quarter, each.tolist()) for quarter, each in votes.items()]
    total = [sum(row[turn - quarter] for quarter, row in rows) for turn in range(4)]
    second, best = sorted(range(4), key=total.__getitem__)[-2:]
    return best, total[best] - total[second]


def _back(looks: dict[int, Votes]) -> float:
    return sum(look.back for look in looks.values()) / len(looks)
