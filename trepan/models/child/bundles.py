"""Finding the model in what was saved: the model itself, or a dict or tuple that holds it."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .encoders import inputs_of, library_of, steps_of, takers_of
from .estimators import as_fitted, from_estimator
from .predictor import Predictor, Refusal, Source
from .strands import Findings, Strands, entering, opened, through

_PIPELINE = "Put the steps and the model in one scikit-learn Pipeline, and save that."
_SPARSE_FLAGS = ("sparse_output_", "sparse_output")


def predictor_for(saved: Any, source: Source) -> Predictor:
    if isinstance(saved, (list, tuple)):
        saved = dict(enumerate(saved))
    if not isinstance(saved, dict):
        return from_estimator(saved, source)

    parts = {str(key): part for key, part in saved.items()}
    models = {key: part for key, part in parts.items() if hasattr(part, "predict")}
    if len(models) != 1:
        found = (
            f"several models ({', '.join(models)})" if models else "no model with a predict method"
        )
        raise Refusal(f"{source.path.name} holds {found}. Save the one classifier by itself.")
    (model,) = models.values()
    predictor = from_estimator(model, source)

    own_steps = [id(step) for step in steps_of(model)]
    helpers = {
        key: part for key, part in parts.items() if _transforms(part) and id(part) not in own_steps
    }
    decoders = [key for key, part in helpers.items() if _decodes_classes(key, part, predictor)]
    steps = {key: part for key, part in helpers.items() if key not in decoders}
    # XGBoost takes the zeros that a sparse matrix leaves out for empty cells. Names show that it
    # was trained on a DataFrame, and so on a dense one.
    named = any(each.name for each in predictor.inputs or [])
    sparse = "xgboost" in map(library_of, takers_of(model)) and not named
    for key in reversed(_in_order(steps, source)):
        predictor = _behind(steps[key], predictor, source, sparse)
        source.notices.append(
            f'The {type(steps[key]).__name__} saved with the model ("{key}") is applied before it.'
        )
        last = steps_of(steps[key])[-1]
        if sparse and any(getattr(last, flag, False) for flag in _SPARSE_FLAGS):
            source.notices.append(
                "XGBoost is given that step's sparse output as it is. If it was trained on a dense "
                f"copy (toarray), its answers here are wrong. {_PIPELINE}"
            )
        sparse = False
    names = _name_inputs(predictor, parts)
    predictor, thresholds = _with_threshold(predictor, parts, source)
    # Such as means and deviations that its maker applied by hand.
    if unused := [key for key in parts if key not in (*models, *helpers, *names, *thresholds)]:
        source.notices.append(
            f"{source.path.name} holds more than the model ({', '.join(unused)}), which is not "
            "used. If the model needs any of it, write a .py file whose predict(frame) applies it."
        )
    if not decoders:
        return predictor
    source.notices.append(
        f'The LabelEncoder saved with the model ("{decoders[0]}") is taken to name its classes.'
    )
    return _decoded(predictor, parts[decoders[0]].classes_)


def _transforms(part: Any) -> bool:
    if isinstance(part, dict):
        part = list(part.values())
    if isinstance(part, (list, tuple)):
        return any(map(_transforms, part))
    # A DataFrame has a transform method too.
    return hasattr(part, "transform") and hasattr(part, "fit")


def _decodes_classes(key: str, part: Any, predictor: Predictor) -> bool:
    """A LabelEncoder may as well have coded a column, so its key must speak of the label."""
    return (
        type(part).__name__ == "LabelEncoder"
        and predictor.classes == list(range(len(part.classes_)))
        and bool(
            re.fullmatch(
                r"(?i)\d|le|encoder|label_?enc\w*r|(\w+_)?(y|target|class|label)(_enc\w*|_le)?", key
            )
        )
    )


def _in_order(steps: dict[str, Any], source: Source) -> list[str]:
    """Gaps are filled first. Any further order would be a guess."""
    keys = sorted(steps, key=lambda key: "Imputer" not in type(steps[key]).__name__)
    kinds = [type(steps[key]).__name__ for key in keys]
    n_imputers = sum("Imputer" in kind for kind in kinds)
    per_column = (
        any(isinstance(step, (dict, list, tuple)) for step in steps.values())
        or "LabelEncoder" in kinds
    )
    if per_column or n_imputers > 1 or len(keys) - n_imputers > 1:
        raise Refusal(
            f"{source.path.name} holds preparation steps ({', '.join(keys)}), and does not say "
            f"in which order or on which columns they act. {_PIPELINE}"
        )
    return keys


def _behind(step: Any, inner: Predictor, source: Source, sparse: bool) -> Predictor:
    """`inner` with `step` in front, on all its columns or on those that the step names."""
    inputs, later = inputs_of(step), inner.inputs or []
    names: list[Any] = [each.name for each in inputs or []]
    later_names = [each.name for each in later]

    def passed(strands: Strands, found: Findings) -> Strands:
        return through(opened(step), entering(opened(step), strands), found)

    in_place = hasattr(step, "get_feature_names_out") and None not in names
    if in_place and set(names) <= set(later_names) and list(step.get_feature_names_out()) == names:
        own = dict(zip(names, inputs or []))
        inputs = [own.get(each.name, each) for each in later]

        def prepare(frame: pd.DataFrame) -> Any:
            frame[names] = pd.DataFrame(np.asarray(step.transform(frame[names]))).infer_objects()
            return frame

        def follow(strands: Strands, found: Findings) -> Strands:
            by_name = dict(zip(later_names, strands))
            by_name.update(zip(names, passed([by_name[name] for name in names], found)))
            return list(by_name.values())

    else:
        if "Scaler" in type(step).__name__ and later and len(names) != len(later):
            raise Refusal(
                f"The scaler in {source.path.name} takes {len(names)} columns and the model "
                f"{len(later)}, and the file does not say which. {_PIPELINE}"
            )
        if None in names and len(names) == len(later) and "Scaler" in type(step).__name__:
            inputs = later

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
        wiring=inner.wiring and inner.wiring.behind(prepare, follow),
    )


def _name_inputs(predictor: Predictor, parts: dict[str, Any]) -> list[str]:
    """Name a nameless model's columns by a list saved beside it. Returns that list's keys."""
    inputs = predictor.inputs or []
    lists = {
        key: tuple(part)
        for key, part in parts.items()
        if re.search(r"(?i)feature|col|^\d$", key)
        and isinstance(part, (list, tuple, np.ndarray, pd.Index))
        and len(part) == len(inputs)
        and all(isinstance(name, str) for name in part)
    }
    if len(set(lists.values())) != 1:
        return []
    for each, name in zip(inputs, next(iter(lists.values()))):
        each.name = each.name or str(name)
    return list(lists)


def _with_threshold(
    predictor: Predictor, parts: dict[str, Any], source: Source
) -> tuple[Predictor, list[str]]:
    """`predictor` deciding by a threshold that was saved beside it, and that threshold's key."""
    cuts = {
        key: float(part)
        for key, part in parts.items()
        if re.search(r"(?i)thresh|cut_?off", key)
        and isinstance(part, (float, np.floating))
        and 0 < part < 1
    }
    probabilities, classes = predictor.probabilities, predictor.classes
    if len(cuts) != 1 or probabilities is None or len(classes) != 2:
        return predictor, []
    ((key, cut),) = cuts.items()
    source.notices.append(
        f'The "{key}" saved with the model is applied: a row is in the second class where its '
        f"probability is at least {cut:g}."
    )

    def predict(frame: pd.DataFrame) -> Any:
        return np.where(probabilities(frame)[:, 1] >= cut, classes[1], classes[0])

    wiring = predictor.wiring and replace(predictor.wiring, cut=cut)
    return replace(predictor, predict=predict, wiring=wiring), [key]


def _decoded(predictor: Predictor, names: Any) -> Predictor:
    return replace(
        predictor,
        classes=list(names),
        predict=lambda frame: names[np.asarray(predictor.predict(frame), dtype=int)],
    )
