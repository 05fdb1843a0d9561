import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from trepan import TrepanError, open_model
from trepan.models import training
from trepan.models.network_settings import NetworkSettings
from trepan.models.training import TrainedNetwork, train_network
from trepan.progress import Cancelled
from trepan.study.project.archive import Packer, Unpacker
from trepan.study.project.contents import StoredNetwork
from trepan.study.project.schema_inputs import SharedParts
from trepan.tree.columns import Column, Kind

QUICK = NetworkSettings(hidden_layers=(8,), epochs=8, learning_rate=0.02)
COLUMNS = [
    Column("number", Kind.NUMBER, special_values=(-999.0,)),
    Column("count", Kind.NUMBER),
    Column("empty", Kind.NUMBER),
    Column("when", Kind.IGNORED),
    *(
        Column(name, Kind.CATEGORY)
        for name in ["text", "flag", "maybe", "code", "mixed", "town", "kind"]
    ),
]


@pytest.fixture
def rows():
    """Every awkward kind of column at once."""
    random, n = np.random.default_rng(0), 3_000
    return pd.DataFrame(
        {
            "number": np.where(random.random(n) < 0.1, -999, random.normal(size=n)),
            "count": pd.array(random.choice([1, 2, None], n), dtype="Int64"),
            "empty": np.nan,
            "when": pd.Timestamp("2020-01-01"),
            "text": pd.array(random.choice(["a", "b", None], n), dtype="str"),
            "flag": random.random(n) < 0.5,
            "maybe": pd.array(random.choice([True, False, None], n), dtype="boolean"),
            "code": random.choice([10, 20, 30], n),
            "mixed": random.choice(np.array([1, "one", None], dtype=object), n),
            "town": [f"town {at}" for at in random.integers(0, 5_000, n)],
            "kind": pd.Categorical(random.choice([3, 4], n)),
        }
    )


@pytest.fixture
def labels(rows):
    return pd.Series(np.where((rows["number"] > 0.5) | (rows["code"] == 20), "yes", "no"))


def train(rows, labels, columns=COLUMNS, seed=0, **options):
    return train_network(rows, labels, columns, QUICK, seed=seed, **options)


def test_it_learns_from_awkward_columns(rows, labels):
    curve = []
    network = train(rows[:2_000], labels[:2_000], on_epoch=lambda *point: curve.append(point))
    assert (network.predict(rows[2_000:]) == labels[2_000:]).mean() > 0.93
    assert curve == list(enumerate(network.losses, 1))
    assert len(curve) == 8
    assert network.losses[-1] < network.losses[0] / 2
    assert "when" not in network.columns
    assert '"town"' in network.notices[0]
    assert len(network.predict(rows[:0])) == 0


def test_validation_keeps_it_from_memorising_noise_and_lets_it_learn_a_curve():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(2_300, 12))).add_prefix("x")
    columns = [Column(name, Kind.NUMBER) for name in rows]

    def trained(labels, columns, **settings):
        network = train_network(
            rows[:300], labels[:300], columns, NetworkSettings(**settings), seed=0
        )
        is_right = network.predict(rows) == labels
        return network.chosen_regularisation, is_right[:300].mean(), is_right[300:].mean()

    noisy = (
        rows.x0.to_numpy() + random.normal(size=len(rows)) > 0
    )  # No model can do better than 75%.
    strong, seen, unseen = trained(noisy, columns)
    assert seen < 0.85
    assert unseen > 0.72
    chosen, seen, _ = trained(noisy, columns, regularisation=0.1)
    assert chosen is None
    assert seen > 0.95
    weak, _, unseen = trained(rows.x0 * rows.x1 > 0, columns[:2])
    assert weak < strong / 4
    assert unseen > 0.93


@pytest.mark.parametrize("labels", ["ab", "abc", "aab", "aaaaaaab"])
def test_validation_copes_with_classes_of_one_row(labels):
    rows = pd.DataFrame({"x": np.arange(len(labels))})
    assert train(rows, [*labels], [Column("x", Kind.NUMBER)]).classes == tuple(sorted({*labels}))


def test_the_seed_decides_everything(rows, labels):
    assert (
        train(rows, labels).losses
        == train(rows, labels).losses
        != train(rows, labels, seed=1).losses
    )


def test_a_saved_network_is_plain_scikit_learn_and_answers_the_same(rows, labels, tmp_path):
    network = train(rows, labels)
    (tmp_path / "network.joblib").write_bytes(network.joblib_bytes())
    assert b"trepan" not in (tmp_path / "network.joblib").read_bytes()
    with open_model(tmp_path / "network.joblib", rows, trusted=True) as model:
        assert_array_equal(model.predict(rows), network.predict(rows))
        assert_allclose(model.probabilities(rows), network.probabilities(rows))
        assert model.columns == network.columns
        assert model.categorical_columns == network.categorical_columns


@pytest.mark.parametrize("kind", ["text", "three numbers", "flags"])
def test_a_network_built_from_its_figures_gives_the_very_same_probabilities(rows, labels, kind):
    given = {"text": labels, "three numbers": rows["code"].rename(None), "flags": labels == "yes"}
    rows["level"] = np.arange(len(rows)) % 50 * -1.0
    rows["zeros"] = np.where(rows["flag"], np.nan, np.arange(len(rows)) % 3)
    more = [Column("level", Kind.CATEGORY), Column("zeros", Kind.NUMBER, (0.0, 1.0))]
    network = train(rows[:2_000], given[kind][:2_000], [*COLUMNS, *more])
    packer, parts = Packer(), SharedParts()
    number = parts.network_number(StoredNetwork("label", network.weights))
    parts.pack(packer)
    stored = SharedParts().network(number, Unpacker(io.BytesIO(packer.packed()))).weights
    again = TrainedNetwork.from_weights(stored)

    rows.loc[::7, ["text", "town"]] = "never seen"
    assert_array_equal(again.probabilities(rows), network.probabilities(rows))
    assert_array_equal(again.predict(rows), network.predict(rows), strict=True)
    assert (again.classes, again.losses) == (network.classes, network.losses)
    assert max(len(each.values) for each in stored.categories) == 49


@pytest.mark.parametrize(
    ("given", "dtype", "classes"),
    [
        ([0, 1], "float", (0, 1)),
        ([False, True], "boolean", (False, True)),
        (["a", "b"], "category", ("a", "b")),
    ],
)
def test_rows_with_no_label_are_left_out(rows, given, dtype, classes):
    network = train(rows[:60], pd.Series([*given, None] * 20, dtype=dtype))
    assert repr(network.classes) == repr(classes)
    assert "20 rows with no label" in network.notices[0]


@pytest.mark.parametrize("is_skewed", [False, True])
def test_an_amount_is_learnt_stored_and_saved_in_its_own_units(rows, is_skewed):
    signal = rows["number"].clip(-2.5) + rows["flag"]
    amounts = (5_000 * np.exp(signal) if is_skewed else 1e6 - 5_000 * signal).round().rename("y")
    network = train(rows[:2_000], amounts[:2_000])
    given = network.predict(rows)
    assert np.mean((given - amounts)[2_000:] ** 2) < 0.15 * amounts.var()

    packer, parts = Packer(), SharedParts()
    number = parts.network_number(StoredNetwork("y", network.weights))
    parts.pack(packer)
    stored = SharedParts().network(number, Unpacker(io.BytesIO(packer.packed()))).weights
    assert_array_equal(TrainedNetwork.from_weights(stored).predict(rows), given)
    assert b"trepan" not in network.joblib_bytes()


def test_few_whole_numbers_are_classes_unless_the_user_says_otherwise(rows):
    days, columns = rows["code"].rename("days"), [Column("code", Kind.CATEGORY)]
    assert train(rows, days, columns).classes == (10, 20, 30)
    network = train_network(rows, days, columns, NetworkSettings(epochs=8, as_number=True), seed=0)
    assert network.gives_number
    assert_allclose(network.predict(rows), days, atol=0.5)


def test_a_big_table_is_sampled_without_losing_a_class(rows, labels, monkeypatch):
    monkeypatch.setattr(training, "MAX_ROWS", 100)
    labels[2_999] = "rare"
    network = train(rows, labels)
    assert network.classes == ("no", "rare", "yes")
    assert "of the 3,000 rows" in network.notices[0]


def test_the_label_is_not_an_input(rows):
    assert "code" not in train(rows, rows["code"]).columns


def test_it_can_be_cancelled(rows, labels):
    def cancel(activity, share):
        if activity == "Training the network" and share > 0.2:
            raise Cancelled

    curve = []
    with pytest.raises(Cancelled):
        train(rows, labels, progress=cancel, on_epoch=lambda *point: curve.append(point))
    assert len(curve) == 2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda rows: ["same"] * len(rows), '"same" in every row'),
        (lambda rows: rows["empty"], "empty in every row"),
        (lambda rows: np.r_[np.inf, np.arange(1, len(rows))], "infinite"),
        (lambda rows: rows["town"], "free text"),
        (lambda rows: ["a", "b"], "one label for each row"),
    ],
)
def test_a_label_that_is_no_class_is_refused(rows, make, cause):
    with pytest.raises(TrepanError, match=cause):
        train(rows, make(rows))


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (Column("when", Kind.IGNORED), "no column to learn from"),
        (Column("text", Kind.NUMBER), 'numbers in "text"'),
        (Column("endless", Kind.NUMBER), "infinite"),
        (Column("vast", Kind.NUMBER), "enormous"),
        (Column("absent", Kind.CATEGORY), '"absent"'),
    ],
)
def test_columns_that_cannot_be_learnt_from(rows, labels, column, cause):
    with pytest.raises(TrepanError, match=cause):
        train(rows.assign(endless=np.inf, vast=-1e300), labels, [column])


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("hidden_layers", ()),
        ("hidden_layers", (8, 0)),
        ("hidden_layers", 8),
        ("epochs", 2.5),
        ("learning_rate", 0),
        ("learning_rate", "fast"),
        ("regularisation", float("nan")),
        ("regularisation", 1e300),
    ],
)
def test_a_bad_setting_is_named_with_its_value(setting, value):
    with pytest.raises(TrepanError) as caught:
        NetworkSettings(**{setting: value})
    assert setting.replace("_", " ") in str(caught.value)
    assert f"not {value!r}" in str(caught.value)


def test_a_saved_network_names_no_rare_category_and_answers_the_same_for_them(tmp_path):
    towns = [f"town {n}" for n in range(49)] * 4 + [f"hamlet {n}" for n in range(30)]
    rows = pd.DataFrame({"town": towns})
    network = train(rows, [len(each) % 2 for each in towns], [Column("town", Kind.CATEGORY)])
    (tmp_path / "network.joblib").write_bytes(network.joblib_bytes())
    assert b"hamlet" not in (tmp_path / "network.joblib").read_bytes()
    with open_model(tmp_path / "network.joblib", rows, trusted=True) as model:
        assert_allclose(model.probabilities(rows), network.probabilities(rows))
