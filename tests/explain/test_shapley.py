from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from tests.explain.made import Scored, applicants, normal_rows, two_of_three
from trepan.explain import shapley_values
from trepan.explain.shapley import shapley
from trepan.explain.subject import Subject
from trepan.tree.columns import Column, Kind
from trepan.tree.names import Names


def tangled(rows):
    x = rows.to_numpy()
    return 1 / (1 + np.exp(-x.sum(axis=1) / 2 - x[:, 0] * x[:, 1] * x[:, 2]))


def test_the_game_of_three_players():
    worth = np.array([0, 80, 56, 80, 70, 85, 72, 90]) / 100
    model = Scored(lambda r: worth[r["A"] + 2 * r["B"] + 4 * r["C"]])
    everyone = pd.DataFrame({"A": [1], "B": [1], "C": [1]})
    found = shapley_values(model, everyone, everyone * 0, target="yes")
    assert (100 * found["value"]).round(1).to_dict() == {"A": 39.2, "B": 20.7, "C": 30.2}
    assert (found["error"] == 0).all()


def test_they_equal_the_mean_over_all_orders():
    rows = applicants(30)
    row, gains = rows.iloc[[0]], dict.fromkeys(rows, 0.0)
    for order in permutations(rows):
        mixed = rows.copy()
        for name in order:
            before = np.mean(two_of_three(mixed) == "decline")
            mixed[name] = row[name].iloc[0]
            gains[name] += (np.mean(two_of_three(mixed) == "decline") - before) / 24
    found = shapley_values(two_of_three, row, rows, target="decline")
    assert found["value"].to_dict() == pytest.approx(gains)


@pytest.mark.parametrize(("columns", "exact"), [(1, True), (12, True), (30, False)])
def test_they_sum_to_the_difference(columns, exact):
    rows = normal_rows(101, columns)
    model = Scored(lambda r: 1 / (1 + np.exp(-r.to_numpy().sum(axis=1))))
    row, background = rows.iloc[[0]], rows.iloc[1:]
    found = shapley_values(model, row, background, target="yes", random_state=0)
    difference = model.score(row)[0] - model.score(background).mean()
    assert found["value"].sum() == pytest.approx(difference)
    assert found.attrs["exact"] is exact
    assert (found["error"] == 0).all() == exact


@pytest.mark.parametrize(("background_rows", "budget"), [(20, 1500), (1, 200), (1000, 3000)])
def test_error_bars_cover_the_exact_values_about_as_often_as_they_claim(background_rows, budget):
    rows = normal_rows(background_rows + 1, 9)
    asked = Scored(tangled), rows.iloc[[0]], rows.iloc[1:]
    exact = shapley_values(*asked, target="yes")
    assert exact.attrs["exact"]
    covered = []
    for seed in range(40):
        found = shapley_values(*asked, target="yes", random_state=seed, max_queries=budget)
        covered.append((found["value"] - exact["value"]).abs() <= found["error"])
    assert 0.89 <= np.mean(covered) <= 0.99


def test_an_ignored_column_keeps_the_rows_own_cell_and_the_sentence_says_so():
    rows = applicants(50)
    row = {"income": 20_000, "late": 3, "home": "rented", "noise": 0.5}
    found = shapley(Subject(two_of_three, rows, [Column("home", Kind.IGNORED)]), row)
    assert found.average == np.mean(two_of_three(rows.assign(home="rented")) == "decline")
    assert found.average + sum(each.value for each in found.contributions) == pytest.approx(1)
    assert found.sentence(Names()).endswith('(exact); "home", being ignored, did not vary.')
