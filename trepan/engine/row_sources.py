"""Row sources: where the rows behind a node come from, real or made up."""

from dataclasses import replace
from typing import Any

import numpy as np

from trepan.engine.arrays import Floats, Indices
from trepan.engine.encoding import UnlabelledRows
from trepan.engine.labeller import Labeller
from trepan.engine.marginal_sampler import Distribution, MarginalSampler
from trepan.engine.neighbour_sampler import NeighbourSampler
from trepan.engine.randomness import Purpose, generator
from trepan.engine.rows import Leaf, RowBlock
from trepan.engine.search import Search, condition_price, detail_price
from trepan.engine.settings import PUBLISHED_METHODS, Settings
from trepan.tree.nodes import Node

POOL_PER_MIN_SAMPLE = 20
LARGEST_POOL = 200_000
_NOISE_ALLOWED = 1.0
"""In standard errors of a class's share of the real rows."""
_SHARE_OF_BUDGET = 0.8
"""The rest of a budget is left for topping up."""


class RowSource:
    """Gives the rows for a node. This one gives real rows alone, and its subclasses make up more.

    `block` holds the rows at the root.
    """

    makes_up_rows = False
    probes_columns = False
    """Whether growth checks that the model heeds a column that it tests (column_probes.py)."""
    tops_up_at_once = False
    """Whether a leaf gets its made-up rows when it is made, or only when its turn comes."""

    def __init__(self, real: RowBlock, settings: Settings, labeller: Labeller) -> None:
        self.block, self.settings = real, settings

    def distribution_at(self, leaf: Leaf, inherited: Any) -> Any:
        """Return the `distribution` of a new leaf, given its parent's. The root inherits None."""
        return None

    def draw(self, leaf: Leaf, count: int, rng: np.random.Generator) -> UnlabelledRows:
        """Return up to `count` made-up rows that arrive at a leaf."""
        return UnlabelledRows(self.block.ranks[:, :0], self.block.parents[:0])

    def weights_for(self, labels: Indices) -> Floats:
        """Return the weights of made-up rows that have these labels."""
        return np.ones(len(labels))

    def pool(self, labeller: Labeller) -> RowBlock:
        """Return the rows on which Polish reworks the whole tree."""
        return self.block

    def suited(self, search: Search, leaf: Leaf) -> Search:
        """Return the search for a leaf's test, with what these rows demand of it."""
        # Rows that topped the leaf up make every gain look larger than it is in the pool.
        inflation = float(leaf.rows.weights.sum() / (leaf.node.reach * self.block.weights.sum()))
        price = condition_price(self.block, self.settings.size_limit or 30)
        detail = detail_price(self.block, self.settings)
        detail = detail and detail * inflation
        return replace(search, price=price * inflation, replaces=True, detail_price=detail)

    def estimated_fidelity(self, grown: Node, shown: Node) -> float:
        """Return the share of rows like the table's on which a tree should agree."""
        return sum(leaf.reach * leaf.fidelity for leaf in grown.leaves)


class NeighbourRows(RowSource):
    """The usual source: a pool of the real rows and many made-up neighbours.

    The pool fills most leaves by itself.
    """

    makes_up_rows = probes_columns = True

    def __init__(self, real: RowBlock, settings: Settings, labeller: Labeller) -> None:
        self._sampler = NeighbourSampler(labeller.encoding, labeller.progress)
        rng = generator(settings, Purpose.POOL)
        affordable = int(_SHARE_OF_BUDGET * labeller.ledger.rows_left)
        wanted = round(POOL_PER_MIN_SAMPLE * settings.min_sample * real.objective.pool_share)
        count = min(wanted, LARGEST_POOL, affordable)
        # Every real row is a parent equally often, which leaves less to chance than drawing them.
        made_up = self._sampler.draw(np.resize(rng.permutation(len(real)), count), rng)
        labels = labeller.made_up_labels(made_up)
        self._strata = real.objective.strata
        self._class_weights = _class_weights(real.strata, self._strata(labels))
        weighted = replace(real, weights=real.weights * _real_row_weight(real, count))
        pool = weighted.rows.with_made_up(made_up, labels, self.weights_for(labels))
        super().__init__(pool.block, settings, labeller)

    def draw(self, leaf: Leaf, count: int, rng: np.random.Generator) -> UnlabelledRows:
        # The parents of the leaf's rows are the real rows in and near it.
        return self._sampler.draw_on_path(leaf.path, leaf.rows.parents, count, rng)

    def weights_for(self, labels: Indices) -> Floats:
        return np.append(self._class_weights, 1.0).take(self._strata(labels), mode="clip")


class MarginalRows(RowSource):
    """The published source: each node's rows are drawn column by column, independently."""

    tops_up_at_once = True

    def __init__(self, real: RowBlock, settings: Settings, labeller: Labeller) -> None:
        super().__init__(real, settings, labeller)
        self.makes_up_rows = settings.min_sample > 0
        self._sampler = MarginalSampler(
            labeller.encoding, settings.kde_bandwidth, settings.distribution_test_alpha
        )

    def distribution_at(self, leaf: Leaf, inherited: Distribution | None) -> Distribution:
        if inherited is None:
            return self._sampler.distribution_of(leaf.rows.parents)
        return self._sampler.distribution_at(leaf.path, leaf.rows.real.parents, inherited)

    def draw(self, leaf: Leaf, count: int, rng: np.random.Generator) -> UnlabelledRows:
        return self._sampler.draw_on_path(leaf.path, leaf.distribution, count, rng)

    def pool(self, labeller: Labeller) -> RowBlock:
        return NeighbourRows(self.block, self.settings, labeller).block

    def suited(self, search: Search, leaf: Leaf) -> Search:
        """As published, a column stands in one m-of-n test a path, and conditions have no price."""
        taken = (x.column for test in leaf.path if len(test.literals) > 1 for x in test.literals)
        return replace(search, single_only=frozenset(taken), guards_ratio=True)

    def estimated_fidelity(self, grown: Node, shown: Node) -> float:
        # Independent columns make rows too unlike real ones to estimate anything from.
        return shown.real_fidelity


def row_source_for(settings: Settings) -> type[RowSource]:
    """Return the kind of row source that a method uses."""
    if settings.method in PUBLISHED_METHODS:
        return MarginalRows
    return NeighbourRows if settings.min_sample else RowSource


def _class_weights(real_labels: Indices, labels: Indices) -> Floats:
    """Weights that bring the made-up rows' classes to within noise of the real rows' shares.

    A model that is sure of the rows it was trained on can put most made-up rows in a middle band.
    """
    real_count, classes = len(real_labels), labels.max(initial=real_labels.max()) + 1
    real = np.bincount(real_labels, minlength=classes) / real_count
    made_up = np.bincount(labels, minlength=classes) / max(1, len(labels))
    noise = _NOISE_ALLOWED * np.sqrt((real * (1 - real) + 1 / real_count) / real_count)
    wanted = made_up.clip(real - noise, real + noise)
    ratios = np.divide(wanted / wanted.sum(), made_up, out=np.ones(classes), where=made_up > 0)
    weights: Floats = np.rint(16 * ratios).clip(1, 256) / 16
    return weights


def _real_row_weight(real: RowBlock, made_up_count: int) -> float:
    """Real rows are the better guide, but only many of them can outweigh their own noise."""
    together = real.objective.real_share * len(real) / (len(real) + 1500) * made_up_count
    return max(1.0, round(16 * together / len(real)) / 16)
