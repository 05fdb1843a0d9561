import numpy as np
import pandas as pd
import pytest

from tests.explain.made import applicants, stump, two_of_three
from trepan.evaluation.shares import Share
from trepan.explain import group_rates
from trepan.explain.groups import groups
from trepan.explain.subject import Subject
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.names import Names
from trepan.tree.routing import predict


def with_a_proxy():
    random, rows = np.random.default_rng(1), applicants()
    rows["sex"] = random.choice(["f", "m"], len(rows))
    rows["height"] = random.normal(170, 6, len(rows)) + 12 * (rows["sex"] == "m")
    return rows


class ByHeight:
    columns = ("height", "income", "home", "noise")

    def predict(self, rows):
        assert tuple(rows) == self.columns
        return rows["height"] > 176


def test_a_model_that_uses_a_proxy_has_no_flips_and_unequal_rates_and_the_proxy_is_named():
    subject = Subject(lambda r: r["height"] > 176, with_a_proxy())
    found = groups(subject, "sex", target=True, seed=0)
    low, high = sorted((group.rate for group in found.groups), key=lambda rate: rate.value)
    assert found.flips == Share(0, 2000)
    assert low.interval[1] < 0.2 < 0.8 < high.interval[0]
    assert [each.column for each in found.stand_ins] == ["height"]


def test_the_column_may_be_one_that_the_model_is_never_given():
    found = groups(Subject(ByHeight(), with_a_proxy()), "sex", target=True, seed=0)
    assert found.flips is None
    assert 'it is not given "sex", and "height" comes closest' in found.sentence(Names())


def test_a_model_that_goes_by_the_column_flips_every_answer():
    found = groups(Subject(lambda r: r["sex"], with_a_proxy()), "sex", target="f", seed=0)
    assert found.flips == Share(2000, 2000)


def test_every_share_equals_a_count_by_hand():
    rows = applicants(500)
    labels = pd.Series(np.where(rows["late"] > 1, "decline", "approve")).mask(rows["noise"] < 0.1)
    tree = stump(MOfN(1, (Condition("income", Comparison.AT_MOST, 32_000),)), rows)
    found = group_rates(two_of_three, rows, "home", target="decline", labels=labels, tree=tree)
    said, inside = pd.Series(two_of_three(rows)), rows["home"] == "rented"
    by_hand = {
        "rows": inside.sum(),
        "rate": (said == "decline")[inside].mean(),
        "wrong": (said != labels)[inside & labels.notna()].mean(),
        "wrongly_given": (said == "decline")[inside & (labels == "approve")].mean(),
        "wrongly_withheld": (said != "decline")[inside & (labels == "decline")].mean(),
        "fidelity": (said == predict(tree, rows))[inside].mean(),
    }
    assert found.loc["home is rented", list(by_hand)].to_dict() == pytest.approx(by_hand)


def test_a_numbers_bands_hold_just_the_rows_that_their_conditions_say():
    rows = applicants().astype({"income": float})
    rows.loc[:99, "income"], rows.loc[100:149, "income"] = -999, np.nan
    subject = Subject(two_of_three, rows, [Column("income", Kind.NUMBER, (-999,))])
    found = groups(subject, "income", target="decline", seed=0)
    assert len(found.groups) == 6
    for group in found.groups:
        tree = stump(MOfN(len(group.conditions), group.conditions), rows)
        assert group.rate.total == (predict(tree, rows) == "decline").sum()


def test_many_values_become_twelve_groups_and_the_rest_and_an_id_stands_in_for_nothing():
    rows = applicants().assign(id=lambda r: r.index.astype(str))
    rows["town"] = np.random.default_rng(2).integers(40, size=len(rows)).astype(str)
    found = groups(Subject(two_of_three, rows), "town", target="decline", seed=0)
    assert [bool(group.conditions) for group in found.groups] == [True] * 12 + [False]
    assert sum(group.rate.total for group in found.groups) == len(rows)
    assert found.stand_ins == ()
