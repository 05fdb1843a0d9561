"""Turns each explanation's result into a chart. Those of groups measure, and give no verdict."""

import math
from dataclasses import replace

from trepan.charts import (
    MOST_BARS,
    MOST_SINGLE_CURVES,
    Bar,
    Chart,
    Curves,
    Ink,
    share_bar,
)
from trepan.evaluation.shares import Share, share_text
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
from trepan.wording import capitalised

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
        "share of rows labelled otherwise that get {label}",
    ),
    "wrongly_withheld": (
        "How often is {label} withheld wrongly?",
        "share of rows labelled {label} that do not get it",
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


def group_charts(found: Groups, names: Names) -> list[Chart]:
    """The rates or means, any flip test, the stand-ins, and what the label and the tree allow."""
    units, column = found.score, column_text(found.column, names)
    label = "" if units.label is None else class_text(units.label, names)

    def bar(name: str, text: str, figure: Figure) -> Bar:
        if isinstance(figure, Share):
            return share_bar(text, figure)
        interval = figure.interval if figure.total > 1 else None
        words = units.with_interval(figure, is_change=name != "mean")
        whole = Bar(text, words, 0, figure.value, interval)
        return _level(units, whole) if name == "mean" else whole

    def compared(name: str) -> Chart:
        title, what = (
            words.format(column=column, label=label, score=units.text(names), source=names.source)
            for words in _GROUP_WORDS[name]
        )
        figures = [(group, figure) for group in found.groups if (figure := group.figure(name))]
        bars = tuple(bar(name, group.text(names), figure) for group, figure in figures)
        rising = sorted(figures, key=lambda each: each[1].value)
        ends = [
            group.with_figure(units.with_interval(figure, is_change=name != "mean"), names)
            for group, figure in rising[:1] + rising[1:][-1:]
        ]
        sentence = f"The {what} {'runs from' if len(ends) > 1 else 'is'} {' to '.join(ends)}."
        return _in(units, Chart(title, sentence, capitalised(what), bars))

    first, flips = map(compared, _OF_NUMBER if units.quantity else _OF_CLASS)
    flip_test = f"The model is not given {column}, so changing it alone changes no answer."
    if isinstance(found.flips, Share):
        flip_test = f"Given another group's {column}, {share_text(found.flips)} get another answer."
    elif found.flips:
        moves = units.with_interval(found.flips, is_change=True)
        flip_test = f"Given another group's {column}, the answer moves on average by {moves}."
    elif names.is_recorded:
        flip_test = "That cannot be tried: these are recorded answers, with no model to ask."
    further = (compared(name) for name in _GROUP_WORDS if name not in (*_OF_CLASS, *_OF_NUMBER))
    return [
        replace(first, sentence=found.sentence(names)),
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
