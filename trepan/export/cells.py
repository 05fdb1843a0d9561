"""Reads a cell as Trepan read the tree's own table, whichever program has loaded it.

All below this docstring is copied into each Python export, so it imports nothing.
"""

BLANKS = " \t\n\r\v\f\0\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"


class CellReader:
    """A column that the tree tests, and the way its cells were written in the tree's table."""

    def __init__(
        self,
        name: str,
        holds: str,
        *,
        written_name: str = "",
        twin: str = "",
        marks: "tuple[str, ...]" = (),
        trimmed: bool = False,
        quoted: bool = False,
        spellings: "tuple[tuple[str, str], ...]" = (),
        convertible: bool = False,
        nan_for: "tuple[str, ...]" = (),
        decimal: str = ".",
        thousands: str = "",
        whole: bool = False,
        forced: bool = False,
    ) -> None:
        self.name, self.holds, self.written_name, self.twin = name, holds, written_name, twin
        self.marks, self.trimmed, self.quoted = marks, trimmed, quoted
        self.spellings, self.convertible, self.nan_for = dict(spellings), convertible, nan_for
        self.decimal, self.thousands, self.whole, self.forced = decimal, thousands, whole, forced
        numerals = (
            mark for mark in marks if mark.removeprefix("-").replace(".", "", 1).isdecimal()
        )
        self.missing_numbers = [float(mark) for mark in numerals]

    def cell_in(self, row: "dict[object, object]") -> object:
        """Return this column's cell in a row, as it was loaded."""
        # Of two columns with one name, a dict keeps only the last.
        if self.twin == f"{self.name}.1" and self.twin not in row:
            raise self.error(f'stands twice in the file. Name the second one "{self.twin}".')
        return row[self.key_in(list(row.keys()))]

    def key_in(self, keys: "list[object]") -> object:
        """The column's name among `keys`, where it may be padded."""
        if self.name in keys:
            return self.name
        names = {self.name, self.written_name.strip(BLANKS) or self.name}
        return next((key for key in keys if str(key).strip(BLANKS) in names), self.name)

    def read(self, cell: object) -> object:
        """The cell as the tree compares it. None means missing."""
        if isinstance(cell, str):
            return self.from_text(cell)
        try:
            if cell is None or cell != cell:
                return None if cell is None else self.from_nan()
        except TypeError:  # pandas' NA is neither equal nor unequal to itself.
            return self.from_nan()
        if self.holds == "text":
            return self.from_converted(cell)
        if self.holds not in ("numbers", "codes"):
            return cell
        try:
            number = float(cell)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise self.no_number(cell) from None
        if number in self.missing_numbers:
            return None
        if self.whole and abs(number) < 1000 and not number.is_integer():
            raise self.error(
                f"holds {cell}, and in the tree's table a point marks thousands. "
                'Load the file with thousands="." and decimal=",".'
            )
        # A float32 or a Decimal would otherwise be compared at its own precision.
        return number if self.holds == "numbers" else cell

    def from_text(self, text: str) -> object:
        """Return the category, number or boolean that a text means, or None."""
        if self.trimmed or self.holds in ("numbers", "codes", "booleans"):
            text = text.strip(BLANKS)
        if self.quoted and len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"').strip(BLANKS)
        if text in self.marks:
            return None
        if self.holds in ("text", "anything"):
            return self.spellings.get(text, text)
        if text.lower() in ("", "nan", "true", "false"):
            return {"true": True, "false": False}.get(text.lower())
        if self.holds == "booleans" and text not in ("0", "1", "0.0", "1.0"):
            raise self.error(f"holds {text!r}, which is neither true nor false. Correct the cell.")
        if self.forced and "inf" not in text.lower() and not any(map(str.isdigit, text)):
            return None
        return self.number_from(self.undressed(text) if self.forced else text)

    def undressed(self, text: str) -> str:
        """Without currency and percent signs, and with an accountant's (5) and 5- as -5."""
        text = "".join(letter for letter in text if letter not in "$\u20ac\xa3\xa5\u20b9%").strip(
            BLANKS
        )
        is_negative = text.endswith("-") or (text.startswith("(") and text.endswith(")"))
        return "-" + text.strip("()-" + BLANKS) if is_negative else text

    def number_from(self, text: str) -> float:
        """Return the number written with the table's decimal and thousands marks."""
        start, _, fraction = text.replace("\u2212", "-").partition(self.decimal)
        first, *groups = start.split(self.thousands) if self.thousands else [start]
        if "." in first or "_" in text or (groups and len(groups[-1]) != 3):
            raise self.no_number(text)
        digits = "".join([first, *groups]) + (f".{fraction}" if fraction else "")
        try:
            # A float would lose the last digits of a long code.
            is_code = self.holds == "codes" and digits.lstrip("+-").isdigit()
            return int(digits) if is_code else float(digits)
        except ValueError:
            raise self.no_number(text) from None

    def from_converted(self, cell: object) -> object:
        """The category of which a loader has made a number or a boolean, as 7 of 007."""
        if not self.convertible:
            raise self.error(f"holds {cell}, where the tree knows text. Load the column as text.")
        try:
            number = float(str(cell))
        except ValueError:
            return self.from_text(str(cell).lower())
        return None if number in self.missing_numbers else self.from_text(str(number))

    def from_nan(self) -> object:
        """Return the category that pandas has loaded as NaN, or None."""
        if len(self.nan_for) > 1:
            raise self.error(
                f"holds NaN, which pandas gives for each of {list(self.nan_for)}, and the tree "
                "tells those apart. Load the file with keep_default_na=False."
            )
        return self.nan_for[0] if self.nan_for else None

    def no_number(self, cell: object) -> ValueError:
        """Return the error for a cell that should be a number."""
        return self.error(
            f"holds {cell!r}, and the tree compares it with numbers. "
            "Convert the cell to a number, or leave it empty."
        )

    def error(self, fault: str) -> ValueError:
        """Return an error that names the column."""
        return ValueError(f'The column "{self.name}" {fault}')
