"""What kind of file was chosen as the table. Its content decides, since names often mislead."""

import re
import zipfile
import zlib
from enum import Enum, auto
from pathlib import Path

from trepan.errors import TrepanError
from trepan.tables import limits


class Format(Enum):
    DELIMITED = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    ARFF = auto()


ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, UnicodeError)

_MODEL = "is a model file, not a table. Open it as the model, and choose its rows as the table."
_ARCHIVE = "is a compressed file. Unpack it and open the table inside."
_SAVE_AS = "Save the table as CSV, Excel or Parquet and open that."
_MODEL_SUFFIXES = {".joblib", ".pkl", ".pickle", ".skops", ".onnx", ".ubj", ".py"}
_MODEL_SUFFIXES |= {".pt", ".pth", ".keras", ".h5", ".pmml", ".cbm"}
_NOT_TABLES = (
    (rb"\x80[\x02-\x05]|\x89HDF|tree\r?\nversion=|\{(\s*\"|L\0+\x07)learner", _MODEL),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|x[\x01\x9c]", _ARCHIVE),
    (
        rb"version https://git-lfs",
        "is a Git LFS pointer, not the table itself. Run `git lfs pull` to fetch the table.",
    ),
    (rb"(?i)\s*<(\?xml|!doctype|html|table)", f"is a web page or XML, not a table. {_SAVE_AS}"),
    (rb"\s*(\[\s*)?\{\s*\"|\s*\[\s*\[", f"holds JSON, which Trepan does not read. {_SAVE_AS}"),
    (rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a", f"is a document or a picture. {_SAVE_AS}"),
    (rb"[-+]?[\d.]+( \d+:[-+.\deE]+){3}", f"is in LIBSVM's sparse format. {_SAVE_AS}"),
    (rb"SQLite format 3|ARROW1|\$FL[23]|<stata_dta>", f"is in another data format. {_SAVE_AS}"),
)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ARFF = re.compile(rb"^\s*@relation\s", re.IGNORECASE | re.MULTILINE)


def recognise(path: Path) -> Format:
    """The file's format, or a refusal that says what the file is instead."""
    if path.is_dir():
        raise TrepanError(f"{path.name} is a folder. Choose the table's own file.")
    size = path.stat().st_size
    if size == 0:
        raise TrepanError(f"{path.name} is empty. Save or download the table again.")
    limits.check_bytes(path.name, size)
    if path.suffix.lower() in _MODEL_SUFFIXES:
        raise TrepanError(f"{path.name} {_MODEL}")
    with path.open("rb") as file:
        start = file.read(65_536).removeprefix(b"\xef\xbb\xbf")
    if start.startswith(b"PK\x03\x04"):
        _check_zipped_workbook(path)
        return Format.WORKBOOK
    if start.startswith(_OLD_EXCEL):
        return Format.WORKBOOK
    if start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b',;\t _"':
        return Format.PARQUET
    for signature, what in _NOT_TABLES:
        if re.match(signature, start):
            raise TrepanError(f"{path.name} {what}")
    if path.suffix.lower() == ".arff" or _ARFF.search(start):
        return Format.ARFF
    return Format.DELIMITED


def _check_zipped_workbook(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except ZIP_FAULTS as error:
        raise damaged(path, error) from error
    names = {member.filename for member in members}
    if "schema.json" in names or any(name.endswith(("data.pkl", ".h5")) for name in names):
        raise TrepanError(f"{path.name} {_MODEL}")
    if "word/document.xml" in names:
        raise TrepanError(f"{path.name} is a Word document. {_SAVE_AS}")
    if not names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
        raise TrepanError(f"{path.name} {_ARCHIVE}")
    limits.check_bytes(path.name, sum(member.file_size for member in members), unpacked=True)


def damaged(path: Path, error: BaseException) -> TrepanError:
    return TrepanError(
        f"{path.name} is damaged or cut short. Save or download it again.", str(error)
    )
