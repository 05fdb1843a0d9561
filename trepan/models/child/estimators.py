"""A Python object with `predict`: scikit-learn's estimators, and those that act like them."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import pandas as pd

from . import from_catboost, from_lightgbm, from_xgboost
from .encoders import (
    Boosters,
    encoded_later,
    first_steps_of,
    inputs_of,
    library_of,
    names_of,
    steps_of,
    takes_documents,
)
from .networks import unwrapped_steps, wiring_of
from .predictor import InputDraft, LoadedPredictor, Refusal, SourceFile, Traces, from_logits
from .traces import traces_of


def from_estimator(model: Any, source: SourceFile) -> LoadedPredictor:
    """Return the predictor for a loaded object. Refuses any but a fitted model."""
    if type(model).__name__ == "Booster" and library_of(model) == "xgboost":
        return from_xgboost.from_booster(model, source)
    if type(model).__name__ == "Booster" and library_of(model) == "lightgbm":
        return from_lightgbm.from_booster(model, source)
    last = steps_of(model)[-1]
    _refuse_unless_fitted(model, last, source)
    if library_of(model) == "catboost":
        return from_catboost.from_model(model, source)

    classes = getattr(model, "classes_", [])
    if any(np.ndim(each) for each in classes) or _counts_several_outputs(last):
        raise source.several_outputs()
    boosters: Boosters = []
    inputs = inputs_of(model, boosters)
    given = _preparer(model, inputs or [], boosters)
    predictor = LoadedPredictor(
        description=type(last).__name__,
        inputs=inputs,
        predict=lambda frame: model.predict(given(frame)),
        classes=list(classes),
        gives_number=_is_regressor(last),
        unplaced_categories=_unplaced_categories(boosters),
        encoded_later=encoded_later(model),
        wiring=wiring_of(model, as_fitted),
        traces=lambda: _traces(model, inputs or [], boosters),
    )
    if len(classes) and hasattr(model, "predict_proba"):
        predictor.probabilities = lambda frame: model.predict_proba(given(frame))
    _read_raw_scores(predictor, unwrapped_steps(model)[-1], source)
    if {"xgboost", "lightgbm"}.intersection(map(library_of, first_steps_of(model))):
        predictor.respells = "signs"
    return predictor


def as_fitted(model: Any, frame: Any) -> Any:
    """The frame in the form that the model was fitted on: an array, one column or records."""
    if not isinstance(frame, pd.DataFrame):
        return frame
    first, taker = steps_of(model)[0], first_steps_of(model)[0]
    if takes_documents(model):
        return frame.iloc[:, 0]
    if type(taker).__name__ == "DictVectorizer":
        return frame.to_dict("records")
    if library_of(taker) == "xgboost" and from_xgboost.names_an_array(taker.get_booster()):
        return frame.to_numpy()
    if library_of(first) not in ("sklearn", "imblearn") or hasattr(first, "feature_names_in_"):
        return frame
    if names := names_of(first):
        # Before scikit-learn 1.0, a ColumnTransformer insists on the columns that it drops.
        return frame.reindex(columns=names)
    takes_frames = library_of(taker) in ("lightgbm", "catboost") and frame.columns.dtype != "int64"
    return frame.to_numpy() if hasattr(first, "n_features_in_") and not takes_frames else frame


def _places(inputs: list[InputDraft], columns: list[InputDraft | None]) -> dict[int, int]:
    """The model's input at each of a booster's columns that holds one."""
    positions = {id(each): at for at, each in enumerate(inputs)}
    return {at: positions[id(each)] for at, each in enumerate(columns) if id(each) in positions}


def _preparer(model: Any, inputs: list[InputDraft], boosters: Boosters) -> Callable[[Any], Any]:
    """Return a function from a frame to what the model and the boosters inside it must be given."""
    changes = []
    for step, columns in boosters:
        if library_of(step) == "xgboost":
            changes.append(from_xgboost.category_caster(step.get_booster()))
        if library_of(step) == "catboost":
            unfilled = [None if each and each.imputed else each for each in columns]
            changes.append(from_catboost.category_speller(step, _places(inputs, unfilled)))

    def given(frame: Any) -> Any:
        for change in changes:
            frame = change(frame)
        return as_fitted(model, frame)

    return given


def _unplaced_categories(boosters: Boosters) -> list[list[Any]]:
    found = [
        from_lightgbm.unplaced_categories(step.booster_, columns)
        for step, columns in boosters
        if library_of(step) == "lightgbm"
    ]
    # The members of an ensemble were given the same columns.
    return max(found, key=len, default=[])


def _traces(model: Any, inputs: list[InputDraft], boosters: Boosters) -> Traces:
    traces = traces_of(model)
    for step, columns in boosters:
        if library_of(step) == "catboost":
            places, borders = _places(inputs, columns), from_catboost.borders_of(step)
            traces.thresholds.update((places[at], borders[at]) for at in borders if at in places)
    return traces


def _read_raw_scores(predictor: LoadedPredictor, last: Any, source: SourceFile) -> None:
    """Mend the answers of a booster that gives raw scores in place of what it is asked for."""
    scores, classes = predictor.probabilities, np.array(predictor.classes)
    objective = getattr(last, "objective", None)
    if scores and library_of(last) == "xgboost" and objective == "binary:logitraw":
        predictor.probabilities = lambda frame: from_logits(scores(frame)[:, 1])
    if scores and library_of(last) == "lightgbm" and callable(objective):
        source.notices.append(from_lightgbm.CUSTOM_OBJECTIVE)
        predictor.probabilities = lambda frame: from_logits(scores(frame))
        predictor.predict = lambda frame: classes[from_logits(scores(frame)).argmax(axis=1)]


def _refuse_unless_fitted(model: Any, last: Any, source: SourceFile) -> None:
    name, kind = source.path.name, type(last).__name__
    if isinstance(model, (pd.DataFrame, pd.Series, np.ndarray)):
        raise Refusal(f"{name} holds a table ({kind}), not a model. Choose the model's file.")
    if library_of(last) == "sklearn" or hasattr(last, "get_params"):
        # Whatever keeps to scikit-learn's conventions ends the names of what it has learnt so.
        fitted = getattr(last, "__sklearn_is_fitted__", getattr(last, "is_fitted", None))
        learnt = any(key.endswith("_") and not key.startswith("__") for key in vars(last))
        learnt = learnt or vars(last).get("_Booster") is not None
        if library_of(last) in ("sklearn", "imblearn", "xgboost", "lightgbm", "catboost") and not (
            fitted() if fitted else learnt
        ):
            raise Refusal(
                f"The {kind} in {name} has not been fitted, so it cannot predict. Call fit on it, "
                "and save it again."
            )
    if library_of(last) == "catboost":
        from_catboost.loss_of(last, source)
    if not hasattr(model, "predict"):
        raise Refusal(
            f"{name} holds a {kind}, which has no predict method. Choose the file with the "
            "model, or write a .py file whose predict(frame) uses this one."
        )


def _is_regressor(estimator: Any) -> bool:
    # By its ancestry, since scikit-learn's tags have changed from release to release.
    kinds = {kind.__name__ for kind in type(estimator).__mro__}
    return not kinds.isdisjoint({"RegressorMixin", "CatBoostRegressor"})


def _counts_several_outputs(estimator: Any) -> bool:
    """Any other model of several outputs is refused at its first answer."""
    if type(estimator).__name__ in ("MultiOutputRegressor", "RegressorChain"):
        return len(estimator.estimators_) > 1
    return _is_regressor(estimator) and getattr(estimator, "n_outputs_", 1) > 1
