"""The real rows together with many made-up neighbours: what the recommended method learns from."""

from dataclasses import dataclass

import numpy as np

from trepan.extraction.arrays import Floats, Indices
from trepan.extraction.binning import Bins
from trepan.extraction.encoding import Encoding, Unlabelled
from trepan.extraction.labelling import Labeller
from trepan.extraction.neighbour_sampler import NeighbourSampler
from trepan.extraction.randomness import Purpose, generator
from trepan.extraction.rows import Block
from trepan.extraction.settings import Settings
from trepan.tree.columns import Kind

POOL_PER_MIN_SAMPLE = 20
LARGEST_POOL = 200_000
REAL_SHARE = 0.5
_SHARE_OF_BUDGET = 0.8
"""The rest of a budget is left for topping up."""


@dataclass(frozen=True, eq=False)
class Pool:
    block: Block
    sampler: NeighbourSampler


def draw_pool(real_labels: Indices, settings: Settings, labeller: Labeller) -> Pool:
    encoding = labeller.encoding
    real_count = encoding.real_count
    sampler = NeighbourSampler(encoding, labeller.progress)
    rng = generator(settings, Purpose.POOL)
    affordable = int(_SHARE_OF_BUDGET * labeller.ledger.rows_left)
    count = min(POOL_PER_MIN_SAMPLE * settings.min_sample, LARGEST_POOL, affordable)
    # Every real row is a parent equally often, which leaves less to chance than drawing them.
    made_up = sampler.draw(np.resize(rng.permutation(real_count), count), rng)
    labels = np.concatenate([real_labels, labeller.made_up_labels(made_up)])
    rows = Unlabelled.joined([Unlabelled(encoding.real, np.arange(real_count)), made_up])
    is_real = np.arange(len(rows)) < real_count
    weights: Floats = np.where(is_real, _real_row_weight(real_count, count), 1.0)
    bins = Bins(encoding, testable_columns(encoding))
    return Pool(Block.of(bins, rows, labels, is_real, weights), sampler)


def testable_columns(encoding: Encoding) -> list[int]:
    return [
        at
        for at, levels in enumerate(encoding.levels)
        if levels.column.kind is not Kind.IGNORED and len(levels.counts) > 1
    ]


def _real_row_weight(real_count: int, made_up_count: int) -> float:
    """Real rows are the better guide, but only many of them can outweigh their own noise."""
    together = REAL_SHARE * real_count / (real_count + 1500) * made_up_count
    return max(1.0, round(16 * together / real_count) / 16)
