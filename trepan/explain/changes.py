"""What if? The answers to an edited row, and the nearest changes that flip the model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.cells import plain, quantities
from trepan.engine.arrays import Flags, Floats, Indices
from trepan.engine.oracle import Report
from trepan.errors import TrepanError
from trepan.explain.model import stage
from trepan.explain.results import Change, Flip, RowAnswers, Score, WhatIf
from trepan.explain.subject import DonorRows, Row, Seed, Subject, generator
from trepan.progress import Progress, unwatched
from trepan.tree import routing
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Condition, Value
from trepan.tree.nodes import Node, Tree

_MOST_STATES = 2_000

_MOST_ROUTES, _MORE_CHANGES, _FLIPS_KEPT = 100, 2, 3
# The model's boundary is seldom just where the tree's is, so values further on are tried too.
_FURTHER = (0, 0.05, 0.2, 0.5, 1)
_FLIPS_SHORTENED, _VALUES_A_ROUND, _NEAREST_ROWS = 8, 32, 2_000
# A number's distance is the share of rows passed on the way, which is at most 1.
_TO_A_CATEGORY, _TO_NO_VALUE = 0.5, 2.0


@dataclass(frozen=True, eq=False)
class _ColumnValues:
    """A column's distinct cells, from the row's own to the furthest from it."""

    donors: Indices
    distances: Floats
    meets: Mapping[Condition, Flags]
    of_rows: Indices
    """The position of each row's cell among them."""


@dataclass(frozen=True, eq=False)
class _ColumnMove:
    """A change of one column to any of some values, which the tests on a path treat alike."""

    column: str
    values: Indices
    """Positions in the column's `_ColumnValues`, nearest first."""
    distance: float
    gains: tuple[int, ...]
    """For each test on the path, how many conditions nearer to the wanted turn it leads."""


@dataclass(frozen=True, eq=False)
class _Route:
    """Some moves toward one leaf, and what the row still lacks after them."""

    leaf: Node
    moves: frozenset[_ColumnMove]
    lacking: tuple[int, ...]
    """For each test on the path, how many conditions the row is from the wanted turn."""

    @property
    def distance(self) -> float:
        """How far its moves take the row in all."""
        return sum(sorted(move.distance for move in self.moves))

    @property
    def shortfall(self) -> int:
        """How many more conditions the row must turn to reach the leaf: 0 once it does."""
        return sum(lack for lack in self.lacking if lack > 0)


def _routes(
    tree: Tree,
    leaves: Sequence[Node],
    values: Mapping[str, _ColumnValues],
    fixed: Sequence[str],
    check_in: Callable[[], None],
) -> Iterator[tuple[list[_Route], bool]]:
    """The routes of one change, then two, and so on; and whether none so far can be missing."""
    waiting, moves, complete = [], {}, True
    for leaf in leaves:
        check_in()
        lacking, moves[leaf.id] = _start(tree, leaf, values, fixed)
        waiting.append(_Route(leaf, frozenset(), lacking))
    while waiting:
        longer: dict[frozenset[_ColumnMove], _Route] = {}
        for route in waiting:
            check_in()
            failed = next(at for at, lack in enumerate(route.lacking) if lack > 0)
            changed = {move.column for move in route.moves}
            for move in moves[route.leaf.id]:
                if move.gains[failed] <= 0 or move.column in changed:
                    continue
                if (together := route.moves | {move}) not in longer:
                    lacking = tuple(map(int.__sub__, route.lacking, move.gains))
                    longer[together] = _Route(route.leaf, together, lacking)
        ranked = sorted(longer.values(), key=lambda route: (route.shortfall, route.distance))
        arrived = [route for route in ranked if not route.shortfall]
        yield arrived, complete
        waiting = ranked[len(arrived) :]
        complete &= len(waiting) <= _MOST_STATES
        del waiting[_MOST_STATES:]


def _start(
    tree: Tree, leaf: Node, values: Mapping[str, _ColumnValues], fixed: Sequence[str]
) -> tuple[tuple[int, ...], list[_ColumnMove]]:
    path = [(node.split.test, turn) for node, turn in tree.path_to(leaf.id) if node.split]
    lacking = [test.m if turn else 1 - test.m for test, turn in path]
    counts: dict[str, Indices] = {}
    for at, (test, turn) in enumerate(path):
        for condition in test.conditions:
            meets = values[condition.column].meets[condition] * (1 if turn else -1)
            counts.setdefault(condition.column, np.zeros((len(meets), len(path)), np.intp))
            counts[condition.column][:, at] += meets
            lacking[at] -= int(meets[0])
    moves = []
    for column, met in counts.items():
        left = np.arange(len(met) if column not in fixed else 0)
        while len(left):
            alike = (met[left] == met[left[0]]).all(axis=1)
            gains, distance = met[left[0]] - met[0], float(values[column].distances[left[0]])
            moves.append(_ColumnMove(column, left[alike], distance, tuple(gains.tolist())))
            left = left[~alike]
    return tuple(lacking), moves


_Trial = dict[str, int]
"""For each changed column, a position in its `_ColumnValues`. The row's own value is at 0."""


class _Outcome(NamedTuple):
    trial: _Trial
    model_label: Value
    confirmed: bool
    beyond_tree: bool = False


def answers(
    subject: Subject, row: Row, *, tree: Tree | None = None, progress: Progress = unwatched
) -> RowAnswers:
    """What the model and the tree say to one row, real, edited or typed."""
    model, report = subject.model, stage(progress, "Asking the model about the row")
    own = subject.row(row, tree.root.tested_columns if tree else ())
    label, probability = model.answer_for(own, report), None
    units = Score(model.quantity)
    if model.has_probabilities and not model.quantity:
        probability = float(model.scores(1, own.take, label, report)[0])
    return with_path(RowAnswers(label, probability, None, (), units), tree, own)


def with_path(found: RowAnswers, tree: Tree | None, row: pd.DataFrame) -> RowAnswers:
    """Return the model's answers to a row with the tree's added, if there is a tree."""
    if tree is None:
        return found
    path = tuple(routing.conditions_met(tree, row).items())
    return replace(found, tree_label=tree.classes[tree.nodes[path[-1][0]].label], path=path)


def fewest_changes(
    subject: Subject,
    row: Row,
    tree: Tree,
    *,
    target: Value | None = None,
    fixed: Sequence[str] = (),
    beyond_tree: bool = False,
    seed: Seed = None,
    progress: Progress = unwatched,
) -> WhatIf:
    """The nearest real values that make the model say `target`, or else any other class.

    The tree shows which columns to change, and the model how far.
    `fixed` names the columns that may not change. With `beyond_tree`, changes that the tree does
    not show are tried too, to any other class.
    """
    if tree.root.scatter:
        raise TrepanError("The tree gives numbers. Give a Trepan that is fitted to the classes.")
    random = generator(seed)
    fixed = [subject.column(name).name for name in fixed]
    if target is not None and target not in tree.classes:
        raise TrepanError(
            f"The tree has no class {target!r}. Choose among {', '.join(map(repr, tree.classes))}."
        )
    before = answers(subject, row, tree=tree, progress=progress)
    if target is not None and target == before.tree_label:
        raise TrepanError(f"The tree already says {target!r} for this row. Choose another class.")

    def report(_: float = 0) -> None:
        progress("Looking for the fewest changes", None)

    pool = subject.pool(subject.sample(random), subject.row(row, tree.root.tested_columns))
    columns = {each.name: each for each in tree.columns if each.name in tree.root.tested_columns}
    if beyond_tree:
        columns = {subject.seen[at]: subject.columns[at] for at in subject.varied} | columns
    values = {}
    for name, column in columns.items():
        report()
        values[name] = _values(pool, tree, column)
    wanted = {c for c in tree.classes if c != before.tree_label and target in (None, c)}
    leaves = [leaf for leaf in tree.root.leaves if tree.classes[leaf.label] in wanted]
    trials = _Trials(subject, pool, values, report)
    outcomes: list[_Outcome] = []
    fewest, proved = None, True
    for count, (arrived, complete) in enumerate(_routes(tree, leaves, values, fixed, report), 1):
        if fewest is None:
            fewest, proved = (count if arrived else None), complete
        found = _trials_along(arrived[:_MOST_ROUTES], values)
        said = trials.model_labels([trial for trial, _ in found])
        for (trial, leaf), label in zip(found, said, strict=True):
            confirmed = before.model_label != label == tree.classes[leaf.label]
            outcomes.append(_Outcome(trial, label, confirmed))
        if fewest and (count == fewest + _MORE_CHANGES or any(o.confirmed for o in outcomes)):
            break
    if beyond_tree:
        outcomes += trials.beyond_tree(fixed, before, any(each.confirmed for each in outcomes))
    shortened = [trials.shortened(each) for each in trials.ranked(outcomes)[:_FLIPS_SHORTENED]]
    flips = tuple(trials.flip(each, tree) for each in trials.ranked(shortened)[:_FLIPS_KEPT])
    return WhatIf(before, flips, fewest, proved, len(pool) - 1)


def _values(pool: DonorRows, tree: Tree, column: Column) -> _ColumnValues:
    name = column.name
    cells, codes = pool.rows[name], pool.codes(list(pool.rows.columns).index(name))
    _, donors, of_rows, counts = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    numbers = quantities(column, cells)
    if column.kind is Kind.NUMBER and not np.isnan(numbers).all():
        rising = np.sort(numbers[~np.isnan(numbers)])
        ranks = rising.searchsorted(numbers) + rising.searchsorted(numbers, "right")
        start = len(rising) if np.isnan(numbers[0]) else ranks[0]
        distances = np.abs(ranks[donors] - start) / (2 * len(rising))
        distances[np.isnan(numbers[donors])] = _TO_NO_VALUE
    else:
        distances = _TO_A_CATEGORY * (2 - counts / len(cells))
        distances[codes[donors] < 0] = _TO_NO_VALUE
    distances[donors == 0] = -1
    order = np.argsort(distances, kind="stable")
    rows = cells.take(donors[order]).to_frame()
    meets = {c: routing.meets(c, column, rows) for c in tree.root.conditions if c.column == name}
    return _ColumnValues(donors[order], distances[order], meets, order.argsort()[of_rows])


def _trials_along(
    found: Sequence[_Route], values: dict[str, _ColumnValues]
) -> list[tuple[_Trial, Node]]:
    """Each route's nearest values and some further ones, with the leaf that they reach."""
    trials: list[tuple[_Trial, Node]] = []
    for route, further in product(found, _FURTHER):
        trial = {}
        for move in route.moves:
            distances = values[move.column].distances[move.values]
            at = distances.searchsorted(move.distance + further, "right") - 1 if further else 0
            trial[move.column] = int(move.values[at])
        if (trial, route.leaf) not in trials[-1:]:
            trials.append((trial, route.leaf))
    return trials


@dataclass(frozen=True)
class _Trials:
    """Puts changed copies of the pool's first row to the model."""

    subject: Subject
    pool: DonorRows
    values: dict[str, _ColumnValues]
    report: Report

    def ranked(self, outcomes: Sequence[_Outcome]) -> list[_Outcome]:
        """The best for each set of columns: those that flip the model, then fewest and nearest."""

        def rank(outcome: _Outcome) -> tuple[bool, int, float]:
            distances = [self.values[name].distances[at] for name, at in outcome.trial.items()]
            return not outcome.confirmed, len(distances), sum(sorted(distances))

        best: dict[frozenset[str], _Outcome] = {}
        for outcome in sorted(outcomes, key=rank):
            best.setdefault(frozenset(outcome.trial), outcome)
        return list(best.values())

    def _of_one_column(self, names: Sequence[str]) -> list[_Trial]:
        """Each column alone at values from near to far, but not emptied, which nobody can do."""
        trials = []
        for name in names:
            last = int((self.values[name].distances < _TO_NO_VALUE).sum()) - 1
            positions = np.unique(np.linspace(0, last, _VALUES_A_ROUND).round().astype(int))
            trials += [{name: at} for at in positions[1:].tolist()]
        return trials

    def _of_nearest_rows(self, names: Sequence[str]) -> list[_Trial]:
        """The cells of the real rows that are most like this one, the nearest first."""
        columns = {name: self.values[name] for name in names}
        apart = np.zeros(len(self.pool))
        for each in columns.values():
            apart += each.distances.clip(min=0)[each.of_rows]
        return [
            {name: at for name, each in columns.items() if (at := int(each.of_rows[row]))}
            for row in apart.argsort(kind="stable")[:_NEAREST_ROWS]
        ]

    def beyond_tree(
        self, fixed: Sequence[str], before: RowAnswers, has_flip: bool
    ) -> list[_Outcome]:
        """Flips of the model by one column; or, if there is no flip at all, by like real rows."""
        free, found = [name for name in self.values if name not in fixed], []
        for make in (self._of_one_column, self._of_nearest_rows):
            trials = make(free)
            said = zip(trials, self.model_labels(trials), strict=True)
            found = [_Outcome(t, new, True, True) for t, new in said if new != before.model_label]
            if found or has_flip:
                break
        return found

    def model_labels(self, trials: Sequence[_Trial]) -> list[Value]:
        model, donors = self.subject.model, self._donors(trials)
        codes = model.codes(len(trials), lambda at: self.pool.frame(donors[:, at]), self.report)
        return [model.classes[code] for code in codes.tolist()]

    def shortened(self, outcome: _Outcome) -> _Outcome:
        """With each column in turn at the nearest value that still flips the model."""
        trial, label, confirmed, _ = outcome
        for name in sorted(trial) if confirmed else ():
            fails, flips = -1, trial[name]
            while flips - fails > 1:
                spread = np.linspace(fails + 1, flips - 1, _VALUES_A_ROUND)
                positions = np.unique(spread.round().astype(int)).tolist()
                said = self.model_labels([trial | {name: at} for at in positions])
                first = [*said, label].index(label)
                fails, flips = [fails, *positions, flips][first : first + 2]
            trial = trial | {name: flips}
        return outcome._replace(trial={name: at for name, at in trial.items() if at})

    def flip(self, outcome: _Outcome, tree: Tree) -> Flip:
        trial, label, confirmed, beyond_tree = outcome
        own, changed = self.pool.rows, self.pool.frame(self._donors([trial]))
        changes = tuple(
            Change(name, plain(own[name].iloc[0]), plain(changed[name].iloc[0]))
            for name in changed.columns
            if name in trial
        )
        leaf = tree.nodes[int(routing.leaf_ids(tree, changed)[0])]
        start = tree.nodes[int(routing.leaf_ids(tree, own.iloc[:1])[0])]
        is_shown = leaf.label != start.label and tree.classes[leaf.label] == label
        return Flip(
            changes, tree.classes[leaf.label], label, confirmed, beyond_tree and not is_shown
        )

    def _donors(self, trials: Sequence[_Trial]) -> NDArray[np.int32]:
        donors = self.pool.whole(np.zeros(len(trials), np.intp))
        for number, trial in enumerate(trials):
            for name, at in trial.items():
                donors[self.pool.rows.columns.get_loc(name), number] = self.values[name].donors[at]
        return donors
