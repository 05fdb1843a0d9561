import pandas as pd
import pytest

from trepan import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.models.training import train_network
from trepan.samples import SAMPLE_DESCRIPTIONS, SAMPLE_NAMES, load_sample
from trepan.tree.columns import Column, Kind


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_the_default_network_learns_each_sample(name):
    sample = load_sample(name)
    assert f"{len(sample.table):,}" in SAMPLE_DESCRIPTIONS[name]
    rows = sample.table.sample(frac=0.75, random_state=0)
    held_back = sample.table.drop(rows.index)
    columns = [Column(c, Kind.CATEGORY if rows[c].dtype == "str" else Kind.NUMBER) for c in rows]
    network = train_network(rows, rows[sample.label], columns, NetworkSettings(), seed=0)
    assert network.gives_number == (name == "houses")
    assert network.pipeline.score(held_back[network.columns], held_back[sample.label]) > 0.92


def test_house_prices_follow_their_rule_with_a_little_noise():
    houses = load_sample("houses").table
    near = houses["minutes to station"] <= 10
    comforts = sum([houses["garden"] == "yes", houses["garage"] == "yes", near])
    by_rule = 90_000 + 900 * houses["floor area"] + 120_000 * (houses["district"] == "centre")
    by_rule += 70_000 * (comforts >= 2) - 60_000 * (houses["condition"] == "poor")
    assert 0.04 < (houses["price"] / by_rule - 1).std() < 0.06
    assert houses[["year built", "heating"]].isna().any().all()


def test_loans_follow_their_rule_with_a_little_noise():
    sample = load_sample("loans")
    loans = sample.table
    risks = sum([loans["income"] <= 32_000, loans["late payments"] > 1, loans["home"] == "rented"])
    by_rule = (risks >= 2) & (loans["guarantor"] == "no")
    assert 0.97 < (by_rule == (loans["decision"] == "decline")).mean() < 0.99
    assert "synthetic" in sample.title
    assert loans[["employment", "savings"]].isna().any().all()
    pd.testing.assert_frame_equal(loans, load_sample("loans").table)


def test_an_unknown_sample_lists_the_known_ones():
    with pytest.raises(TrepanError, match=r'"titanic".*loans, houses, breast-cancer, wine, iris'):
        load_sample("titanic")
