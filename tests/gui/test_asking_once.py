from dataclasses import replace

import numpy as np
import pytest

from trepan.engine.settings import settings_for
from trepan.models.network_settings import NetworkSettings
from trepan.models.training import TrainedNetwork
from trepan.progress import unwatched
from trepan.study import growth
from trepan.study.growth import live_for
from trepan.study.inputs import Inputs, settled
from trepan.study.model import train
from trepan.study.table import read_sample, with_second
from trepan.study.target import Target


@pytest.fixture
def inputs():
    table = read_sample("iris", unwatched)
    table, model = train(table, table.own_label, NetworkSettings(epochs=3), Target(), unwatched)
    return Inputs(table, table.own_label, model)


@pytest.fixture
def asked(inputs, monkeypatch):
    """The number of rows in each question for probabilities."""
    counts, answer = [], TrainedNetwork.probabilities

    def counting(network, rows):
        counts.append(len(rows))
        return answer(network, rows)

    monkeypatch.setattr(TrainedNetwork, "probabilities", counting)
    return counts


def test_runs_and_questions_share_the_held_back_probabilities(inputs, asked):
    for seed in (0, 1):
        timeline = growth.begin(inputs, settings_for(random_state=seed), None, unwatched)
    live = live_for(inputs, unwatched)
    assert sum(asked) == len(inputs.table.held_back)
    expected = inputs.model.estimator.probabilities(inputs.table.held_back_rows())
    np.testing.assert_allclose(live.held_back.probabilities["virginica"], expected[:, 2])

    unlabelled, _ = settled(inputs, replace(inputs, label=None), unwatched)
    asked.clear()
    growth.relabelled(timeline, unlabelled, unwatched)
    assert asked == []


def test_other_held_back_rows_are_asked_about(inputs, asked, tmp_path):
    first = live_for(inputs, unwatched).held_back
    as_many = inputs.table.frame.iloc[: len(first.rows)]
    as_many.to_csv(tmp_path / "other.csv", index=False)
    table = with_second(inputs.table, tmp_path / "other.csv", {}, (), unwatched)
    second = live_for(replace(inputs, table=table), unwatched).held_back
    assert sum(asked) == 2 * len(as_many)
    expected = inputs.model.estimator.probabilities(as_many)
    np.testing.assert_allclose(second.probabilities["setosa"], expected[:, 0])
