"""Proofs about fitted scikit-learn models, held against the model's and the tree's own answers."""

import tracemalloc
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.network.readings import fitted, labels_of, mlp, prepared, table
from tests.network.small_networks import tree_along
from trepan import Trepan, TrepanError, open_model
from trepan.evaluation.shares import Share
from trepan.frames import columns_of
from trepan.models.targets import Bands, in_bands
from trepan.models.weights import Layer
from trepan.network.network import Activation, ColumnEffect, Network, Span, deciding_by
from trepan.network.prover import splitting, validity
from trepan.network.prover.clock import Clock, OutOfTime
from trepan.network.prover.regions import region_of
from trepan.network.proving import prove_leaf
from trepan.network.reading import read_network
from trepan.network.results import Outcome, SearchEnding, SearchLimits
from trepan.network.rule_search import narrower_rule, valid_rules
from trepan.progress import Cancelled
from trepan.tree.conditions import Comparison, Condition
from trepan.tree.routing import leaf_ids
from trepan.tree.rules import all_of

AN_HOUR = 3_600
ONE_RULE = SearchLimits(rules=1, seconds=AN_HOUR)
ABOVE, AT_MOST = Comparison.ABOVE, Comparison.AT_MOST


def leaf_with(conditions, rows, label="no"):
    return tree_along(all_of(conditions), (label,), label, tuple(columns_of(rows, set())))


def meet(conditions, rows):
    return leaf_ids(leaf_with(conditions, rows), rows) == 0


def proof_of(model, rows, label, *conditions, real=None, **options):
    tree, real = leaf_with(conditions, rows, label), rows.iloc[:0] if real is None else real
    options = {"predict": model.predict, "rows": real, "seconds": AN_HOUR} | options
    return prove_leaf(read_network(model, rows), tree, 0, **options)


def rising(numbers):
    """A model that says "yes" to the upper half."""
    rows, labels = pd.DataFrame({"x": numbers}), np.repeat(["no", "yes"], len(numbers) // 2)
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, labels), rows


def dead(rows, bias=0.0):
    """Every row has the same log-odds."""
    model = fitted(mlp(2, max_iter=1), rows, np.resize(["no", "yes"], len(rows)))
    model.coefs_ = [np.zeros_like(each, rows.dtypes.iloc[0]) for each in model.coefs_]
    model.intercepts_ = [
        np.full_like(each, bias, rows.dtypes.iloc[0]) for each in model.intercepts_
    ]
    return model


def assert_leaves_are_judged_rightly(model, rows):
    tree = Trepan(model, max_internal_nodes=3, min_sample=200, random_state=0).fit(rows)._tree
    network, many = read_network(model, rows, tree.columns), table(1, 5_000)
    given, arrived, outcomes = model.predict(many), leaf_ids(tree, many), set()
    for leaf in tree.root.leaves:
        label = tree.classes[leaf.label]
        proof = prove_leaf(
            network, tree, leaf.id, predict=model.predict, rows=rows.iloc[:0], seconds=AN_HOUR
        )
        outcomes.add(proof.outcome)
        if not (found := proof.counterexample):
            assert (given[arrived == leaf.id] == label).all()
            continue
        row = pd.DataFrame([dict(found.cells)]).fillna(np.nan).astype(rows.dtypes[network.columns])
        assert leaf_ids(tree, row)[0] == leaf.id
        assert model.predict(row[rows.columns])[0] == found.given != label
        assert not (row["income"].lt(1_000) | row["income"].gt(90_000)).any()
        assert abs(row["<15.75"][0]) <= 3
    assert Outcome.REFUTED in outcomes

    label = network.classes[0]
    search = valid_rules(network, label, rows=rows, held_back=many, limits=ONE_RULE)
    (rule,) = search.rules
    met = meet(rule.conditions, many)
    assert (given[met] == label).all()
    assert rule.coverage == search.coverage == Share(met.sum(), (given == label).sum())


@pytest.mark.parametrize("last", [LogisticRegression(), mlp(4, activation="tanh", alpha=3)])
def test_a_grown_trees_leaves_are_judged_as_the_pipeline_answers(last):
    labels = labels_of(table(), ("a", "b", "c"))
    model = fitted(make_pipeline(prepared(), last), labels=labels)
    assert_leaves_are_judged_rightly(model, table())


def test_and_so_are_the_bands_of_a_model_in_a_file(tmp_path):
    joblib.dump(fitted(make_pipeline(prepared(), LogisticRegression())), tmp_path / "m.joblib")
    with open_model(tmp_path / "m.joblib", table(), trusted=True) as model:
        assert_leaves_are_judged_rightly(in_bands(model, Bands("no", (0.2, 0.7))), table())


@pytest.mark.parametrize("scale", [1e-20, 0.37, 1e6, 1e17, 1e20, 1e140])
def test_a_threshold_keeps_its_two_sides_apart_at_any_scale(scale):
    model, rows = rising(np.arange(1, 11) * scale)
    high, top = Condition("x", ABOVE, 7 * scale), rows["x"].max()
    assert proof_of(model, rows, "yes", high).outcome is Outcome.PROVED
    assert 7 * scale < dict(proof_of(model, rows, "no", high).counterexample.cells)["x"] <= top
    assert proof_of(model, rows, "no", Condition("x", ABOVE, top)).outcome is Outcome.PROVED
    lowest = proof_of(model, rows, "yes", Condition("x", AT_MOST, scale))
    assert lowest.counterexample.cells == (("x", scale),)


def test_a_made_up_row_stays_within_a_range_whose_ends_no_float_holds():
    model, rows = rising(1_700_000_000_000_000_001 + np.arange(10) * 10**16)
    assert proof_of(model, rows, "yes").counterexample.cells == (("x", rows["x"][0].item()),)


def test_the_model_is_asked_about_an_empty_cell_as_the_table_holds_it():
    rows = pd.DataFrame({"x": pd.Series(["a", "b", "b", None] * 9, dtype=object)})
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(rows, rows["x"].isna())
    found = proof_of(model, rows, False).counterexample
    assert (found.cells, found.given) == ((("x", None),), True)


@pytest.mark.parametrize(
    "cells", [pd.date_range("2020-01-01", periods=3), pd.cut([1, 2, 3], 3)], ids=["date", "band"]
)
def test_a_rule_can_name_any_kind_of_category(cells):
    rows = pd.DataFrame({"x": cells.repeat(9)})
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(rows, rows["x"] == cells[1])
    found = valid_rules(read_network(model, rows), True, rows=rows, held_back=rows, limits=ONE_RULE)
    assert found.rules[0].conditions == (Condition("x", Comparison.IS, cells[1]),)
    assert found.coverage == Share(9, 9)


@pytest.mark.parametrize("stray", [11, 0, 2.5])
def test_rows_outside_the_ranges_neither_refute_a_rule_nor_count_as_covered(stray):
    model, rows = rising(np.arange(1, 11))
    others = pd.DataFrame({"x": [1, 9, stray]})
    with pytest.raises(TrepanError, match=f'"x" holds {stray}, which is outside the ranges'):
        proof_of(model, rows, "no", real=others)
    network, tree = read_network(model, rows), leaf_with([], rows)
    with pytest.raises(TrepanError, match="outside the ranges"):
        narrower_rule(network, tree, 0, rows=rows, held_back=others, seconds=AN_HOUR)


def test_a_margin_that_the_models_probability_rounds_away_proves_nothing():
    rows = pd.DataFrame({"x": np.arange(6, dtype=np.float32)})
    model = dead(rows, 1e-8)
    assert set(model.predict(rows)) == {"no"}
    assert proof_of(model, rows, "yes").outcome is Outcome.REFUTED
    assert proof_of(model, rows, "no").outcome is Outcome.PROVED


def test_a_search_owns_up_to_ties_and_counts_their_rows():
    rows = pd.DataFrame({"x": np.arange(6) / 7})
    network = read_network(dead(rows), rows)
    found = valid_rules(network, "no", rows=rows, held_back=rows, limits=ONE_RULE)
    assert (found.rules, found.coverage, found.undecided) == ((), Share(0, 6), 1)


def test_rounding_in_a_unit_that_does_not_count_proves_nothing():
    random = np.random.default_rng(0)
    for _ in range(30):
        slopes = random.normal(size=(3, 2)) * 1e12
        inputs = tuple(
            ColumnEffect(name, (), np.zeros((0, 2)), Span(0.1, 0.1, False, slope / 3, slope))
            for name, slope in zip("xyz", slopes, strict=True)
        )
        output = Layer(np.zeros((2, 1)), np.full(1, -1e-12))
        network = Network(inputs, np.ones(2), (output,), Activation.RELU, deciding_by(1), (0, 1))
        assert not validity.proves(region_of(network, 1, ()), Clock(AN_HOUR))


def tied_region():
    rows = pd.DataFrame(np.random.default_rng(0).random((6, 3)), columns=list("xyz"))
    return region_of(read_network(dead(rows), rows), "no", ())


def test_boxes_without_room_are_given_up_and_not_taken_as_proved(monkeypatch):
    monkeypatch.setattr(splitting, "_MOST_WAITING_PIECES", -1)
    parts = splitting.BranchAndBound(tied_region(), lambda _: False)
    parts.go_on(Clock(AN_HOUR))
    assert (parts.is_proved, parts.share_proved) == (False, 0)


def test_nor_are_those_in_hand_when_the_time_runs_out():
    def run_out(_):
        raise OutOfTime

    parts = splitting.BranchAndBound(tied_region(), run_out)
    with pytest.raises(OutOfTime):
        parts.go_on(Clock(AN_HOUR))
    assert (parts.is_proved, parts.share_proved) == (False, 0)


def test_cancel_is_heeded_between_any_two_questions_to_the_model():
    rows, events = pd.DataFrame({"x": np.arange(16.0)}), []
    model = dead(rows)

    def predict(row):
        events.append("ask")
        return model.predict(row)

    proof_of(model, rows, "no", predict=predict, progress=lambda *_: events.append("tick"))
    assert events.count("ask") >= 16
    assert "askask" not in "".join(events)


def test_many_rows_and_many_units_do_not_fill_the_memory_before_cancel_is_heeded():
    model, rows = rising(np.arange(10) / 7)
    network, units = read_network(model, rows), 2_000
    span = replace(network.inputs[0].span, offset=np.zeros(units), slope=np.ones(units))
    inputs = (ColumnEffect("x", (), np.zeros((0, units)), span),)
    later = (Layer(np.ones((units, 1)), np.zeros(1)),)
    network = replace(network, inputs=inputs, biases=np.zeros(units), later=later)
    many, calls = pd.concat([rows] * 5_000), iter(range(2))

    def progress(*_):
        if next(calls):
            raise Cancelled

    tracemalloc.start()
    with pytest.raises(Cancelled):
        valid_rules(network, "yes", rows=many, held_back=many, limits=ONE_RULE, progress=progress)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_a_class_without_rows_has_no_rules_and_no_coverage():
    model, rows = rising(np.arange(10) / 7)
    network, low = read_network(model, rows), rows.iloc[:3]
    found = valid_rules(network, "yes", rows=low, held_back=low.iloc[:0], limits=ONE_RULE)
    assert (found.rules, found.coverage, found.ending) == ((), Share(0, 0), SearchEnding.COMPLETE)
    rule = narrower_rule(network, leaf_with([], rows, "yes"), 0, rows=rows, held_back=low.iloc[:0])
    assert rule.coverage == Share(0, 0)
