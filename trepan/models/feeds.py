"""How one of the model's inputs is made from a column of the table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.child.wire import Cells
from trepan.models.model import Value
from trepan.models.signature import Input, Takes
from trepan.models.values import Vocabulary, coded, meaning, spelt


@dataclass(frozen=True)
class Indicator:
    """A `get_dummies` column: 1 where the table's cell is `value`, or is empty if that is None."""

    value: Value | None
    also: Value | None = None
    """Text that stood for an empty cell in training."""


@dataclass(frozen=True)
class Feed:
    input: Input
    position: int
    column: str | None
    """None until a column has been found or chosen."""
    indicator: Indicator | None = None
    missing_as: Value | None = None
    """The category, such as "?", under which the model knows an empty cell."""

    @property
    def title(self) -> str:
        """The model's name for the input."""
        return self.input.name or f"input {self.position + 1}"

    @property
    def source(self) -> str:
        """What the input is given, in the table's words."""
        if self.indicator is None:
            return self.column or ""
        value = self.indicator.value
        return f"{self.column} is {'missing' if value is None else spelt(value)}"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.input.categories or ())

    def takes_as_empty(self, value: Value) -> bool:
        """Whether this is the text "None", which pandas read as an empty cell for the training."""
        knows_missing = self.input.knows_missing or self.missing_as == "nan"
        known = self.vocabulary
        return value == "None" and knows_missing and bool(known.known) and known.find(value) is None

    def cells(self, column: pd.Series[Any], codings: dict[Any, Any]) -> Cells:
        """The input for these rows. `codings` lets the indicators of one column share work."""
        if self.indicator is not None:
            if column.name not in codings:
                codings[column.name] = coded(column)
            flags = _indicate(self.indicator, *codings[column.name])
            if self.input.takes in (Takes.ANY, Takes.NUMBER):
                return Cells(flags)
            column = pd.Series(flags, name=column.name)
        takes = self.input.takes
        if takes in (Takes.NUMBER, Takes.INTEGER):
            return Cells(self._numbers(column))
        # True, False and gaps make an object column wherever pandas reads them from a file.
        gappy_truth = pd.api.types.is_bool_dtype(column) and column.hasnans
        if takes == Takes.ANY and pd.api.types.is_numeric_dtype(column) and not gappy_truth:
            return Cells(self._numbers(column))
        if takes == Takes.ANY and column.dtype.kind in "Mm" and isinstance(column.dtype, np.dtype):
            return Cells(column.to_numpy())
        return self._categories(*coded(column))

    def _categories(self, codes: NDArray[Any], values: list[Value]) -> Cells:
        known = self.vocabulary.known
        if "None" in values and self.takes_as_empty("None"):
            codes = np.where(codes == values.index("None"), -1, codes)
        places = (
            [self.vocabulary.find(value) for value in values] if known else [None] * len(values)
        )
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

    def _numbers(self, column: pd.Series[Any]) -> NDArray[Any]:
        if pd.api.types.is_numeric_dtype(column):
            # pandas' own number types hold a gap as NA, which no NumPy array can.
            masked = not isinstance(column.dtype, np.dtype) and column.hasnans
            numbers = column.to_numpy(np.float64, na_value=np.nan) if masked else column.to_numpy()
        else:
            codes, values = coded(column)
            meanings = [meaning(value) for value in values]
            if words := [each for each in meanings if isinstance(each, str)]:
                raise TrepanError(
                    f'The model takes numbers for "{self.title}", and the column "{column.name}" '
                    f'holds text such as "{words[0]}". Use the table as it was coded for training, '
                    "or a model saved as a pipeline together with its encoders."
                )
            numbers = np.array([*meanings, np.nan], dtype=np.float64)[codes]
        if self.input.takes != Takes.INTEGER:
            return numbers
        if numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
            raise TrepanError(
                f'The model takes whole numbers for "{self.title}", and the column "{column.name}" '
                "has empty cells. Fill them in, or export the model with a float input."
            )
        # Rounding is for made-up rows. Fractions in the real table are refused by the matching.
        return (numbers.round() if numbers.dtype.kind == "f" else numbers).astype(np.int64)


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
