"""LightGBM's own text files."""

from __future__ import annotations

import re
from typing import Any, Sequence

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
    plain,
    tree_arrays,
)

_CLASSIFYING = ("binary", "multiclass", "multiclassova", "cross_entropy", "custom")
_ENDING = r"\nend of parameters\s*(pandas_categorical:(null|\[\]|\[\[.*\]\])\s*)?\Z"
CUSTOM_OBJECTIVE = (
    "LightGBM was trained with an objective of its owner's, so it gives only raw scores. They are "
    "taken for log-odds. If they are something else, write a .py file whose predict(frame) gives "
    "the classes or the amounts."
)


def load(source: SourceFile) -> LoadedPredictor:
    """Return the predictor in a LightGBM text file."""
    import lightgbm

    # LightGBM finds its trees by byte offset, so CRLF line ends or a cut would abort the process.
    text = source.path.read_text(encoding="utf-8-sig", errors="replace")
    if not re.search(_ENDING, text):
        raise source.damaged()
    return from_booster(lightgbm.Booster(model_str=text), source)


def from_booster(booster: Any, source: SourceFile) -> LoadedPredictor:
    """Return the predictor for a loaded Booster."""
    stated = re.search(r"^objective=(\w+)", booster.model_to_string(num_iteration=1), re.M)
    objective = stated[1] if stated else "custom"
    gives_number = objective not in _CLASSIFYING
    if objective == "custom":
        source.notices.append(CUSTOM_OBJECTIVE)

    def probabilities(frame: pd.DataFrame) -> Any:
        return (from_logits if objective == "custom" else per_class)(booster.predict(frame))

    inputs = inputs_of(booster)
    return LoadedPredictor(
        description="LightGBM",
        inputs=inputs,
        predict=booster.predict if gives_number else lambda rows: probabilities(rows).argmax(1),
        classes=[] if gives_number else list(range(max(2, booster.num_model_per_iteration()))),
        probabilities=None if gives_number else probabilities,
        gives_number=gives_number,
        unplaced_categories=unplaced_categories(booster, inputs),
        respells="signs",
        traces=lambda: _traces(booster),
    )


def inputs_of(booster: Any) -> list[InputDraft]:
    """The inputs, with the categories of those whose place the file leaves in no doubt."""
    inputs = _declared_inputs(booster)
    for categories, places in zip(_category_lists(booster), _possible_places(booster)):
        if len(places) == 1:
            each = inputs[places[0]]
            each.takes, each.categorical, each.categories = "category", True, categories
    return inputs


def unplaced_categories(booster: Any, columns: Sequence[InputDraft | None]) -> list[list[Any]]:
    """The category lists that only the table can place. `columns` is None where it has no say."""
    traced = [at for at, each in enumerate(columns) if each and each.takes != "category"]
    return [
        categories
        for categories, places in zip(_category_lists(booster), _possible_places(booster))
        if len(places) != 1
        and not set(places).isdisjoint(traced)
        and not any(
            each and each.categories == categories for each in map(columns.__getitem__, places)
        )
    ]


def _possible_places(booster: Any) -> list[list[int]]:
    """For each category list, the columns that it may belong to.

    The file lists the categories of each pandas category column in order, but not which columns
    those were: an ordered one is not declared, and a declared one may have held plain integers.
    It does record the numbers that each column held, which must be codes of the list.
    """
    sizes = [len(categories) for categories in _category_lists(booster)]
    stated = re.search(r"^feature_infos=(.*)", booster.model_to_string(num_iteration=1), re.M)
    held = [
        [float(number) for number in info.strip("[]").split(":") if number != "none"]
        for info in (stated[1].split() if stated else [])
    ]
    places = [
        [at for at, numbers in enumerate(held) if set(numbers) <= set(range(-1, size))]
        for size in sizes
    ]
    for number in range(1, len(places)):
        places[number] = [at for at in places[number] if at > min(places[number - 1], default=-1)]
    for number in reversed(range(len(places) - 1)):
        places[number] = [at for at in places[number] if at < max(places[number + 1], default=0)]
    return places


def _declared_inputs(booster: Any) -> list[InputDraft]:
    inputs = booster_inputs(booster.feature_name(), booster.num_feature())
    text = booster.model_to_string(num_iteration=1)
    if declared := re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.M):
        for at in declared[1].split(","):
            inputs[int(at)].categorical = True
    return inputs


def _category_lists(booster: Any) -> list[list[Any]]:
    return [[*map(plain, categories)] for categories in booster.pandas_categorical or []]


def _traces(booster: Any) -> Traces:
    note_trees(booster, list(range(booster.num_feature())), traces := Traces())
    return traces


def note_trees(booster: Any, places: Places, traces: Traces) -> None:
    """Add the booster's thresholds and first trees to `traces`."""

    def split(node: Any) -> Any:
        if node.get("decision_type") != "<=":
            return -1, 0.0, None, None, False, node.get("leaf_count", node.get("internal_count", 0))
        keys = "split_feature threshold left_child right_child default_left internal_count"
        return [node[key] for key in keys.split()]

    for tree in booster.dump_model(num_iteration=100)["tree_info"]:
        add_tree(traces, places, *tree_arrays(tree["tree_structure"], split))
