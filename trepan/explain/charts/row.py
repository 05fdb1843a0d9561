"""The charts of why the model answers one row as it does."""

from trepan.evaluation.shares import percent
from trepan.explain.charts.bars import capitalised, share_bar, step_bar
from trepan.explain.charts.chart import Bar, Chart, Ink
from trepan.explain.results.row import Anchor, Lime, Shapley
from trepan.explain.results.wording import cell_text, class_text
from trepan.tree.names import Names

WHY, NEARBY, ENOUGH = (
    "Why this answer?",
    "What matters near this row?",
    "What is enough to fix this answer?",
)
_MOST_STEPS = 10
_KEY = ((Ink.MAIN, "Raises it"), (Ink.OPPOSITE, "Lowers it"))


def waterfall(found: Shapley, names: Names) -> Chart:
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
    bars = tuple(step_bar(each.text(names), 0, each.value, each.error) for each in found.weights)
    fit = "" if found.r_squared is None else f", local R² {found.r_squared:.2f}"
    axis = f"Change in the {found.score.text(names)}: LIME weights{fit}"
    return Chart(NEARBY, found.sentence(names), axis, bars, key=_KEY)


def anchor_chart(found: Anchor, names: Names) -> Chart:
    shares = (
        ("Holds, on made-up rows", found.precision, Ink.MAIN),
        ("Holds, on real rows", found.real_precision, Ink.MAIN),
        ("Real rows covered", found.coverage, Ink.QUIET),
    )
    rule = "anchor" if found.found else "best rule tried"
    axis = f"The {rule} holds where the model says {class_text(found.label, names)}"
    bars = tuple(share_bar(label, share, ink) for label, share, ink in shares if share)
    return Chart(ENOUGH, found.sentence(names), axis, bars)


def _level(label: str, value: float) -> Bar:
    return Bar(label, percent(value), 0, value, None, Ink.QUIET)
