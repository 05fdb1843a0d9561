"""Each parameter does what it says."""

import inspect

import numpy as np
import pandas as pd
import pytest

from tests.problems import METHODS, Recorder, mixed_model, mixed_table, normal_table, slanted
from trepan import Trepan, TrepanError
from trepan.engine.settings import PARAMETERS, settings_for


def grown(model=slanted, rows=None, **parameters):
    rows = normal_table() if rows is None else rows
    return Trepan(model, **{"min_sample": 200, "random_state": 0, **parameters}).fit(rows)


def nearly_one_class(rows):
    return rows["x0"] > 1.9


def test_the_estimator_offers_every_setting():
    offered = set(inspect.signature(Trepan).parameters)
    assert offered == {"oracle", "categorical_features", *PARAMETERS}


@pytest.mark.parametrize(
    ("method", "values"),
    [
        ("paper", (15, 1000, "gain_ratio", 1, None, 0.05, 0.05, 0, False)),
        ("thesis", (31, 10_000, "gain", 2, 0.05, 0.05, 0.01, 0.1, False)),
    ],
)
def test_a_parameter_left_unset_takes_the_published_value(method, values):
    names = "max_internal_nodes min_sample criterion beam_width split_significance epsilon delta"
    settings = settings_for(method, min_sample=None)
    names = [*names.split(), "validation_fraction", "polish"]
    assert tuple(getattr(settings, name) for name in names) == values


@pytest.mark.parametrize("bad", [-1, float("nan"), float("inf"), "some", [1]])
@pytest.mark.parametrize("name", [*PARAMETERS, "categorical_features"])
def test_a_bad_parameter_raises_an_error_that_names_it(name, bad):
    if (name, bad) == ("categorical_features", [1]):
        bad = [99]
    with pytest.raises(TrepanError, match=f"^{name} "):
        grown(**{name: bad})


def test_an_oracle_that_cannot_predict_is_refused():
    with pytest.raises(TrepanError, match="oracle must have a predict method"):
        grown("model.joblib")


@pytest.mark.parametrize("method", METHODS)
def test_the_size_limits_are_reached_and_not_passed(method):
    assert grown(method=method, max_feature_references=7).n_feature_references_ in (5, 6, 7)
    assert grown(method=method, max_internal_nodes=2).n_internal_nodes_ in (1, 2)
    tree = grown(method=method, max_literals=2, max_internal_nodes=6)
    assert max(len(test.conditions) for test in tree.root_.tests) == 2


@pytest.mark.parametrize("named", [["code"], [0], [True, False]])
def test_categorical_features_makes_categories_of_numbers(named):
    rows = pd.DataFrame({"code": np.arange(200) % 5, "other": np.arange(200)})
    assert grown(lambda rows: rows["code"] % 2, rows).n_feature_references_ == 2
    tree = grown(lambda rows: rows["code"] % 2, rows, categorical_features=named)
    assert (tree.n_feature_references_, tree.fidelity(rows)) == (1, 1)
    assert tree.root_.split.test.conditions[0].value in ((1, 3), (0, 2, 4))


@pytest.mark.parametrize("method", METHODS)
def test_min_sample_rows_stand_behind_every_split(method):
    tree = grown(method=method, min_sample=600, max_internal_nodes=6, polish=False)
    assert all(n.real_rows + n.made_up_rows >= 600 for n in tree.root_.walk() if n.split)
    assert grown(method=method, min_sample=0).n_generated_instances_ == 0


def test_the_interval_rule_tolerates_epsilon_and_the_strict_rule_does_not():
    def leaves(**parameters):
        return grown(nearly_one_class, method="paper", **parameters).n_leaves_

    assert leaves(stopping_rule="interval", epsilon=0.2) == 1
    assert leaves(stopping_rule="interval", epsilon=0.01) > 1
    assert leaves(stopping_rule="strict", epsilon=0.2) > 1


def test_a_smaller_delta_wants_more_evidence_before_stopping():
    common = {"method": "paper", "epsilon": 0.08, "min_sample": 0}
    assert grown(nearly_one_class, delta=0.2, **common).n_leaves_ == 1
    assert grown(nearly_one_class, delta=1e-6, **common).n_leaves_ == 2


def test_gain_ratio_favours_a_test_that_splits_off_few_rows():
    # "rare" gains 0.11 bits at a ratio of 0.23, and "rough" gains 0.19 at a ratio of 0.19.
    at = np.arange(400)
    rows = pd.DataFrame({"rare": at < 40, "rough": (at < 200) ^ (at % 4 == 0)})
    rows["truth"] = pd.to_datetime(at // 200, unit="D")  # A date is never tested.

    def first_column(criterion):
        tree = grown(
            lambda rows: rows["truth"].dt.day,
            rows,
            criterion=criterion,
            min_sample=0,
            max_feature_references=1,
            polish=False,
        )
        return tree.root_.split.test.conditions[0].column

    assert (first_column("gain"), first_column("gain_ratio")) == ("rough", "rare")


def test_a_wider_beam_finds_better_tests():
    def fidelity(width, seed):
        rows = normal_table(columns=6, seed=seed)
        common = {"method": "paper", "criterion": "gain", "max_internal_nodes": 1, "min_sample": 0}
        return grown(lambda r: r.sum(axis=1) > 0, rows, beam_width=width, **common).fidelity(rows)

    assert sum(fidelity(8, seed) - fidelity(1, seed) for seed in range(5)) > 0


def test_a_stricter_significance_gives_shorter_tests():
    def size(level):
        common = {"method": "paper", "criterion": "gain", "max_internal_nodes": 1}
        rows = normal_table(columns=8)
        tree = grown(lambda r: r.sum(axis=1) > 0, rows, split_significance=level, **common)
        return tree.n_feature_references_

    assert size(1e-12) < size(1)


def test_a_local_distribution_keeps_the_link_between_columns():
    rows = normal_table(columns=1).assign(twin=lambda rows: rows["x0"] + 0.01)

    def link(alpha):
        model = Recorder(lambda rows: rows["x0"] > 0)
        common = {"method": "paper", "max_literals": 1, "min_sample": 2000}
        grown(model, rows, distribution_test_alpha=alpha, **common)
        return model.rows.tail(1500).corr().loc["x0", "twin"]

    assert abs(link(0)) < 0.1 < 0.4 < link(0.1)


def test_the_bandwidth_sets_how_far_made_up_numbers_stray():
    rows = pd.DataFrame({"x": [-100.5, *[0.5] * 200, 100.5, *np.linspace(-1, 2, 198)]})

    def stray(bandwidth):
        model = Recorder(lambda rows: rows["x"] > 200)
        grown(model, rows, method="paper", kde_bandwidth=bandwidth, min_sample=4000)
        return (model.rows["x"].tail(3000) - 0.5).abs().median() / 0.6745

    assert stray(20.0) == pytest.approx(20, rel=0.1)
    assert stray("craven") == pytest.approx(201 / 400**0.5, rel=0.1)
    assert stray("scott") == pytest.approx(1.06 * rows["x"].std() * 400**-0.2, rel=0.15)
    assert stray("silverman") < 1


@pytest.mark.parametrize("method", METHODS)
def test_validation_rows_choose_the_smallest_of_the_most_faithful_trees(method):
    rows, validation = mixed_table(), mixed_table(40, seed=1)
    tree = Trepan(
        mixed_model, method=method, min_sample=200, prune=False, polish=False, random_state=0
    ).fit(rows, X_validation=validation)
    curve = tree.validation_fidelity_curve_
    assert len(curve) == len(tree.expansion_order_) + 1
    assert tree.n_internal_nodes_ == np.argmax(curve)
    assert tree.fidelity(validation) == max(curve)


def test_validation_fraction_sets_rows_aside():
    assert grown(validation_fraction=0.2).root_.real_rows == 240
    assert grown(validation_fraction=0).validation_fidelity_curve_ == []


def test_pruning_changes_the_size_and_no_answer():
    whole, pruned = (grown(method="thesis", validation_fraction=0, prune=p) for p in (False, True))
    rows = normal_table(2000, seed=1)
    assert (whole.predict(rows) == pruned.predict(rows)).all()
    assert whole.n_pruned_nodes_ == 0
    assert 0 < pruned.n_pruned_nodes_ == whole.n_internal_nodes_ - pruned.n_internal_nodes_


def test_polish_makes_the_tree_more_faithful():
    unseen = normal_table(5000, seed=1)
    assert grown(polish=True).fidelity(unseen) > grown(polish=False).fidelity(unseen)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("budget", [10, 299, 1000])
def test_the_budget_of_queries_is_never_passed(method, budget):
    model = Recorder(slanted)
    tree = grown(model, method=method, max_queries=budget, polish=True)
    assert tree.n_oracle_queries_ == len(model.rows) <= budget


@pytest.mark.parametrize("seeded", [int, np.random.default_rng, np.random.RandomState])
def test_the_seed_decides_the_tree(seeded):
    one, again, other = (
        grown(random_state=seeded(seed), max_feature_references=6).root_ for seed in (1, 1, 2)
    )
    assert one == again != other
