"""A table's statistics, and the fillings, codes and scalings that its owner may have used."""

from __future__ import annotations

import io
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, permutations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.memo import memoised
from trepan.models.child.predictor import plain
from trepan.models.feeds import RECONSTRUCTED, SET_BY_USER, AsRead, Codes, Feed, Fill, Log, Scaling
from trepan.models.landmarks import Landmarks
from trepan.models.values import Vocabulary, distinct, is_text, meaning
from trepan.tables.as_written import codes_in, spellings_in
from trepan.tables.kinds import propose_columns
from trepan.tree.columns import Kind
from trepan.tree.conditions import Value, in_order

SCALINGS = ("standard", "min-max", "robust")
RULES = ALPHABETICAL, APPEARANCE, FREQUENCY = (
    "alphabetical order",
    "order of appearance",
    "order of frequency",
)
BY_RATE = "order of the label's rate"
# For a column of value labels: as an SPSS or Stata file stores them, and as pandas numbers those.
STORED_RULES = STORED, STORED_ORDER = ("the table's own coding", "order of the table's own codes")

_MOST_ROWS, _MOST_TO_PIN = 50_000, 3_000
_MOST_FOR_ANY_ORDER, _MOST_TO_REORDER = 4, 12


class Figures(NamedTuple):
    """The summary statistics of one input."""

    mean: float
    deviation: float
    low: float
    first_quartile: float
    median: float
    third_quartile: float
    high: float


class ColumnStats:
    """The table's own statistics, which stand in for those of the owner's training rows."""

    def __init__(self, table: pd.DataFrame, ignored: Collection[str] | None = None) -> None:
        self.table, self._ignored = table, ignored
        self.spellings = spellings_in(table)
        self.stored_codes = {
            name: codes
            for name, codes in codes_in(table).items()
            if name in table and not pd.api.types.is_numeric_dtype(table[name])
        }
        """For each column of value labels, the code behind each label."""
        self._rows = table.sample(_MOST_ROWS, random_state=0) if len(table) > _MOST_ROWS else table
        self._codings: dict[Any, Any] = {}
        self._dates = {name for name, dtype in table.dtypes.items() if dtype.kind in "Mm"}
        self._pinned: dict[tuple[Feed, str], bool] = {}
        self._lines: dict[tuple[Feed, str], list[tuple[float, float]]] = {}
        self.landmarks: Mapping[int, Landmarks] = {}
        """What the model has kept of each input, by which a scaling can be made exact."""

    @cached_property
    def ignored(self) -> Collection[str]:
        """Identifiers, dates and the like, which a model is unlikely to have been given."""
        if self._ignored is not None:
            return self._ignored
        return {p.column.name for p in propose_columns(self.table) if p.column.kind is Kind.IGNORED}

    @memoised
    def counts(self, column: Any) -> dict[Value, int]:
        """How often each value stands in the column, the commonest first."""
        counts = self.table[column].value_counts()
        pairs = zip(counts.index.tolist(), counts.tolist(), strict=True)
        return {plain(value): count for value, count in pairs if count}

    @memoised
    def is_text(self, column: Any) -> bool:
        """Return whether the column holds words. Dates, and "None" among numbers, are none."""
        return column not in self._dates and is_text(self.table[column], "None")

    def gives_numbers(self, feed: Feed) -> bool:
        """Whether the feed's column is numbers, as it is or once it is coded."""
        return bool(feed.codes or feed.indicator) or self.is_number(feed.column)

    def stored_numbers(self, column: Any) -> dict[Value, float]:
        """The codes behind the column's value labels in rising order, if they are numbers."""
        codes = {v: meaning(code) for v, code in self.stored_codes.get(column, {}).items()}
        numbers = {v: float(code) for v, code in codes.items() if not isinstance(code, str)}
        if len(numbers) < len(codes):
            return {}
        return dict(sorted(numbers.items(), key=lambda pair: pair[1]))

    def stored_texts(self, column: Any) -> AsRead | None:
        """The step from the column's value labels to its codes, if those are text such as "F"."""
        codes = self.stored_codes.get(column, {})
        is_text = any(isinstance(code, str) for code in codes.values())
        return AsRead(dict(codes.items())) if is_text else None

    def rules(self, column: Any) -> tuple[str, ...]:
        """The usual ways to code the column, the likeliest first."""
        return (*STORED_RULES, *RULES) if self.stored_numbers(column) else RULES

    def is_number(self, column: Any) -> bool:
        """Return whether the column holds neither words nor dates."""
        return column not in self._dates and not self.is_text(column)

    @memoised
    def size(self, column: Any) -> int:
        """The number of its distinct values, as far as the first rows show."""
        return int(self.table[column].iloc[:5_000].nunique())

    @memoised
    def has_gaps(self, column: Any) -> bool:
        """Whether it has empty cells. Among numbers, the text "None" is one too."""
        cells = self.table[column]
        is_mixed = not (pd.api.types.is_numeric_dtype(cells) or self.is_text(column))
        return bool(cells.hasnans or (is_mixed and "None" in self.counts(column)))

    def mark_among(self, known: Sequence[Value | None], column: Any) -> Value | None:
        """Which of a saved encoder's categories stands for the column's empty cells, if any."""
        if None in known:
            return None
        vocabulary = Vocabulary(value for value in known if value is not None)
        return vocabulary.missing_mark(self.counts(column), or_word=self.has_gaps(column))

    @memoised
    def gap_text(self, column: Any) -> str | None:
        """Text such as "?" that Trepan reads as an empty cell, and `pandas.read_csv` does not."""
        as_read = self.as_read(column) if self.has_gaps(column) else None
        text = as_read and as_read.values.get(None)
        return text if isinstance(text, str) and self.is_text(column) else None

    def numbers(self, feed: Feed) -> NDArray[np.float64]:
        """The input's values before any scaling, without the empty ones."""
        numbers = replace(feed, scale=None).numbers(self._rows[feed.column], self._codings)
        numbers = np.asarray(numbers, np.float64)
        numbers = numbers[np.isfinite(numbers)]
        return numbers if len(numbers) else np.zeros(1)

    def values(self, feed: Feed) -> NDArray[np.float64]:
        """The distinct ones among `numbers`, in rising order."""
        return self._values(_unplaced(feed))

    def figures(self, feed: Feed) -> Figures:
        """Return the mean, deviation and quartiles of the input before any scaling."""
        return self._figures(_unplaced(feed))

    @memoised
    def _values(self, feed: Feed) -> NDArray[np.float64]:
        return np.unique(self.numbers(feed))

    @memoised
    def _figures(self, feed: Feed) -> Figures:
        numbers = self.numbers(feed)
        quartiles = np.percentile(numbers, (0, 25, 50, 75, 100)).tolist()
        return Figures(float(numbers.mean()), float(numbers.std()), *quartiles)

    @memoised
    def scaled(self, feed: Feed, method: str | None, source: str = RECONSTRUCTED) -> Feed:
        """Return `feed` as that scaler would scale it, had it been fitted on the table."""
        scale = self.scales(feed, method, source)[0] if method else None
        return feed if scale == feed.scale else replace(feed, scale=scale)

    def scales(self, feed: Feed, method: str, source: str = RECONSTRUCTED) -> list[Scaling]:
        """Return a scaler's likely figures, best first. It seldom saw just the table's rows."""
        key = replace(feed, scale=None), method
        if key not in self._lines:
            lines, values = [self._centre_and_spread(feed, method)], self.values(feed)
            if method == "min-max" and len(values) > 10:
                # Their extremes may have been kept out of the training.
                ends = product(values[:2].tolist(), values[:-4:-1].tolist())
                lines = [(low, high - low) for low, high in ends]
            # Among very many values any landmark fits, and the table's own figures are close.
            marks = self.landmarks.get(feed.position) if len(values) < _MOST_TO_PIN else None
            pinned: list[tuple[float, float]] = []
            if marks and method == "min-max":
                for line in lines:
                    pinned += marks.matching_scalings(values, *line, exactly=True)
            if marks and not pinned:
                pinned = marks.matching_scalings(values, *lines[0])
            self._lines[key], self._pinned[key] = pinned or lines, bool(pinned)
        if method == "min-max":
            return [Scaling(method, source, 0, 1, 1 / s, -c * (1 / s)) for c, s in self._lines[key]]
        return [Scaling(method, source, *line) for line in self._lines[key]]

    def is_pinned(self, feed: Feed) -> bool:
        """Whether the model's own traces gave the figures of the feed's scaling."""
        return bool(feed.scale and self._pinned.get((replace(feed, scale=None), feed.scale.method)))

    def _centre_and_spread(self, feed: Feed, method: str) -> tuple[float, float]:
        own = self.figures(feed)
        if method == "min-max":
            return own.low, own.high - own.low or 1
        if method == "robust":
            return own.median, own.third_quartile - own.first_quartile or 1
        return own.mean, own.deviation or 1

    def changed(self, feed: Feed, **steps: Any) -> Feed:
        """Return `feed` with other steps. A scaling from the table's figures follows them."""
        feed, scale = replace(feed, **steps), feed.scale
        is_own = scale and scale.source in (RECONSTRUCTED, SET_BY_USER) and scale.method in SCALINGS
        return self.scaled(feed, scale.method, scale.source) if scale and is_own else feed

    def is_foreign_to_scale(self, feed: Feed) -> bool:
        """Whether the feed's scaling was plainly fitted on numbers in other units."""
        return bool(
            feed.scale and Landmarks.of_scale(feed.scale).are_foreign(self.numbers(feed)[:5_000])
        )

    def distance(self, feed: Feed, scale: Scaling) -> float:
        """How far a saved scaler's figures lie from the column's own. Near 0 if it saw these."""
        method = scale.method if scale.method in SCALINGS else "standard"
        centre, spread = self._centre_and_spread(feed, method)
        shift = (centre - scale.centre) / scale.spread if method == scale.method else 0
        return math.log1p(abs(shift) + abs(math.log(abs(spread / scale.spread))))

    def fills(self, feed: Feed, source: str = RECONSTRUCTED) -> list[Fill]:
        """Return the usual fillings of the column's empty cells, the likeliest first."""
        commonest = next(iter(self.counts(feed.column)), 0)
        if self.is_text(feed.column) or feed.indicator:
            return [Fill(commonest, source, method="commonest")]
        own = self.figures(replace(feed, fill=None, log=None, codes=None))
        figures = {"median": own.median, "mean": own.mean, "": 0.0, "commonest": meaning(commonest)}
        return [
            Fill(float(value), source, method=method)
            for method, value in figures.items()
            if not isinstance(value, str)
        ]

    def logs(self, feed: Feed, source: str = RECONSTRUCTED) -> list[Log]:
        """Return the logarithms that the input's values allow: of x + 1, and of x."""
        if feed.indicator or feed.codes:
            return []
        low = self.figures(replace(feed, log=None)).low
        return [Log(plus, source) for plus in (1.0, 0.0) if low >= 0 and low + plus > 0]

    def codes(
        self,
        feed: Feed,
        method: str,
        source: str = RECONSTRUCTED,
        rates: Mapping[Any, float] | None = None,
    ) -> Codes:
        """Return codes for the column by one of its `rules`, or in the order of `rates`."""
        if method in STORED_RULES:
            stored = self.stored_numbers(feed.column)
            if method == STORED_ORDER:
                held = (value for value in stored if value in self.counts(feed.column))
                stored = {value: float(at) for at, value in enumerate(held)}
            is_coded = method == STORED_ORDER and not feed.fill and self.has_gaps(feed.column)
            gap = [(None, -1.0)] if is_coded else []
            return Codes((*stored.items(), *gap), source, method)
        values: list[Value | None] = [*in_order(self.counts(feed.column))]
        if rates:
            values.sort(key=lambda value: rates.get(value, 0.0))
        elif method == FREQUENCY:
            values = [*self.counts(feed.column)]
        elif method == APPEARANCE:
            values = [*distinct(self.table[feed.column])]
        if feed.fill and "None" in values:
            values.remove("None")
        if (
            not (feed.fill or rates)
            and method == ALPHABETICAL
            and (mark := self.gap_text(feed.column))
        ):
            values.insert(sum(str(value) < mark.strip() for value in values), None)
        pairs: list[tuple[Value | None, float]] = [
            (value, float(code)) for code, value in enumerate(values)
        ]
        if self.has_gaps(feed.column) and not feed.fill and None not in values:
            pairs.append((None, -1.0 if method == APPEARANCE else float(len(pairs))))
        other = dict(pairs).get(next(iter(self.counts(feed.column)), None))
        return Codes(tuple(pairs), source, method, other, is_rank=not self.is_text(feed.column))

    def other_codes(self, feed: Feed, *, nearest: bool) -> Iterator[Codes]:
        """The rules, and for a few categories, orders that lie near the present one."""
        assert feed.codes
        rules = [self.codes(feed, method) for method in self.rules(feed.column)]
        yield from rules
        pairs, known = feed.codes.pairs, {frozenset(rule.pairs) for rule in rules}
        values, numbers = [value for value, _ in pairs], [code for _, code in pairs]
        if len(pairs) > _MOST_TO_REORDER or feed.codes.is_rank:
            return
        others = [list(zip(order, numbers, strict=True)) for order in _orders(values, nearest)]
        low = min(code for value, code in pairs if value is not None)
        others.append([(value, code + (-1 if low else 1)) for value, code in pairs])
        if None in values:
            filled = sorted((pair for pair in pairs if pair[0] is not None), key=lambda p: p[1])
            closed = [(value, low + at) for at, (value, _) in enumerate(filled)]
            others += [closed, [*closed, (None, -1.0)], [*closed, (None, 0.0)]]
        commonest = next(iter(self.counts(feed.column)))
        for other in others:
            if frozenset(other) not in known:
                ordered = tuple(sorted(other, key=lambda pair: pair[1]))
                yield Codes(ordered, RECONSTRUCTED, other=dict(other).get(commonest))

    def is_mixed(self, feed: Feed) -> bool:
        """Whether the file spells one value in several ways, which the model may tell apart."""
        written = [text for _, text in (self.spellings or {}).get(str(feed.column), ())]
        values = {value for value, _ in (self.spellings or {}).get(str(feed.column), ())}
        known = feed.input.categories
        if known is not None:
            return len(set(written) & set(known)) > len(values)
        return len(written) > len(values) and feed.input.takes in ("any", "object")

    def as_read(self, column: Any, rank: int = 0) -> AsRead | None:
        """What `pandas.read_csv` gives for the column, if that is not what the table holds.

        Of several spellings of one value, `rank` 0 takes the commonest and -1 the rarest.
        """
        if self.spellings is None:
            return None
        written: dict[Value | None, list[str]] = {}
        for value, text in self.spellings.get(str(column), ()):
            written.setdefault(value, []).append(text)
        is_numbers = pd.api.types.is_numeric_dtype(self.table[column])
        values: list[Any] = [] if is_numbers else [*self.table[column].dropna().unique()]
        if not all(isinstance(value, str) for value in values) or not (values or written):
            return None
        if self.table[column].hasnans:
            values.append(None)
        texts = [written.get(value, [value or ""])[rank] for value in values]
        file = pd.DataFrame({"cells": texts, "filler": 0}).to_csv(index=False)
        read = pd.read_csv(io.StringIO(file), low_memory=False)["cells"].tolist()
        pairs = zip(values, (None if pd.isna(each) else each for each in read), strict=True)
        changes = {value: theirs for value, theirs in pairs if value != theirs}
        return AsRead(changes, as_text=is_numbers, rank=rank) if changes else None


def _orders(values: Sequence[Any], nearest: bool) -> Iterator[Sequence[Any]]:
    if len(values) <= (3 if nearest else _MOST_FOR_ANY_ORDER):
        yield from permutations(values)
        return
    yield values[::-1]
    for first, second in combinations(range(len(values)), 2):
        if second > first + 1 and (nearest or len(values) > 2 * _MOST_FOR_ANY_ORDER):
            continue
        swapped, moved = list(values), list(values)
        swapped[first], swapped[second] = swapped[second], swapped[first]
        moved.insert(first, moved.pop(second))
        yield from (swapped, moved)


def _unplaced(feed: Feed) -> Feed:
    """The feed with only what decides its unscaled values, so that its figures are shared."""
    return replace(feed, scale=None, position=0, source="", name=None)
