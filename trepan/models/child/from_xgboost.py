"""XGBoost's own .json and .ubj files."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any, Callable

import numpy as np
import pandas as pd

from .predictor import (
    InputDraft,
    LoadedPredictor,
    Places,
    SourceFile,
    Traces,
    add_tree,
    booster_inputs,
    from_logits,
    per_class,
    tree_arrays,
)

_CLASSIFYING = ("binary:", "multi:", "reg:logistic")
# XGBoost records hessians, which stand for numbers of rows only until the scores move apart.
_EVEN_ROUNDS = 4
# Under any other objective, they never do.
_COUNTING = (*_CLASSIFYING, "reg:squarederror", "reg:absoluteerror", "reg:quantileerror")
# By XGBoost's number for the type of a column's categories.
_INTEGERS = {
    9 + at: dtype
    for at, dtype in enumerate(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u"))
}


def load(source: SourceFile) -> LoadedPredictor:
    """Return the predictor in an XGBoost file."""
    import xgboost

    booster = xgboost.Booster()
    try:
        # From a path, XGBoost would go by the extension and not by the content.
        booster.load_model(bytearray(source.path.read_bytes().lstrip(b"\xef\xbb\xbf")))
    except (xgboost.core.XGBoostError, UnicodeDecodeError) as error:
        raise source.damaged() from error
    return from_booster(booster, source)


def from_booster(booster: Any, source: SourceFile) -> LoadedPredictor:
    """The booster as its scikit-learn wrapper ran it, or in each way that its owner may run it."""
    import xgboost

    learner = json.loads(booster.save_config())["learner"]
    objective, shape = learner["objective"]["name"], learner["learner_model_param"]
    # What an XGBClassifier notes of itself. Before 2.0, that was all of its settings.
    wrapper = json.loads(booster.attr("scikit_learn") or "{}")
    kind = str(wrapper.get("_estimator_type") or wrapper.get("type"))
    gives_number = not objective.startswith(_CLASSIFYING) or "regressor" in kind.lower()
    if int(shape.get("num_target", 1)) > 1:
        raise source.several_outputs()
    classes = np.array(wrapper.get("_le", {}).get("classes_") or [])
    classes = classes if len(classes) else np.arange(max(2, int(shape["num_class"])))
    raw = objective in ("multi:softmax", "binary:logitraw")
    typed, inputs = category_caster(booster), inputs_of(booster)
    options = {"missing": wrapper.get("missing")}
    if _coded(booster):
        options.update(enable_categorical=True, feature_types=booster.feature_types)

    def way(rounds: int, cut: float, variant: str) -> LoadedPredictor:
        def scores(frame: pd.DataFrame) -> Any:
            rows = xgboost.DMatrix(typed(frame), **options)
            rows.feature_names = getattr(booster, "feature_names", None)
            limit: dict[str, Any] = {"iteration_range": (0, rounds)} if rounds else {}
            return booster.predict(rows, output_margin=raw, **limit)

        def predict(frame: pd.DataFrame) -> Any:
            table = scores(frame).reshape(frame.shape[0], -1)
            return classes[table.argmax(axis=1) if table.shape[1] > 1 else 1 * (table[:, 0] > cut)]

        def probabilities(frame: pd.DataFrame) -> Any:
            return from_logits(scores(frame)) if raw else per_class(scores(frame))

        wrapped = "XGBRegressor" if gives_number else "XGBClassifier"
        return LoadedPredictor(
            description=wrapped if "missing" in wrapper else "XGBoost",
            inputs=inputs,
            predict=scores if gives_number else predict,
            classes=[] if gives_number else list(classes),
            probabilities=None if gives_number or objective == "binary:hinge" else probabilities,
            gives_number=gives_number,
            respells="signs",
            traces=lambda: _traces(booster),
            variant=variant,
        )

    rounds, cuts, facts = _open_choices(booster, learner)
    if wrapper:
        return way(list(rounds)[-1], list(cuts)[-1], "")
    first, *others = (
        way(count, cut, " and ".join(filter(None, [rounds[count], cuts[cut]])))
        for count in rounds
        for cut in cuts
    )
    fact = f"{source.path.name} does not record {', nor '.join(facts)}." if facts else ""
    return replace(first, other_variants=others, open_fact=fact)


def _open_choices(booster: Any, learner: Any) -> tuple[dict[int, str], dict[float, str], list[str]]:
    """The numbers of rounds and the cuts to choose from, with words for each and for the choice.

    A Booster's own way comes first, and an XGBClassifier's last.
    """
    rounds, cuts, facts = {0: ""}, {0.5: ""}, []
    best = booster.attr("best_iteration")
    if best and not _is_old(booster) and learner["gradient_booster"]["name"] != "gblinear":
        # The mark stays in the file even if training went on afterwards.
        kept, total = int(best) + 1, booster.num_boosted_rounds()
        if kept < total:
            rounds = {
                0: f"with all {total} rounds",
                kept: f"with the first {kept} of {total} rounds",
            }
            facts.append(
                "whether its owner stops at the best_iteration that early stopping left in it"
            )
    if learner["objective"]["name"] == "binary:logitraw":
        cuts = {
            0: "with raw scores cut at 0",
            0.5: "with raw scores cut at 0.5, as XGBClassifier does",
        }
        facts.append("where its owner cuts the raw scores of binary:logitraw")
    return rounds, cuts, facts


def category_caster(booster: Any) -> Callable[[Any], Any]:
    """Return a function that gives a frame's integer categories the type that they had in training.

    XGBoost refuses the same numbers in another type.
    """
    types: dict[tuple[int, ...], list[str]] = {}
    for column in _recorded_categories(booster):
        if column.get("type") in _INTEGERS:
            types.setdefault(tuple(column["values"]), []).append(_INTEGERS[column["type"]])

    def typed(frame: Any) -> Any:
        if not types or not isinstance(frame, pd.DataFrame):
            return frame
        frame = frame.copy(deep=False)
        # By their values, since a step may rename them. Columns with the same values go in order.
        waiting = {values: iter(dtypes) for values, dtypes in types.items()}
        for name in frame.select_dtypes("category"):
            known = frame[name].cat.categories
            if dtype := next(waiting.get(tuple(known), iter(())), None):
                frame[name] = pd.Categorical.from_codes(frame[name].cat.codes, known.astype(dtype))
        return frame

    return typed


def inputs_of(booster: Any) -> list[InputDraft]:
    """Return the booster's inputs, with the categories that it has recorded."""
    names = getattr(booster, "feature_names", None)
    if _is_old(booster) and not names:
        width = json.loads(booster.save_config())["learner"]["learner_model_param"]["num_feature"]
    else:
        width = len(names) if names else booster.num_features()
    inputs = booster_inputs(None if names_an_array(booster) else names, int(width))
    trained = [
        _decoded(column) if "offsets" in column else column["values"]
        for column in _recorded_categories(booster)
    ]
    for at in _coded(booster):
        inputs[at].categorical = True
        # Trained on an array, it takes the numbers in the column as the codes themselves.
        if trained or booster.feature_names:
            inputs[at].takes = "category"
        if trained and trained[at]:
            inputs[at].categories = trained[at]
    return inputs


def names_an_array(booster: Any) -> bool:
    """Whether the names are the f0, f1 and so on that old releases gave to an array's columns."""
    names = getattr(booster, "feature_names", None) or []
    return _is_old(booster) and names == [f"f{at}" for at in range(len(names))]


def _is_old(booster: Any) -> bool:
    """Whether this is an XGBoost from before 1.4, which cannot count its columns or rounds."""
    return not hasattr(booster, "num_features")


def _coded(booster: Any) -> list[int]:
    kinds = getattr(booster, "feature_types", None) or []
    return [at for at, kind in enumerate(kinds) if kind == "c"]


def _recorded_categories(booster: Any) -> list[dict[str, Any]]:
    """Each column's categories in the order of training, which XGBoost records from 3.1 on."""
    if not _coded(booster):
        return []
    # Booster.get_categories would need pyarrow.
    learner = json.loads(booster.save_raw("json").decode(errors="replace"))["learner"]
    trees = learner["gradient_booster"]
    return list(trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", []))


def _decoded(column: dict[str, list[int]]) -> list[str]:
    text, offsets = bytes(byte % 256 for byte in column["values"]), column["offsets"]
    # XGBoost counts characters and cuts bytes, so beyond ASCII the recorded names are garbled.
    if not text.isascii():
        return []
    return [text[offsets[at] : offsets[at + 1]].decode() for at in range(len(offsets) - 1)]


def _traces(booster: Any) -> Traces:
    note_trees(booster, list(range(booster.num_features())), traces := Traces())
    return traces


def note_trees(booster: Any, places: Places, traces: Traces) -> None:
    """Add the booster's thresholds and first trees to `traces`."""
    kinds, is_unmoved = booster.feature_types or [], places == list(range(len(places)))
    places = [None if kinds[at : at + 1] == ["c"] else each for at, each in enumerate(places)]
    names = booster.feature_names or [f"f{at}" for at in range(len(places))]
    positions = {name: at for at, name in enumerate(names)}
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    rows = 4 if objective.startswith(_CLASSIFYING) else 1

    def split(node: Any) -> Any:
        if "children" not in node:
            return -1, 0.0, None, None, False, rows * node["cover"]
        at, children = positions[node["split"]], {each["nodeid"]: each for each in node["children"]}
        yes, no, cut = node["yes"], node["no"], node.get("split_condition", 1.0)
        if "missing" not in node:  # A column of booleans, in which "yes" is True.
            yes, no = no, yes
        gap_left = node.get("missing") == yes
        # Its test is "below", in single precision.
        below = np.nextafter(np.float32(0 if isinstance(cut, list) else cut), np.float32("-inf"))
        return at, float(below), children[yes], children[no], gap_left, rows * node["cover"]

    dumps = booster.get_dump(with_stats=True, dump_format="json")[:100]
    for root in (tree for tree in map(json.loads, dumps) if "cover" in tree):
        add_tree(traces, places, *tree_arrays(root, split))
    del traces.trees[_EVEN_ROUNDS if objective.startswith(_COUNTING) else 0 :]

    def by_position(node: Any) -> Any:
        if "split" in node:
            at = node["split"] = positions[node["split"]]
            if isinstance(codes := node.get("split_condition"), list):
                traces.highest_codes[at] = max([traces.highest_codes.get(at, 0), *codes])
        return node

    if "c" in kinds and is_unmoved and dumps:
        traces.category_tree, *_ = [json.loads(dump, object_hook=by_position) for dump in dumps]
