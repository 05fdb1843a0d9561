"""Reading a model's weights into a `Network` over a table's own columns.

Each column's effect is learnt from rows that differ from a usual one in that column alone. They
take the same way to the first layer as any other row, so matching, spelling and dummies are those
of the model's own answers. The result is then checked against those answers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.arrays import Floats
from trepan.engine.oracle import Asker
from trepan.errors import TrepanError
from trepan.frames import Form, columns_of, declares_number
from trepan.models.model import ModelStopped
from trepan.models.readout import InProcess, Readout
from trepan.network.network import (
    Activation,
    ColumnEffect,
    Network,
    Span,
    deciding_by,
    tolerance_of,
)
from trepan.progress import Progress, unwatched
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value
from trepan.wording import excerpt, excerpts

MOST_CELLS = 20_000
MOST_EFFECTS = 10_000_000
# Errors of the last digit add up along a sum, and from layer to layer.
_LAST_DIGITS = 100
# The reading's own, which finds each column's effect as the difference of two sums.
_ROUNDING_OF_A_COLUMN = 1e-13

MOST_CATEGORIES = 2_000
_INNER_NUMBERS = 6

READING = "Reading the weights"
_CHECKING = "Checking the weights against the model"
_CELLS_IN_A_BATCH = 2_000_000

_REAL_ROWS = _MADE_UP_ROWS = 500


def read_network(
    model: Any,
    rows: Any,
    columns: Iterable[Column] | None = None,
    progress: Progress = unwatched,
) -> Network:
    """Return the model as a network over all that `rows` hold, checked against its own answers.

    `model` is one from `open_model` or `train_network`, or a fitted scikit-learn classifier or
    pipeline. A column that `columns` leaves out has the kind that `Trepan.fit` would give it.
    A column that the model encodes as categories has only the values in `rows`, whatever its kind.
    """
    progress(READING, None)
    form = Form.of(rows)
    rows = form.frame(rows)
    if rows.empty:
        raise TrepanError("There are no rows to take ranges from. Give the model's real rows.")
    if declares_number(model):
        raise TrepanError(
            "This model gives a number, so it is not a classifier. A proof is that a model gives "
            "a class, so give one that does."
        )
    if not hasattr(model, "readout"):
        model = InProcess(model, form.names)
    readout: Readout = model.readout()
    if absent := [name for name in readout.columns if name not in rows]:
        raise TrepanError(
            f"The model needs {excerpts(absent)}, which these rows lack. Give all of its columns."
        )
    rows = rows[readout.columns]
    domains = _domains(readout, rows, columns or (), progress)
    biases, inputs = _probe(readout, domains, progress)
    network = Network(
        inputs,
        biases,
        readout.layers[1:],
        Activation(readout.outline.activation),
        readout.decision,
        readout.classes,
        _rounding(readout, rows),
    )
    _check_against_model(network, readout, model.predict, domains, rows, progress)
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
            domains.append(_stand_in(name, rows[name]))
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


@dataclass(frozen=True, eq=False)
class Domain:
    """All that a column can hold: its single cells, and its range of ordinary numbers."""

    column: str
    cells: tuple[Value | None, ...]
    examples: pd.Series[Any]
    """In the table's own dtype: each of `cells`, any range's two ends, then others to check by."""
    usual: int = 0
    """The position of an example that the model is likely to take."""
    ends: tuple[float, float] | None = None
    is_whole: bool = False
    stands_in: bool = False
    """Its one cell stands for all, since neither the model nor the tree looks at the column."""

    @property
    def probed(self) -> int:
        """How many of the examples it takes to know the column's effect."""
        return len(self.cells) + (2 if self.ends else 0)


def _stand_in(name: str, cells: pd.Series[Any]) -> Domain:
    example = cells.iloc[[int(cells.notna().argmax())]]
    return Domain(name, _values(example), example, stands_in=True)


def domain_of(
    column: Column, cells: pd.Series[Any], is_categorical: bool, marks: Sequence[float]
) -> Domain:
    """Return a column's domain. `marks` are the numbers that the model takes for an empty cell."""
    holds_numbers = cells.dtype.kind in "iuf" and column.kind is Kind.IGNORED
    if is_categorical or not (column.kind is Kind.NUMBER or holds_numbers):
        return _categories(column.name, cells)
    return _numbers(column.name, cells, [*column.special_values, *marks])


def _categories(name: str, cells: pd.Series[Any]) -> Domain:
    codes, distinct = pd.factorize(cells)
    if len(distinct) > MOST_CATEGORIES:
        raise TrepanError(
            f"The model takes {excerpt(name)} as {len(distinct):,} categories, and weights are "
            f"read for at most {MOST_CATEGORIES:,} in a column. Group the rare ones, or use a "
            "model without that column."
        )
    firsts = np.flatnonzero(~pd.Series(codes).duplicated())
    examples = cells.iloc[firsts[np.argsort(codes[firsts] < 0, kind="stable")]]
    commonest = int(np.bincount(codes[codes >= 0], minlength=1).argmax())
    return Domain(name, _values(examples), _joined(examples, _lookalikes(cells, codes)), commonest)


def _numbers(name: str, cells: pd.Series[Any], special: Sequence[float]) -> Domain:
    try:
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise TrepanError(
            f"{excerpt(name)} is to be a number, and holds something else. Correct the column, or "
            "make it a category.",
            str(error),
        ) from error
    # The model compares a mark with a cell in the column's own precision.
    own: Any = getattr(cells.dtype, "numpy_dtype", cells.dtype)
    marks = np.array(special, np.float64)
    with np.errstate(over="ignore"):
        marks = np.union1d(marks, marks.astype(own) if own.kind == "f" else marks)
    is_ordinary = np.isfinite(numbers) & ~np.isin(numbers, marks)
    others = np.flatnonzero(~is_ordinary)
    examples = cells.iloc[others[np.unique(numbers[others], return_index=True)[1]]]
    lookalikes = _lookalikes(cells.iloc[others], pd.factorize(numbers[others])[0])
    if not is_ordinary.any():
        return Domain(name, _values(examples), _joined(examples, lookalikes))

    ordinary = numbers[is_ordinary]
    low, high = float(ordinary.min()), float(ordinary.max())
    is_whole = bool((ordinary % 1 == 0).all())
    # The range takes in numbers that the table lacks, and a mark among them is off the line.
    within = marks[(low < marks) & (marks < high) & ~np.isin(marks, numbers[others])]
    within = within[within % 1 == 0] if is_whole else within
    unmet = _like(cells, within)
    examples = _joined(unmet[unmet.to_numpy(np.float64) == within], examples)
    shares = np.random.default_rng(0).random(_INNER_NUMBERS)
    inner = low * (1 - shares) + high * shares
    ends = cells.iloc[np.flatnonzero(is_ordinary)[[ordinary.argmin(), ordinary.argmax()]]]
    checks = _like(cells, inner.round() if is_whole else inner)
    every = _joined(examples, ends, checks, lookalikes)
    return Domain(name, _values(examples), every, len(examples), (low, high), is_whole)


def _lookalikes(cells: pd.Series[Any], codes: Any) -> pd.Series[Any]:
    """Such as None beside NaN, or 1 beside True, which a model may tell apart and a tree cannot."""
    if cells.dtype != object:
        return cells.iloc[:0]
    kinds = pd.DataFrame({"code": codes, "type": [type(cell) for cell in cells.to_numpy()]})
    return cells.iloc[np.flatnonzero(kinds["code"].duplicated() & ~kinds.duplicated())]


def _like(cells: pd.Series[Any], numbers: Any) -> pd.Series[Any]:
    is_listed = isinstance(cells.dtype, pd.CategoricalDtype)
    return pd.Series(numbers).astype(np.float64 if is_listed else cells.dtype)


def _joined(*parts: pd.Series[Any]) -> pd.Series[Any]:
    return pd.concat([part for part in parts if len(part)] or parts[-1:], ignore_index=True)


def _values(examples: pd.Series[Any]) -> tuple[Value | None, ...]:
    return tuple(
        None if is_empty else cell.item() if isinstance(cell, np.generic) else cell
        for cell, is_empty in zip(examples.tolist(), examples.isna(), strict=True)
    )


@dataclass(frozen=True, eq=False)
class _StandIn(ColumnEffect):
    """Every cell is taken for its only one."""

    def locate(self, cells: pd.Series[Any]) -> tuple[NDArray[np.intp], Floats]:
        return np.zeros(len(cells), np.intp), np.zeros(len(cells))


def _rows_of(domains: Sequence[Domain], picks: NDArray[np.intp]) -> pd.DataFrame:
    """`picks` has a row for each column, which holds positions among that column's examples."""
    return pd.DataFrame(
        {
            domain.column: domain.examples.take(at).reset_index(drop=True)
            for domain, at in zip(domains, picks, strict=True)
        }
    )


def _asker_for(readout: Readout) -> Asker:
    """With batches small enough to be quick, however wide the encoders make a row."""
    widest = max(len(readout.sources), *(max(layer.weights.shape) for layer in readout.layers))
    return Asker(max(100, _CELLS_IN_A_BATCH // widest), adaptive=False)


def _probe(
    readout: Readout, domains: Sequence[Domain], progress: Progress
) -> tuple[Floats, tuple[ColumnEffect, ...]]:
    """The first layer's biases, and what each column adds to them."""
    usual = np.array([domain.usual for domain in domains])
    counts = [domain.probed for domain in domains]
    columns = np.repeat(np.arange(len(domains)), counts)
    examples = np.concatenate([np.arange(count) for count in counts])

    def sums_of(probes: NDArray[np.intp]) -> Floats:
        picks = np.tile(usual[:, None], len(probes))
        picks[columns[probes], np.arange(len(probes))] = examples[probes]
        try:
            return _finite_sums(readout, _rows_of(domains, picks))
        except ModelStopped:
            raise
        except TrepanError as error:
            if len(probes) == 1:
                raise _no_answer(domains[columns[probes[0]]], examples[probes[0]], error) from error
        return np.vstack([sums_of(half) for half in np.array_split(probes, 2)])

    biases = _usual_sums(readout, domains, usual)
    answers = _asker_for(readout).answers(
        sums_of, len(columns), np.copy, partial(progress, READING)
    )
    effects = np.vstack([sums - biases for _, sums in answers])
    # Sums that are made in batches of other sizes differ in their last digit.
    effects[np.abs(effects) <= 1e-14 * np.abs(biases)] = 0
    return biases, tuple(map(_input, domains, np.split(effects, np.cumsum(counts)[:-1])))


def _finite_sums(readout: Readout, rows: pd.DataFrame) -> Floats:
    with np.errstate(all="ignore"):
        sums = readout.first_sums(rows)
    if not np.isfinite(sums).all():
        raise TrepanError("The first layer's sums are not all numbers.")
    return sums


def _usual_sums(readout: Readout, domains: Sequence[Domain], usual: NDArray[np.intp]) -> Floats:
    try:
        sums: Floats = _finite_sums(readout, _rows_of(domains, usual[:, None]))[0]
    except ModelStopped:
        raise
    except TrepanError as error:
        if blank := [each for each in domains if each.cells == (None,) and not each.ends]:
            raise _no_answer(blank[0], 0, error) from error
        raise TrepanError(
            f"The weights cannot be read with this table. {error}", error.details
        ) from error
    return sums


def _no_answer(domain: Domain, example: int, error: TrepanError) -> TrepanError:
    cell = domain.examples.iloc[example]
    what = "is empty" if pd.isna(cell) else f"is {excerpt(cell)}"
    return TrepanError(
        f"The model gives no answer where {excerpt(domain.column)} {what}, as it is in the table, "
        "so nothing holds for every row. Correct those cells, or remove those rows.",
        f"{error}\n{error.details}".strip(),
    )


def idle_input(domain: Domain, units: int) -> ColumnEffect:
    """Return the effect, none, of a column that a rule tests and the model is not given."""
    return _input(domain, np.zeros((domain.probed, units)))


def _input(domain: Domain, effects: Floats) -> ColumnEffect:
    examples = domain.examples.iloc[: domain.probed]
    if domain.stands_in:
        return _StandIn(domain.column, domain.cells, np.zeros_like(effects), None, examples)
    if not domain.ends:
        return ColumnEffect(domain.column, domain.cells, effects, None, examples)
    (low, high), (at_low, at_high) = domain.ends, effects[-2:]
    slope = (at_high - at_low) / (high - low) if low < high else np.zeros_like(at_low)
    span = Span(low, high, domain.is_whole, at_low - low * slope, slope)
    return ColumnEffect(domain.column, domain.cells, effects[:-2], span, examples)


def _check_against_model(
    network: Network,
    readout: Readout,
    predict: Callable[[pd.DataFrame], Any],
    domains: Sequence[Domain],
    rows: pd.DataFrame,
    progress: Progress,
) -> None:
    """Refuse a reading that differs on real rows, or on mixtures of all columns' examples."""
    random = np.random.default_rng(0)
    real = rows.iloc[random.permutation(len(rows))[:_REAL_ROWS]]
    count = max(_MADE_UP_ROWS, *(len(domain.examples) for domain in domains))
    picks = np.array([random.permutation(count) % len(domain.examples) for domain in domains])
    first_layer = replace(network, later=(), decision=deciding_by(len(network.biases)))
    sums_slack, scores_slack = tolerance_of(first_layer) / 2, tolerance_of(network)
    places = {label: place for place, label in enumerate(network.classes)}

    def agrees(batch: pd.DataFrame) -> bool:
        some = batch.reset_index(drop=True)
        sums = network.first_sums(some)
        scores = network.scores_from(sums)
        given = np.array([places.get(label, -1) for label in np.asarray(predict(some)).tolist()])
        margin = scores.max(axis=1) - scores[np.arange(len(some)), given]
        is_alike = (np.abs(sums - readout.first_sums(some)) <= sums_slack).all(axis=1)
        return bool((is_alike & (given >= 0) & (margin <= scores_slack)).all())

    for frame in (real, _rows_of(domains, picks)):
        if not all(_asker_for(readout).about(frame, agrees, lambda _: progress(_CHECKING, None))):
            raise TrepanError(
                "The weights, as they were read, do not give the model's own answers on every "
                "row, so nothing is proved from them. Check that no column holds one value in "
                "two forms, such as None and NaN. The tree is not affected."
            )
