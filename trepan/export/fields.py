"""Takes checked values out of parsed JSON, and says where a wrong one stands."""

import sys
from collections.abc import Iterable, Mapping
from typing import NoReturn, TypeVar

from trepan.errors import TrepanError

T = TypeVar("T")

MOST_ROWS = 10**15


def refuse(where: str, fault: str) -> NoReturn:
    raise TrepanError(
        f"The saved tree is damaged: {where} {fault}. Use another copy, or save the tree again."
    )


def record(
    data: object, where: str, required: Iterable[str], optional: Iterable[str] = ()
) -> dict[str, object]:
    """A misspelt key would otherwise change the tree's answers in silence."""
    if not isinstance(data, dict):
        refuse(where, "is not an object")
    for key in (needed := tuple(required)):
        if key not in data:
            refuse(where, f'has no "{key}"')
    for key in data.keys() - {*needed, *optional}:
        refuse(where, f'has the unknown key "{shortened(str(key))}"')
    return data


def entries(data: object, where: str, least: int, most: int) -> list[tuple[object, str]]:
    """A list's entries, each with its place."""
    if not isinstance(data, list):
        refuse(where, "is not a list")
    if not least <= len(data) <= most:
        wanted = f"{most:,}" if least == most else f"{least:,} to {most:,}"
        refuse(where, f"has a length of {len(data):,}, and needs {wanted}")
    return [(entry, f"{where}[{place}]") for place, entry in enumerate(data)]


def whole(data: object, where: str, least: int = 0, most: int = MOST_ROWS) -> int:
    if type(data) is not int or not least <= data <= most:
        refuse(where, f"is not a whole number from {least:,} to {most:,}")
    return data


def share(data: object, where: str) -> float:
    # A sum of shares may pass 1 by a rounding error.
    if isinstance(data, bool) or not isinstance(data, int | float) or not 0 <= data <= 1 + 1e-6:
        refuse(where, "is not a number from 0 to 1")
    return float(data)


def flag(data: object, where: str) -> bool:
    if not isinstance(data, bool):
        refuse(where, "is neither true nor false")
    return data


def text(data: object, where: str) -> str:
    if not isinstance(data, str):
        refuse(where, "is not text")
    try:
        data.encode()
    except UnicodeEncodeError:
        refuse(where, "holds half a character")
    return data


def number(data: object, where: str) -> int | float:
    if isinstance(data, bool) or not isinstance(data, int | float):
        refuse(where, "is not a number")
    if not abs(data) <= sys.float_info.max:
        refuse(where, "is not a finite number")
    return data


def one_of(data: object, where: str, choices: Mapping[str, T]) -> T:
    if not isinstance(data, str) or data not in choices:
        refuse(where, "is not one of " + ", ".join(f'"{choice}"' for choice in choices))
    return choices[data]


def shortened(name: str) -> str:
    return name if len(name) <= 60 else name[:59] + "…"
