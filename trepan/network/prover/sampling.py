"""As many of the real rows as a search has time for. No proof depends on which they are."""

import pandas as pd

from trepan.network.network import Network
from trepan.network.prover.pieces import WORK_BETWEEN_TICKS, work_of_a_row

_MOST_CELLS, _MOST_ROWS, _FEWEST_ROWS = 2_000_000, 20_000, 100
_MOST_WORK = 50 * WORK_BETWEEN_TICKS


def sample_of(rows: pd.DataFrame, network: Network, seed: int = 0) -> pd.DataFrame:
    """Those that guide a search."""
    most = min(_MOST_ROWS, _MOST_CELLS // len(network.inputs), _affordable(network))
    return _at_most(most, rows, seed)


def measurable(rows: pd.DataFrame, network: Network) -> pd.DataFrame:
    """Those on which a coverage is counted: all, unless that would take over about a second."""
    return _at_most(_affordable(network), rows, 0)


def _affordable(network: Network) -> int:
    return max(_FEWEST_ROWS, _MOST_WORK // work_of_a_row(network))


def _at_most(most: int, rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    return rows if len(rows) <= most else rows.sample(most, random_state=seed)
