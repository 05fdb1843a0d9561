"""From a column of text to numbers, booleans or categories."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.tables import numerals
from trepan.tables.as_written import Spelling
from trepan.tables.numerals import OTHER_MARK
from trepan.tables.state import TextNeededError
from trepan.tree.columns import Kind
from trepan.wording import counted, excerpt, excerpts

Mask = NDArray[np.bool_]

_BLANKS = " \t\n\r\v\f\0\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"

HEAD_CELLS = 500
# A spelling that occurs so often is no slip.
_OFTEN = 3

_CODE = re.compile(r"(?i)code|icd|diag|version|section|clause|chapter")
_AMOUNT = re.compile(
    r"(?i)price|preis|prix|precio|cost|amount|betrag|fee|fare|charge|paid|pay|salary|wage|balance"
    r"|income|revenue|sales|total|rate|[$€£%]"
)

# More different words than this make a column of codes such as 536365 and C536379.
MOST_STRAY_WORDS = 5
# Up to this many different numbers can be categories beside a word: 0, 1, 2, "3+".
MOST_NUMBERED_CATEGORIES = 20
MOST_COMPARED_CATEGORIES = 2_000
# A column with more different texts is an identifier or prose, whose spaces change no answer.
_MOST_SPELLINGS = 100_000

_NUMBER_START = r"^[^A-Za-z]*[0-9]"
# Among numbers these can only mean that there is none: the signs of SAS, statistics offices
# and databases, and spreadsheets' errors. A dash is not among them, since it often means zero.
_ERROR = r"#(DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!|SPILL!|CALC!)"
NO_NUMBER = rf"^(\.{{1,3}}|…|:|\\N|{_ERROR})$"


@dataclass(frozen=True)
class DistinctTexts:
    """A column as its different texts and a code for each row, so that each is looked at once."""

    as_written: pa.Array
    texts: pa.Array
    codes: NDArray[np.int32]
    marked: Mask
    filled: Mask

    @staticmethod
    def of(cells: pa.ChunkedArray, marks: tuple[str, ...]) -> "DistinctTexts":
        """Encode a column, with its texts trimmed, and those among `marks` flagged as missing."""
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
        as_written = encoded.chunks[-1].dictionary
        texts = pc.utf8_trim(as_written.fill_null(""), _BLANKS)
        if not pc.all(pc.string_is_ascii(texts)).as_py():
            # macOS stores an accent apart from its letter, and the two spellings look the same.
            texts = pa.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()])
        marked = mask(pc.is_in(texts, pa.array(marks, pa.string())))
        filled = ~marked & mask(pc.not_equal(texts, ""))
        return DistinctTexts(as_written, texts, codes, marked, filled)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many rows hold each of the texts."""
        return np.bincount(self.codes, minlength=len(self.texts))

    def cells(self, which: Mask) -> int:
        """Return how many rows hold any of the flagged texts."""
        return int(self.counts[which].sum())

    def kept(self, which: Mask) -> pa.Array:
        """Return the texts, with null in place of each that is not flagged."""
        return pc.if_else(pa.array(which), self.texts, None)


def mask(found: pa.Array) -> Mask:
    """Return Arrow's booleans as NumPy's."""
    return np.asarray(found.to_numpy(zero_copy_only=False), bool)


class _PaddedPair(NamedTuple):
    """Two spellings of a number, as 250.1 and 250.10: two codes, or a price typed both ways."""

    short: str
    long: str
    like_codes: bool


def repeats(cells: pa.ChunkedArray, share: float = 0.5) -> bool:
    """Whether the first cells have at most this share of different texts, as codes do."""
    head = cells[:HEAD_CELLS].drop_null()
    return len(pc.unique(head)) <= share * len(head)


def _padded_pair(name: str, cells: pa.ChunkedArray, decimal: str) -> _PaddedPair | None:
    """The first two texts among `cells` that differ only in zeros after their decimals."""
    texts = pc.utf8_trim_whitespace(pc.unique(cells))
    if not pc.any(pc.match_substring_regex(texts, rf"[{decimal}]\d+0$")).as_py():
        return None
    fraction = re.compile(rf"-?\d+[{decimal}]\d{{1,3}}")
    by_value: dict[str, dict[str, int]] = {}
    for each in pc.value_counts(pc.utf8_trim_whitespace(cells)).to_pylist():
        if fraction.fullmatch(text := each["values"] or ""):
            by_value.setdefault(text.rstrip("0"), {})[text] = each["counts"]
    if not (pairs := [counts for counts in by_value.values() if len(counts) > 1]):
        return None
    pair = max(pairs, key=lambda counts: sorted(counts.values())[-2])
    short, long = sorted(sorted(pair, key=pair.__getitem__)[-2:], key=len)
    # Whoever often types a price with a zero does so for other prices too, but 250.2 has no 250.20.
    share = pair[long] / (pair[short] + pair[long])
    never_padded = sum(
        count
        for counts in by_value.values()
        for text, count in counts.items()
        if len(counts) == 1 and _decimals(text, decimal) < _decimals(long, decimal)
    )
    all_pairs = sum(sum(counts.values()) for counts in pairs)
    deliberate = min(pair[short], pair[long]) >= _OFTEN and never_padded * share >= _OFTEN
    deliberate = deliberate and never_padded >= all_pairs / 4 and repeats(cells)
    like_codes = bool(_CODE.search(name) or deliberate) and not _AMOUNT.search(name)
    return _PaddedPair(short, long, like_codes)


def _decimals(text: str, decimal: str) -> int:
    return len(text.partition(decimal)[2])


@dataclass
class ColumnReader:
    """Reads one column. It only collects its remarks, so that columns can be read side by side."""

    name: str
    lines: NDArray[np.int64]
    marks: tuple[str, ...] = ()
    decimal: str = "."
    decimal_is_certain: bool = False
    kind: Kind | None = None
    row_word: str = "row"
    notices: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    spellings: list[Spelling] = field(default_factory=list)
    marks_used: tuple[str, str] | None = None
    """The decimal and thousands marks, of numbers that needed a closer look."""

    def read(self, cells: pa.ChunkedArray) -> pd.Series:
        """Return a column of text as numbers, booleans or categories, and note any remarks."""
        if self.kind is not Kind.CATEGORY and (quick := self._quick(cells)) is not None:
            self.spellings = _gaps_as_written(cells, quick)
            self._remark_on_padding(cells, quick)
            return pd.Series(quick, copy=False)
        cells = numerals.combined(cells)
        column = DistinctTexts.of(cells, self.marks)
        if self.kind is not Kind.CATEGORY:
            if (booleans := _booleans(column)) is not None:
                return zeros_and_ones(booleans) if self.kind is Kind.NUMBER else booleans
            if self._may_hold_numbers(column) and (numbers := self._numbers(column)) is not None:
                self.spellings = _gaps_as_written(cells, numbers)
                self._remark_on_padding(cells, numbers)
                return pd.Series(numbers, copy=False)
        self._remark_on_marks(column)
        self._remark_on_lookalikes(column)
        column = replace(column, filled=column.filled & ~self._errors(column))
        texts = column.kept(column.filled)
        if texts.equals(column.as_written):
            return text_series(cells.cast(pa.large_string()))
        self.spellings = _texts_as_written(column)
        return text_series(texts.cast(pa.large_string()).take(column.codes))

    def completed(
        self, values: NDArray[np.float64], cells: pa.ChunkedArray, seen: list[pa.Array]
    ) -> pd.Series:
        """A column that took the shortcut: its `values`, and the `cells` that are still text.

        `seen` has the different texts of `values`, if the column's first rows repeat themselves.
        """
        starts = np.cumsum([0, *map(len, cells.chunks)])
        chunks = zip(starts, cells.chunks, strict=False)
        filled = {start: chunk for start, chunk in chunks if chunk.null_count < len(chunk)}
        texts = pa.chunked_array([pa.concat_arrays([*filled.values()]).drop_null()])
        if (rest := self._quick(texts)) is None:
            raise TextNeededError
        if not repeats(cells):
            self._remark_on_padding(cells, rest)
        elif self.kind is None and (
            not seen
            or _padded_pair(self.name, pa.chunked_array([*texts.chunks, *seen]), self.decimal)
        ):
            raise TextNeededError
        self.spellings = _gaps_as_written(texts, rest)
        rows = [start + np.flatnonzero(mask(chunk.is_valid())) for start, chunk in filled.items()]
        values[np.concatenate(rows)] = rest
        return pd.Series(values, copy=False)

    def figures(self, cells: pa.ChunkedArray) -> NDArray[np.float64]:
        """Whatever is a number, and NaN for the rest, without a remark."""
        if (quick := self._quick(cells)) is not None:
            return quick.astype(np.float64, copy=False)
        column = DistinctTexts.of(cells, self.marks)
        texts = numerals.without_units(column.texts)
        decimal, fits = self._best_decimal(column, texts, column.filled)
        plain = numerals.plain(pc.if_else(pa.array(fits), texts, None), decimal)
        return np.asarray(pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False)[column.codes])

    def stray(self, example: str) -> str:
        """Return the doubt about a number column that holds something else, as `example`."""
        return (
            f"The number column {excerpt(self.name)} has {example}. Correct the file, add that to "
            "the missing-value marks, or choose the column's kind."
        )

    def _quick(self, cells: pa.ChunkedArray) -> numerals.Numbers | None:
        """Most columns of numbers need no more than this, and most of the rest fail at once."""
        marks = pa.array(["", *self.marks])

        def cleaned(part: pa.ChunkedArray) -> pa.ChunkedArray:
            if numerals.holds_any(part, " \t"):
                part = pc.ascii_trim_whitespace(part)
            return pc.if_else(pc.is_in(part, marks), None, part)

        start = cells[:200]
        if start.null_count < len(start) and not numerals.holds_any(start, "0123456789"):
            return None
        if not any(map(numerals.looks_like_number, self.marks)):
            as_it_is = numerals.quick_numbers(start, self.decimal) is not None
            if as_it_is and (numbers := numerals.quick_numbers(cells, self.decimal)) is not None:
                return numbers
        if numerals.quick_numbers(cleaned(start), self.decimal) is None:
            return None
        return numerals.quick_numbers(cleaned(cells), self.decimal)

    def _may_hold_numbers(self, column: DistinctTexts) -> bool:
        """One look that spares plain text the many patterns of a number."""
        if self.kind is Kind.NUMBER:
            return True
        hopeful = mask(pc.match_substring_regex(column.texts, _NUMBER_START))
        return bool((hopeful & column.filled).any() or not column.filled.any())

    def _numbers(self, column: DistinctTexts) -> numerals.Numbers | None:
        texts = column.texts
        if self.kind is Kind.NUMBER:
            texts = numerals.without_units(texts)
        folded_marks = pa.array([mark.lower() for mark in self.marks], pa.string())
        no_number = column.filled & mask(
            pc.or_(
                pc.match_substring_regex(texts, NO_NUMBER),
                pc.is_in(pc.utf8_lower(texts), folded_marks),
            )
        )
        filled = column.filled & ~no_number
        decimal, fits = self._best_decimal(column, texts, filled)
        words = filled & ~fits
        if self.kind is Kind.NUMBER and words.any() and not fits.any():
            raise TrepanError(
                f"The column {excerpt(self.name)} holds no numbers: it has "
                f"{self._example(column, words)}. Make it a category, or ignore it."
            )
        if self.kind is not Kind.NUMBER and (words.any() or (no_number.any() and not fits.any())):
            self._remark_on_words(column, fits, words)
            return None
        plain = numerals.plain(pc.if_else(pa.array(fits), texts, None), decimal)
        numbers = self._parsed(column, plain)
        if numbers is not None:
            self.marks_used = decimal, numerals.thousands_mark(texts.filter(fits), decimal)
            self._remark_on_numbers(column, decimal, lost=words | no_number)
        return numbers

    def _best_decimal(
        self, column: DistinctTexts, texts: pa.Array, filled: Mask
    ) -> tuple[str, Mask]:
        """The file's mark, unless more of this column can be read with the other."""
        fits = filled & numerals.are_numbers(texts, self.decimal)
        if self.decimal_is_certain or not (filled & ~fits).any():
            return self.decimal, fits
        other = OTHER_MARK[self.decimal]
        fits_other = filled & numerals.are_numbers(texts, other)
        if column.cells(fits_other) > column.cells(fits):
            return other, fits_other
        return self.decimal, fits

    def _parsed(self, column: DistinctTexts, plain: pa.Array) -> numerals.Numbers | None:
        """None for whole numbers that are codes: those with leading zeros or too many digits."""
        floats = pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False)
        whole = pc.all(pc.match_substring_regex(plain, r"^-?\d+$")).as_py()
        if whole and self.kind is not Kind.NUMBER and numerals.are_codes(plain).any():
            return None
        if whole and not plain.null_count and (np.abs(floats) < 2.0**63).all():
            return np.asarray(pc.cast(plain, pa.int64()).to_numpy()[column.codes])
        too_long = np.abs(floats) >= numerals.LARGEST_EXACT_WHOLE
        if whole and self.kind is not Kind.NUMBER and too_long.any():
            self.notices.append(
                f"The column {excerpt(self.name)} was read as text, since a number would lose "
                f"digits of {self._example(column, too_long)}."
            )
            return None
        if (infinite := np.isinf(floats)).any():
            self.notices.append(
                f"The column {excerpt(self.name)} has {self._example(column, infinite)}, which is "
                "infinite. If the model cannot take that, add it to the missing-value marks."
            )
        return np.asarray(floats[column.codes])

    def _remark_on_numbers(self, column: DistinctTexts, decimal: str, lost: Mask) -> None:
        if decimal != self.decimal:
            self.notices.append(
                f'The column {excerpt(self.name)} was read with "{decimal}" as its decimal mark, '
                f'since its numbers make no sense with "{self.decimal}".'
            )
        if lost.any():
            self.notices.append(
                f"In the column {excerpt(self.name)}, what is not a number was read as missing: "
                f"{counted(column.cells(lost), 'cell')}, first {self._example(column, lost)}."
            )

    def _remark_on_padding(self, cells: pa.ChunkedArray, numbers: numerals.Numbers) -> None:
        if self.kind is not None or numbers.dtype.kind != "f":
            return
        cells = cells if repeats(cells) else cells[:HEAD_CELLS]
        if not (pair := _padded_pair(self.name, cells, self.decimal)):
            return
        bare = pc.utf8_trim_whitespace(cells)
        short, long = (
            f"{excerpt(text)} in {self.row_word} {self.lines[pc.index(bare, text).as_py()]:,}"
            for text in (pair.short, pair.long)
        )
        both = f"The column {excerpt(self.name)} has both {short} and {long}"
        if pair.like_codes:
            self.doubts.append(
                f"{both}, which may be two codes or one number. Choose the column's kind: "
                "category keeps them apart."
            )
        else:
            self.notices.append(
                f"{both}, which were read as one number. If they are two codes, choose the kind "
                "category in the reading options."
            )

    def _remark_on_words(self, column: DistinctTexts, numbers: Mask, words: Mask) -> None:
        """Tell a number column with something stray in it from a column of categories."""
        if self.kind is Kind.IGNORED or not words.any():
            return
        bare = numerals.without_units(column.texts)
        with_units = words & (numerals.are_numbers(bare, ".") | numerals.are_numbers(bare, ","))
        number_cells, word_cells = column.cells(numbers), column.cells(words)
        if number_cells <= word_cells:
            are_amounts = column.cells(with_units) > word_cells / 2
            if are_amounts or numbers.sum() > MOST_NUMBERED_CATEGORIES:
                self._remark_on_text(self._example(column, words))
            return
        name, example = excerpt(self.name), self._example(column, words)
        rare = word_cells <= max(1, number_cells / 100)
        measured = numbers.sum() > MOST_NUMBERED_CATEGORIES or bool(
            pc.any(pc.match_substring_regex(column.kept(numbers), r"[.,]\d")).as_py()
        )
        if numerals.are_codes(column.texts).any() and not measured:
            return
        if (with_units == words).all():
            self.doubts.append(
                f"The number column {name} has {example}, which is not written like its other "
                "numbers. Correct the file, or choose the column's kind."
            )
        elif words.sum() <= MOST_STRAY_WORDS and (rare or measured):
            more = f", and {counted(word_cells - 1, 'more such cell')}" if word_cells > 1 else ""
            doubt = self.stray(example + more)
            if words[column.codes[0]]:
                doubt += " If that row names the columns, choose it as the header row."
            self.doubts.append(doubt)
        else:
            self._remark_on_text(example)

    def _remark_on_text(self, example: str) -> None:
        self.notices.append(
            f"The column {excerpt(self.name)} was read as text, since it has {example}. "
            "If it holds amounts, set its kind to number."
        )

    def _errors(self, column: DistinctTexts) -> Mask:
        """A spreadsheet's errors in its CSV are missing, as they are in the workbook."""
        errors = column.filled & mask(pc.starts_with(column.texts, "#")) & bool(self.marks)
        if errors.any():
            errors &= mask(pc.match_substring_regex(column.texts, f"^{_ERROR}$"))
        if errors.any():
            self.notices.append(
                f"In the column {excerpt(self.name)}, errors were read as missing: "
                f"{counted(column.cells(errors), 'cell')}, first {self._example(column, errors)}."
            )
        return errors

    def _remark_on_marks(self, column: DistinctTexts) -> None:
        if not column.marked.any():
            return
        if (words := column.marked & mask(pc.utf8_is_alpha(column.texts))).any():
            self.notices.append(
                f"In the text column {excerpt(self.name)}, "
                f"{excerpts(sorted(set(column.texts.filter(words).to_pylist())))} was read as "
                f"missing ({counted(column.cells(words), 'cell')}). If it is a value, take it off "
                "the missing-value marks."
            )

    def _remark_on_lookalikes(self, column: DistinctTexts) -> None:
        if self.kind is Kind.IGNORED or len(column.texts) > MOST_COMPARED_CATEGORIES:
            return
        seen: dict[str, str] = {}
        for text in column.texts.filter(column.filled).to_pylist():
            # Single letters in two cases are usually meant to differ.
            if len(text) > 1 and (first := seen.setdefault(folded(text), text)) != text:
                self.notices.append(
                    f"The column {excerpt(self.name)} has both {excerpt(first)} and "
                    f"{excerpt(text)}, which count as two categories. If they are one, correct "
                    "the file."
                )
                return

    def _example(self, column: DistinctTexts, which: Mask) -> str:
        row = int(np.argmax(which[column.codes]))
        text = column.texts[int(column.codes[row])].as_py()
        return f"{excerpt(text)} in {self.row_word} {self.lines[row]:,}"


def folded(text: str) -> str:
    """What is left of a text without its letter case, letter width, spacing and final point."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())


def text_series(texts: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Return Arrow's texts as a pandas column, without a copy."""
    return pd.Series(pd.array(texts, dtype="str"), copy=False)


def zeros_and_ones(booleans: pd.Series) -> pd.Series:
    """Return booleans as numbers, which are floats if any is missing."""
    return booleans.astype("float64" if booleans.hasnans else "int64")


def _booleans(column: DistinctTexts) -> pd.Series | None:
    """As pandas holds them, since that is what a model was trained on."""
    lower = pc.utf8_lower(column.texts)
    true, false = mask(pc.equal(lower, "true")), mask(pc.equal(lower, "false"))
    if not column.filled.any() or (column.filled & ~true & ~false).any():
        return None
    if column.filled.all():
        return pd.Series(true[column.codes])
    values = true.astype(object)
    values[~column.filled] = np.nan
    return pd.Series(values[column.codes], dtype=object)


def _texts_as_written(column: DistinctTexts) -> list[Spelling]:
    """All spellings of each value that has an untidy one, the commonest first."""
    if len(column.texts) > _MOST_SPELLINGS:
        return []
    values, written = column.kept(column.filled), column.as_written.fill_null("")
    untidy = values.filter(mask(pc.not_equal(values.fill_null(""), written)))
    wanted = np.flatnonzero(mask(pc.is_in(values, untidy)))
    order = wanted[np.argsort(-column.counts[wanted], kind="stable")]
    return list(zip(values.take(order).to_pylist(), written.take(order).to_pylist(), strict=True))


def _gaps_as_written(cells: pa.ChunkedArray, numbers: NDArray[Any]) -> list[Spelling]:
    """The marks, such as "?", that stand in a number column where it has no number."""
    if numbers.dtype.kind != "f" or not (gaps := np.isnan(numbers)).any():
        return []
    return [(None, mark) for mark in cells.filter(gaps).unique().to_pylist() if mark]
