"""CatBoost's .cbm files, and its pickled models."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Callable

import numpy as np
import pandas as pd

from .predictor import InputDraft, LoadedPredictor, Refusal, SourceFile, Traces, booster_inputs

_CLASSIFYING = ("Logloss", "CrossEntropy", "MultiClass", "Focal")
# Exact spellings, tried in this order against the hashes that the model keeps.
_EMPTY_AS_TEXT = ("nan", "NaN", "None", "NA", "", "missing", "Missing", "MISSING", "-999", "-999.0")
_STRANGER = "a category that no table has"
_PROBE_ROWS = 50


def load(source: SourceFile) -> LoadedPredictor:
    """Return the predictor in a .cbm file."""
    import catboost  # type: ignore[import-not-found]

    try:
        model = catboost.CatBoost().load_model(blob=source.path.read_bytes())
    except catboost.CatBoostError as error:
        raise source.damaged() from error
    return from_model(model, source)


def from_model(model: Any, source: SourceFile) -> LoadedPredictor:
    """Return the predictor for a loaded CatBoost model."""
    loss, inputs = loss_of(model, source), inputs_of(model)
    spelt = category_speller(model, {at: at for at in range(len(inputs))})

    def asking(kind: str) -> Callable[[pd.DataFrame], Any]:
        return lambda frame: model.predict(spelt(frame), prediction_type=kind)

    # As CatBoostRegressor.predict chooses.
    amounts = asking("Exponent" if loss.startswith(("Poisson", "Tweedie")) else "RawFormulaVal")
    gives_number = not (loss.startswith(_CLASSIFYING) or len(model.classes_))
    return LoadedPredictor(
        description="CatBoost",
        inputs=inputs,
        predict=amounts if gives_number else asking("Class"),
        classes=[] if gives_number else list(model.classes_) or [0, 1],
        probabilities=None if gives_number else asking("Probability"),
        gives_number=gives_number,
        traces=lambda: Traces(thresholds=borders_of(model)),
    )


def loss_of(model: Any, source: SourceFile) -> str:
    """Return the name of the model's loss. Refuses one that is for several outputs."""
    loss = str(model.get_all_params().get("loss_function"))
    if loss.startswith("Multi") and not loss.startswith("MultiClass"):
        raise source.several_outputs()
    return loss


def inputs_of(model: Any) -> list[InputDraft]:
    """Return the model's inputs, with its category and text columns marked."""
    inputs = booster_inputs(model.feature_names_, len(model.feature_names_))
    for at in model.get_cat_feature_indices():
        inputs[at].takes, inputs[at].categorical = "any", True
    for at in model.get_text_feature_indices():
        inputs[at].takes, inputs[at].free_text = "text", True
    return inputs


def borders_of(model: Any) -> dict[int, list[float]]:
    """Return the thresholds at which the model splits each input."""
    # A border at the end of the numbers parts the empty cells from the rest.
    borders = {
        at: [cut for cut in cuts if abs(cut) < 1e30] for at, cuts in model.get_borders().items()
    }
    return {at: cuts for at, cuts in borders.items() if cuts}


def category_speller(model: Any, places: dict[int, int]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Return a function that writes floats and gaps in category columns as the model knows them.

    CatBoost takes neither, so its owner turned them into text. It keeps only hashes of its
    categories, and shows that it knows one by answering otherwise than for a stranger.
    `places` has the frame's position for each of the model's columns that comes straight from it.
    """
    coded = [at for at in model.get_cat_feature_indices() if at in places]
    probe = _probe_rows(model)

    @lru_cache(maxsize=None)
    def scores(at: int, text: str) -> bytes:
        rows = probe.copy()
        rows[:, at] = text
        return bytes(model.predict(rows, prediction_type="RawFormulaVal").tobytes())

    def spelling(at: int, value: Any) -> Any:
        if not isinstance(value, float):
            return value
        spellings: tuple[str, ...] = _EMPTY_AS_TEXT if value != value else (str(value),)
        if value.is_integer():
            spellings += (f"{value:.0f}",)
        known = next((t for t in spellings if scores(at, t) != scores(at, _STRANGER)), None)
        if known is None and value != value and model.get_feature_importance()[at]:
            raise Refusal(
                f'CatBoost takes no empty cell in the categories of "{model.feature_names_[at]}". '
                "Fill those cells in as was done for its training."
            )
        return spellings[-1] if known is None else known

    def spelt(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for at in coded:
            name = frame.columns[places[at]]
            if frame[name].dtype.kind not in "biu":
                codes, values = pd.factorize(frame[name])
                cells = [*values.tolist(), *([np.nan] if (codes < 0).any() else [])]
                frame[name] = np.array([spelling(at, cell) for cell in cells], object)[codes]
        return frame

    return spelt


def _probe_rows(model: Any) -> Any:
    """Rows whose numbers lie all over the model's borders, and whose categories it never saw."""
    rows = np.full((_PROBE_ROWS, len(model.feature_names_)), _STRANGER, object)
    random = np.random.RandomState(0)
    for at, cuts in model.get_borders().items():
        rows[:, at] = random.choice(cuts or [0.0], _PROBE_ROWS)
    return rows
