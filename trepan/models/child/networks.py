"""A network's layers, and whether its first layer is a sum of one effect for each column.

That is shown from the types of the steps before it alone. They must match exactly, since a subclass
may do anything, and a step that is not listed here is never guessed at.
"""

from __future__ import annotations

import copy
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Iterable

import numpy as np

from .encoders import ENCODERS, branches_of, is_sampler, library_of, width_of
from .predictor import StepEffects, Tracked, TrackedInput, Wiring

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Layers = list[tuple[NDArray[Any], NDArray[Any]]]


_SCALERS = ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler")

_CURVES = ("Binarizer", "PowerTransformer", "QuantileTransformer")
_SELECTORS = ("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFromModel")
_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_METHODS = ("transform", "predict", "predict_proba", "decision_function")

_REGRESSIONS = ("LogisticRegression", "LogisticRegressionCV")
_THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


class Unreadable(Exception):
    """Why the weights cannot be read, as a sentence."""


def sklearn_type_of(step: Any) -> str:
    """The name of a type of scikit-learn's own, or "" for anything that may act otherwise."""
    # imbalanced-learn's Pipeline differs only in its samplers.
    is_pipeline = (library_of(step), type(step).__name__) == ("imblearn", "Pipeline")
    is_own = library_of(step) == "sklearn" or is_pipeline
    return type(step).__name__ if is_own and vars(step).keys().isdisjoint(_METHODS) else ""


def type_name(step: Any) -> str:
    """Return the step's type, with its library if it could be taken for scikit-learn's."""
    kind, name = type(step), type(step).__name__
    if sklearn_type_of(step):
        return name
    if library_of(step) == "sklearn":
        return f"{name} with a method replaced"
    namesakes = [base for base in kind.__mro__[1:] if base.__name__ == name]
    return f"{name} from {library_of(step)}" if namesakes else name


def unwrapped_steps(model: Any) -> list[Any]:
    """The steps of `model`, out of those wrappers that add nothing to their answers."""
    if model is None or (isinstance(model, str) and model == "passthrough"):
        return []
    kind = sklearn_type_of(model)
    if kind == "Pipeline":
        steps = [step for _, step in model.steps if not is_sampler(step)]
        return [inner for step in steps for inner in unwrapped_steps(step)]
    if kind == "FrozenEstimator":
        return unwrapped_steps(model.estimator)
    is_refitted = kind in _SEARCHES and hasattr(model, "best_estimator_")
    return unwrapped_steps(model.best_estimator_) if is_refitted else [model]


def with_dropped_columns(steps: list[Any], tracked: Tracked) -> Tracked:
    """Return the inputs with a place for each column that a first ColumnTransformer drops."""
    first = steps[0]
    if sklearn_type_of(first) != "ColumnTransformer" or len(tracked) == width_of(first):
        return tracked
    used = sorted({at for _, positions in branches_of(first) for at in positions})
    given = dict(zip(used, tracked))
    return [given.get(at) for at in range(width_of(first))]


def follow_steps(steps: list[Any], tracked: Tracked, found: StepEffects) -> Tracked:
    """Follow the inputs through `steps`, and note in `found` what these do to them."""
    for step in steps:
        tracked = _through_step(step, tracked, found)
    return tracked


def _check_width(step: Any, tracked: Tracked) -> None:
    """Raise `Unreadable` unless the step takes as many columns as were followed to it."""
    if getattr(step, "n_features_in_", len(tracked)) != len(tracked):
        raise Unreadable(f"The model's columns could not be followed as far as {type_name(step)}.")


def _through_step(step: Any, tracked: Tracked, found: StepEffects) -> Tracked:
    kind = sklearn_type_of(step)
    if kind == "FunctionTransformer" and step.func is None:
        return tracked
    _check_width(step, tracked)
    if kind == "ColumnTransformer":
        parts = [(*part, [tracked[at] for at in places]) for part, places in branches_of(step)]
        return _side_by_side(step, parts, found)
    if kind == "FeatureUnion":
        parts = [(name, part, tracked) for name, part in step.transformer_list if part != "drop"]
        return _side_by_side(step, parts, found)
    if kind in _SCALERS and not getattr(step, "clip", False):
        return _scaled(tracked)
    if kind in _SCALERS or kind in _CURVES:
        found.bend(tracked, f"{kind} with clip=True" if kind in _SCALERS else kind)
        return [None] * len(tracked)
    if kind in ENCODERS:
        found.bend(tracked, kind)
        found.compute_in(getattr(step, "dtype", float))
        outputs = tracked if kind == "OrdinalEncoder" else step.get_feature_names_out()
        return [None] * len(outputs)
    if kind in _SELECTORS:
        return [tracked[at] for at in step.get_support(indices=True)]
    if kind == "SimpleImputer":
        _note_mark(step, tracked, found)
        keeps_all = getattr(step, "keep_empty_features", False)
        kept = [each for each, fill in zip(tracked, step.statistics_) if fill == fill or keeps_all]
        return kept + (_flags(step.indicator_, tracked, found) if step.add_indicator else [])
    if kind == "MissingIndicator":
        _note_mark(step, tracked, found)
        return _flags(step, tracked, found)
    raise Unreadable(
        f"The model's rows first pass through {type_name(step)}, which a proof cannot follow."
    )


def _scaled(tracked: Tracked) -> Tracked:
    return [item and TrackedInput(item.position, True) for item in tracked]


def _side_by_side(step: Any, parts: list[tuple[str, Any, Tracked]], found: StepEffects) -> Tracked:
    out: Tracked = []
    for name, part, given in parts:
        after = follow_steps(unwrapped_steps(part), given, found)
        out += _scaled(after) if name in (step.transformer_weights or {}) else after
    return out


def _flags(indicator: Any, tracked: Tracked, found: StepEffects) -> Tracked:
    found.use([tracked[at] for at in indicator.features_])
    return [None] * len(indicator.features_)


def _note_mark(imputer: Any, tracked: Tracked, found: StepEffects) -> None:
    mark = np.nan
    # None, pandas' NA and words such as "?" are no ordinary number.
    with suppress(TypeError, ValueError):
        mark = float(imputer.missing_values)
    for item in filter(None, tracked) if mark == mark else ():
        if item.is_scaled:
            found.bend([item], f"{sklearn_type_of(imputer)} behind a scaler")
        else:
            found.marks.setdefault(item.position, []).append(mark)


@dataclass(frozen=True)
class DenseNetwork:
    """The weights of a network from outside scikit-learn, or why a proof cannot use them."""

    layers: Layers = field(default_factory=list)
    activation: str = "identity"
    unreadable: str = ""

    def wiring(self, dtypes: Iterable[str]) -> Wiring:
        """Return the wiring of a network that takes the frame as it is, in `dtypes`."""

        def follow(tracked: Tracked, found: StepEffects) -> Tracked:
            for dtype in dtypes:
                found.compute_in(dtype)
            return tracked

        return Wiring(self, lambda frame: frame, follow)


def wiring_of(model: Any, as_fitted: Callable[[Any, Any], Any]) -> Wiring:
    """Return the way from a frame to the last step of a scikit-learn model."""
    *steps, last = unwrapped_steps(model)

    def prepare(frame: Any) -> Any:
        inputs = as_fitted(model, frame)
        for step in steps:
            inputs = step.transform(inputs)
        return inputs

    def follow(tracked: Tracked, found: StepEffects) -> Tracked:
        return follow_steps(steps, with_dropped_columns([*steps, last], tracked), found)

    return Wiring(last, prepare, follow)


def layers_of(wiring: Wiring) -> Layers:
    """Return each layer's weights and biases as 64-bit floats."""
    layers = _own_layers(wiring.last)
    return [(np.asarray(w, np.float64), np.asarray(b, np.float64)) for w, b in layers]


def first_sums(wiring: Wiring, frame: Any) -> NDArray[np.float64]:
    """Return the first layer's weighted sums for these rows."""
    weights, biases = (np.asarray(each, np.float64) for each in _own_layers(wiring.last)[0])
    inputs = wiring.prepare(frame)
    if not hasattr(inputs, "toarray"):
        inputs = np.asarray(inputs, np.float64)
    return np.asarray(inputs @ weights + biases)


def outline(wiring: Wiring | None, description: str, n_inputs: int) -> dict[str, Any]:
    """Return the fields of a `trepan.models.signature.Outline`. It never raises."""
    if wiring is None:
        return {"unreadable": _not_a_network(description)}
    found = StepEffects()
    try:
        weights = [array for layer in _own_layers(wiring.last) for array in layer]
        tracked = wiring.follow([TrackedInput(at) for at in range(n_inputs)], found)
        _check_width(wiring.last, tracked)
        found.use(tracked)
        for array in weights:
            found.compute_in(array.dtype)
        if not all(np.isfinite(array).all() for array in weights):
            raise Unreadable("Some of the model's weights are infinite or not numbers.")
        return {
            "unreadable": "",
            "activation": str(getattr(wiring.last, "activation", "identity")),
            "log_odds": _log_odds(wiring.last),
            "cut": wiring.cut,
            "precision": found.precision,
            "used": sorted(found.used),
            "marks": [[at, mark] for at, marks in found.marks.items() for mark in marks],
            "bent": list(found.bent.items()),
        }
    except Unreadable as reason:
        return {"unreadable": str(reason)}
    except Exception as error:  # Such as a step that another release of scikit-learn saved.
        return {"unreadable": f"The model's steps could not be followed ({type(error).__name__})."}


def _not_a_network(description: str) -> str:
    if description == "ONNX":
        return "The weights in an ONNX file are not read."
    if description == "Python script":
        return "A Python script gives its answers, and does not show its weights."
    return f"The model ({description}) is not a network whose weights Trepan knows."


def _own_layers(last: Any) -> Layers:
    """Each layer's weights and biases, in the model's own precision."""
    if isinstance(last, DenseNetwork):
        if last.unreadable:
            raise Unreadable(last.unreadable)
        return last.layers
    kind = sklearn_type_of(last)
    if kind in _THRESHOLDS:
        raise Unreadable(
            f"The model ({kind}) moves the cut-off of another. Open that one, and set the same "
            "cut-off in Trepan."
        )
    if kind not in ("MLPClassifier", "OneVsRestClassifier", *_REGRESSIONS):
        raise Unreadable(_not_a_network(type_name(last)))
    if len(last.classes_) < 2:
        raise Unreadable("The model knows only one class.")
    if kind in _REGRESSIONS:
        return [_regression(last)]
    if kind == "MLPClassifier":
        _check_one_label(last._label_binarizer)
        return list(zip(last.coefs_, last.intercepts_))
    _check_one_label(last.label_binarizer_)
    for member in last.estimators_:
        if sklearn_type_of(member) not in _REGRESSIONS:
            raise Unreadable(
                f"The model is one {type_name(member)} for each class, not one network."
            )
    weights, biases = zip(*map(_regression, last.estimators_))
    return [(np.hstack(weights), np.hstack(biases))]


def _check_one_label(binarizer: Any) -> None:
    if binarizer.y_type_ not in ("binary", "multiclass"):
        raise Unreadable("The model gives several labels for each row.")


def _regression(model: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    return weights.T, np.broadcast_to(model.intercept_, len(weights))


def _log_odds(last: Any) -> int:
    """The second of two classes' log-odds, as a multiple of the output.

    It is 2 in a regression that was told to be multinomial, in the releases that still heed that.
    """
    kind = sklearn_type_of(last)
    if kind not in ("OneVsRestClassifier", *_REGRESSIONS) or len(last.classes_) != 2:
        return 1
    blank = copy.copy(last.estimators_[0] if kind == "OneVsRestClassifier" else last)
    blank.coef_, blank.intercept_ = np.zeros(blank.coef_.shape), np.ones(1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        first, second = blank.predict_proba(blank.coef_)[0]
    return round(float(np.log(second / first)))
