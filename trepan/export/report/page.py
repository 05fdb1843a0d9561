"""A report as one HTML file, which runs nothing and asks for nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from trepan.export.report.blocks import Report
from trepan.export.text import one_line


def report_html(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("trepan.export", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Markup, which is a kind of str, keeps its line breaks.
        finalize=lambda value: one_line(value) if type(value) is str else value,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates.get_template("page.html.jinja").render(report=report)
