"""Whether a rule always holds: proved, refuted by a row that the model confirms, or undecided."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from trepan.cells import cell_like, plain
from trepan.engine.oracle import Asker
from trepan.errors import TrepanError
from trepan.network.network import ColumnEffect, Network
from trepan.network.prover import validity
from trepan.network.prover.bounds import proved_by_intervals
from trepan.network.prover.clock import Clock, OutOfTime
from trepan.network.prover.counterexamples import CellMoves, rounded
from trepan.network.prover.regions import PieceRows, Pieces, Region, region_of, sample_of
from trepan.network.prover.splitting import BranchAndBound
from trepan.network.results import SECONDS, Counterexample, Outcome, Proof, ProofMethod
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree
from trepan.tree.rules import path_of

Predict = Callable[[pd.DataFrame], Any]

_DESCENTS, _FIRST_SPLITTING_ROUNDS, _SHARE_FOR_TIGHTENING = 32, 40, 0.25


def prove_leaf(
    network: Network,
    tree: Tree,
    leaf_id: int,
    *,
    predict: Predict,
    rows: pd.DataFrame,
    seconds: float = SECONDS,
    seed: int = 0,
    progress: Progress = unwatched,
) -> Proof:
    """Prove or refute a leaf's rule, by the cheapest method that can settle it.

    `predict` is the model's own, and `rows` are tried first.
    """
    clock = Clock(seconds, "Proving the leaf", progress)
    label = tree.classes[tree.nodes[leaf_id].label]
    region = region_of(network, label, path_of(tree, leaf_id))
    rows = sample_of(rows, network, seed)
    judge = _Judge(region.pieces, predict, rows, clock)
    splitting, method = BranchAndBound(region, judge.refutes), None
    with suppress(OutOfTime):
        if region.is_empty:
            method = ProofMethod.NO_ROW
        elif proved_by_intervals(region):
            method = ProofMethod.INTERVALS
        elif not _is_refuted_near_real_rows(region, judge, rows, clock):
            method = _method_that_proves(region, splitting, clock)
    if judge.counterexample:
        return Proof(Outcome.REFUTED, clock.elapsed, counterexample=judge.counterexample)
    if method:
        return Proof(Outcome.PROVED, clock.elapsed, method)
    return Proof(Outcome.UNDECIDED, clock.elapsed, share_proved=splitting.share_proved)


def _is_refuted_near_real_rows(
    region: Region, judge: "_Judge", rows: pd.DataFrame, clock: Clock
) -> bool:
    """A real row is the best evidence, and one with few cells changed the next best."""
    pieces, points = region.pieces, region.pieces.points_of(rows)
    inside = np.flatnonzero(region.holds(points))
    if not len(inside):
        return False
    margins = pieces.least_margins(points[inside], clock)
    weakest = inside[np.argsort(margins, kind="stable")[:_DESCENTS]]
    if margins.min() <= pieces.tolerance and judge.refutes_real(rows.iloc[weakest[:1]]):
        return True
    with suppress(OutOfTime):
        found, margins = CellMoves(pieces).descended(
            region, points[weakest], clock.share(0.5), until_refuted=True
        )
        return bool(margins[0] <= pieces.tolerance) and judge.refutes(found[:1])
    return False


def _method_that_proves(
    region: Region, splitting: BranchAndBound, clock: Clock
) -> ProofMethod | None:
    # Splitting settles most rules sooner than the programs can tighten every unit once.
    for sweeps, rounds in ((0, _FIRST_SPLITTING_ROUNDS), (validity.MOST_SWEEPS, np.inf)):
        with suppress(OutOfTime):
            if validity.proves(region, clock.share(_SHARE_FOR_TIGHTENING), sweeps):
                return ProofMethod.VALIDITY_INTERVALS
        splitting.go_on(clock, rounds)
        if splitting.is_proved or splitting.counterexample is not None:
            break
    return ProofMethod.SPLITTING if splitting.is_proved else None


class _Judge:
    """Only the model itself can refute a rule."""

    def __init__(self, pieces: Pieces, predict: Predict, rows: pd.DataFrame, clock: Clock) -> None:
        self.counterexample: Counterexample | None = None
        self._pieces, self._predict, self._rows, self._clock = pieces, predict, rows, clock

    def refutes(self, point: PieceRows) -> bool:
        cells = dict(self._pieces.cells_of(rounded(self._pieces, point, self._clock)))
        row = {
            each.column: _exactly(each, self._rows[each.column], cells[each.column])
            for each in self._pieces.network.inputs
        }
        return self._ask(pd.DataFrame(row), is_real=False)

    def refutes_real(self, row: pd.DataFrame) -> bool:
        return self._ask(row[self._pieces.network.columns], is_real=True)

    def _ask(self, row: pd.DataFrame, *, is_real: bool) -> bool:
        [answer] = Asker().about(row, self._predict, lambda _: self._clock.report())
        pieces, given = self._pieces, plain(np.asarray(answer).ravel()[0])
        if given is not None and given != pieces.label:
            cells = tuple((name, plain(row[name].iloc[0])) for name in pieces.network.columns)
            self.counterexample = Counterexample(cells, given, is_real)
        elif pieces.least_margin_from(pieces.network.first_sums(row))[0] < -pieces.tolerance:
            raise TrepanError(
                "The model answers a row differently from the weights that were read from it, so "
                "nothing can be proved from them. Its agreement on held-back rows still stands."
            )
        return self.counterexample is not None


def _exactly(each: ColumnEffect, cells: "pd.Series[Any]", cell: Value | None) -> "pd.Series[Any]":
    """In the column's own dtype, unless that would move a number across a threshold."""
    known = [*each.cells, *((each.span.low, each.span.high) if each.span else ())]
    # A model may tell None from NaN, and a float may not hold all the digits of a range's end.
    if each.examples is not None and cell in known:
        return each.examples.iloc[[known.index(cell)]].reset_index(drop=True)
    with suppress(TrepanError):
        if plain((like := cell_like(cells, cell)).iloc[0]) == cell:
            return like
    return pd.Series([cell])
