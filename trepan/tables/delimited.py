"""Delimited text: .csv, .tsv, .txt and .data."""

import csv
import re
from contextlib import suppress
from io import TextIOWrapper
from itertools import islice
from statistics import mode
from unicodedata import normalize

from trepan.tables.as_written import Notation
from trepan.tables.grid import TextGrid
from trepan.tables.header import HEAD_ROWS, find_header
from trepan.tables.numerals import looks_like_number
from trepan.tables.splitting import fill_grid, split_rows
from trepan.tables.state import ReadState
from trepan.tables.table import SPACES, Doubt
from trepan.tables.text import check_line_count, open_text
from trepan.wording import excerpt

# Commas come last: they also stand inside numbers and sentences.
SEPARATORS = "\t;|,"
LONGEST_LINE = 16 * 1024**2
HEAD_CHARACTERS = 1024**2

_QUOTED = re.compile(r"""(?<![^\s,;|])"[^"]*(""[^"]*)*"|["']""")
_LINED_UP = re.compile(r"\d  +[-\d]")
_COMMAS_IN_SPACED_NUMBERS = re.compile(r"(?m)(^| )-?\d+,\d+ -?\d+,\d+( |$)")
# Spaces around cells, and the comment that may follow the full stop of a C4.5 row.
_PADDING = re.compile(r"(?m)(?<=[,;|])[ \t]+|(?<=[ \t]) +|^ +| $|(?<=\.)\|\d+$")


def read_delimited(state: ReadState) -> TextGrid:
    """Find the file's separator and header, and return its cells as text."""
    with open_text(state) as file:
        head = _head_lines(state, file)
    check_line_count(state, head)
    if announced := re.fullmatch(r'"?sep=(.)"?\s*', head[0] if head else ""):
        state.settle(separator=state.options.separator or announced[1])
        head[0] = "\n"
    guessed = state.options.separator is None
    padding, written = _padding(state, head), head
    head = [line.rstrip("\n").rstrip(padding) + "\n" for line in head] if padding else head
    if guessed:
        state.settle(separator=_sniffed(state, head))
    with open_text(state) as file:
        # The rest of the file is there for a quoted cell that runs past the head.
        more = ([line] for line in islice(file, len(head), None))
        rows = list(split_rows(state, head, 1, more))
    quoted_rows = all(line.startswith('"') for line in head if line.strip())
    grid, first_line = find_header(state, rows, quoted_rows=quoted_rows)
    grid.padding = padding
    state.notation = _notation(state, grid, written)
    if guessed and grid.width == 1:
        _doubt_one_column(state, "".join(grid.header or ()), rows[-1].cells)
    with open_text(state) as file:
        fill_grid(state, grid, file, first_line)
    return grid


def _padding(state: ReadState, head: list[str]) -> str:
    """The separator of a spreadsheet that opened the file with the wrong one, and saved it again.

    It then stands at the ends of lines, which it has filled up to the same number of cells.
    """
    lines = [_QUOTED.sub("x", line.rstrip("\n")) for line in head if line.strip()]
    for padding in ",;":
        if padding == state.options.separator or not any(line.endswith(padding) for line in lines):
            continue
        bare = [line.rstrip(padding) for line in lines]
        separator = state.options.separator or _sniffed(state, bare)
        rows = [line for line in lines if separator in line]
        if separator in (padding, SPACES) or len(rows) < 0.8 * sum(map(bool, bare)) or not rows:
            continue
        if looks_like_number(rows[0].rstrip(padding)):
            continue
        is_even = len({line.count(padding) for line in lines}) == 1
        if all(line.endswith(padding) for line in rows) or (is_even and rows[0].endswith(padding)):
            return padding
    return ""


def _notation(state: ReadState, grid: TextGrid, head: list[str]) -> Notation:
    """The header and the quotes as a reader meets them that skips no spaces."""
    separator, row = state.options.separator or ",", state.options.header_row
    if separator == SPACES:
        return Notation()
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(head[(row or 1) - 1 :], delimiter=separator))
    has_padded_quotes = any(re.match(' +"', cell) for cells in rows for cell in cells)
    pairs = zip(grid.header or (), rows[0] if rows else (), strict=False)
    header = [
        (name, text)
        for name, text in pairs
        if name and name == normalize("NFC", text).strip(' "\t\xa0')
    ]
    endings = {
        end for line in head if grid.padding for end in re.findall(f"{grid.padding}+$", line)
    }
    return Notation(header=header, has_padded_quotes=has_padded_quotes, endings=sorted(endings))


def _doubt_one_column(state: ReadState, name: str, row: list[str]) -> None:
    shared = set(name) & set("".join(row)) & set(":~^¦§\x01")
    if shared or set(name) & set(SEPARATORS):
        state.doubt(
            f"It is unclear what separates the cells of {state.name}: it reads as the one column "
            f"{excerpt(name)}. Choose the separator, and remove any quotes around whole lines."
        )


def _head_lines(state: ReadState, file: TextIOWrapper) -> list[str]:
    lines: list[str] = []
    size, wanted = 0, state.options.header_row or 0
    while len(lines) < wanted + HEAD_ROWS and (line := file.readline(LONGEST_LINE)):
        if len(line) == LONGEST_LINE:
            raise Doubt(
                f"Line {len(lines) + 1:,} of {state.name} is over {LONGEST_LINE:,} characters "
                "long. Save the table with one row a line and open that."
            )
        lines.append(line)
        size += len(line)
        if size > HEAD_CHARACTERS and len(lines) > wanted + 10:
            break
    return lines


def _sniffed(state: ReadState, head: list[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = [*SEPARATORS, SPACES]
    rows = _table_lines(head[max(0, (state.options.header_row or 0) - 1) :])
    try:
        found = sniffer.sniff("\n".join(rows), SEPARATORS + SPACES).delimiter
        # Under a single name, the marks belong to the cells, as in a column of phrases.
        is_single = state.cells_only and found not in "".join(head).lstrip().partition("\n")[0]
        return "," if is_single else found
    except csv.Error:
        # Nothing separates the cells, so the table has one column.
        return ","


def _table_lines(head: list[str]) -> list[str]:
    """A few rows and their header. A title, a note or a ragged row would confuse the sniffer."""
    lines = [" ".join(line.split()) if _LINED_UP.search(line) else line for line in head]
    text = "\n".join(line.rstrip("\n") for line in lines)
    bare = _PADDING.sub("", _QUOTED.sub("x", text))
    if _COMMAS_IN_SPACED_NUMBERS.search(bare):
        bare = re.sub(r"(?<=\d),(?=\d)", ".", bare)
    lines = [line for line in bare.split("\n") if line.strip(SEPARATORS + SPACES)]
    if not lines:
        return []
    shapes = [_shape(line) for line in lines]
    usual = mode(sorted(shapes, reverse=True)[len(shapes) // 5 : len(shapes) // 2 + 1])
    if not usual[0] and shapes.count(usual) < 0.7 * len(lines) and not re.search(r'[\d"]', text):
        # Names and phrases of differing length are one column.
        return []
    rows = [line for line, shape in zip(lines, shapes, strict=True) if shape == usual][:9]
    # Beside rows with lists or decimal commas, the header has fewer marks but the right ones.
    above = lines[max(0, shapes.index(usual) - 1)]
    only_decimal_commas = 0 < len(re.findall(r"(?<=\d),\d", rows[0])) == rows[0].count(",")
    marks = SEPARATORS.replace(",", SPACES) if only_decimal_commas else SEPARATORS
    if any(0 < above.count(mark) == rows[0].count(mark) for mark in marks):
        return [above, *rows]
    return rows


def _shape(line: str) -> tuple[int, ...]:
    marks = [line.count(mark) for mark in SEPARATORS]
    return (sum(marks), *marks) if any(marks) else (0, line.count(SPACES))
