"""Which columns matter, and what one of them does."""

from dataclasses import dataclass

from trepan.evaluation.shares import percent
from trepan.explain.results.wording import Score, cell_text, column_text, held_text, points
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.wording import counted


@dataclass(frozen=True)
class ColumnImportance:
    column: str
    value: float
    error: float
    in_tree: bool


@dataclass(frozen=True)
class Importance:
    columns: tuple[ColumnImportance, ...]
    """Those that the model is given and that are not ignored, the most important first."""
    against_labels: bool
    """Whether a value is the fall in the share correct, or the share of answers that change."""
    rows_used: int
    shuffles: int
    ignored: tuple[str, ...]

    def sentence(self, names: Names) -> str:
        first, rows = self.columns[0], counted(self.rows_used, "row")
        ending = held_text(self.ignored, names)
        if first.value <= first.error:
            what = "makes the model less correct" if self.against_labels else "changes its answers"
            return f"On {rows}, no column clearly {what} when shuffled on its own{ending}"
        name, rival = column_text(first.column, names), ""
        for second in self.columns[1:2]:
            if first.value - second.value < (first.error**2 + second.error**2) ** 0.5:
                rival = f", though {column_text(second.column, names)} is too close to tell apart"
        effect = (
            f"lowers the share correct by {points(first.value, first.error)}"
            if self.against_labels
            else f"changes {percent(first.value)} of the model's answers (± {points(first.error)})"
        )
        return f"{name} matters most{rival}: on {rows}, shuffling it {effect}{ending}"


@dataclass(frozen=True)
class Point:
    cell: Value | None
    """The value that every row was given. None is an empty cell."""
    value: float
    error: float


@dataclass(frozen=True)
class Dependence:
    column: str
    score: Score
    curve: tuple[Point, ...]
    """A number column's values, rising."""
    bars: tuple[Point, ...]
    """Categories, special values and the empty cell, the commonest first."""
    individual: tuple[tuple[float, ...], ...]
    """For up to 100 random rows, the score at each point of `curve` and then of `bars`."""
    individual_range: float
    """The mean, over the rows used, of a row's highest score less its lowest."""
    thresholds: tuple[float, ...]
    """The tree's, on this column."""
    values_left_out: int
    """Categories too rare to get a bar."""
    rows_used: int

    def sentence(self, names: Names) -> str:
        name, score = column_text(self.column, names), self.score.text(names)
        rows = counted(self.rows_used, "row")
        if self.individual_range < 0.0005:
            return f"No value of {name} that was tried moves the {score} over {rows}."
        tried = sorted((*self.curve, *self.bars), key=lambda point: point.value)
        low, high = tried[0], tried[-1]
        ending = ""
        if self.individual_range > 1.5 * (high.value - low.value) + 0.01:
            ending = (
                f"; single rows move by {points(self.individual_range)} on average, in different "
                "ways, which the average hides"
            )
        if self.values_left_out:
            ending += f"; {counted(self.values_left_out, 'rarer value')} went untried"
        return (
            f"With {name} set alike in {rows}, the average {score} runs from "
            f"{percent(low.value)} at {cell_text(low.cell)} to {percent(high.value)} at "
            f"{cell_text(high.cell)} (± {points(max(low.error, high.error))}){ending}."
        )
