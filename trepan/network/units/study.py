"""Rows run through a network once, for all that is then read from its units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.network.network import Floats, Network, deciding_by
from trepan.network.units.levels import ColumnLevels, column_levels
from trepan.network.units.results import Unit
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value

Flags = NDArray[np.bool_]

MOST_USED, MOST_HELD_BACK = 3_000, 10_000
_FITTED, _FEWEST_FITTED, _MOST_SUMS = 4_000, 1_500, 12_000_000
_SWAPPED = 0.15
_BATCH_WORK = 20_000_000


@dataclass(frozen=True, eq=False)
class HeldBack:
    rows: pd.DataFrame
    on: tuple[Flags, ...]
    """For each layer, rows by units."""
    labels: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Study:
    network: Network
    rows: pd.DataFrame
    """Those that rules are fitted to: `real` rows used, and then made-up ones."""
    real: int
    sums: tuple[NDArray[np.float32], ...]
    """For each layer, rows by units."""
    scores: Floats
    columns: tuple[ColumnLevels, ...]
    spreads: tuple[Floats, ...]
    """For each layer, sources by units: the standard deviation of what each adds to each sum."""
    swings: tuple[Floats, ...]
    """For each hidden unit, the spread of its activation, were that only its on or off level."""
    held_back: HeldBack

    def unit(self, layer: int, index: int) -> Unit:
        widths = self.network.widths
        if not (0 <= layer < len(widths) and 0 <= index < widths[layer]):
            raise TrepanError(
                f"The network has no unit {index} in layer {layer}. "
                f"Its layers have {widths} units, and both are counted from 0."
            )
        return Unit(layer, index, layer == len(widths) - 1)

    def stands_for(self, unit: Unit) -> Value | None:
        network = self.network
        outputs = network.widths[-1]
        plain = deciding_by(outputs)
        if not (
            unit.is_output
            and np.array_equal(plain.weights, network.decision.weights)
            and not network.decision.biases.any()
        ):
            return None
        return network.classes[1 if outputs == 1 else unit.index]


def share_of(flags: Flags) -> Share:
    return Share(int(flags.sum()), len(flags))


def study_units(
    network: Network, rows: pd.DataFrame, held_back: pd.DataFrame, progress: Progress = unwatched
) -> Study:
    """`rows` are the rows used. Those held back only measure."""
    if missing := [name for name in network.columns if name not in rows or name not in held_back]:
        raise TrepanError(
            f'The network needs the column "{missing[0]}", and these rows have none. '
            "Give rows of the table that it was read with."
        )
    if not len(rows):
        raise TrepanError("There are no rows to fit the units' rules to. Give at least one.")
    room = int(np.clip(_MOST_SUMS // sum(network.widths), _FEWEST_FITTED, _FITTED))
    real = _at_most(rows[network.columns], min(MOST_USED, room))
    fitted = _with_made_up(real, room)
    sums = [np.empty((len(fitted), width), np.float32) for width in network.widths]
    scores = _run(network, fitted, sums, "Running the rows used through the network", progress)
    measured = _at_most(held_back[network.columns], MOST_HELD_BACK)
    on = [np.empty((len(measured), width), np.bool_) for width in network.widths]
    labels = _run(network, measured, on, "Running the held-back rows", progress).argmax(axis=1)
    columns = []
    for done, each in enumerate(network.inputs):
        progress("Measuring the columns' effects", done / len(network.inputs))
        columns.append(column_levels(each, fitted[each.column], len(real)))
    spreads = [np.array([column.spread for column in columns])]
    swings = []
    for before, layer in zip(sums, network.later, strict=False):
        progress("Measuring the units' effects", None)
        activations = network.activation.of(before[: len(real)].astype(np.float64))
        spreads.append(np.abs(layer.weights) * activations.std(axis=0)[:, None])
        swings.append(_swings(activations, before[: len(real)] > 0))
    return Study(
        network,
        fitted,
        len(real),
        tuple(sums),
        scores,
        tuple(columns),
        tuple(spreads),
        tuple(swings),
        HeldBack(measured, tuple(on), labels),
    )


def _swings(activations: Floats, on: Flags) -> Floats:
    """A level is the mean activation on the rows in that state, since a ReLU's is not 0 or 1."""
    high, low = (activations.sum(0, where=rows) / np.maximum(rows.sum(0), 1) for rows in (on, ~on))
    return np.asarray((high - low) * on.std(axis=0))


def _at_most(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return rows.sample(most, random_state=0) if len(rows) > most else rows


def _with_made_up(real: pd.DataFrame, total: int) -> pd.DataFrame:
    """Real rows with a few cells taken from others. A small table alone would be learnt by rote."""
    random, count = np.random.default_rng(0), total - len(real)
    parents = np.resize(random.permutation(len(real)), count)
    cells = {}
    for name in real.columns:
        donors = random.integers(len(real), size=count)
        taken = np.where(random.random(count) < _SWAPPED, donors, parents)
        cells[name] = real[name].iloc[np.r_[: len(real), taken]].reset_index(drop=True)
    return pd.DataFrame(cells)


def _run(
    network: Network,
    rows: pd.DataFrame,
    into: list[NDArray[np.float32]] | list[Flags],
    activity: str,
    progress: Progress,
) -> Floats:
    """Fills in each layer's sums, or its states, and gives the classes' scores."""
    scores = np.empty((len(rows), len(network.classes)))
    work = 4 * len(network.inputs) * network.widths[0]
    work += sum(layer.weights.size for layer in network.later) // 20
    batch = int(np.clip(_BATCH_WORK // work, 50, 2_000))
    for start in range(0, len(rows), batch):
        progress(activity, start / len(rows))
        here = slice(start, start + batch)
        sums = network.sums_from(network.first_sums(rows.iloc[here]))
        for kept, layer in zip(into, sums, strict=True):
            kept[here] = layer > 0 if kept.dtype == np.bool_ else layer
        scores[here] = sums[-1] @ network.decision.weights + network.decision.biases
    return scores
