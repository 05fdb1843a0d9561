"""The boosted sparse perceptron, as a scikit-learn classifier."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import log_expit, softmax

from trepan.engine.arrays import Flags, Floats, Indices, weight_by
from trepan.engine.bins import Bins
from trepan.engine.encoding import Encoding, RankTest
from trepan.engine.levels import Literal
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.readable.base import ColumnSelection, TableClassifier
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Condition, Value
from trepan.tree.routing import meets

# Correlations closer than this differ by rounding alone.
_NOTHING = 1e-10

MOST_ROUNDS = 10_000
_SCALES, _MOST_CHANGED = (100, 1000, 10_000, 100_000), 0.001


class _Round(NamedTuple):
    """The condition that one round of boosting adds to the vote."""

    literal: Literal | None
    """None is the constant."""
    weight: float
    """Of an input that is +1 where the condition holds, and −1 elsewhere."""


class _Booster:
    """Chooses conditions one round at a time, by AdaBoost."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._bins = Bins(encoding, range(len(encoding.levels)))
        bins = self._bins.of_rows(encoding.real)
        starts = np.arange(0, bins.size + 1, bins.shape[1], dtype=np.int32)
        self._rows_in_bin = csr_array(
            (np.ones(bins.size), bins.ravel().astype(np.int32), starts),
            shape=(len(bins), self._bins.count),
        ).T

    def rounds(self, wanted: Flags, *, stop_when_right: bool) -> Iterator[_Round]:
        """Yield rounds until one input is never wrong, or none is better than chance."""
        signs = np.where(wanted, 1.0, -1.0)
        weights, scores = np.full(len(signs), 1 / len(signs)), np.zeros(len(signs))
        while not (stop_when_right and np.all(scores * signs > 0)):
            literal = self._most_correlated(weights * signs)
            inputs = np.where(self.holds(literal), 1.0, -1.0)
            direction = 1.0 if (weights * signs) @ inputs >= 0 else -1.0
            right = direction * inputs == signs
            error = float(weights[~right].sum())
            if error >= 0.5 - _NOTHING:
                return
            if error == 0:
                # −ln β is infinite. This outvotes the earlier rounds as surely, and can be printed.
                weight = float(np.abs(scores).max()) + math.log(2 * len(signs))
                yield _Round(literal, direction * weight)
                return
            beta = error / (1 - error)
            weights[right] *= beta
            weights /= weights.sum()
            scores -= direction * math.log(beta) * inputs
            yield _Round(literal, -direction * math.log(beta))

    def holds(self, literal: Literal | None) -> Flags:
        """Return which training rows meet a condition. All meet None."""
        if literal is None:
            return np.ones(self._encoding.real_count, bool)
        return self._encoding.passes(RankTest(1, (literal,)), self._encoding.real)

    def _most_correlated(self, signed: Floats) -> Literal | None:
        total = float(signed.sum())
        where_true = self._bins.weight_where_true((self._rows_in_bin @ signed)[None])[0]
        sizes = np.abs(2 * where_true - total)
        if sizes.max(initial=0) <= abs(total) + _NOTHING:
            return None
        literal = self._bins.literal(int(np.argmax(sizes >= sizes.max() - _NOTHING)))
        if self._encoding.levels[literal.column].is_threshold(literal):
            literal = self._sharpened(literal, signed, total)
        return self._encoding.plainer_way_round(RankTest(1, (literal,))).literals[0]

    def _sharpened(self, literal: Literal, signed: Floats, total: float) -> Literal:
        """The best threshold within the two bins that meet at this one."""
        levels = self._encoding.levels[literal.column]
        by_rank = weight_by(self._encoding.real[literal.column], signed, levels.missing + 1)
        first, past = self._bins.ranks_near(literal.column, literal.high)
        where_true = by_rank.cumsum()[first : past - 1] + literal.or_empty * by_rank[-1]
        return literal._replace(high=first + 1 + int(np.abs(2 * where_true - total).argmax()))


@dataclass(frozen=True)
class Scorecard:
    """One perceptron as whole points, so that the sum by hand is the classifier's own."""

    label: Value
    """The class that the points speak for."""
    start: int
    lines: tuple[tuple[Condition, int], ...]
    """Each condition once, with the points that a row gets for meeting it."""


def _card_totals(
    cards: Sequence[Scorecard], columns: Sequence[Column], rows: pd.DataFrame
) -> NDArray[np.int64]:
    """Each row's points on each card."""
    by_column: dict[str, list[tuple[int, Condition, int]]] = defaultdict(list)
    for at, card in enumerate(cards):
        for condition, points in card.lines:
            by_column[condition.column].append((at, condition, points))
    sums = np.tile(np.array([card.start for card in cards], np.int64), (len(rows), 1))
    for column in (column for column in columns if column.name in by_column):
        codes, distinct = pd.factorize(rows[column.name], use_na_sentinel=False)
        cells = distinct.to_numpy(np.float64 if column.kind is Kind.NUMBER else object)
        earned = np.zeros((len(cells), len(cards)), np.int64)
        frame = pd.DataFrame({column.name: pd.Series(cells, dtype=cells.dtype)})
        for at, condition, points in by_column[column.name]:
            earned[:, at] += points * meets(condition, column, frame)
        sums += earned[codes]
    return sums


_Points = dict[Literal | None, float]
"""What meeting each condition adds to a row's score. Every row meets None."""


class SparsePerceptron(TableClassifier):
    """A weighted vote of a few conditions, chosen by boosting (Jackson and Craven, 1996).

    Two classes take one perceptron, and more take one each, of at most `rounds` rounds. With
    `stop_when_right`, each stops once it has every row right: shorter, but less accurate.
    `scorecards_` holds them as whole points, `scale_` of which make one unit of weight.
    """

    def __init__(
        self,
        rounds: int = 100,
        *,
        stop_when_right: bool = False,
        columns: Sequence[Column] | None = None,
        categorical_features: ColumnSelection = None,
    ) -> None:
        self.rounds = rounds
        self.stop_when_right = stop_when_right
        self.columns = columns
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, progress: Progress = unwatched) -> Self:
        """Learn `scorecards_` from the table `X` and its labels `y`, and return self."""
        most = whole_number("rounds", self.rounds, 1, MOST_ROUNDS)
        training = self._training_set(X, y, progress)
        booster, classes = _Booster(training.encoding), training.classes
        scored = [1] if len(classes) == 2 else list(range(len(classes)))
        runs: list[list[_Round]] = []
        for done, label in enumerate(scored):
            runs.append([])
            rounds = booster.rounds(training.labels == label, stop_when_right=self.stop_when_right)
            for each in islice(rounds, most):
                runs[-1].append(each)
                progress("Fitting the perceptron", (done + len(runs[-1]) / most) / len(scored))
        points = [_merged(run) for run in runs]
        self.scale_ = _scale(points, booster)
        self.scorecards_ = tuple(
            _card(classes[label], _rounded(each, self.scale_), training.encoding)
            for label, each in zip(scored, points, strict=True)
        )
        self.n_rounds_ = tuple(map(len, runs))
        self.n_conditions_ = sum(len(card.lines) for card in self.scorecards_)
        self._remember(X, training)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each row's vote: for the second of two classes, or else for each class."""
        scores = self._totals(X) / self.scale_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class that wins the vote for each row of `X`."""
        answers = _answers(self._totals(X))
        return self.classes_[np.minimum(answers, len(self.classes_) - 1)]

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probabilities of `classes_`, reading each vote as log odds.

        Like all boosting, it tends to be too sure.
        """
        scores = self.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        shares: Floats = softmax(log_expit(scores), axis=1)
        return shares

    def _totals(self, X: Any) -> NDArray[np.int64]:
        return self._routed(X, lambda rows: _card_totals(self.scorecards_, self.columns_, rows))


def _answers(scores: NDArray[Any]) -> Indices:
    if scores.shape[1] == 1:
        return (scores[:, 0] > 0).astype(np.intp)
    highest: Indices = scores.argmax(axis=1)
    return highest


def _merged(run: list[_Round]) -> _Points:
    """A vote of ±w is −w for every row, and 2w more for those that meet the condition."""
    points: _Points = defaultdict(float, {None: 0.0})
    for literal, weight in run:
        points[literal] += 2 * weight
        points[None] -= weight
    return points


def _rounded(points: _Points, scale: int) -> _Points:
    return {literal: round(each * scale) for literal, each in points.items()}


def _scale(points: list[_Points], booster: _Booster) -> int:
    """The coarsest points that leave the answers on the rows as they are, all but a few."""

    def answers(cards: list[_Points]) -> Indices:
        scores = [sum(p * booster.holds(literal) for literal, p in card.items()) for card in cards]
        return _answers(np.column_stack(scores))

    exact = answers(points)
    for scale in _SCALES:
        if np.mean(answers([_rounded(each, scale) for each in points]) != exact) < _MOST_CHANGED:
            break
    return scale


def _card(label: Value, points: _Points, encoding: Encoding) -> Scorecard:
    """The weightiest column comes first, and a column's conditions stand together."""
    earned = {literal: int(each) for literal, each in points.items() if literal and each}
    weight: dict[int, int] = defaultdict(int)
    for literal, each in earned.items():
        weight[literal.column] += abs(each)
    ordered = sorted(earned, key=lambda literal: (-weight[literal.column], literal))
    lines = tuple((encoding.levels[x.column].condition(x), earned[x]) for x in ordered)
    return Scorecard(label, int(points[None]), lines)
