"""Numbers and dates as people write them. Arrow parses to the same float as Python."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Numbers = NDArray[Any]
"""int64 where all are whole and none is missing, otherwise float64."""

OTHER_MARK = {".": ",", ",": "."}
LARGEST_EXACT_WHOLE = 2**53

# Work on so many cells stays in the processor's cache.
_CACHED_CELLS = 32_768
_GAPS = " \u00a0\u202f\u2009'’"
_UNITS = "$€£¥₹%"

_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WORDY_DAY = rf"\d\d?\.?[- ]{_MONTH}[- ,]+(\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?"
DATE = rf"(?i)({_DAY}|{_WORDY_DAY})([ t,]+{_TIME})?|{_TIME}"


def _pattern(decimal: str) -> str:
    point, group = re.escape(decimal), re.escape(OTHER_MARK[decimal])
    # Groups of two are how India writes 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(({group}\d{{3}})+|([{_GAPS}]\d{{3}})+)|[1-9]\d?(,\d\d)+,\d{{3}}"
    if decimal == ",":
        grouped = grouped.rpartition("|")[0]
    plain = rf"(\d+({point}\d*)?|{point}\d+)([eE][-+]?\d+)?"
    return rf"[-+−]?({plain}|({grouped})({point}\d*)?|(?i:inf|infinity))"


_NUMBER = {mark: _pattern(mark) for mark in OTHER_MARK}
_ANY_NUMBER = re.compile(rf"[(\-−]?[{_UNITS}]? ?({_NUMBER['.']}|{_NUMBER[',']})\s?[{_UNITS}]?[)-]?")


def looks_like_number(cell: str) -> bool:
    """Return whether the text is a number or an amount, with either decimal mark."""
    return _ANY_NUMBER.fullmatch(cell) is not None


def looks_like_date(cell: str) -> bool:
    """Return whether the text is a date or a time."""
    return re.fullmatch(DATE, cell) is not None


def _matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    found = pc.match_substring_regex(texts, f"^({pattern})$").fill_null(False)
    return np.asarray(found.to_numpy(zero_copy_only=False), bool)


def are_numbers(texts: pa.Array, decimal: str) -> NDArray[np.bool_]:
    """Return which texts are numbers with this decimal mark."""
    return _matches(texts, _NUMBER[decimal])


def are_ambiguous(texts: pa.Array) -> NDArray[np.bool_]:
    """Return which texts are like 1,234: about one, or over a thousand, by the decimal mark."""
    return _matches(texts, r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def are_codes(texts: pa.Array) -> NDArray[np.bool_]:
    """Return which texts are digits with a leading zero."""
    return _matches(texts, r"0\d+")


def without_units(texts: pa.Array) -> pa.Array:
    """Drop currency and percent signs, and write an accountant's (5) and 5- as -5."""
    texts = pc.replace_substring_regex(texts, rf"[{_GAPS}]?[{_UNITS}][{_GAPS}]?", "")
    return pc.replace_substring_regex(texts, r"^\((.+)\)$|^(.+)-$", r"-\1\2")


def plain(texts: pa.Array, decimal: str) -> pa.Array:
    """Return texts that `are_numbers` as a program would write them, such as -1234.5."""
    texts = pc.replace_substring_regex(texts, rf"[{_GAPS}{OTHER_MARK[decimal]}]|^\+", "")
    return pc.replace_substring(pc.replace_substring(texts, "−", "-"), decimal, ".")


def thousands_mark(texts: pa.Array, decimal: str) -> str:
    """Return the first thousands mark in texts that `are_numbers`, or "" if they have none."""
    pattern = f"[{_GAPS}{OTHER_MARK[decimal]}]"
    grouped = texts.filter(pc.match_substring_regex(texts, pattern))
    return re.findall(pattern, grouped[0].as_py())[0] if len(grouped) else ""


def holds_any(cells: pa.ChunkedArray, characters: str) -> bool:
    """Return whether any cell has any of the characters. It searches the raw bytes, for speed."""

    def holds(chunk: pa.Array) -> bool:
        ends, data = _raw(chunk)
        raw = data[ends[0] : ends[-1]].tobytes()
        return any(byte in raw for byte in characters.encode())

    # A cell that was made missing can keep its bytes.
    return any(holds(chunk) and holds(chunk.drop_null()) for chunk in cells.chunks)


def quick_numbers(cells: pa.ChunkedArray, decimal: str) -> Numbers | None:
    """The column, if it holds only plain finite numbers and nothing that needs a closer look."""
    if decimal == ",":
        if holds_any(cells, "."):
            return None
        if holds_any(cells, ","):
            cells = pc.replace_substring(cells, ",", ".")
    whole = not holds_any(cells[:200], ".")
    if whole:
        cells = combined(cells)
        # Arrow would read 0x10 as sixteen.
        whole = not holds_any(cells, ".eExX")
    try:
        parsed = pc.cast(cells, pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return None
    if whole and any(map(_has_leading_zero, cells.chunks)):
        return None
    numbers: Numbers = np.require(parsed.to_numpy(), requirements="W")
    if whole and not cells.null_count:
        return numbers
    sound = np.abs(numbers) < LARGEST_EXACT_WHOLE if whole else np.isfinite(numbers)
    return numbers if np.count_nonzero(sound) == len(cells) - cells.null_count else None


def combined(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the cells as one chunk, which is quicker to search than hundreds."""
    return pa.table({"cells": cells}).combine_chunks()[0]


def _has_leading_zero(chunk: pa.Array) -> bool:
    ends, data = _raw(chunk.drop_null() if chunk.null_count else chunk)
    parts = (
        ends[start : start + _CACHED_CELLS + 1] for start in range(0, len(ends), _CACHED_CELLS)
    )
    return any(((data.take(part[:-1]) == ord("0")) & (np.diff(part) > 1)).any() for part in parts)


def _raw(chunk: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each cell starts and ends, and the bytes of all cells."""
    if not len(chunk):
        return np.zeros(1, np.int32), np.empty(0, np.uint8)
    _, offsets, data = chunk.buffers()
    ends = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    return ends, np.frombuffer(data or b"", np.uint8)
