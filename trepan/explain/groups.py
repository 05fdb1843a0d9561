"""Are groups treated alike? Rates, the flip test and stand-ins. It measures, and does not judge."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from trepan.engine.arrays import Flags, Floats, Indices
from trepan.engine.oracle import Report
from trepan.errors import TrepanError
from trepan.evaluation.grouping import grouped
from trepan.evaluation.number_errors import mean_of, typical_error
from trepan.evaluation.shares import Estimate, Share
from trepan.explain.model import stage
from trepan.explain.results import Figure, Group, Groups, StandIn, Units
from trepan.explain.subject import DonorRows, Seed, Subject, generator
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.tree import routing
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree

_WEAKEST, _STAND_INS_KEPT, _RESAMPLES = 0.1, 5, 200

MAX_QUERIES = 100_000
_ACTIVITY = "Comparing the groups"


def stand_ins(
    groups: Indices,
    rows: pd.DataFrame,
    columns: Sequence[Column],
    random: np.random.Generator,
    check_in: Callable[[], None],
) -> tuple[StandIn, ...]:
    """The columns most tied to the groups, where the tie is beyond chance among so many."""
    found = []
    for column in columns:
        check_in()
        bins, _ = grouped(column, rows[column.name], bands=10, most_values=300, fewest_rows=10)
        shape = (groups.max() + 1, bins.max() + 1)
        table = np.bincount(groups * shape[1] + bins, minlength=shape[0] * shape[1]).reshape(shape)
        strength, chance = _cramers_v(table)
        if strength >= _WEAKEST and chance < 0.05 / len(columns):
            found.append((strength, column.name, table))
    found.sort(key=lambda each: -each[0])
    named = []
    for strength, name, table in found[:_STAND_INS_KEPT]:
        check_in()
        again = random.multinomial(len(groups), table.ravel() / len(groups), _RESAMPLES)
        spread = np.std([_cramers_v(each.reshape(table.shape))[0] for each in again])
        named.append(StandIn(name, strength, 1.96 * float(spread)))
    return tuple(named)


def _cramers_v(table: Indices) -> tuple[float, float]:
    """With Bergsma's correction for small counts, which SciPy's lacks; and its p-value."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    count, (height, width) = int(table.sum()), table.shape
    if min(height, width) < 2 or count <= max(height, width):
        return 0.0, 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / count
    chi_squared, freedom = ((table - expected) ** 2 / expected).sum(), (height - 1) * (width - 1)
    excess = max(0.0, chi_squared / count - freedom / (count - 1))
    most = min(size - 1 - (size - 1) ** 2 / (count - 1) for size in (height, width))
    return min(1.0, float(np.sqrt(excess / most))), float(chdtrc(freedom, chi_squared))


def groups(
    subject: Subject,
    column: str,
    *,
    target: Value | None = None,
    labels: object = None,
    is_recorded: bool = False,
    tree: Tree | None = None,
    seed: Seed = None,
    max_queries: int = MAX_QUERIES,
    progress: Progress = unwatched,
) -> Groups:
    """Return how the model answers each group of rows that a column makes.

    `column` is any of the table's, whether the model is given it or not. A model that
    `is_recorded` is asked about no row but the table's own.
    """
    random, model, described = generator(seed), subject.model, subject.column(column)
    if described.kind is Kind.IGNORED:
        described = subject.inferred(column)
    truth = None if labels is None else subject.labels(labels)
    rows = subject.sample(random, whole_number("max_queries", max_queries, 100) // 2)
    pool = subject.pool(rows)
    member, definitions = grouped(described, subject.table[column].take(rows))
    if len(definitions) < 2:
        raise TrepanError(
            f'"{column}" is the same in every row used, so it makes no groups. Choose another.'
        )
    answers = model.answers(len(rows), pool.rows.take, stage(progress, _ACTIVITY, 0, 0.45))
    wanted = None if model.quantity else model.code_of(target)
    right = None if truth is None else model.labels_as_answers(truth.iloc[rows])
    by_tree = None if tree is None else _tree_answers(subject, tree, rows)
    moved = None
    if column in subject.seen and not is_recorded:
        report = stage(progress, _ACTIVITY, 0.45, 0.9)
        moved = _in_another_group(subject, pool, column, member, random, report)
    asked = _Answers(answers, right, by_tree, moved)
    score = model.score(target, answers)
    measures = dict(asked.of_number(score) if wanted is None else asked.of_class(wanted))

    def figures(inside: Flags) -> tuple[tuple[str, Figure], ...]:
        return tuple(
            (name, measure(values[chosen]))
            for name, (measure, values, among) in measures.items()
            if (chosen := inside & among).any()
        )

    whole = dict(figures(member >= 0))
    others = [each for each in subject.columns if each.name != column]
    if is_recorded:  # The column of answers is among them, as an ignored one.
        others = [each for each in others if each.kind is not Kind.IGNORED]
    return Groups(
        column=column,
        score=score,
        groups=tuple(Group(each, figures(member == at)) for at, each in enumerate(definitions)),
        flips=whole.get("flips", whole.get("moves")),
        stand_ins=stand_ins(member, pool.rows, others, random, lambda: progress(_ACTIVITY, 0.9)),
        rows_used=len(rows),
    )


_Measure = tuple[Callable[[Any], Figure], NDArray[Any], Flags | bool]
"""What makes a figure of some rows' values, each row's value, and which rows count."""


class _Answers(NamedTuple):
    """Each row's number or code of a class: the model's, the label's, the tree's, and if moved."""

    given: NDArray[Any]
    right: NDArray[Any] | None
    by_tree: NDArray[Any] | None
    moved: NDArray[Any] | None

    def of_class(self, wanted: int) -> Iterator[tuple[str, _Measure]]:
        """Yield each figure of the class with this code, by name, the rate first."""
        given, right, by_tree, moved = self
        yield "rate", (Share.of, given == wanted, True)
        if right is not None:
            yield "wrong", (Share.of, given != right, right != -1)
            yield "wrongly_given", (Share.of, given == wanted, (right != -1) & (right != wanted))
            yield "wrongly_withheld", (Share.of, given != wanted, right == wanted)
        if by_tree is not None:
            yield "fidelity", (Share.of, given == by_tree, True)
        if moved is not None:
            yield "flips", (Share.of, given != moved, True)

    def of_number(self, units: Units) -> Iterator[tuple[str, _Measure]]:
        """Yield each figure of a number, by name, the mean first."""
        given, right, by_tree, moved = self
        yield (
            "mean",
            (mean_of if units.is_amount else partial(mean_of, least=0, most=1), given, True),
        )
        if right is not None:
            yield "mean_error", (mean_of, given - right, ~np.isnan(right))
            yield "typical_error", (_typical, given - right, ~np.isnan(right))
        if by_tree is not None:
            yield "tree_error", (_typical, given - by_tree, True)
        if moved is not None:
            yield "moves", (partial(mean_of, least=0), np.abs(moved - given), True)


def _typical(errors: Floats) -> Estimate:
    return typical_error(errors, np.zeros_like(errors))


def _tree_answers(subject: Subject, tree: Tree, rows: Indices) -> NDArray[Any]:
    if bool(tree.root.scatter) != bool(subject.model.quantity):
        raise TrepanError(
            "Of the tree and the model, one gives numbers and the other classes. Give the tree "
            "that was fitted to this model."
        )
    said = routing.predict(tree, subject.table.filter(items=tree.root.tested_columns).take(rows))
    if subject.model.quantity:
        return said.astype(np.float64)
    return pd.Index(subject.model.classes, dtype=object).get_indexer(pd.Index(said, dtype=object))


def _in_another_group(
    subject: Subject,
    pool: DonorRows,
    column: str,
    member: Indices,
    random: np.random.Generator,
    report: Report,
) -> NDArray[Any]:
    """The model's answers when each row takes this one cell from a row of another group."""
    by_group, sizes = np.argsort(member, kind="stable"), np.bincount(member)
    outside = random.integers(len(member) - sizes[member])
    donors = by_group[(sizes.cumsum()[member] + outside) % len(member)]

    def moved(batch: Indices) -> pd.DataFrame:
        made = pool.whole(batch)
        made[subject.seen.index(column)] = donors[batch]
        return pool.frame(made)

    return subject.model.answers(len(member), moved, report)
