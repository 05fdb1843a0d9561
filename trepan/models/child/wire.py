"""Messages between the application and the child: a JSON header, then raw column buffers.

Nothing that is read here can run code, whatever the other side sends.
"""

from __future__ import annotations

import json
import struct
from io import BufferedIOBase
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

_START = struct.Struct("<4sI")
_MARK = b"TRPN"


class Cells(NamedTuple):
    """A column: plain numbers, or indices into `values` in which -1 means missing."""

    array: NDArray[Any]
    values: list[Any] | None = None

    def decoded(self) -> NDArray[Any]:
        """Return the column's own values, with NaN for a missing one."""
        if self.values is None:
            return self.array
        return np.array([*self.values, np.nan], dtype=object).take(self.array)


def send(pipe: BufferedIOBase, header: dict[str, Any], columns: Sequence[Cells] = ()) -> None:
    """Write one message."""
    layout = [[cells.array.dtype.str, cells.array.shape, cells.values] for cells in columns]
    text = json.dumps([header, layout]).encode("ascii")
    pipe.write(_START.pack(_MARK, len(text)) + text)
    for cells in columns:
        pipe.write(np.ascontiguousarray(cells.array).reshape(-1).view(np.uint8).data)
    pipe.flush()


def receive(pipe: BufferedIOBase) -> tuple[dict[str, Any], list[Cells]]:
    """The next message. Raises EOFError if the other side has gone."""
    mark, length = _START.unpack(_read(pipe, _START.size))
    if mark != _MARK:
        raise ValueError(f"not the start of a message: {mark!r}")
    header, layout = json.loads(_read(pipe, length))
    columns = []
    for dtype, shape, values in layout:
        array = np.empty(shape, dtype)
        # The view fails for an object array, whose bytes would be pointers.
        if pipe.readinto(array.reshape(-1).view(np.uint8).data) < array.nbytes:
            raise EOFError
        columns.append(Cells(array, values))
    return header, columns


def _read(pipe: BufferedIOBase, size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
