"""The conditions that may stand in a unit's rules, as its weights allow them (Fu, 1991).

A weight's sign says which side of an input can help, so a condition always holds on the levels of
its input that add most to the sum. The weights' sizes say which inputs are tried at all.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trepan.network.network import Floats
from trepan.network.units.results import Term, Unit, UnitIs
from trepan.network.units.study import Flags, Study

MOST_COLUMNS, MOST_UNITS = 30, 64


@dataclass(frozen=True, eq=False)
class Candidates:
    terms: tuple[Term, ...]
    holds: Flags
    """Terms by rows."""

    def on_rows(self, rows: Flags) -> "Candidates":
        return Candidates(self.terms, self.holds[:, rows])


def for_unit(study: Study, unit: Unit, states: Mapping[Unit, Flags] | None = None) -> Candidates:
    """`states` are those of the earlier units that may be named. By default, the real ones."""
    mix = np.zeros((study.network.widths[unit.layer], 1))
    mix[unit.index] = 1
    return for_mixes(study, unit.layer, mix, states)


def for_mixes(
    study: Study, layer: int, mixes: Floats, states: Mapping[Unit, Flags] | None = None
) -> Candidates:
    """Each column of `mixes` weights the layer's sums. A condition helps at least one of them."""
    found = _on_units(study, layer, mixes, states) if layer else _on_columns(study, mixes)
    holds = np.array(list(found.values()), np.bool_).reshape(len(found), len(study.rows))
    return Candidates(tuple(found), holds)


def _on_columns(study: Study, mixes: Floats) -> dict[Term, Flags]:
    found: dict[Term, Flags] = {}
    for place in _strongest(study.spreads[0] @ np.abs(mixes).sum(axis=1), MOST_COLUMNS):
        column = study.columns[place]
        for effects in (column.effects @ mixes).T:
            for least in np.unique(effects)[1:]:
                chosen = effects >= least
                if clause := column.clause(chosen):
                    found[clause] = chosen[column.codes]
    return found


def _on_units(
    study: Study, layer: int, mixes: Floats, states: Mapping[Unit, Flags] | None
) -> dict[Term, Flags]:
    weights = study.network.later[layer - 1].weights @ mixes
    sizes = np.abs(weights).max(axis=1) * study.swings[layer - 1]
    if states is None:
        leading = _strongest(sizes, MOST_UNITS)
        before = study.sums[layer - 1]
        states = {study.unit(layer - 1, int(index)): before[:, index] > 0 for index in leading}
    units = list(states)
    found: dict[Term, Flags] = {}
    for place in _strongest(sizes[[unit.index for unit in units]], MOST_UNITS):
        unit = units[place]
        if (weights[unit.index] > 0).any():
            found[UnitIs(unit, True)] = states[unit]
        if (weights[unit.index] < 0).any():
            found[UnitIs(unit, False)] = ~states[unit]
    return found


def _strongest(sizes: Floats, most: int) -> NDArray[np.intp]:
    order = np.argsort(-sizes, kind="stable")[:most]
    return order[sizes[order] > 0]
