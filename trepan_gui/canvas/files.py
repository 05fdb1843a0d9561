"""The files that Qt draws: pictures, reports and slides."""

from functools import partial

from trepan.study import exports
from trepan.study.result import Result
from trepan_gui.canvas.pictures import picture_file
from trepan_gui.canvas.report_pdf import report_pdf
from trepan_gui.canvas.report_pictures import chart_drawings, tree_pictures
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.tasks import StagedWork, on_worker


def drawn_file(result: Result, ending: str, png_scale: int) -> StagedWork[tuple[bytes, str]]:
    """Make the content of a picture, a report or slides, and any notice about it."""
    if ending in exports.PICTURES:
        return picture_file(result, ending, png_scale)
    if ending == exports.SLIDES:
        # python-pptx is too slow to load for the first window.
        from trepan_gui.canvas.report_slides import slides_file

        return (yield from slides_file(result))
    return (yield from _report(result, ending)), exports.totals_notice(result)


def _report(result: Result, ending: str) -> StagedWork[bytes]:
    pictures = yield from tree_pictures(result)
    charts = yield from chart_drawings(result.charts)
    colours = class_colours(result.tree)
    report = yield from on_worker(
        partial(exports.report_of, result, pictures, colours, charts=charts)
    )
    if ending == exports.PDF_REPORT:
        return (yield from report_pdf(report))
    return (yield from on_worker(partial(exports.web_page, report)))
