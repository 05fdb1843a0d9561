"""Keras's .h5 and .keras files that hold one chain of dense layers. NumPy runs it, not Keras."""

from __future__ import annotations

import io
import json
import math
import pickle
import pickletools
import re
import zipfile
import zlib
from collections import Counter
from functools import partial
from typing import Any, Callable, Iterator, NamedTuple

import numpy as np
import pandas as pd

from .compression import decompressor_for
from .networks import DenseNetwork
from .predictor import (
    BARE_OUTPUT,
    BARE_OUTPUTS,
    SEVERAL_SIGMOIDS,
    LoadedPredictor,
    Refusal,
    SourceFile,
    Traces,
    from_logits,
    from_scores,
    named_inputs,
    per_class,
)

_EXPORT = "Export the model to ONNX, or write a .py file whose predict(frame) runs it."
_MODELS = ("Sequential", "Functional", "Model")
_IDLE = (
    "InputLayer",
    "Identity",
    "Flatten",
    "Dropout",
    "AlphaDropout",
    "GaussianDropout",
    "GaussianNoise",
    "ActivityRegularization",
)
_DTYPES = ("float16", "float32", "float64", "mixed_float16")
_CLASSIFYING = "crossentropy|hinge|focal|kl_?d|kullback"
_LEAST_DEVIATION = 1e-7
_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_PROVABLE = {"relu": "relu", "tanh": "tanh", "sigmoid": "logistic", "linear": "identity"}


class _Layer(NamedTuple):
    """A layer as the file has it."""

    kind: str
    config: dict[str, Any]
    weights: list[Any]


class _Step(NamedTuple):
    """A "dense" product, a "scale" of each value, or the activation of that name."""

    name: str
    apply: Callable[[Any], Any]
    weights: Any = None
    biases: Any = None
    moments: Any = None


class _Unsupported(Exception):
    """What the file has that is not run here, as the end of a sentence."""


def load(source: SourceFile) -> LoadedPredictor:
    """Return the predictor in a Keras file, or refuse a network that is no plain chain."""
    try:
        layers, loss = _read(source)
        chain = [(step, _dtype(layer)) for layer in layers for step in _steps(layer)]
        _check_input(layers)
    except _Unsupported as what:
        raise Refusal(
            f"{source.path.name} is a Keras model with {what}, and Trepan runs only a chain of "
            f"Dense, Dropout, normalisation and activation layers. {_EXPORT}"
        ) from None
    except (OSError, LookupError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise source.damaged() from error
    steps = [step for step, _ in chain]
    dense = [step for step in steps if step.name == "dense"]
    if not dense:
        raise Refusal(f"{source.path.name} has no Dense layer. Choose the model's file.")

    def outputs(frame: pd.DataFrame) -> Any:
        values = np.asarray(frame, np.float64)
        with np.errstate(all="ignore"):
            for step, dtype in chain:
                values = step.apply(values.astype(dtype, copy=False))
        return values

    n_inputs, width = len(dense[0].weights), len(dense[-1].biases)
    predictor, by_sums = _predictor(outputs, width, steps[-1].name, loss, source)
    predictor.inputs = named_inputs(None, n_inputs, "number")
    predictor.traces = lambda: _traces(steps, n_inputs)
    network = _network(steps) if by_sums else _unreadable(f"{steps[-1].name} outputs")
    predictor.wiring = network.wiring({dtype for _, dtype in chain})
    return predictor


def _read(source: SourceFile) -> tuple[list[_Layer], str]:
    """The layers in order, and the JSON of the loss, which is empty if the file has none."""
    import h5py

    content = source.path.read_bytes()
    if content.startswith(b"\x89HDF"):
        with h5py.File(io.BytesIO(content), "r") as file:
            if "model_config" not in file.attrs:
                raise Refusal(
                    f"{source.path.name} holds weights or other arrays, without the network around "
                    'them. In Keras, load them into the model, and call model.save("model.keras").'
                )
            model = json.loads(file.attrs["model_config"])
            training = json.loads(file.attrs.get("training_config", "{}"))
            layers = list(_layers(model, partial(_h5_weights, _contents(file))))
    else:
        with zipfile.ZipFile(io.BytesIO(_archive(content))) as archive:
            model = json.loads(archive.read("config.json"))
            training = model.get("compile_config") or {}
            with h5py.File(io.BytesIO(archive.read("model.weights.h5")), "r") as file:
                layers = list(_layers(model, partial(_archived_weights, _contents(file))))
    return layers, json.dumps(training["loss"]) if training.get("loss") else ""


def _archive(content: bytes) -> bytes:
    """A .keras file, which is also all that a pickled model holds. The pickle is not run."""
    if decompressor := decompressor_for(content):
        content = decompressor.decompress(content)
    if not content.startswith(pickle.PROTO):
        return content
    held = (value for _, value, _ in pickletools.genops(content) if isinstance(value, bytes))
    archive = max(held, key=len)
    if not archive.startswith(b"PK"):
        raise _Unsupported("TensorFlow's own SavedModel format inside")
    return archive


def _contents(file: Any) -> dict[str, Any]:
    """Each group and array by its path. The visit follows no link, so it stays in the file."""
    found: dict[str, Any] = {}

    def note(path: str, item: Any) -> None:
        if getattr(item, "is_virtual", False) or getattr(item, "external", None):
            raise _Unsupported("weights that are kept in another file")
        # Some releases of Keras 2 join paths as Windows does, or have another word for layers.
        found[path.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")] = item

    file.visititems(note)
    return found


def _h5_weights(contents: dict[str, Any], names: list[str], _: list[str]) -> list[Any]:
    group = f"model_weights/{names[0]}"
    listed = contents[group].attrs["weight_names"] if group in contents else []
    paths = [path.decode() if isinstance(path, bytes) else path for path in listed]
    # A model inside the model lists the weights of all its layers together.
    own = [path for path in paths if len(names) == 1 or path.split("/")[-2] == names[-1]]
    return [contents[f"{group}/{path}"][()] for path in own]


def _archived_weights(contents: dict[str, Any], _: list[str], keys: list[str]) -> list[Any]:
    group = "".join(f"layers/{key}/" for key in keys) + "vars"
    return [contents[f"{group}/{at}"][()] for at in range(len(contents.get(group, ())))]


def _layers(
    model: dict[str, Any],
    weights_at: Callable[[list[str], list[str]], list[Any]],
    names: tuple[str, ...] = (),
    keys: tuple[str, ...] = (),
) -> Iterator[_Layer]:
    """An .h5 file keeps weights by their layer's name, and an archive by its numbered class."""
    kind, config = _kind(model), model["config"]
    if kind not in _MODELS:
        raise _Unsupported(f"a class of its own ({kind})")
    entries = config if isinstance(config, list) else config["layers"]
    if kind != "Sequential":
        _check_chain(config)
    met: Counter[str] = Counter()
    for entry in entries:
        kind = _kind(entry)
        key = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", kind).lower()
        place = (*names, entry["config"]["name"]), (*keys, f"{key}_{met[key]}" if met[key] else key)
        met[key] += 1
        if kind in _MODELS:
            yield from _layers(entry, weights_at, *place)
        else:
            yield _Layer(kind, entry["config"], weights_at(list(place[0]), list(place[1])))


def _kind(entry: dict[str, Any]) -> str:
    """The class, with its module if that is not Keras's, since a namesake may do anything."""
    module = entry.get("module") or "keras"
    is_own = module.partition(".")[0] in ("keras", "tf_keras")
    return str(entry["class_name"]) if is_own else f"{module}.{entry['class_name']}"


def _check_chain(config: dict[str, Any]) -> None:
    """Each layer of a functional model must be called once, on the one before it."""
    names = [entry["config"]["name"] for entry in config["layers"]]

    def named(nodes: Any) -> list[str]:
        # Every release writes a tensor as [layer, call, output], wherever it puts that.
        found = re.findall(r'\[("[^"]*"), \d+, \d+', json.dumps(nodes))
        return [json.loads(name) for name in found]

    for before, entry in zip(names, config["layers"][1:]):
        kind, calls = _kind(entry), entry["inbound_nodes"]
        if named(calls) != [before]:
            raise _Unsupported(f"several inputs or branches (at a layer of the kind {kind})")
        if '"training": true' in json.dumps(calls):
            raise _Unsupported(f"a {kind} layer that stays in training mode")
    if named(config["output_layers"]) != names[-1:]:
        raise _Unsupported("several outputs")


def _check_input(layers: list[_Layer]) -> None:
    config = layers[0].config
    row = (config.get("batch_shape") or config.get("batch_input_shape") or [None])[1:]
    kinds = [layer.kind for layer in layers if layer.kind != "InputLayer"]
    if not str(config.get("dtype")).startswith(("float", "{", "None")):
        raise _Unsupported(f"an input of the type {config['dtype']}")
    if len(row) > 1 and not (kinds[0] == "Flatten" and row.count(1) >= len(row) - 1):
        raise _Unsupported(f"rows of the shape {row}")


def _dtype(layer: _Layer) -> str:
    policy = layer.config.get("dtype") or "float32"
    name = policy if isinstance(policy, str) else policy["config"].get("name", "quantised")
    if name not in _DTYPES:
        raise _Unsupported(f"{name} numbers")
    return name.replace("mixed_", "")


def _steps(layer: _Layer) -> list[_Step]:
    kind, config, weights = layer
    if kind in _IDLE:
        return []
    if kind == "Dense":
        kernel = weights[0].astype(_dtype(layer))
        bias = weights[1] if config.get("use_bias", True) else np.zeros(kernel.shape[1])
        bias = bias.astype(kernel.dtype)
        dense = _Step("dense", lambda values: values @ kernel + bias, kernel, bias)
        return [dense, *_activation(config["activation"])]
    if kind in ("BatchNormalization", "Normalization", "Rescaling"):
        return [_scaling(layer)]
    if kind == "Activation":
        return _activation(config["activation"])
    if kind == "Softmax":
        return _activation("softmax")
    if kind == "ELU":
        return [_Step("elu", partial(_elu, alpha=config["alpha"]))]
    if kind == "PReLU":
        return [_Step(kind, partial(_relu, slope=weights[0]))]
    if kind == "LeakyReLU":
        slope = config.get("negative_slope", config.get("alpha"))
        return [_Step(kind, partial(_relu, slope=slope))]
    if kind == "ReLU":
        shape = config["negative_slope"], config["threshold"], config["max_value"]
        name = "relu" if shape == (0, 0, None) else "modified ReLU"
        return [_Step(name, lambda values: _relu(values, *shape))]
    raise _Unsupported(f"a layer of the kind {kind}")


def _scaling(layer: _Layer) -> _Step:
    kind, config, weights = layer
    dtype = _dtype(layer)
    mean, variance, scale, offset = 0, None, config.get("scale", 1), config.get("offset", 0)
    if kind == "BatchNormalization":
        scaled, centred = config.get("scale", True), config.get("center", True)
        mean, variance = weights[scaled + centred : scaled + centred + 2]
        scale = (weights[0] if scaled else 1) / np.sqrt(variance + config["epsilon"])
        offset = weights[scaled] if centred else 0
    if kind == "Normalization":
        given = config.get("mean") is not None
        moments = (config["mean"], config["variance"]) if given else weights[:2]
        mean, variance = map(_numbers, moments)
        deviation = np.maximum(np.sqrt(variance), _LEAST_DEVIATION)
        if config.get("invert"):
            mean, variance, scale, offset = 0, None, deviation, mean
        else:
            scale = 1 / deviation
    centre, factor, shift = (_numbers(each).astype(dtype) for each in (mean, scale, offset))
    return _Step(
        "scale",
        lambda values: (values - centre) * factor + shift,
        factor,
        shift - centre.astype(np.float64) * factor,
        None if variance is None else (centre, np.sqrt(variance)),
    )


def _numbers(value: Any) -> Any:
    """An array, also from the form in which Keras writes one as JSON."""
    return np.ravel(value["config"]["value"] if isinstance(value, dict) else value)


def _activation(given: Any) -> list[_Step]:
    if isinstance(given, dict) and isinstance(given["config"], dict):
        return _steps(_Layer(_kind(given), given["config"], []))
    module = str(given.get("module")) if isinstance(given, dict) else ""
    name = given["config"] if module.startswith(("keras", "tensorflow")) else given
    if name in ("linear", None):
        return []
    if not isinstance(name, str) or name not in _ACTIVATIONS:
        raise _Unsupported(f"the activation {name['config'] if isinstance(name, dict) else name}")
    return [_Step(name.replace("_v2", ""), _ACTIVATIONS[name])]


def _relu(values: Any, slope: Any = 0, threshold: float = 0, most: float | None = None) -> Any:
    # This way round, an empty cell stays NaN.
    values = np.where(values <= threshold, slope * (values - threshold), values)
    return values if most is None else np.minimum(values, most)


def _elu(values: Any, alpha: float = 1) -> Any:
    return np.where(values > 0, values, alpha * np.expm1(values))


def _sigmoid(values: Any) -> Any:
    return 1 / (1 + np.exp(-values))


def _softmax(values: Any) -> Any:
    odds = np.exp(values - values.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _gelu(values: Any) -> Any:
    return values * (1 + np.vectorize(math.erf, [values.dtype])(values / math.sqrt(2))) / 2


_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "relu": lambda values: np.maximum(values, 0),
    "relu6": partial(_relu, most=6),
    "leaky_relu": partial(_relu, slope=0.2),
    "elu": _elu,
    "selu": lambda values: _SELU_SCALE * _elu(values, _SELU_ALPHA),
    "gelu": _gelu,
    "tanh": np.tanh,
    "sigmoid": _sigmoid,
    "silu": lambda values: values * _sigmoid(values),
    "swish": lambda values: values * _sigmoid(values),
    "mish": lambda values: values * np.tanh(np.logaddexp(values, 0)),
    "softplus": lambda values: np.logaddexp(values, 0),
    "softsign": lambda values: values / (1 + np.abs(values)),
    "exponential": np.exp,
    "softmax": _softmax,
    "softmax_v2": _softmax,
    "log_softmax": lambda values: np.log(_softmax(values)),
}


def _predictor(
    outputs: Callable[[pd.DataFrame], Any], width: int, last: str, loss: str, source: SourceFile
) -> tuple[LoadedPredictor, bool]:
    """The outputs as classes or a number, and whether the last layer's sums decide a class."""
    name, classifies = source.path.name, re.search(_CLASSIFYING, loss, re.I)
    if last in ("sigmoid", "softmax"):
        if last == "sigmoid" and loss and not classifies:
            source.notices.append(
                f"{name} ends in a sigmoid and was not trained with a loss for classes. Its output "
                "is taken for a probability. If it predicts a quantity, the classes mean nothing: "
                "explain the probability as a number."
            )
        if last == "sigmoid" and width > 1:
            source.notices.append(SEVERAL_SIGMOIDS)
        predictor = from_scores("Keras", lambda frame: per_class(outputs(frame)), width)
        return predictor, (last == "sigmoid") == (width == 1)
    is_regressor = loss and not classifies and last != "log_softmax"
    if is_regressor and width > 1:
        raise source.several_outputs()
    if not loss and last != "log_softmax":
        source.notices.append(BARE_OUTPUT if width == 1 else BARE_OUTPUTS)
    if is_regressor or (not loss and width == 1):
        return LoadedPredictor("Keras", None, outputs, gives_number=True), False
    logits = not loss or '"from_logits": true' in loss or last == "log_softmax"
    # A hinge loss puts the boundary at 0. Any other takes the output itself for a probability.
    at_zero = logits or "hinge" in loss.lower()
    read = from_logits if at_zero else per_class
    predictor = from_scores("Keras", lambda frame: read(outputs(frame)), width)
    if not logits:
        predictor.probabilities = None
    return predictor, last in ("dense", "scale") and (at_zero or width > 1)


def _network(steps: list[_Step]) -> DenseNetwork:
    """The chain with each scaling folded into the dense layer beside it."""
    layers: list[tuple[Any, Any]] = []
    between: list[str] = []
    since: list[str] = []
    factor, shift = np.ones(1), np.zeros(1)
    for step in steps:
        if step.name == "dense":
            weights = step.weights.astype(np.float64)
            between += (since or ["linear"]) if layers else []
            biases = step.biases + (shift[:, None] * weights).sum(axis=0)
            layers.append((factor[:, None] * weights, biases))
            since, factor, shift = [], np.ones(1), np.zeros(1)
        elif step.name != "scale":
            if since or not layers:
                return _unreadable(f"{step.name} where no dense layer comes before it")
            since.append(step.name)
        elif layers and not since:
            layers[-1] = (layers[-1][0] * step.weights, layers[-1][1] * step.weights + step.biases)
        else:
            factor, shift = factor * step.weights, shift * step.weights + step.biases
    names = sorted(set(between)) or ["linear"]
    if len(names) > 1 or names[0] not in _PROVABLE:
        return _unreadable(f"{' and '.join(names)} units")
    return DenseNetwork(layers, _PROVABLE[names[0]])


def _unreadable(what: str) -> DenseNetwork:
    return DenseNetwork(
        unreadable=f"The network has {what}, and a proof follows only hidden layers that are all "
        "ReLU, all tanh or all sigmoid, before one sigmoid or a softmax."
    )


def _traces(steps: list[_Step], n_inputs: int) -> Traces:
    first = steps[0]
    if first.name == "dense":
        is_linear = sum(step.name == "dense" for step in steps) == 1
        return Traces(
            weights=first.weights.tolist(), biases=first.biases.tolist(), is_linear=is_linear
        )
    means, deviations = first.moments or ([], [])
    # A layer that never saw data still has the 0 and 1 that it started with.
    if len(means) != n_inputs or len(deviations) != n_inputs or not np.any(means):
        return Traces()
    return Traces(moments=dict(enumerate(zip(map(float, means), map(float, deviations)))))
