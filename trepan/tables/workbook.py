"""Excel and OpenDocument workbooks.

What calamine does not tell of a sheet comes from the XML inside an .xlsx or .ods file. Where that
XML is absent or damaged nothing is found in it, and calamine reports any damage.
"""

import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import python_calamine as calamine
from xlsxwriter.utility import xl_rowcol_to_cell

from trepan.errors import TrepanError
from trepan.tables import limits
from trepan.tables.formats import ZIP_FAULTS, damaged
from trepan.tables.grid import TextGrid, TextRow, no_rows
from trepan.tables.header import HEAD_ROWS, find_header
from trepan.tables.numerals import LARGEST_EXACT_WHOLE
from trepan.tables.state import ReadState
from trepan.tables.table import Doubt
from trepan.wording import counted, excerpt, excerpts

Place = tuple[int, int]
"""A cell's row and column, counted from 0."""
Merge = tuple[Place, Place]
"""The first and last cell of a merged range."""

_FAULTS = (KeyError, StopIteration, ValueError, ElementTree.ParseError, *ZIP_FAULTS)
_PIECE_BYTES = 1024**2
_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_ERROR_CELL = re.compile(
    rb'(?s)<(?:\w+:)?c (?=[^>]*\bt="e")[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>.{0,9999}?v>([^<]*)<'
)
_ODS_ODDITY = re.compile(rb'value-type="error"|number-rows-spanned="(?!1")')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"

BLOCK_CELLS = 100_000

# Statistics offices put such sheets before their tables.
_FRONT_MATTER = re.compile(
    r"(?i)[\W\d_]*((table[ _]of[ _])?contents?|cover([ _]?(sheet|page))?|notes?|read[ _]?me|index"
    r"|about|info(rmation)?|intro(duction)?|meta[ _]?data|summary|description|definitions"
    r"|(data[ _])?dictionary|codebook|inhalt|titel|impressum|sommaire|índice)\W*"
)


class _SheetExtras(NamedTuple):
    errors: list[tuple[Place, str]]
    """Cells such as #DIV/0!, which calamine gives as empty."""
    merges: list[Merge]
    """Only of an .ods sheet. Of the others calamine tells."""


def _oversize_extent(path: Path, sheet: str, most_cells: int) -> tuple[int, int] | None:
    """The rows and columns that an .xlsx sheet spans, if its values span more than `most_cells`.

    The extent that a sheet declares also counts cells that have only a colour or a border.
    """
    with suppress(*_FAULTS):
        pieces = _xml_pieces(path, _xlsx_member(path, sheet))
        first = next(pieces)
        if not (corner := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', first[:4096])):
            return None
        declared = int(corner[2]), _column_index(corner[1]) + 1
        rows = columns = 0
        for piece in chain([first], pieces) if declared[0] * declared[1] > most_cells else ():
            if cells := _FILLED.findall(piece):
                rows = int(cells[-1][1])
                columns = max(columns, *(_column_index(at) + 1 for at in {at for at, _ in cells}))
            if rows * columns > most_cells:
                return declared
    return None


def _errors_and_merges(path: Path, sheet: str) -> _SheetExtras:
    found = _SheetExtras([], [])
    with suppress(*_FAULTS):
        for piece in _xml_pieces(path, _xlsx_member(path, sheet)):
            for letters, row, text in _ERROR_CELL.findall(piece) if b't="e"' in piece else ():
                found.errors.append(((int(row) - 1, _column_index(letters)), text.decode()))
    with suppress(*_FAULTS):
        if any(map(_ODS_ODDITY.search, _xml_pieces(path, "content.xml"))):
            _add_from_ods(found, path, sheet)
    return found


def _column_index(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1])) - 1


def _xlsx_member(path: Path, name: str) -> str:
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in book.iterfind(".//{*}sheet") if s.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _xml_pieces(path: Path, member: str) -> Iterator[bytes]:
    """Each ends with a whole row. Searching bytes is many times quicker than parsing them."""
    with zipfile.ZipFile(path) as archive, archive.open(member) as file:
        rest = b""
        while more := file.read(_PIECE_BYTES):
            rows, end, after = more.rpartition(b"row>")
            yield rest + rows + end
            rest = after
        yield rest


def _add_from_ods(found: _SheetExtras, path: Path, sheet: str) -> None:
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as file:
        row, name = 0, None
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                row, name = 0, element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element if name == sheet else ():
                    if cell.get(_CALC_TYPE) == "error":
                        found.errors.append(((row, column), "".join(cell.itertext()).strip()))
                    if (span := _count(cell, "rows-spanned")) > 1:
                        found.merges.append(((row, column), (row + span - 1, column)))
                    column += _count(cell, "columns-repeated")
                row += _count(element, "rows-repeated")
                element.clear()


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def read_workbook(state: ReadState) -> TextGrid:
    """Return the chosen sheet's cells as text, or those of the likeliest sheet."""
    state.row_word = "row"
    state.settle(encoding=None, separator=None)
    sheet = _load_sheet(state)
    if sheet.start is None:
        raise no_rows(state)
    limits.check_shape(state.name, rows=sheet.height - 1, columns=sheet.width)
    fractions: set[int] = set()
    rows = _rows(sheet, fractions)
    head = list(islice(rows, (state.options.header_row or 0) + HEAD_ROWS))
    grid, first_line = find_header(state, head)
    grid.stored_fractions = fractions
    if grid.header and sheet.width == 1 and re.search(r"\S[,;\t|]\S", "".join(grid.header)):
        state.notices.append(
            f"The sheet has the one column {excerpt(''.join(grid.header))}. If each cell holds a "
            "whole row, split it with Text to Columns, or open the CSV that it came from."
        )
    errors, merges = _errors_and_merges(state.path, sheet.name)
    if errors := [(place, text) for place, text in errors if place[0] + 1 >= first_line]:
        state.notices.append(
            f"Errors were read as missing: {counted(len(errors), 'cell')}, first "
            f"{excerpt(errors[0][1])} in {xl_rowcol_to_cell(*errors[0][0])}."
        )
    rows = chain((row for row in head if row.line >= first_line), rows)
    rows = _filled_down(state, rows, sheet.merged_cell_ranges or merges, sheet.start[1])
    while block := list(islice(rows, max(100, BLOCK_CELLS // grid.width))):
        if state.has_enough(grid.height):
            grid.complete = False
            break
        state.report(0.7 * min(1, grid.height / sheet.height))
        grid.add_rows(state, block)
    return grid


def sheet_names(state: ReadState) -> tuple[str, ...]:
    """Return the names of the workbook's worksheets."""
    with _open(state) as book:
        return tuple(sheet.name for sheet in _worksheets(book))


def _open(state: ReadState) -> calamine.CalamineWorkbook:
    try:
        # From an open file calamine goes by the content, and from a path by the name's ending.
        with state.path.open("rb") as file:
            return calamine.CalamineWorkbook.from_filelike(file)
    except calamine.PasswordError as error:
        raise TrepanError(
            f"{state.name} is protected by a password. Save a copy without one and open that."
        ) from error
    except calamine.CalamineError as error:
        raise TrepanError(
            f"{state.name} cannot be opened as a workbook: it is damaged, protected by a password "
            "or another kind of document. Save the table as .xlsx or CSV and open that.",
            str(error),
        ) from error


def _worksheets(book: calamine.CalamineWorkbook) -> list[calamine.SheetMetadata]:
    return [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]


def _load_sheet(state: ReadState) -> calamine.CalamineSheet:
    """The chosen sheet, or the first visible one that has more than a title on it."""
    chosen = state.options.sheet
    with _open(state) as book:
        sheets = _worksheets(book)
        state.sheets = tuple(sheet.name for sheet in sheets)
        if not sheets:
            raise no_rows(state)
        if chosen is not None and chosen not in state.sheets:
            raise Doubt(
                f"{state.name} has no sheet {excerpt(chosen)}. "
                f"Choose from {excerpts(state.sheets, 10)}."
            )
        visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        likely = sorted(
            visible or state.sheets, key=lambda name: bool(_FRONT_MATTER.fullmatch(name))
        )
        best = None
        for name in likely if chosen is None else [chosen]:
            state.report(None)
            _check_extent(state, name)
            try:
                sheet = book.get_sheet_by_name(name)
            except calamine.CalamineError as error:
                raise damaged(state.path, error) from error
            is_table = sheet.height > 1 and sheet.width > 1
            if best is None or is_table or sheet.height > best.height:
                best = sheet
            if is_table:
                break
    assert best is not None
    state.settle(sheet=best.name)
    if chosen is None and len(visible) > 1:
        others = excerpts(name for name in visible if name != best.name)
        state.notices.append(f"The sheet {excerpt(best.name)} was read. There is also {others}.")
    return best


def _check_extent(state: ReadState, name: str) -> None:
    """One cell in a far corner would make calamine ask for more memory than there is, and abort."""
    if extent := _oversize_extent(state.path, name, limits.MOST_SHEET_CELLS):
        rows, columns = extent
        raise TrepanError(
            f"The sheet {excerpt(name)} of {state.name} spans {rows:,} rows and {columns:,} "
            f"columns, and Trepan reads up to {limits.MOST_SHEET_CELLS:,} cells of a sheet. Delete "
            "stray cells outside the table, or save it as CSV."
        )


def _filled_down(
    state: ReadState, rows: Iterable[TextRow], merges: list[Merge], left: int
) -> Iterator[TextRow]:
    """A cell that is merged down stands for each of its rows. `left` is the first column."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in merges:
        if bottom > top:
            spans.setdefault(top + 1, []).append((column - left, bottom + 1))
    running: dict[int, tuple[str, int]] = {}
    told = False
    for row in rows:
        # A note that is merged over empty rows makes no data of them.
        for position, (text, last_line) in running.items() if any(row.cells) else ():
            if row.line <= last_line:
                row.cells[position] = text
                if not told:
                    told = True
                    state.notices.append(
                        "Cells that are merged down were repeated in each of their rows, first "
                        f"in {xl_rowcol_to_cell(row.line - 1, position + left)}."
                    )
        for position, last_line in spans.get(row.line, ()):
            if 0 <= position < len(row.cells) and row.cells[position]:
                running[position] = row.cells[position], last_line
        yield row


def _rows(sheet: calamine.CalamineSheet, fractions: set[int]) -> Iterator[TextRow]:
    """Every cell as a CSV would have it, so that both are read alike. Fills `fractions`."""
    for line, values in enumerate(sheet.iter_rows(), 1):
        cells = []
        for position, value in enumerate(values):
            if isinstance(value, float):
                if value.is_integer() and abs(value) < LARGEST_EXACT_WHOLE:
                    value = int(value)
                else:
                    fractions.add(position)
            elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
                value = value.date()
            cells.append(str(value))
        yield TextRow(line, cells)
