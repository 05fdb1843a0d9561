"""Which rule is enough for this answer? An anchor (Ribeiro, Singh and Guestrin, 2018).

Columns are pinned to the row's cells until the answer holds. Pins that prove needless are dropped,
and pinned numbers widen into ranges. Fresh rows, which chose nothing, then measure the rule.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.cells import is_exactly, numbers_of, plain, quantities
from trepan.engine.arrays import Flags, Floats, Indices
from trepan.engine.levels import shortest_decimals
from trepan.evaluation.shares import Share
from trepan.explain.results import LEAST_PRECISION, Anchor
from trepan.explain.subject import Row, Seed, Subject, generator
from trepan.memo import memoised
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Comparison, Condition, bounds_on

MOST_COLUMNS = 6
_MOST_PINS, _SHORTLIST, _CUTS_A_SIDE, _CUTS_AT_A_TIME = 8, 20, 10, 4
_ROWS_TO_PIN, _ROWS_TO_LOOSEN, _ROWS_TO_MEASURE = 300, 600, 3_000
# Above the precision to be shown, since a rule chosen on some rows does worse on the next.
_AIM = 0.975


class _Range(NamedTuple):
    above: float = -np.inf
    at_most: float = np.inf


_Rule = dict[int, _Range | None]
"""By the column's position. None asks for the row's own cell."""


def anchor(
    subject: Subject, row: Row, *, seed: Seed = None, progress: Progress = unwatched
) -> Anchor:
    """A short rule that the row meets, and under which the model keeps its answer."""
    search = _AnchorSearch(subject, subject.row(row), generator(seed), progress)
    pinned = search.pruned(search.pinned())
    short = dict(list(pinned.items())[:MOST_COLUMNS])
    widened = search.widened(short)
    # Two tries, each at 97.5% on the one side that matters, keep the 95%.
    for rule in (widened, short):
        precision = Share.of(search.holds([rule], _ROWS_TO_MEASURE)[0])
        if precision.interval[0] >= LEAST_PRECISION or widened == short:
            break
    covered = search.covered(rule)
    asked = covered[:_ROWS_TO_MEASURE]
    agreeing = search.same_answer(search.pool.whole(asked))
    return Anchor(
        label=search.label,
        conditions=search.conditions(rule),
        precision=precision,
        coverage=Share(len(covered), len(search.pool) - 1),
        real_precision=Share.of(agreeing) if len(asked) else None,
        ignored=subject.ignored,
    )


class _AnchorSearch:
    def __init__(
        self, subject: Subject, own: pd.DataFrame, random: np.random.Generator, progress: Progress
    ) -> None:
        self._subject, self._random = subject, random
        self._report = lambda _: progress("Looking for a rule that is enough for the answer", None)
        self.label = subject.model.answer_for(own, self._report)
        self.pool = subject.pool(subject.sample(random), own)
        self._held = np.setdiff1d(np.arange(len(subject.seen)), subject.varied)

    def pinned(self) -> _Rule:
        rule: _Rule = {}
        free = self._shortlist()
        precision = self.holds([rule], _ROWS_TO_LOOSEN).mean()
        while free and len(rule) < _MOST_PINS and precision < 0.99:
            tried = self.holds([{**rule, at: None} for at in free], _ROWS_TO_PIN).mean(axis=1)
            rule[free.pop(int(tried.argmax()))], precision = None, tried.max()
        return rule

    def pruned(self, rule: _Rule) -> _Rule:
        while rule:
            shorter = [{at: rule[at] for at in rule if at != dropped} for dropped in rule]
            tried = self.holds(shorter, _ROWS_TO_LOOSEN).mean(axis=1)
            if tried.max() < _AIM:
                break
            rule = shorter[int(tried.argmax())]
        return rule

    def widened(self, rule: _Rule) -> _Rule:
        cuts = {at: found for at in rule if (found := self._cuts(at))}
        ranges = {at: _Range(lower[0], upper[0]) for at, (lower, upper) in cuts.items()}
        sides = [
            (at, side, ends)
            for at in cuts
            for side, ends in zip(_Range._fields, cuts[at], strict=True)
        ]
        # Open ends go first: each saves a whole condition.
        for at, side, ends in [*((at, side, ends[-1:]) for at, side, ends in sides), *sides]:
            if np.isfinite(getattr(ranges[at], side)):
                wider = [ranges[at]._replace(**{side: end}) for end in ends]
                ranges[at] = self._widest({**rule, **ranges}, at, wider) or ranges[at]
        return {**rule, **ranges}

    def holds(self, rules: Sequence[_Rule], count: int) -> Flags:
        """For each rule, whether the answer holds in real rows that are changed to meet it.

        All rules start from the same rows, so that chance favours none.
        """
        parents = self._random.integers(1, len(self.pool), count)
        draws = {at: self._random.random(count) for at in sorted(set().union(*rules))}
        made = self.pool.whole(np.tile(parents, len(rules)))
        for number, rule in enumerate(rules):
            for at, wanted in rule.items():
                meets = self._meets(at, wanted)
                donors = np.flatnonzero(meets)
                drawn = donors[(draws[at] * len(donors)).astype(np.intp)]
                cells = np.where(meets[parents], parents, drawn)
                made[at, number * count : (number + 1) * count] = cells
        made[self._held] = 0
        return self.same_answer(made).reshape(len(rules), count)

    def same_answer(self, made: NDArray[np.integer[Any]]) -> Flags:
        model = self._subject.model
        codes = model.codes(made.shape[1], lambda at: self.pool.frame(made[:, at]), self._report)
        same: Flags = codes == model.classes.index(self.label)
        return same

    def covered(self, rule: _Rule) -> Indices:
        """The table's rows in the pool that meet the rule."""
        meets = np.arange(len(self.pool)) > 0
        for at, wanted in rule.items():
            meets &= self._meets(at, wanted)
        return np.flatnonzero(meets)

    def conditions(self, rule: _Rule) -> tuple[Condition, ...]:
        found = []
        for at, wanted in rule.items():
            name, cells = self._subject.seen[at], self.pool.cells[at]
            if wanted is None or (
                np.isfinite(wanted).all()
                and (self._meets(at, wanted) == self._meets(at, None)).all()
            ):
                found.append(is_exactly(name, plain(cells.iloc[0])))
                continue
            found += bounds_on(name, *wanted) or [Condition(name, Comparison.IS_NOT_EMPTY)]
        return tuple(found)

    def _widest(self, rule: _Rule, at: int, wider: list[_Range]) -> _Range | None:
        """The last of `wider` before one fails. Most fail early, so a few are tried at a time."""
        wider, widest = [each for each in wider if each != rule[at]], None
        for start in range(0, len(wider), _CUTS_AT_A_TIME):
            some = wider[start : start + _CUTS_AT_A_TIME]
            tried = self.holds([{**rule, at: each} for each in some], _ROWS_TO_LOOSEN)
            for each, precision in zip(some, tried.mean(axis=1), strict=True):
                if precision < _AIM:
                    return widest
                widest = each
        return widest

    def _shortlist(self) -> list[int]:
        """Of many columns, those that most help the answer when a random half are pinned."""
        varied = self._subject.varied
        if len(varied) <= _SHORTLIST:
            return list(varied)
        made = self.pool.whole(self._random.integers(1, len(self.pool), _ROWS_TO_MEASURE))
        pins = self._random.random(made.shape) < 0.5
        pins[self._held] = True
        same = self.same_answer(made * ~pins)
        gains = pins[varied] @ (same - same.mean())
        return [varied[at] for at in np.argsort(-gains, kind="stable")[:_SHORTLIST]]

    @memoised
    def _meets(self, at: int, wanted: _Range | None) -> Flags:
        if wanted is None:
            codes = self.pool.codes(at)
            return np.asarray(codes == codes[0])
        numbers = numbers_of(self.pool.cells[at])
        return (numbers > wanted.above) & (numbers <= wanted.at_most)

    def _cuts(self, at: int) -> tuple[list[float], list[float]] | None:
        """The bounds to try below the row's number and above it, from the nearest to none."""
        numbers = quantities(self._subject.columns[at], self.pool.cells[at])
        if np.isnan(numbers[0]):
            return None
        values = np.unique(numbers[~np.isnan(numbers)])
        # gaps[i] lies between values[i] and values[i + 1].
        gaps = shortest_decimals(values[:-1], values[1:]) if len(values) > 1 else values[:0]
        lower = values.searchsorted(_outwards(-numbers[numbers < numbers[0]]) * -1)
        upper = values.searchsorted(_outwards(numbers[numbers > numbers[0]])) - 1
        return [*gaps[lower].tolist(), -np.inf], [*gaps[upper].tolist(), np.inf]


def _outwards(numbers: Floats) -> Floats:
    """Some of the numbers, rising from the least, and closer together near it."""
    if not len(numbers):
        return numbers
    shares = np.linspace(0, 1, _CUTS_A_SIDE, endpoint=False) ** 1.5
    return np.unique(np.quantile(numbers, shares, method="lower"))
