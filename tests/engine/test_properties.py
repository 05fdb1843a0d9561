"""What holds for every run, on seeded random tables and models."""

import itertools

import numpy as np
import pandas as pd
import pytest

from tests.problems import METHODS, Recorder, first_state, mixed_table, states_of
from trepan.engine import run
from trepan.engine.encoding import RankTest
from trepan.engine.objective import CRITERIA
from trepan.engine.scorer import Scorer
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison
from trepan.tree.routing import leaf_ids, predict
from trepan.tree.snapshots import Event

SEEDS = range(4)


def random_model(seed):
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((6, 2 + seed % 3))

    def model(rows):
        inputs = [
            rows["age"] / 18 - 2.7,
            rows["income"].fillna(0) / 12_000 - 2,
            2 * (rows["home"] == "owned") - 1,
            rows["home"].isna(),
            2 * rows["insured"] - 1,
            rows["debts"] - 0.5,
        ]
        return (np.column_stack(inputs).astype(float) @ weights).argmax(axis=1)

    return model


@pytest.fixture(scope="module", params=itertools.product(METHODS, SEEDS), ids=str)
def a_run(request):
    method, seed = request.param
    rows = mixed_table(200, seed)
    settings = {"max_feature_references": 6 + 5 * seed, "validation_fraction": 0, "polish": True}
    return rows, states_of(random_model(seed), rows, method=method, random_state=seed, **settings)


def test_leaf_reaches_sum_to_one(a_run):
    for state in a_run[1]:
        assert sum(leaf.reach for leaf in state.snapshot.tree.root.leaves) == pytest.approx(1)


def test_the_size_limit_is_never_passed(a_run):
    states = a_run[1]
    assert (
        0 < max(s.snapshot.size for s in states) <= states[0].setup.settings.max_feature_references
    )


def test_a_printed_threshold_routes_every_real_row_as_the_stored_one_does(a_run):
    rows, states = a_run
    for state in states[-2:]:
        tree = state.snapshot.tree
        arrived = leaf_ids(tree, rows)
        assert all(leaf.real_rows == (arrived == leaf.id).sum() for leaf in tree.root.leaves)
        for condition in (c for test in tree.root.tests for c in test.conditions):
            if condition.comparison in (Comparison.AT_MOST, Comparison.ABOVE):
                assert float(str(condition).split()[2].replace(",", "")) == condition.value


def test_no_shown_split_has_two_leaves_of_one_class(a_run):
    for node in (node for state in a_run[1] for node in state.snapshot.tree.root.walk()):
        if node.split and not any(child.split for child in node.children):
            assert node.split.yes.label != node.split.no.label


def test_nodes_keep_their_ids_while_the_tree_grows(a_run):
    grown = [state.growth.root for state in a_run[1] if state.snapshot.event is not Event.POLISH]
    tests = [{node.id: node.split.test for node in root.walk() if node.split} for root in grown]
    assert all(before.items() <= after.items() for before, after in itertools.pairwise(tests))


def test_no_column_stands_in_two_published_m_of_n_tests_on_a_path():
    [*_, last] = states_of(random_model(1), mixed_table(), method="paper", prune=False)

    def check(node, taken):
        if node.split:
            conditions = node.split.test.conditions
            own = {condition.column for condition in conditions if len(conditions) > 1}
            assert not own & taken
            for child in node.children:
                check(child, taken | own)

    assert any(len(test.conditions) > 1 for test in last.growth.root.tests)
    check(last.growth.root, set())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", METHODS)
def test_every_made_up_row_satisfies_its_nodes_path(method, seed):
    """Judged on the rows as the model gets them, by the tree's readable conditions."""
    settings = {"prune": False, "polish": False, "validation_fraction": 0, "random_state": seed}
    states = states_of(random_model(seed), mixed_table(200, seed), method=method, **settings)
    checked = 0
    for state in states[1:8]:
        source, encoding = state.setup.source, state.setup.encoding
        for leaf in state.growth.waiting:
            rng = np.random.default_rng(seed)
            drawn = source.draw(leaf, 50, rng)
            assert (leaf_ids(state.snapshot.tree, encoding.frame(drawn)) == leaf.node.id).all()
            checked += len(drawn)
    assert checked >= 100


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_histogram_score_equals_a_brute_force_score(seed, criterion):
    state, _ = first_state(random_model(seed), mixed_table(100, seed), min_sample=20)
    rows, rng = state.setup.source.block.rows, np.random.default_rng(seed)
    bins = rows.block.bins
    offers = [bins.literal(offer) for offer in range(2 * bins.candidate_count)]
    literals = tuple(offers[at] for at in rng.choice(len(offers), seed, replace=False))
    scorer = Scorer(rows, rows.block.objective.criterion(rows.labels, rows.weights, criterion))

    def spread(groups, weights):
        shares = np.bincount(groups, weights)
        return -sum(share * np.log(share / shares.sum()) for share in shares if share)

    def brute_force(test):
        passed, labels, weights = rows.passes(test), rows.labels, rows.weights
        left = sum(spread(labels[side], weights[side]) for side in (passed, ~passed))
        if criterion == "gain":
            return left
        ratio = (spread(labels, weights) - left) / (spread(passed, weights) or np.inf)
        return -ratio * weights.sum() * np.log(2)

    for m in range(1, len(literals) + 2):
        costs = scorer.offers(m, scorer.met(literals), ()).costs
        expected = [brute_force(RankTest(m, (*literals, offer))) for offer in offers]
        assert costs == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_polish_never_makes_a_tree_larger_or_worse_on_its_own_rows(seed):
    model = random_model(seed)
    state, oracle = first_state(model, mixed_table(200, seed), polish=False, random_state=seed)
    pool, encoding = state.setup.source.block, state.setup.encoding
    rows = pd.DataFrame(
        {
            levels.column.name: levels.cells.take(ranks).reset_index(drop=True)
            for levels, ranks in zip(encoding.levels, pool.ranks, strict=True)
        }
    )

    def agreement(state):
        return pool.weights @ (predict(state.snapshot.tree, rows) == model(rows))

    for before in list(run.steps(state, oracle))[::4]:
        after = run.polish(before, oracle)
        assert after.snapshot.size <= before.snapshot.size
        assert agreement(after) >= agreement(before)


@pytest.mark.parametrize("method", METHODS)
def test_made_up_rows_could_occur(method):
    rows = mixed_table().assign(ticket=np.arange(400) * 7)
    rows.loc[::9, "age"] = -999
    columns = [
        Column("age", Kind.NUMBER, special_values=(-999,)),
        *(Column(name, Kind.NUMBER) for name in ("income", "debts")),
        *(Column(name, Kind.CATEGORY) for name in ("home", "insured")),
        Column("ticket", Kind.IGNORED),
    ]
    model = Recorder(lambda rows: (rows["age"] == -999) | (rows["ticket"] > 2000))
    [*_, last] = states_of(model, rows, columns, method=method, min_sample=500)
    asked = model.rows
    assert len(asked) > len(rows)
    assert (asked["age"].between(18, 79) | (asked["age"] == -999)).all()
    assert asked["income"].dropna().between(rows["income"].min(), rows["income"].max()).all()
    assert (asked["debts"] % 1 == 0).all()
    assert set(asked["home"].dropna()) == {"owned", "rented", "other"}
    assert set(asked["ticket"]) <= set(rows["ticket"])
    conditions = [str(c) for test in last.snapshot.tree.root.tests for c in test.conditions]
    assert {"age is -999", "age is not -999"} & set(conditions)
    assert not any("ticket" in condition for condition in conditions)
