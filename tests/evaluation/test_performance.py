"""Performance and the groups' ratios, against independent calculations."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import binomtest, ks_2samp
from scipy.stats.contingency import relative_risk
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from trepan import Study, TrepanError, open_project
from trepan.evaluation.favourable import favourable_classes
from trepan.evaluation.performance import Ranking
from trepan.evaluation.shares import Share, ratio_of, share_text
from trepan.tree.routing import leaf_ids
from trepan_gui.app.arguments import parse

SMALL = {"max_feature_references": 2, "method": "plain"}
INPUTS = ["debt", "age"]


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    region = random.choice(["north", "south", "isle"], 800, p=[0.5, 0.45, 0.05])
    debt = random.normal(size=800) + (region == "south") - 4 * (region == "isle")
    rows = pd.DataFrame({"debt": debt, "age": random.normal(size=800), "region": region})
    return rows.assign(defaulted=(debt + random.normal(size=800) > 1.2).astype(int))


@pytest.fixture(scope="module")
def model(loans):
    return LogisticRegression().fit(loans[INPUTS], loans.defaulted)


def held_back(study):
    return study._inputs.table.held_back_rows()


def gini(observed, scores):
    return pytest.approx(2 * roc_auc_score(observed, scores) - 1, abs=1e-12)


@pytest.mark.parametrize("digits", [8, 1, 0, -3])
@pytest.mark.parametrize("shift", [1, -1, 50])
def test_gini_and_ks_are_those_of_the_libraries_with_ties_too(digits, shift):
    random = np.random.default_rng(1)
    observed = (random.random(300) < 0.3).astype(float)
    scores = np.round(shift * observed + random.normal(size=300), digits)
    found = Ranking(scores, observed)
    assert found.gini.value == gini(observed, scores)
    ks = ks_2samp(scores[observed == 1], scores[observed == 0], method="asymp").statistic
    assert found.ks.value == pytest.approx(ks, abs=1e-12)
    assert -1 <= found.gini.low <= found.gini.value + 1e-12 <= found.gini.high + 2e-12
    assert found.gini.low < 1
    taken, held = np.array(found.gains(300)).T
    area = np.sum(np.diff(taken) * (held[1:] + held[:-1]) / 2)
    if len(set(scores)) < 300:
        assert (2 * area - 1) / (1 - observed.mean()) == gini(observed, scores)


def test_the_intervals_hold_the_true_figures():
    random, observed = np.random.default_rng(2), np.repeat([1.0, 0.0], [40, 160])
    found = [Ranking(observed + random.normal(size=200), observed) for _ in range(400)]
    # Of two normal distributions, one standard deviation apart.
    assert 0.92 < np.mean([each.gini.low < 0.5205 < each.gini.high for each in found]) < 0.98
    assert np.mean([each.ks.low < 0.3829 < each.ks.high for each in found]) > 0.95


def test_a_classifier_and_its_tree_are_measured_and_kept(loans, model, tmp_path):
    study = Study(model, loans, label="defaulted", **SMALL).grow()
    found, rows, tree = study.performance(), held_back(study), study.result.tree
    scores = model.predict_proba(rows[INPUTS])[:, 1]
    assert found.model.gini.value == gini(rows.defaulted, scores)
    used = loans.drop(rows.index)
    rates = used.defaulted.groupby(leaf_ids(tree, used)).mean()
    assert found.tree.scores == pytest.approx(rates[leaf_ids(tree, rows)].to_numpy())
    assert "If the model was trained on these rows" in found.charts[0].source

    cut, low = found.at(0.2), rows.defaulted[scores <= 0.2]
    assert (cut.approved, *cut.below) == ("below", Share(len(low), 200), Share(low.sum(), len(low)))
    assert f"up to 20% for {share_text(cut.below.rows)}, which would be approved" in str(cut)
    other = study.performance("No")
    assert (other.approved, other.above.rows) == ("above", found.below.rows)
    assert "Among the declined" not in str(found.at(1))
    with pytest.raises(TrepanError, match="a probability, such as"):
        found.at(20)

    study.add_to_report(cut, study.groups("region")).save(tmp_path / "p.trepan")
    assert open_project(tmp_path / "p.trepan").project.presentation.charts[:4] == cut.charts


def test_of_two_models_the_first_is_measured_without_the_tree(loans, model):
    alone = Study(model, loans, label="defaulted")
    other = LogisticRegression(C=0.002).fit(loans[INPUTS], loans.defaulted)
    both = Study(model, loans, label="defaulted", against=other, **SMALL).grow()
    assert both.performance().charts == alone.performance().charts
    assert both.groups("region").charts == alone.groups("region").charts


def test_a_tree_of_a_probability_is_scored_by_its_own_numbers(loans, model):
    study = Study(model, loans, label="defaulted", probability=True, **SMALL).grow()
    assert study.performance().tree.scores == pytest.approx(study.tree.predict(held_back(study)))


@pytest.mark.parametrize(("sign", "approved"), [(1, "below"), (-1, "above")])
@pytest.mark.parametrize("cut_off", [None, 600])
def test_a_recorded_score_s_direction_is_learnt(loans, sign, approved, cut_off):
    table = loans.assign(points=(600 + sign * 50 * loans.debt + 40 * loans.age).round())
    table["defaulted"] = table.defaulted.mask(table.index % 10 == 0)
    study = Study(None, table, answers="points", label="defaulted", cut_off=cut_off, **SMALL)
    found, rows = study.grow().performance(), held_back(study).dropna()
    assert found.model.gini.value == gini(rows.defaulted, sign * rows.points)
    assert (found.approved, found.is_forecast) == (approved, False)
    assert found.below.rows == Share.of(rows.points <= found.cut_off)
    assert found.tree.gini.value > 0
    assert f"Another {200 - len(rows)} have no label" in found.source
    assert "trained" not in found.source
    assert "expects" not in str(found)
    assert f"KS is {found.model.ks.value:.2f}" in str(found)


def test_the_outcome_can_be_given_for_a_score_that_is_not_cut(loans):
    words = {0: "paid", 1: "late"}
    table = loans.assign(points=(50 * loans.debt).round(), defaulted=loans.defaulted.map(words))
    for outcome in words.values():
        study = Study(None, table, answers="points", label="defaulted", outcome=outcome, **SMALL)
        assert outcome in study.performance().outcome


def test_of_three_classes_one_is_measured_against_the_rest_and_nothing_is_approved(loans):
    table = loans.assign(kind=pd.cut(loans.debt + loans.defaulted, 3, labels=[*"xyz"]).astype(str))
    model = LogisticRegression().fit(table[INPUTS], table.kind)
    study = Study(model, table, label="kind")
    found, rows = study.performance("y"), held_back(study)
    assert found.model.gini.value == gini(rows.kind == "y", model.predict_proba(rows[INPUTS])[:, 1])
    assert "approved" not in str(found).lower()
    assert not study.groups("region").ratios


def test_a_model_without_probabilities_has_no_cut_off(loans):
    model = LinearSVC().fit(loans[INPUTS], loans.defaulted)
    study = Study(model, loans, label="defaulted")
    found, rows = study.performance(), held_back(study)
    assert found.model.gini.value == gini(rows.defaulted, model.predict(rows[INPUTS]))
    assert "gives no probabilities" in str(found)
    with pytest.raises(TrepanError, match="needs a model with a score"):
        found.at(0.5)


@pytest.mark.parametrize("cut_off", [None, 100])
def test_an_amount_has_gains_and_calibration_alone(loans, cut_off):
    table = loans.assign(loss=100 + 9 * loans.debt + loans.defaulted)
    model = LinearRegression().fit(table[INPUTS], table.loss)
    study = Study(model, table, label="loss", cut_off=cut_off)
    found, rows = study.performance(), held_back(study)
    top = rows.loss.iloc[np.argsort(-model.predict(rows[INPUTS]))[:40]]
    assert found.model.top(0.2)[1].value == pytest.approx(top.sum() / rows.loss.sum())
    assert found.model.calibration[0][1].value < 100 < found.model.calibration[-1][1].value
    assert (found.model.gini, found.model.ks, found.is_forecast) == (None, None, True)
    assert [chart.title.partition(":")[0] for chart in found.charts] == ["Gains", "Calibration"]


def test_what_cannot_be_measured_is_refused(loans, model):
    with pytest.raises(TrepanError, match="needs a label"):
        Study(model, loans).performance()
    study = Study(model, loans, label="defaulted")
    absent = loans.assign(
        defaulted=loans.defaulted.mask(loans.index.isin(held_back(study).index), 0)
    )
    with pytest.raises(TrepanError, match='0 would be "defaulted: Yes"'):
        Study(model, absent, label="defaulted").performance()
    with pytest.raises(TrepanError, match='no column "regio"'):
        study.groups("regio")
    with pytest.raises(TrepanError, match='cannot be "maybe"'):
        study.groups("region", "maybe")
    with pytest.raises(TrepanError, match="Add --groups"):
        parse(["--sample", "iris", "--favourable", "x"])


@pytest.mark.parametrize(
    ("column", "names", "wanted"),
    [
        ("class", ("bad", "good"), "good"),
        ("decision", ("Not approved", "Approved"), "Approved"),
        ("status", ("Charged Off", "Fully Paid"), "Fully Paid"),
        ("x", ("non-default", "default"), "non-default"),
        ("Loan_Approved", ("N", "Y"), "Y"),
        ("isFraud", ("0", "1"), "0"),
        ("not_fully_paid", ("0", "1"), "0"),
        ("risk", ("high", "medium", "low"), "low"),
        ("default", ("1", "2"), None),
        ("credit_risk", ("0", "1"), None),
        ("good_bad", ("0", "1"), None),
        ("decision", ("declined", "refused"), None),
        ("income", ("<=50K", ">50K"), None),
    ],
)
def test_names_tell_the_favourable_class_or_nothing(column, names, wanted):
    found = favourable_classes(dict(zip(names, names, strict=True)), column)
    assert [name for name in found if found[name]] == ([wanted] if wanted else [])


@pytest.mark.parametrize("counts", [(30, 80, 60, 90), (3, 40, 35, 35), (400, 900, 700, 1000)])
def test_a_ratio_s_interval_is_where_the_difference_s_reaches_0(counts):
    found = ratio_of(Share(*counts[:2]), Share(*counts[2:]))
    (p, ends), (q, base_ends) = (
        (k / n, binomtest(k, n).proportion_ci(method="wilson")) for k, n in (counts[:2], counts[2:])
    )
    low = brentq(lambda r: p - r * q - np.hypot(p - ends[0], r * (base_ends[1] - q)), 0, 9)
    high = brentq(lambda r: p - r * q + np.hypot(ends[1] - p, r * (q - base_ends[0])), 0, 9)
    assert found.interval == pytest.approx((low, high))
    assert found.interval == pytest.approx(relative_risk(*counts).confidence_interval(), abs=0.03)
    assert ratio_of(Share(0, 30), Share(30, 30)).interval == pytest.approx((0, 0.114), abs=0.001)


@pytest.mark.parametrize("cut_off", [None, 0.2])
def test_groups_are_set_against_the_best_treated_that_is_not_small(loans, model, cut_off):
    study = Study(model, loans, label="defaulted", cut_off=cut_off)
    (ask,) = parse(["--sample", "iris", "--groups", "region"]).questions
    found, rows = ask(study), held_back(study)
    rows = rows.assign(approved=model.predict_proba(rows[INPUTS])[:, 1] <= (cut_off or 0.5))
    rates, south = rows.groupby("region").approved.mean(), rows.query("region == 'south'")
    assert rates.idxmax() == "isle"
    assert {name: each.value for name, each in found.ratios.items()} == pytest.approx(
        {"region is south": rates.south / rates.north, "region is north": 1}
    )
    good, bad = (south.approved[south.defaulted == each] for each in (0, 1))
    assert found.wrong_declines["region is south"] == Share.of(~good)
    assert found.wrong_approvals["region is south"] == Share.of(bad)
    assert found.charts[0].sentence.startswith("Rows where region is south get")
    assert found.charts[0].bars[-1].figure.startswith("too small to judge")
    assert not any(words in str(found) for words in ("?:", "grey", "rows labelled", "; changing"))
    few = Study(model, loans.head(100), label="defaulted").groups("region")
    assert not few.ratios
    assert few.charts[0].sentence.endswith("are too small to judge.")


def test_the_cut_offs_to_drag_to_are_round(loans, model):
    many = pd.concat([loans.assign(age=loans.age + at) for at in range(10)], ignore_index=True)
    steps = Study(model, many, label="defaulted").performance().steps
    middle = [cut for cut in steps if 0.2 < cut < 0.8]
    assert len(middle) > 40
    assert middle == [round(cut, 3) for cut in middle]
