"""Holding a finished reading against the model's own answers, since proofs will rest on it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.models.readout import Readout
from trepan.network.network import Floats, Input, Network
from trepan.network.reading_cells import Domain
from trepan.network.reading_probes import batches, rows_of
from trepan.progress import Progress

_REAL_ROWS = _MADE_UP_ROWS = 500


def check(
    network: Network,
    readout: Readout,
    predict: Callable[[pd.DataFrame], Any],
    domains: Sequence[Domain],
    rows: pd.DataFrame,
    progress: Progress,
) -> None:
    """On real rows, and on made-up ones that mix all of every column's examples."""
    random = np.random.default_rng(0)
    real = rows.iloc[random.permutation(len(rows))[:_REAL_ROWS]]
    count = max(_MADE_UP_ROWS, *(len(domain.examples) for domain in domains))
    picks = np.array([random.permutation(count) % len(domain.examples) for domain in domains])
    sums_slack, scores_slack = _slack(network)
    places = {label: place for place, label in enumerate(network.classes)}
    for frame in (real, rows_of(domains, picks)):
        for batch in batches(readout, len(frame)):
            progress("Checking the weights against the model", None)
            some = frame.iloc[batch].reset_index(drop=True)
            sums = network.first_sums(some)
            scores = network.scores_from(sums)
            given = np.array(
                [places.get(label, -1) for label in np.asarray(predict(some)).tolist()]
            )
            lead = scores.max(axis=1) - scores[np.arange(len(some)), given]
            is_alike = (np.abs(sums - readout.first_sums(some)) <= sums_slack).all(axis=1)
            if not (is_alike & (given >= 0) & (lead <= scores_slack)).all():
                raise TrepanError(
                    "The weights, as they were read, do not give the model's own answers on every "
                    "row, so nothing is proved from them. Check that no column holds one value in "
                    "two forms, such as None and NaN. The tree is not affected."
                )


def _slack(network: Network) -> tuple[Floats, float]:
    """How far rounding alone may move a first sum, and a lead of one class over another."""
    first = size = np.abs(network.biases) + sum(map(_largest_effect, network.inputs)) + 1e-6
    for layer in network.later:
        size = (size + 1) @ np.abs(layer.weights) + np.abs(layer.biases)
    size = size @ np.abs(network.decision.weights) + np.abs(network.decision.biases)
    return network.rounding * first, 2 * network.rounding * float(size.max())


def _largest_effect(each: Input) -> Floats:
    largest: Floats = np.abs(each.effects).max(axis=0, initial=0)
    if span := each.span:
        farthest = max(abs(span.low), abs(span.high))
        return np.maximum(largest, np.abs(span.offset) + farthest * np.abs(span.slope))
    return largest
