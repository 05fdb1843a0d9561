"""The charts of how the model answers groups. They measure, and give no verdict."""

from collections.abc import Callable

from trepan.evaluation.shares import Share
from trepan.explain.charts.bars import share_bar
from trepan.explain.charts.chart import Bar, Chart
from trepan.explain.results.groups import Group, Groups
from trepan.explain.results.wording import class_text, column_text, share_text
from trepan.tree.names import Names

_MOST_STAND_INS = 8


def group_charts(found: Groups, names: Names) -> list[Chart]:
    """The rates, the flip test, the stand-ins, and then whatever the label and the tree allow."""
    column, label = column_text(found.column, names), class_text(found.label, names)

    def compared(title: str, what: str, share_of: Callable[[Group], Share | None]) -> Chart:
        shares = [(group, share) for group in found.groups if (share := share_of(group))]
        bars = tuple(share_bar(group.text(names), share) for group, share in shares)
        rising = sorted(shares, key=lambda each: each[1].value)
        ends = [
            f"{share_text(share)} {'where' if group.conditions else 'with'} {group.text(names)}"
            for group, share in rising[:1] + rising[1:][-1:]
        ]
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
        Chart(rates.title, found.sentence(names), rates.axis, rates.bars),
        Chart(flips.title, flip_test, flips.axis, flips.bars),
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
