"""Which rows meet a rule, to count its coverage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from trepan.evaluation.shares import Share
from trepan.network.network import Network
from trepan.network.prover.pieces import Flags, Pieces
from trepan.tree.conditions import Condition


def rows_meeting(
    rules: Sequence[Sequence[Condition]], network: Network, rows: pd.DataFrame
) -> Flags:
    """A line for each rule. It runs after the time limit, so it looks at each condition once."""
    meets = np.ones((len(rules), len(rows)), bool)
    for each in network.inputs:
        if not (own := {c for rule in rules for c in rule if c.column == each.column}):
            continue
        pieces = Pieces(replace(network, inputs=(each,)), network.classes[0], own)
        held = pieces.points_of(rows).pieces[:, 0]
        for condition in own:
            meets[[condition in rule for rule in rules]] &= pieces.meeting(condition)[held]
    return meets


def share_of(met: Flags) -> Share:
    return Share(int(met.sum()), len(met))
