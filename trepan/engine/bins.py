"""Groups each column's ranks into a few bins, and lists the conditions that bins can score."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import Flags, Floats, Indices, Ranks
from trepan.engine.encoding import Encoding
from trepan.engine.levels import Levels, Literal, shortest_decimals

NUMBER_BINS = 32
CATEGORY_BINS = 64
TAILS = 0.5
"""How much thinner than even the outermost bins are, where their edges are round."""

# A candidate: column, low and high rank, or-empty, first and past-the-last bin, the bin added.
_Candidate = tuple[int, int, int, bool, int, int, int]
_NO_ROWS = 0
"""A bin that stays empty, which candidates without "or empty" add in place of the missing bin."""


class BinLayout(NamedTuple):
    """Where one column's bins stand in a histogram."""

    start: int
    missing: int
    """The bin after its last value's, which holds its missing cells if it has any."""
    first_ranks: Indices


class Bins:
    """The bins of the testable columns, numbered across them so that one histogram serves all.

    Candidates are the conditions on offer, before negation: a run of bins, perhaps with the
    column's bin of missing cells.
    """

    def __init__(
        self, encoding: Encoding, columns: Sequence[int], *, round_edges: bool = False
    ) -> None:
        """With `round_edges`, the thresholds on offer are round numbers."""
        self.encoding, self._round_edges = encoding, round_edges
        self.layouts: dict[int, BinLayout] = {}
        self.count = _NO_ROWS + 1
        self._bin_of_rank: dict[int, Indices] = {}
        self._spans: dict[int, slice] = {}
        self._overlapping: dict[Literal, Indices] = {}
        candidates: list[_Candidate] = []
        for column in columns:
            added = self._add_column(column, encoding.levels[column])
            self._spans[column] = slice(len(candidates), len(candidates) + len(added))
            candidates += added
        fields = np.array(candidates, np.intp).reshape(-1, 7).T.copy()
        self.column, self._low, self._high, self._or_empty = fields[:4]
        self._first_bin, self._past_bin, self._added_bin = fields[4:]
        self._any_or_empty = bool(self._or_empty.any())

    @property
    def candidate_count(self) -> int:
        """The number of conditions on offer, before negation."""
        return len(self.column)

    def _add_column(self, column: int, levels: Levels) -> list[_Candidate]:
        if levels.is_number:
            bins, runs = _number_bins(levels, self._round_edges)
        else:
            bins, runs = _category_bins(levels)
        start, missing_bin = self.count, self.count + int(bins.max(initial=-1)) + 1
        self.layouts[column] = BinLayout(start, missing_bin, np.unique(bins, return_index=True)[1])
        self._bin_of_rank[column] = np.append(bins + start, missing_bin)
        self.count = missing_bin + levels.has_missing
        candidates = [
            (column, low, high, added != _NO_ROWS, start + first, start + past, added)
            for added in ([_NO_ROWS, missing_bin] if levels.has_missing else [_NO_ROWS])
            for low, high, first, past in runs
        ]
        if levels.has_missing and levels.missing:
            candidates.append((column, 0, 0, True, start, start, missing_bin))
        return candidates

    def of_rows(self, ranks: Ranks) -> NDArray[np.unsignedinteger[Any]]:
        """Each row's bins side by side, since a histogram gathers whole rows."""
        dtype = np.min_scalar_type(self.count)
        bins = np.empty((len(self._bin_of_rank), ranks.shape[1]), dtype)
        for place, (column, bin_of_rank) in enumerate(self._bin_of_rank.items()):
            bins[place] = bin_of_rank.astype(dtype).take(ranks[column])
        return np.ascontiguousarray(bins.T)

    def weight_where_true(self, histogram: Floats) -> Floats:
        """From weights by class and bin, the weights by class and candidate."""
        running = np.zeros((len(histogram), self.count + 1))
        np.cumsum(histogram, axis=1, out=running[:, 1:])
        weights: Floats = running.take(self._past_bin, axis=1)
        weights -= running.take(self._first_bin, axis=1)
        if self._any_or_empty:
            weights += histogram.take(self._added_bin, axis=1)
        return weights

    def literal(self, offer: int) -> Literal:
        """Return an offer's condition. Offers number the candidates, then their negations."""
        negated, at = divmod(offer, self.candidate_count)
        low, high, or_empty = int(self._low[at]), int(self._high[at]), bool(self._or_empty[at])
        return Literal(int(self.column[at]), low, high, or_empty, bool(negated))

    def span(self, column: int) -> slice:
        """The candidates on one column."""
        return self._spans.get(column, slice(0, 0))

    def offers_on(self, columns: Collection[int]) -> Indices | None:
        """Return the offers that test any of these columns, or None for no columns."""
        if not columns:
            return None
        return np.flatnonzero(np.tile(np.isin(self.column, list(columns)), 2))

    def ranks_near(self, column: int, edge: int) -> tuple[int, int]:
        """Return the ranks in the bins on either side of the threshold below the rank `edge`."""
        bins = self._bin_of_rank[column][:-1]
        below, above = bins[edge - 1], bins[edge]
        return int(bins.searchsorted(below)), int(bins.searchsorted(above, "right"))

    def overlapping(self, literal: Literal) -> Indices:
        """The offers that a condition implies, or that imply it."""
        if literal not in self._overlapping:
            self._overlapping[literal] = self._find_overlapping(literal)
        return self._overlapping[literal]

    def _find_overlapping(self, literal: Literal) -> Indices:
        # One set of ranks holds another where they share as many ranks as the smaller has.
        span = self.span(literal.column)
        low, high, or_empty = self._low[span], self._high[span], self._or_empty[span]
        everything = len(self.encoding.levels[literal.column].counts)
        own, sizes = literal.high - literal.low + literal.or_empty, high - low + or_empty
        shared = np.maximum(np.minimum(high, literal.high) - np.maximum(low, literal.low), 0)
        shared += or_empty * literal.or_empty
        if literal.negated:
            own, shared = everything - own, sizes - shared
        plain = np.flatnonzero(shared == np.minimum(own, sizes))
        negated = np.flatnonzero(own - shared == np.minimum(own, everything - sizes))
        offers: Indices = span.start + np.concatenate([plain, negated + self.candidate_count])
        return offers


_Run = tuple[int, int, int, int]


def _number_bins(levels: Levels, round_edges: bool) -> tuple[Indices, list[_Run]]:
    """Bins of about equal weight, in which no one value counts for more than a bin."""
    counts = levels.counts[: levels.missing].astype(float)
    starts_bin = np.ones(len(counts), bool)
    if len(counts) > NUMBER_BINS:
        # Uncapped, a column that is nine tenths zeros would have three bins for all the rest.
        for _ in range(3):
            counts = np.minimum(counts, counts.sum() / NUMBER_BINS)
        middles = (counts.cumsum() - counts / 2) * NUMBER_BINS // counts.sum()
        starts_bin[1:] = _round_starts(levels, counts) if round_edges else np.diff(middles) > 0
        starts_bin[1:] |= levels.is_special[1:] | levels.is_special[:-1]
    bins = starts_bin.cumsum() - 1
    starts = np.flatnonzero(starts_bin).tolist()
    runs = [(0, high, 0, past) for past, high in enumerate(starts) if past]
    special = np.flatnonzero(levels.is_special).tolist()
    return bins, runs + [(rank, rank + 1, bins[rank], bins[rank] + 1) for rank in special if rank]


def _round_starts(levels: Levels, counts: Floats) -> Flags:
    """Return whether a bin ends after each value: at the roundest number in each slice of rows."""
    even = np.linspace(0, 1, NUMBER_BINS + 1)
    # The slices are thinner in the tails, where a rare class lies.
    shares = even - TAILS * np.sin(2 * np.pi * even) / (2 * np.pi)
    ends = np.unique(counts.cumsum().searchsorted(shares * counts.sum()).clip(max=len(counts) - 1))
    edges = shortest_decimals(levels.numbers[ends[:-1]], levels.numbers[ends[1:]])
    return np.isin(np.arange(1, len(counts)), levels.numbers.searchsorted(edges, "right"))


def _category_bins(levels: Levels) -> tuple[Indices, list[_Run]]:
    """A bin for each of the commonest categories, and one that the rare ones share."""
    commonest = np.argsort(-levels.counts[: levels.missing], kind="stable")[:CATEGORY_BINS]
    bins = np.full(levels.missing, len(commonest))
    bins[commonest] = np.arange(len(commonest))
    # Of two categories, the second is the negation of the first.
    offered = commonest[: levels.missing - 1] if levels.missing <= 2 else commonest
    return bins, [(rank, rank + 1, at, at + 1) for at, rank in enumerate(offered.tolist())]
