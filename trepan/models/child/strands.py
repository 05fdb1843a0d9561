"""Showing, from its steps' types alone, that a model prepares each column by itself.

Only then is the first layer a sum of one effect for each column. Types must match exactly, since
a subclass may do anything, and a step that is not listed here is never guessed at.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, List, NamedTuple, Optional

import numpy as np

from .encoders import branches_of, is_sampler, library_of, width_of

_SCALERS = ("StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler")
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_CURVES = ("Binarizer", "PowerTransformer", "QuantileTransformer")
_SELECTORS = ("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFromModel")
_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_METHODS = ("transform", "predict", "predict_proba", "decision_function")


class Unreadable(Exception):
    """Why the weights cannot be read, as a sentence."""


class Strand(NamedTuple):
    """One of the model's inputs on its way, with its ordinary numbers still on a straight line."""

    position: int
    is_scaled: bool = False


# None is a value that comes from one input, and is the same for all of its ordinary numbers.
Strands = List[Optional[Strand]]


@dataclass
class Findings:
    """What the steps do to the model's inputs, by position."""

    used: set[int] = field(default_factory=set)
    marks: dict[int, list[float]] = field(default_factory=dict)
    """The numbers that an imputer takes for an empty cell."""
    bent: dict[int, str] = field(default_factory=dict)
    """The step that takes an input off its line, which only a category can bear."""
    precision: float = float(np.finfo(np.float64).eps)

    def use(self, strands: Strands) -> None:
        self.used.update(strand.position for strand in strands if strand)

    def bend(self, strands: Strands, step: str) -> None:
        self.use(strands)
        for strand in filter(None, strands):
            self.bent.setdefault(strand.position, step)

    def compute_in(self, dtype: Any) -> None:
        if np.dtype(dtype).kind == "f":
            self.precision = max(self.precision, float(np.finfo(dtype).eps))


def kind_of(step: Any) -> str:
    """The name of a type of scikit-learn's own, or "" for anything that may act otherwise."""
    # imbalanced-learn's Pipeline differs only in its samplers.
    is_pipeline = (library_of(step), type(step).__name__) == ("imblearn", "Pipeline")
    is_own = (library_of(step) == "sklearn" or is_pipeline) and vars(step).keys().isdisjoint(
        _METHODS
    )
    return type(step).__name__ if is_own else ""


def name_of(step: Any) -> str:
    """With its library, where the name alone could be taken for scikit-learn's."""
    kind, name = type(step), type(step).__name__
    if kind_of(step):
        return name
    if library_of(step) == "sklearn":
        return f"{name} with a method replaced"
    namesakes = [base for base in kind.__mro__[1:] if base.__name__ == name]
    return f"{name} from {library_of(step)}" if namesakes else name


def opened(model: Any) -> list[Any]:
    """The steps of `model`, out of those wrappers that add nothing to their answers."""
    if model is None or (isinstance(model, str) and model == "passthrough"):
        return []
    kind = kind_of(model)
    if kind == "Pipeline":
        steps = [step for _, step in model.steps if not is_sampler(step)]
        return [inner for step in steps for inner in opened(step)]
    if kind == "FrozenEstimator":
        return opened(model.estimator)
    is_refitted = kind in _SEARCHES and hasattr(model, "best_estimator_")
    return opened(model.best_estimator_) if is_refitted else [model]


def entering(steps: list[Any], strands: Strands) -> Strands:
    """With a place for each column that a first ColumnTransformer drops, and so is not given."""
    first = steps[0]
    if kind_of(first) != "ColumnTransformer" or len(strands) == width_of(first):
        return strands
    used = sorted({at for _, positions in branches_of(first) for at in positions})
    given = dict(zip(used, strands))
    return [given.get(at) for at in range(width_of(first))]


def through(steps: list[Any], strands: Strands, found: Findings) -> Strands:
    for step in steps:
        strands = _through_step(step, strands, found)
    return strands


def check_width(step: Any, strands: Strands) -> None:
    if getattr(step, "n_features_in_", len(strands)) != len(strands):
        raise Unreadable(f"The model's columns could not be followed as far as {name_of(step)}.")


def _through_step(step: Any, strands: Strands, found: Findings) -> Strands:
    kind = kind_of(step)
    if kind == "FunctionTransformer" and step.func is None:
        return strands
    check_width(step, strands)
    if kind == "ColumnTransformer":
        parts = [(*part, [strands[at] for at in places]) for part, places in branches_of(step)]
        return _side_by_side(step, parts, found)
    if kind == "FeatureUnion":
        parts = [(name, part, strands) for name, part in step.transformer_list if part != "drop"]
        return _side_by_side(step, parts, found)
    if kind in _SCALERS and not getattr(step, "clip", False):
        return _scaled(strands)
    if kind in _SCALERS or kind in _CURVES:
        found.bend(strands, f"{kind} with clip=True" if kind in _SCALERS else kind)
        return [None] * len(strands)
    if kind in _ENCODERS:
        found.bend(strands, kind)
        found.compute_in(getattr(step, "dtype", float))
        return [None] * (len(strands) if kind == "OrdinalEncoder" else _width_after(step))
    if kind in _SELECTORS:
        return [strands[at] for at in step.get_support(indices=True)]
    if kind == "SimpleImputer":
        _note_mark(step, strands, found)
        keeps_all = getattr(step, "keep_empty_features", False)
        kept = [each for each, fill in zip(strands, step.statistics_) if fill == fill or keeps_all]
        return kept + (_flags(step.indicator_, strands, found) if step.add_indicator else [])
    if kind == "MissingIndicator":
        _note_mark(step, strands, found)
        return _flags(step, strands, found)
    raise Unreadable(
        f"The model's rows first pass through {name_of(step)}, which a proof cannot follow."
    )


def _width_after(encoder: Any) -> int:
    return len(encoder.get_feature_names_out())


def _scaled(strands: Strands) -> Strands:
    return [strand and Strand(strand.position, True) for strand in strands]


def _side_by_side(step: Any, parts: list[tuple[str, Any, Strands]], found: Findings) -> Strands:
    out: Strands = []
    for name, part, given in parts:
        after = through(opened(part), given, found)
        out += _scaled(after) if name in (step.transformer_weights or {}) else after
    return out


def _flags(indicator: Any, strands: Strands, found: Findings) -> Strands:
    found.use([strands[at] for at in indicator.features_])
    return [None] * len(indicator.features_)


def _note_mark(imputer: Any, strands: Strands, found: Findings) -> None:
    mark = np.nan
    # None, pandas' NA and words such as "?" are no ordinary number.
    with suppress(TypeError, ValueError):
        mark = float(imputer.missing_values)
    for strand in filter(None, strands) if mark == mark else ():
        if strand.is_scaled:
            found.bend([strand], f"{kind_of(imputer)} behind a scaler")
        else:
            found.marks.setdefault(strand.position, []).append(mark)
