"""A column of recorded answers, which stands in for a model that is not at hand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

from trepan.errors import TrepanError
from trepan.tree.conditions import Value, value_text
from trepan.wording import quoted

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

NEEDS_QUESTIONS = "It needs a model that can be asked, and a column of answers cannot be."
DECISIONS, NUMBERS = ANSWER_KINDS = ("decisions", "numbers")


@dataclass(frozen=True)
class AnswersChoice:
    """What the user has said about a column of answers."""

    column: str
    kind: str | None = None
    """One of `ANSWER_KINDS`. With None, the column's values decide, once."""
    let_in: tuple[str, ...] = ()
    """Columns that the tree may test although they give the answer away."""
    leaks: tuple[tuple[str, str], ...] | None = field(default=None, compare=False)
    """Those that give it away and why, as a project stores them. With None they are looked for."""


@dataclass(frozen=True)
class RecordedAnswers:
    """An `Estimator` that reads each row's answer from the row, so it knows no made-up one.

    The answer is among its `columns`, so rows that differ in nothing else keep their own.
    """

    choice: AnswersChoice = field(compare=False)
    columns: list[str]
    """Those that a tree may test, and last the answers."""
    gives_number: bool
    leaks: Mapping[str, str] = field(compare=False)
    """Why each column gives the answer away, whether it is left out or let in."""
    notices: list[str] = field(compare=False)
    categorical_columns: list[str] = field(default_factory=list)

    description = "Recorded answers"
    unreadable = NEEDS_QUESTIONS
    classes: tuple[Value, ...] = ()
    has_probabilities = False

    @property
    def left_out(self) -> dict[str, str]:
        """The leaks that the tree may not test, each with its reason."""
        return {name: reason for name, reason in self.leaks.items() if name not in self.columns}

    def check_has_inputs(self) -> None:
        """Refuse if every column that a tree could test is left out."""
        if len(self.columns) == 1:
            raise TrepanError(
                f"Every other column seems to give the answer away: {quoted(self.left_out)}. Let "
                "in those that the answers were really based on."
            )

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Return each row's recorded answer. Every row must have one: see `has_answer`."""
        cells = cleaned(frame[self.choice.column])
        if self.gives_number:
            return cells.to_numpy(float)
        if cells.dtype.kind == "f":
            # A class is text or a whole number.
            cells = cells.map(lambda each: int(each) if each.is_integer() else value_text(each))
        return cells.to_numpy()

    def probabilities(self, frame: pd.DataFrame) -> NoReturn:
        """Refuse, as there are none."""
        raise TrepanError(NEEDS_QUESTIONS)

    def readout(self) -> NoReturn:
        """Refuse, as there are no weights."""
        raise TrepanError(NEEDS_QUESTIONS)


def cleaned(cells: pd.Series[Any]) -> pd.Series[Any]:
    """Return answers without blanks around them. Blank and infinite ones become missing."""
    if cells.dtype.kind == "f":
        return cells.where(cells.abs() < float("inf"))
    if cells.dtype.kind in "iub":
        return cells
    values = cells.dropna().unique()
    return cells.astype(object).map(
        {v: v.strip() or None if isinstance(v, str) else v for v in values}
    )


def has_answer(cells: pd.Series[Any]) -> NDArray[Any]:
    """Return whether each cell holds an answer."""
    return cleaned(cells).notna().to_numpy()
