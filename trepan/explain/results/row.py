"""Why the model answers one row as it does."""

from dataclasses import dataclass

from trepan.evaluation.shares import Share, percent
from trepan.explain.results.wording import (
    Score,
    cell_text,
    class_text,
    column_text,
    held_text,
    points,
    rule_text,
    share_text,
)
from trepan.tree.conditions import Condition, Value, value_text
from trepan.tree.names import Names
from trepan.wording import counted

LEAST_PRECISION = 0.95
_POOR_FIT = 0.5


@dataclass(frozen=True)
class Contribution:
    column: str
    cell: Value | None
    value: float
    error: float


@dataclass(frozen=True)
class Shapley:
    score: Score
    average: float
    """Over the rows used. With the contributions it adds up to `this_row`."""
    this_row: float
    contributions: tuple[Contribution, ...]
    """The largest in size first."""
    exact: bool
    rows_used: int
    ignored: tuple[str, ...]
    """These keep the row's own cells throughout, in `average` too."""

    def sentence(self, names: Names) -> str:
        first = self.contributions[0]
        part = (
            f"the largest part of the difference comes from {column_text(first.column, names)} "
            f"being {cell_text(first.cell)}, at {points(first.value, first.error, signed=True)}"
            if abs(first.value) >= 0.0005
            else "no column moves it by as much as 0.1 points"
        )
        return (
            f"The {self.score.text(names)} is {percent(self.this_row)} for this row and "
            f"{percent(self.average)} on average over {counted(self.rows_used, 'row')}; {part} "
            f"({'exact' if self.exact else 'estimated'}){held_text(self.ignored, names)}"
        )


@dataclass(frozen=True)
class Weight:
    column: str
    cell: Value | None
    step: float | None
    """`value` is for a rise of this much, the column's spread. If None, it is for having `cell`."""
    value: float
    error: float

    def text(self, names: Names) -> str:
        name = column_text(self.column, names)
        if self.step is None:
            return f"{name} being {cell_text(self.cell)}"
        return f"{name} rising by {value_text(self.step)}"


@dataclass(frozen=True)
class Lime:
    score: Score
    weights: tuple[Weight, ...]
    """The largest in size first. There are none where the score never moved."""
    r_squared: float | None
    made_up_rows: int

    def sentence(self, names: Names) -> str:
        rows = f"{counted(self.made_up_rows, 'made-up row')} near this one"
        if not self.weights or self.r_squared is None:
            return f"The {self.score.text(names)} is the same in all {rows}."
        first = self.weights[0]
        doubt = ", so these weights are only a rough guide" if self.r_squared < _POOR_FIT else ""
        return (
            f"In {rows}, {first.text(names)} moves the {self.score.text(names)} most, by "
            f"{points(first.value, first.error, signed=True)}; the weights account for "
            f"{percent(self.r_squared)} of how it varies there (R²){doubt}."
        )


@dataclass(frozen=True)
class Anchor:
    label: Value
    conditions: tuple[Condition, ...]
    """The anchor if `found`, and otherwise the best rule tried."""
    precision: Share
    """Fresh made-up rows that meet the rule, and to which the model gives `label`."""
    coverage: Share
    """Real rows that meet the rule."""
    real_precision: Share | None
    """The model's `label` among real rows that meet the rule, if there are any."""
    ignored: tuple[str, ...]

    @property
    def found(self) -> bool:
        return self.precision.interval[0] >= LEAST_PRECISION

    def sentence(self, names: Names) -> str:
        label, ending = class_text(self.label, names), held_text(self.ignored, names)
        holds = share_text(self.precision, "made-up row")
        if not self.found:
            return (
                f"No short rule was found that fixes the answer {label} at least "
                f"{LEAST_PRECISION:.0%} of the time: the best holds for {holds}{ending}"
            )
        if not self.conditions:
            return f"No condition is needed: the model says {label} for {holds} anyway{ending}"
        real = self.real_precision
        if real and real.interval[1] < LEAST_PRECISION:
            ending = f", but among those it holds for only {share_text(real)}{ending}"
        return (
            f"Where {rule_text(self.conditions, names)}, the model says {label} for {holds}; "
            f"the rule covers {share_text(self.coverage, 'real row')}{ending}"
        )
