"""What the user has asked to open, by dialog, by drop or on the command line."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from trepan.errors import TrepanError
from trepan.project.contents import SUFFIX
from trepan_gui.steps.model import Target
from trepan_gui.steps.table import Overrides

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".data", ".arff", ".parquet"),
    *(".xlsx", ".xlsm", ".xls", ".ods"),
)
MODEL_SUFFIXES = (".joblib", ".pkl", ".pickle", ".sav", ".skops", ".onnx", ".json", ".ubj", ".py")


@dataclass(frozen=True)
class Request:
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
    model_choices: tuple[Mapping[int, str], Target] | None = None
    """The picks and the target that a project has kept for `model`."""

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.project, self.model, self.table) if path]


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def request_for(paths: Sequence[Path]) -> Request:
    """Which of the files is the table and which the model, going by their names."""
    if project := next(filter(is_project, paths), None):
        if len(paths) > 1:
            raise TrepanError(
                f"{project.name} is a project, which names its own table and model. Open it alone."
            )
        return Request(project=project)
    tables = [path for path in paths if _looks_like_table(path)]
    models = [path for path in paths if path not in tables]
    if len(tables) > 1 or len(models) > 1:
        kind, many = ("tables", tables) if len(tables) > 1 else ("models", models)
        raise TrepanError(
            f"{many[0].name} and {many[1].name} both look like {kind}. Open one table and one "
            "model, each with its own button if their names mislead."
        )
    return Request(table=next(iter(tables), None), model=next(iter(models), None))


def _looks_like_table(path: Path) -> bool:
    if path.suffix.lower() == ".txt":
        # LightGBM saves its models under this ending too.
        with suppress(OSError), path.open("rb") as file:
            return not file.read(16).startswith((b"tree\nversion=", b"tree\r\nversion="))
    return path.suffix.lower() in TABLE_SUFFIXES
