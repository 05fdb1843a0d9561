"""A narrower rule that can be proved, for a leaf whose own rule cannot."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from trepan.network.network import Network
from trepan.network.prover.clock import Clock, OutOfTime
from trepan.network.prover.covering import rows_meeting, share_of
from trepan.network.prover.greedy import Greedy
from trepan.network.prover.sampling import measurable, sample_of
from trepan.network.prover.trials import EFFORT, GREAT_EFFORT, LITTLE_EFFORT, Chosen, Trials
from trepan.network.prover.widening import widened
from trepan.network.results import SECONDS, ValidRule
from trepan.progress import Progress, unwatched
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids
from trepan.tree.rules import Rule, path_of, rule_for

_ATTEMPTS = ((0.15, LITTLE_EFFORT), (0.04, EFFORT), (0.15, EFFORT))
"""Each has a price for a condition, and an effort for a proof."""
# A reader would give up about this share of the rows for one condition less.
_WORTH_OF_A_CONDITION = 0.04


def narrower_rule(
    network: Network,
    tree: Tree,
    leaf_id: int,
    *,
    rows: pd.DataFrame,
    held_back: pd.DataFrame,
    seconds: float = SECONDS,
    progress: Progress = unwatched,
) -> ValidRule | None:
    """It is chosen on `rows`, of which it covers at least one, and measured on `held_back`."""
    clock = Clock(seconds, "Looking for a narrower rule", progress)
    label, path = tree.classes[tree.nodes[leaf_id].label], path_of(tree, leaf_id)
    at_leaf, conditions = measurable(held_back[leaf_ids(tree, held_back) == leaf_id], network), None
    with suppress(OutOfTime):
        trials = Trials(network, label, path, sample_of(rows, network), clock)
        for best in _better_and_better(trials, clock):
            conditions = trials.conditions(best)
    if conditions is None:
        return None
    return ValidRule(label, conditions, share_of(rows_meeting([conditions], network, at_leaf)[0]))


def narrowed_rule(tree: Tree, leaf_id: int, narrower: ValidRule) -> Rule:
    """The leaf's own tests and the added conditions, merged."""
    return rule_for(tree, leaf_id, narrower.conditions)


def _better_and_better(trials: Trials, clock: Clock) -> Iterator[Chosen]:
    """A rule that is easy to prove comes first, so that there is one when the time runs out."""
    found: list[Chosen] = []

    def worth(rule: Chosen) -> float:
        return float(trials.covered_by(rule).sum() * (1 - _WORTH_OF_A_CONDITION) ** len(rule))

    def best_with(rule: Chosen) -> Chosen:
        # In front: of two that cover the same rows, the later is wider.
        found.insert(0, rule)
        return max(found, key=worth)

    wanted = np.ones(len(trials.wanted), bool)
    for length_cost, effort in _ATTEMPTS if wanted.any() else ():
        if (rule := Greedy(trials, wanted, length_cost, np.inf, clock).rule(effort)) is not None:
            yield best_with(rule)
            if effort != LITTLE_EFFORT:
                yield from map(best_with, widened(trials, rule, effort, np.inf, clock))
    if found:
        best = max(found, key=worth)
        yield from map(best_with, widened(trials, best, GREAT_EFFORT, np.inf, clock))
