"""The little that is needed of an ONNX graph, which onnxruntime does not show.

The numbers are the fields of onnx.proto. Reading them here spares the child the onnx package.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from typing import Any, NamedTuple, Sequence

import numpy as np

_RESHAPING = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten")
_INT32, _INT64 = 6, 7
_MOST_CONSTANTS = 1_000
# For each type of tensor, the field that has its values where they are not raw bytes.
_NUMBERS = {1: ("<f4", 4), 2: ("u1", 5), 11: ("<f8", 10)}


class Node(NamedTuple):
    op: str
    inputs: list[str]
    attributes: dict[str, list[Any]]
    """Only those that hold whole numbers or text, and name classes or categories."""
    messages: Sequence[memoryview] = ()

    def setting(self, name: str, most: int | None = None) -> list[Any]:
        """The values of any attribute. A forest has millions, so `most` ends the reading early."""
        key = bytes([0x0A, len(name)]) + name.encode()
        message = next((each for each in self.messages if each[: len(key)] == key), None)
        fields = _fields(message or memoryview(b""), most)
        if fields[5]:
            return list(_array(_fields(fields[5][0])).ravel()[:most].tolist())
        floats = np.frombuffer(b"".join(fields[2] + fields[7]), "<f4").tolist()
        return [*floats, *_integers(fields[3] + fields[8]), *map(_text, fields[4] + fields[9])]


class Graph:
    def __init__(self, content: bytes) -> None:
        graph = _fields(_fields(memoryview(content))[7][0])
        self.nodes: list[Node] = []
        self._makers: dict[str, Node] = {}
        self._tensors = {_text(each[8][0]): each for each in map(_fields, graph[5]) if each[8]}
        for fields in map(_fields, graph[1]):
            inputs = [*map(_text, fields[1])]
            node = Node(_text(fields[4][0]), inputs, _attributes(fields[5]), fields[5])
            self.nodes.append(node)
            self._makers.update({_text(output): node for output in fields[2]})

    def origin(self, name: str) -> tuple[str, Node]:
        """The value that `name` is a reshaping of, and its maker, whose op is "" for an input."""
        node = self._makers.get(name, Node("", [], {}))
        return self.origin(node.inputs[0]) if node.op in _RESHAPING else (name, node)

    def weights(self, name: str) -> Any:
        """The floats that the file holds under this name, as an array that is otherwise empty."""
        tensor = self._tensors.get(name)
        return _array(tensor) if tensor else np.empty(0)

    def constant(self, name: str) -> list[Any]:
        """The values of a small tensor of whole numbers or text, and otherwise none."""
        tensor = self._tensors.get(name)
        if not tensor or max(_integers(tensor[1]), default=1) > _MOST_CONSTANTS:
            return []
        code = {_INT32: "<i", _INT64: "<q"}.get(tensor[2][0])
        if code is None:
            return [*map(_text, tensor[6])]
        if tensor[9]:
            return [value for (value,) in struct.iter_unpack(code, tensor[9][0])]
        return _integers(tensor[5] + tensor[7])


def _array(tensor: dict[int, list[Any]]) -> Any:
    dtype, field = _NUMBERS.get(tensor[2][0], ("u1", 0))
    if not field or not (tensor[9] or tensor[field]):
        return np.empty(0)
    if dtype == "u1" and not tensor[9]:
        return np.array(_integers(tensor[field]))
    return np.frombuffer(b"".join(tensor[9] or tensor[field]), dtype).reshape(_integers(tensor[1]))


def _attributes(messages: list[memoryview]) -> dict[str, list[Any]]:
    attributes = {}
    for message in messages:
        # The name comes first. A forest's other attributes have millions of entries to skip.
        if bytes(message[2:13]).startswith((b"classlabels", b"cats_", b"keys_")):
            fields = _fields(message)
            attributes[_text(fields[1][0])] = [*map(_text, fields[9]), *_integers(fields[8])]
    return attributes


def _fields(message: memoryview, most: int | None = None) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    for _ in range(most or len(message)):
        if at >= len(message):
            break
        key, at = _varint(message, at)
        if key & 7 == 0:
            number, at = _varint(message, at)
            fields[key >> 3].append(number)
            continue
        size, at = _varint(message, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
        fields[key >> 3].append(message[at : at + size])
        at += size
    return fields


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (message[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if message[at - 1] < 0x80:
            return number - (number >> 63 << 64), at


def _integers(entries: list[Any]) -> list[int]:
    """A repeated field, which may be written one by one or packed."""
    numbers = []
    for entry in entries:
        if isinstance(entry, int):
            numbers.append(entry)
            continue
        at = 0
        while at < len(entry):
            number, at = _varint(entry, at)
            numbers.append(number)
    return numbers


def _text(field: memoryview) -> str:
    return bytes(field).decode(errors="replace")
