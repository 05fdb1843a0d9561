"""What a model's file says about the columns that it takes and the classes that it gives."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from trepan.models.model import Value


class Takes(StrEnum):
    ANY = "any"
    """The file does not say, so the column goes as the table has it."""
    NUMBER = "number"
    INTEGER = "integer"
    """Whole numbers with no gaps."""
    TEXT = "text"
    OBJECT = "object"
    CATEGORY = "category"
    """A pandas category column, whose codes follow the order of `Input.categories`."""


@dataclass(frozen=True)
class Input:
    name: str | None = None
    takes: Takes = Takes.ANY
    categorical: bool = False
    categories: tuple[Value, ...] | None = None
    """The values that the model met in training, where the file records them."""
    knows_missing: bool = True
    """False where an encoder reads the column and never met an empty cell."""


@dataclass(frozen=True)
class Signature:
    description: str
    inputs: tuple[Input, ...] | None
    """None where the model takes whatever columns it is given."""
    classes: tuple[Value, ...] = ()
    has_probabilities: bool = False
    unplaced_categories: tuple[tuple[Value, ...], ...] = ()
    """LightGBM's category lists, in column order, which its files do not tie to columns."""
    sanitises_names: bool = False
    """Whether the format writes `_` for spaces and signs in column names."""

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> Self:
        return cls(
            description=reply["description"],
            inputs=tuple(map(_input, reply["inputs"])) if reply["inputs"] else None,
            classes=tuple(reply["classes"]),
            has_probabilities=reply["has_probabilities"],
            unplaced_categories=tuple(map(tuple, reply["unplaced_categories"])),
            sanitises_names=reply["sanitises_names"],
        )


def _input(fields: dict[str, Any]) -> Input:
    categories = None if fields["categories"] is None else tuple(fields["categories"])
    return Input(**{**fields, "takes": Takes(fields["takes"]), "categories": categories})
