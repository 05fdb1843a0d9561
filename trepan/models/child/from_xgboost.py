"""XGBoost's own .json and .ubj files."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pandas as pd

from .predictor import Input, Predictor, Source, booster_inputs, from_logits, per_class

_CLASSIFYING = ("binary:", "multi:", "reg:logistic")


def load(source: Source) -> Predictor:
    import xgboost

    booster = xgboost.Booster()
    try:
        # From a path, XGBoost would go by the extension and not by the content.
        booster.load_model(bytearray(source.path.read_bytes().lstrip(b"\xef\xbb\xbf")))
    except (xgboost.core.XGBoostError, UnicodeDecodeError) as error:
        raise source.cut() from error
    return from_booster(booster, source)


def from_booster(booster: Any, source: Source) -> Predictor:
    import xgboost

    learner = json.loads(booster.save_config())["learner"]
    objective, shape = learner["objective"]["name"], learner["learner_model_param"]
    if not objective.startswith(_CLASSIFYING) or "regressor" in (
        booster.attr("scikit_learn") or ""
    ):
        raise source.regressor(f"XGBoost with the objective {objective}")
    if int(shape.get("num_target", 1)) > 1:
        raise source.several_labels()
    # A Booster uses every tree, even those after the round at which training stopped early.
    best = booster.attr("best_iteration")
    rounds = (
        (0, int(best) + 1) if best and learner["gradient_booster"]["name"] != "gblinear" else (0, 0)
    )
    raw = objective in ("multi:softmax", "binary:logitraw")

    def probabilities(frame: pd.DataFrame) -> Any:
        rows = xgboost.DMatrix(frame, enable_categorical=True, feature_types=booster.feature_types)
        rows.feature_names = booster.feature_names
        scores = booster.predict(rows, iteration_range=rounds, output_margin=raw)
        return from_logits(scores) if raw else per_class(scores)

    return Predictor(
        description="XGBoost",
        inputs=inputs_of(booster),
        predict=lambda frame: np.argmax(probabilities(frame), axis=1),
        classes=list(range(max(2, int(shape["num_class"])))),
        probabilities=None if objective == "binary:hinge" else probabilities,
        respells="signs",
    )


def inputs_of(booster: Any) -> list[Input]:
    inputs = booster_inputs(booster.feature_names, booster.num_features())
    coded = [at for at, kind in enumerate(booster.feature_types or []) if kind == "c"]
    trained = _trained_categories(booster) if coded else []
    for at in coded:
        inputs[at].categorical = True
        # Trained on an array, it takes the numbers in the column as the codes themselves.
        if trained or booster.feature_names:
            inputs[at].takes = "category"
        if trained and trained[at]:
            inputs[at].categories = trained[at]
    return inputs


def _trained_categories(booster: Any) -> list[list[Any]]:
    """Each column's categories in the order of training, which XGBoost records from 3.1 on."""
    # Booster.get_categories would need pyarrow.
    learner = json.loads(booster.save_raw("json").decode(errors="replace"))["learner"]
    trees = learner["gradient_booster"]
    columns = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", [])
    return [_decoded(column) if "offsets" in column else column["values"] for column in columns]


def _decoded(column: dict[str, list[int]]) -> list[str]:
    text, offsets = bytes(byte % 256 for byte in column["values"]), column["offsets"]
    # XGBoost counts characters and cuts bytes, so beyond ASCII the recorded names are garbled.
    if not text.isascii():
        return []
    return [text[offsets[at] : offsets[at + 1]].decode() for at in range(len(offsets) - 1)]
