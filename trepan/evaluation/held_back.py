"""Fidelity on real rows that the extraction never sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share, percent
from trepan.tree.conditions import Value, value_text
from trepan.tree.nodes import Tree
from trepan.tree.routing import predict

HELD_BACK_SHARE = 0.25
# More rows would narrow the interval by a few tenths of a point, and keep a slow model busy.
MOST_HELD_BACK_ROWS = 20_000


def hold_back(row_count: int, seed: int = 0) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of the rows to use, and of those to hold back."""
    if row_count < 4:
        raise TrepanError(
            f"The table has {row_count} row{'s' * (row_count != 1)}, too few to hold a quarter "
            "back. Open a table with more rows."
        )
    shuffled = np.random.default_rng(seed).permutation(row_count)
    count = min(round(row_count * HELD_BACK_SHARE), MOST_HELD_BACK_ROWS)
    return np.sort(shuffled[count:]), np.sort(shuffled[:count])


@dataclass(frozen=True)
class Fidelity:
    agreement: Share
    commonest_class: Value
    baseline: Share
    """What always answering the model's commonest class would reach."""

    @property
    def headline(self) -> str:
        agreement, baseline = self.agreement, self.baseline
        return (
            f"Agrees with the model on {percent(agreement.value)} of {agreement.total:,} "
            f"held-back rows ({agreement.interval_text}). "
            f'Always "{value_text(self.commonest_class)}": {percent(baseline.value)} '
            f"({baseline.interval_text})."
        )


@dataclass(frozen=True, eq=False)
class HeldBack:
    rows: pd.DataFrame
    model_labels: NDArray[Any]

    def fidelity(self, tree: Tree) -> Fidelity:
        total = len(self.rows)
        agreeing = int(np.count_nonzero(predict(tree, self.rows) == self.model_labels))
        codes, classes = pd.factorize(self.model_labels)
        counts = np.bincount(codes)
        commonest = classes.tolist()[counts.argmax()]
        return Fidelity(Share(agreeing, total), commonest, Share(int(counts.max()), total))
