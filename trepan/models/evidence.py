"""How well a preparation fits what the model has kept of its training, and the table's label.

A cost is roughly a negative log-likelihood, so a difference of 5 means odds of 150 to 1. Each has
heavy tails, since the table need not be the one that the model was trained on. An alarm is a
misfit far beyond what drift can cause. `benchmarks/preparation.py` measures both.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.memo import memoised
from trepan.models.check import paired_classes
from trepan.models.child.predictor import Traces
from trepan.models.child.wire import Cells
from trepan.models.feeds import RECONSTRUCTED, Feed
from trepan.models.landmarks import FEWEST_ROWS, Forest, Landmarks, Matrix
from trepan.models.loading import ModelProcess, NeedsOtherPython
from trepan.models.model import ModelStopped
from trepan.models.signature import Signature
from trepan.models.target_transform import TargetEvidence, amounts_in
from trepan.models.values import Vocabulary, coded
from trepan.progress import Progress
from trepan.tree.conditions import Value

KNOWS_LABEL = 12.0
"""The least gain by which a model shows that it knows the label."""

_ROWS = 1_200
_ROWS_OF_A_CLASS = 40
_MOST_CLASSES = 12
_MOST_TREES = 12
_MOST_WEIGHED = 150
# Two amounts are other answers if they lie this share of the answers' deviation apart.
NOTABLE_GAP, ROUNDING_GAP = 0.1, 1e-3


class LabelFit(NamedTuple):
    """How well the model's scores explain the table's label, as log-likelihoods."""

    gain: float
    """What the model's scores say of the label once they are recalibrated. 0 is chance."""
    miscalibration: float
    """How much of that gain needed the recalibration."""
    unlearnt: float
    """What a linear term in the inputs would add. Training by gradient leaves about none."""
    flatness: float
    """The log of the factor by which the scores had to be stretched. Drift leaves it near 0."""


class TrainingEvidence:
    """A sample of rows, and what is needed to judge preparations on them."""

    def __init__(
        self,
        loaded: ModelProcess,
        traces: Traces,
        rows: pd.DataFrame,
        n_rows: int,
        label: str | None,
        progress: Progress,
    ) -> None:
        self.loaded, self.traces, self.label = loaded, traces, label
        self.n_random = min(len(rows), _ROWS)
        self.coverage = self.n_random / n_rows
        """The share of the table that is in the sample."""
        self.all_rows, self.rows = rows, rows.iloc[_sample(rows, label, self.n_random)]
        self.progress = progress
        self._codings: dict[Any, Any] = {}
        self._trials: dict[tuple[int, tuple[Feed, ...]], PreparationTrial] = {}

    @property
    def n_trials(self) -> int:
        """How many different preparations have been tried."""
        return len(self._trials)

    def trial(self, variant: int, feeds: tuple[Feed, ...]) -> PreparationTrial:
        """Return the trial of these feeds, which is made only once. Reports progress."""
        self.progress("Finding how the model's inputs were prepared", None)
        return self._trials.setdefault((variant, feeds), PreparationTrial(self, variant, feeds))

    @memoised
    def cells(self, variant: int, feed: Feed) -> Cells:
        """Return what one input is given for the sampled rows, which is made only once."""
        return feed.cells(self.rows[feed.column], self._codings)

    @memoised
    def column(self, variant: int, feed: Feed) -> tuple[Matrix, bool]:
        """An input's numbers, or NaN, and whether they are foreign to the model."""
        cells, numbers = self.cells(variant, feed), np.full(len(self.rows), np.nan)
        if cells.values is None and cells.array.dtype.kind in "biuf":
            numbers = np.where(np.isfinite(cells.array), cells.array, numbers)
        marks = self.landmarks.get(feed.position)
        return numbers, bool(marks and marks.are_foreign(numbers))

    @property
    def can_measure_misfit(self) -> bool:
        """Whether the model has kept trees, rows or moments to hold the inputs against."""
        return bool(self.forest or self.traces.rows or self.traces.moments)

    @property
    def learnt_large_numbers(self) -> bool:
        """A network that is trained on those starts with a large loss."""
        n_classes = max(2, len(self.loaded.variants[0].classes))
        return (self.traces.first_loss or 0) > 1.5 * math.log(n_classes) + 0.3

    @cached_property
    def landmarks(self) -> dict[int, Landmarks]:
        """For each input that has some, values that lay within its range in training."""
        traces = self.traces
        is_xgboost = "XGB" in self.loaded.variants[0].description
        found = {
            at: Landmarks(np.array(cuts), True, is_xgboost)
            for at, cuts in traces.thresholds.items()
        }
        if self.forest and not is_xgboost:
            found = {
                at: each._replace(upper=self.forest.upper_cuts(at)) for at, each in found.items()
            }
        for at, values in enumerate(np.array(traces.rows).T if traces.rows else ()):
            found[at] = Landmarks(np.unique(values[np.isfinite(values)]), are_values=True)
        found |= {at: Landmarks(np.array(ends)) for at, ends in traces.class_means.items()}
        found |= {at: Landmarks(np.linspace(*ends, 9)) for at, ends in traces.ranges.items()}
        return found | {at: Landmarks.of_moments(*each) for at, each in traces.moments.items()}

    @cached_property
    def forest(self) -> Forest | None:
        """The model's first few trees that split, or None if it has none."""
        trees = [tree for tree in self.traces.trees if len(tree) > 1][:_MOST_TREES]
        return Forest(trees) if trees else None

    @cached_property
    def weights(self) -> Matrix:
        """The model's first layer, as inputs by units. Empty if it has none."""
        return np.array(self.traces.weights, np.float64)

    @cached_property
    def stored_rows(self) -> Matrix:
        """The training rows that the model has kept, such as support vectors."""
        return np.array(self.traces.rows, np.float64)

    @cached_property
    def target(self) -> TargetEvidence:
        """What the label and the saved parts show of a regressor's target."""
        amounts = amounts_in(self.rows, self.label), amounts_in(self.all_rows, self.label)
        return TargetEvidence(self.loaded, self.label, *amounts)

    @cached_property
    def truth(self) -> tuple[NDArray[Any], list[Value]]:
        """Each row's index into the label's values."""
        return coded(self.rows[self.label])


def _sample(rows: pd.DataFrame, label: str | None, size: int) -> NDArray[np.intp]:
    """Rows at random, and then some of each rare class, and one with each column's gap."""
    order = np.random.default_rng(0).permutation(len(rows))[:200_000]
    wanted = np.arange(len(order)) < size
    if len(order) > size:
        for _, column in rows.items():
            wanted[column.isna().to_numpy()[order].argmax()] = True
        if label is not None and (labels := rows[label].iloc[order]).nunique() <= _MOST_CLASSES:
            wanted |= (labels.groupby(labels.to_numpy()).cumcount() < _ROWS_OF_A_CLASS).to_numpy()
    return order[wanted]


@dataclass(frozen=True, eq=False)
class PreparationTrial:
    """One preparation on the sample. Each figure is worked out when it is first wanted."""

    evidence: TrainingEvidence
    variant: int
    feeds: tuple[Feed, ...]

    @property
    def _signature(self) -> Signature:
        return self.evidence.loaded.variants[self.variant]

    def ask(self, what: str, rows: Any = slice(None)) -> NDArray[Any]:
        """Return the model's answer to `what`, such as "predict", for some sampled rows."""
        cells = [self.evidence.cells(self.variant, feed) for feed in self.feeds]
        inputs, columns = [f.input for f in self.feeds], [Cells(a[rows], v) for a, v in cells]
        return self.evidence.loaded.ask(what, self.variant, inputs, columns)

    @cached_property
    def _outcome(self) -> NDArray[Any] | TrepanError:
        """The probabilities if the model gives any, and otherwise its labels."""
        for what in ("probabilities", "predict")[not self._signature.has_probabilities :]:
            try:
                return self.ask(what)
            except TrepanError as error:
                # A column that is a mere guess at a named input says nothing of the release.
                is_guess = any(f.input.name and f.source == RECONSTRUCTED for f in self.feeds)
                fatal = ModelStopped if is_guess else (ModelStopped, NeedsOtherPython)
                if isinstance(error, fatal):
                    raise
                failure = error
        return failure

    @property
    def failure(self) -> TrepanError | None:
        """The error with which the model refused these inputs, or None if it answered."""
        return self._outcome if isinstance(self._outcome, TrepanError) else None

    @cached_property
    def answers(self) -> NDArray[Any]:
        """The model's class or number for each sampled row. There must be no `failure`."""
        outcome = self._outcome
        assert not isinstance(outcome, TrepanError)
        classes = self._signature.classes
        return np.array(classes)[outcome.argmax(axis=1)] if outcome.ndim == 2 else outcome

    @cached_property
    def gives_number(self) -> bool:
        """Whether the answers are amounts: by the file's word, or as fractions or very many."""
        signature = self._signature
        if signature.gives_number or signature.classes or self.failure:
            return signature.gives_number
        if (answers := self.answers).dtype.kind not in "iuf":
            return False
        most_classes = np.clip(len(answers) / 2, 20, 100)
        return bool((answers != answers.round()).any() or len(np.unique(answers)) > most_classes)

    def differs(self, first: Any, second: Any, gap: float = NOTABLE_GAP) -> NDArray[np.bool_]:
        """Where two arrays hold other classes, or amounts `gap` of the second's spread apart."""
        if not self.gives_number:
            return np.asarray(first != second)
        finite = second[np.isfinite(second)]
        least = gap * float(finite.std(dtype=np.float64)) if len(finite) else 0
        return np.asarray(~np.isclose(first, second, rtol=1e-6, atol=least, equal_nan=True))

    @cached_property
    def _behind_front(self) -> Matrix | None:
        return self.ask("front") if self._signature.front else None

    @property
    def inputs(self) -> Matrix:
        """What the model is given, with NaN in an input that is no number."""
        if self._behind_front is not None:
            return self._behind_front
        return np.array([self.evidence.column(self.variant, feed)[0] for feed in self.feeds]).T

    @property
    def _filled(self) -> Matrix:
        gaps = np.isnan(inputs := self.inputs)
        if not gaps.any():
            return inputs
        means = np.nansum(inputs, axis=0) / np.maximum(1, (~gaps).sum(axis=0))
        return np.where(gaps, means, inputs)

    # What the model has kept

    @cached_property
    def foreign_inputs(self) -> list[int]:
        """The inputs whose values lie nowhere near those of the training."""
        evidence, inputs = self.evidence, self._behind_front
        if inputs is None:
            return [f.position for f in self.feeds if evidence.column(self.variant, f)[1]]
        return [at for at, each in evidence.landmarks.items() if each.are_foreign(inputs[:, at])]

    @cached_property
    def misfit(self) -> float | None:
        """About 1 or less where the inputs are spread as in training. None if that is unknown."""
        evidence, traces = self.evidence, self.evidence.traces
        if evidence.forest:
            return evidence.forest.misfit(self.inputs[: evidence.n_random])
        if traces.rows:
            return self._nearness[1]
        if traces.moments:
            return float(np.mean(np.sort(self._moment_errors**2)[-4:]) / 9)
        return None

    @cached_property
    def trace_cost(self) -> float:
        """The cost of these inputs against all that the model has kept of its training."""
        evidence, cost = self.evidence, 0.0
        if evidence.forest and self.misfit is not None:
            cost += min(evidence.forest.n_splits, 60) / 2 * math.log(self.misfit + 0.5)
        if evidence.traces.rows:
            cost += self._nearness[0]
        if evidence.traces.moments:
            cost += 3 * float(np.log1p(self._moment_errors**2 / 3).sum())
        return cost + self._weight_cost

    @cached_property
    def _moment_errors(self) -> Matrix:
        """Those of each input's mean and spread, in units of their usual size."""
        moments, count = self.evidence.traces.moments, self.evidence.n_random
        means, deviations = np.array(list(moments.values())).T
        inputs, deviations = self._filled[:count, list(moments)], np.maximum(deviations, 1e-12)
        shift = (inputs.mean(axis=0) - means) / deviations
        stretch = np.log(np.maximum(inputs.std(axis=0), 1e-12) / deviations)
        return np.asarray(np.concatenate([shift, stretch / 2]) / math.sqrt(1 / count + 1e-3))

    @cached_property
    def _nearness(self) -> tuple[float, float]:
        """A cost and a misfit, from how near each stored row comes to a row of the table."""
        stored = self.evidence.stored_rows
        centre, spread = stored.mean(axis=0), stored.std(axis=0)
        spread = np.where(spread > 0, spread, 1)
        stored, rows = (stored - centre) / spread, (self._filled - centre) / spread
        nearest = _squared_distances(stored[:: -(-len(stored) // 80)], rows).min(axis=1)
        apart = np.sort(_squared_distances(stored[:80], stored), axis=1)[:, min(1, len(stored) - 1)]
        cost = 20 * float(np.log(nearest + 1e-3 * stored.shape[1]).mean())
        if (share := 0.7 * self.evidence.coverage) > 0.1:
            # Those that are in the sample are met exactly.
            return cost, float(np.quantile(nearest, share) / (2e-3 * stored.shape[1]))
        return cost, 3 * float(np.median(nearest) / max(np.median(apart), 1e-3))

    @cached_property
    def _weight_cost(self) -> float:
        """Training gives each input an effect of a few units at most, and sums a middle near 0."""
        evidence, traces, inputs = self.evidence, self.evidence.traces, self._filled
        if traces.weights and self._signature.gives_number:
            return self._unevenness(inputs.std(axis=0))
        if not traces.weights or evidence.learnt_large_numbers:
            return 0.0
        effects = np.sqrt((evidence.weights**2).mean(axis=1)) * inputs.std(axis=0)
        sizes = np.log(effects[effects > 0])
        middle = _sums(evidence, inputs)[0]
        large = 2 * np.square(np.maximum(sizes - math.log(3), 0)).sum()
        small = 0.5 * np.maximum(math.log(0.1) - sizes, 0).sum() * traces.is_linear
        return float(8 * math.log1p(large / 8) + small + 2 * math.log1p((middle / 4) ** 2))

    def _unevenness(self, spreads: Matrix) -> float:
        """A regressor's weights are in the amount's units, but inputs' effects are of one order."""
        if not self.evidence.traces.is_linear:
            return 0.0
        effects = np.abs(self.evidence.weights[:, 0]) * spreads
        sizes = np.log(effects[effects > 0])
        return 3 * float(np.log1p((sizes - np.median(sizes)) ** 2 / 10).sum()) if len(sizes) else 0

    def _overshoots(self, scaled: Callable[[], PreparationTrial]) -> bool:
        """`has_oversized_inputs` for a regressor, whose sums have no natural size."""
        traces, target = self.evidence.traces, self.evidence.target
        if not traces.weights or traces.rows or self.failure or len(self.answers) < FEWEST_ROWS:
            return False
        if (error := target.least_error(self.answers)) < 1:
            return False
        if (standard := scaled()).failure:
            return False
        others = (each for each in (standard, *(scaled() for _ in range(8))) if not each.failure)
        # Drift can put the answers a few deviations off, and scaling then only flattens them.
        bound = error / 25 if error > 100 else 0.8
        if 4 < error < math.inf and any(target.least_error(o.answers) < bound for o in others):
            return True
        if traces.first_loss:
            # Its first epoch's loss is about half of the target's mean square.
            size = math.sqrt(2 * traces.first_loss)
            return bool(self.answers.std() > 10 * size and standard.answers.std() < 3 * size)
        # Gradient descent on large numbers leaves weights that no scaling would suit.
        has_diverged = np.abs(self.evidence.weights).max() > 1e8
        return not has_diverged and self._weight_cost > standard._weight_cost + 3

    def has_oversized_inputs(self, scaled: Callable[[], PreparationTrial]) -> bool:
        """Whether a linear model or a network is given far larger numbers than in training.

        `scaled` gives the same inputs after standard scaling, and then after each other.
        """
        if self._signature.gives_number:
            return self._overshoots(scaled)
        evidence, traces = self.evidence, self.evidence.traces
        if not traces.weights or traces.rows or evidence.learnt_large_numbers:
            return False
        middle, spread = _sums(evidence, self._filled)
        if (size := math.hypot(middle, spread)) < 10 or len(evidence.rows) < FEWEST_ROWS:
            return False
        fit = self.label_fit
        if fit.gain > KNOWS_LABEL and fit.miscalibration < fit.gain / 2:
            return False
        inputs = self._filled
        ways = (inputs.mean(axis=0), inputs.std(axis=0)), (inputs.min(axis=0), np.ptp(inputs, 0))
        standard, min_max = (_sums(evidence, (inputs - c) / np.where(s, s, 1)) for c, s in ways)
        ratio = size / max(math.hypot(*standard), 1e-9)
        if not traces.is_linear:
            is_stuck = self._commonest_share > 0.97 or self._saturation > 0.5
            # One that was trained on these numbers has hardly an opinion of scaled ones.
            knows_loss = traces.first_loss is not None
            return ratio > 6 and is_stuck and (knows_loss or scaled()._scores_vary)
        # Gradient descent on large numbers leaves weights that no scaling would suit.
        if min(math.hypot(*standard), math.hypot(*min_max)) > 150:
            return False
        # Only training on large numbers gives each of them so small a weight.
        bulks = np.ptp(np.percentile(inputs, (25, 75), axis=0), axis=0)
        effects = (np.abs(evidence.weights).max(axis=1) * bulks)[inputs.std(axis=0) > 100]
        if len(effects) > 1 and ((effects > 0) & (effects < 5)).all():
            return False
        is_aside = middle > max(10, 1.8 * spread, 4 * min(standard[0], min_max[0]))
        return is_aside or (size > 25 and ratio > 4) or (size > 18 and ratio > 6.5)

    @property
    def _scores_vary(self) -> bool:
        """Whether the model runs, and its scores differ clearly from row to row."""
        return not self.failure and float(self.scores[0].std(axis=0).max()) > 0.8

    def outweighs(self, other: PreparationTrial) -> bool:
        """Whether these inputs fit closely, where those of `other` do not."""
        if self.failure or self.foreign_inputs:
            return False
        if self.misfit is not None and other.misfit is not None:
            return self.misfit < 4 and other.misfit > 2.5 * self.misfit + 2
        if self.evidence.traces.class_means and not self.evidence.traces.weights:
            return False
        # Scaling may undo a drift of columns that lie about 0, but hardly of others.
        inputs, traces = other._filled, self.evidence.traces
        is_off_centre = np.median(np.abs(inputs.mean(axis=0)) - 2.5 * inputs.std(axis=0)) > 0
        is_revived = other._commonest_share > 0.95 and self._commonest_share < 0.8
        if is_off_centre and is_revived and (self.accuracy or 0) > 0.85 and not traces.is_linear:
            return not self.evidence.learnt_large_numbers
        ours, theirs = self.label_fit, other.label_fit
        # Drift spoils a model's calibration too, but leaves it its ranking of the rows.
        is_lost = theirs.miscalibration > ours.gain / 2 or theirs.gain < ours.gain / 3
        is_better = ours.gain > 0.99 * theirs.gain and self.label_cost < other.label_cost - 10
        is_calibrated = ours.miscalibration < 0.15 * ours.gain
        is_decisive = is_lost and is_better and is_calibrated and ours.gain > 30
        return is_decisive and self.is_confirmed(True, closely=True)

    def suits_weights_better(self, other: PreparationTrial) -> bool:
        """Whether the scores are as steep as the label shows, unlike those of `other`."""
        if self.failure or not self.evidence.traces.weights:
            return False
        is_steeper = abs(other.label_fit.flatness) > abs(self.label_fit.flatness) + 0.5
        return is_steeper and self.label_cost < other.label_cost - 10 and self.is_confirmed(True)

    def is_confirmed(self, uses_label: bool, *, closely: bool = False) -> bool:
        """Whether nothing that is known of the training speaks against these inputs."""
        share = 1 / 3 if closely else 1
        if self.misfit is not None:
            # Naive Bayes rules a class out for the least error in a column that was constant in it.
            is_stuck = self.evidence.traces.moments and self._commonest_share == 1
            return self.misfit < 3 * share and not is_stuck
        if not uses_label:
            return False
        fit, width = self.label_fit, len(self.evidence.traces.weights)
        has_scores = self._is_plain_sum or self._signature.has_probabilities or self.gives_number
        is_calibrated = fit.miscalibration < 0.25 * fit.gain + 5 or not has_scores
        is_learnt = fit.unlearnt < share * (0.1 * fit.gain * share + width + 3)
        return fit.gain > KNOWS_LABEL and is_calibrated and is_learnt

    # What the model answers

    @cached_property
    def scores(self) -> tuple[Matrix, list[Value]]:
        """The log-odds of each class, as far as the model shows them, and the classes."""
        evidence = self.evidence
        classes = list(self._signature.classes)
        if self._is_plain_sum:
            sums = self._filled @ evidence.weights + evidence.traces.biases
            return np.hstack([-sums, sums]), classes
        outcome = self._outcome
        assert not isinstance(outcome, TrepanError)
        if outcome.ndim == 2:
            shares = (
                outcome.clip(1e-6, 1 - 1e-6) if evidence.traces.weights else 0.005 + 0.99 * outcome
            )
            return np.log(shares / (1 - shares)), classes
        codes, given = coded(pd.Series(outcome))
        classes = classes or given
        places = np.array([Vocabulary(classes).find(value) for value in given])[codes]
        return np.where(places[:, None] == np.arange(len(classes)), 2.0, -2.0), classes

    @property
    def _is_plain_sum(self) -> bool:
        """If so, the scores need no call to the model."""
        traces, signature = self.evidence.traces, self._signature
        return traces.is_linear and len(traces.biases) == 1 and len(signature.classes) == 2

    @cached_property
    def _saturation(self) -> float:
        """The share of rows for which the model is certain beyond one in ten thousand."""
        return float((self.scores[0].max(axis=1) > 9.2).mean())

    @cached_property
    def _commonest_share(self) -> float:
        """The share of the sampled rows that get the model's commonest answer."""
        return float(np.unique(self.answers, return_counts=True)[1].max() / len(self.answers))

    @cached_property
    def _expected(self) -> NDArray[np.intp] | None:
        """Each row's true class as a position among the model's, or -1."""
        if self.evidence.label is None:
            return None
        (truth, values), (scores, classes) = self.evidence.truth, self.scores
        centred = scores - scores.mean(axis=0)
        labels = self.evidence.rows[self.evidence.label]
        given = centred[truth >= 0].argmax(1)
        places = paired_classes(classes, labels, values, given, truth[truth >= 0])
        expected = np.array([-1 if at is None else at for at in [*places, None]])[truth]
        return expected if len(set(expected.tolist()) - {-1}) > 1 else None

    @cached_property
    def accuracy(self) -> float | None:
        """The share of the random rows that are answered as labelled. None without a label."""
        if self.gives_number or (expected := self._expected) is None:
            return None
        expected, given = expected[: self.evidence.n_random], self.scores[0].argmax(axis=1)
        return float((given[: len(expected)] == expected)[expected >= 0].mean())

    @cached_property
    def label_fit(self) -> LabelFit:
        """How well the scores explain the label. All zeros without one."""
        if self.gives_number:
            is_weighed = 0 < len(self.evidence.traces.weights) <= _MOST_WEIGHED
            target, columns = self.evidence.target, self._filled if is_weighed else None
            return LabelFit(*target.label_fit(self.answers, columns))
        if (expected := self._expected) is None:
            return LabelFit(0.0, 0.0, 0.0, 0.0)
        known, traces = expected >= 0, self.evidence.traces
        counts = np.bincount(expected[known])
        chosen = np.argsort(-counts)[: min(np.count_nonzero(counts), _MOST_CLASSES)]
        chosen = chosen[:1] if len(chosen) == 2 else chosen
        inputs = self._filled[known] if 0 < len(traces.weights) <= _MOST_WEIGHED else None
        (scores, classes), truth = self.scores, expected[known]
        fits = [_label_fit(scores[known, at], truth == at, len(classes), inputs) for at in chosen]
        total = LabelFit(*(np.sum(fits, axis=0) / min(2, len(fits))).tolist())
        return total._replace(flatness=float(np.mean([fit.flatness for fit in fits])))

    @cached_property
    def label_cost(self) -> float:
        """The cost of these inputs against the label. Infinite if the model fails on them."""
        if (not self._is_plain_sum or np.isnan(self.inputs).any()) and self.failure:
            return math.inf
        fit, traces = self.label_fit, self.evidence.traces
        if traces.thresholds:
            return -fit.gain
        if not traces.weights:
            # Another order of codes may well suit the label better than the owner's did.
            return -fit.gain * (0.3 if traces.moments else 0.6)
        # For that reason a linear model is judged mostly by what its training would not have left.
        own = (2 + len(traces.weights) / 2) * math.log(fit.unlearnt + 0.7) + fit.unlearnt / 4
        own += 5 * math.log1p(fit.miscalibration / 4)
        is_one_sum = self._is_plain_sum or (traces.is_linear and self.gives_number)
        weight = 0.03 if is_one_sum else 0.3 if traces.is_linear else 0.5
        return own - fit.gain * (weight if len(traces.weights) <= _MOST_WEIGHED else 0.5)


def _label_fit(
    score: Matrix, truth: NDArray[np.bool_], n_classes: int, inputs: Matrix | None
) -> LabelFit:
    """For one class against the rest."""

    def loss(log_odds: Any) -> float:
        return float(np.logaddexp(0, np.where(truth, -log_odds, log_odds)).sum())

    prior = math.log(truth.sum() / (~truth).sum())
    standard = np.clip((score - score.mean()) / (score.std() or 1), -6, 6)
    design, line = np.column_stack([np.ones(len(score)), standard]), np.array([prior, 0.0])
    for _ in range(12):
        step = _newton_step(design, design @ line, truth)[0]
        line += step / max(1, np.abs(step).max() / (2 + np.abs(line).max() / 2))
        if np.abs(step).max() < 0.02:
            break
    fitted = design @ line if line[1] > 0 else np.full(len(score), prior)
    # A model that was trained on balanced classes is calibrated but for their shares.
    raw = min(loss(score), loss(score + prior + math.log(n_classes - 1 or 1)))
    unlearnt = 0.0
    if inputs is not None:
        columns = (inputs - inputs.mean(axis=0)) / np.maximum(inputs.std(axis=0), 1e-12)
        unlearnt = _newton_step(np.hstack([design, columns.clip(-6, 6)]), fitted, truth)[1]
    best = loss(fitted)
    flatness = math.log(max(line[1], 1e-3) / (score.std() or 1))
    return LabelFit(max(0.0, loss(prior) - best), max(0.0, raw - best), unlearnt, flatness)


def _newton_step(
    design: Matrix, log_odds: Matrix, truth: NDArray[np.bool_]
) -> tuple[Matrix, float]:
    """One step of a logistic regression, and the loss that it should save."""
    shares = (1 + np.tanh(log_odds / 2)) / 2
    gradient = design.T @ (truth - shares)
    curvature = (design.T * (shares * (1 - shares))) @ design + np.eye(design.shape[1]) / 2
    step = np.linalg.solve(curvature, gradient)
    return step, float(gradient @ step / 2)


def _sums(evidence: TrainingEvidence, inputs: Matrix) -> tuple[float, float]:
    """How far from 0 the first layer's sums lie, and how widely they vary."""
    sums = inputs @ evidence.weights + evidence.traces.biases
    return math.sqrt((np.median(sums, axis=0) ** 2).mean()), math.sqrt(sums.var(axis=0).mean())


def _squared_distances(first: Matrix, second: Matrix) -> Matrix:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.maximum(squares, 0))
