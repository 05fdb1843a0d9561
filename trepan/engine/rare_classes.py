"""Weighs a rare class, which is what the analyst came for and what plain agreement gives up first.

A class that a small tree separates well needs little help, and one that it hardly separates needs
much. So a quick tree is grown, and its F-score for the class sets the weight.
"""

from dataclasses import replace

import numpy as np

from trepan.engine.arrays import Floats
from trepan.engine.draft import PoolRouter
from trepan.engine.objective import ClassObjective
from trepan.engine.polish import regrown
from trepan.engine.rows import RowBlock
from trepan.engine.search import Search
from trepan.engine.settings import Settings
from trepan.progress import Progress

RARE, VERY_RARE = 0.2, 0.07
"""As parts of an equal share: of two classes, weighing starts under 10% and is full at 3.5%."""
_RARE_CHANGES = 0.2, 0.5
"""Changes are weighed in full up to the first share of all rows, and not from the second."""
BETA = 1.6
"""Finding the class counts this many times as much as naming it rightly."""
HEAVIEST = 10
_FIRST_WEIGHT, _TRIAL_SIZE = 4, 10


def favouring_rare(
    pool: RowBlock, settings: Settings, progress: Progress, same: int | None = None
) -> RowBlock:
    """Return the rows with an objective that counts errors on rare classes more, if any is rare.

    Beside the class with the code `same`, all others are changes, which are weighed together.
    """
    counts = np.bincount(pool.rows.real.labels, minlength=pool.labels.max() + 1)
    parts = counts * np.count_nonzero(counts) / counts.sum()
    # A class that no real row has is no finding about the table.
    rarity = np.interp(parts, (VERY_RARE, RARE), (1, 0)) * (counts > 0)
    if same is not None and same < len(counts):
        changed = np.interp(1 - counts[same] / counts.sum(), _RARE_CHANGES, (1, 0))
        rarity = changed * (counts > 0) * (np.arange(len(counts)) != same)
    if not rarity.any():
        return pool

    def weighed(weights: Floats | int) -> RowBlock:
        # In halves, so that sums of weights stay exact.
        halves = np.rint(2 + 2 * rarity * (weights - 1))
        return replace(pool, objective=ClassObjective(halves / 2))

    router = PoolRouter(weighed(_FIRST_WEIGHT), frozenset(), frozenset(), settings)
    search = Search(beam_width=1, max_literals=1)
    trial = regrown(router.best_label(router.everything), _TRIAL_SIZE, search, router, progress)
    named = np.zeros(len(counts))
    for _, leaf, reach in router.walk(trial):
        if isinstance(leaf, int):
            named[leaf] += pool.weights.sum(where=reach)
    found = np.bincount(pool.labels, pool.weights * ~router.errors(trial))
    given = np.bincount(pool.labels, pool.weights)
    # The F-score F is highest where a leaf names the class above a share of F / (1 + β²).
    best = (BETA**2 * given + named) / found.clip(min=1e-9) - 1
    return weighed(best.clip(1, HEAVIEST))
