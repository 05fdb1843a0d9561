"""Reading what scikit-learn, XGBoost and LightGBM models have kept of their training inputs."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from . import from_lightgbm, from_xgboost
from .encoders import inputs_of, library_of, members_of, steps_of, through_branches
from .networks import with_dropped_columns
from .predictor import Places, Traces, add_tree

_MOST_ROWS = 300


def traces_of(model: Any) -> Traces:
    """The traces in each step that gets the model's inputs unchanged."""
    traces, first = Traces(), steps_of(model)[0]
    places: list[Any] = list(range(len(inputs_of(model) or [])))
    _follow(model, with_dropped_columns([first], places), traces)  # type: ignore[arg-type]
    return traces


def _follow(model: Any, places: Places, traces: Traces) -> Places:
    """Returns the inputs that leave `model` unchanged."""
    for step in steps_of(model):
        kind = type(step).__name__
        if kind == "ColumnTransformer":
            places = through_branches(step, places, partial(_follow, traces=traces))
        elif kind == "SimpleImputer":
            # Behind it, a code such as -999 is no longer what the table holds.
            plain = step.missing_values != step.missing_values and not step.add_indicator
            places = places if plain and all(x == x for x in step.statistics_) else []
        elif step != "passthrough" and not (kind == "FunctionTransformer" and step.func is None):
            _note(step, places, traces)
            places = []
        if not any(place is not None for place in places):
            return []
    return places


def _note(step: Any, places: Places, traces: Traces) -> None:
    if members := members_of(step):
        whole = Traces()
        for member in members:
            _follow(member, places, whole)
        # The label speaks of the whole model, and not of one member's weights.
        for name in ("thresholds", "moments", "class_means", "ranges"):
            getattr(traces, name).update(getattr(whole, name))
        traces.trees, traces.rows = whole.trees, whole.rows
        traces.weights, traces.biases = whole.weights, whole.biases
    elif library_of(step) == "xgboost":
        booster = step.get_booster() if hasattr(step, "get_booster") else step
        from_xgboost.note_trees(booster, places, traces)
    elif library_of(step) == "lightgbm":
        from_lightgbm.note_trees(getattr(step, "booster_", step), places, traces)
    else:
        _note_trees(step, places, traces)
        _note_statistics(step, places, traces)
        if places == list(range(len(places))):
            _note_whole_rows(step, traces)


def _note_statistics(step: Any, places: Places, traces: Traces) -> None:
    kind = type(step).__name__
    into, pairs = traces.moments, None
    if kind == "StandardScaler" and step.scale_ is not None:
        pairs = step.mean_, np.sqrt(step.var_)
    elif kind == "PCA":
        pairs = step.mean_, np.sqrt(step.explained_variance_ @ step.components_**2)
        into = traces.moments if step.explained_variance_ratio_.sum() > 0.8 else {}
    elif kind == "GaussianNB":
        shares = step.class_count_ / step.class_count_.sum()
        variances = (step.var_ if hasattr(step, "var_") else step.sigma_) - step.epsilon_
        mean = shares @ step.theta_
        pairs = mean, np.sqrt((shares @ (variances + (step.theta_ - mean) ** 2)).clip(0))
    elif kind == "MinMaxScaler":
        into, pairs = traces.ranges, (step.data_min_, step.data_max_)
    elif kind == "QuantileTransformer":
        into, pairs = traces.ranges, (step.quantiles_[0], step.quantiles_[-1])
    elif (means := _class_means(step)) is not None:
        into, pairs = traces.class_means, (means.min(axis=0), means.max(axis=0))
    for place, first, second in zip(places, *pairs) if pairs else ():
        if place is not None and np.isfinite(first + second):
            into[place] = float(first), float(second)


def _class_means(step: Any) -> Any:
    if type(step).__name__ in ("MultinomialNB", "ComplementNB"):
        return step.feature_count_ / step.class_count_[:, None]
    means = getattr(step, "means_", getattr(step, "centroids_", None))
    return None if means is None else np.atleast_2d(means)


def _note_whole_rows(step: Any, traces: Traces) -> None:
    traces.rows = _stored_rows(step) or traces.rows
    if hasattr(step, "coefs_"):
        traces.weights, traces.biases = step.coefs_[0].tolist(), step.intercepts_[0].tolist()
        # Behind a bounded activation, large inputs leave no mark on the loss.
        if step.activation in ("relu", "identity"):
            traces.first_loss = next(map(float, getattr(step, "loss_curve_", [])), None)
    elif hasattr(step, "coef_") and "NB" not in type(step).__name__:
        weights = np.atleast_2d(_dense(step.coef_))
        # Of more classes, an SVC has a row for each pair.
        traces.is_linear = not traces.rows or len(weights) == 1
        traces.weights = weights.T.tolist()
        traces.biases = np.broadcast_to(step.intercept_, len(weights)).tolist()


def _stored_rows(step: Any) -> Any:
    rows: Any = getattr(step, "support_vectors_", getattr(step, "_fit_X", np.empty(0)))
    return _dense(rows[:: -(-rows.shape[0] // _MOST_ROWS) or 1]).tolist()


def _dense(array: Any) -> Any:
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array, np.float64)


def _note_trees(step: Any, places: Places, traces: Traces) -> None:
    if hasattr(step, "tree_"):
        tree = step.tree_
        gaps = getattr(tree, "missing_go_to_left", np.zeros(tree.node_count))
        nodes = tree.feature, tree.threshold, tree.children_left, tree.children_right
        add_tree(traces, places, *nodes, gaps, tree.n_node_samples)
    elif hasattr(step, "_predictors") and getattr(step, "_preprocessor", None) is None:
        for nodes in (tree.nodes for trees in step._predictors[:100] for tree in trees):
            at = np.where(nodes["is_leaf"], -1, nodes["feature_idx"].astype(int))
            cut = "num_threshold" if "num_threshold" in nodes.dtype.names else "threshold"
            keys = cut, "left", "right", "missing_go_to_left", "count"
            add_tree(traces, places, at, *(nodes[key] for key in keys))
    elif hasattr(step, "estimators_"):
        members = step.estimators_
        members = members.ravel() if isinstance(members, np.ndarray) else members
        subsets = getattr(step, "estimators_features_", [range(len(places))] * len(members))
        for member, subset in list(zip(members, subsets))[:100]:
            first, given = steps_of(member)[0], [places[at] for at in subset]
            _note_trees(first, given, traces)
            _note_statistics(first, given, traces)
            if not traces.rows and given == list(range(len(places))) and hasattr(first, "support_"):
                traces.rows = _stored_rows(first)
