"""Why this row? Shapley values of the game in which columns take this row's cells.

The game is the mean of one small game for each background row, and so are its values. Only the
columns in which that row differs play in a small game, so most can be solved exactly. The others
are sampled, each by its own orders of the columns, and their errors cancel in the mean.
"""

from bisect import bisect_right
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from trepan.cells import plain
from trepan.engine.arrays import Flags, Floats, Indices
from trepan.explain.model import stage
from trepan.explain.results import Contribution, Shapley
from trepan.explain.subject import DonorRows, Row, Seed, Subject, generator, margin
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value

MAX_QUERIES = 40_000
# An order and its reverse make a pair. Two pairs are the fewest that show their own spread.
_FEWEST_PAIRS, _FEWEST_ROWS = 2, 2


@dataclass(frozen=True, eq=False)
class _Games:
    """The small games that have the same number of players."""

    rows: Indices
    players: Indices
    """For each row, the columns in which it differs."""
    turns: Indices | None
    """For each row and order, when each player joins. None where every coalition is asked."""

    @property
    def size(self) -> int:
        return int(self.players.shape[1])

    @property
    def queries_each(self) -> int:
        """The empty coalition and the full one are asked elsewhere."""
        if self.turns is None:
            return (1 << self.size) - 2
        return int(self.turns.shape[1]) * (self.size - 1)

    def coalitions(self, queries: Indices) -> tuple[Indices, Flags]:
        game, number = np.divmod(queries, self.queries_each)
        if self.turns is None:
            return game, (number[:, None] + 1) >> np.arange(self.size) & 1 == 1
        order, joined = np.divmod(number, self.size - 1)
        return game, self.turns[game, order] <= joined[:, None]

    def solve(self, empty: Floats, scores: Floats, full: float) -> tuple[Floats, Floats]:
        """Each game's values, and their variance."""
        count = len(self.rows)
        if self.turns is None:
            worth = np.column_stack([empty, scores.reshape(count, -1), np.full(count, full)])
            return _exact_values(worth, self.size), np.zeros((count, self.size))
        orders = self.turns.shape[1]
        worth = np.full((count, orders, self.size + 1), full)
        worth[..., 0], worth[..., 1:-1] = empty[:, None], scores.reshape(count, orders, -1)
        gains = np.take_along_axis(np.diff(worth), self.turns, axis=2)
        pairs = gains.reshape(count, 2, -1, self.size).mean(axis=1)
        return pairs.mean(axis=1), pairs.var(axis=1, ddof=1) / pairs.shape[1]


def shapley(
    subject: Subject,
    row: Row,
    *,
    target: Value | None = None,
    seed: Seed = None,
    max_queries: int = MAX_QUERIES,
    exact_within: int = 0,
    progress: Progress = unwatched,
) -> Shapley:
    """Return each column's Shapley value for one row, with the table as the background.

    Of a classifier, `target` is its class for the row unless given. The values are exact where that
    takes no more than `max_queries` or `exact_within` queries.
    """
    random, model, varied = generator(seed), subject.model, np.array(subject.varied)
    dearest = 1 + int(_costs(np.array([len(varied)]), _FEWEST_PAIRS)[0])
    budget = whole_number("max_queries", max_queries, 2 + _FEWEST_ROWS * dearest) - 1
    report = stage(progress, "Sharing the answer out among the columns")
    own = subject.row(row)
    if target is None and not model.quantity:
        target, budget = model.answer_for(own, report), budget - 1
    pool = subject.pool(subject.sample(random), own)
    differs = pool.unlike_first(varied)
    sizes = differs.sum(axis=1)
    if (exact_cost := (2.0 ** sizes.clip(max=60)).sum()) <= exact_within:
        budget = max(budget, int(exact_cost))
    count = int(np.cumsum(1 + _costs(sizes, _FEWEST_PAIRS)).searchsorted(budget, "right"))
    pairs = _most_pairs(sizes[:count], budget - count)
    games = _games(differs[:count], varied, pairs, random)

    starts = np.cumsum([count + 1, *(len(each.rows) * each.queries_each for each in games)])
    held = np.setdiff1d(np.arange(len(subject.seen)), varied)
    scores = model.scores(
        int(starts[-1]), lambda batch: _mixed(pool, games, starts, held, batch), target, report
    )
    values, variances = np.zeros((2, count + 1, len(subject.seen)))
    for each, start, end in zip(games, starts, starts[1:], strict=False):
        cells = each.rows[:, None], each.players
        values[cells], variances[cells] = each.solve(
            scores[each.rows], scores[start:end], scores[0]
        )
    sampled = sum(len(each.rows) for each in games if each.turns is not None)
    errors = _errors(values[1:], variances[1:], len(subject.table), sampled * (pairs - 1))
    own_cells, means = own.astype(object).to_numpy()[0], values[1:].mean(axis=0)
    found = [
        Contribution(subject.seen[at], plain(own_cells[at]), float(means[at]), float(errors[at]))
        for at in subject.varied
    ]
    return Shapley(
        score=model.score(target, scores),
        average=float(scores[1 : count + 1].mean()),
        this_row=float(scores[0]),
        contributions=tuple(sorted(found, key=lambda each: -abs(each.value))),
        exact=not sampled and count == len(subject.table),
        rows_used=count,
        ignored=subject.ignored,
    )


def _costs(sizes: Indices, pairs: int) -> Floats:
    """The queries that each game takes, solved exactly or sampled, whichever is cheaper."""
    costs: Floats = np.minimum(2.0 ** sizes.clip(max=60) - 2, 2 * pairs * (sizes - 1)).clip(min=0)
    return costs


def _most_pairs(sizes: Indices, budget: int) -> int:
    more = range(_FEWEST_PAIRS + 1, budget + 1)
    return _FEWEST_PAIRS + bisect_right(more, budget, key=lambda pairs: _costs(sizes, pairs).sum())


def _games(
    differs: Flags, varied: Indices, pairs: int, random: np.random.Generator
) -> list[_Games]:
    sizes, games = differs.sum(axis=1), []
    for size in np.unique(sizes[sizes > 0]).tolist():
        rows, turns = np.flatnonzero(sizes == size), None
        if 2**size - 2 > 2 * pairs * (size - 1):
            forward = random.permuted(np.tile(np.arange(size), (len(rows), pairs, 1)), axis=2)
            turns = np.concatenate([forward, size - 1 - forward], axis=1)
        players = varied[np.nonzero(differs[rows])[1]].reshape(len(rows), size)
        games.append(_Games(rows + 1, players, turns))
    return games


def _mixed(
    pool: DonorRows, games: list[_Games], starts: Indices, held: Indices, batch: Indices
) -> pd.DataFrame:
    """The queries: the row itself, which is the pool's first, the background, then each game's."""
    made = pool.whole(batch)
    edges = batch.searchsorted(starts)
    for each, start, low, high in zip(games, starts, edges, edges[1:], strict=False):
        if low < high:
            game, members = each.coalitions(batch[low:high] - start)
            background = each.rows[game].astype(np.int32)
            made[:, low:high] = background
            made[each.players[game].T, np.arange(low, high)] = ~members.T * background
    made[held] = 0
    return pool.frame(made)


def _exact_values(worth: Floats, size: int) -> Floats:
    """`worth` has a line for each game, and a column for each coalition by its bits."""
    by_members = np.array([1 / (size * comb(size - 1, members)) for members in range(size)])
    weights = by_members[np.bitwise_count(np.arange(2 ** (size - 1)))]
    values = np.empty((len(worth), size))
    for player in range(size):
        halves = worth.reshape(len(worth), -1, 2, 2**player)
        values[:, player] = (halves[:, :, 1] - halves[:, :, 0]).reshape(len(worth), -1) @ weights
    return values


def _errors(values: Floats, variances: Floats, table_rows: int, freedom: int) -> Floats:
    """Two-stage sampling: of rows from the table, and of orders within each row."""
    count = len(values)
    share = count / table_rows
    variance = share * variances.mean(axis=0) / count
    if share == 1:
        return margin(variance, freedom)
    return margin(variance + (1 - share) * values.var(axis=0, ddof=1) / count, count - 1)
