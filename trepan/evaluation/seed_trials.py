"""Grows a tree again under other seeds, one short step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import Oracle
from trepan.engine.run import advance, start
from trepan.engine.state import State
from trepan.engine.steering.adopting import adopted
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.shares import Share
from trepan.evaluation.stability import Stability, Trial
from trepan.progress import Progress, unwatched
from trepan.tree.columns import Column
from trepan.tree.conditions import MOfN
from trepan.tree.nodes import Tree
from trepan.tree.routing import passes

MOST_BETWEEN = 0.05
"""Two thresholds are the same where no more than this share of the rows lies between them."""
MOST_OF_A_SIDE = 0.25
"""Nor more than this share of the smaller side, or all that are far out in a tail would be."""

_Mask = NDArray[np.bool_]

_MOST_ROWS_COMPARED = 20_000


class SplitComparer:
    """Tells whether two tests are the same in all but wording, going by the real rows."""

    def __init__(self, columns: Sequence[Column], rows: pd.DataFrame) -> None:
        self._passing = partial(passes, columns=columns, rows=rows)

    def same(self, one: MOfN | None, other: MOfN | None) -> bool:
        """Return whether two tests are alike. Its opposite only swaps a test's branches."""
        if not (one and other):
            return one is other
        if _columns(one) != _columns(other):
            return False
        ours, theirs = self._conditions(one), self._conditions(other)
        opposite = [(column, ~mask) for column, mask in theirs]
        return (one.m == other.m and _pair_off(ours, theirs)) or (
            one.m == len(theirs) - other.m + 1 and _pair_off(ours, opposite)
        )

    def parted_alike(self, one: MOfN, other: MOfN) -> Share:
        """Return the share of the rows that two tests part in the same way."""
        alike = Share.of(self._passing(one) == self._passing(other))
        return Share(max(alike.count, alike.total - alike.count), alike.total)

    def _conditions(self, test: MOfN) -> list[tuple[str, _Mask]]:
        return [(each.column, self._passing(MOfN(1, (each,)))) for each in test.conditions]


def _columns(test: MOfN) -> list[str]:
    return sorted(condition.column for condition in test.conditions)


def _pair_off(ours: list[tuple[str, _Mask]], theirs: list[tuple[str, _Mask]]) -> bool:
    left = list(theirs)
    for column, mask in ours:
        gap, nearest = min(
            (np.count_nonzero(mask != other), place)
            for place, (name, other) in enumerate(left)
            if name == column
        )
        sides = (np.count_nonzero(side) for m in (mask, left.pop(nearest)[1]) for side in (m, ~m))
        if gap > min(MOST_BETWEEN * len(mask), MOST_OF_A_SIDE * min(sides)):
            return False
    return True


@dataclass(frozen=True, eq=False)
class TrialInputs:
    """What the user's tree was grown from, and measured on."""

    oracle: Oracle
    rows: pd.DataFrame
    columns: Sequence[Column]
    held_back: HeldBack
    of_changes: bool = False


def advance_trial(
    stability: Stability, state: State | None, inputs: TrialInputs, progress: Progress = unwatched
) -> tuple[Stability, State | None]:
    """One step of the next seed's tree. Its last step adds a trial, and lets go of the state."""
    if state is None:
        state = _started(stability, inputs, progress)
    else:
        state = advance(state, inputs.oracle, progress)
    if not state.snapshot.finished:
        return stability, state
    trial = _trial(state.snapshot.tree, stability, inputs)
    return replace(stability, trials=(*stability.trials, trial)), None


def _started(stability: Stability, inputs: TrialInputs, progress: Progress) -> State:
    settings = replace(stability.settings, random_state=stability.next_seed)
    state = start(
        inputs.oracle,
        inputs.rows,
        inputs.columns,
        settings,
        progress,
        of_changes=inputs.of_changes,
    )
    if not stability.kept_out:
        return state
    barred = replace(state.snapshot, kept_out=stability.kept_out)
    return adopted(state, barred, inputs.oracle, progress)


def _trial(tree: Tree, stability: Stability, inputs: TrialInputs) -> Trial:
    comparer = SplitComparer(
        tree.columns, inputs.rows.iloc[:: len(inputs.rows) // _MOST_ROWS_COMPARED + 1]
    )
    trial = Trial.of(tree, stability.next_seed, inputs.held_back.fidelity(tree).agreement)
    test, own = trial.first_test, stability.own.first_test
    # Only against the first of each kind, or small differences could add up to a large one.
    firsts = {each.kind: each.first_test for each in reversed((stability.own, *stability.trials))}
    kind = next((k for k in sorted(firsts) if comparer.same(firsts[k], test)), len(firsts))
    alike = comparer.parted_alike(own, test) if own and test else None
    return replace(trial, kind=kind, parted_alike=alike)
