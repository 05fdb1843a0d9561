"""What the rest of the product knows of a model, wherever it came from."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from trepan.errors import TrepanError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from trepan.models.readout import Readout
    from trepan.tree.conditions import Value


class ModelStopped(TrepanError):
    """The model's process has ended: it crashed, hung, ran out of memory or was closed.

    The file may well be sound, so opening it again is worth offering.
    """


class Model(Protocol):
    """What a tree is grown for: anything that gives each row a class or a number."""

    @property
    def columns(self) -> list[str]:
        """The table's columns that `predict` needs."""

    @property
    def categorical_columns(self) -> list[str]:
        """Those of `columns` that the model treats as categories, even if they hold numbers."""

    @property
    def description(self) -> str:
        """A word or two, such as "MLPClassifier"."""

    @property
    def gives_number(self) -> bool:
        """Whether `predict` gives a number, such as a price, and not a class."""

    @property
    def notices(self) -> list[str]:
        """What the user should know before believing the model's answers, as sentences."""

    @property
    def unreadable(self) -> str:
        """Why its weights cannot be read, and which can be. Empty where they can."""

    def readout(self) -> Readout:
        """Its weights. Refuses where it is `unreadable`."""

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """The model's class or number for each row."""


class Estimator(Model, Protocol):
    """A classifier or regressor as it was opened or trained, before the choice of target."""

    @property
    def classes(self) -> tuple[Value, ...]:
        """Its classes, in the order of `probabilities`. Empty if it does not list them."""

    @property
    def has_probabilities(self) -> bool:
        """Whether `probabilities` may be called."""

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """One row for each row of `frame`, and one column for each of `classes`."""
