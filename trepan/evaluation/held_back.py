"""The held-back rows: choosing them, and measuring a tree on them.

None is a copy of a row that the tree learns from. Copies are left on both sides only where a new
row would be about as likely to repeat one, as in a table of a few categories. There, knowing the
rows by heart is what the tree should do.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.arrays import Indices, native
from trepan.errors import TrepanError
from trepan.evaluation.fidelity import Accuracy, ClassFidelity, Fidelity, Tally
from trepan.evaluation.number_errors import number_fidelity
from trepan.evaluation.shares import Share
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree
from trepan.tree.routing import answers_at, leaf_ids
from trepan.wording import counted

HELD_BACK_SHARE = 0.25
# More rows would narrow the interval by a few tenths of a point, and keep a slow model busy.
MOST_HELD_BACK_ROWS = 20_000

_SEED, _NEW_ROWS, _LEAST_DISTINCT_ROWS, _KINDS_TRIED = 0, 2_000, 12, 3
# Repeats are natural where new rows would show this much of them.
_NATURAL = 0.8
# A tree that never saw a row this common would be wrong about much of the table.
_COMMON_SHARE = 0.05
# Fewer repeats cannot move a figure by a point.
_WORTH_A_NOTE = 0.01


@dataclass(frozen=True, eq=False)
class RowSplit:
    """The positions of the rows that a tree learns from, and of those held back."""

    used: Indices
    held_back: Indices
    """Positions in the second table if there is one, and otherwise in the first."""
    note: str = ""
    """What became of repeated rows, if there are any."""

    def equals(self, other: "RowSplit") -> bool:
        """Return whether the other split has the same rows on each side, and the same note."""
        ours, theirs = ((split.used, split.held_back) for split in (self, other))
        return self.note == other.note and all(map(np.array_equal, ours, theirs))


def split_rows(rows: pd.DataFrame, *, copies_on_both_sides: bool = False) -> RowSplit:
    """Holds back a quarter of the distinct rows. `rows` has the columns that a tree can test.

    `copies_on_both_sides` gives the split of projects that were stored without regard to copies.
    """
    count = len(rows)
    if count < 4:
        raise TrepanError(
            f"The table has {counted(count, 'row')}, too few to hold a quarter back. "
            "Open a table with more rows."
        )
    originals = _originals((cells for _, cells in rows.items()), count)
    copies = np.bincount(originals, minlength=count)
    repeats, note = count - np.count_nonzero(copies), ""
    if repeats:
        note = f"{repeats:,} of the {count:,} rows {'repeat' if repeats > 1 else 'repeats'} another"
        if _repeat_naturally(rows, originals, float(np.mean(copies[originals] > 1))):
            note += ", as new rows would, so copies are both used and held back."
            copies_on_both_sides = True
        elif copies_on_both_sides:
            note += ". This project has copies on both sides of its split, which flatters the "
            note += "tree. Open the table again to keep them on one side."
        else:
            note += ". Copies are kept on one side of the split, and count once if held back."
    if copies_on_both_sides:
        originals, copies = np.arange(count), np.ones(count, np.intp)
    if repeats < _WORTH_A_NOTE * count:
        note = ""
    order = np.random.default_rng(_SEED).permutation(count)
    order = order[copies[order] > 0]
    is_common = copies[order] > max(1, _COMMON_SHARE * count)
    wanted = min(round(len(order) * HELD_BACK_SHARE), MOST_HELD_BACK_ROWS)
    held_back = np.sort(order[np.argsort(is_common, kind="stable")][:wanted])
    return RowSplit(np.flatnonzero(~np.isin(originals, held_back)), held_back, note)


def split_tables(
    first: pd.DataFrame, second: pd.DataFrame, *, copies_on_both_sides: bool = False
) -> RowSplit:
    """Uses `first` and holds back `second`. Rows in both are taken from the one with more left."""
    both = (pd.concat([first[name], second[name]]) for name in first.columns)
    ours, theirs = np.split(_originals(both, len(first) + len(second)), [len(first)])
    unused, unheld = np.isin(ours, theirs), np.isin(theirs, ours)
    used, order = np.arange(len(first)), np.random.default_rng(_SEED).permutation(len(second))
    note = ""
    if unheld.any():
        verb = "is" if unheld.sum() == 1 else "are"
        note = (
            f"{unheld.sum():,} of the {len(second):,} held-back rows {verb} in the first table too"
        )
        if _repeat_naturally(first, ours, float(unheld.mean())):
            note += ", as new rows would be."
        elif copies_on_both_sides:
            note += ", which flatters the tree. Open the table again to keep them on one side."
        elif unused.all() and unheld.all():
            raise TrepanError(
                "The held-back table has the very rows that the tree learns from, so they would "
                "prove nothing. Choose a table of other rows."
            )
        elif unused.mean() <= unheld.mean():
            used, note = used[~unused], f"{note}, so the tree does not learn from them."
        else:
            order, note = order[~unheld[order]], f"{note}, so the tree is not judged on them."
    return RowSplit(used, np.sort(order[:MOST_HELD_BACK_ROWS]), note)


def _originals(columns: "Iterable[pd.Series[Any]]", count: int) -> Indices:
    """For each row, the position of the first row that equals it."""
    # Only rows that are alike so far go on to the next column, and in most tables few do.
    alike, groups = np.arange(count), np.zeros(count, np.intp)
    for cells in columns:
        codes, values = pd.factorize(cells.take(alike), use_na_sentinel=False)
        groups = pd.factorize(groups * len(values) + codes)[0]
        repeated = np.bincount(groups)[groups] > 1
        alike, groups = alike[repeated], groups[repeated]
        if not len(alike):
            break
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    originals = np.arange(count)
    originals[alike] = alike[firsts][inverse]
    return originals


def _repeat_naturally(rows: pd.DataFrame, originals: Indices, repeated_share: float) -> bool:
    """Whether rows made by shuffling the columns repeat real ones about as often.

    Columns often depend on a kind of customer or product, so they are also shuffled within each
    value of the few columns that have the fewest values.
    """
    distinct = np.unique(originals)
    if len(distinct) < _LEAST_DISTINCT_ROWS:
        return True
    random = np.random.default_rng(_SEED)
    sample = rows.take(random.permutation(distinct)[:_NEW_ROWS])
    runs, parents = _related_columns(sample), random.integers(len(rows), size=_NEW_ROWS)

    def with_new_rows(groups: Indices) -> "Iterable[pd.Series[Any]]":
        for names in runs:
            shuffled = parents.copy()
            shuffled[np.argsort(groups)] = parents[np.lexsort((random.random(_NEW_ROWS), groups))]
            yield from (rows[name].take(np.concatenate([distinct, shuffled])) for name in names)

    # Of two columns, shuffling one within the values of the other would only give real rows.
    sizes = sample.nunique().nsmallest(_KINDS_TRIED if len(runs) > 2 else 0)
    kinds = sizes.index[sizes**2 <= len(distinct)]
    groupings = (pd.factorize(rows[name].take(parents))[0] for name in kinds)
    for groups in (np.zeros(_NEW_ROWS, np.intp), *groupings):
        new_rows = _originals(with_new_rows(groups), len(distinct) + _NEW_ROWS)[len(distinct) :]
        if np.mean(new_rows < len(distinct)) >= _NATURAL * repeated_share:
            return True
    return False


def _related_columns(rows: pd.DataFrame) -> list[list[str]]:
    """Runs of columns that tell one fact, such as one-hot columns, or a town and its county."""
    runs: list[list[str]] = []
    run_codes = np.zeros(len(rows), np.intp)
    for name in rows.columns:
        codes, values = pd.factorize(rows[name], use_na_sentinel=False)
        joint, pairs = pd.factorize(run_codes * len(values) + codes)
        # Unrelated columns multiply their numbers of values, and related ones at most add them.
        if runs and len(pairs) < min(run_codes.max() + 1 + len(values), len(rows) / 2):
            runs[-1].append(name)
            run_codes = joint
        else:
            runs.append([name])
            run_codes = codes
    return runs


_Coded = tuple[NDArray[np.intp], list[Value]]


@dataclass(frozen=True, eq=False)
class HeldBack:
    """The rows that no tree learns from, with the model's answers and any labels."""

    rows: pd.DataFrame
    model_answers: NDArray[Any]
    labels: NDArray[Any] | None = None
    """The table's label, as the model would answer it. None or NaN marks an empty cell."""
    labels_are_comparable: bool = False
    """Whether an answer can be judged by the label. A band of a probability, for one, cannot."""
    probabilities: Mapping[Value, NDArray[np.float64]] = field(default_factory=dict)

    def fidelity(self, tree: Tree) -> Fidelity:
        """Measure a tree on these rows. For a tree of numbers, any `labels` are numbers or NaN."""
        if tree.root.scatter:
            found = number_fidelity(tree, self.rows, self.model_answers, self.labels)
            return found if self.labels_are_comparable else replace(found, accuracy=None)
        return self.class_fidelity(tree)

    def class_fidelity(self, tree: Tree) -> ClassFidelity:
        """Measure a tree of classes on these rows."""
        arrived = leaf_ids(tree, self.rows)
        tallies = {
            leaf.id: self._tally(tree.classes[leaf.label], np.flatnonzero(arrived == leaf.id))
            for leaf in tree.root.leaves
        }
        total = len(self.rows)
        agreement = Share(sum(tally.agreeing for tally in tallies.values()), total)
        counts = _counts(self._answers, slice(None))
        commonest = max(counts, key=counts.__getitem__)
        baseline = Share(counts[commonest], total)
        return ClassFidelity(agreement, commonest, baseline, tallies, self._accuracy(tallies))

    @cached_property
    def _answers(self) -> _Coded:
        return _coded(self.model_answers)

    @cached_property
    def _labels(self) -> _Coded | None:
        return None if self.labels is None else _coded(self.labels)

    def _tally(self, answer: Value, rows: NDArray[np.intp]) -> Tally:
        return Tally(
            answer,
            _counts(self._answers, rows),
            _counts(self._labels, rows) if self._labels else {},
            {label: float(scores[rows].sum()) for label, scores in self.probabilities.items()},
        )

    def _accuracy(self, tallies: Mapping[int, Tally]) -> Accuracy | None:
        counts = _counts(self._labels, slice(None)) if self._labels else {}
        if not (counts and self.labels_are_comparable):
            return None
        total = sum(counts.values())
        return Accuracy(
            model=Share(int(np.count_nonzero(self.labels == self.model_answers)), total),
            tree=Share(sum(each.labels.get(each.answer, 0) for each in tallies.values()), total),
            baseline=Share(max(counts.values()), total),
        )


def _coded(values: NDArray[Any]) -> _Coded:
    codes, distinct = pd.factorize(values)
    return codes, distinct.tolist()


def _counts(coded: _Coded, rows: NDArray[np.intp] | slice) -> dict[Value, int]:
    codes, values = coded[0][rows], coded[1]
    counts = np.bincount(codes[codes >= 0])
    return {values[code]: int(counts[code]) for code in np.flatnonzero(counts)}


Pair = tuple[Value, Value]
"""The model's answer and the tree's."""


@dataclass(frozen=True, eq=False)
class HeldBackAnswers:
    """What the model and a tree say of each held-back row, by its position among them."""

    by_model: NDArray[Any]
    by_tree: NDArray[Any]
    leaves: Indices

    @staticmethod
    def of(tree: Tree, held_back: HeldBack) -> "HeldBackAnswers":
        """Route the held-back rows through `tree`, and return its answers beside the model's."""
        leaves, kind = leaf_ids(tree, held_back.rows), float if tree.root.scatter else object
        by_tree = answers_at(tree, leaves).astype(kind)
        return HeldBackAnswers(held_back.model_answers.astype(kind), by_tree, leaves)

    def pair(self, row: int) -> Pair:
        """Return the model's answer and the tree's for the held-back row at this position."""
        return native(self.by_model[row]), native(self.by_tree[row])

    def rows(self, pair: Pair | None = None) -> list[int]:
        """Return the rows in one cell of the confusion matrix, or all where the two disagree."""
        if pair is None:
            chosen = self.by_model != self.by_tree
        else:
            chosen = (self.by_model == pair[0]) & (self.by_tree == pair[1])
        rows: list[int] = np.flatnonzero(chosen).tolist()
        return rows

    def by_error(self, leaf: int | None = None) -> list[int]:
        """Return the rows of a tree of numbers, or of one leaf, from the largest error down."""
        order = np.argsort(-np.abs(self.by_tree - self.by_model), kind="stable")
        rows: list[int] = (order if leaf is None else order[self.leaves[order] == leaf]).tolist()
        return rows
