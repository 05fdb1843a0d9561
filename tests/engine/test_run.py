import itertools

import numpy as np
import pandas as pd
import pytest

from tests.problems import (
    EVERY_METHOD,
    METHODS,
    Recorder,
    first_state,
    normal_table,
    slanted,
    states_of,
)
from trepan.engine import run
from trepan.engine.objective import rows_to_be_sure
from trepan.engine.run import MOST_REAL_ROWS
from trepan.engine.settings import settings_for
from trepan.progress import Cancelled
from trepan.tree.routing import leaf_ids
from trepan.tree.snapshots import Event

SMALL = {"max_feature_references": 10}


def last_tree(state, oracle):
    return list(run.steps(state, oracle))[-1].snapshot.tree


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_an_earlier_state_grows_into_the_same_tree_and_asks_nothing_new(method):
    state, oracle = first_state(slanted, normal_table(), method=method, **SMALL)
    states = list(run.steps(state, oracle))
    asked = oracle.queries
    assert last_tree(states[1], oracle) == states[-1].snapshot.tree
    assert oracle.queries == asked


@pytest.mark.parametrize("method", METHODS)
def test_steps_that_were_cancelled_leave_no_trace(method):
    state, oracle = first_state(slanted, normal_table(), method=method, **SMALL)
    expected, cancelled = (
        last_tree(*first_state(slanted, normal_table(), method=method, **SMALL)),
        0,
    )
    while not state.snapshot.finished:
        calls = itertools.count()

        def impatient(activity, share_done, calls=calls):
            if next(calls) == 1:
                raise Cancelled

        try:
            run.advance(state, oracle, impatient)
        except Cancelled:
            cancelled += 1
        state = run.advance(state, oracle)
    assert cancelled
    assert state.snapshot.tree == expected


def test_a_run_goes_on_after_its_model_has_failed():
    model = Recorder(slanted)
    state, oracle = first_state(model, normal_table(), method="paper", **SMALL)
    model.answer = lambda rows: 1 / 0
    with pytest.raises(ZeroDivisionError):
        last_tree(state, oracle)
    model.answer = slanted
    fresh = first_state(slanted, normal_table(), method="paper", **SMALL)
    assert last_tree(state, oracle) == last_tree(*fresh)


def test_the_leaf_with_the_most_to_put_right_is_split_first():
    states = states_of(slanted, normal_table(), method="thesis", validation_fraction=0)
    splits = [pair for pair in itertools.pairwise(states) if pair[1].snapshot.event is Event.SPLIT]
    assert len(splits) > 5
    for before, after in splits:
        stakes = {x.node.id: x.node.reach * (1 - x.node.fidelity) for x in before.growth.waiting}
        passed_over = [leaf.node.id for leaf in after.growth.waiting if leaf.node.id in stakes]
        assert all(stakes[after.growth.expansion_order[-1]] >= stakes[id_] for id_ in passed_over)


@pytest.mark.parametrize("method", METHODS)
def test_topping_up_does_not_inflate_reach(method):
    rows = normal_table(2000)
    [*_, last] = states_of(slanted, rows, method=method, min_sample=1000, polish=False)
    arrived = leaf_ids(last.snapshot.tree, rows)
    for leaf in last.snapshot.tree.root.leaves:
        assert leaf.reach == pytest.approx(np.mean(arrived == leaf.id), abs=0.06)


def test_the_strict_rule_wants_the_published_number_of_rows():
    assert rows_to_be_sure(settings_for(epsilon=0.05, delta=0.05)) == 52


def test_a_large_table_is_sampled():
    state, _ = first_state(slanted, normal_table(MOST_REAL_ROWS + 5000), min_sample=0)
    assert state.snapshot.real_rows == state.snapshot.queries == MOST_REAL_ROWS


def test_polish_is_the_last_step_of_a_recommended_run():
    events = [state.snapshot.event for state in states_of(slanted, normal_table(), **SMALL)]
    assert (events[0], set(events[1:-1]), events[-1]) == (Event.START, {Event.SPLIT}, Event.POLISH)


def test_made_up_rows_of_a_class_that_real_rows_rarely_get_do_not_take_over():
    rows = normal_table()
    known = pd.MultiIndex.from_frame(rows)

    def sure_only_of_known_rows(asked):
        sure = pd.MultiIndex.from_frame(asked).isin(known) | (asked["x3"] > 0.5)
        return np.where(sure, np.where(asked["x0"] > 0, "high", "low"), "middle")

    [*_, last] = states_of(sure_only_of_known_rows, rows, **SMALL)
    assert last.snapshot.real_rows_agreeing > 0.95 * len(rows)


def test_a_tree_that_is_worse_than_the_commonest_class_is_remarked_on():
    rows = normal_table(40, columns=1).assign(twin=lambda rows: rows["x0"])

    def model(asked):
        return (asked["x0"] != asked["twin"]) & (asked["x0"] > 0)

    [*_, last] = states_of(model, rows, method="paper", min_sample=1000, max_internal_nodes=1)
    assert "less often than the commonest class" in last.snapshot.remark


def test_few_real_rows_are_remarked_on():
    assert "only 6 real rows" in states_of(slanted, normal_table(6), **SMALL)[-1].snapshot.remark


def test_a_spent_budget_is_remarked_on():
    [*_, last] = states_of(slanted, normal_table(), method="paper", max_queries=320)
    assert "sent its 320 rows" in last.snapshot.remark
