"""ONNX files, from scikit-learn, PyTorch, Keras or anything else."""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np
import pandas as pd

from .predictor import (
    BARE_OUTPUT,
    BARE_OUTPUTS,
    NO_ANSWER,
    SEVERAL_SIGMOIDS,
    InputDraft,
    LoadedPredictor,
    Refusal,
    SourceFile,
    Traces,
    from_logits,
    from_scores,
    per_class,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray


_RESHAPING = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten")
_INT32, _INT64 = 6, 7
_MOST_CONSTANTS = 1_000
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
# For each type of tensor, the field that has its values where they are not raw bytes.
_NUMBERS = {1: ("<f4", 4), 2: ("u1", 5), 11: ("<f8", 10)}

_DTYPES = {"float": "float32", "double": "float64", "string": "object"}
_FLOATS = ("tensor(float)", "tensor(double)", "tensor(float16)")
# What a tree ensemble or a linear model ends in. The newest tree ensemble numbers these.
_TRANSFORMS = {"SOFTMAX": "Softmax", "LOGISTIC": "Sigmoid", 1: "Softmax", 2: "Sigmoid"}
_COMPARISONS = ("BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", 0, 1, 2, 3)
_PRODUCTS = ("MatMul", "Gemm", "LinearClassifier", "LinearRegressor")
_MACHINES = ("SVMClassifier", "SVMRegressor")
_ROUNDING = 1e-4
_MOST_NODES, _MOST_ROWS = 50_000, 300


class _GraphNode(NamedTuple):
    op: str
    inputs: list[str]
    attributes: dict[str, list[Any]]
    """Only those that hold whole numbers or text, and name classes or categories."""
    messages: Sequence[memoryview] = ()

    def setting(self, name: str, most: int | None = None) -> list[Any]:
        """The values of any attribute. A forest has millions, so `most` ends the reading early."""
        key = bytes([0x0A, len(name)]) + name.encode()
        message = next((each for each in self.messages if each[: len(key)] == key), None)
        fields = fields_of(message or memoryview(b""), most)
        if fields[5]:
            return list(_array(fields_of(fields[5][0])).ravel()[:most].tolist())
        floats = np.frombuffer(b"".join(fields[2] + fields[7]), "<f4").tolist()
        return [*floats, *_integers(fields[3] + fields[8]), *map(text_of, fields[4] + fields[9])]


class OnnxGraph:
    """The little that is needed of a graph, which onnxruntime does not show.

    The numbers are the fields of onnx.proto. Reading them here spares the child the onnx package.
    """

    def __init__(self, content: bytes) -> None:
        graph = fields_of(fields_of(memoryview(content))[7][0])
        self.nodes: list[_GraphNode] = []
        self._makers: dict[str, _GraphNode] = {}
        self._tensors = {text_of(each[8][0]): each for each in map(fields_of, graph[5]) if each[8]}
        for fields in map(fields_of, graph[1]):
            inputs = [*map(text_of, fields[1])]
            node = _GraphNode(text_of(fields[4][0]), inputs, _attributes(fields[5]), fields[5])
            self.nodes.append(node)
            self._makers.update({text_of(output): node for output in fields[2]})

    def origin(self, name: str) -> tuple[str, _GraphNode]:
        """The value that `name` is a reshaping of, and its maker, whose op is "" for an input."""
        node = self._makers.get(name, _GraphNode("", [], {}))
        return self.origin(node.inputs[0]) if node.op in _RESHAPING else (name, node)

    def weights(self, name: str) -> Any:
        """The floats that the file holds under this name, as an array that is otherwise empty."""
        tensor = self._tensors.get(name)
        return _array(tensor) if tensor else np.empty(0)

    def constant(self, name: str) -> list[Any]:
        """The values of a small tensor of whole numbers or text, and otherwise none."""
        tensor = self._tensors.get(name)
        if not tensor or max(_integers(tensor[1]), default=1) > _MOST_CONSTANTS:
            return []
        code = {_INT32: "<i", _INT64: "<q"}.get(tensor[2][0])
        if code is None:
            return [*map(text_of, tensor[6])]
        if tensor[9]:
            return [value for (value,) in struct.iter_unpack(code, tensor[9][0])]
        return _integers(tensor[5] + tensor[7])


def _array(tensor: dict[int, list[Any]]) -> Any:
    dtype, field = _NUMBERS.get(tensor[2][0], ("u1", 0))
    if not field or not (tensor[9] or tensor[field]):
        return np.empty(0)
    if dtype == "u1" and not tensor[9]:
        return np.array(_integers(tensor[field]))
    return np.frombuffer(b"".join(tensor[9] or tensor[field]), dtype).reshape(_integers(tensor[1]))


def _attributes(messages: list[memoryview]) -> dict[str, list[Any]]:
    attributes = {}
    for message in messages:
        # The name comes first. A forest's other attributes have millions of entries to skip.
        if bytes(message[2:13]).startswith((b"classlabels", b"cats_", b"keys_")):
            fields = fields_of(message)
            attributes[text_of(fields[1][0])] = [*map(text_of, fields[9]), *_integers(fields[8])]
    return attributes


def fields_of(message: memoryview, most: int | None = None) -> dict[int, list[Any]]:
    """Return the values of a protobuf message, or its first `most`, by their fields' numbers."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    for _ in range(most or len(message)):
        if at >= len(message):
            break
        key, at = _varint(message, at)
        if key & 7 == 0:
            number, at = _varint(message, at)
            fields[key >> 3].append(number)
            continue
        size, at = _varint(message, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
        fields[key >> 3].append(message[at : at + size])
        at += size
    return fields


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (message[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if message[at - 1] < 0x80:
            return number - (number >> 63 << 64), at


def _integers(entries: list[Any]) -> list[int]:
    """A repeated field, which may be written one by one or packed."""
    numbers = []
    for entry in entries:
        if isinstance(entry, int):
            numbers.append(entry)
            continue
        at = 0
        while at < len(entry):
            number, at = _varint(entry, at)
            numbers.append(number)
    return numbers


def text_of(field: memoryview) -> str:
    """Return a field that holds a string."""
    return bytes(field).decode(errors="replace")


class _Slot(NamedTuple):
    """One input of the graph, which takes `width` neighbouring columns."""

    name: str
    dtype: np.dtype[Any]
    width: int
    shape: list[int]


def load(source: SourceFile) -> LoadedPredictor:
    """Return the predictor in an ONNX file."""
    session = session_for(source)
    graph = OnnxGraph(source.path.read_bytes())
    runner = _Runner(session, source)
    outputs = session.get_outputs()
    labels = [out for out in outputs if out.type.startswith("tensor") and out.type not in _FLOATS]
    scores = [out for out in outputs if out not in labels]
    if labels:
        predictor = _with_labels(runner, graph, labels[0], scores)
    elif len(scores) == 1:
        predictor = _from_scores(runner, graph, scores[0], source)
    else:
        raise source.several_outputs()
    predictor.inputs = _inputs(runner.slots, graph)
    predictor.respells = "signs"
    predictor.traces = lambda: _traces(graph, runner.slots)
    return predictor


def session_for(source: SourceFile, changed: bytes | None = None) -> Any:
    """Return onnxruntime's session for a file, or for a `changed` copy of its content."""
    import onnxruntime

    # The environment variable that the application sets does not reach the Windows back end.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Idle threads would spin on the cores that the tree is grown on.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if changed:
        # Weights may lie in files beside it, which otherwise its path leads to.
        options.add_session_config_entry(_WEIGHTS_FOLDER, str(source.path.parent))
    try:
        return onnxruntime.InferenceSession(
            changed or str(source.path), options, ["CPUExecutionProvider"]
        )
    except Exception as error:
        # On Windows its message names the path in the code page, and then cannot be decoded.
        undecoded = error.object if isinstance(error, UnicodeDecodeError) else b""
        complaint = (undecoded.decode(errors="replace") or str(error)).lower()
        if "protobuf" in complaint or "missing opset" in complaint:
            raise source.damaged() from error
        if "external" in complaint or "no such file" in complaint:
            raise Refusal(
                f"{source.path.name} keeps its weights in a second file, which is not beside it "
                "or is damaged. Copy both files into one folder."
            ) from error
        raise


class _Runner:
    def __init__(self, session: Any, source: SourceFile) -> None:
        self._session = session
        inputs = session.get_inputs()
        shape = inputs[0].shape
        self._batch = shape[0] if shape and isinstance(shape[0], int) else 0
        # Exported from an example that was one bare row, with no axis for the batch.
        bare_row = len(inputs) == len(shape) == 1 and self._batch > 1
        if bare_row:
            self._batch = 1
        self.slots = [_slot(each, bare_row, source) for each in inputs]

    def run(self, output: str, frame: pd.DataFrame) -> Any:
        tensors, start = [], 0
        for slot in self.slots:
            block = frame.iloc[:, start : start + slot.width]
            text = slot.dtype == object
            tensors.append(
                block.to_numpy(object, na_value="") if text else block.to_numpy(slot.dtype)
            )
            start += slot.width
        size, parts = self._batch or len(frame), []
        for at in range(0, len(frame), size):
            # A fixed batch is filled up with copies of the last row.
            rows = np.minimum(np.arange(at, at + size), len(frame) - 1)
            feed = {
                slot.name: each[rows].reshape(slot.shape) for slot, each in zip(self.slots, tensors)
            }
            parts.append(np.asarray(self._session.run([output], feed)[0]).reshape(size, -1))
        return np.concatenate(parts)[: len(frame)]


def _slot(given: Any, bare_row: bool, source: SourceFile) -> _Slot:
    row = given.shape if bare_row else given.shape[1:]
    fixed = all(isinstance(size, int) for size in row)
    if not (given.type.startswith("tensor") and fixed and math.prod(row) == max(row, default=1)):
        raise Refusal(
            f'The input "{given.name}" of {source.path.name} has the shape {given.shape}, which is '
            "not rows with a fixed number of columns. Export it with the shape [rows, columns], "
            "or write a .py file whose predict(frame) arranges the columns."
        )
    element = given.type[len("tensor(") : -1]
    dtype = np.dtype(_DTYPES.get(element, element))
    return _Slot(given.name, dtype, math.prod(row), row if bare_row else [-1, *row])


def _inputs(slots: list[_Slot], graph: OnnxGraph) -> list[InputDraft]:
    named = len(slots) > 1 and all(slot.width == 1 for slot in slots)
    takes = {"O": "text", "f": "number"}
    inputs = {
        (slot.name, at): InputDraft(
            slot.name if named else None, takes.get(slot.dtype.kind, "integer")
        )
        for slot in slots
        for at in range(slot.width)
    }
    for each in inputs.values():
        each.categorical = each.takes == "text"
    for node in graph.nodes:
        known = next(filter(None, node.attributes.values()), [])
        # With one key, a LabelEncoder is an imputer's test for the empty cell.
        if node.op == "OneHotEncoder" or (node.op == "LabelEncoder" and len(known) > 1):
            name, maker = graph.origin(node.inputs[0])
            places = [(name, 0)] if (name, 1) not in inputs else []
            if maker.op in ("Gather", "ArrayFeatureExtractor"):
                whole, _ = graph.origin(maker.inputs[0])
                places = [(whole, at) for at in graph.constant(maker.inputs[1])]
            for place in filter(inputs.__contains__, places):
                inputs[place].encode_with(np.array(known, dtype=object), inputs[place].takes)
    return list(inputs.values())


def _with_labels(
    runner: _Runner, graph: OnnxGraph, label: Any, scores: list[Any]
) -> LoadedPredictor:
    """A graph that gives its own label, as those from scikit-learn do."""

    def predict(frame: pd.DataFrame) -> Any:
        # Where an empty cell has made the scores NaN, the graph still gives its first class.
        gappy = frame[frame.isna().any(axis=1)]
        if scores and len(gappy) and _any_nan(runner.run(scores[0].name, gappy)):
            raise Refusal(NO_ANSWER)
        return runner.run(label.name, frame)

    predictor = LoadedPredictor("ONNX", None, predict)
    _, maker = graph.origin(label.name)
    width = scores[0].shape[-1] if scores and scores[0].shape else None
    listings = [node for node in graph.nodes if node.op == "ZipMap"] + [maker]
    predictor.classes = next(
        (values for node in listings for values in node.attributes.values()), []
    )
    if not predictor.classes and maker.op == "ArrayFeatureExtractor":
        predictor.classes = graph.constant(maker.inputs[0])
    if not predictor.classes and maker.op == "ArgMax" and isinstance(width, int):
        predictor.classes = list(range(width))

    classes = predictor.classes
    if scores and classes:
        predictor.probabilities = lambda frame: _table(runner.run(scores[0].name, frame), classes)
    return predictor


def _table(scores: NDArray[Any], classes: list[Any]) -> NDArray[Any]:
    """The scores with a column for each class, also from a ZipMap's dictionaries."""
    if scores.dtype != object:
        return scores
    return np.array([[row[value] for value in classes] for row in scores[:, 0]])


def _from_scores(
    runner: _Runner, graph: OnnxGraph, output: Any, source: SourceFile
) -> LoadedPredictor:
    """A graph that ends in one number or sigmoid, or in a logit or probability for each class."""
    maker = graph.origin(output.name)[1]
    listings = [node for node in graph.nodes if node.op.endswith(("ZipMap", "Classifier"))]
    # The members of an ensemble list only the positions of its classes.
    classes = next((each for node in listings[::-1] for each in node.attributes.values()), [])
    width = output.shape[-1] if output.shape and isinstance(output.shape[-1], int) else 1
    if len(output.shape) == 1 and runner.slots[0].shape[0] == -1:
        width = 1
    if maker.op.endswith(("ZipMap", "Classifier")):
        width = len(classes)
    # onnxruntime leaves the transform out where trees have only one output.
    transform = maker.setting("post_transform") if width > 1 else []
    last = _TRANSFORMS.get(transform[0], maker.op) if transform else maker.op
    squashed = last in ("Sigmoid", "Softmax")
    # "variable" is what skl2onnx calls the output of everything but a classifier.
    is_regressor = not squashed and (last.endswith("Regressor") or output.name == "variable")
    if is_regressor and width > 1:
        raise source.several_outputs()
    if width == 1 and last != "Sigmoid":
        source.notices.extend([] if is_regressor else [BARE_OUTPUT])
        return LoadedPredictor("ONNX", None, partial(runner.run, output.name), gives_number=True)
    if last in ("MatMul", "Gemm", "Add") and not listings:
        source.notices.append(BARE_OUTPUTS)
    if width > 1 and maker.op == "Sigmoid":
        source.notices.append(SEVERAL_SIGMOIDS)
    classes = classes if len(classes) == width > 1 else list(range(max(2, width)))

    def probabilities(frame: pd.DataFrame) -> NDArray[np.float64]:
        scores = _table(runner.run(output.name, frame), classes)
        # Graphs reach probabilities in too many ways to list, so the scores speak for themselves.
        unlike = (scores < -_ROUNDING).any() or (abs(scores.sum(axis=1) - 1) > _ROUNDING).any()
        are_logits = last in ("MatMul", "Gemm") or (unlike and not (squashed or listings))
        return from_logits(scores) if are_logits else per_class(scores)

    predictor = from_scores("ONNX", probabilities, width)
    positions = predictor.predict
    predictor.classes, predictor.predict = classes, lambda rows: np.array(classes)[positions(rows)]
    return predictor


def _any_nan(scores: NDArray[Any]) -> bool:
    rows = [list(row.values()) for row in scores[:, 0]] if scores.dtype == object else scores
    return bool(np.isnan(rows).any())


def _traces(graph: OnnxGraph, slots: list[_Slot]) -> Traces:
    """The traces in each node that gets the graph's inputs unchanged."""
    traces, n_inputs = Traces(), sum(slot.width for slot in slots)
    for node in graph.nodes:
        is_trees = node.op.startswith("TreeEnsemble")
        if not (is_trees or node.op in ("Scaler", *_MACHINES, *_PRODUCTS)):
            continue
        places, _ = _places(graph, node.inputs[0], slots)
        if places and is_trees:
            _note_thresholds(node, places, traces)
        # With no offset, it is a scaler that did not look at the means.
        elif node.op == "Scaler" and any(means := node.setting("offset")):
            moments = zip(places, means, node.setting("scale"))
            traces.moments.update((at, (mean, 1 / scale)) for at, mean, scale in moments if scale)
        elif places == list(range(n_inputs)) and node.op in _MACHINES:
            rows = np.reshape(node.setting("support_vectors"), (-1, n_inputs))
            traces.rows = rows[:: len(rows) // _MOST_ROWS + 1].tolist()
        elif places == list(range(n_inputs)) and node.op in _PRODUCTS:
            _note_first_layer(graph, node, n_inputs, traces)
    return traces


def _places(graph: OnnxGraph, name: str, slots: list[_Slot]) -> tuple[list[int], bool]:
    """The inputs that the value `name` starts with, and whether they are all of it."""
    name, maker = graph.origin(name)
    start = 0
    for slot in slots:
        if slot.name == name:
            return list(range(start, start + slot.width)), True
        start += slot.width
    if maker.op in ("Gather", "ArrayFeatureExtractor"):
        whole, _ = _places(graph, maker.inputs[0], slots)
        chosen = graph.constant(maker.inputs[1])
        if chosen and all(0 <= at < len(whole) for at in chosen):
            return [whole[at] for at in chosen], True
    places: list[int] = []
    for part in maker.inputs if maker.op == "Concat" else ():
        more, is_whole = _places(graph, part, slots)
        places += more
        if not is_whole:
            return places, False
    return places, bool(places)


def _note_thresholds(node: _GraphNode, places: list[int], traces: Traces) -> None:
    names = "nodes_values", "nodes_values_as_tensor", "nodes_splits"
    cuts = [cut for name in names for cut in node.setting(name, _MOST_NODES)]
    columns = node.setting("nodes_featureids", _MOST_NODES)
    modes = node.setting("nodes_modes", _MOST_NODES)
    for at, mode, cut in zip(columns, modes, cuts):
        # A split of the empty cells from the rest has an enormous threshold.
        if mode in _COMPARISONS and at < len(places) and abs(cut) < 1e30:
            traces.thresholds.setdefault(places[at], []).append(cut)


def _note_first_layer(graph: OnnxGraph, node: _GraphNode, n_inputs: int, traces: Traces) -> None:
    if node.op.startswith("Linear"):
        weights = np.reshape(node.setting("coefficients"), (-1, n_inputs)).T
        biases = np.array(node.setting("intercepts"))
    else:
        weights = graph.weights(node.inputs[1])
        weights = weights.T if node.setting("transB") == [1] else weights
        sums = [each.inputs for each in graph.nodes if each.op == "Add"]
        added = [names for names in sums if any(graph.origin(n)[1] is node for n in names)]
        terms = [graph.weights(name) for name in node.inputs[2:] + next(iter(added), [])]
        biases = max(terms, key=np.size, default=np.empty(0)).ravel()
    if weights.ndim != 2 or len(weights) != n_inputs:
        return
    biases = biases if len(biases) == weights.shape[1] else np.zeros(weights.shape[1])
    traces.is_linear = sum(each.op in _PRODUCTS for each in graph.nodes) == 1
    # scikit-learn's one score for two classes is written twice, first with its sign turned.
    if weights.shape[1] == 2 and (weights[:, 0] == -weights[:, 1]).all():
        weights, biases = weights[:, 1:], biases[1:]
    traces.weights, traces.biases = weights.tolist(), biases.tolist()
