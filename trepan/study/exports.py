"""The kinds of file that a tree can be saved as, and the content of those that need no Qt."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from trepan.charts import Chart
from trepan.errors import TrepanError
from trepan.explain.results import MOST_REASONS, USUAL_REASONS
from trepan.export.report.blocks import Drawing, Picture, Report
from trepan.export.report.curve import CurvePoint
from trepan.export.saving import check_replaceable, write_atomically
from trepan.export.sql_dialects import dialect_named
from trepan.export.subject import ExportSubject, Totals
from trepan.export.text import tree_dot, tree_text
from trepan.export.tree_json import tree_json
from trepan.progress import Progress, unwatched
from trepan.study.request import SUFFIX
from trepan.study.result import Result, leaf_totals, number_columns
from trepan.study.timeline import Point
from trepan.tree.nodes import Tree
from trepan.wording import listed

PDF_REPORT, LEAF_SQL, SLIDES = ".report.pdf", ".leaf.sql", ".pptx"
WITH_REASONS = "reasons"
"""In place of an ending, the window's name for scored rows with their usual reasons."""
PICTURES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF page"}
REPORTS = {
    ".html": "Report as a web page",
    PDF_REPORT: "Report on A4 pages",
    SLIDES: "Slides for PowerPoint",
}
EXPORTS = {
    ".xlsx": "Rule table for Excel",
    ".csv": "Scored rows",
    ".sql": "SQL CASE expression",
    LEAF_SQL: "SQL for the leaf's ID",
    ".py": "Python function",
    ".json": "Tree as JSON",
    ".txt": "Tree as text",
    ".dot": "Graphviz drawing",
}
DRAWN = PICTURES | REPORTS
"""The kinds of file that need Qt."""
FORMATS = DRAWN | EXPORTS


def format_of(path: Path) -> str:
    """Return the ending that names a file's format, such as ".svg" or ".report.pdf"."""
    double = "".join(path.suffixes[-2:]).lower()
    return double if double in (PDF_REPORT, LEAF_SQL) else path.suffix.lower()


def check_format(path: Path) -> None:
    """Refuse a file whose ending names no format that Trepan writes."""
    if format_of(path) not in FORMATS:
        raise TrepanError(
            f"{path.name or path} does not end in a kind of file that Trepan writes. "
            f"Use {listed(FORMATS, 'or')}. A project ends in {SUFFIX}."
        )


def reasons_wanted(reasons: int, paths: Iterable[Path]) -> int:
    """Return how many reasons each scored row gets, if that is possible and a file is for them."""
    if reasons not in range(MOST_REASONS + 1):
        raise TrepanError(f"A row can be given up to {MOST_REASONS} reasons, not {reasons!r}.")
    if reasons and ".csv" not in map(format_of, paths):
        raise TrepanError("The reasons go with the scored rows. Save a file that ends in .csv.")
    return USUAL_REASONS if reasons is True else int(reasons)


def check_target(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that cannot be written, or that would overwrite one of the `inputs`."""
    # os.path's checks answer False where Path's would raise, as for a name that is too long.
    if os.path.isdir(path):  # noqa: PTH112
        raise TrepanError(f"{path} is a folder. Choose another name for the file.")
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise TrepanError(f"There is no folder {path.parent}. Create it, or save somewhere else.")
    if not os.access(path.parent, os.W_OK):
        raise TrepanError(f"You may not write in {path.parent.absolute()}. Save somewhere else.")
    places = [path, *Path(os.path.realpath(path)).parents] if os.path.exists(path) else []  # noqa: PTH110
    for source in filter(os.path.exists, inputs):
        if any(place.samefile(source) for place in places):
            raise TrepanError(
                f"Saving as {path} would overwrite the input {source.name}. Choose another name."
            )
    check_replaceable(path)


def exported(
    result: Result,
    ending: str,
    progress: Progress,
    sql_dialect: str | None = None,
    reasons: int = 0,
) -> tuple[bytes, str]:
    """Return the content of one of the `EXPORTS`, and any notice about it."""
    if ending == ".csv":
        from trepan.study.scored_rows import scored_rows

        return scored_rows(result, progress, reasons)
    progress("Writing the rules", None)
    if ending == ".xlsx":
        from trepan.export.workbook import rule_workbook

        return rule_workbook(with_totals(result, progress)), totals_notice(result)
    from trepan.export.python import tree_python
    from trepan.export.sql import sql_cautions, tree_sql

    tree, notices = with_readings_of_run(result), []
    if ending.endswith(".sql"):
        text = tree_sql(tree, sql_dialect, leaf=ending == LEAF_SQL)
        cautions = ["It gives the leaf's ID."] if ending == LEAF_SQL else sql_cautions(tree)
        notices = [f"It is for {dialect_named(sql_dialect).title}.", *cautions]
    elif ending in (".txt", ".dot"):
        text = (tree_text if ending == ".txt" else tree_dot)(result.tree)
    else:
        text = (tree_json if ending == ".json" else tree_python)(tree)
    return (text.rstrip("\n") + "\n").encode(), " ".join(notices)


def with_readings_of_run(result: Result) -> Tree:
    """Return the tree with how its columns are read, which projects before version 3 lack."""
    from trepan.export.readings import with_readings, with_usual_readings

    # Code and JSON hold only the names that the user gave.
    names = replace(result.tree.names, implied={})
    tree, live = replace(result.tree, names=names), result.timeline.run.live
    if live and not tree.readings:
        tree = with_readings(tree, live.table.frame, live.table.converted)
    return tree if tree.readings else with_usual_readings(tree)


def report_of(
    result: Result,
    pictures: Sequence[Picture],
    colours: Sequence[str],
    progress: Progress,
    charts: Sequence[tuple[Chart, Drawing | None]] = (),
) -> Report:
    """Put the report together from a result and the pictures that Qt has drawn for it."""
    progress("Writing the report", None)
    from trepan.export.report.content import Artwork, report_on

    def on_curve(point: Point) -> CurvePoint:
        snapshot, is_best = point.snapshot, point.is_best_at_size
        aside = point in result.timeline.asides and not is_best
        return CurvePoint(snapshot.size, point.fidelity.agreement, snapshot.event, aside, is_best)

    timeline = result.timeline
    curve = [on_curve(point) for point in timeline.points if point not in timeline.superseded]
    artwork = Artwork(
        pictures, colours, curve, on_curve(result.point), on_curve(timeline.suggested), charts
    )
    return report_on(with_totals(result, progress), artwork, date.today())


def web_page(report: Report, progress: Progress) -> bytes:
    """Return a report as one HTML file."""
    progress("Writing the report", None)
    from trepan.export.report.content import report_html

    # A file's name may hold bytes that are no characters.
    return report_html(report).encode(errors="replace")


def totals_notice(result: Result) -> str:
    """Return what to say of a report's or a workbook's totals, if anything."""
    column = result.presentation.total_column
    if result.totals:
        return result.totals[1]
    if column is None:
        return ""
    if (live := result.timeline.run.live) and _can_total(result):
        opened = result.opened and result.opened.table
        if not opened or opened.sha256 == live.table.sha256:
            return ""
        return (
            f"Its totals and other figures are of {live.table.name}, on which the tree was grown."
        )
    return f'The totals of "{column}" are left out, since the table with them is not at hand.'


def _can_total(result: Result) -> bool:
    live, column = result.timeline.run.live, result.presentation.total_column
    return live is not None and column in number_columns(live.table)


def _totals(result: Result, progress: Progress) -> Totals | None:
    live, column = result.timeline.run.live, result.presentation.total_column
    if live and column is not None and _can_total(result):
        return Totals(column, leaf_totals(result.tree, live.table, column, progress))
    return result.totals[0] if result.totals else None


def with_totals(result: Result, progress: Progress) -> ExportSubject:
    """Return a result's subject, with the totals that the user has asked for."""
    return replace(result.subject, totals=_totals(result, progress))


def detached(result: Result, ending: str) -> Result:
    """Return a result that gives the same picture or report, and holds no table and no model."""
    timeline = result.timeline.mapped(None, lambda point: replace(point, state=None))
    point = timeline.points[result.timeline.points.index(result.point)]
    totals = (_totals(result, unwatched), totals_notice(result)) if ending in REPORTS else None
    return Result(timeline, point, result.tree, result.presentation, totals=totals)


def write_file(path: Path, content: bytes, progress: Progress) -> None:
    """Write a file whole or not at all."""
    progress(f"Saving {path.name}", None)
    write_atomically(path, content)
