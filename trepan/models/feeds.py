"""How one of the model's inputs is made from a column of the table, step by step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.child.wire import Cells
from trepan.models.signature import Input, Takes
from trepan.models.values import Vocabulary, coded, distinct, meaning, spelt
from trepan.tree.conditions import Value

# The sources of a step, besides the name of the file that holds it.
NAMES = "by name"
POSITION = "by position"
RECONSTRUCTED = "reconstructed"
SET_BY_USER = "set by you"

MOST_CODES_STORED = 50
"""More categories may be people's names, which a project should not list."""
MOST_CODES_SHOWN = 12
"""The same for a report."""
MOST_DUMMIES = 60
"""The most one-hot inputs of a column that are reconstructed, and that a project lists."""


@dataclass(frozen=True)
class AsRead:
    """The cells as `pandas.read_csv` gives them, for a model whose own code looks at them."""

    values: Mapping[Value | None, Value | None] = field(compare=False, default_factory=dict)
    """What each of the table's values is there, where that differs. None is an empty cell."""
    as_text: bool = False
    """A mark such as "?" has made text of a column of numbers."""
    rank: int = 0
    """Which of a value's several spellings it takes: 0 for the commonest."""
    source: str = field(default="pandas.read_csv", init=False)

    def __str__(self) -> str:
        return "as written in the file"


@dataclass(frozen=True)
class Fill:
    """A filling: puts `value` where the cell is `gap`. For both, None is an empty cell."""

    value: Value | None
    source: str
    gap: float | None = None
    method: str = ""
    """Such as "mean", where the value is a statistic of the column."""

    def __str__(self) -> str:
        if self.value is None:
            return f"{spelt(self.gap or 0)} counts as empty"
        value = f"{self.value:.6g}" if isinstance(self.value, float) else self.value
        gap = "empty" if self.gap is None else spelt(self.gap)
        return f"{gap} as {f'the {self.method}, ' if self.method else ''}{value}"


@dataclass(frozen=True)
class Codes:
    """A number for each category, and under None for an empty cell."""

    pairs: tuple[tuple[Value | None, float], ...]
    source: str
    method: str = ""
    """The rule that gave the order, if any."""
    other: float | None = None
    """The code of a category that has none of its own. Without one, it goes as an empty cell."""
    is_rank: bool = False
    """The column holds numbers, so one between two known ones gets the code of the lower."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The categories that have a code, for looking up by the table's spelling."""
        return Vocabulary(value for value, _ in self.pairs if value is not None)

    def of(self, values: list[Value]) -> list[float | None]:
        """The code of each value, and last that of an empty cell."""
        known = [code for value, code in self.pairs if value is not None]
        empty = next((code for value, code in self.pairs if value is None), None)
        # pandas reads the text "None" as an empty cell.
        unknown = [empty if v == "None" and empty is not None else self.other for v in values]
        if self.is_rank:
            ranks = np.searchsorted(np.array(self.vocabulary.known), np.array(values), "right")
            return [*(known[max(rank - 1, 0)] for rank in ranks.tolist()), empty]
        places = zip(map(self.vocabulary.find, values), unknown, strict=True)
        return [*(other if at is None else known[at] for at, other in places), empty]

    def __str__(self) -> str:
        if len(self.pairs) > MOST_CODES_SHOWN:
            return f"a code for each of {len(self.pairs):,} values"
        pairs = sorted(self.pairs, key=lambda pair: pair[1])
        return ", ".join(f"{'empty' if v is None else spelt(v)} = {spelt(n)}" for v, n in pairs)


@dataclass(frozen=True)
class Indicator:
    """A one-hot input: 1 where the table's cell is `value`, or is empty if that is None."""

    value: Value | None
    also: Value | None = None
    """Text that stood for an empty cell in training."""
    source: str = NAMES

    def __str__(self) -> str:
        return f"1 where it is {'empty' if self.value is None else spelt(self.value)}"


@dataclass(frozen=True)
class Log:
    """The logarithm of the value and `plus`."""

    plus: float
    source: str

    def __str__(self) -> str:
        return "logarithm" + (f" of {spelt(self.plus)} more" if self.plus else "")


@dataclass(frozen=True)
class Scaling:
    """A scaling, as (x - subtract) / divide * multiply + add: each scaler's exact arithmetic."""

    method: str
    source: str
    subtract: float = 0.0
    divide: float = 1.0
    multiply: float = 1.0
    add: float = 0.0

    @property
    def spread(self) -> float:
        """The divisor, when the scaling is written as (x - centre) / spread."""
        return self.divide / self.multiply

    @property
    def centre(self) -> float:
        """The value that is scaled to 0."""
        return self.subtract - self.add * self.spread

    def __str__(self) -> str:
        sign = "+" if self.centre < 0 else "−"
        return f"{self.method}: (x {sign} {abs(self.centre):.6g}) / {self.spread:.6g}"


Step = AsRead | Fill | Codes | Indicator | Log | Scaling
STEPS = ("as_read", "fill", "codes", "indicator", "log", "scale")
"""The fields of a feed that hold its steps, in the order in which they act."""


@dataclass(frozen=True)
class Feed:
    """One input of the model, the column that it comes from, and the steps between the two."""

    input: Input = field(compare=False)
    position: int
    column: str | None
    """None until a column has been found or chosen."""
    source: str = NAMES
    """How the column was found."""
    name: str | None = None
    """The input's name in a companion file, where the model has none."""
    as_read: AsRead | None = None
    fill: Fill | None = None
    codes: Codes | None = None
    indicator: Indicator | None = None
    log: Log | None = None
    scale: Scaling | None = None
    missing_as: Value | None = field(default=None, compare=False)
    """The category, such as "?", under which the model knows an empty cell."""

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since a search looks each feed up thousands of times."""
        return hash((self.position, self.column, *self.steps))

    @property
    def title(self) -> str:
        """The model's name for the input."""
        return self.input.name or self.name or f"input {self.position + 1}"

    @property
    def steps(self) -> list[Step]:
        """The steps that it has, in the order in which they act."""
        return [step for name in STEPS if (step := getattr(self, name))]

    @property
    def sources(self) -> list[str]:
        """Where its column and its steps come from, each once: a file, or `RECONSTRUCTED`."""
        return list(dict.fromkeys([self.source, *(step.source for step in self.steps)]))

    @property
    def takes_numbers(self) -> bool:
        """Whether the model has no encoder of its own for this input, and needs a number."""
        return self.input.takes in (Takes.NUMBER, Takes.INTEGER)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The categories that the model's own encoder knows for this input, if any."""
        return Vocabulary(self.input.categories or ())

    def takes_as_empty(self, value: Value) -> bool:
        """Whether this is the text "None", which pandas read as an empty cell for the training."""
        knows_missing = self.input.knows_missing or self.missing_as == "nan"
        known = self.vocabulary
        return value == "None" and knows_missing and bool(known.known) and known.find(value) is None

    def unseen(self, rows: pd.DataFrame) -> list[Value]:
        """The column's values in these rows that the model's own encoder never met."""
        if self.indicator or self.codes or self.as_read or self.input.categories is None:
            return []
        new = (v for v in distinct(rows[self.column]) if self.vocabulary.find(v) is None)
        return [value for value in new if not self.takes_as_empty(value)]

    def cells(self, column: pd.Series[Any], codings: dict[Any, Any]) -> Cells:
        """The input for these rows. `codings` lets the inputs from one column share work."""
        takes = self.input.takes
        if self.indicator or self.codes or self.log or self.scale or self.takes_numbers:
            numbers = self.numbers(column, codings)
            if takes in (Takes.ANY, Takes.NUMBER, Takes.INTEGER):
                return Cells(self._whole(numbers) if takes == Takes.INTEGER else numbers)
            return self._categories(*coded(pd.Series(numbers)))
        if self.as_read and self.input.categories:
            codes, values = self._coded(column, codings)
            return self._categories(codes, [self.as_read.values.get(v) or v for v in values])
        if self.as_read:
            return _as_read(self.as_read, *self._coded(column, codings))
        # True, False and gaps make an object column wherever pandas reads them from a file.
        gappy_truth = pd.api.types.is_bool_dtype(column) and column.hasnans
        if takes == Takes.ANY and pd.api.types.is_numeric_dtype(column) and not gappy_truth:
            return Cells(self.numbers(column, codings))
        if takes == Takes.ANY and column.dtype.kind in "Mm" and isinstance(column.dtype, np.dtype):
            return Cells(column.to_numpy())
        return self._categories(*self._coded(column, codings))

    def numbers(self, column: pd.Series[Any], codings: dict[Any, Any]) -> NDArray[Any]:
        """The input for these rows, where it is a number."""
        numbers: NDArray[Any]
        if self.indicator:
            numbers = _indicate(self.indicator, *self._coded(column, codings))
        elif self.codes:
            codes, values = self._coded(column, codings)
            numbers = np.array(self.codes.of(values), np.float64)[codes]
        else:
            numbers = self._plain_numbers(column)
            if fill := self.fill:
                gaps = np.isnan(numbers) if fill.gap is None else numbers == fill.gap
                numbers = np.where(gaps, np.nan if fill.value is None else fill.value, numbers)
        if self.log:
            # A made-up row, or a later one, may lie below every value of the training.
            numbers = np.log(np.maximum(numbers + self.log.plus, 1e-12))
        if scale := self.scale:
            numbers = (numbers - scale.subtract) / scale.divide * scale.multiply + scale.add
        return numbers

    def _coded(
        self, column: pd.Series[Any], codings: dict[Any, Any]
    ) -> tuple[NDArray[Any], list[Value]]:
        if column.name not in codings:
            codings[column.name] = coded(column)
        codes, values = codings[column.name]
        if not self.fill or self.fill.value is None:
            return codes, values
        # pandas reads the text "None" as an empty cell, so it was filled too.
        gaps = (codes < 0) | (codes == (values.index("None") if "None" in values else -1))
        return np.where(gaps, len(values), codes), [*values, self.fill.value]

    def _categories(self, codes: NDArray[Any], values: list[Value]) -> Cells:
        known = self.vocabulary.known
        if "None" in values and self.takes_as_empty("None"):
            codes = np.where(codes == values.index("None"), -1, codes)
        places = [self.vocabulary.find(value) if known else None for value in values]
        if self.input.takes == Takes.CATEGORY:
            gap = None if self.missing_as is None else self.vocabulary.find(self.missing_as)
            order = np.array([-1 if at is None else at for at in [*places, gap]], dtype=np.int32)
            return Cells(order[codes], list(known))
        # An encoder cannot sort a column that mixes text with numbers.
        as_text = self.input.takes == Takes.TEXT or any(isinstance(each, str) for each in known[:1])
        values = [
            known[at] if at is not None else spelt(value) if as_text else value
            for value, at in zip(values, places, strict=True)
        ]
        if self.missing_as is not None or self.input.missing_is_none:
            return Cells(np.where(codes < 0, len(values), codes), [*values, self.missing_as])
        return Cells(codes, values)

    def _plain_numbers(self, column: pd.Series[Any]) -> NDArray[Any]:
        if pd.api.types.is_numeric_dtype(column):
            # pandas' own number types hold a gap as NA, which no NumPy array can.
            masked = not isinstance(column.dtype, np.dtype) and column.hasnans
            return column.to_numpy(np.float64, na_value=np.nan) if masked else column.to_numpy()
        codes, values = coded(column)
        meanings = [np.nan if value == "None" else meaning(value) for value in values]
        if words := [each for each in meanings if isinstance(each, str)]:
            raise TrepanError(
                f'The model takes numbers for "{self.title}", and the column "{column.name}" '
                f'holds text such as "{words[0]}". Give the file with its encoders as a '
                "companion, or use the table as it was coded for training."
            )
        return np.array([*meanings, np.nan], dtype=np.float64).take(codes)

    def _whole(self, numbers: NDArray[Any]) -> NDArray[np.int64]:
        if numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
            raise TrepanError(
                f'The model takes whole numbers for "{self.title}", and the column "{self.column}" '
                "has empty cells. Fill them in, or export the model with a float input."
            )
        # Rounding is for made-up rows. Fractions in the real table are refused beforehand.
        return (numbers.round() if numbers.dtype.kind == "f" else numbers).astype(np.int64)


def with_feeds(layout: Iterable[Feed], changed: Iterable[Feed]) -> tuple[Feed, ...]:
    """Return `layout` with each of the `changed` feeds at its position."""
    by_position = {feed.position: feed for feed in changed}
    return tuple(by_position.get(feed.position, feed) for feed in layout)


def is_inferred(feeds: Iterable[Feed]) -> bool:
    """Return whether anything in the feeds was reconstructed."""
    return any(RECONSTRUCTED in feed.sources for feed in feeds)


def is_scaled(feeds: Iterable[Feed]) -> bool:
    """Return whether any of the feeds is scaled."""
    return any(feed.scale for feed in feeds)


def _as_read(step: AsRead, codes: NDArray[Any], values: list[Value]) -> Cells:
    read = [step.values.get(value, spelt(value) if step.as_text else value) for value in values]
    read.append(step.values.get(None))
    if not any(isinstance(value, str) for value in read):
        used = read if (codes < 0).any() else read[:-1]
        return Cells(np.array([np.nan if value is None else value for value in used])[codes])
    places = np.array([-1 if value is None else at for at, value in enumerate(read)])
    return Cells(places[codes], read)


def _indicate(indicator: Indicator, codes: NDArray[Any], values: list[Value]) -> NDArray[np.uint8]:
    wanted = indicator.value
    if wanted is None:
        empty = [value == indicator.also for value in values]
        return np.array([*empty, True], dtype=np.uint8).take(codes)
    # Later rows may hold as text what the table held as numbers, or the other way round.
    hits = [
        value == wanted
        if isinstance(value, str) == isinstance(wanted, str)
        else meaning(value) == meaning(wanted)
        for value in values
    ]
    return np.array([*hits, False], dtype=np.uint8).take(codes)
