"""A Python object with `predict`: scikit-learn's estimators, and those that act like them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from . import from_lightgbm, from_xgboost
from .encoders import encoded_later, inputs_of, library_of, steps_of, takers_of
from .networks import wiring_of
from .predictor import Predictor, Refusal, Source
from .traces import traces_of


def from_estimator(model: Any, source: Source) -> Predictor:
    if type(model).__name__ == "Booster" and library_of(model) == "xgboost":
        return from_xgboost.from_booster(model, source)
    if type(model).__name__ == "Booster" and library_of(model) == "lightgbm":
        return from_lightgbm.from_booster(model, source)
    last = steps_of(model)[-1]
    _refuse_unless_classifier(model, last, source)

    classes = getattr(model, "classes_", [])
    if any(np.ndim(each) for each in classes):
        raise source.several_labels()
    predictor = Predictor(
        description=type(last).__name__,
        inputs=None,
        predict=lambda frame: model.predict(as_fitted(model, frame)),
        classes=list(classes),
        encoded_later=encoded_later(model),
        wiring=wiring_of(model, as_fitted),
        traces=lambda: traces_of(model),
    )
    if len(classes) and hasattr(model, "predict_proba"):
        predictor.probabilities = lambda frame: model.predict_proba(as_fitted(model, frame))
    if len(steps_of(model)) == 1 and library_of(last) == "xgboost":
        predictor.inputs = from_xgboost.inputs_of(last.get_booster())
    elif len(steps_of(model)) == 1 and library_of(last) == "lightgbm":
        from_lightgbm.describe_inputs(last.booster_, predictor)
    else:
        predictor.inputs = inputs_of(model)
    if {"xgboost", "lightgbm"}.intersection(map(library_of, takers_of(model))):
        predictor.respells = "signs"
    return predictor


def as_fitted(model: Any, frame: Any) -> Any:
    """An array for a scikit-learn model that was fitted on one, and otherwise the frame."""
    if not isinstance(frame, pd.DataFrame):
        return frame
    first = steps_of(model)[0]
    on_array = hasattr(first, "n_features_in_") and not hasattr(first, "feature_names_in_")
    return frame.to_numpy() if on_array and library_of(first) == "sklearn" else frame


def _refuse_unless_classifier(model: Any, last: Any, source: Source) -> None:
    name, kind = source.path.name, type(last).__name__
    if isinstance(model, (pd.DataFrame, pd.Series, np.ndarray)):
        raise Refusal(f"{name} holds a table ({kind}), not a model. Choose the model's file.")
    if library_of(last) == "sklearn" or hasattr(last, "get_params"):
        if _is_regressor(last):
            raise source.regressor(kind)
        # Whatever keeps to scikit-learn's conventions ends the names of what it has learnt so.
        fitted = getattr(last, "__sklearn_is_fitted__", None)
        learnt = any(key.endswith("_") and not key.startswith("__") for key in vars(last))
        if library_of(last) in ("sklearn", "xgboost", "lightgbm") and not (
            fitted() if fitted else learnt
        ):
            raise Refusal(
                f"The {kind} in {name} has not been fitted, so it cannot predict. Call fit on it, "
                "and save it again."
            )
    if not hasattr(model, "predict"):
        raise Refusal(
            f"{name} holds a {kind}, which has no predict method. Choose the file with the "
            "classifier, or write a .py file whose predict(frame) uses this one."
        )


def _is_regressor(estimator: Any) -> bool:
    # By its ancestry, since scikit-learn's tags have changed from release to release.
    return any(kind.__name__ == "RegressorMixin" for kind in type(estimator).__mro__)
