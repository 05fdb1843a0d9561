"""A chart's listing as a table of the report."""

from trepan.explain.charts.chart import Listing
from trepan.explain.charts.widths import shared_out
from trepan.export.report.blocks import Cell, Line, Table

_LETTERS_ACROSS, _PADDING = 100, 4


def listing_table(listing: Listing) -> Table:
    wanted = [
        _PADDING + max(len(title), *(len(line) for text in texts for line in text.split("\n")))
        for title, *texts in zip(listing.titles, *listing.rows, strict=True)
    ]
    rows = tuple(
        tuple(Cell(tuple(map(Line, text.split("\n")))) for text in row) for row in listing.rows
    )
    return Table(tuple(shared_out(wanted, _LETTERS_ACROSS)), listing.titles, rows)
