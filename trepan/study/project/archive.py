"""The zip around a project: its limits, and its JSON parts as checked records."""

import dataclasses
import io
import json
import math
import struct
import sys
import zipfile
import zlib
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise
from typing import Annotated, Any, BinaryIO, TypeVar

import msgspec
from msgspec import Meta

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.export.tree_json import MOST_ROWS, value_to_data

T = TypeVar("T")

FORMAT, VERSION, MAIN_PART = "trepan-project", 3, "project.json"
MOST_BYTES, MOST_JSON_BYTES, MOST_PARTS = 500_000_000, 20_000_000, 20_000
_MOST_DIRECTORY_BYTES = 4_000_000
_END = b"PK\x05\x06"
_END_BYTES, _LONGEST_COMMENT = 22, 65_535
_INFINITIES = (({"infinity": "+"}, math.inf), ({"infinity": "-"}, -math.inf))
_LONGEST_FAULT = 300

Count = Annotated[int, Meta(ge=0, le=MOST_ROWS)]
Positive = Annotated[int, Meta(ge=1, le=MOST_ROWS)]
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
# A sum of shares may pass 1 by a rounding error.
Proportion = Annotated[float, Meta(ge=0, le=1 + 1e-6)]
AtMostOne = Annotated[float, Meta(ge=-sys.float_info.max, le=1 + 1e-6)]
NotNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]


class TooLarge(TrepanError):
    """A project is past a limit. The words say which, and are part of a longer sentence."""


class BrokenZip(TrepanError):
    """The zip itself cannot be read."""


class Record(msgspec.Struct, forbid_unknown_fields=True):
    """A JSON object in a project. An unknown key is refused: ignored, it could change a tree."""


class ShareRecord(Record, array_like=True):
    """A share, as [count, total]."""

    count: Count
    total: Positive

    def __post_init__(self) -> None:
        require(self.count <= self.total, "counts more than its total")


class EstimateRecord(Record):
    """A figure with the ends of its interval, and the number of rows behind it."""

    value: Finite
    low: Finite
    high: Finite
    total: Positive


def require(condition: object, fault: str) -> None:
    """Refuse a project unless the condition holds. Within a record, msgspec adds the place."""
    if not condition:
        raise TrepanError(fault)


def is_distinct(values: Sequence[object]) -> bool:
    """Return whether no value stands twice."""
    return len(set(values)) == len(values)


def rises(numbers: tuple[float, ...]) -> bool:
    """Return whether each is above the one before."""
    return all(low < high for low, high in pairwise(numbers))


def copied(kind: type[T], source: object, /, **given: Any) -> T:
    """Make a record from a value, or the reverse, of the `given` fields and those both have."""
    names = _field_names(kind)
    shared = {name: getattr(source, name) for name in _field_names(type(source)) if name in names}
    return kind(**shared | given)


def _field_names(kind: Any) -> Sequence[str]:
    return getattr(kind, "__struct_fields__", None) or tuple(
        getattr(kind, "__dataclass_fields__", ())
    )


def as_value(kind: type[T], record: Record) -> T:
    """Turn a record, with the records in it, into the value whose fields have the same names."""
    return msgspec.convert(record, kind, from_attributes=True)


def json_bytes(record: object, indent: int | None = None) -> bytes:
    """Write a record, or a value that is shaped like one, as standard JSON."""
    text = json.dumps(_plain(record), ensure_ascii=False, allow_nan=False, indent=indent)
    # A file's name can hold bytes that are no character.
    return text.encode(errors="replace")


def _plain(value: Any) -> Any:
    # Nearly all are such, and with many classes there are millions.
    if (
        value is None
        or type(value) in (str, int)
        or (type(value) is float and math.isfinite(value))
    ):
        return value
    match value:
        case Enum():
            return value.value
        case tuple() | list():
            return [*map(_plain, value)]
        case Share():
            return [int(value.count), int(value.total)]
        case dict():
            return {key: _plain(each) for key, each in value.items() if each is not msgspec.UNSET}
        case Record():
            cells = msgspec.structs.astuple(value)
            return _plain(dict(zip(value.__struct_encode_fields__, cells, strict=True)))
        case _ if dataclasses.is_dataclass(value):
            return _plain({name: getattr(value, name) for name in _field_names(type(value))})
    # NumPy's numbers have `item`.
    return value_to_data(value.item() if hasattr(value, "item") else value)


def parsed(content: bytes, part: str) -> Any:
    """Read standard JSON, which has no NaN and no half characters."""
    try:
        return msgspec.json.decode(content)
    except (ValueError, RecursionError) as error:
        raise TrepanError(f"{part} is not JSON that can be read") from error


def checked(data: object, kind: type[T], part: str) -> T:
    """Turn parsed JSON into a record, or raise `TrepanError` with the place of what is wrong."""
    try:
        return msgspec.convert(_with_infinities(data), kind)
    except RecursionError as error:
        raise TrepanError(f"{part} is nested too deeply") from error
    except msgspec.ValidationError as error:
        fault, _, place = str(error).partition(" - at `$")
        where = f"{part}, at {place.strip('.`')}" if place else part
        fault = f"{fault[:1].lower()}{fault[1:].rstrip('.')}"
        raise TrepanError(f"{where}: {fault}"[:_LONGEST_FAULT]) from error


def _with_infinities(data: Any) -> Any:
    if type(data) is list:
        return [_with_infinities(each) for each in data]
    if type(data) is not dict:
        # A whole number that no float can hold would pass for a value, and `...` fits no field.
        return ... if type(data) is int and abs(data) > sys.float_info.max else data
    if "infinity" in data:
        return next((number for written, number in _INFINITIES if data == written), data)
    return {key: _with_infinities(each) for key, each in data.items()}


class Packer:
    """Writes a zip. The same parts give the same bytes, whenever and wherever they are packed."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._zip = zipfile.ZipFile(self._buffer, "w")

    def add(self, name: str, content: bytes, *, compress: bool = True) -> None:
        """Write a part under this name."""
        info = zipfile.ZipInfo(name)
        info.create_system, info.external_attr = 3, 0o644 << 16
        method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        self._zip.writestr(info, content, method, compresslevel=3)

    def add_record(self, name: str, record: Record, indent: int | None = None) -> None:
        """Write a record as a JSON part."""
        self.add(name, json_bytes(record, indent))

    def close(self) -> None:
        """Close the zip. The collector would close its buffer first, and then print an error."""
        self._zip.close()

    def packed(self) -> bytes:
        """Close the zip and return its bytes, or raise `TooLarge`."""
        self.close()
        _check_sizes(self._zip.infolist())
        return self._buffer.getvalue()


class Unpacker:
    """Reads a zip: nothing to disk, no part twice, and none past its declared size."""

    def __init__(self, file: BinaryIO) -> None:
        _check_directory(file)
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error) as error:
            raise BrokenZip(str(error)) from error
        self._unread = {info.filename: info for info in self._zip.infolist()}
        if len(self._unread) < len(self._zip.infolist()):
            raise BrokenZip("Two parts have one name.")

    def __contains__(self, name: str) -> bool:
        return name in self._unread

    def check_sizes(self) -> None:
        """Raise `TooLarge` if the parts are more or larger than a project's may be."""
        _check_sizes(self._zip.infolist())

    def json(self, name: str) -> Any:
        """Return a part as parsed JSON."""
        info = self._take(name)
        _check_sizes([info])
        return parsed(self._read(info), name)

    def record(self, name: str, kind: type[T]) -> T:
        """Return a JSON part as a checked record."""
        return checked(self.json(name), kind, name)

    def bits(self, name: str) -> bytes:
        """Return a part of any length."""
        return self._read(self._take(name))

    def array(self, name: str, size: int) -> bytes:
        """Return a part that must have `size` bytes."""
        info = self._take(name)
        require(info.file_size == size, f"{name} has {info.file_size:,} bytes, and needs {size:,}")
        return self._read(info)

    def _take(self, name: str) -> zipfile.ZipInfo:
        require(name in self._unread, f"{name} is missing")
        return self._unread.pop(name)

    def _read(self, info: zipfile.ZipInfo) -> bytes:
        # zipfile bounds what one read unpacks for these two methods only.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BrokenZip(f"{info.filename} is packed by an unknown method.")
        try:
            with self._zip.open(info) as part:
                content = part.read(info.file_size)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise BrokenZip(str(error)) from error
        if len(content) != info.file_size:
            raise BrokenZip(f"{info.filename} is shorter than it says.")
        return content


def _check_directory(file: BinaryIO) -> None:
    """zipfile reads the whole list of parts, however long, before anything can be asked of it."""
    size = file.seek(0, io.SEEK_END)
    if size > MOST_BYTES + _MOST_DIRECTORY_BYTES:
        raise TooLarge(f"it takes more than {MOST_BYTES // 10**6} MB")
    file.seek(max(0, size - _END_BYTES - _LONGEST_COMMENT - 20))
    tail = file.read()
    end = tail.rfind(_END, 0, len(tail) - _END_BYTES + len(_END))
    if end < 0:
        raise BrokenZip("The zip has no end.")
    has_zip64_end = tail[max(0, end - 20) : end].startswith(b"PK\x06\x07")
    if has_zip64_end or int.from_bytes(tail[end + 12 : end + 16], "little") > _MOST_DIRECTORY_BYTES:
        raise TooLarge(f"it has more than {MOST_PARTS:,} parts")


def _check_sizes(parts: list[zipfile.ZipInfo]) -> None:
    if len(parts) > MOST_PARTS:
        raise TooLarge(f"it has more than {MOST_PARTS:,} parts")
    if sum(part.file_size for part in parts) > MOST_BYTES:
        raise TooLarge(f"it unpacks to more than {MOST_BYTES // 10**6} MB")
    if any(p.filename.endswith(".json") and p.file_size > MOST_JSON_BYTES for p in parts):
        raise TooLarge(f"one of its parts unpacks to more than {MOST_JSON_BYTES // 10**6} MB")
