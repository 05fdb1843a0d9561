import numpy as np
import pandas as pd
import pytest

from trepan.engine.oracle import Oracle
from trepan.engine.run import start
from trepan.engine.settings import settings_for
from trepan.evaluation.spread import NodeRows
from trepan.tree.columns import Column, Kind

RANDOM, COUNT = np.random.default_rng(0), 300
NUMBERS = {
    "few": RANDOM.integers(0, 5, COUNT),
    "skewed": RANDOM.lognormal(0, 3, COUNT),
    "tiny": RANDOM.normal(0, 1e-12, COUNT),
    "mostly nought": np.where(np.arange(COUNT) < 2, 99_999, 0),
    "constant": np.full(COUNT, 0.5),
    "endless": RANDOM.choice([-np.inf, 1.5, 2.5, np.inf, np.nan], COUNT),
}
ROWS = pd.DataFrame(NUMBERS | {"town": [f"town {n}" for n in RANDOM.geometric(0.2, COUNT)]})


class Model:
    def predict(self, rows):
        return rows["few"].to_numpy() * 2 + (rows["skewed"].to_numpy() > 1)


@pytest.fixture(scope="module")
def at_root():
    columns = [Column(name, Kind.NUMBER if name in NUMBERS else Kind.CATEGORY) for name in ROWS]
    return NodeRows(start(Oracle(Model()), ROWS, columns, settings_for()), 1)


@pytest.mark.parametrize("column", NUMBERS)
def test_every_row_is_counted_once_and_on_its_own_side_of_the_threshold(at_root, column):
    finite = ROWS[column][np.isfinite(ROWS[column])]
    threshold = float(finite.quantile(0.6, interpolation="lower"))
    spread = at_root.spread(column, [threshold])
    in_bins = np.array(spread.bins.counts).sum(axis=1)
    assert in_bins[: spread.bins.edges.index(threshold)].sum() == (finite <= threshold).sum()
    assert in_bins.sum() + sum(map(sum, spread.named.values())) == COUNT
    assert len(in_bins) <= 40


def test_rare_categories_and_classes_are_put_together_unless_they_are_wanted(at_root):
    towns = ROWS["town"].value_counts()
    spread = at_root.spread("town", wanted=[towns.index[-1]])
    assert [sum(counts) for counts in spread.named.values()] == [*towns[:6], towns.iloc[-1]]
    assert (spread.others[0], sum(spread.others[1])) == (len(towns) - 7, towns[6:-1].sum())
    rarest = np.sort(np.bincount(Model().predict(ROWS)))[:4].sum()
    assert sum(counts[-1] for counts in (*spread.named.values(), spread.others[1])) == rarest


def test_a_number_that_a_condition_names_has_a_bar_of_its_own(at_root):
    spread = at_root.spread("few", wanted=[3])
    assert {value: sum(rows) for value, rows in spread.named.items()} == {3: (ROWS.few == 3).sum()}
    assert np.sum(spread.bins.counts) == (ROWS.few != 3).sum()
    of_two = at_root.spread("mostly nought", wanted=[0])
    assert (of_two.bins, list(of_two.named)) == (None, [0, 99_999])
