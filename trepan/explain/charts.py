"""Turns each explanation's result into a chart. Those of groups measure, and give no verdict."""

from collections.abc import Callable
from dataclasses import replace

from trepan.charts import (
    MOST_BARS,
    MOST_SINGLE_CURVES,
    Bar,
    Chart,
    Curves,
    Ink,
    mean_bar,
    share_bar,
    step_bar,
)
from trepan.evaluation.shares import Share, percent, share_text
from trepan.explain.results import (
    Anchor,
    Dependence,
    Group,
    Groups,
    Importance,
    Lime,
    Shapley,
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


def importance_chart(found: Importance, names: Names, *, has_tree: bool) -> Chart:
    """Return the bars of the columns' importance, as measured without labels."""
    bars = tuple(
        mean_bar(
            names.of_column(each.column),
            each.value,
            each.error,
            Ink.QUIET if has_tree and not each.in_tree else Ink.MAIN,
        )
        for each in found.columns[:MOST_BARS]
    )
    title = "Which columns matter?"
    if len(bars) < len(found.columns):
        title += f" The first {len(bars)} of {len(found.columns):,}"
    key = ((Ink.MAIN, "The tree uses it"), (Ink.QUIET, "The tree does not")) if has_tree else ()
    axis = "Answers that change when the column is shuffled"
    return Chart(title, found.sentence(names), axis, bars, key=key)


def dependence_chart(found: Dependence, names: Names) -> Chart:
    """Return a column's curves, with bars for the values that lie on no scale."""
    count, curves = len(found.curve), None
    if count > 1:
        points = tuple((float(each.cell or 0), each.value, each.error) for each in found.curve)
        singles = tuple(
            tuple(round(score, 4) for score in scores[:count])
            for scores in found.individual[:MOST_SINGLE_CURVES]
        )
        curves = Curves(names.of_column(found.column), points, singles, found.thresholds)
    apart = found.bars if curves else (*found.curve, *found.bars)
    return Chart(
        f"What does {column_text(found.column, names)} do?",
        found.sentence(names),
        capitalised(found.score.text(names)),
        tuple(mean_bar(cell_text(each.cell), each.value, each.error) for each in apart),
        curves,
    )


_KEY = ((Ink.MAIN, "Raises it"), (Ink.OPPOSITE, "Lowers it"))


def waterfall(found: Shapley, names: Names) -> Chart:
    """Return Shapley values as steps from the average score to this row's."""
    parts = found.contributions
    apart = parts if len(parts) <= _MOST_STEPS else parts[: _MOST_STEPS - 1]
    bars, level = [_level("On average", found.average)], found.average
    for part in apart:
        label = f"{names.of_column(part.column)} is {cell_text(part.cell)}"
        bars.append(step_bar(label, level, part.value, part.error))
        level += part.value
    if rest := parts[len(apart) :]:
        bars.append(step_bar(f"{len(rest):,} other columns", level, found.this_row - level, 0))
    bars.append(_level("This row", found.this_row))
    axis = f"{capitalised(found.score.text(names))}: Shapley values, in points"
    return Chart(WHY, found.sentence(names), axis, tuple(bars), key=_KEY)


def lime_chart(found: Lime, names: Names) -> Chart:
    """Return the bars of LIME's weights."""
    bars = tuple(step_bar(each.text(names), 0, each.value, each.error) for each in found.weights)
    fit = "" if found.r_squared is None else f", local R² {found.r_squared:.2f}"
    axis = f"Change in the {found.score.text(names)}: LIME weights{fit}"
    return Chart(NEARBY, found.sentence(names), axis, bars, key=_KEY)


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


def _level(label: str, value: float) -> Bar:
    return Bar(label, percent(value), 0, value, None, Ink.QUIET)


def group_charts(found: Groups, names: Names) -> list[Chart]:
    """The rates, the flip test, the stand-ins, and then whatever the label and the tree allow."""
    column, label = column_text(found.column, names), class_text(found.label, names)

    def compared(title: str, what: str, share_of: Callable[[Group], Share | None]) -> Chart:
        shares = [(group, share) for group in found.groups if (share := share_of(group))]
        bars = tuple(share_bar(group.text(names), share) for group, share in shares)
        rising = sorted(shares, key=lambda each: each[1].value)
        ends = [group.with_share(share, names) for group, share in rising[:1] + rising[1:][-1:]]
        verb = "runs from" if len(ends) > 1 else "is"
        sentence = f"The share of {what} {verb} {' to '.join(ends)}."
        return Chart(title, sentence, f"Share of {what}", bars)

    rates = compared(f"How often {label}, by {column}?", f"rows given {label}", lambda g: g.rate)
    flips = compared(f"What if only {column} changes?", "answers that change", lambda g: g.flips)
    flip_test = (
        f"Given another group's {column}, {share_text(found.flips)} get another answer."
        if found.flips
        else f"The model is not given {column}, so changing it alone changes no answer."
    )
    further = (
        compared("How often is the model wrong?", "wrong answers", lambda g: g.wrong),
        compared(
            f"How often is {label} given wrongly?",
            f"rows labelled otherwise that get {label}",
            lambda g: g.wrongly_given,
        ),
        compared(
            f"How often is {label} withheld wrongly?",
            f"rows labelled {label} that do not get it",
            lambda g: g.wrongly_withheld,
        ),
        compared(
            "How often does the tree agree?",
            "rows on which the tree agrees with the model",
            lambda g: g.fidelity,
        ),
    )
    return [
        replace(rates, sentence=found.sentence(names)),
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
