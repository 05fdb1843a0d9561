"""The user's own recurrent network: an ONNX file, or a .py file with start, step and output.

Either is a function from one sequence to the state after it and the network's answer.
"""

from __future__ import annotations

from contextlib import suppress
from copy import deepcopy
from itertools import product
from typing import Any, Callable, Sequence, Tuple

import numpy as np

from .from_onnx import OnnxGraph, fields_of, session_for, text_of
from .from_script import run_script
from .predictor import Refusal, SourceFile, plain

Respond = Callable[[Sequence[Any]], Tuple[Any, Any]]

_LAYERS = {"RNN": 2, "GRU": 2, "LSTM": 3}  # With the count of each one's outputs.
_DTYPES = {"float": "float32", "double": "float64"}


def load(source: SourceFile) -> Respond:
    """Return the network in a file."""
    return _from_script(source) if source.trusted_fingerprint else _OnnxNetwork(source)


def respond(network: Respond, sequences: list[list[Any]]) -> tuple[Any, list[Any]]:
    """Return the states after some sequences, as rows, and the answers."""
    states, answers = zip(*map(network, sequences))
    rows = [_flat(state) for state in states]
    if len({len(row) for row in rows}) > 1 or not np.isfinite(rows).all() or not len(rows[0]):
        raise Refusal("A network's state must be finite numbers, and always equally many.")
    return np.array(rows), list(answers)


def _flat(value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return np.concatenate([np.empty(0), *map(_flat, value)])
    return np.ravel(np.asarray(value.detach() if hasattr(value, "detach") else value, np.float64))


def _answer(output: Any, cut_off: float) -> Any:
    """A class as it is, the highest of several scores, or whether one score is over the cut-off."""
    if isinstance(output, (str, bool, int, np.bool_, np.integer)):
        return plain(output)
    scores = _flat(output)
    if cut_off and len(scores) == 1 and not 0 <= scores[0] <= 1:
        raise Refusal(
            f"The network's output is {scores[0]:g}, which is no probability. Let it return a "
            "class, a number from 0 to 1, or a score for each class."
        )
    return int(scores.argmax() if len(scores) > 1 else scores[0] > cut_off)


def _from_script(source: SourceFile) -> Respond:
    script = run_script(source)
    start = script.get("START", script.get("start"))
    if start is None or not (callable(script.get("step")) and callable(script.get("output"))):
        raise Refusal(
            f"{source.path.name} needs a state named START, a function step(state, symbol) that "
            "returns the next state, and a function output(state) that returns the answer."
        )
    latest: list[tuple[Any, Any]] = [(None, start() if callable(start) else start)]

    def run(sequence: Sequence[Any]) -> tuple[Any, Any]:
        # The sequences come sorted, so most of the last one's steps serve again.
        for at, symbol in enumerate(sequence, 1):
            if at == len(latest) or latest[at][0] != symbol:
                latest[at:] = [(symbol, script["step"](_copied(latest[at - 1][1]), symbol))]
        state = latest[len(sequence)][1]
        return _flat(state), _answer(script["output"](_copied(state)), 0.5)

    return run


def _copied(state: Any) -> Any:
    """A step may change its state in place. A tensor that has a gradient refuses deepcopy."""
    if type(state) in (tuple, list):
        return type(state)(map(_copied, state))
    return state.detach().clone() if hasattr(state, "detach") else deepcopy(state)


class _OnnxNetwork:
    """Runs the whole graph, whatever stands around its layer, with the layer's state as an output.

    A symbol is a number, which the graph takes as it is, or as the place of a 1 among zeros.
    """

    def __init__(self, source: SourceFile) -> None:
        own, content = session_for(source), source.path.read_bytes()
        graph, name = OnnxGraph(content), source.path.name
        layers = [node for node in graph.nodes if node.op in _LAYERS]
        if not layers or any(n.setting("direction") not in ([], ["forward"]) for n in layers):
            raise Refusal(
                f"{name} has no RNN, GRU or LSTM layer that reads forwards only. Export such a "
                "layer, or write a .py file with START, step and output."
            )
        self._input, *self._others = own.get_inputs()
        self._answer = own.get_outputs()[0].name
        self._cut_off = 0.5 if graph.origin(self._answer)[1].op == "Sigmoid" else 0
        changed, steps, self._states = _with_states(content)
        self._session = session_for(source, changed)
        # Either of the first two axes may be the sequence's, and the last may hold a symbol.
        for self._time, self._is_wide in product((0, 1), (True, False)):
            with suppress(Exception):
                short, long = (self._run([0] * n, [steps, self._answer]) for n in (2, 3))
                if (len(short[0]), len(long[0])) == (2, 3):
                    # An answer for every step grows along one axis, and the last counts.
                    sizes = zip(short[1].shape, long[1].shape)
                    self._last = tuple(slice(None if a == b else -1, None) for a, b in sizes)
                    self._start = [np.zeros_like(each) for each in self._run([0], self._states)]
                    return
        raise Refusal(
            f"{name} does not run on sequences of other lengths. Export it with a dynamic axis "
            "for the length, and with the symbols as its first input."
        )

    def __call__(self, sequence: Sequence[Any]) -> tuple[Any, Any]:
        if not sequence:
            return self._start, None
        output, *state = self._run(sequence, [self._answer, *self._states])
        scores = np.ravel(output[self._last])
        is_class = scores.dtype.kind != "f" and len(scores) == 1
        return state, _answer(scores[0] if is_class else scores, self._cut_off)

    def _run(self, sequence: Sequence[Any], outputs: list[str]) -> Any:
        symbols, shape = np.array(sequence), self._input.shape
        if self._is_wide:
            symbols = symbols[:, None] if shape[-1] == 1 else np.eye(shape[-1])[symbols]
        if symbols.ndim < len(shape):
            symbols = np.expand_dims(symbols, 1 - self._time)
        feed = {self._input.name: symbols.astype(_dtype(self._input))}
        # Any other input is a start state, or the sequence's length.
        for each in self._others:
            sizes, dtype = [n if isinstance(n, int) else 1 for n in each.shape], _dtype(each)
            feed[each.name] = np.full(sizes, 0 if "float" in dtype else len(sequence), dtype)
        return self._session.run(outputs, feed)


def _dtype(slot: Any) -> str:
    name = str(slot.type)[len("tensor(") : -1]
    return _DTYPES.get(name, name)


def _with_states(content: bytes) -> tuple[bytes, str, list[str]]:
    """The model with no fixed shapes and with more outputs: a layer's every step, and last states.

    The numbers are the fields of onnx.proto.
    """
    model = fields_of(memoryview(content))
    graph, steps = fields_of(model[7][0]), ""
    states: list[str] = []
    for at, node in enumerate(map(fields_of, graph[1])):
        if count := _LAYERS.get(text_of(node[4][0])):
            given = [*map(text_of, node[2]), "", "", ""]
            steps, *last = names = [given[n] or f"trepan_{at}_{n}" for n in range(count)]
            node[2], states = [name.encode() for name in names], states + last
            graph[1][at] = _message(node)
    for at, value in enumerate(map(fields_of, graph[11][:1])):
        element = fields_of(fields_of(value[2][0])[1][0])[1]
        graph[11][at] = _message({1: value[1], 2: [_message({1: [_message({1: element})]})]})
    outputs = {*(text_of(fields_of(each)[1][0]) for each in graph[12]), steps, *states}
    graph[12], graph[13] = [_message({1: [name.encode()]}) for name in sorted(outputs)], []
    model[7] = [_message(graph)]
    return _message(model), steps, states


def _message(fields: dict[int, list[Any]]) -> bytes:
    """Write what `fields_of` has read, where that holds only whole numbers, texts and messages."""
    parts: list[bytes] = []
    for key, values in fields.items():
        for value in values:
            if isinstance(value, int):
                parts += _varint(key << 3), _varint(value % 2**64)
            else:
                parts += _varint(key << 3 | 2), _varint(len(value)), bytes(value)
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
