"""What is known of a model's file before its code runs: its format, and if it needs trust."""

import hashlib
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from trepan.errors import TrepanError
from trepan.models.child.compression import decompressor_for
from trepan.progress import Progress, unwatched
from trepan.tables.formats import SEQUENCE_WORK
from trepan.wording import quoted

# bzip2 yields nothing until it has read a whole block, of up to 900 kB.
_HEAD_BYTES = 1_000_000
_UNPACKED_BYTES = 4096
_HASHED_BYTES = 1 << 22

_EXPORT = "Export the model to ONNX, or write a .py file whose predict(frame) runs it."
_KINDS = "a joblib, pickle, skops, ONNX, XGBoost, LightGBM, CatBoost, Keras or .py file"
_FORMATS = f"Choose {_KINDS}."
_TABLE = f"looks like a table, not a model. Open it as the table. A model is {_KINDS}."
_PYTORCH = f"is a PyTorch checkpoint, which cannot run without the code that made it. {_EXPORT}"
_TENSORFLOW = f"is a TensorFlow or Keras model in a form that needs that library to run. {_EXPORT}"
_CUT = "is cut short or damaged. Copy or download it again."

_REFUSED = {
    SEQUENCE_WORK[0]: SEQUENCE_WORK[1],
    rb"\Z": "is empty. Copy or download it again.",
    rb"version https://git-lfs": (
        'is a Git LFS pointer, not the model itself. Run "git lfs pull" in its repository, or '
        "download the real file."
    ),
    rb"\x80\x02\x8a\x0al\xfc\x9cF\xf9": _PYTORCH,
    rb'.{4}\x00{4}\{"': f"holds safetensors weights, without the network around them. {_EXPORT}",
    rb'\{\s*("module":\s*"[\w.]+",\s*)?"class_name":\s*"(Sequential|Functional|Model)"': (
        "describes a Keras network, without its weights. In Keras, load both, and call "
        'model.save("model.keras").'
    ),
    rb"\s*<.{0,2000}?\bPMML\b": f"is a PMML file, which is not built in. {_EXPORT}",
    rb"(RD[XA]\d\n)?X\n\x00\x00\x00": f"was saved by R. {_EXPORT}",
    rb"binf": (
        "is in XGBoost's old binary format. Load it in the XGBoost that wrote it, and save it "
        'with save_model("model.json").'
    ),
    rb'booster\[0\]|\[\s*\{\s*"nodeid"|\{\s*"name":\s*"tree"': (
        "is a dump of boosted trees, which their library cannot load again. Save the model with "
        "save_model in place of dump_model."
    ),
    rb"\x04\x22\x4d\x18|\x28\xb5\x2f\xfd": (
        "is compressed with LZ4 or Zstandard. Unpack it, or save it again with "
        "joblib.dump(model, path, compress=3)."
    ),
    rb"PAR1|ARROW1|\xd0\xcf\x11\xe0|\$FL[23]@|<stata_dta>|\0{12}\xc2\xea|HEADER RECORD\*": _TABLE,
}
# Keras pickles a model as one call on a .keras archive, which can be read without that call.
_PICKLED_KERAS = (
    rb"(?s)\x80[\x03-\x05].{,50}keras\.[\w.]+.{,60}"
    rb"(_unpickle_model|deserialize_model_from_bytecode)"
)

# For each flavour, the key of MLmodel that names its file.
_FILE_KEYS = {
    "sklearn": "pickled_model",
    **dict.fromkeys(["xgboost", "lightgbm", "catboost", "onnx"], "data"),
}

Trusted = bool | str | Collection[str]
"""True for any content, or the SHA-256 of each content that may run as code."""


class ModelFormat(StrEnum):
    """A model file's format. Each is opened by the module `child/from_<value>.py`."""

    PICKLE = "pickle"
    SKOPS = "skops"
    ONNX = "onnx"
    XGBOOST = "xgboost"
    LIGHTGBM = "lightgbm"
    CATBOOST = "catboost"
    KERAS = "keras"
    SCRIPT = "script"
    JSON = "json"
    """Only for a companion, which needs no module."""


@dataclass(frozen=True)
class ModelFile:
    """A model's or a companion's file, and its format."""

    path: Path
    format: ModelFormat
    declared_columns: tuple[tuple[str, str], ...] = ()
    """Names and types from an MLflow signature."""


_OPENED = {
    rb"\x89HDF": ModelFormat.KERAS,
    rb"CBM1": ModelFormat.CATBOOST,
    # Protocols 0 and 1 have no header, and start with a class, a dict, a list or a tuple.
    rb"\x80[\x02-\x05]|\(?c[\w.]+\n\w+\n(p\d+\n|q\x00)|\([dl]p\d+\n|[}\]]q\x00": ModelFormat.PICKLE,
    rb'\{\s*"learner"\s*:|\{(L\x00{7}|[iU])\x07learner': ModelFormat.XGBOOST,
    rb"tree\r?\nversion=": ModelFormat.LIGHTGBM,
    # Protocol buffers have no header either: this is ir_version, then another field of a model.
    rb"\x08[\x01-\x3f][\x12\x1a\x22\x28\x32\x3a\x42]": ModelFormat.ONNX,
}


def recognise(path: str | os.PathLike[str]) -> ModelFile:
    """The file to open, which for an MLflow folder lies inside it, and its format."""
    file, declared_columns = locate(path)
    try:
        return ModelFile(file, _format_of(file), declared_columns)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise TrepanError(f"{file.name} {_CUT}", str(error)) from error
    except OSError as error:
        raise _unreadable(file, error) from error


def locate(path: str | os.PathLike[str]) -> tuple[Path, tuple[tuple[str, str], ...]]:
    """Return the model's own file, and the columns that an MLflow folder declares."""
    given = Path(path).expanduser().absolute()
    try:
        if not given.is_dir():
            return _read_mlflow_folder(given.parent) if given.name == "MLmodel" else (given, ())
        if (given / "saved_model.pb").exists():
            raise TrepanError(f"{given.name} {_TENSORFLOW}")
    except OSError as error:
        raise _unreadable(given, error) from error
    return _read_mlflow_folder(given)


def _unreadable(file: Path, error: OSError) -> TrepanError:
    """Return the error for a file that the system cannot read."""
    return TrepanError(
        f"{file} cannot be read: {error.strerror or error}. Check the file, or choose another."
    )


def _format_of(file: Path) -> ModelFormat:
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    if head.startswith(b"PK\x03\x04"):
        return _format_of_archive(file)
    if decompressor := decompressor_for(head):
        head = decompressor.decompress(head, _UNPACKED_BYTES)
        if not head or (len(head) < _UNPACKED_BYTES and not decompressor.eof):
            raise TrepanError(f"{file.name} {_CUT}")
    for pattern, refusal in _REFUSED.items():
        if re.match(pattern, head, re.DOTALL):
            raise TrepanError(f"{file.name} {refusal}")
    if re.match(_PICKLED_KERAS, head):
        return ModelFormat.KERAS
    for pattern, format_ in _OPENED.items():
        if re.match(pattern, head):
            if decompressor and format_ != ModelFormat.PICKLE:
                raise TrepanError(f"{file.name} is compressed. Unpack it, and open what it holds.")
            return format_
    if not decompressor and _is_script(file, head):
        return ModelFormat.SCRIPT
    if _is_table(head):
        raise TrepanError(f"{file.name} {_TABLE}")
    raise TrepanError(f"{file.name} is not a model in a format that Trepan knows. {_FORMATS}")


def _format_of_archive(file: Path) -> ModelFormat:
    with zipfile.ZipFile(file) as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    if "schema.json" in names:
        return ModelFormat.SKOPS
    if names & {"data.pkl", "archive_format"}:
        raise TrepanError(f"{file.name} {_PYTORCH}")
    if names >= {"config.json", "model.weights.h5"}:
        return ModelFormat.KERAS
    if names & {"model.weights.npz", "saved_model.pb"}:
        raise TrepanError(f"{file.name} {_TENSORFLOW}")
    if names & {"workbook.xml", "workbook.bin", "content.xml"}:
        raise TrepanError(f"{file.name} {_TABLE}")
    raise TrepanError(f"{file.name} is a zip archive. Unpack it, and open the model inside.")


def _is_script(file: Path, head: bytes) -> bool:
    """Whether this is Python that binds `predict`. Its syntax is for its own Python to judge."""
    if re.search(rb"^def predict\(|^predict =|^from .* import .*\bpredict\b", head, re.M):
        return True
    if file.suffix.lower() == ".py" and re.search(rb"\bpredict\b", head):
        return True
    if file.suffix.lower() == ".py":
        raise TrepanError(
            f"{file.name} has no function named predict. Add predict(frame), which takes a "
            "DataFrame and returns one class for each row."
        )
    return False


def _is_table(head: bytes) -> bool:
    lines = head[:20_000].splitlines()[:20]
    if head.lstrip().startswith((b"{", b"<")) or b"\x01" in head[:1_000]:
        return False
    return b"@relation" in head.lower() or any(
        sum(separator in line for line in lines) > max(1, len(lines) // 2)
        for separator in (b",", b";", b"\t", b"|")
    )


def _read_mlflow_folder(folder: Path) -> tuple[Path, tuple[tuple[str, str], ...]]:
    """The model's file, and the name and type of each column in its signature.

    The folder only points at the file, which is then recognised and trusted like any other.
    """
    import yaml

    try:
        description = yaml.safe_load((folder / "MLmodel").read_bytes())
        flavours = dict(description["flavors"])
        files = [
            folder / flavours[name][key] for name, key in _FILE_KEYS.items() if name in flavours
        ]
        inputs = json.loads((description.get("signature") or {}).get("inputs") or "[]")
        columns = tuple(
            (str(each["name"]), each["type"])
            for each in inputs
            if "name" in each and each["type"] != "tensor"
        )
    except FileNotFoundError as error:
        raise TrepanError(
            f"{folder.name} is a folder with no MLmodel file, so it is not an MLflow model. "
            "Choose the model's file, or the folder that holds MLmodel."
        ) from error
    except (OSError, yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise TrepanError(
            f"The MLmodel file in {folder.name} is damaged or names no model. Copy the folder "
            "again, or choose the model's own file inside it.",
            repr(error),
        ) from error
    if not files:
        raise TrepanError(
            f"{folder.name} is an MLflow model of the flavour {quoted(flavours)}, which is not "
            "built in. Write a .py file whose predict(frame) loads it with mlflow.pyfunc, and "
            "open that under a Python that has MLflow."
        )
    # By its name first: on Windows, resolving the name of a share would reach the network.
    named_inside = Path(os.path.abspath(files[0])).is_relative_to(os.path.abspath(folder))  # noqa: PTH100
    if not (named_inside and files[0].resolve().is_relative_to(folder.resolve())):
        raise TrepanError(
            f"The MLmodel file in {folder.name} points at a file outside its folder. "
            "Choose the model's own file instead."
        )
    return files[0], columns


class NotTrusted(TrepanError):
    """The file can run code, and the user has not agreed to that for this very content."""


def needs_trust(path: str | os.PathLike[str]) -> bool:
    """Whether opening the file would run code from it. Refuses what cannot be opened at all."""
    return runs_code(recognise(path))


def fingerprint(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of the file's content; for an MLflow folder, that of the model's file in it."""
    file, _ = locate(path)
    try:
        return sha256_of(file)
    except OSError as error:
        raise _unreadable(file, error) from error


def sha256_of(file: Path, progress: Progress = unwatched) -> str:
    """Return the SHA-256 of a file's content, in hex."""
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(_HASHED_BYTES):
            progress(f"Checking {file.name}", None)
            digest.update(block)
    return digest.hexdigest()


def runs_code(file: ModelFile) -> bool:
    """Return whether loading the file can run code."""
    if file.format != ModelFormat.SKOPS:
        return file.format in (ModelFormat.PICKLE, ModelFormat.SCRIPT)
    from skops.io import get_untrusted_types

    try:
        return bool(get_untrusted_types(file=file.path))
    except Exception as error:  # skops names no exceptions for a schema that it cannot follow.
        raise TrepanError(
            f"{file.path.name} is not a skops file that can be read here. Copy it again, or "
            "save the model with joblib.",
            repr(error),
        ) from error


def trusted_fingerprint(file: ModelFile, trusted: Trusted) -> str | None:
    """The content that may run as code, or None where none may.

    The child checks it against the very bytes that it loads, so that a file which is replaced
    after the question gains nothing from the answer.
    """
    if not runs_code(file):
        return None
    if not trusted:
        raise NotTrusted(
            f"{file.path.name} can run any code on this computer when it is opened. If you trust "
            "whoever made it, say so: --trust on the command line, or trusted=True in Python."
        )
    present = fingerprint(file.path)
    if trusted is not True and present not in ([trusted] if isinstance(trusted, str) else trusted):
        raise NotTrusted(
            f"{file.path.name} has changed since you trusted it, or is not among the files that "
            "you trusted, so none of it was run. Trust it only if you know whose it is."
        )
    return present
