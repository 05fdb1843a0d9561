"""Following each column through a scikit-learn model, to learn what the model takes it for."""

from __future__ import annotations

from typing import Any, List, Optional

import numpy as np

from . import from_lightgbm, from_xgboost
from .predictor import Input, named_inputs

# The model's input at each position of a step's table. None where a step has changed the values.
Columns = List[Optional[Input]]

_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_WRAPPERS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV", "SelfTrainingClassifier")
_TAKES_ANYTHING = ("FunctionTransformer", "DummyClassifier", "DictVectorizer", "FeatureHasher")


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def steps_of(model: Any) -> list[Any]:
    """The steps that a row passes through, with pipelines, searches and wrappers opened up."""
    kind = type(model).__name__
    if kind == "FrozenEstimator":
        return steps_of(model.estimator)
    if hasattr(model, "best_estimator_"):
        return steps_of(model.best_estimator_)
    if kind in _WRAPPERS:
        return steps_of(getattr(model, "estimator_", model.estimator))
    if kind == "Pipeline":
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [inner for step in steps for inner in steps_of(step)] or [model]
    return [model]


def takers_of(model: Any) -> list[Any]:
    """The steps that are given the model's table as it is: several, in an ensemble."""
    first = steps_of(model)[0]
    return [taker for member in _members(first) for taker in takers_of(member)] or [first]


def inputs_of(model: Any) -> list[Input] | None:
    steps = steps_of(model)
    first = steps[0]
    names = getattr(first, "feature_names_in_", None)
    # An ensemble takes its names from its first member, and LightGBM has respelt them.
    if library_of(takers_of(model)[0]) == "lightgbm":
        others = [each for each in takers_of(model) if library_of(each) != "lightgbm"]
        names = getattr(others[0], "feature_names_in_", names) if others else names
    if names is None and not getattr(first, "n_features_in_", 0):
        return None
    inputs = named_inputs(names, getattr(first, "n_features_in_", 0))
    _follow(model, list(inputs))
    if names is not None and type(first).__name__ == "ColumnTransformer":
        # It asks only for the columns that it uses. The rest often include the label.
        used = {at for _, positions in branches_of(first) for at in positions}
        return [each for at, each in enumerate(inputs) if at in used]
    return inputs


def encoded_later(model: Any) -> dict[str, list[Any]]:
    """The categories that later steps know by a column's name, whatever came before them."""
    found: dict[str, list[Any]] = {}
    for step in steps_of(model)[1:]:
        if (names := getattr(step, "feature_names_in_", None)) is not None:
            inputs = named_inputs(names, len(names))
            _follow(step, list(inputs))
            found.update((str(each.name), each.categories) for each in inputs if each.categories)
    return found


def _follow(model: Any, columns: Columns) -> Columns | None:
    """Note on each input what `model` does with it. Returns what comes out, if that is known."""
    for step in steps_of(model):
        kind = type(step).__name__
        if library_of(step) != "sklearn" and step != "passthrough":
            _note_booster(step, columns)
            return None
        after: Columns | None
        if kind == "SimpleImputer":
            after = _through_imputer(step, columns)
        elif kind == "ColumnTransformer":
            after = _through_branches(step, columns)
        elif step == "passthrough" or (kind == "FunctionTransformer" and step.func is None):
            after = columns
        else:
            _note_use(step, columns)
            after = None
        if after is None:
            return None
        columns = after
    return columns


def _note_booster(step: Any, columns: Columns) -> None:
    """A booster that was trained on pandas category columns must be given them."""
    inputs = []
    if library_of(step) == "xgboost":
        inputs = from_xgboost.inputs_of(step.get_booster())
    if library_of(step) == "lightgbm":
        inputs = from_lightgbm.inputs_of(step.booster_)
    for column, own in zip(columns, inputs):
        if column and (own.takes == "category" or column.takes == "any"):
            column.takes, column.categories = own.takes, own.categories
        if column and own.categorical:
            column.categorical = True


def _note_use(step: Any, columns: Columns) -> None:
    kind = type(step).__name__
    if kind in _ENCODERS:
        for column, categories in zip(columns, step.categories_):
            if column:
                column.encode_with(categories)
    elif members := _members(step):
        for member in members:
            _follow(member, columns)
    elif kind not in _TAKES_ANYTHING and "Vectorizer" not in kind:
        for column in columns:
            if column and column.takes == "any":
                column.takes = "number"


def _members(step: Any) -> list[Any]:
    """The estimators to which `step` hands its whole table."""
    kind = type(step).__name__
    if kind == "FeatureUnion":
        return [member for _, member in step.transformer_list]
    if kind == "CalibratedClassifierCV":
        return [step.calibrated_classifiers_[0].estimator]
    if kind in ("VotingClassifier", "StackingClassifier", "OneVsRestClassifier"):
        return list(step.estimators_)
    if kind == "HistGradientBoostingClassifier" and getattr(step, "_preprocessor", None):
        return [step._preprocessor]
    return []


def _through_imputer(imputer: Any, columns: Columns) -> Columns:
    numeric = imputer.statistics_.dtype.kind != "O"
    kept: Columns = []
    for column, fill in zip(columns, imputer.statistics_):
        if column and column.takes == "any":
            column.takes = "number" if numeric else "object"
        if column:
            column.imputed.append(imputer.missing_values)
        # A column that was empty in training is dropped.
        if fill == fill or getattr(imputer, "keep_empty_features", False):
            kept.append(column)
    indicator = getattr(imputer, "indicator_", None)
    return kept + [None] * (len(indicator.features_) if indicator else 0)


def _through_branches(transformer: Any, columns: Columns) -> Columns | None:
    spans = getattr(transformer, "output_indices_", {})
    out: Columns = [None] * max((span.stop for span in spans.values()), default=0)
    for (name, branch), positions in branches_of(transformer):
        after = _follow(branch, [columns[at] for at in positions])
        if after is not None and name in spans and len(after) == len(out[spans[name]]):
            out[spans[name]] = after
    return out or None


def branches_of(transformer: Any) -> list[tuple[tuple[str, Any], list[int]]]:
    """Each branch of a ColumnTransformer, with the positions of the columns that it is given."""
    names = list(getattr(transformer, "feature_names_in_", []))
    positions = np.arange(transformer.n_features_in_)
    branches = []
    for name, branch, chosen in transformer.transformers_:
        if isinstance(chosen, slice):
            # A slice of names includes its end, as in pandas.
            start = names.index(chosen.start) if isinstance(chosen.start, str) else chosen.start
            stop = names.index(chosen.stop) + 1 if isinstance(chosen.stop, str) else chosen.stop
            chosen = positions[start : stop : chosen.step]
        keys: list[Any] = [chosen] if np.isscalar(chosen) else list(chosen)
        if keys and branch != "drop":
            keys = [names.index(key) if isinstance(key, str) else key for key in keys]
            branches.append(((name, branch), positions[keys].tolist()))
    return branches
