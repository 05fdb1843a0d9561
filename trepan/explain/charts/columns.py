"""The charts of which columns matter, and of what one does."""

from trepan.explain.charts.bars import capitalised, mean_bar
from trepan.explain.charts.chart import MOST_BARS, MOST_SINGLE_CURVES, Chart, Curves, Ink
from trepan.explain.results.columns import Dependence, Importance
from trepan.explain.results.wording import cell_text, column_text
from trepan.tree.names import Names


def importance_chart(found: Importance, names: Names, *, has_tree: bool) -> Chart:
    """For importance measured without labels."""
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
