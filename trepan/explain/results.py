"""What each explanation finds, as frozen plain values that need neither NumPy nor pandas.

Shares and probabilities run from 0 to 1, and amounts are in their own units. Every `error` is half
the width of a 95% interval.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

from trepan.evaluation.shares import Estimate, Share, percent, points, ratio_of, share_text
from trepan.tree.conditions import Comparison, Condition, Value, value_text
from trepan.tree.names import Names, Quantity, class_text, column_text
from trepan.tree.nodes import FEW_REAL_ROWS
from trepan.wording import counted, listed, rounded_cell

LEAST_PRECISION = 0.95
USUAL_REASONS, MOST_REASONS = 3, 10
_POOR_FIT = 0.5


@dataclass(frozen=True)
class Units:
    """How a result's figures are written: as shares, or as the number that the model gives."""

    quantity: Quantity | None = None

    @property
    def is_amount(self) -> bool:
        """Whether the figures are in an amount's own units, and not in per cent."""
        return bool(self.quantity and not self.quantity.is_probability)

    @property
    def least(self) -> float:
        """The smallest change that is worth naming."""
        return self.quantity.spread / 100_000 if self.quantity else 0.0005

    def level(self, value: float) -> str:
        """Return words such as "12.5%" or "23,400"."""
        return self.quantity.text(value) if self.quantity else percent(value)

    def change(self, value: float, error: float = 0, *, signed: bool = False) -> str:
        """Return a difference in words such as "+1.2 ± 0.3 points" or "+1,230 ± 40"."""
        if not self.quantity or (not self.is_amount and self.quantity.spread >= 0.01):
            return points(value, error, signed=signed)
        scale, unit = (1, "") if self.is_amount else (100, " points")
        spread = self.quantity.spread or math.inf
        if (size := max(abs(value), error)) <= self.least:
            return f"0{unit}"
        digits = 2 - math.floor(math.log10(scale * min(max(size, 1000 * self.least), spread)))
        form = f",.{max(digits, 0)}f"
        text = f"{round(scale * value, digits) + 0.0:{'+' * signed}{form}}".replace("-", "−")
        margin = max(round(scale * error, digits), 10**-digits)
        return f"{text} ± {margin:{form}}{unit}" if error else f"{text}{unit}"

    def with_interval(self, figure: Share | Estimate, *, is_change: bool = False) -> str:
        """Return words such as "75.0% of 100 rows (65.7–82.5)" or "9.93 over 100 rows (…)"."""
        if isinstance(figure, Share):
            return share_text(figure)
        value, low, high = map(self.level, (figure.value, *figure.interval))
        text = f"{value} over {counted(figure.total, 'row')}"
        text += f" ({low} to {high})" if figure.total > 1 else ""
        return text.replace("%", " points", 1).replace("%", "") if is_change else text


@dataclass(frozen=True)
class Score(Units):
    """What is explained: the model's number, a class's probability, or its share of bare labels."""

    label: Value | None = None
    is_probability: bool = False

    def text(self, names: Names) -> str:
        """Return words such as 'probability of "safe"', in the user's names."""
        if self.label is None:
            name = names.of_class(self.quantity.name if self.quantity else Quantity.name)
            if self.is_amount and name != Quantity.name:
                kind = "recorded" if names.is_recorded else "predicted"
                return f"{kind} {column_text(name, names)}"
            return names.in_sentence(name[0].lower() + name[1:])
        label = class_text(self.label, names)
        return f"probability of {label}" if self.is_probability else f"share of {label} answers"


def cell_text(cell: Value | None) -> str:
    """Return a cell as it stands in a sentence: text in quotes, a number rounded, None as empty."""
    if cell is None:
        return "empty"
    return f'"{cell}"' if isinstance(cell, str) else value_text(rounded_cell(cell))


def _conditions_text(conditions: Sequence[Condition], names: Names) -> str:
    """Return the conditions joined by "and", in the user's names. Thresholds stay exact."""
    shown = (
        replace(each, value=rounded_cell(each.value)) if each.comparison is Comparison.IS else each
        for each in conditions
    )
    return " and ".join(str(names.in_condition(condition)) for condition in shown)


def _ignored_ending(ignored: Sequence[str], names: Names) -> str:
    """The ending of a sentence about a result for which ignored columns were not varied."""
    if not ignored:
        return "."
    which = column_text(ignored[0], names) if len(ignored) == 1 else f"{len(ignored):,} columns"
    return f"; {which}, being ignored, did not vary."


@dataclass(frozen=True)
class ColumnImportance:
    """One column's permutation importance, and whether the tree tests it."""

    column: str
    value: float
    error: float
    in_tree: bool


@dataclass(frozen=True)
class Importance:
    """The permutation importance of every column."""

    columns: tuple[ColumnImportance, ...]
    """Those that the model is given and that are not ignored, the most important first."""
    against_labels: bool
    """Whether a value is the fall in the share correct, or the share of answers that change.

    For a number it is the rise in the mean absolute error, or the mean distance that it moves.
    """
    units: Units
    rows_used: int
    shuffles: int
    ignored: tuple[str, ...]

    def sentence(self, names: Names) -> str:
        """Return a sentence on the column that matters most, or on none doing so."""
        first, rows = self.columns[0], counted(self.rows_used, "row")
        ending = _ignored_ending(self.ignored, names)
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
        if self.units.quantity:
            what = "raises the mean absolute error" if self.against_labels else "moves the answer"
            effect = f"{what} by {self.units.change(first.value, first.error)}"
            effect += "" if self.against_labels else " on average"
        return f"{name} matters most{rival}: on {rows}, shuffling it {effect}{ending}"


@dataclass(frozen=True)
class DependencePoint:
    """The mean score at one value of a column."""

    cell: Value | None
    """The value that every row was given. None is an empty cell."""
    value: float
    error: float


@dataclass(frozen=True)
class Dependence:
    """The partial dependence of a score on one column."""

    column: str
    score: Score
    curve: tuple[DependencePoint, ...]
    """A number column's values, rising."""
    bars: tuple[DependencePoint, ...]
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
        """Return a sentence on the values at which the score is lowest and highest."""
        name, score = column_text(self.column, names), self.score.text(names)
        rows, level, change = counted(self.rows_used, "row"), self.score.level, self.score.change
        if self.individual_range <= self.score.least:
            return f"No value of {name} that was tried moves the {score} over {rows}."
        tried = sorted((*self.curve, *self.bars), key=lambda point: point.value)
        low, high = tried[0], tried[-1]
        ending = ""
        if self.individual_range > 1.5 * (high.value - low.value) + 20 * self.score.least:
            ending = (
                f"; single rows move by {change(self.individual_range)} on average, in different "
                "ways, which the average hides"
            )
        if self.values_left_out:
            ending += f"; {counted(self.values_left_out, 'rarer value')} went untried"
        return (
            f"With {name} set alike in {rows}, the average {score} runs from "
            f"{level(low.value)} at {cell_text(low.cell)} to {level(high.value)} at "
            f"{cell_text(high.cell)} (± {change(max(low.error, high.error))}){ending}."
        )


@dataclass(frozen=True)
class Contribution:
    """One column's Shapley value, with the row's cell in it."""

    column: str
    cell: Value | None
    value: float
    error: float


@dataclass(frozen=True)
class Shapley:
    """The Shapley values of one row's score."""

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
        """Return a sentence on the row's score, the average, and the largest contribution."""
        first, score = self.contributions[0], self.score
        part = (
            f"the largest part of the difference comes from {column_text(first.column, names)} "
            f"being {cell_text(first.cell)}, at "
            f"{score.change(first.value, first.error, signed=True)}"
            if abs(first.value) > score.least
            else f"no column moves it{'' if score.quantity else ' by as much as 0.1 points'}"
        )
        return (
            f"The {score.text(names)} is {score.level(self.this_row)} for this row and "
            f"{score.level(self.average)} on average over {counted(self.rows_used, 'row')}; "
            f"{part} ({'exact' if self.exact else 'estimated'})"
            f"{_ignored_ending(self.ignored, names)}"
        )


@dataclass(frozen=True)
class Weight:
    """One column's weight in LIME's linear model."""

    column: str
    cell: Value | None
    step: float | None
    """`value` is for a rise of this much, the column's spread. If None, it is for having `cell`."""
    value: float
    error: float

    def text(self, names: Names) -> str:
        """Return what the weight is for, such as '"age" rising by 12'."""
        name = column_text(self.column, names)
        if self.step is None:
            return f"{name} being {cell_text(self.cell)}"
        return f"{name} rising by {value_text(self.step)}"


@dataclass(frozen=True)
class Lime:
    """LIME's linear model of the score near one row, and how well it fits."""

    score: Score
    weights: tuple[Weight, ...]
    """The largest in size first. There are none where the score never moved."""
    r_squared: float | None
    made_up_rows: int

    def sentence(self, names: Names) -> str:
        """Return a sentence on the largest weight, and on how well the weights fit."""
        rows = f"{counted(self.made_up_rows, 'made-up row')} near this one"
        if not self.weights or self.r_squared is None:
            return f"The {self.score.text(names)} is the same in all {rows}."
        first = self.weights[0]
        doubt = ", so these weights are only a rough guide" if self.r_squared < _POOR_FIT else ""
        return (
            f"In {rows}, {first.text(names)} moves the {self.score.text(names)} most, by "
            f"{self.score.change(first.value, first.error, signed=True)}; the weights account "
            f"for {percent(self.r_squared)} of how it varies there (R²){doubt}."
        )


@dataclass(frozen=True)
class Anchor:
    """A rule under which the model keeps its answer for a row, and how well it holds."""

    label: Value
    conditions: tuple[Condition, ...]
    """Enough for the answer if `found`, and otherwise the best rule tried."""
    precision: Share
    """Fresh made-up rows that meet the rule, and to which the model gives `label`."""
    coverage: Share
    """Real rows that meet the rule."""
    real_precision: Share | None
    """The model's `label` among real rows that meet the rule, if there are any."""
    ignored: tuple[str, ...]

    @property
    def found(self) -> bool:
        """Whether the rule holds at least 95% of the time, at the low end of its interval."""
        return self.precision.interval[0] >= LEAST_PRECISION

    def sentence(self, names: Names) -> str:
        """Return a sentence on the rule, how often it holds, and how many rows it covers."""
        label, ending = class_text(self.label, names), _ignored_ending(self.ignored, names)
        holds = share_text(self.precision, "made-up row")
        if not self.found:
            return (
                f"No short rule was found that is enough for the answer {label} at least "
                f"{LEAST_PRECISION:.0%} of the time: the best holds for {holds}{ending}"
            )
        if not self.conditions:
            return f"No condition is needed: the model says {label} for {holds} anyway{ending}"
        real = self.real_precision
        if real and real.interval[1] < LEAST_PRECISION:
            ending = f", but among those it holds for only {share_text(real)}{ending}"
        rule = _conditions_text(self.conditions, names)
        return (
            f"Where {rule}, the model says {label} for {holds}; "
            f"the rule covers {share_text(self.coverage, 'real row')}{ending}"
        )


@dataclass(frozen=True)
class RowAnswers:
    """What the model and the tree say of one row."""

    model_label: Value | None
    """Its class, or its number. A record may have neither."""
    probability: float | None
    """Of `model_label`, where the model gives probabilities."""
    tree_label: Value | None
    path: tuple[tuple[int, tuple[bool, ...]], ...]
    """From the root to the leaf: each node's id, and which of its conditions the row meets."""
    units: Score

    def text(self, names: Names, unchanged: "RowAnswers | None" = None) -> str:
        """Return words such as 'says "safe"', or "gives 12.5, up 1.20" from an `unchanged` row."""
        if self.model_label is None:
            return "has no answer"
        if not self.units.quantity:
            return f"says {class_text(self.model_label, names)}"
        said = f"gives {self.units.level(float(self.model_label))}"
        said += "" if self.units.is_amount else f" as the {self.units.text(names)}"
        if unchanged is None or unchanged.model_label is None:
            return said
        rise = float(self.model_label) - float(unchanged.model_label)
        if abs(rise) <= self.units.least:
            return f"{said}, as before"
        return f"{said}, {'up' if rise > 0 else 'down'} {self.units.change(abs(rise))}"

    def sentence(self, names: Names, unchanged: "RowAnswers | None" = None, score: str = "") -> str:
        """Return a sentence on the model's answer, any `score` in words, and the tree's answer."""
        said = f"The {names.source} {self.text(names, unchanged)}"
        if self.probability is not None:
            score = f"a probability of {percent(self.probability)}"
        said += score and f", with {score}"
        if self.tree_label is None:
            return f"{said}."
        if self.units.quantity:
            return f"{said}, and the tree gives {self.units.level(float(self.tree_label))}."
        if self.tree_label == self.model_label:
            return f"{said}, and the tree agrees."
        return f"{said}, but the tree says {class_text(self.tree_label, names)}."


@dataclass(frozen=True)
class Change:
    """One cell of a row, before and after."""

    column: str
    old: Value | None
    new: Value | None

    def text(self, names: Names) -> str:
        """Return words such as '"age" from 30 to 45'."""
        name = column_text(self.column, names)
        old, new = cell_text(self.old), cell_text(self.new)
        if old == new:  # They differ only in digits that are rounded away.
            old, new = str(self.old), str(self.new)
        return f"{name} from {old} to {new}"


@dataclass(frozen=True)
class Flip:
    """Some changes to a row that alter the tree's answer, the model's, or both."""

    changes: tuple[Change, ...]
    tree_label: Value
    model_label: Value
    """Both are the answers after the changes."""
    confirmed: bool
    """The model's answer changes. The tree's may change only further on."""
    beyond_tree: bool = False
    """It was found by asking the model alone."""


@dataclass(frozen=True)
class WhatIf:
    """The nearest changes that flip the answer for one row."""

    before: RowAnswers
    flips: tuple[Flip, ...]
    """Up to three, on different columns: confirmed ones first, then by fewest and nearest."""
    fewest: int | None
    """The fewest changes found that flip the tree, whatever the model says to them."""
    proved_fewest: bool
    """False where there were too many combinations to try them all."""
    rows_used: int
    """The rows whose values were considered."""

    def sentence(self, names: Names) -> str:
        """Return a sentence on the best flip, and on whether the model follows the tree."""
        if not self.flips:
            verb = "flips" if self.proved_fewest else "was found that flips"
            return f"No change to values from {counted(self.rows_used, 'row')} {verb} the tree."
        flip = self.flips[0]
        said = class_text(flip.model_label, names)
        changing = f"Changing {listed(change.text(names) for change in flip.changes)}"
        if flip.beyond_tree:
            return f"{changing} flips the model to {said}. The tree does not show this way."
        if flip.confirmed and flip.tree_label != flip.model_label:
            return f"{changing} flips the model to {said}. The tree needs a larger change."
        if flip.confirmed:
            outcome = "and the model follows"
        elif flip.model_label == flip.tree_label:
            outcome = "which the model said already, so the tree is wrong about this row"
        else:
            verb = "still says" if flip.model_label == self.before.model_label else "says"
            outcome = f"but the model does not follow: it {verb} {said}"
        if self.fewest and len(flip.changes) > self.fewest:
            outcome += (
                f"; {counted(self.fewest, 'change')} can flip the tree, but none tried of that "
                "number took the model along"
            )
        elif not self.proved_fewest:
            outcome += "; fewer changes may do, since there were too many to try"
        return f"{changing} flips the tree to {class_text(flip.tree_label, names)}, {outcome}."


Figure = Share | Estimate


@dataclass(frozen=True)
class Group:
    """One group of rows, and what was measured on it."""

    conditions: tuple[Condition, ...]
    """Empty for the group of all the rarer values."""
    figures: tuple[tuple[str, Figure], ...]
    """By the names of `group_rates`' columns, without those that have no rows to be measured on."""

    @property
    def rate(self) -> Figure:
        """The share of its rows that are given the class, or the mean of their numbers."""
        return self.figures[0][1]

    @property
    def is_small(self) -> bool:
        """Whether it has too few rows to be judged."""
        return self.rate.total < FEW_REAL_ROWS

    def figure(self, name: str) -> Figure | None:
        """Return the figure of this name, if it was measured."""
        return dict(self.figures).get(name)

    def text(self, names: Names) -> str:
        """Return the conditions that define the group, in the user's names."""
        return _conditions_text(self.conditions, names) or "any other value"

    def with_figure(self, words: str, names: Names) -> str:
        """Return the words for one of the group's figures, followed by whose it is."""
        return f"{words} {'where' if self.conditions else 'with'} {self.text(names)}"


@dataclass(frozen=True)
class StandIn:
    """A column that is tied to the groups, and so could stand in for them."""

    column: str
    value: float
    """Cramér's V: 0 where the column says nothing of the group, 1 where one settles the other."""
    error: float


@dataclass(frozen=True)
class Groups:
    """How the model answers the groups that one column makes."""

    column: str
    score: Score
    groups: tuple[Group, ...]
    flips: Figure | None
    """Answers that change, or how far, when a row takes another group's cell, if it is asked."""
    stand_ins: tuple[StandIn, ...]
    """Among the model's other columns, the strongest first."""
    rows_used: int

    @property
    def compared(self) -> list[Group]:
        """The groups from the lowest rate up, without the small ones if two others remain."""
        large = [group for group in self.groups if not group.is_small]
        return sorted(large if len(large) > 1 else self.groups, key=lambda g: g.rate.value)

    @property
    def ratios(self) -> dict[Group, Estimate]:
        """Each group's rate over the highest, lowest first. Small groups and means have none."""
        *others, best = self.compared
        if any(each.is_small for each in self.compared) or not best.rate.value:
            return {}
        if not isinstance(base := best.rate, Share):
            return {}
        found = {g: ratio_of(g.rate, base) for g in others if isinstance(g.rate, Share)}
        return found | {best: Estimate(1, 1, 1, base.total)}

    @property
    def gap(self) -> tuple[float, float | None]:
        """The highest mean less the lowest, and its error, unless either is of a single row.

        Among many groups some two differ by chance, so the error allows for every pair of them.
        """
        compared = self.compared
        low, high = compared[0].rate, compared[-1].rate
        error = math.hypot(
            *(max(abs(end - each.value) for end in each.interval) for each in (low, high))
        )
        normal = NormalDist().inv_cdf
        error *= normal(0.025 / math.comb(len(compared), 2)) / normal(0.025)
        return high.value - low.value, error if min(low.total, high.total) > 1 else None

    def extremes(self, names: Names) -> str:
        """Return words on the groups with the lowest and the highest rate or mean."""
        compared, score = self.compared, self.score
        low, high = (
            group.with_figure(score.with_interval(group.rate), names)
            for group in (compared[0], compared[-1])
        )
        among = ""
        if len(self.groups) > 2:
            left_out = len(compared) < len(self.groups)
            which = f"groups with {FEW_REAL_ROWS} rows or more" if left_out else "groups"
            among = f", the lowest and highest of {len(compared)} {which}"
        if score.label is None:
            gap, error = self.gap
            said = f"gives a mean of {low}, against {high}{among}: a gap of "
            said += score.change(gap, error or 0)
        else:
            said = f"says {class_text(score.label, names)} for {low}, against {high}{among}"
        return f"The {names.source} {said}"

    def sentence(self, names: Names) -> str:
        """Return a sentence on the extreme groups, the flip test and the closest stand-in."""
        name, score = column_text(self.column, names), self.score
        if isinstance(self.flips, Share):
            flips = f"changing only {name} changes the answer for {share_text(self.flips)}, and "
        elif self.flips:
            flips = f"changing only {name} moves it by {score.change(self.flips.value)} on average"
            flips += ", and "
        else:
            flips = "" if names.is_recorded else f"it is not given {name}, and "
        it = "it" if flips else name
        tie = f"no single other column was found to stand in for {it}"
        for first in self.stand_ins[:1]:
            tie = (
                f"{column_text(first.column, names)} comes closest to standing in for {it} "
                f"({first.value:.2f} ± {max(first.error, 0.01):.2f} on a scale from 0 to 1)"
            )
        return f"{self.extremes(names)}; {flips}{tie}."
