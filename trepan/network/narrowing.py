"""A narrower rule that can be proved, for a leaf whose own rule cannot."""

from contextlib import suppress

import numpy as np
import pandas as pd

from trepan.network.network import Network
from trepan.network.prover.clock import Clock, OutOfTime
from trepan.network.prover.greedy import Greedy
from trepan.network.prover.sampling import sample_of
from trepan.network.prover.trials import Chosen, Trials, coverage_of, rows_on
from trepan.network.results import ValidRule
from trepan.progress import Progress, unwatched
from trepan.tree.nodes import Tree
from trepan.tree.rules import Rule, path_of, rule_for

SECONDS = 10.0
_LENGTH_COSTS = (0.15, 0.5, 0.04)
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
    found: list[Chosen] = []
    with suppress(OutOfTime):
        trials = Trials(network, label, path, sample_of(rows), clock)
        wanted = np.ones(len(trials.wanted), bool)
        for length_cost in _LENGTH_COSTS if wanted.any() else ():
            # What was found before the time ran out stays in the list.
            found.extend(Greedy(trials, wanted, length_cost, np.inf, clock).rules())
    if not found:
        return None

    def worth(chosen: Chosen) -> float:
        return float(trials.covered_by(chosen).sum() * (1 - _WORTH_OF_A_CONDITION) ** len(chosen))

    # Of those that cover the same rows, a later one is wider.
    conditions = trials.conditions(max(reversed(found), key=worth))
    at_leaf = held_back[rows_on(path, network, held_back)]
    return ValidRule(label, conditions, coverage_of([conditions], network, at_leaf))


def narrowed_rule(tree: Tree, leaf_id: int, narrower: ValidRule) -> Rule:
    """The leaf's own tests and the added conditions, merged."""
    return rule_for(tree, leaf_id, narrower.conditions)
