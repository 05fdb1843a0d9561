"""LightGBM's own text files."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from .predictor import Input, Predictor, Source, booster_inputs, per_class, plain

_CLASSIFYING = ("binary", "multiclass", "multiclassova", "cross_entropy")


def load(source: Source) -> Predictor:
    import lightgbm

    # LightGBM finds its trees by byte offset, so CRLF line ends or a cut would abort the process.
    text = source.path.read_text(encoding="utf-8-sig", errors="replace")
    if not re.search(
        r"\nend of parameters\s*(pandas_categorical:(null|\[\]|\[\[.*\]\])\s*)?\Z", text
    ):
        raise source.cut()
    return from_booster(lightgbm.Booster(model_str=text), source)


def from_booster(booster: Any, source: Source) -> Predictor:
    stated = re.search(r"^objective=(\w+)", booster.model_to_string(num_iteration=1), re.M)
    objective = stated[1] if stated else "custom"
    if objective not in _CLASSIFYING:
        raise source.regressor(f"LightGBM with the objective {objective}")

    def probabilities(frame: pd.DataFrame) -> Any:
        return per_class(booster.predict(frame))

    predictor = Predictor(
        description="LightGBM",
        inputs=None,
        predict=lambda frame: np.argmax(probabilities(frame), axis=1),
        classes=list(range(max(2, booster.num_model_per_iteration()))),
        probabilities=probabilities,
    )
    describe_inputs(booster, predictor)
    return predictor


def describe_inputs(booster: Any, predictor: Predictor) -> None:
    predictor.inputs = _declared_inputs(booster)
    predictor.respells = "signs"
    # The file lists the categories of each pandas category column, but not which columns those
    # were: an ordered one is not declared, and a declared one may have held plain integers.
    predictor.unplaced_categories = _category_lists(booster)


def inputs_of(booster: Any) -> list[Input]:
    """For a booster inside another model, whose category lists no table can help to place."""
    inputs, lists = _declared_inputs(booster), _category_lists(booster)
    declared = [each for each in inputs if each.categorical]
    if len(declared) == len(lists):
        for each, categories in zip(declared, lists):
            each.takes, each.categories = "category", categories
    elif lists:
        return [Input(each.name, categorical=each.categorical) for each in inputs]
    return inputs


def _declared_inputs(booster: Any) -> list[Input]:
    inputs = booster_inputs(booster.feature_name(), booster.num_feature())
    text = booster.model_to_string(num_iteration=1)
    if declared := re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.M):
        for at in declared[1].split(","):
            inputs[int(at)].categorical = True
    return inputs


def _category_lists(booster: Any) -> list[list[Any]]:
    return [[*map(plain, categories)] for categories in booster.pandas_categorical or []]
