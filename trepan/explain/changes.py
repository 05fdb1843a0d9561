"""What if? The answers to an edited row, and the fewest changes that flip the tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.explain.asking import Report, stage
from trepan.explain.cells import plain, quantities
from trepan.explain.flip_search import Route, Values, routes
from trepan.explain.pool import Pool
from trepan.explain.results.changes import Answers, Change, Flip, WhatIf
from trepan.explain.subject import Row, Seed, Subject, generator
from trepan.extraction.arrays import Flags
from trepan.progress import Progress, unwatched
from trepan.tree import routing
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Condition, MOfN, Value
from trepan.tree.nodes import Split, Tree

_MOST_ROUTES, _MORE_CHANGES, _FLIPS_KEPT = 100, 2, 3
# The model's boundary is seldom just where the tree's is, so values further on are tried too.
_FURTHER = (0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.6)
# A number's distance is the share of rows passed on the way, which is at most 1.
_TO_A_CATEGORY, _TO_NO_VALUE = 0.5, 2.0


def answers(
    subject: Subject, row: Row, *, tree: Tree | None = None, progress: Progress = unwatched
) -> Answers:
    """What the model and the tree say to one row, real, edited or typed."""
    model, report = subject.model, stage(progress, "Asking the model about the row")
    own = subject.row(row, _tested(tree) if tree else ())
    label, probability = model.class_of(own, report), None
    if model.has_probabilities:
        probability = float(model.scores(1, own.take, label, report)[0])
    if tree is None:
        return Answers(label, probability, None, ())
    try:
        path = tuple(routing.conditions_met(tree, own).items())
    except routing.UnroutableRows as error:
        raise TrepanError(str(error)) from error
    return Answers(label, probability, tree.classes[tree.nodes[path[-1][0]].label], path)


def fewest_changes(
    subject: Subject,
    row: Row,
    tree: Tree,
    *,
    target: Value | None = None,
    fixed: Sequence[str] = (),
    seed: Seed = None,
    progress: Progress = unwatched,
) -> WhatIf:
    """Changes to real values that make the tree say `target`, or else any other class.

    `fixed` names the columns that may not change.
    """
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

    pool = subject.pool(subject.sample(random), subject.row(row, _tested(tree)))
    values = {}
    for name in _tested(tree):
        report()
        values[name] = _values(pool, tree, name)
    wanted = {c for c in tree.classes if c != before.tree_label and target in (None, c)}
    leaves = [leaf for leaf in tree.root.leaves if tree.classes[leaf.label] in wanted]
    flips: list[Flip] = []
    fewest, proved = None, True
    for count, (arrived, complete) in enumerate(routes(tree, leaves, values, fixed, report), 1):
        if fewest is None:
            fewest, proved = (count if arrived else None), complete
        flips += _tried(subject, pool, tree, arrived[:_MOST_ROUTES], values, before, report)
        if fewest and (count == fewest + _MORE_CHANGES or any(flip.confirmed for flip in flips)):
            break
    best: dict[frozenset[str], Flip] = {}
    for flip in sorted(flips, key=lambda flip: not flip.confirmed):
        best.setdefault(frozenset(change.column for change in flip.changes), flip)
    return WhatIf(before, tuple(best.values())[:_FLIPS_KEPT], fewest, proved, len(pool) - 1)


def _tested(tree: Tree) -> list[str]:
    return list(dict.fromkeys(c.column for test in tree.root.tests for c in test.conditions))


def _values(pool: Pool, tree: Tree, name: str) -> Values:
    column: Column = next(column for column in tree.columns if column.name == name)
    cells, codes = pool.rows[name], pool.codes(list(pool.rows.columns).index(name))
    _, donors, counts = np.unique(codes, return_index=True, return_counts=True)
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
    conditions = {c for test in tree.root.tests for c in test.conditions if c.column == name}
    return Values(donors[order], distances[order], {c: _meets(tree, c, rows) for c in conditions})


def _meets(tree: Tree, condition: Condition, rows: pd.DataFrame) -> Flags:
    """By a tree of this condition alone, so that it means just what it does in routing."""
    yes, no = (replace(tree.root, id=number, split=None) for number in (1, 2))
    root = replace(tree.root, id=0, split=Split(MOfN(1, (condition,)), yes, no))
    meets: Flags = routing.leaf_ids(replace(tree, root=root), rows) == yes.id
    return meets


def _tried(
    subject: Subject,
    pool: Pool,
    tree: Tree,
    found: Sequence[Route],
    values: dict[str, Values],
    before: Answers,
    report: Report,
) -> list[Flip]:
    """Each route with the model's answer to it, nearest first."""
    names = list(pool.rows.columns)
    trials: dict[tuple[tuple[int, int], ...], tuple[float, Route]] = {}
    for route in found:
        for further in _FURTHER:
            cells, distance = [], 0.0
            for move in sorted(route.moves, key=lambda move: names.index(move.column)):
                column = values[move.column]
                distances = column.distances[move.values]
                at = distances.searchsorted(move.distance + further, "right") - 1 if further else 0
                cells.append((names.index(move.column), int(column.donors[move.values[at]])))
                distance += distances[at]
            trials[tuple(cells)] = distance, route
    nearest = sorted(trials, key=lambda cells: trials[cells][0])
    made = pool.whole(np.zeros(len(nearest), np.intp))
    for number, trial in enumerate(nearest):
        for position, donor in trial:
            made[position, number] = donor
    codes = subject.model.codes(len(nearest), lambda batch: pool.frame(made[:, batch]), report)
    flips = []
    for trial, code in zip(nearest, codes.tolist(), strict=True):
        changes = tuple(
            Change(names[at], plain(pool.cells[at].iloc[0]), plain(pool.cells[at].iloc[donor]))
            for at, donor in trial
        )
        tree_label, label = tree.classes[trials[trial][1].leaf.label], subject.model.classes[code]
        flips.append(Flip(changes, tree_label, label, before.model_label != label == tree_label))
    return flips
