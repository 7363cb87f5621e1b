"""With several themes a card: a calibrated probability for each, which are given, and which need a look."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from feldpost.models.confidence import NO_FIT, UNFAMILIAR, Confidence, Judgement, precise_above
from feldpost.models.targets import prior_log_odds

UNSURE_THEMES = "some themes are uncertain"
_SLOPE_DEVIATION, _OFFSET_DEVIATION = 0.5, 0.3
_USUAL_F1, _CARDS_FOR_THE_USUAL_F1 = 0.75, 4
_SURE_WITHOUT_LABELS = 0.95
_MISSED_PER_WRONG = 3
"""A theme that is not given needs a look above this many times the share of errors that is allowed."""


class YesNoConfidence(Confidence):
    """Scores are log-odds less the prior, and targets are 1, 0 or NaN."""

    def calibrate(self, scores: np.ndarray, targets: np.ndarray) -> Self:
        self.inverse_temperature_, self.offsets_ = _platt(scores, targets)
        probabilities, asked, yes = self.probabilities(scores), ~np.isnan(targets), targets == 1
        self.thresholds_ = _best_for_f1(probabilities * asked, yes)
        given = asked & (probabilities >= self.thresholds_)
        sure = precise_above(probabilities[given], yes[given], self.target_precision)
        # Words alone tell which cards suit a theme best, but not where a cataloguer would draw its line.
        self.threshold_ = np.where(yes.any(axis=0), sure, max(sure, _SURE_WITHOUT_LABELS))
        return self

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return expit(self._log_odds(scores))

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        return self.inverse_temperature_ * scores

    def given(self, scores: np.ndarray) -> np.ndarray:
        return self._log_odds(scores) >= logit(self.thresholds_)

    def losses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each card's log loss over the themes that it was asked. A wrong answer costs at most 7."""
        return -np.nansum(np.log(1.001 - np.abs(targets - self.probabilities(scores))), axis=1)

    def judge(self, scores: np.ndarray, vectors: np.ndarray, fits: np.ndarray | None = None) -> Judgement:
        probabilities, given = self.probabilities(scores), self.given(scores)
        may_be_missed = probabilities > _MISSED_PER_WRONG * (1 - self.target_precision)
        unfamiliar = self._unfamiliar(vectors)
        unsure = np.where(given, (probabilities < self.threshold_) | unfamiliar[:, None], may_be_missed)
        causes = [unfamiliar, unsure.any(axis=1), ~given.any(axis=1)]
        doubts = np.select(causes, [UNFAMILIAR, UNSURE_THEMES, NO_FIT], "")
        return Judgement(probabilities, given, given, unsure, doubts.astype(object))

    def _log_odds(self, scores: np.ndarray) -> np.ndarray:
        return self.calibrated(scores) + self.offsets_


def _platt(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """One slope and an offset for each theme, held near 1 and the theme's prior while answers are few."""
    prior, asked, yes = prior_log_odds(targets), ~np.isnan(targets), targets == 1

    def unpack(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        return float(np.exp(_SLOPE_DEVIATION * numbers[0])), prior + _OFFSET_DEVIATION * numbers[1:]

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        slope, offsets = unpack(numbers)
        logits = slope * scores + offsets
        errors = asked * (expit(logits) - yes)
        slopes = np.append(
            _SLOPE_DEVIATION * slope * np.sum(errors * scores), _OFFSET_DEVIATION * errors.sum(axis=0)
        )
        return numbers @ numbers / 2 + np.sum(
            np.logaddexp(0, logits) - yes * logits, where=asked
        ), numbers + slopes

    return unpack(minimize(loss, np.zeros(1 + len(prior)), jac=True, method="L-BFGS-B", tol=1e-8).x)


def _best_for_f1(probabilities: np.ndarray, yes: np.ndarray) -> np.ndarray:
    """Calibrated probabilities give the best F1 above half of that F1 (Lipton and others, 2014).

    Hits are counted half as they fell and half as they were expected, which steadies a rare theme.
    """
    truth, usual = (yes + probabilities) / 2, _CARDS_FOR_THE_USUAL_F1
    thresholds = np.full(yes.shape[1], _USUAL_F1 / 2)
    for _ in range(4):
        given = probabilities >= thresholds
        hits, all_told = (given * truth).sum(axis=0), given.sum(axis=0) + truth.sum(axis=0)
        thresholds = (hits + usual * _USUAL_F1 / 2) / (all_told + usual)
    return thresholds
