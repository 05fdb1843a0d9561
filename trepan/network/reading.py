"""Reading a model's weights into a `Network` over a table's own columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.frames import Form, columns_of
from trepan.models.in_process import InProcess
from trepan.models.readout import Readout
from trepan.network.network import Activation, Network
from trepan.network.reading_cells import Domain, domain_of, stand_in
from trepan.network.reading_check import check
from trepan.network.reading_probes import READING, probe
from trepan.progress import Progress, unwatched
from trepan.tables.wording import listed
from trepan.tree.columns import Column, Kind

MOST_CELLS = 20_000
MOST_EFFECTS = 10_000_000
# Errors of the last digit add up along a sum, and from layer to layer.
_LAST_DIGITS = 100
# The reading's own, which finds each column's effect as the difference of two sums.
_ROUNDING_OF_A_COLUMN = 1e-13


def read_network(
    model: Any,
    rows: Any,
    columns: Iterable[Column] | None = None,
    progress: Progress = unwatched,
) -> Network:
    """The model as a network over all that `rows` hold, checked against its own answers.

    `model` is one from `open_model` or `train_network`, or a fitted scikit-learn classifier or
    pipeline. A column that `columns` leaves out has the kind that `Trepan.fit` would give it.
    A column that the model encodes as categories has only the values in `rows`, whatever its kind.
    """
    progress(READING, None)
    form = Form.of(rows)
    rows = form.frame(rows)
    if rows.empty:
        raise TrepanError("There are no rows to take ranges from. Give the model's real rows.")
    if not hasattr(model, "readout"):
        model = InProcess(model, form.names)
    readout: Readout = model.readout()
    if absent := [name for name in readout.columns if name not in rows]:
        raise TrepanError(
            f"The model needs {listed(absent)}, which these rows lack. Give all of its columns."
        )
    rows = rows[readout.columns]
    domains = _domains(readout, rows, columns or (), progress)
    biases, inputs = probe(readout, domains, progress)
    network = Network(
        inputs,
        biases,
        readout.layers[1:],
        Activation(readout.outline.activation),
        readout.decision,
        readout.classes,
        _rounding(readout, rows),
    )
    check(network, readout, model.predict, domains, rows, progress)
    return network


def _domains(
    readout: Readout, rows: pd.DataFrame, columns: Iterable[Column], progress: Progress
) -> list[Domain]:
    given, used, marks = {column.name: column for column in columns}, readout.used, readout.marks
    domains = []
    for name in readout.columns:
        progress(READING, None)
        column = given.get(name) or columns_of(rows[[name]], set())[0]
        if column.kind is Kind.IGNORED and name not in used:
            domains.append(stand_in(name, rows[name]))
        else:
            is_categorical = name in readout.categorical
            domains.append(domain_of(column, rows[name], is_categorical, marks.get(name, ())))
    _check_size(domains, len(readout.layers[0].biases))
    return domains


def _check_size(domains: Sequence[Domain], units: int) -> None:
    count, most = sum(domain.probed for domain in domains), min(MOST_CELLS, MOST_EFFECTS // units)
    if count > most:
        raise TrepanError(
            f"The model's columns have {count:,} categories and ends of ranges in all, and a "
            f"network of this width is read for at most {most:,}. Use a model with fewer columns "
            "or categories."
        )


def _rounding(readout: Readout, rows: pd.DataFrame) -> float:
    dtypes = (getattr(dtype, "numpy_dtype", dtype) for dtype in rows.dtypes)
    own = (float(np.finfo(dtype).eps) for dtype in dtypes if dtype.kind == "f")
    precision = max([readout.outline.precision, *own])
    # Near 0 and 1, the last digit of a probability is worth much more in log-odds.
    nearest = min(min(cut, 1 - cut) for cut in readout.cuts)
    of_reading = _ROUNDING_OF_A_COLUMN * (_LAST_DIGITS + rows.shape[1])
    return max(of_reading, precision * max(_LAST_DIGITS, 1 / nearest))
