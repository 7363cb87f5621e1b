import numpy as np
import pytest

from feldpost.collection.actions import Audit
from feldpost.collection.records import Record
from feldpost.errors import FeldpostError
from feldpost.labelling import audit


def verdict(key, theme, source="model"):
    return Record(key, "ok", 1, theme, source=source, key=key, themes=tuple(theme.split()))


def logged(labelled, sizes, samples, given=()):
    head = {"format": 2, "id": "a", "date": "2020-01-02", "kind": "audit", "model": "3"}
    return Audit(**head, labelled=labelled, sizes=sizes, samples=samples, given=dict(given))


def found(drawn, answers, gone=(), name=str):
    parts = audit.strata(drawn, answers.get, lambda card: card not in gone, name)
    return {row.theme: row for row in audit.findings(drawn, parts, [], name)}


def test_only_the_models_cards_are_drawn_and_at_most_fifty_of_a_theme():
    verdicts = [verdict(f"w{at}", "war") for at in range(80)] + [
        verdict("l", "love"),
        verdict("back", "", ""),
    ]
    verdicts += [verdict("w0", "love", "sheet"), verdict("mine", "war", "review")]
    drawn = logged(**audit.draw(verdicts, np.random.default_rng(0)))
    assert (drawn.sizes, drawn.labelled) == ({"love": 1, "war": 79}, {"love": 1, "war": 1})
    assert len(set(drawn.samples["war"]) - {"w0", "mine"}) == 50
    with pytest.raises(FeldpostError, match="nothing to audit"):
        audit.draw(verdicts[-1:], np.random.default_rng(0))


def test_counts_move_between_themes_as_the_answers_say():
    drawn = logged({"war": 7}, {"war": 100, "love": 2}, {"war": list("abcd"), "love": list("yz")})
    answers = {"a": ["war"], "b": ["War", "love"], "c": ["love"], "d": [], "y": ["love"], "z": ["war"]}
    war, love = (found(drawn, answers)[theme] for theme in ("war", "love"))
    assert (war.precision.value, war.count.value, love.count.value) == (0.5, 7 + 50 + 1, 50 + 1)
    assert war.precision[1:] == pytest.approx((0.15, 0.85), abs=0.01)  # Wilson's, for 2 of 4
    assert love.precision == (0.5, 0.5, 0.5)
    merged = found(drawn, {card: ["all"] for card in answers}, name=lambda _: "all")["all"]
    assert (merged.suggested, merged.checked, merged.count.value) == (102, 6, 109)


def test_an_answer_out_of_turn_waits_for_the_cards_drawn_before_it():
    drawn = logged({}, {"war": 100, "love": 9}, {"war": list("abc"), "love": ["z"]})
    answers = {"a": ["war"], "c": ["love"]}
    war = found(drawn, answers)["war"]
    assert (war.checked, war.waiting, war.precision.value, war.count) == (1, 1, 1, None)
    assert found(drawn, answers, gone="b")["war"].checked == 2
    parts = audit.strata(drawn, answers.get, bool, str)
    assert audit.next_cards(parts) == [("z", "love"), ("b", "war")]


def test_the_intervals_hold_the_truth_and_the_counts_are_unbiased():
    generator = np.random.default_rng(0)
    themes = ["common", "middle", "rare"]
    truth = generator.choice(3, 3000, p=[0.7, 0.25, 0.05])
    guessed = np.where(generator.random(3000) < 0.75, truth, generator.integers(3, size=3000))
    verdicts = [verdict(str(at), themes[guess]) for at, guess in enumerate(guessed)]
    answers = {str(at): [themes[true]] for at, true in enumerate(truth)}
    audits = [found(logged(**audit.draw(verdicts, generator)), answers) for _ in range(200)]
    for at, theme in enumerate(themes):
        for field, true in (
            ("count", np.sum(truth == at)),
            ("precision", np.mean(truth[guessed == at] == at)),
        ):
            value, low, high = np.array([getattr(each[theme], field) for each in audits]).T
            assert np.mean((low <= true) & (true <= high)) >= 0.92
            assert abs(value.mean() - true) < 3 * value.std() / np.sqrt(len(audits))
            assert np.mean(high - low) < 8 * value.std()


def test_with_several_themes_a_card_is_counted_once_for_each():
    generator, themes = np.random.default_rng(0), np.array(["common", "middle", "rare"])
    truth = generator.random((2000, 3)) < [0.6, 0.4, 0.1]
    guessed = truth ^ (generator.random(truth.shape) < 0.1)
    verdicts = [verdict(str(at), " ".join(themes[row])) for at, row in enumerate(guessed)]
    answers = {str(at): themes[row].tolist() for at, row in enumerate(truth)}
    audits = [found(logged(**audit.draw(verdicts, generator)), answers) for _ in range(60)]
    for at, theme in enumerate(themes):
        for field, true in (("count", truth[:, at].sum()), ("precision", truth[guessed[:, at], at].mean())):
            value, low, high = np.array([getattr(each[theme], field) for each in audits]).T
            assert np.mean((low <= true) & (true <= high)) >= 0.9
            assert abs(value.mean() - true) < 3 * value.std() / np.sqrt(len(audits))
