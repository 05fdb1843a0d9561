"""ONNX files, from scikit-learn, PyTorch, Keras or anything else."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from .graphs import Graph
from .predictor import NO_CLASS, Input, Predictor, Refusal, Source, from_logits, per_class

if TYPE_CHECKING:
    from numpy.typing import NDArray

_DTYPES = {"float": "float32", "double": "float64", "string": "object"}
_FLOATS = ("tensor(float)", "tensor(double)", "tensor(float16)")


class _Slot(NamedTuple):
    """One input of the graph, which takes `width` neighbouring columns."""

    name: str
    dtype: np.dtype[Any]
    width: int
    shape: list[int]


def load(source: Source) -> Predictor:
    session = _open(source)
    graph = Graph(source.path.read_bytes())
    runner = _Runner(session, source)
    outputs = session.get_outputs()
    labels = [out for out in outputs if out.type.startswith("tensor") and out.type not in _FLOATS]
    scores = [out for out in outputs if out not in labels]
    if labels:
        predictor = _with_labels(runner, graph, labels[0], scores)
    elif len(scores) == 1:
        predictor = _from_scores(runner, graph, scores[0], source)
    else:
        raise source.several_labels()
    predictor.inputs = _inputs(runner.slots, graph)
    predictor.respells = "signs"
    return predictor


def _open(source: Source) -> Any:
    import onnxruntime

    # The environment variable that the application sets does not reach the Windows back end.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Idle threads would spin on the cores that the tree is grown on.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        # By path, so that weights in files beside it are found.
        return onnxruntime.InferenceSession(str(source.path), options, ["CPUExecutionProvider"])
    except Exception as error:
        # On Windows its message names the path in the code page, and then cannot be decoded.
        undecoded = error.object if isinstance(error, UnicodeDecodeError) else b""
        complaint = (undecoded.decode(errors="replace") or str(error)).lower()
        if "protobuf" in complaint or "missing opset" in complaint:
            raise source.cut() from error
        if "external" in complaint or "no such file" in complaint:
            raise Refusal(
                f"{source.path.name} keeps its weights in a second file, which is not beside it "
                "or is damaged. Copy both files into one folder."
            ) from error
        raise


class _Runner:
    def __init__(self, session: Any, source: Source) -> None:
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


def _slot(given: Any, bare_row: bool, source: Source) -> _Slot:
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


def _inputs(slots: list[_Slot], graph: Graph) -> list[Input]:
    named = len(slots) > 1 and all(slot.width == 1 for slot in slots)
    takes = {"O": "text", "f": "number"}
    inputs = {
        (slot.name, at): Input(slot.name if named else None, takes.get(slot.dtype.kind, "integer"))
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


def _with_labels(runner: _Runner, graph: Graph, label: Any, scores: list[Any]) -> Predictor:
    """A graph that gives its own label, as those from scikit-learn do."""

    def predict(frame: pd.DataFrame) -> Any:
        # Where an empty cell has made the scores NaN, the graph still gives its first class.
        gappy = frame[frame.isna().any(axis=1)]
        if scores and len(gappy) and _any_nan(runner.run(scores[0].name, gappy)):
            raise Refusal(NO_CLASS)
        return runner.run(label.name, frame)

    predictor = Predictor("ONNX", None, predict)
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

    def probabilities(frame: pd.DataFrame) -> Any:
        table = runner.run(scores[0].name, frame)
        if table.dtype != object:
            return table
        return [[row[value] for value in predictor.classes] for row in table[:, 0]]

    if scores and predictor.classes:
        predictor.probabilities = probabilities
    return predictor


def _from_scores(runner: _Runner, graph: Graph, output: Any, source: Source) -> Predictor:
    """A network that ends in one sigmoid, or in a logit or a probability for each class."""
    last = graph.origin(output.name)[1].op
    # "variable" is what skl2onnx calls the output of everything but a classifier.
    if last.endswith("Regressor") or output.name == "variable":
        raise source.regressor("ONNX")
    width = output.shape[-1] if output.shape and isinstance(output.shape[-1], int) else 1
    if len(output.shape) == 1 and runner.slots[0].shape[0] == -1:
        width = 1
    if width == 1 and last != "Sigmoid":
        raise Refusal(
            f"{source.path.name} gives one unbounded number for each row, so it is a regressor or "
            "ends in a bare logit. If it is a classifier, export it with a sigmoid at its end."
        )

    def probabilities(frame: pd.DataFrame) -> NDArray[np.float64]:
        scores = runner.run(output.name, frame)
        return per_class(scores) if last in ("Sigmoid", "Softmax") else from_logits(scores)

    def predict(frame: pd.DataFrame) -> Any:
        # A network turns an empty cell into NaN scores, whose argmax would be the first class.
        table = probabilities(frame)
        if _any_nan(table):
            raise Refusal(NO_CLASS)
        return table.argmax(axis=1)

    return Predictor("ONNX", None, predict, list(range(max(2, width))), probabilities)


def _any_nan(scores: NDArray[Any]) -> bool:
    rows = [list(row.values()) for row in scores[:, 0]] if scores.dtype == object else scores
    return bool(np.isnan(rows).any())
