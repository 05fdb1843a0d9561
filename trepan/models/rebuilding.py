"""From a trained network to its plain figures, and back to the same scikit-learn pipeline.

Each part is fitted to a few made-up rows that give it the right shape, and then has its public
figures replaced. So nothing here depends on what a release of scikit-learn keeps in private.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from trepan.models.weights import Filler, Layer, NumberBlock, OneHot, Weights

if TYPE_CHECKING:
    from trepan.models.network import TrainedNetwork

_OTHERS = "(any other)"


def weights_of(network: TrainedNetwork) -> Weights:
    encoder, layers = network.pipeline["encode"], network.pipeline["network"]
    parts = [each for each in encoder.transformers_ if each[0] != "remainder"]
    return Weights(
        tuple(network.columns),
        tuple(_block_of(part, names) for name, part, names in parts if name != "categories"),
        tuple(
            _one_hot_of(column, column in network.text_columns, known, rare)
            for name, part, names in parts
            if name == "categories"
            for column, known, rare in zip(
                names, part.categories_, part.infrequent_categories_, strict=True
            )
        ),
        tuple(map(Layer, layers.coefs_, layers.intercepts_)),
        network.classes,
        network.losses,
        tuple(network.notices),
    )


def _block_of(pipeline: Any, columns: Sequence[str]) -> NumberBlock:
    *imputers, scaler = (step for _, step in pipeline.steps)
    fillers = tuple(
        Filler(
            None if np.isnan(imputer.missing_values) else imputer.missing_values,
            tuple(imputer.statistics_.tolist()),
            tuple(imputer.indicator_.features_.tolist()),
        )
        for imputer in imputers
    )
    means, scales = tuple(scaler.mean_.tolist()), tuple(scaler.scale_.tolist())
    return NumberBlock(tuple(columns), fillers, means, scales)


def _one_hot_of(column: str, is_text: bool, known: Any, rare: Any) -> OneHot:
    def plain(values: Any) -> list[str | float | None]:
        return [None if value != value else value for value in values.tolist()]

    others = set() if rare is None else set(plain(rare))
    return OneHot(column, is_text, tuple(v for v in plain(known) if v not in others), bool(others))


def pipeline_from(weights: Weights) -> Any:
    from sklearn.pipeline import Pipeline

    return Pipeline([("encode", _encoder(weights)), ("network", _layers(weights))])


def _encoder(weights: Weights) -> Any:
    from sklearn.compose import ColumnTransformer
    from sklearn.preprocessing import OneHotEncoder

    blocks = {f"numbers{at or ''}": block for at, block in enumerate(weights.numbers)}
    fitted = {name: _fitted_block(block) for name, block in blocks.items()}
    parts = [(name, fitted[name], list(block.columns)) for name, block in blocks.items()]
    widest = max((each.width for each in weights.categories), default=1)
    if weights.categories:
        has_others = any(each.has_others for each in weights.categories)
        one_hot = OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            # A column that reaches the limit has its rarest values taken as one.
            max_categories=widest if has_others else widest + 1,
            sparse_output=False,
        )
        parts.append(("categories", one_hot, [each.column for each in weights.categories]))
    rows = 2 * widest + 1
    cells = {each.column: _cells(each, rows) for each in weights.categories}
    frame = pd.DataFrame({name: cells.get(name, np.zeros(rows)) for name in weights.columns})
    encoder, start = ColumnTransformer(parts).fit(frame), 0
    for name, block in blocks.items():
        encoder.named_transformers_[name].steps = fitted[name].steps
        encoder.output_indices_[name] = slice(start, start := start + len(block.means))
    if weights.categories:
        width = sum(each.width for each in weights.categories)
        encoder.output_indices_["categories"] = slice(start, start + width)
    return encoder


def _fitted_block(block: NumberBlock) -> Any:
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    steps: list[Any] = []
    for filler in block.fillers:
        gap = np.nan if filler.gap is None else filler.gap
        cells: Any = np.full((2, len(filler.fills)), 2.0 if gap == 1 else 1.0)
        cells[0, list(filler.flagged)] = gap
        imputer = SimpleImputer(
            missing_values=gap, strategy="median", add_indicator=True, keep_empty_features=True
        )
        imputer.fit(cells if steps else pd.DataFrame(cells, columns=list(block.columns)))
        imputer.statistics_ = np.array(filler.fills, np.float64)
        steps.append(imputer)
    scaler = StandardScaler().fit(np.zeros((2, len(block.means))))
    scaler.mean_, scaler.scale_ = (np.array(v, np.float64) for v in (block.means, block.scales))
    scaler.var_ = scaler.scale_**2
    return make_pipeline(*steps, scaler)


def _cells(one_hot: OneHot, rows: int) -> pd.Series[Any]:
    """Each value at least twice, and once a value that stands for all others."""
    values = [np.nan if value is None else value for value in one_hot.values]
    cells = [values[row % len(values)] for row in range(rows)]
    if one_hot.has_others:
        spare = (_OTHERS + "_" * n if one_hot.is_text else -1.0 - n for n in range(rows))
        cells[-1] = next(value for value in spare if value not in values)
    return pd.Series(cells, dtype=object if one_hot.is_text else np.float64)


def _layers(weights: Weights) -> Any:
    from sklearn.neural_network import MLPClassifier

    is_text = isinstance(weights.classes[0], str)
    classes = np.array(weights.classes, object if is_text else None)
    hidden = tuple(len(layer.biases) for layer in weights.layers[:-1])
    # The narrowest layers will do for the fit, which only has to meet the classes.
    network = MLPClassifier(hidden_layer_sizes=(1,) * len(hidden), random_state=0)
    network.partial_fit(np.zeros((1, len(weights.layers[0].weights))), classes[:1], classes=classes)
    network.hidden_layer_sizes = hidden
    network.coefs_ = [layer.weights for layer in weights.layers]
    network.intercepts_ = [layer.biases for layer in weights.layers]
    network.loss_curve_ = list(weights.losses)
    return network
