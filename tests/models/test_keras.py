"""The files are laid out as Keras 2.15 and 3.16 write them."""

import io
import json
import pickle
import zipfile

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from scipy.stats import norm

from trepan import TrepanError, open_model
from trepan.models.child import from_keras
from trepan.models.child.predictor import SourceFile
from trepan.models.formats import needs_trust
from trepan.network.reading import read_network

pytestmark = pytest.mark.usefixtures("same_process")

RANDOM = np.random.default_rng(3)
W1, B1, W2, B2 = (RANDOM.normal(size=size).astype("float32") for size in [(4, 5), 5, (5, 3), 3])
GAMMA, BETA, MEAN, VARIANCE = RANDOM.uniform(0.5, 2, (4, 5)).astype("float32")
KEYS = {"BatchNormalization": "batch_normalization", "LeakyReLU": "leaky_re_lu"}
FROM_LOGITS = {"class_name": "BinaryCrossentropy", "config": {"from_logits": True}}


def layer(kind, *weights, **config):
    return kind, config, weights


def dense(weights, biases, activation="linear", **config):
    return layer("Dense", weights, biases, activation=activation, **config)


def two_layers(hidden="relu", last="softmax", width=3):
    return [dense(W1, B1, hidden), dense(W2[:, :width], B2[:width], last)]


def described(layers, functional):
    entries = [{"class_name": "InputLayer", "config": {"name": "in", "batch_shape": [None, 4]}}]
    for at, (kind, config, _) in enumerate(layers):
        tensor = [entries[-1]["config"]["name"], 0, 0]
        nodes = {2: [[[*tensor, {}]]], 3: [{"args": [{"config": {"keras_history": tensor}}]}]}
        entries.append({"class_name": kind, "config": {"name": f"named {9 - at}", **config}})
        entries[-1]["inbound_nodes"] = nodes.get(functional)
    config = {"layers": entries, "output_layers": [[entries[-1]["config"]["name"], 0, 0]]}
    return {"class_name": "Functional" if functional else "Sequential", "config": config}


def as_h5(layers, loss=None, functional=0, edit=lambda model: None):
    model, content = described(layers, functional), io.BytesIO()
    edit(model)
    with h5py.File(content, "w") as file:
        file.attrs["model_config"] = json.dumps(model)
        file.attrs["training_config"] = json.dumps({"loss": loss})
        for at, (*_, weights) in enumerate(layers):
            group = file.create_group(f"model_weights/named {9 - at}")
            names = [f"named/weight {9 - number}:0" for number in range(len(weights))]
            group.attrs["weight_names"] = [name.encode() for name in names]
            group.update(zip(names, weights, strict=True))
    return content.getvalue()


def as_archive(layers, loss=None, functional=0):
    weights_file, content, kinds = io.BytesIO(), io.BytesIO(), []
    with h5py.File(weights_file, "w") as file:
        for kind, _, weights in layers:
            key = KEYS.get(kind, kind.lower()) + (f"_{kinds.count(kind)}" if kind in kinds else "")
            kinds.append(kind)
            group = file.create_group(f"layers/{key}/vars")
            group.update((str(at), each) for at, each in enumerate(weights))
    model = {**described(layers, functional), "compile_config": {"loss": loss}}
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("config.json", json.dumps(model))
        archive.writestr("model.weights.h5", weights_file.getvalue())
    return content.getvalue()


def as_pickle(*arguments, **options):
    call = b"\x80\x03ckeras.src.saving.keras_saveable\nKerasSaveable._unpickle_model\n"
    return call + pickle.dumps((io.BytesIO(as_archive(*arguments, **options)),), 3)[2:-1] + b"R."


@pytest.fixture
def rows(iris):
    table = iris.iloc[:, :4]
    return table - table.mean()


@pytest.fixture
def opened(rows, tmp_path):
    def open_content(content, **options):
        (tmp_path / "model").write_bytes(content)
        assert not needs_trust(tmp_path / "model")
        return open_model(tmp_path / "model", rows, **options)

    return open_content


@pytest.mark.parametrize("functional", [0, 2, 3])
@pytest.mark.parametrize("write", [as_h5, as_archive, as_pickle])
def test_a_chain_answers_and_its_weights_are_read(rows, opened, write, functional):
    batch = layer("BatchNormalization", GAMMA, BETA, MEAN, VARIANCE, epsilon=0.01)
    layers = [
        layer("Normalization", MEAN[:4], VARIANCE[:4], np.int64(0)),
        *(dense(W1, B1), batch, layer("Activation", activation="relu"), layer("Dropout"), batch),
        dense(W2, B2, "softmax"),
    ]

    def normalised(values):
        return GAMMA * (values - MEAN) / np.sqrt(VARIANCE + 0.01) + BETA

    hidden = normalised((rows.to_numpy() - MEAN[:4]) / np.sqrt(VARIANCE[:4]) @ W1 + B1).clip(0)
    sums = normalised(hidden) @ W2 + B2
    model = opened(write(layers, functional=functional))
    assert_allclose(model.probabilities(rows), softmax(sums, axis=1), atol=1e-5)
    assert_array_equal(model.predict(rows), sums.argmax(axis=1))
    network = read_network(model, rows)
    assert_allclose(network.scores_from(network.first_sums(rows)), sums, atol=1e-4)


@pytest.mark.parametrize(
    ("hidden", "function"),
    [
        ("elu", lambda x: np.where(x > 0, x, np.exp(x) - 1)),
        ("gelu", lambda x: x * norm.cdf(x)),
        ({"class_name": "LeakyReLU", "config": {"alpha": 0.1}}, lambda x: np.maximum(x, x / 10)),
    ],
)
def test_other_activations_answer_and_are_not_proved_on(rows, opened, hidden, function):
    model = opened(as_h5(two_layers(hidden)))
    sums = function(rows.to_numpy() @ W1 + B1) @ W2 + B2
    assert_allclose(model.probabilities(rows), softmax(sums, axis=1), atol=1e-5)
    assert "all ReLU" in model.unreadable


@pytest.mark.parametrize(
    ("last", "loss", "cut", "has_probabilities"),
    [
        ("sigmoid", "binary_crossentropy", 0, True),
        ("linear", FROM_LOGITS, 0, True),
        ("linear", "hinge", 0, False),
        ("linear", "binary_crossentropy", 0.5, False),
    ],
)
def test_one_output_is_cut_as_its_loss_says(rows, opened, last, loss, cut, has_probabilities):
    model = opened(as_archive([dense(W1[:, :1], B1[:1], last)], loss))
    sums = rows.to_numpy() @ W1[:, 0] + B1[0]
    assert_array_equal(model.predict(rows), sums > cut)
    assert (model.has_probabilities, bool(model.unreadable)) == (has_probabilities, cut != 0)
    if has_probabilities:
        assert_allclose(model.probabilities(rows)[:, 1], expit(sums), atol=1e-6)


@pytest.mark.parametrize(("dtype", "answer"), [("float32", 0), ("float64", 1)])
def test_it_computes_in_its_own_precision(rows, opened, dtype, answer):
    def widen(model):
        model["config"]["layers"][0]["config"]["dtype"] = dtype

    difference = dense(np.array([[1e6], [-1e6], [0], [0]]), np.zeros(1), "sigmoid", dtype=dtype)
    rows.iloc[0] = [1 + 1e-9, 1, 0, 0]
    assert opened(as_h5([difference], edit=widen), as_is=True).predict(rows)[0] == answer


@pytest.mark.parametrize(
    ("width", "loss", "doubt"), [(1, "mse", "predicts a quantity"), (3, None, "several labels")]
)
def test_doubtful_sigmoids_get_a_notice(opened, width, loss, doubt):
    assert doubt in " ".join(opened(as_h5(two_layers("relu", "sigmoid", width), loss)).notices)


@pytest.mark.parametrize("loss", ["mse", None])
def test_one_unbounded_output_is_a_number(rows, opened, loss):
    model = opened(as_h5(two_layers(last="linear", width=1), loss))
    expected = np.maximum(rows.to_numpy() @ W1 + B1, 0) @ W2[:, 0] + B2[0]
    assert_allclose(model.predict(rows), expected, atol=1e-4)
    assert model.gives_number
    assert ("logit" in " ".join(model.notices)) == (loss is None)


def test_an_empty_cell_is_not_answered_with_the_first_class(rows, opened):
    rows.iloc[7, 2] = np.nan
    with pytest.raises(TrepanError, match="empty cells"):
        opened(as_h5(two_layers()), as_is=True).predict(rows)


def skip_a_layer(model):
    model["config"]["layers"][-1]["inbound_nodes"][0].append(["in", 0, 0, {}])


def stay_in_training(model):
    model["config"]["layers"][1]["inbound_nodes"][0][0][3]["training"] = True


def edited(change):
    content = io.BytesIO(as_h5(two_layers()))
    with h5py.File(content, "r+") as file:
        change(file)
    return content.getvalue()


REFUSED = {
    "layer": (as_archive([layer("Conv1D"), *two_layers()]), "Conv1D.*ONNX"),
    "code": (as_h5([layer("Lambda"), *two_layers()]), "Lambda.*ONNX"),
    "activation": (as_h5(two_layers("mine")), "activation mine.*ONNX"),
    "branches": (as_h5(two_layers(), functional=2, edit=skip_a_layer), "branches.*ONNX"),
    "training": (as_h5(two_layers(), functional=2, edit=stay_in_training), "training mode"),
    "amounts": (as_h5(two_layers(last="linear"), "mse"), "several outputs"),
    "weights": (edited(lambda file: file.attrs.pop("model_config")), "without the network"),
    "cut": (as_h5(two_layers())[:3000], "cut short"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusals(opened, content, cause):
    with pytest.raises(TrepanError, match=cause):
        opened(content)


@pytest.mark.parametrize("way", ["link", "virtual", "raw"])
def test_no_other_file_is_read(opened, tmp_path, way):
    other, place = str(tmp_path / "other"), "model_weights/named 9/named/weight 9:0"
    with h5py.File(other, "w") as file:
        file["weights"] = W1

    def point_outside(file):
        del file[place]
        if way == "link":
            file[place] = h5py.ExternalLink(other, "weights")
        elif way == "raw":
            file.create_dataset(place, W1.shape, W1.dtype, external=[(other, 0, W1.nbytes)])
        else:
            layout = h5py.VirtualLayout(W1.shape, W1.dtype)
            layout[:] = h5py.VirtualSource(other, "weights", W1.shape)
            file.create_virtual_dataset(place, layout)

    with pytest.raises(TrepanError, match="damaged" if way == "link" else "in another file"):
        opened(edited(point_outside))


def test_traces_are_the_first_layer_or_the_moments_before_it(tmp_path):
    def traces(*layers):
        (tmp_path / "model").write_bytes(as_h5(layers))
        return from_keras.load(SourceFile(tmp_path / "model", None)).traces()

    deep = traces(*two_layers())
    assert (deep.weights, deep.biases, deep.is_linear) == (W1.tolist(), B1.tolist(), False)
    assert traces(dense(W1, B1, "softmax")).is_linear
    scaled = traces(layer("Normalization", mean=[1, 2, 3, 4], variance=[4] * 4), *two_layers())
    assert (scaled.moments, scaled.weights) == ({at: (at + 1, 2) for at in range(4)}, [])
