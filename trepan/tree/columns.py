"""What a tree may do with each column of a table."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    IGNORED = "ignored"
    """Never tested. The model still gets it, with the value of a made-up row's real parent."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    special_values: tuple[float, ...] = ()
    """Codes in a number column, such as −999: never interpolated, and testable by name."""
    has_empty: bool = True
    """False in a tree where no row used had an empty cell, so its rules need not speak of any."""
