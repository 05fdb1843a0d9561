"""What kind of file was chosen as the table. Its content decides, since names often mislead."""

import lzma
import re
import zipfile
import zlib
from enum import Enum, auto
from pathlib import Path

from trepan.errors import TrepanError
from trepan.tables import limits


class Format(Enum):
    """A table file's format."""

    DELIMITED = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    ARFF = auto()
    JSON = auto()
    SAS = auto()
    SAS_TRANSPORT = auto()
    SPSS = auto()
    STATA = auto()
    GZIP = auto()
    ZIP = auto()


SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".data", ".arff", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".sas7bdat", ".xpt", ".sav", ".zsav", ".dta", ".json", ".jsonl", ".ndjson", ".gz", ".zip"),
)
ZIP_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(NotImplementedError, EOFError, UnicodeError),
)

SEQUENCE_WORK = (
    rb"""\s*\{\s*"format":\s*"trepan-(automaton|pair-rules)"|# Trepan's rules for pairs""",
    "is a saved automaton, or rules for pairs of strings. Open it in the window of File ▸ New "
    "automaton from sequences…, or with --automaton or --pairs.",
)
_MODEL = "is a model file, not a table. Open it as the model, and choose its rows as the table."
_ARCHIVE = "is an archive other than .zip or .gz. Unpack it and open the table inside."
_SAVE_AS = "Save the table as CSV, Excel or Parquet and open that."
_MODEL_SUFFIXES = {".joblib", ".pkl", ".pickle", ".skops", ".onnx", ".ubj", ".py"}
_MODEL_SUFFIXES |= {".pt", ".pth", ".keras", ".h5", ".pmml", ".cbm"}
_NOT_TABLES = (
    SEQUENCE_WORK,
    (rb"\x80[\x02-\x05]|\x89HDF|tree\r?\nversion=|\{(\s*\"|L\0+\x07)learner", _MODEL),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|x[\x01\x9c]", _ARCHIVE),
    (
        rb"version https://git-lfs",
        "is a Git LFS pointer, not the table itself. Run `git lfs pull` to fetch the table.",
    ),
    (rb"(?i)\s*<(\?xml|!doctype|html|table)", f"is a web page or XML, not a table. {_SAVE_AS}"),
    (rb"(?s).{257}ustar(\0|  \0)", _ARCHIVE),
    (rb'\s*\[\s*\{\s*"nodeid"', _MODEL),
    (
        rb'\s*\{\s*"format":\s*"trepan-tree"',
        "is a tree that Trepan exported, not a table. Choose the table that it was grown on.",
    ),
    (
        rb"\*\*COMPRESSED\*\*",
        "was written by SAS's PROC CPORT, which only SAS reads. Save it as .sas7bdat or CSV.",
    ),
    (rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a", f"is a document or a picture. {_SAVE_AS}"),
    (rb"[-+]?[\d.]+( \d+:[-+.\deE]+){3}", f"is in LIBSVM's sparse format. {_SAVE_AS}"),
    (rb"SQLite format 3|ARROW1", f"is in another data format. {_SAVE_AS}"),
)
_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0": Format.WORKBOOK,
    rb"\x1f\x8b": Format.GZIP,
    rb'\s*(\[\s*)?\{\s*"|\s*\[\s*(\[|\]\s*$)': Format.JSON,
    rb"\0{12}\xc2\xea\x81\x60": Format.SAS,
    rb"HEADER RECORD\*{7}LIB": Format.SAS_TRANSPORT,
    rb"\$FL[23]@": Format.SPSS,
    # Before Stata 13, a file starts with its version, its byte order and a 1.
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": Format.STATA,
}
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
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _format_of_zip(path)
    if start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b',;\t _"':
        return Format.PARQUET
    for signature, what in _NOT_TABLES:
        if re.match(signature, start):
            raise TrepanError(f"{path.name} {what}")
    for signature, format_ in _SIGNATURES.items():
        if re.match(signature, start):
            return format_
    if path.suffix.lower() == ".arff" or _ARFF.search(start):
        return Format.ARFF
    return Format.DELIMITED


def _format_of_zip(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except ZIP_FAULTS as error:
        raise damaged(path, error) from error
    names = {member.filename for member in members}
    is_skops = "schema.json" in names and all(
        n.endswith((".json", ".npy", ".npz", ".bin")) for n in names
    )
    if is_skops or any(name.endswith(("/data.pkl", ".weights.h5")) for name in names):
        raise TrepanError(f"{path.name} {_MODEL}")
    if "word/document.xml" in names:
        raise TrepanError(f"{path.name} is a Word document. {_SAVE_AS}")
    if not names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
        return Format.ZIP
    limits.check_bytes(path.name, sum(member.file_size for member in members), unpacked=True)
    return Format.WORKBOOK


def damaged(path: Path, error: BaseException) -> TrepanError:
    """Return the error for a file that is damaged or cut short."""
    return TrepanError(
        f"{path.name} is damaged or cut short. Save or download it again.", str(error)
    )
