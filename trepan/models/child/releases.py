"""Which release of a library wrote a file, and whether it answers exactly under this one."""

from __future__ import annotations

import re

# The key, a few opcodes, then its value. It is read from the bytes since loading may fail.
_SCIKIT_LEARN = re.compile(
    rb'_sklearn_version(?:": \{[^{}]*?"content": "\\"|.{1,16}?)(\d{1,2}\.\d{1,2}(?:\.\d{1,2})?)',
    re.S,
)
_XGBOOST_JSON = re.compile(rb'"version": ?\[(\d{1,2}), ?(\d{1,2}), ?(\d{1,2})\]')
_XGBOOST_UBJSON = re.compile(rb"\x07version\[(?:#L\x00{7}\x03)?[iU](.)[iU](.)[iU](.)", re.S)


def scikit_learn_writer(content: bytes) -> str | None:
    """The release that wrote a pickle or the schema of a skops file."""
    found = _SCIKIT_LEARN.search(content)
    return found[1].decode() if found else None


def xgboost_writer(content: bytes) -> str | None:
    """The release that wrote a booster. Those before 1.0 do not say."""
    if found := _XGBOOST_UBJSON.search(content):
        return ".".join(str(ord(part)) for part in found.groups())
    found = _XGBOOST_JSON.search(content)
    return b".".join(found.groups()).decode() if found else None


def minor(version: str) -> tuple[int, ...]:
    """(1, 4) for "1.4.1.post1"."""
    return tuple(int(part) for part in re.findall(r"\d+", version)[:2])
