"""A model that is already in this process, as an `Estimator`."""

from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import without_exit
from trepan.errors import TrepanError
from trepan.frames import Form, FormedModel, declares_number
from trepan.models.check import is_amount
from trepan.models.model import Estimator
from trepan.models.readout import Readout
from trepan.tree.conditions import Value
from trepan.wording import quoted

_ROWS_TRIED = 500


def estimator_of(model: Any, table: pd.DataFrame, label: str | None) -> Estimator:
    """Wrap an object with `predict`, or a function. What `open_model` gives is taken as it is."""
    if hasattr(model, "readout"):
        return cast(Estimator, model)
    return _InMemory(model, table, label)


class _InMemory:
    unreadable = "The weights of a model in memory are not read. Save it, and open the file."

    def __init__(self, model: Any, table: pd.DataFrame, label: str | None) -> None:
        others = [name for name in table.columns if name != label]
        self.columns = [str(name) for name in getattr(model, "feature_names_in_", others)]
        if absent := [name for name in self.columns if name not in table.columns]:
            raise TrepanError(f"The model needs {quoted(absent)}, which the table lacks.")
        self.categorical_columns: list[str] = []
        self.notices: list[str] = []
        self.description: str = getattr(model, "__name__", type(model).__name__)
        self.classes: tuple[Value, ...] = tuple(np.array(getattr(model, "classes_", ())).tolist())
        self.has_probabilities = bool(self.classes) and hasattr(model, "predict_proba")
        rows = table[self.columns].head(1)
        takes_array = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
        if takes_array and model.n_features_in_ != len(others):
            raise TrepanError(
                f"The model takes {model.n_features_in_:,} columns, and the table has "
                f"{len(others):,} besides any label. Give just the model's, in its order."
            )
        self._model = FormedModel(model, Form.of(rows.to_numpy() if takes_array else rows))
        self.gives_number = declares_number(model)
        if not (self.gives_number or self.classes):
            with without_exit():
                answers = self.predict(table.sample(min(len(table), _ROWS_TRIED), random_state=0))
            self.gives_number = is_amount(pd.Series(answers.ravel()))

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(self._model.predict(frame[self.columns]))

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        rows = self._model.form.for_model(frame[self.columns])
        return np.asarray(self._model.model.predict_proba(rows), np.float64)

    def readout(self) -> Readout:
        raise TrepanError(self.unreadable)
