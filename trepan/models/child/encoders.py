"""Following each column through a scikit-learn model, to learn what the model takes it for."""

from __future__ import annotations

from typing import Any, Callable, List, Optional, Tuple

import numpy as np

from . import from_catboost, from_lightgbm, from_xgboost
from .predictor import InputDraft, named_inputs

# The model's input at each position of a step's table. None where a step has changed the values.
Columns = List[Optional[InputDraft]]
# Each booster inside a model, with the inputs that reach it.
Boosters = List[Tuple[Any, Columns]]

ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_WRAPPERS = (
    "FixedThresholdClassifier",
    "TunedThresholdClassifierCV",
    "SelfTrainingClassifier",
    "TransformedTargetRegressor",
)
_WRAPPED = ("estimator_", "base_estimator_", "estimator", "regressor_", "regressor")
_TAKES_ANYTHING = ("FunctionTransformer", "Dummy", "DictVectorizer", "FeatureHasher")
_BOOSTING = ("xgboost", "lightgbm", "catboost")
# Before scikit-learn 0.23, only the last axis of what a step has learnt shows its width.
_PER_COLUMN = (
    "ranking_ scale_ mean_ center_ statistics_ support_vectors_ _fit_X coef_ theta_ components_ "
    "feature_count_ scores_ variances_ quantiles_ lambdas_ n_bins_ centroids_"
)


def library_of(value: Any) -> str:
    """Return the top package that defines the value's type, such as "sklearn"."""
    return type(value).__module__.partition(".")[0]


def is_sampler(step: Any) -> bool:
    """Whether this is one of imbalanced-learn's steps that act only in training."""
    return hasattr(step, "fit_resample")


def takes_documents(model: Any) -> bool:
    """Whether the model takes one column of text as a sequence, and not as a table."""
    # A function that was fitted on a table has noted that table's width.
    steps = (
        step
        for step in steps_of(model)
        if type(step).__name__ != "FunctionTransformer" or width_of(step)
    )
    return _reads_text(first_steps_of(next(steps, None))[0])


def _reads_text(step: Any) -> bool:
    """Whether this is a vectoriser of documents, such as TfidfVectorizer."""
    return any(kind.__name__.endswith("VectorizerMixin") for kind in type(step).__mro__)


def steps_of(model: Any) -> list[Any]:
    """The steps that a row passes through, with pipelines, searches and wrappers opened up."""
    kind = type(model).__name__
    if kind == "FrozenEstimator":
        return steps_of(model.estimator)
    if hasattr(model, "best_estimator_"):
        return steps_of(model.best_estimator_)
    if kind in _WRAPPERS:
        return steps_of(next(getattr(model, key) for key in _WRAPPED if hasattr(model, key)))
    if kind == "Pipeline":
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        steps = [step for step in steps if not is_sampler(step)]
        return [inner for step in steps for inner in steps_of(step)] or [model]
    return [model]


def first_steps_of(model: Any) -> list[Any]:
    """The steps that are given the model's table as it is: several, in an ensemble."""
    first = steps_of(model)[0]
    return [taker for member in members_of(first) for taker in first_steps_of(member)] or [first]


def names_of(step: Any) -> list[str] | None:
    """The names of the columns that `step` was fitted on, wherever its release keeps them."""
    for key in ("feature_names_in_", "_feature_names_in", "_df_columns"):
        names = getattr(step, key, None)
        if names is not None and all(isinstance(name, str) for name in names):
            return list(names)
    return None


def width_of(step: Any) -> int:
    """The number of columns that `step` was fitted on, or 0 if it does not show that."""
    for key in ("n_features_in_", "_n_features", "n_input_features_"):
        if width := getattr(step, key, 0):
            return int(width)
    if library_of(step) not in ("sklearn", "imblearn"):
        return 0
    learnt = (vars(step).get(key) for key in _PER_COLUMN.split())
    widths = [each.shape[-1] for each in learnt if getattr(each, "ndim", 0)]
    widths += [len(vars(step).get("categories_", ())), len(vars(step).get("coefs_", [()])[0])]
    widths.append(getattr(step, "n_features_", 0))
    inner = list(vars(step).get("estimators_", [vars(step).get("estimator_")]))[:1]
    return int(next(filter(None, widths), 0) or sum(width_of(steps_of(each)[0]) for each in inner))


def inputs_of(model: Any, boosters: Boosters | None = None) -> list[InputDraft] | None:
    """What the model takes, if it shows that. Adds the boosters that are met to `boosters`."""
    inputs, first = _bare_inputs(model), steps_of(model)[0]
    if not inputs:
        return None
    _follow(model, list(inputs), boosters)
    if type(first).__name__ == "ColumnTransformer" and names_of(first):
        # It asks only for the columns that it uses. The rest often include the label.
        used = {at for _, positions in branches_of(first) for at in positions}
        return [each for at, each in enumerate(inputs) if at in used]
    return inputs


def _bare_inputs(model: Any) -> list[InputDraft]:
    first, takers = steps_of(model)[0], first_steps_of(model)
    if takes_documents(model):
        return [InputDraft()]
    if type(takers[0]).__name__ == "DictVectorizer":
        return _record_inputs(takers[0])
    # An ensemble takes its names from its first member, and LightGBM has respelt them.
    steps = takers if library_of(takers[0]) in _BOOSTING else [first, *takers]
    for step in sorted(steps, key=lambda step: library_of(step) == "lightgbm"):
        if library_of(step) in _BOOSTING:
            return [InputDraft(each.name) for each in _booster_inputs(step)]
        if names := names_of(step):
            return named_inputs(names, len(names))
        if width := width_of(step):
            # A sampler may have been given a frame, and have passed on an array.
            names = names_of(model) or []
            return named_inputs(names if len(names) == width else None, width)
    return []


def _record_inputs(vectorizer: Any) -> list[InputDraft]:
    """A DictVectorizer has a feature "key" for numbers and NaN, and "key=value" for each text."""
    held: dict[str, list[Any]] = {}
    for feature in vectorizer.feature_names_:
        name, is_text, value = str(feature).partition(vectorizer.separator)
        held.setdefault(name, []).append(value if is_text else np.nan)
    inputs = named_inputs(held, len(held), "number")
    for each, values in zip(inputs, held.values()):
        if any(isinstance(value, str) for value in values):
            each.encode_with(np.array(values, dtype=object))
    return inputs


def encoded_later(model: Any) -> dict[str, list[Any]]:
    """The categories that later steps know by a column's name, whatever came before them."""
    found: dict[str, list[Any]] = {}
    for step in steps_of(model)[1:]:
        if names := names_of(step):
            inputs = named_inputs(names, len(names))
            _follow(step, list(inputs))
            found.update((str(each.name), each.categories) for each in inputs if each.categories)
    return found


def _follow(model: Any, columns: Columns, boosters: Boosters | None = None) -> Columns | None:
    """Note on each input what `model` does with it. Returns what comes out, if that is known."""
    steps = steps_of(model)
    # Whatever comes between one column and a vectoriser only tidies or reshapes the text.
    if len(columns) == 1 and columns[0] and any(map(_vectorises, steps)):
        columns[0].takes, columns[0].free_text = "text", True
        return None
    for step in steps:
        kind = type(step).__name__
        if library_of(step) in _BOOSTING:
            _note_booster(step, columns, [] if boosters is None else boosters)
        if library_of(step) not in ("sklearn", "imblearn") and step != "passthrough":
            return None
        after: Columns | None
        if kind == "SimpleImputer":
            after = _through_imputer(step, columns)
        elif kind == "ColumnTransformer":
            after = through_branches(step, columns, _follow) or None
        elif step == "passthrough" or (kind == "FunctionTransformer" and step.func is None):
            after = columns
        else:
            _note_use(step, columns, boosters)
            after = None
        if after is None:
            return None
        columns = after
    return columns


def _vectorises(step: Any) -> bool:
    return any(map(_reads_text, first_steps_of(step)))


def _booster_inputs(step: Any) -> list[InputDraft]:
    if library_of(step) == "xgboost":
        return from_xgboost.inputs_of(step.get_booster())
    if library_of(step) == "lightgbm":
        return from_lightgbm.inputs_of(step.booster_)
    return from_catboost.inputs_of(step)


def _note_booster(step: Any, columns: Columns, boosters: Boosters) -> None:
    """A booster that was trained on pandas category columns must be given them."""
    boosters.append((step, columns))
    for column, own in zip(columns, _booster_inputs(step)):
        if column and (own.takes == "category" or column.takes == "any"):
            column.takes, column.categories = own.takes, own.categories
        if column:
            column.categorical |= own.categorical
            column.free_text |= own.free_text


def _note_use(step: Any, columns: Columns, boosters: Boosters | None) -> None:
    kind = type(step).__name__
    if kind in ENCODERS:
        for column, categories in zip(columns, step.categories_):
            if column:
                column.encode_with(categories)
    elif members := members_of(step):
        for member in members:
            _follow(member, columns, boosters)
    elif not kind.startswith(_TAKES_ANYTHING) and not _reads_text(step):
        for column in columns:
            if column and column.takes == "any":
                column.takes = "number"


def members_of(step: Any) -> list[Any]:
    """Return the estimators to which `step` hands its whole table."""
    kind = type(step).__name__
    if kind == "FeatureUnion":
        return [member for _, member in step.transformer_list]
    if kind == "CalibratedClassifierCV":
        first = step.calibrated_classifiers_[0]
        return [first.estimator if hasattr(first, "estimator") else first.base_estimator]
    if kind.startswith(("Voting", "Stacking", "OneVsRest")) and hasattr(step, "estimators_"):
        return list(step.estimators_)
    if kind.startswith("HistGradientBoosting") and getattr(step, "_preprocessor", None):
        return [step._preprocessor]
    return []


def _through_imputer(imputer: Any, columns: Columns) -> Columns:
    # A constant is kept as an object, whatever the columns held.
    numeric = getattr(imputer, "_fit_dtype", imputer.statistics_.dtype).kind != "O"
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


def through_branches(
    transformer: Any, columns: list[Any], follow: Callable[[Any, list[Any]], list[Any] | None]
) -> list[Any]:
    """Return what `follow` makes of each branch's columns, in the order of the output."""
    spans = getattr(transformer, "output_indices_", {})
    out: list[Any] = [None] * max((span.stop for span in spans.values()), default=0)
    for (name, branch), positions in branches_of(transformer):
        after = follow(branch, [columns[at] for at in positions])
        if after is not None and name in spans and len(after) == len(out[spans[name]]):
            out[spans[name]] = after
    return out


def branches_of(transformer: Any) -> list[tuple[tuple[str, Any], list[int]]]:
    """Each branch of a ColumnTransformer, with the positions of the columns that it is given."""
    names = names_of(transformer) or []
    positions = np.arange(width_of(transformer))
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
