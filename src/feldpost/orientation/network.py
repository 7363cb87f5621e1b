"""Four-way orientation and address sides, from two small linear heads on the pretrained network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from feldpost.features.siglip import look_at
from feldpost.orientation.base import Orientation, Orienter
from feldpost.pretrained.network import Look, Network
from feldpost.scans.card import TURNS, Card
from feldpost.storage.fingerprints import code_version, fingerprint

HEADS_FILE = Path(__file__).with_name("heads.npz")
# Leads of the best turn over the next, in logits summed over the looks so far.
_PLAIN_LEAD = 4.0
_SURE_LEAD = 2.0


@dataclass(frozen=True)
class Heads:
    """What `scripts/train_heads.py` learns. The last row of each is its bias."""

    turn: np.ndarray
    """(layout + 1, 4): logits of the clockwise turn that makes the picture upright."""
    back: np.ndarray
    """(embedding + 1,): the logit of an address side."""

    def logits(self, look: Look) -> np.ndarray:
        """Four for the turns, then one for a back."""
        turns = look.layout @ self.turn[:-1] + self.turn[-1]
        return np.append(turns, look.embedding @ self.back[:-1] + self.back[-1])


class NetworkOrienter(Orienter):
    """Needs no training. A plainly upright card costs the one pass that also describes it."""

    def __init__(self, network: Network | None = None) -> None:
        self.network = network

    def orient(self, card: Card) -> Orientation:
        network = self.network or Network()
        heads, version = _shipped()
        step = fingerprint(network, version)

        def logits(turn: int) -> np.ndarray:
            turned = card.turned(turn)
            return turned.remember(step, lambda: heads.logits(look_at(network, turned)))

        return cascade(logits)


def cascade(logits: Callable[[int], np.ndarray]) -> Orientation:
    """Look at the card as scanned, then in the likeliest turn not yet seen, until one plainly leads.

    `logits` gives `Heads.logits` of the card turned by so many degrees.
    """
    votes, back, unseen = np.zeros(4), 0.0, [0, 1, 2, 3]
    while unseen:
        quarter = max(unseen, key=votes.__getitem__)
        unseen.remove(quarter)
        seen = logits(TURNS[quarter])
        votes += np.roll(seen[:4], quarter)
        back += seen[4]
        second, best = np.argsort(votes)[-2:]
        lead = votes[best] - votes[second]
        if lead >= _PLAIN_LEAD and best not in unseen:
            break
    sure = bool(lead >= _SURE_LEAD)
    return Orientation(TURNS[best] if sure else 0, sure, bool(back > 0))


@cache
def _shipped() -> tuple[Heads, str]:
    with np.load(HEADS_FILE) as arrays:
        heads = Heads(**arrays)
    return heads, fingerprint(heads, code_version(__name__))
