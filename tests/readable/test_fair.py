"""The fairer network: its gradients, what its remedies do, and its refusals."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from trepan.errors import TrepanError
from trepan.models.descent import cross_entropy
from trepan.progress import Cancelled
from trepan.readable import FairNetwork, remedies


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(remedies, "STEPS", 400)


def people(count=1500, seed=0):
    """Income stands in for the sex, and rent for the region."""
    random = np.random.default_rng(seed)
    sex, region = random.choice(["f", "m"], count), random.integers(3, size=count)
    rows = pd.DataFrame(
        {
            "sex": sex,
            "region": np.array(["north", "south", "west"])[region],
            "income": random.normal(size=count) + 1.5 * (sex == "m"),
            "rent": random.normal(size=count) + region,
            "skill": random.normal(size=count),
        }
    )
    merit = rows.income + rows.rent + 2 * rows.skill + random.normal(size=count)
    return rows, pd.Series(np.where(merit > 2.5, "yes", "no"), name="hired")


def ratio(network, column):
    rows, _ = people(6000, seed=1)
    answers = network.predict(rows.drop(columns=network.protected))
    rates = pd.Series(answers == "yes").groupby(rows[column]).mean()
    return rates.min() / rates.max()


def differences(loss, array):
    found = np.empty_like(array)
    for at in np.ndindex(array.shape):
        own, ends = array[at], []
        for step in (1e-7, -1e-7):
            array[at] = own + step
            ends.append(loss())
        array[at], found[at] = own, (ends[0] - ends[1]) / 2e-7
    return found


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("name", ["classes", "uniformity", "adversary"])
def test_each_loss_s_gradient_equals_finite_differences(name, outputs):
    random = np.random.default_rng(0)
    inputs, groups = random.normal(size=(24, 3)), np.arange(24) % 3
    network = remedies.Perceptron((3, 6, 5, outputs), random)
    for layer in network.layers:
        layer.biases[:] = random.uniform(0.1, 0.5, len(layer.biases))
    success = remedies.Adversary(outputs, 3, random).success
    loss = {
        "classes": lambda logits: cross_entropy(logits, groups % max(outputs, 2)),
        "uniformity": lambda logits: remedies.penalised(logits, groups, remedies.uniformity),
        "adversary": lambda logits: remedies.penalised(logits, groups, success),
    }[name]
    values = network.forward(inputs)
    gradients = network.backward(values, loss(values[-1])[1])
    for array, gradient in zip(network.parameters, gradients, strict=True):
        wanted = differences(lambda: loss(network.forward(inputs)[-1])[0], array)
        assert np.abs(wanted).max() > 1e-4
        np.testing.assert_allclose(gradient, wanted, atol=1e-6)


def test_leaving_the_column_out_is_not_enough():
    assert ratio(FairNetwork("sex", strength=0, random_state=0).fit(*people()), "sex") < 0.65


@pytest.mark.parametrize("method", ["uniformity", "adversary"])
def test_a_remedy_evens_out_several_columns_and_still_classifies(method):
    network = FairNetwork(["sex", "region"], method=method, strength=3, random_state=0).fit(
        *people()
    )
    assert min(ratio(network, "sex"), ratio(network, "region")) > 0.8
    rows, labels = people(seed=2)
    assert network.score(rows, labels) > 0.75


def test_a_strong_remedy_does_not_squeeze_the_scores_together():
    network = FairNetwork("region", strength=5, random_state=0).fit(*people())
    assert network.predict_proba(people(seed=1)[0])[:, 1].std() > 0.2


def test_it_is_seeded_and_its_pipeline_needs_no_trepan():
    rows, labels = people(300)
    network = FairNetwork("sex", random_state=3).fit(rows, labels.replace({"yes": 1, "no": 0}))
    again = clone(network).fit(rows, labels.replace({"yes": 1, "no": 0}))
    np.testing.assert_array_equal(network.predict_proba(rows), again.predict_proba(rows))
    stored = pickle.dumps(network.pipeline_)
    assert b"trepan" not in stored
    assert (pickle.loads(stored).predict(rows.drop(columns="sex")) == network.predict(rows)).all()
    assert (pickle.loads(pickle.dumps(network)).predict(rows) == network.predict(rows)).all()


def test_an_array_with_three_classes_and_a_protected_number():
    rows = people(400)[0][["income", "rent", "skill"]].to_numpy()
    labels = np.digitize(rows[:, 2], [-0.5, 0.5])
    network = FairNetwork(0, random_state=0).fit(rows, labels)
    assert network.score(rows, labels) > 0.85
    assert (network.predict(rows * [9, 1, 1]) == network.predict(rows)).all()


def test_a_group_of_three_rows_is_named():
    rows, labels = people(300)
    rows.loc[:2, "sex"] = "x"
    with pytest.warns(UserWarning, match=r"not protected: sex is x \(3 rows\)"):
        FairNetwork("sex").fit(rows, labels)
    with pytest.raises(TrepanError, match=r"two groups .* Too small: sex is x \(3 rows\)"):
        FairNetwork("sex").fit(rows.replace({"f": "m"}), labels)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "No column is protected"),
        ({"protected": "Sex"}, 'closest is "sex"'),
        ({"protected": "sex", "method": "x"}, "uniformity"),
        ({"protected": "sex", "strength": -1}, "strength must be"),
        ({"protected": ["sex", "region", "income", "rent", "skill"]}, "no column to learn from"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(TrepanError, match=words):
        FairNetwork(**settings).fit(*people(100))


def test_training_can_be_cancelled():
    def cancel(activity, share):
        if activity.startswith("Training") and share > 0.1:
            raise Cancelled

    network = FairNetwork("sex")
    with pytest.raises(Cancelled):
        network.fit(*people(200), progress=cancel)
    assert not hasattr(network, "classes_")
