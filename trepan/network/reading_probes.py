"""Learning each column's effect from rows that differ from a usual one in that column alone.

They take the same way to the first layer as any other row, so matching, spelling and dummies are
those of the model's own answers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.model import ModelStopped
from trepan.models.readout import Readout
from trepan.network.network import Floats, Input, Span
from trepan.network.reading_cells import Domain
from trepan.progress import Progress
from trepan.tables.wording import excerpt

READING = "Reading the weights"
_CELLS_IN_A_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class _StandIn(Input):
    """Every cell is taken for its only one."""

    def locate(self, cells: "pd.Series[Any]") -> tuple[NDArray[np.intp], Floats]:
        return np.zeros(len(cells), np.intp), np.zeros(len(cells))


def rows_of(domains: Sequence[Domain], picks: NDArray[np.intp]) -> pd.DataFrame:
    """`picks` has a row for each column, which holds positions among that column's examples."""
    return pd.DataFrame(
        {
            domain.column: domain.examples.take(at).reset_index(drop=True)
            for domain, at in zip(domains, picks, strict=True)
        }
    )


def batches(readout: Readout, count: int) -> Iterator[slice]:
    """Small enough to be quick, however wide the encoders make a row."""
    widest = max(len(readout.sources), *(max(layer.weights.shape) for layer in readout.layers))
    size = max(100, _CELLS_IN_A_BATCH // widest)
    return (slice(start, start + size) for start in range(0, count, size))


def probe(
    readout: Readout, domains: Sequence[Domain], progress: Progress
) -> tuple[Floats, tuple[Input, ...]]:
    """The first layer's biases, and what each column adds to them."""
    usual = np.array([domain.usual for domain in domains])
    counts = [domain.probed for domain in domains]
    columns = np.repeat(np.arange(len(domains)), counts)
    examples = np.concatenate([np.arange(count) for count in counts])

    def sums_of(probes: NDArray[np.intp]) -> Floats:
        picks = np.tile(usual[:, None], len(probes))
        picks[columns[probes], np.arange(len(probes))] = examples[probes]
        try:
            return _finite_sums(readout, rows_of(domains, picks))
        except ModelStopped:
            raise
        except TrepanError as error:
            if len(probes) == 1:
                raise _no_answer(domains[columns[probes[0]]], examples[probes[0]], error) from error
        return np.vstack([sums_of(half) for half in np.array_split(probes, 2)])

    biases = _usual_sums(readout, domains, usual)
    parts = []
    for batch in batches(readout, len(columns)):
        progress(READING, batch.start / len(columns))
        parts.append(sums_of(np.arange(len(columns))[batch]) - biases)
    effects = np.vstack(parts)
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
        sums: Floats = _finite_sums(readout, rows_of(domains, usual[:, None]))[0]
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


def idle_input(domain: Domain, units: int) -> Input:
    """For a column that the model is not given, and that a rule tests all the same."""
    return _input(domain, np.zeros((domain.probed, units)))


def _input(domain: Domain, effects: Floats) -> Input:
    examples = domain.examples.iloc[: domain.probed]
    if domain.stands_in:
        return _StandIn(domain.column, domain.cells, np.zeros_like(effects), None, examples)
    if not domain.ends:
        return Input(domain.column, domain.cells, effects, None, examples)
    (low, high), (at_low, at_high) = domain.ends, effects[-2:]
    slope = (at_high - at_low) / (high - low) if low < high else np.zeros_like(at_low)
    span = Span(low, high, domain.is_whole, at_low - low * slope, slope)
    return Input(domain.column, domain.cells, effects[:-2], span, examples)
