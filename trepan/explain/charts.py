"""Turns each explanation's result into a chart. Those of groups measure, and give no verdict."""

import math
from dataclasses import dataclass, replace

from trepan.charts import (
    MOST_BARS,
    MOST_SINGLE_CURVES,
    Analysis,
    Bar,
    Chart,
    Curves,
    Ink,
    share_bar,
)
from trepan.evaluation.shares import Estimate, Share, decimal_text, share_text
from trepan.explain.results import (
    Anchor,
    Dependence,
    Figure,
    Groups,
    Importance,
    Lime,
    Shapley,
    Units,
    cell_text,
)
from trepan.tree.names import Names, class_text, column_text
from trepan.tree.nodes import FEW_REAL_ROWS
from trepan.wording import capitalised, counted

WHY, NEARBY, ENOUGH = (
    "Why this answer?",
    "What matters near this row?",
    "Which rule is enough for this answer?",
)
_MOST_STEPS = 10

_MOST_STAND_INS = 8


def _in(units: Units, chart: Chart) -> Chart:
    return replace(chart, in_percent=not units.is_amount, is_amount=units.is_amount)


def _mean_bar(units: Units, label: str, value: float, error: float, ink: Ink = Ink.MAIN) -> Bar:
    figure = f"{units.level(value)} ± {units.change(error).removesuffix(' points')}"
    low, high = value - error, value + error
    interval = (low, high) if units.is_amount else (max(0, low), min(1, high))
    return Bar(label, figure, 0, value, interval, ink)


def _level(units: Units, bar: Bar) -> Bar:
    """An amount gets a dot, since its zero may be far off and mean nothing."""
    return replace(bar, start=bar.end) if units.is_amount else bar


def _step_bar(units: Units, label: str, start: float, step: float, error: float) -> Bar:
    end, figure = start + step, units.change(step, error, signed=True).removesuffix(" points")
    interval = (end - error, end + error) if error else None
    return Bar(label, figure, start, end, interval, Ink.OPPOSITE if step < 0 else Ink.MAIN)


def importance_chart(found: Importance, names: Names, *, has_tree: bool) -> Chart:
    """Return the bars of the columns' importance, as measured without labels."""
    bars = tuple(
        _mean_bar(
            found.units,
            names.of_column(each.column),
            each.value,
            each.error,
            Ink.QUIET if has_tree and not each.in_tree else Ink.MAIN,
        )
        for each in found.columns[:MOST_BARS]
    )
    if found.units.quantity:
        changes = (found.units.change(each.value, each.error) for each in found.columns)
        bars = tuple(replace(bar, figure=text) for bar, text in zip(bars, changes, strict=False))
    title = "Which columns matter?"
    if len(bars) < len(found.columns):
        title += f" The first {len(bars)} of {len(found.columns):,}"
    key = ((Ink.MAIN, "The tree uses it"), (Ink.QUIET, "The tree does not")) if has_tree else ()
    what = "Mean move of the answer" if found.units.quantity else "Answers that change"
    axis = f"{what} when the column is shuffled"
    return _in(found.units, Chart(title, found.sentence(names), axis, bars, key=key))


def dependence_chart(found: Dependence, names: Names) -> Chart:
    """Return a column's curves, with bars for the values that lie on no scale."""
    count, curves, units = len(found.curve), None, found.score
    digits = -math.floor(math.log10(units.least)) if units.least else 15
    if count > 1:
        points = tuple((float(each.cell or 0), each.value, each.error) for each in found.curve)
        singles = tuple(
            tuple(round(score, digits) for score in scores[:count])
            for scores in found.individual[:MOST_SINGLE_CURVES]
        )
        curves = Curves(names.of_column(found.column), points, singles, found.thresholds)
    apart = found.bars if curves else (*found.curve, *found.bars)
    bars = (_mean_bar(units, cell_text(each.cell), each.value, each.error) for each in apart)
    chart = Chart(
        f"What does {column_text(found.column, names)} do?",
        found.sentence(names),
        capitalised(units.text(names)),
        tuple(_level(units, bar) for bar in bars),
        curves,
    )
    return _in(units, chart)


_KEY = ((Ink.MAIN, "Raises it"), (Ink.OPPOSITE, "Lowers it"))


def waterfall(found: Shapley, names: Names) -> Chart:
    """Return Shapley values as steps from the average score to this row's."""
    parts, units = found.contributions, found.score

    def total(label: str, value: float) -> Bar:
        return _level(units, Bar(label, units.level(value), 0, value, None, Ink.QUIET))

    apart = parts if len(parts) <= _MOST_STEPS else parts[: _MOST_STEPS - 1]
    bars, level = [total("On average", found.average)], found.average
    for part in apart:
        label = f"{names.of_column(part.column)} is {cell_text(part.cell)}"
        bars.append(_step_bar(units, label, level, part.value, part.error))
        level += part.value
    if rest := parts[len(apart) :]:
        bars.append(
            _step_bar(units, f"{len(rest):,} other columns", level, found.this_row - level, 0)
        )
    bars.append(total("This row", found.this_row))
    axis = f"{capitalised(found.score.text(names))}: Shapley values"
    axis += "" if units.is_amount else ", in points"
    return _in(units, Chart(WHY, found.sentence(names), axis, tuple(bars), key=_KEY))


def lime_chart(found: Lime, names: Names) -> Chart:
    """Return the bars of LIME's weights."""
    bars = tuple(
        _step_bar(found.score, each.text(names), 0, each.value, each.error)
        for each in found.weights
    )
    fit = "" if found.r_squared is None else f", local R² {found.r_squared:.2f}"
    axis = f"Change in the {found.score.text(names)}: LIME weights{fit}"
    return _in(found.score, Chart(NEARBY, found.sentence(names), axis, bars, key=_KEY))


def anchor_chart(found: Anchor, names: Names) -> Chart:
    """Return the bars of how often the rule holds, and of how many rows it covers."""
    shares = (
        ("Holds, on made-up rows", found.precision, Ink.MAIN),
        ("Holds, on real rows", found.real_precision, Ink.MAIN),
        ("Real rows covered", found.coverage, Ink.QUIET),
    )
    rule = "rule" if found.found else "best rule tried"
    axis = f"The {rule} holds where the model says {class_text(found.label, names)}"
    bars = tuple(share_bar(label, share, ink) for label, share, ink in shares if share)
    return Chart(ENOUGH, found.sentence(names), axis, bars)


_GROUP_WORDS = {
    "rate": ("How often {label}, by {column}?", "share of rows given {label}"),
    "mean": ("What is the mean, by {column}?", "mean {score}"),
    "flips": ("What if only {column} changes?", "share of answers that change"),
    "moves": ("What if only {column} changes?", "mean move of the answer"),
    "wrong": ("How often is the {source} wrong?", "share of wrong answers"),
    "wrongly_given": (
        "How often is {label} given wrongly?",
        "share given {label} among rows whose label is against it",
    ),
    "wrongly_withheld": (
        "How often is {label} withheld wrongly?",
        "share refused {label} among rows whose label supports it",
    ),
    "fidelity": (
        "How often does the tree agree?",
        "share of rows on which the tree agrees with the {source}",
    ),
    "mean_error": (
        "Is the {source} too high or too low?",
        "mean error (the {source}'s number less the label)",
    ),
    "typical_error": ("How far is the {source} from the label?", "{source}'s typical error"),
    "tree_error": ("How far is the tree from the {source}?", "tree's typical error"),
}
"""For each of a group's figures, its chart's title and what it measures, in the order shown."""
# The figures of the first two charts.
_OF_CLASS, _OF_NUMBER = ("rate", "flips"), ("mean", "moves")


_WRONG_TITLES = {
    "wrongly_withheld": "Wrong declines, by {column}",
    "wrongly_given": "Wrong approvals, by {column}",
}
_SMALL = "too small to judge"


@dataclass(frozen=True, repr=False)
class GroupComparison(Analysis):
    """How the groups that one column makes are treated. Figures are by the groups' names."""

    found: Groups
    names: Names
    is_favourable: bool
    """Whether the answer that is counted is known to be the one that a person would want."""
    source: str

    @property
    def rates(self) -> dict[str, Figure]:
        """The share of each group that gets the answer, or its mean."""
        return self._figures("rate") or self._figures("mean")

    @property
    def ratios(self) -> dict[str, Estimate]:
        """Each group's rate over the best-treated one's. Small groups have none."""
        ratios = self.found.ratios if self.is_favourable else {}
        return {group.text(self.names): ratio for group, ratio in ratios.items()}

    @property
    def wrong_declines(self) -> dict[str, Figure]:
        """Of the rows whose label is the favourable answer, the share that do not get it."""
        return self._figures("wrongly_withheld") if self.is_favourable else {}

    @property
    def wrong_approvals(self) -> dict[str, Figure]:
        """Of the rows with another label, the share that get the favourable answer."""
        return self._figures("wrongly_given") if self.is_favourable else {}

    def _figures(self, name: str) -> dict[str, Figure]:
        return {g.text(self.names): each for g in self.found.groups if (each := g.figure(name))}

    @property
    def finding(self) -> str:
        """The worst-treated group's ratio, or else the two extremes, in a few words."""
        names, score = self.names, self.found.score
        low, high = self.found.compared[0], self.found.compared[-1]
        if low.is_small or high.is_small:
            return f"The groups of {column_text(self.found.column, names)} are {_SMALL}"
        label = "" if score.label is None else class_text(score.label, names)
        if ratio := self.ratios.get(low.text(names)):
            gap, error = self.found.gap
            chance = "" if error and gap > error else ", which could be chance"
            times = f"{low.with_figure('Rows', names)} get {label} {decimal_text(ratio)} times"
            return f"{times} as often as {high.with_figure('those', names)}{chance}"
        first, second = (
            each.with_figure(
                f"{rate.count:,} of {counted(rate.total, 'row')}"
                if isinstance(rate := each.rate, Share)
                else score.level(rate.value),
                names,
            )
            for each in (high, low)
        )
        said = f"says {label} for" if label else "gives on average"
        return f"The {names.source} {said} {first}, and {second}"

    @property
    def charts(self) -> tuple[Chart, ...]:
        """Any ratios, and then the rates, the wrong answers, the flip test and the stand-ins."""
        charts = group_charts(self.found, self.names, is_favourable=self.is_favourable)
        if ratios := self.ratios:
            charts.insert(0, self._ratio_chart(ratios))
        charts[0] = replace(charts[0], sentence=f"{charts[0].sentence} {self._lack}".strip())
        return tuple(replace(chart, source=self.source) for chart in charts)

    @property
    def _lack(self) -> str:
        if any(group.is_small for group in self.found.compared):
            return f"{self.finding}."
        if self.found.score.quantity:
            return "A number has no ratios until it is cut into answers."
        if not self.is_favourable:
            return "No ratios are given, since the favourable answer has not been chosen."
        if self.wrong_declines or self.wrong_approvals:
            return ""
        return "No label says which answer was right, so none is counted as wrong."

    def _ratio_chart(self, ratios: dict[str, Estimate]) -> Chart:
        bars, best = [], [*ratios][-1]
        for name, rate in self.rates.items():
            assert isinstance(rate, Share)
            count, ratio = f"{rate.count:,} of {rate.total:,}", ratios.get(name)
            if not ratio:
                bars.append(Bar(name, f"{_SMALL}, {count}", 0, 0, ink=Ink.QUIET))
            elif name == best:
                bars.append(Bar(name, f"best treated, {count}", 0, 1))
            else:
                bars.append(
                    Bar(name, f"{decimal_text(ratio)}, {count}", 0, ratio.value, ratio.interval)
                )
        sentence = f"{self.finding}."
        if small := len(bars) - len(ratios):
            sentence += f" With under {FEW_REAL_ROWS} rows, {counted(small, 'group')} "
            sentence += f"{'is' if small == 1 else 'are'} {_SMALL}."
        title = f"Are the groups of {column_text(self.found.column, self.names)} treated alike?"
        axis = "Rate of the favourable answer, over the best-treated group's"
        return Chart(title, sentence, axis, tuple(bars), in_percent=False)


def group_charts(found: Groups, names: Names, *, is_favourable: bool = False) -> list[Chart]:
    """The rates or means, any flip test, the stand-ins, and what the label and the tree allow.

    Where the class `is_favourable`, the wrong declines and approvals follow the rates.
    """
    units, column = found.score, column_text(found.column, names)
    label = "" if units.label is None else class_text(units.label, names)
    wrong = _WRONG_TITLES if is_favourable else {}

    def bar(name: str, text: str, figure: Figure) -> Bar:
        if isinstance(figure, Share):
            whole = share_bar(text, figure)
        else:
            interval = figure.interval if figure.total > 1 else None
            words = units.with_interval(figure, is_change=name != "mean")
            whole = Bar(text, words, 0, figure.value, interval)
        if figure.total < FEW_REAL_ROWS:
            whole = replace(whole, ink=Ink.QUIET)
        return _level(units, whole) if name == "mean" else whole

    def compared(name: str) -> Chart:
        title, what = (
            words.format(column=column, label=label, score=units.text(names), source=names.source)
            for words in (wrong.get(name, _GROUP_WORDS[name][0]), _GROUP_WORDS[name][1])
        )
        figures = [(group, figure) for group in found.groups if (figure := group.figure(name))]
        bars = tuple(bar(name, group.text(names), figure) for group, figure in figures)
        large = [each for each in figures if each[1].total >= FEW_REAL_ROWS]
        rising = sorted(large or figures, key=lambda each: each[1].value)
        ends = [
            group.with_figure(units.with_interval(figure, is_change=name != "mean"), names)
            for group, figure in rising[:1] + rising[1:][-1:]
        ]
        differ = len(ends) > 1 and rising[0][1].value != rising[-1][1].value
        span = f"runs from {' to '.join(ends)}" if differ else f"is {', and '.join(ends)}"
        sentence = f"The {what} {span}."
        key = ((Ink.QUIET, f"Under {FEW_REAL_ROWS} rows: {_SMALL}"),) * (large != figures)
        if key and figures:
            small = f"Groups with under {FEW_REAL_ROWS} such rows are"
            sentence += f" {small if large else 'Every group is'} {_SMALL}."
        return _in(units, Chart(title, sentence, capitalised(what), bars, key=key))

    first, flips = map(compared, _OF_NUMBER if units.quantity else _OF_CLASS)
    flip_test = f"The model is not given {column}, so changing it alone changes no answer."
    if isinstance(found.flips, Share):
        flip_test = f"Given another group's {column}, {share_text(found.flips)} get another answer."
    elif found.flips:
        moves = units.with_interval(found.flips, is_change=True)
        flip_test = f"Given another group's {column}, the answer moves on average by {moves}."
    elif names.is_recorded:
        flip_test = "That cannot be tried: these are recorded answers, with no model to ask."
    further = (
        compared(name) for name in _GROUP_WORDS if name not in (*_OF_CLASS, *_OF_NUMBER, *wrong)
    )
    return [
        replace(first, sentence=f"{found.extremes(names)}."),
        *(chart for chart in map(compared, wrong) if chart.bars),
        replace(flips, sentence=flip_test),
        _stand_ins(found, names),
        *(chart for chart in further if chart.bars),
    ]


def _stand_ins(found: Groups, names: Names) -> Chart:
    bars = tuple(
        Bar(
            names.of_column(each.column),
            f"{each.value:.2f} ± {max(each.error, 0.01):.2f}",
            0,
            each.value,
            (max(0, each.value - each.error), min(1, each.value + each.error)),
        )
        for each in found.stand_ins[:_MOST_STAND_INS]
    )
    sentence = (
        f'"{bars[0].label}" is tied most closely to the groups, at {bars[0].figure}, where 0 says '
        "nothing of a row's group and 1 settles it."
        if bars
        else "No single other column was found to be tied to the groups."
    )
    title = f"What stands in for {column_text(found.column, names)}?"
    return Chart(title, sentence, "Tie to the groups (Cramér's V)", bars, in_percent=False)
