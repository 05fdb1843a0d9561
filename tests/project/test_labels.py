"""The label and the outcome of interest that are proposed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from trepan import Study, TrepanError, open_project
from trepan.models.in_memory import estimator_of
from trepan.progress import unwatched
from trepan.study.inputs import Inputs
from trepan.study.model import checked
from trepan.study.table import table_in_memory

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"debt": RANDOM.normal(size=800), "age": RANDOM.normal(size=800)})
TRUTH = (ROWS.debt + RANDOM.normal(size=800) > 1) * 1
WORDS = TRUTH.map({0: "No", 1: "Yes"})
NOISE = RANDOM.integers(0, 2, 800)
MODEL = LogisticRegression().fit(ROWS, TRUTH)
ANSWERS, SCORES = MODEL.predict(ROWS), MODEL.predict_proba(ROWS)[:, 1]


def inputs(columns, model=None):
    table = table_in_memory(ROWS.assign(**columns), unwatched)
    loaded = model and checked("m", estimator_of(model, table.frame, None), table, None, unwatched)
    return Inputs(table, None, loaded)


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"v1": TRUTH, "v2": NOISE}, "v1"),
        ({"Defaulted": WORDS, "v2": NOISE}, "Defaulted"),
        ({"v1": pd.Categorical(WORDS.where(NOISE == 1), ["Yes", "Maybe", "No"])}, "v1"),
        ({"v1": TRUTH.astype("boolean").where(NOISE == 1), "v2": np.nan}, "v1"),
        ({"v1": TRUTH, "outcome": ANSWERS}, "v1"),
        ({"v1": TRUTH, "decision": (SCORES > 0.15) * 1}, "v1"),
        ({"v1": WORDS, "predictedDefault": ANSWERS, "score": SCORES}, "v1"),
        ({"prediction": ANSWERS}, None),
        ({"v1": SCORES, "id": np.arange(800), "v2": NOISE}, None),
        ({"sex": TRUTH}, None),
    ],
)
def test_with_a_model_it_is_the_column_that_goes_with_its_answers(columns, label):
    found = inputs(columns, MODEL)
    assert (found.label_proposal and found.label_proposal.column) == label
    assert [*found.outcomes] == [1, 0]


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"v1": SCORES + NOISE / 20, "v2": NOISE, "v3": WORDS}, "v1"),
        ({"v1": SCORES, "v2": LinearRegression().fit(ROWS, SCORES).predict(ROWS)}, "v1"),
        ({"v1": 1_000 * SCORES + NOISE, "v2": NOISE}, None),
    ],
)
def test_for_a_number_it_is_the_column_that_is_near_it(columns, label):
    found = inputs(columns, LinearRegression().fit(ROWS, SCORES))
    assert (found.label_proposal and found.label_proposal.column) == label
    assert not found.outcomes


def test_a_column_that_repeats_the_model_is_proposed_with_a_warning():
    assert "own answers" in inputs({"outcome": ANSWERS}, MODEL).label_proposal.reason
    assert "own answers" not in inputs({"outcome": TRUTH}, MODEL).label_proposal.reason


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"has_churned": WORDS, "v2": NOISE}, "has_churned"),
        ({"default": NOISE, "y": WORDS}, "y"),
        ({"v1": NOISE, "v2": WORDS, "id": np.arange(800)}, "v2"),
        ({"workclass": NOISE, "target": SCORES}, "target"),
        ({"churned": WORDS, "amount": SCORES}, "churned"),
        ({"v1": NOISE, "price": SCORES}, "price"),
        ({"price": SCORES, "v1": SCORES}, None),
    ],
)
def test_without_a_model_it_goes_by_name_place_and_number_of_values(columns, label):
    proposal = inputs(columns).label_proposal
    assert (proposal and proposal.column) == label


@pytest.mark.parametrize(
    ("values", "outcome"), [("YYYNN", "Y"), ("YYYYN", "N"), ("aabbc", "c"), ("aaabb", "b")]
)
def test_the_outcome_is_the_rare_class_or_a_yes_that_is_not_the_rule(values, outcome):
    assert next(iter(inputs({"y": [*values] * 160}).outcomes)) == outcome


def test_a_study_says_what_could_be_given_and_uses_none_of_it():
    study = Study(MODEL, ROWS.assign(defaulted=WORDS), max_feature_references=1).grow()
    assert study.summary().accuracy is None
    assert study.summary().notes[-1].endswith("give label='defaulted', outcome='Yes'.")


def test_the_outcome_and_the_leaves_go_by_the_labels_own_words(tmp_path):
    table = ROWS.assign(defaulted=WORDS)
    options = {"label": "defaulted", "max_feature_references": 1}
    Study(MODEL, table, outcome="No", **options).grow().save(tmp_path / "work.trepan")
    result = open_project(tmp_path / "work.trepan").result
    assert (result.rules.rated_class, set(result.tree.classes)) == (0, {0, 1})
    assert {row.title for row in result.rules.rows} == {"Defaulted: Yes", "Defaulted: No"}
    bands = Study(MODEL, table, cut_off=0.1, **options).grow().result.rules.rows
    assert {row.title for row in bands} == {"Defaulted: up to 10%", "Defaulted: above 10%"}
    with pytest.raises(TrepanError, match='Choose among "Yes" and "No"'):
        Study(MODEL, table, outcome="Maybe", **options)


def test_a_flag_of_0_and_1_reads_no_and_yes_except_in_code(tmp_path):
    options = {"label": "defaulted", "max_feature_references": 1, "outcome": "Yes"}
    study = Study(MODEL, ROWS.assign(defaulted=TRUTH), **options).grow()
    assert study.result.rules.rated_class == 1
    for ending, is_for_reading in ((".txt", True), (".dot", True), (".sql", False), (".py", False)):
        study.save(path := tmp_path / f"tree{ending}")
        assert ("Defaulted: Yes" in path.read_text(encoding="utf-8")) == is_for_reading


def test_words_that_seem_to_be_the_wrong_way_round_are_not_put_on_the_leaves():
    table = ROWS.assign(repaid=TRUTH.map({0: "Yes", 1: "No"}))
    result = Study(MODEL, table, label="repaid", max_feature_references=1).grow().result
    assert {row.title for row in result.rules.rows} == {"Repaid: 0", "Repaid: 1"}
