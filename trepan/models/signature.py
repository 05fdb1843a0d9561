"""What a model's file says about the columns that it takes and the classes that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from trepan.tree.conditions import Value


class Takes(StrEnum):
    """The type of cell that an input needs."""

    ANY = "any"
    """The file does not say, so the column goes as the table has it."""
    NUMBER = "number"
    INTEGER = "integer"
    """Whole numbers with no gaps."""
    TEXT = "text"
    OBJECT = "object"
    CATEGORY = "category"
    """A pandas category column, whose codes follow the order of `Input.categories`."""


_MLFLOW_TYPES = {"string": Takes.TEXT, "double": Takes.NUMBER, "float": Takes.NUMBER}


@dataclass(frozen=True)
class Input:
    """One column as the model takes it."""

    name: str | None = None
    takes: Takes = Takes.ANY
    categorical: bool = False
    categories: tuple[Value, ...] | None = None
    """The values that the model met in training, where the file records them."""
    knows_missing: bool = True
    """False where an encoder reads the column and never met an empty cell."""
    missing_is_none: bool = False
    """An encoder that was trained on None takes NaN for a new category."""
    free_text: bool = False
    """A vectoriser, such as TF-IDF, reads the column word by word."""


@dataclass(frozen=True)
class Outline:
    """What a model's steps show of it as a network. Inputs go by their positions."""

    unreadable: str = "The model does not show its weights."
    activation: str = "identity"
    log_odds: int = 1
    """The second of two classes' log-odds, as a multiple of the only output."""
    cut: float = 0.5
    """The probability from which the second of two classes is given."""
    precision: float = 0.0
    """The last digit of its coarsest arithmetic, as a share of a number."""
    used: tuple[int, ...] = ()
    marks: tuple[tuple[int, float], ...] = ()
    """The numbers that an imputer takes for an empty cell."""
    bent: tuple[tuple[int, str], ...] = ()
    """The steps that do more to an input than to scale it and to fill it."""


@dataclass(frozen=True)
class Signature:
    """The inputs and classes of one way of running a model's files."""

    description: str
    inputs: tuple[Input, ...] | None
    """None where the model takes whatever columns it is given."""
    classes: tuple[Value, ...] = ()
    has_probabilities: bool = False
    gives_number: bool = False
    """With neither this nor `classes`, only its answers can tell what it gives."""
    unplaced_categories: tuple[tuple[Value, ...], ...] = ()
    """LightGBM's category lists, in column order, which its files do not tie to columns."""
    respells: str = "nothing"
    """Is "signs" where the format or its users take these out of column names, or "nothing"."""
    encoded_later: tuple[tuple[str, tuple[Value, ...]], ...] = ()
    """Names and categories known to encoders behind a step that may have changed the values."""
    outline: Outline = Outline()
    variant: str = ""
    """Which way of running the files this is, where they leave several open."""
    open_fact: str = ""
    """What the model's file does not record, if no evidence can settle it."""
    front: tuple[int, ...] = ()
    """The positions of the saved parts that run before the model, in its process.

    It ends in -1 where their output stays a sparse matrix.
    """

    def completed_by(self, declared: Sequence[tuple[str, str]]) -> Self:
        """Return it with an MLflow signature's names and types, where the file has none."""
        inputs = self.inputs or tuple(Input() for _ in declared)
        if inputs and len(inputs) == len(declared) and inputs[0].name is None:
            inputs = tuple(
                replace(each, name=name) for each, (name, _) in zip(inputs, declared, strict=True)
            )
        takes = {name: _MLFLOW_TYPES.get(kind, Takes.ANY) for name, kind in declared}
        inputs = tuple(
            replace(each, takes=takes[each.name])
            if each.takes == Takes.ANY and each.name in takes
            else each
            for each in inputs
        )
        return replace(self, inputs=inputs or None)
