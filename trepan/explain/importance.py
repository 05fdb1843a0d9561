"""Which columns matter? Permutation importance (Breiman, 2001)."""

import numpy as np
import pandas as pd

from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.explain.model import stage
from trepan.explain.results import ColumnImportance, Importance, Units
from trepan.explain.subject import Seed, Subject, generator, margin
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.tree.nodes import Tree

MAX_QUERIES = 200_000
_MOST_ROWS, _MOST_SHUFFLES, _FEWEST_ROWS = 5_000, 10, 10
_ACTIVITY = "Shuffling each column"


def importance(
    subject: Subject,
    *,
    labels: object = None,
    tree: Tree | None = None,
    seed: Seed = None,
    max_queries: int = MAX_QUERIES,
    progress: Progress = unwatched,
) -> Importance:
    """The share of answers that change when a column is shuffled; with labels, accuracy lost.

    For a number it is the mean distance moved; with labels, the rise in the mean absolute error.
    """
    random, model, varied = generator(seed), subject.model, np.array(subject.varied)
    budget = whole_number("max_queries", max_queries, _FEWEST_ROWS * (len(varied) + 1))
    truth = None if labels is None else subject.labels(labels)
    most = min(_MOST_ROWS, budget // (len(varied) + 1))
    if truth is None:
        rows = subject.sample(random, most)
    else:
        rows = random.permutation(np.flatnonzero(truth.notna()))[:most]
    count = len(rows)
    if count < 2:
        raise TrepanError("Shuffling needs at least two rows. Give more rows.")
    pool = subject.pool(rows)
    shuffles = min(_MOST_SHUFFLES, (budget - count) // (count * len(varied)))
    before = model.answers(count, pool.rows.take, stage(progress, _ACTIVITY, 0, 0.02))

    every = np.tile(np.arange(count), (len(varied), shuffles, 1))
    donors = random.permuted(every, axis=2)
    # A row that is dealt its own value again needs no query.
    codes = np.stack([pool.codes(column) for column in varied])[:, None]
    which, shuffle, row = np.nonzero(np.take_along_axis(codes, donors, axis=2) != codes)

    def shuffled(batch: Indices) -> pd.DataFrame:
        made = pool.whole(row[batch])
        dealt = donors[which[batch], shuffle[batch], row[batch]]
        made[varied[which[batch]], np.arange(len(batch))] = dealt
        return pool.frame(made)

    after = before[every]
    report = stage(progress, _ACTIVITY, 0.02)
    after[which, shuffle, row] = model.answers(len(row), shuffled, report)
    right = before if truth is None else model.labels_as_answers(truth.iloc[rows])
    distance = _distance if model.quantity else np.not_equal
    losses = distance(after, right).astype(np.float64) - distance(before, right)

    tested = tree.root.tested_columns if tree else []
    found = [
        ColumnImportance(subject.seen[at], float(value), float(error), subject.seen[at] in tested)
        for at, value, error in zip(
            varied, losses.mean(axis=(1, 2)), _errors(losses, donors), strict=True
        )
    ]
    return Importance(
        columns=tuple(sorted(found, key=lambda each: -each.value)),
        against_labels=truth is not None,
        units=Units(model.score(None, before).quantity),
        rows_used=count,
        shuffles=shuffles,
        ignored=subject.ignored,
    )


def _distance(given: Floats, wanted: Floats) -> Floats:
    return np.abs(given - wanted)


def _errors(losses: Floats, donors: Indices) -> Floats:
    """A row sways the mean twice: by the cells that it is dealt, and by the cell that it gives."""
    _, shuffles, count = losses.shape
    dealt = losses.mean(axis=1)
    given = np.take_along_axis(losses, donors.argsort(axis=2), axis=2).mean(axis=1)
    # Each loss is counted in both, so its own spread is taken off once.
    both = (dealt + given).var(axis=1, ddof=1) - losses.var(axis=(1, 2)) / shuffles
    return margin(np.maximum(both, dealt.var(axis=1, ddof=1)) / count, count - 1)
