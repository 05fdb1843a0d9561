"""Holding a finished reading against the model's own answers, since proofs will rest on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.models.readout import Readout
from trepan.network.network import Network, deciding_by
from trepan.network.prover.leads import tolerance_of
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
    first_layer = replace(network, later=(), decision=deciding_by(len(network.biases)))
    sums_slack, scores_slack = tolerance_of(first_layer) / 2, tolerance_of(network)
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
