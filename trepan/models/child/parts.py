"""Sorting what was saved, in the model's file and its companions, into the model and its parts.

A part that treats each column by itself, such as a scaler, is reported as plain figures, which
`trepan.models.companions` fits to the table. Any other transformer runs here, in front of the
model. Each chain of those that could be meant is a variant, and the evidence chooses among them.
"""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import permutations
from typing import Any, Iterator, NamedTuple

import numpy as np
import pandas as pd

from .encoders import first_steps_of, inputs_of, library_of, steps_of, width_of
from .estimators import as_fitted, from_estimator
from .networks import follow_steps, sklearn_type_of, unwrapped_steps, with_dropped_columns
from .predictor import LoadedPredictor, Refusal, SourceFile, StepEffects, Tracked, plain

_LONGEST_CHAIN = 3
_MOST_STEPS = 5
_TARGET_NAME = re.compile(r"(?i)target|label|output|(\b|_|sc|scaler?)y(\b|_|scal)")
_SPARSE_FLAGS = ("sparse_output_", "sparse_output", "sparse")


class UnreadCompanion(Exception):
    """Stands for the content of a companion file that could not be loaded."""


class SavedObject(NamedTuple):
    """One object from a saved file."""

    file: str
    key: str
    """Its name within the file, or "" if it is all that the file holds."""
    value: Any

    @property
    def title(self) -> str:
        """Its file and any key, as messages name it: `model.pkl ("scaler")`."""
        return f'{self.file} ("{self.key}")' if self.key else self.file


def saved_objects(file: str, objects: list[Any]) -> list[SavedObject]:
    """The things in a file, out of any dicts, lists and tuples."""
    return list(_saved_objects(SavedObject(file, "", objects[0] if len(objects) == 1 else objects)))


def _saved_objects(saved: SavedObject) -> Iterator[SavedObject]:
    value = saved.value
    if not isinstance(value, (dict, list, tuple)) or _figures(saved):
        yield saved
    elif isinstance(value, dict) or not all(map(np.isscalar, value)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _saved_objects(SavedObject(saved.file, str(key), inner))


def model_among(own: list[SavedObject], source: SourceFile) -> Any:
    """Return the one model among a file's objects, or refuse the file."""
    models = [each for each in own if hasattr(each.value, "predict")]
    if len(own) == 1 and not own[0].key and not isinstance(own[0].value, (dict, list, tuple)):
        return own[0].value
    if len({id(each.value) for each in models}) == 1:
        return models[0].value
    keys = ", ".join(each.key for each in models)
    found = f"several models ({keys})" if models else "no model with a predict method"
    raise Refusal(f"{source.path.name} holds {found}. Choose a file with the one model.")


def variants_and_parts(
    model: Any, own: list[SavedObject], others: list[SavedObject], source: SourceFile
) -> tuple[list[tuple[LoadedPredictor, list[int]]], list[dict[str, Any]]]:
    """Return each variant with the parts that run in it, and the figures of every part.

    `model` is an estimator, or the `LoadedPredictor` of a file that holds nothing else.
    """
    first = model if isinstance(model, LoadedPredictor) else from_estimator(model, source)
    inside = {id(model), *map(id, steps_of(model))}
    saved = [each for each in (*own, *others) if id(each.value) not in inside]
    parts: list[dict[str, Any]] = [
        {"title": each.title, "key": each.key or each.file.rpartition(".")[0]} for each in saved
    ]
    for part, each in zip(parts, saved):
        part.update(_figures(each) or {"kind": "steps" if _transforms(each.value) else "unused"})
        if not (first.classes or part.get("fault")) and _undoes_one_column(each.value):
            part["may_be_targets"] = True
            part.update({"kind": "target"} if _TARGET_NAME.search(part["key"]) else {})
        part["in_model_file"] = any(each is mine for mine in own)
    cuts = [part for part in parts if part["kind"] == "cut-off" and part["in_model_file"]]
    bases = [_with_cut_off(each, cuts, source) for each in (first, *first.other_variants)]
    variants: list[tuple[LoadedPredictor, list[int]]] = [(base, []) for base in bases]
    libraries = map(library_of, first_steps_of(model))
    is_xgboost = first.description == "XGBoost" or "xgboost" in libraries
    for chain in _chains(parts):
        for base in bases:
            ways = _fronted(base, [saved[at] for at in chain], is_xgboost)
            variants += [(way, [*chain, -1] if sparse else [*chain]) for way, sparse in ways]
    return variants, parts


def _transforms(value: Any) -> bool:
    # A DataFrame has a transform method too.
    return hasattr(value, "transform") and hasattr(value, "fit") and not hasattr(value, "predict")


def _undoes_one_column(value: Any) -> bool:
    """Whether it is a transformer that a regressor's target may have gone through."""
    if not (_transforms(value) and hasattr(value, "inverse_transform")):
        return False
    first = steps_of(value)[0]
    is_function = type(first).__name__ == "FunctionTransformer" and not width_of(first)
    return is_function or (width_of(first) == 1 and not hasattr(first, "categories_"))


def _figures(saved: SavedObject) -> dict[str, Any] | None:
    """The fields of a `trepan.models.companions.SavedPart`, where figures can stand for it."""
    try:
        if isinstance(saved.value, UnreadCompanion):
            raise saved.value
        return _figures_of(saved)
    except Exception as error:  # Whatever was saved may be of any shape, or not fitted.
        return {"kind": "unused", "fault": str(error).strip().partition("\n")[0].rstrip(".")[:200]}


def _figures_of(saved: SavedObject) -> dict[str, Any] | None:
    value = saved.value
    if sklearn_type_of(value) if hasattr(value, "get_params") else "":
        names = getattr(value, "feature_names_in_", None)
        figures = _scaler(value) or _imputer(value) or _encoder(value)
        return figures and {**figures, "names": None if names is None else [*map(str, names)]}
    if isinstance(value, dict):
        return _codes_by_hand(value) or _scaler_by_hand(value)
    if isinstance(value, (list, tuple, np.ndarray, pd.Index)):
        is_text = np.ndim(value) == 1 if isinstance(value, np.ndarray) else True
        is_text = is_text and len(value) > 0 and all(isinstance(each, str) for each in value)
        return {"kind": "names", "names": [*map(str, value)]} if is_text else None
    is_share = isinstance(value, (float, np.floating)) and 0 < value < 1
    if is_share and _is_cut_off(saved.key or saved.file):
        return {"kind": "cut-off", "cut_off": float(value)}
    return None


def _is_cut_off(name: str) -> bool:
    others = r"corr|var|miss|null|nan|outlier|select|import|feature|iqr|skew|freq|p_?val|drift|vif"
    return bool(re.search(r"(?i)thresh|cut_?off", name)) and not re.search(others, name.lower())


def _scaler(step: Any) -> dict[str, Any] | None:
    """A value becomes (value - subtract) / divide * multiply + add, as exactly as in the step."""
    kind, scale = sklearn_type_of(step), getattr(step, "scale_", None)
    if scale is None or getattr(step, "clip", False):
        return None
    if kind == "StandardScaler":
        terms = step.mean_ if step.with_mean else 0, scale, 1, 0
        return _scales("standard" if step.with_mean else "linear", *terms)
    if kind == "MinMaxScaler":
        return _scales("min-max", 0, 1, scale, step.min_)
    if kind in ("RobustScaler", "MaxAbsScaler"):
        centre = getattr(step, "center_", None)
        return _scales(*(("linear", 0) if centre is None else ("robust", centre)), scale, 1, 0)
    return None


def _scales(method: str, *terms: Any) -> dict[str, Any]:
    columns = np.column_stack(np.broadcast_arrays(*terms)).astype(np.float64)
    return {"kind": "scaler", "method": method, "columns": columns.tolist()}


def _imputer(step: Any) -> dict[str, Any] | None:
    if sklearn_type_of(step) != "SimpleImputer":
        return None
    if not hasattr(step, "statistics_"):
        raise ValueError("it has not been fitted")
    if step.add_indicator or pd.isna(step.statistics_).any():
        return None
    gap = None if pd.isna(step.missing_values) else plain(step.missing_values)
    columns = [[plain(fill), gap] for fill in step.statistics_]
    return None if isinstance(gap, str) else {"kind": "imputer", "columns": columns}


def _encoder(step: Any) -> dict[str, Any] | None:
    def listed(values: Any) -> list[Any]:
        return [None if pd.isna(value) else plain(value) for value in values]

    kind = sklearn_type_of(step)
    if kind == "LabelEncoder" and hasattr(step, "classes_"):
        return {"kind": "codes", "columns": [[*zip(listed(step.classes_), range(10**9))]]}
    if not hasattr(step, "categories_") or getattr(step, "_infrequent_enabled", False):
        return None
    known = [listed(values) for values in step.categories_]
    if kind == "OrdinalEncoder":
        gap = getattr(step, "encoded_missing_value", np.nan)
        columns = [
            [(v, float(gap) if v is None else at) for at, v in enumerate(values)]
            for values in known
        ]
        return {"kind": "codes", "columns": [[p for p in c if p[1] == p[1]] for c in columns]}
    if kind != "OneHotEncoder":
        return None
    dropped = getattr(step, "drop_idx_", None)
    left_out = [None] * len(known) if dropped is None else dropped
    kept = [[v for at, v in enumerate(values) if at != out] for values, out in zip(known, left_out)]
    return {"kind": "dummies", "columns": [*zip(known, kept)]}


def _codes_by_hand(mapping: dict[Any, Any]) -> dict[str, Any] | None:
    """Such as {"own": 0, "rent": 1}, or the other way round."""
    if not all(map(np.isscalar, mapping.values())):
        return None
    pairs = [(plain(key), plain(value)) for key, value in mapping.items()]
    if all(str(key).isdecimal() and isinstance(value, str) for key, value in pairs):
        pairs = [(value, int(key)) for key, value in pairs]
    is_coded = all(not (isinstance(code, str) or _is_cut_off(str(key))) for key, code in pairs)
    return {"kind": "codes", "columns": [pairs]} if len(pairs) > 1 and is_coded else None


def _scaler_by_hand(mapping: dict[Any, Any]) -> dict[str, Any] | None:
    """Such as {"mean": [...], "std": [...]}, with no more than a list of names beside them."""
    means, spreads, names = (
        [value for key, value in mapping.items() if re.search(pattern, str(key), re.I)]
        for pattern in ("mean", "std|scale_?$", "feature|col")
    )
    if len(means) != 1 or len(spreads) != 1 or len(mapping) > 2 + len(names[:1]):
        return None
    if np.ndim(means[0]) != 1:
        return None
    index = means[0].index if isinstance(means[0], pd.Series) else next(iter(names), None)
    if not len(means[0]) or (index is not None and len(index) != len(means[0])):
        raise ValueError("its means are not as many as its columns")
    figures = _scales("standard", np.asarray(means[0]), np.asarray(spreads[0]), 1, 0)
    return {**figures, "names": None if index is None else [*map(str, index)]}


def _with_cut_off(
    predictor: LoadedPredictor, cuts: list[dict[str, Any]], source: SourceFile
) -> LoadedPredictor:
    """`predictor` deciding by the threshold that its own file holds."""
    probabilities, classes = predictor.probabilities, predictor.classes
    if len(cuts) != 1 or probabilities is None or len(classes) != 2:
        return predictor
    cut = cuts[0]["cut_off"]
    notice = (
        f'The "{cuts[0]["key"]}" saved with the model is applied: a row is in the second class '
        f"where its probability is at least {cut:g}."
    )
    source.notices.extend({notice} - set(source.notices))

    def predict(frame: pd.DataFrame) -> Any:
        return np.where(probabilities(frame)[:, 1] >= cut, classes[1], classes[0])

    wiring = predictor.wiring and replace(predictor.wiring, cut=cut)
    return replace(predictor, predict=predict, wiring=wiring)


def _chains(parts: list[dict[str, Any]]) -> Iterator[tuple[int, ...]]:
    """Each starts with a step that must run here. A plain part can stand before it anyway."""
    heads = [at for at, part in enumerate(parts) if part["kind"] in ("steps", "dummies")]
    rest = [at for at, part in enumerate(parts) if part["kind"] in ("scaler", "imputer")]
    for length in range(1, _LONGEST_CHAIN + 1):
        for chain in permutations([*heads, *rest][:_MOST_STEPS], length):
            if chain[0] in heads:
                yield chain


def _fronted(
    base: LoadedPredictor, chain: list[SavedObject], is_xgboost: bool
) -> Iterator[tuple[LoadedPredictor, bool]]:
    """`base` behind `chain`, unless their widths rule that out, and whether it gets it sparse."""
    if not all(_transforms(each.value) for each in chain):
        return
    # XGBoost takes the zeros that a sparse matrix leaves out for empty cells. Names show that it
    # was trained on a DataFrame, and so on a dense one.
    last = steps_of(chain[-1].value)[-1]
    may_be_sparse = is_xgboost and not any(each.name for each in base.inputs or [])
    may_be_sparse &= any(getattr(last, flag, False) is True for flag in _SPARSE_FLAGS)
    for sparse in (True, False) if may_be_sparse else (False,):
        predictor: LoadedPredictor | None = base
        for each in reversed(chain):
            predictor = predictor and _behind(each.value, predictor, sparse and predictor is base)
        if predictor:
            words = "through " + ", then ".join(each.title for each in chain)
            if may_be_sparse:
                words += ", as a sparse matrix" if sparse else ", made dense"
            yield replace(predictor, variant=f"{words} {base.variant}".strip()), sparse


def _behind(step: Any, inner: LoadedPredictor, sparse: bool) -> LoadedPredictor | None:
    """`inner` with `step` in front, on all its columns or on those that the step names."""
    inputs, later = inputs_of(step), inner.inputs or []
    names: list[Any] = [each.name for each in inputs or []]
    later_names = [each.name for each in later]
    made = _names_after(step)

    def passed(tracked: Tracked, found: StepEffects) -> Tracked:
        steps = unwrapped_steps(step)
        return follow_steps(steps, with_dropped_columns(steps, tracked), found)

    if names and None not in names and set(names) <= set(later_names) and made == names:
        own = dict(zip(names, inputs or []))
        inputs = [own.get(each.name, each) for each in later]

        def prepare(frame: pd.DataFrame) -> Any:
            frame[names] = pd.DataFrame(np.asarray(step.transform(frame[names]))).infer_objects()
            return frame

        def follow(tracked: Tracked, found: StepEffects) -> Tracked:
            by_name = dict(zip(later_names, tracked))
            by_name.update(zip(names, passed([by_name[name] for name in names], found)))
            return list(by_name.values())

    elif made is not None and later and len(made) != len(later):
        return None
    else:

        def prepare(frame: pd.DataFrame) -> Any:
            out = step.transform(as_fitted(step, frame))
            if sparse and hasattr(out, "toarray"):
                return out
            out = pd.DataFrame(out.toarray() if hasattr(out, "toarray") else out)
            return out.set_axis(later_names, axis=1) if later and None not in later_names else out

        follow = passed

    probabilities = inner.probabilities
    return replace(
        inner,
        inputs=inputs,
        predict=lambda frame: inner.predict(prepare(frame)),
        probabilities=probabilities and (lambda frame: probabilities(prepare(frame))),
        front=lambda frame: inner.front(prepare(frame)),
        wiring=inner.wiring and inner.wiring.behind(prepare, follow),
    )


def _names_after(step: Any) -> list[str] | None:
    try:
        return list(step.get_feature_names_out())
    except Exception:  # Older releases lack the method, and so does many a step within a step.
        return None
