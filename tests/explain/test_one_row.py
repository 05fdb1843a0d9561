import numpy as np
import pandas as pd
import pytest

from tests.explain.made import Scored, applicants, normal_rows, stump, two_of_three
from trepan.explain import anchor_rule, lime_weights
from trepan.explain.anchor import anchor
from trepan.explain.charts import waterfall
from trepan.explain.groups import groups
from trepan.explain.lime import lime
from trepan.explain.results import Change
from trepan.explain.shapley import shapley
from trepan.explain.subject import Subject
from trepan.tree.conditions import MOfN
from trepan.tree.names import Names
from trepan.tree.routing import predict

DECLINED = {"income": 31_000, "late": 3, "home": "owned", "noise": 0.5}


def test_lime_recovers_a_linear_models_signs_order_and_slopes():
    rows, slopes = normal_rows(1000, 6) * [1, 1, 1, 1, 1, 1000], [0.01, -0.04, 0, 0.03, 0, -2e-5]
    model = Scored(lambda r: 0.5 + r.to_numpy() @ slopes)
    found = lime_weights(model, rows.iloc[[3]], rows, target="yes", columns_kept=4, random_state=0)
    assert list(found.index) == ["x1", "x3", "x5", "x0"]
    assert (found["value"] / found["step"]).tolist() == pytest.approx([-0.04, 0.03, -2e-5, 0.01])
    assert found.attrs["r_squared"] == pytest.approx(1)


def test_lime_is_local():
    rows = normal_rows(1000, 2)
    subject = Subject(Scored(lambda r: r["x0"].abs() / 5), rows)
    left, right = (lime(subject, {"x0": x, "x1": 0}, target="yes", seed=0) for x in (-1.5, 1.5))
    assert left.weights[0].value < 0 < right.weights[0].value


def test_lime_weighs_a_category_and_an_empty_cell_as_one_column_each():
    rows = applicants().assign(noise=lambda r: r["noise"].mask(r["noise"] < 0.2))
    model = Scored(lambda r: 0.5 + 0.3 * (r["home"] == "owned") - 0.1 * r["noise"].isna())
    found = lime(Subject(model, rows), {**DECLINED, "noise": None}, columns_kept=2, seed=0)
    assert [(each.text(Names()), round(each.value, 9)) for each in found.weights] == [
        ('"home" being "owned"', 0.3),
        ('"noise" being empty', -0.1),
    ]


def test_limes_errors_match_its_spread_over_seeds():
    subject = Subject(two_of_three, applicants())
    runs = [lime(subject, DECLINED, seed=seed, max_queries=500) for seed in range(60)]
    weights = [each for run in runs for each in run.weights if each.column == "income"]
    spread = 1.96 * np.std([each.value for each in weights])
    assert np.mean([each.error for each in weights]) == pytest.approx(spread, rel=0.25)


def test_lime_says_when_nothing_moves_or_a_line_fits_badly():
    rows = normal_rows(500, 2)
    flat = lime(Subject(lambda r: ["a"] * len(r), rows), rows.iloc[[0]], seed=0)
    assert (flat.weights, flat.r_squared) == ((), None)
    assert "is the same in all 5,000 made-up rows" in flat.sentence(Names())
    crossed = lime(Subject(lambda r: r["x0"] * r["x1"] > 0, rows), {"x0": 0, "x1": 0}, seed=0)
    assert "only a rough guide" in crossed.sentence(Names())


@pytest.mark.parametrize("position", range(6))
def test_an_anchors_precision_holds_on_fresh_rows(position):
    rows, fresh = applicants(), applicants(20_000, seed=1)
    found = anchor(Subject(two_of_three, rows), rows.iloc[[position]], seed=position)
    assert found.found
    assert 1 <= len(found.conditions) <= 3
    assert meeting(found.conditions, rows)[position]
    assert found.coverage.count == meeting(found.conditions, rows).sum()
    assert np.mean(two_of_three(fresh[meeting(found.conditions, fresh)]) == found.label) >= 0.95


def meeting(conditions, rows):
    return predict(stump(MOfN(len(conditions), conditions), rows), rows) == "decline"


def test_an_anchor_widens_to_the_models_own_thresholds():
    found = anchor(Subject(two_of_three, applicants()), DECLINED, seed=0)
    assert sorted(map(str, found.conditions)) == ["income ≤ 32,000", "late > 1"]


def test_an_anchor_finds_its_columns_among_many():
    rows = normal_rows(1000, 60)
    row = rows[(rows["x7"] > 0.5) & (rows["x41"] < -0.5)].head(1)
    found = anchor_rule(lambda r: (r["x7"] > 0) & (r["x41"] < 0), row, rows, random_state=0)
    assert found["comparison"].to_dict() == {"x7": ">", "x41": "≤"}


def test_it_says_so_when_there_is_no_anchor():
    rows = pd.DataFrame(np.random.default_rng(0).integers(2, size=(500, 14)))
    found = anchor_rule(lambda r: r.sum(axis=1) % 2, rows.iloc[[0]], rows, random_state=0)
    assert found.empty
    assert not found.attrs["found"]
    assert found.attrs["sentence"].startswith("No short rule was found")


def test_an_answer_that_hardly_ever_changes_needs_no_condition():
    rows = normal_rows(1000, 2)
    found = anchor(Subject(lambda r: r["x0"] > 3, rows), rows.iloc[[0]], seed=0)
    assert (found.found, found.conditions, found.coverage.value) == (True, (), 1)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (0.054000000000000006, "0.054"),
        (float(np.float32(0.054)), "0.054"),
        (100.1 - 100, "0.1"),
        (123456789.25, "123,456,789.25"),
        (1.5e-9, "1.5e-09"),
    ],
)
def test_a_cell_is_named_without_the_noise_of_floats(cell, shown):
    rows = pd.DataFrame({"x": [cell, 2 * cell] * 50})
    subject, names = Subject(lambda r: r["x"] > 1.5 * cell, rows), Names()
    parts = shapley(subject, rows.iloc[[0]], seed=0)
    assert waterfall(parts, names).bars[1].label == f"x is {shown}"
    assert f'"x" being {shown},' in parts.sentence(names)
    assert groups(subject, "x", target=True, seed=0).groups[0].text(names) == f"x is {shown}"


def test_a_change_too_small_to_see_when_rounded_keeps_its_digits():
    assert Change("x", 0.50000001, 0.50000002).text(Names()) == '"x" from 0.50000001 to 0.50000002'
