"""What the user has asked to open, by dialog, by drop or on the command line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.models.formats import recognise
from trepan.models.recorded import AnswersChoice
from trepan.study.table import Overrides
from trepan.study.target import Target
from trepan.tables import formats
from trepan.wording import quoted

if TYPE_CHECKING:
    from trepan.models.preparation import Preparation

SUFFIX = ".trepan"
TABLE_SUFFIXES = formats.SUFFIXES
MODEL_SUFFIXES = (
    *(".joblib", ".pkl", ".pickle", ".sav", ".skops", ".onnx", ".json", ".ubj", ".py"),
    *(".h5", ".hdf5", ".keras", ".cbm"),
)
# Models have these endings too, among other files.
_SHARED_SUFFIXES = (".txt", ".bin", ".model", ".gz", ".zip", "")
_MOST_FILES, _DEEPEST = 500, 2
# A list of objects, a second object after the first, or rows under one of their usual names.
_RECORDS = re.compile(
    rb'\A\W{0,3}\s*\[\s*\{|\}\s*\n\s*\{|"(data|rows|records|results|items|value)":\s*\[\s*\{'
)


@dataclass(frozen=True)
class ModelChoices:
    """What a project has kept for its model."""

    picks: Mapping[int, str] = field(default_factory=dict)
    target: Target = field(default_factory=Target)
    preparation: Preparation | None = None


@dataclass(frozen=True)
class Request:
    """The files to open, with what the user has said about them."""

    table: Path | None = None
    sample: str | None = None
    model: Path | None = None
    label: str | None = None
    trusted: bool = False
    """The user has vouched for `model` already."""
    overrides: Overrides = field(default_factory=dict)
    with_options: bool = False
    """The user wants to see how `table` is read, even if the reader has no doubt."""
    project: Path | None = None
    """It comes alone, and `trusted` is then about its model."""
    model_choices: ModelChoices | None = None
    companions: tuple[Path, ...] | None = None
    """Files that were saved with `model`, or else with the loaded one. None has them looked for."""
    as_is: bool = False
    accepts_guess: bool = False
    target: Target = field(default_factory=Target)
    """The cut-offs for `model`, or for the network that is trained for `label`."""
    outcome: str | None = None
    """The outcome of interest, as the user has typed it."""
    answers: AnswersChoice | None = None
    """The table's column that stands in for a model."""
    page: str = ""
    """The path of the page to turn to once it is open."""
    against: Request | None = None
    """A second model, with its own companions and cut-offs."""

    @property
    def paths(self) -> list[Path]:
        """Every file that it names."""
        own = [*filter(None, (self.project, self.model, self.table)), *(self.companions or ())]
        return own + (self.against.paths if self.against else [])


@dataclass(frozen=True)
class Folder:
    """The models, tables and companion files that were found in a folder."""

    path: Path
    models: Sequence[Path]
    tables: Sequence[Path]
    companions: Sequence[Path]

    def request(self, model: int = 0, table: int = 0) -> Request:
        """Return the request for the model and table at these positions, with the companions."""
        return Request(
            table=self.tables[table] if self.tables else None,
            model=self.models[model] if self.models else None,
            companions=tuple(self.companions) or None,
        )


class SeveralFiles(TrepanError):
    """A folder holds more than one model or table."""

    def __init__(self, folder: Folder) -> None:
        kind = "models" if len(folder.models) > 1 else "tables"
        names = quoted(path.name for path in getattr(folder, kind))
        super().__init__(f"{folder.path.name} holds several {kind}: {names}. Name the one to open.")
        self.folder = folder


def is_project(path: Path) -> bool:
    """Return whether a file's name ends as a project's does."""
    return path.suffix.lower() == SUFFIX


def request_for(paths: Sequence[Path]) -> Request:
    """Sort files, and those in any folders, into a table, a model and its companions."""
    if project := next(filter(is_project, paths), None):
        if len(paths) > 1:
            raise TrepanError(
                f"{project.name} is a project, which names its own table and model. Open it alone."
            )
        return Request(project=project)
    from trepan.models.companions import is_companion

    folders = [path for path in paths if _is_plain_folder(path)]
    tables = [path for path in paths if path not in folders and looks_like_table(path)]
    # Beside another table, records in a JSON file are meant for the model.
    tables = [path for path in tables if path.suffix.lower() != ".json"] or tables
    others = [path for path in paths if path not in (*folders, *tables)]
    companions = [path for path in others if is_companion(path)]
    models = [path for path in others if path not in companions]
    # Beside a model, a JSON file is meant for it, whatever its name.
    if strays := [path for path in models if path.suffix == ".json" and not _is_model(path)]:
        companions += strays if len(strays) < len(models) else []
        models = [path for path in models if path not in companions]
    if len(tables) > 1 or len(models) > 1:
        kind, many = ("tables", tables) if len(tables) > 1 else ("models", models)
        raise TrepanError(
            f"{many[0].name} and {many[1].name} both look like {kind}. Open one table and one "
            "model, each with its own button if their names mislead."
        )
    inside = [*islice((file for each in folders for file in _files_in(each, 0)), _MOST_FILES)]
    companions += (path for path in inside if is_companion(path) and not looks_like_table(path))
    inside = [path for path in inside if path not in companions]
    # In a folder, a .txt file is seldom the table, and a .py file seldom the model.
    found = [p for p in inside if looks_like_table(p) and p.suffix.lower() != ".txt"]
    # Nor is the archive that it came in, or a list of results.
    plain = [path for path in found if path.suffix.lower() not in (".json", ".zip")]
    tables = tables or plain or found
    models = models or [p for p in inside if p.suffix != ".py" and _is_model(p)]
    models = models or [path for path in inside if path.suffix == ".py" and _is_model(path)]
    folder = Folder(next(iter(folders), Path()), models, tables, companions)
    if folders and not (models or tables):
        raise TrepanError(f"{folders[0].name} holds no model and no table. Choose another folder.")
    if len(models) > 1 or len(tables) > 1:
        raise SeveralFiles(folder)
    return folder.request()


def _is_plain_folder(path: Path) -> bool:
    """Not one that is a model in itself."""
    return path.is_dir() and not any((path / n).exists() for n in ("MLmodel", "saved_model.pb"))


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError):
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
        yield from (path for path in entries if not _is_plain_folder(path))
        for path in filter(_is_plain_folder, entries) if depth < _DEEPEST else ():
            if not (path.is_symlink() or (path / "pyvenv.cfg").exists()):
                yield from _files_in(path, depth + 1)


def _is_model(path: Path) -> bool:
    with suppress(TrepanError):
        is_named = path.suffix.lower() in (*MODEL_SUFFIXES, *_SHARED_SUFFIXES)
        return (path.is_dir() or (is_named and path.is_file())) and bool(recognise(path))
    return False


def looks_like_table(path: Path) -> bool:
    """Return whether a file is a table: by its ending, or its content if models share that."""
    suffix = path.suffix.lower()
    if suffix == ".gz":
        return Path(path.stem).suffix.lower() in TABLE_SUFFIXES and not _is_model(path)
    if suffix in (".sav", ".json", ".zip"):
        with suppress(TrepanError, OSError), path.open("rb") as file:
            found = formats.recognise(path)
            if found is formats.Format.JSON:
                return bool(_RECORDS.search(file.read(1024**2)))
            return found in (formats.Format.SPSS, formats.Format.ZIP)
        # The table's reader says best what is wrong with an archive.
        return suffix == ".zip" and not _is_model(path)
    if suffix == ".txt":
        # LightGBM saves its models under this ending too.
        with suppress(OSError), path.open("rb") as file:
            return not file.read(16).startswith((b"tree\nversion=", b"tree\r\nversion="))
    return suffix in TABLE_SUFFIXES
