"""The engine runs with an oracle, a row source and an objective that it has never seen."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from tests.problems import Recorder, columns_tested, normal_table
from trepan.engine import run
from trepan.engine.encoding import UnlabelledRows
from trepan.engine.number_objective import SquaredError
from trepan.engine.objective import ClassObjective
from trepan.engine.oracle import Oracle
from trepan.engine.row_keys import cell_keys, row_keys
from trepan.engine.row_sources import RowSource
from trepan.engine.settings import settings_for
from trepan.engine.steering.editing import edited
from trepan.frames import columns_of
from trepan.tree.edits import CutBack
from trepan.tree.routing import predict

ROWS = normal_table(400)


def last_state(oracle, settings, **seams):
    first = run.start(oracle, ROWS, columns_of(ROWS, set()), settings, **seams)
    return list(run.steps(first, oracle))[-1]


def corner(rows):
    return ((rows["x0"] > 0) & (rows["x1"] > 0)).to_numpy()


class RecordedAnswers:
    """A column of answers. It fails on any row that is not in the table."""

    queries = 0

    def __init__(self, rows, answers):
        codes, classes = pd.factorize(answers)
        self.classes = classes.tolist()
        keys = row_keys((cell_keys(cells) for _, cells in rows.items()), len(rows))
        self._codes = dict(zip(keys.tolist(), codes, strict=True))

    def codes(self, keys, rows_at, progress):
        return np.array([self._codes[key] for key in keys.tolist()], np.intp)


class Difference:
    """Whether two models disagree."""

    classes = (False, True)

    def __init__(self, *models):
        self._oracles = [Oracle(Recorder(model)) for model in models]

    @property
    def queries(self):
        return sum(oracle.queries for oracle in self._oracles)

    def codes(self, keys, rows_at, progress):
        codes = [oracle.codes(keys, rows_at, progress) for oracle in self._oracles]
        one, other = (np.take(o.classes, c) for o, c in zip(self._oracles, codes, strict=True))
        return (one != other).astype(np.intp)


@pytest.mark.parametrize(
    ("settings", "row_source"),
    [({"min_sample": 0}, None), ({"validation_fraction": 0.1}, RowSource)],
)
def test_recorded_answers_grow_a_tree_from_real_rows_alone(settings, row_source):
    answers = RecordedAnswers(ROWS, corner(ROWS))
    state = last_state(answers, settings_for(**settings), row_source=row_source)
    assert np.mean(predict(state.snapshot.tree, ROWS) == corner(ROWS)) > 0.99
    assert state.snapshot.queries == state.growth.ledger.made_up_rows == 0
    assert edited(state, CutBack(1), answers).snapshot.size == 0


def test_the_difference_of_two_models_is_explained_by_where_they_differ():
    difference = Difference(lambda r: r["x2"] > 0, lambda r: (r["x2"] > 0) ^ corner(r))
    state = last_state(difference, settings_for(min_sample=100, max_feature_references=4))
    assert columns_tested(state.snapshot.tree.root) == {"x0", "x1"}
    assert (predict(state.snapshot.tree, ROWS) == corner(ROWS)).all()


class UniformRows(RowSource):
    """Every real value of a column is as likely as any other."""

    makes_up_rows = tops_up_at_once = True

    def draw(self, leaf, count, rng):
        encoding = self.block.bins.encoding
        ranks = [rng.integers(each.missing, size=count, dtype="u2") for each in encoding.levels]
        drawn = UnlabelledRows(np.stack(ranks), np.zeros(count, np.intp))
        return encoding.passing(leaf.path, drawn)


def test_another_row_source_supplies_the_made_up_rows():
    model, settings = Recorder(corner), settings_for(min_sample=1000, polish=False)
    state = last_state(Oracle(model), settings, row_source=UniformRows)
    assert state.snapshot.tree.root.made_up_rows == 1000 - len(ROWS)
    assert len(model.rows) == len(ROWS) + state.growth.ledger.made_up_rows
    assert (predict(state.snapshot.tree, ROWS) == corner(ROWS)).all()


class Grades(ClassObjective):
    """Classes that lie on a scale: a leaf gives the one nearest to their mean."""

    def criterion(self, labels, weights, name):
        return SquaredError(labels.astype(float), weights)

    def answer(self, labels, weights, on_a_tie):
        return round(np.average(labels, weights=weights))


def test_another_objective_chooses_the_split_and_the_answers():
    def grade(rows):
        return (6 * (rows["x0"] > 1) + (rows["x1"] > 0) + (rows["x2"] > 1)).to_numpy()

    settings = settings_for(min_sample=0, max_feature_references=1, polish=False)
    usual = last_state(Oracle(Recorder(grade)), settings).snapshot.tree
    tree = last_state(Oracle(Recorder(grade)), settings, objective=Grades()).snapshot.tree
    places = np.searchsorted(tree.classes, grade(ROWS))
    expected = DecisionTreeRegressor(max_depth=1).fit(ROWS, places).predict(ROWS)
    assert (columns_tested(usual.root), columns_tested(tree.root)) == ({"x1"}, {"x0"})
    assert (np.searchsorted(tree.classes, predict(tree, ROWS)) == np.rint(expected)).all()
