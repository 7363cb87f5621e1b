"""Turns and backs, each collection scored by heads that were trained without it."""

from collections import Counter

import numpy as np

from benchmarks.measuring import DATA, report
from feldpost.demo.drawn import THEMES, draw_card
from feldpost.orientation.base import Orientation
from feldpost.orientation.network import NetworkOrienter, Votes, cascade, head_outputs
from feldpost.pretrained.encoder import Encoding
from feldpost.pretrained.network import Network
from feldpost.scans.card import TURNS, Card
from scripts.drawn_sides import abstract_front
from scripts.head_examples import examples, looks
from scripts.train_heads import WIDTH, train

POSTCARDS = ("newberry", "france", "press", "pomona")


def replay(votes: list[Votes], scanned: int) -> tuple[Orientation, int]:
    """The verdict on an upright card had it been scanned so many quarters clockwise, and the passes spent."""
    passes = []

    def look(quarter: int) -> Votes:
        passes.append(quarter)
        return votes[(scanned + quarter) % 4]

    return cascade(look), len(passes)


def tally(heads: np.ndarray, cards: np.ndarray) -> Counter[str]:
    counts: Counter[str] = Counter()
    for card in cards:
        votes = [Votes.of(head_outputs(heads, Encoding(row[:WIDTH], row[WIDTH:]))) for row in card]
        for scanned, degrees in enumerate(TURNS):
            seen, passes = replay(votes, scanned)
            right = (degrees + seen.turn) % 360 == 0
            counts.update(cards=1, right=+right, unsure=1 - seen.sure, back=+seen.back, passes=passes)
            if not scanned:
                counts.update(upright=1, turned=1 - right, upright_passes=passes)
    return counts


def report_turns(name: str, counts: Counter[str], least: float | None, most: float | None) -> None:
    note = f"{counts['upright']} cards, {counts['unsure'] / counts['cards']:.1%} unsure"
    report(f"{name}: four-way accuracy %", 100 * counts["right"] / counts["cards"], at_least=least, note=note)
    report(f"{name}: upright cards turned %", 100 * counts["turned"] / counts["upright"], at_most=most)
    note = f"{counts['passes'] / counts['cards']:.2f} over all four turns"
    report(f"{name}: passes per upright card", counts["upright_passes"] / counts["upright"], note=note)


def left_out(network: Network) -> None:
    chosen = examples(DATA)
    seen = looks(network, chosen)
    collections, kinds = np.array([(example.collection, example.kind) for example in chosen]).T
    fronts, backs = {}, Counter[str]()
    for name in (*POSTCARDS, "corel"):
        held = collections == name
        heads = train(network, seen[~held], kinds[~held])
        fronts[name] = tally(heads, seen[held & (kinds == "front")])
        backs += tally(heads, seen[held & (kinds == "back")])
        report_turns(f"{name} left out", fronts[name], 98.5, 0.5)
    report_turns("all but corel", sum((fronts[name] for name in POSTCARDS), Counter[str]()), 98.5, 0.5)
    for name, counts in fronts.items():
        report(f"{name} left out: fronts called backs %", 100 * counts["back"] / counts["cards"], at_most=0.5)
    report("backs found, with no real back in training %", 100 * backs["back"] / backs["cards"], at_least=98)


def drawn_cards(network: Network) -> None:
    """The shipped heads on the demo's cards. They learned from others of the same make."""
    cards = [Card.of(draw_card(theme, seed)) for theme in THEMES for seed in range(8)]
    seen = [(turn, NetworkOrienter(network).orient(card.turned(turn))) for card in cards for turn in TURNS]
    right = [(turn + verdict.turn) % 360 == 0 for turn, verdict in seen]
    report("demo cards: four-way accuracy %", 100 * np.mean(right), note=f"{len(cards)} cards")
    report("demo cards: called backs %", 100 * np.mean([verdict.back for _, verdict in seen]))


def abstract_pictures(network: Network) -> None:
    cards = [Card.of(abstract_front(np.random.default_rng(seed))) for seed in range(1000, 1040)]
    seen = [NetworkOrienter(network).orient(card) for card in cards]
    note = f"{np.mean([not verdict.sure for verdict in seen]):.0%} unsure, the rest taken as upright"
    report(
        "pictures with no way up: turned %", 100 * np.mean([verdict.turn > 0 for verdict in seen]), note=note
    )


if __name__ == "__main__":
    left_out(Network())
    drawn_cards(Network())
    abstract_pictures(Network())
