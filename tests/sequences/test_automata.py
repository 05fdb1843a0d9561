"""Recurrent networks, Trepan's own and the user's, and the automata that follow them."""

import shutil
import subprocess
import venv

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import helper, numpy_helper

from trepan.errors import TrepanError
from trepan.progress import unwatched
from trepan.sequences import Automaton, RecurrentNetwork, extract_automaton, open_network, series
from trepan.sequences.automaton import minimised
from trepan.sequences.extraction_report import AUTOMATON, BASELINE, HELD_BACK, ExtractionReport
from trepan.sequences.measuring import ExtractionOptions, report_on
from trepan.sequences.reading import TextTable
from trepan.sequences.recurrent import RecurrentWeights
from trepan.sequences.samples import TOMITA, binary_strings
from trepan.sequences.series import symbol_series
from trepan.sequences.symbols import MOST_SEQUENCES
from trepan.tables.table import ReadOptions

SHORT, LONG = binary_strings(9), binary_strings(12)


@pytest.mark.parametrize(("language", "states"), [*enumerate((2, 3, 5, 4, 4, 3, 5), 1)])
def test_each_tomita_language_gives_its_minimal_automaton(language, states):
    accepts = TOMITA[language]
    network = RecurrentNetwork(random_state=0).fit(SHORT, [bool(accepts(s)) for s in SHORT])
    automaton = extract_automaton(network, SHORT)
    assert automaton.n_states == states
    assert automaton.predict(LONG).tolist() == [bool(accepts(each)) for each in LONG]


def test_the_gradient_through_time_equals_finite_differences():
    random = np.random.default_rng(0)
    weights = RecurrentWeights(*(random.normal(size=s) for s in (3, (2, 3, 3), (2, 3), (3, 3), 3)))
    symbols = np.array([[0, 1, -1], [1, 1, -1], [0, -1, -1]])
    batch = symbols, np.arange(3), random.normal(0, 0.1, (3, 3, 3))
    for array, gradient in zip(weights, weights.gradients(*batch)[1], strict=True):
        for at in np.ndindex(array.shape):
            array[at] += 1e-6
            above = weights.gradients(*batch)[0]
            array[at] -= 2e-6
            assert (above - weights.gradients(*batch)[0]) / 2e-6 == pytest.approx(
                gradient[at], abs=1e-4
            )
            array[at] += 1e-6


@pytest.mark.parametrize("seed", range(10))
def test_minimising_keeps_the_answers_and_leaves_no_two_states_alike(seed):
    random = np.random.default_rng(seed)
    moves, answers = random.integers(5, size=(5, 2)), random.integers(2, size=5)
    # Each state twice over.
    doubled = np.tile(moves, (2, 1)) + 5 * random.integers(2, size=(10, 2))

    def language(moves, answers, start=0):
        states, found = np.array([start]), []
        for _ in range(7):
            found, states = [*found, *answers[states]], moves[states].ravel()
        return tuple(found)

    small = minimised(doubled, np.tile(answers, 2))
    assert language(*small) == language(moves, answers)
    assert len({language(*small, state) for state in range(len(small[1]))}) == len(small[1])


def write_onnx(path, kind, width, *, by_step=False):
    """A layer whose first two units latch on symbol 2 and on 3 after 2, as PyTorch lays it out.

    Symbols are numbered from 1, the length is fixed at 5, and the other units are noise.
    """
    random, gates = np.random.default_rng(0), {"RNN": 1, "GRU": 3, "LSTM": 4}[kind]
    given, kept = (random.normal(0, 0.5, (gates, width, n)) for n in (4, width))
    given[:, :3], kept[:, :3] = 0, 0
    # The third unit is on from the second step. An LSTM's units reach only tanh(1).
    given[-1, :3] = [0, 0, 9, 0], [0, -25, -25, -5], [9, 9, 9, 9]
    kept[-1, :2, :3] = np.array([[9, 0, 0], [10, 20, 20]]) / (np.tanh(1) if kind == "LSTM" else 1)
    open_gates = {"RNN": [], "GRU": [-20, 20], "LSTM": [20, 20, -20]}[kind]
    given[:-1, :3] = np.reshape(open_gates, (-1, 1, 1))
    arrays = {
        "table": np.eye(4),
        "W": given.reshape(1, -1, 4),
        "R": kept.reshape(1, -1, width),
        "head": np.eye(width)[:, 1:2],
        "bias": np.array([-0.3]),
    }
    nodes = [
        helper.make_node("Gather", ["table", "x"], ["embedded"]),
        helper.make_node("Transpose", ["embedded"], ["by_step"], perm=[1, 0, 2]),
        helper.make_node(kind, ["by_step", "W", "R"], ["", "last"], hidden_size=width),
        helper.make_node("MatMul", ["last", "head"], ["sum"]),
        helper.make_node("Add", ["sum", "bias"], ["logit"]),
    ]
    if by_step:  # Two scores at every step, with the steps last.
        arrays |= {"head": arrays["head"] * [-1, 1], "bias": np.array([0.3, -0.3])}
        nodes[2].output[:], nodes[4].output[:] = ["last"], ["scores"]
        nodes.append(helper.make_node("Transpose", ["scores"], ["logit"], perm=[1, 2, 3, 0]))
    tensors = [numpy_helper.from_array(a.astype(np.float32), name) for name, a in arrays.items()]
    inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.INT64, [1, 5])]
    outputs = [
        helper.make_tensor_value_info(
            "logit", onnx.TensorProto.FLOAT, None if by_step else [1, 1, 1]
        )
    ]
    graph = helper.make_graph(nodes, "net", inputs, outputs, tensors)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path
    )


@pytest.mark.parametrize(("kind", "width"), [("RNN", 4), ("GRU", 40), ("LSTM", 24)])
def test_an_onnx_network_is_followed_on_longer_sequences(kind, width, tmp_path):
    write_onnx(path := tmp_path / "net.onnx", kind, width)
    random, events = np.random.default_rng(0), ["ask", "buy", "cancel"]

    def sequences(longest):
        found = [
            random.choice(events, n, p=[0.7, 0.15, 0.15]).tolist()
            for n in random.integers(1, longest, 500)
        ]
        return found, [
            "lost" if "buy" in s and "cancel" in s[s.index("buy") :] else "kept" for s in found
        ]

    with open_network(path, *(taught := sequences(15))) as network:
        automaton = extract_automaton(network, taught[0])
        longer, labels = sequences(30)
        assert network.predict(longer).tolist() == automaton.predict(longer).tolist() == labels
        assert '"ask" as 1' in network.notices[0]
    assert automaton.n_states == 3
    assert ("clustered" in automaton.method) == (
        kind == "GRU"
    )  # Its 37 units of noise make too many cells.


def test_the_last_step_s_answer_counts_and_a_rare_class_keeps_its_name(tmp_path):
    write_onnx(path := tmp_path / "net.onnx", "RNN", 4, by_step=True)
    sequences = ["ac", "cab", "abb"] * 3_000 + ["abca"]
    with open_network(path, sequences, ["kept"] * 9_000 + ["lost"]) as network:
        assert network.predict(["abc", "bca", "cab"]).tolist() == ["lost", "lost", "kept"]


def test_a_python_without_pandas_is_named_as_the_cause(tmp_path):
    venv.create(tmp_path / "bare")
    python = next(p for p in (tmp_path / "bare").glob("*/python*") if p.stem == "python")
    (script := tmp_path / "net.py").write_text("")
    with pytest.raises(TrepanError, match="has numpy, pandas"):
        open_network(script, ["01"], trusted=True, python=python)


def test_copies_count_once_and_a_much_smaller_automaton_is_pointed_out(tmp_path):
    (script := tmp_path / "net.py").write_text(
        "START = [0, 0]\n"
        "def step(state, symbol): return [int(symbol), (state[1] + 1) * int(symbol) % 8]\n"
        "def output(state): return state[0] == 1 and state[1] != 7\n"
    )
    table = TextTable("t", pd.DataFrame({"string": binary_strings(7)[1:] * 3}), ReadOptions())
    report = report_on(table, table.guessed_roles(), ExtractionOptions(script, True), unwatched)
    assert report.figures[HELD_BACK].total == 254 // 4
    assert "One of at most 2 states would differ on 3." in report.automaton.method


def test_numbers_are_the_same_events_as_floats_and_labels_may_be_a_column():
    network = RecurrentNetwork(steps=50, random_state=0).fit([[1, 2], [2]], np.array([[5], [6]]))
    assert network.predict([np.array([1.0, 2.0]), [2.0]]).tolist() == [5, 6]


def test_a_script_that_changes_its_state_in_place_and_files_that_are_no_network(tmp_path):
    script = tmp_path / "net.py"
    script.write_text(
        "def start(): return [0.0]\n"
        "def step(state, symbol):\n    state[0] = (state[0] + int(symbol)) % 2\n    return state\n"
        "def output(state): return state[0]\n"
    )
    with open_network(script, SHORT[:60], trusted=True) as network:
        automaton = extract_automaton(network, SHORT[:60])
        assert (automaton.moves, automaton.answers) == (((0, 1), (1, 0)), (0, 1))
        assert extract_automaton(network, SHORT[:60], max_states=1).n_states == 1
    for name, content, words in [
        ("a.py", "START = 0", "needs a state named START"),
        ("logit.py", "START = 3.5\nstep = lambda s, _: s\noutput = float", "no probability"),
        ("b.onnx", "not a model", "damaged"),
        ("c.pkl", "", "no .onnx or .py"),
    ]:
        (tmp_path / name).write_text(content)
        with pytest.raises(TrepanError, match=words):
            open_network(tmp_path / name, ["01"], trusted=True)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_the_exports_keep_odd_symbols_as_text():
    symbols = ('a"b', "\\", "{x}\n", "年齢")
    automaton = Automaton(symbols, ((0, 1, 1, 0), (1, 0, 0, 1)), ('"""', "<b>"))
    exec(automaton.export_python(), module := {})
    tried = [[], *([each] for each in symbols), symbols]
    assert [*map(module["predict"], tried)] == automaton.predict(tried).tolist()
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=automaton.export_dot().encode(), capture_output=True
    )
    assert "a&quot;b, 年齢" in drawn.stdout.decode()


def test_a_rule_that_is_planted_in_a_series_is_found_and_saved(tmp_path):
    table = TextTable.sample("prices")
    report = report_on(table, table.guessed_roles(), ExtractionOptions(), unwatched)
    falling, _, rising = map(sum, report.shapes)
    assert falling < -0.02 < 0.02 < rising
    assert report.automaton.predict(["AAA", "BAA", "BBA", "CCC", "BCC", "BBC"]).tolist() == [
        *["down"] * 3,
        *["up"] * 3,
    ]
    assert report.figures[AUTOMATON].interval[0] > report.figures[BASELINE].value + 0.1
    (path := tmp_path / "a.json").write_text(report.export_json(), encoding="utf-8")
    assert ExtractionReport.load(path) == report
    path.write_text(report.export_json().replace('"moves":[[', '"moves":[[99'), encoding="utf-8")
    with pytest.raises(TrepanError, match="is no automaton"):
        ExtractionReport.load(path)
    path.write_text(report.export_json().replace(BASELINE, "x"), encoding="utf-8")
    with pytest.raises(TrepanError, match="is no automaton"):
        ExtractionReport.load(path)


def test_a_series_at_its_limit_gives_no_more_sequences_than_a_network_takes():
    values = 100 + np.random.default_rng(0).normal(size=series.MOST_DAYS + 1)
    assert symbol_series(values[1:]).used * series.MEMORY <= MOST_SEQUENCES
    with pytest.raises(TrepanError, match="40,001 values"):
        symbol_series(values)


def test_later_days_change_nothing_that_is_learnt():
    random = np.random.default_rng(0)
    values = 100 + random.normal(size=400).cumsum()
    first, second = symbol_series(values), symbol_series(np.r_[values[:300], values[300:] * 3])
    assert (first.shapes == second.shapes).all()
    assert first.sequences[: first.used] == second.sequences[: second.used]
    assert first.labels[: first.used] == second.labels[: second.used]


@pytest.mark.parametrize(
    ("sequences", "labels", "words"),
    [
        (["", ""], [0, 1], "Every sequence is empty"),
        (["0", 101], [0, 1], "leading zeros"),
        ("01", [0, 1], "list of sequences"),
        (["0", "1"], [0], "one label for each"),
        (["0", "1"], [0, 0], "label has 1 value"),
        (["0", "1" * 201], [0, 1], "limit is 200"),
        ([range(101), []], [0, 1], "limit is 100"),
        ([[1, np.nan], [1, 2]], [0, 1], "without padding"),
        (np.eye(2)[[[0, 1], [1, 1]]], [0, 1], "itself a list"),
        ([{"a", "b"}, {"a"}], [0, 1], "no order"),
        (["0", "1"], None, "0 labels"),
    ],
)
def test_bad_sequences_get_a_sentence(sequences, labels, words):
    with pytest.raises(TrepanError, match=words):
        RecurrentNetwork().fit(sequences, labels)
