"""Units' rules and their chain, on networks that are built so that the answers are known."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.models.weights import Layer
from trepan.network.network import Activation, ColumnEffect, Network, Span, deciding_by
from trepan.network.units.chain import chain_of
from trepan.network.units.charts import all_text, chain_chart, count_text, unit_chart
from trepan.network.units.forward_pass import run_forward
from trepan.network.units.layout import layout_of
from trepan.network.units.results import Unit, UnitIs
from trepan.network.units.rules import RuleRunner, rule_from, rules_of_unit
from trepan.progress import Cancelled
from trepan.tree.names import Names

PLAIN, FIRST = Names(), Unit(0, 0)


def chain_answers(chain, rows):
    """The chained rule set's class for each row."""
    runner = RuleRunner(rows)
    states = runner.states({each.unit: each.rule for each in chain.units})
    first = runner.deciding([each.rule for each in chain.classes], states)
    return [chain.classes[place].label for place in first]


def category(name, effects):
    return ColumnEffect(name, tuple(effects), np.array(list(effects.values()), float))


def number(name, slope, cells=None):
    slope, cells = np.array(slope, float), cells or {}
    effects = np.array(list(cells.values()), float).reshape(len(cells), len(slope))
    return ColumnEffect(name, tuple(cells), effects, Span(0, 9, True, 0 * slope, slope))


def network_of(inputs, biases, *later, activation=Activation.RELU, classes=("no", "yes")):
    layers = tuple(Layer(np.array(w, float), np.array(b, float)) for w, b in later)
    decision = deciding_by(len(later[-1][1] if later else biases))
    return Network(tuple(inputs), np.array(biases, float), layers, activation, decision, classes)


def every_row(**columns):
    return pd.DataFrame(product(*columns.values()), columns=list(columns))


def random_case(seed, activation=Activation.RELU, widths=(6, 4, 3)):
    random = np.random.default_rng(seed)

    def effects(*cells):
        return {cell: random.normal(size=widths[0]) for cell in cells}

    inputs = [
        number("age", random.normal(size=widths[0]) / 3, effects(-9.0, None)),
        category("home", effects("own", "rent", "a & b", None)),
        category("flag", effects(False, True)),
    ]
    later = [(random.normal(size=(a, b)), np.zeros(b)) for a, b in pairwise(widths)]
    rows = pd.DataFrame(
        {
            "age": random.choice([*random.uniform(0, 9, 40), -9, -9, np.nan, np.nan], 400),
            "home": random.choice(np.array(["own", "rent", "a & b", None]), 400),
            "flag": random.random(400) < 0.5,
        }
    )
    classes = tuple(range(max(widths[-1], 2)))
    network = network_of(inputs, [0] * widths[0], *later, activation=activation, classes=classes)
    network = replace(network, biases=-network.first_sums(rows).mean(axis=0))
    return network, rows[:300], rows[300:]


@pytest.fixture(scope="module")
def exclusive_or():
    """Units 1.1 and 1.2 are on where only `a`, or only `b`, is "y". Unit 1.3 leads nowhere."""
    inputs = [
        category("a", {"n": [0, 0, 0], "y": [2, -2, 0]}),
        category("b", {"n": [0, 0, 0], "y": [-2, 2, 0]}),
        number("idle", [0, 0, -1]),
    ]
    network = network_of(inputs, [-1, -1, 4.5], ([[-4], [-4], [0]], [2]))
    rows = every_row(a="ny", b="ny", idle=range(10))
    return run_forward(network, rows, rows)


def test_the_published_unit_in_a_tables_words(monkeypatch):
    weights = dict(zip("abcde", [6, 4, 4, 0, -4], strict=True))
    inputs = [category(name, {"n": [0], "y": [weight]}) for name, weight in weights.items()]
    rows = every_row(**dict.fromkeys(weights, "ny"))
    forward = run_forward(network_of(inputs, [-9]), rows, rows)
    rules = rules_of_unit(forward, FIRST)
    assert {frozenset(all_text(rule.terms, PLAIN).split(" and ")) for rule in rules.plain} == {
        frozenset({"a is y", "b is y", "c is y"}),
        frozenset({"a is y", "b is y", "e is n"}),
        frozenset({"a is y", "c is y", "e is n"}),
    }
    head, listed = count_text(rules.m_of_n, PLAIN).split("(")
    assert head == "a is y and at least 2 of "
    assert set(listed.rstrip(")").split("; ")) == {"b is y", "c is y", "e is n"}
    assert rules.plain_matches == rules.m_of_n_matches == Share(32, 32)
    assert (rules.is_on, rules.stands_for, rules.is_cut) == (Share(8, 32), "yes", False)
    monkeypatch.setattr("trepan.network.units.rules.MOST_RULES", 2)
    cut = rules_of_unit(forward, FIRST)
    assert (len(cut.plain), cut.is_cut, cut.plain_matches) == (2, True, Share(30, 32))
    assert "there are more" in unit_chart(cut, PLAIN).sentence


@pytest.mark.parametrize(
    ("source", "cells", "text"),
    [
        (number("x", [1], {None: [9]}), [*range(10), np.nan], "x > 4 or empty"),
        (number("x", [1], {None: [0], -9.0: [9]}), [*range(10), np.nan, -9], "x > 4 or x is -9"),
        (number("x", [1], {99.0: [0]}), [*range(10), 99], "x > 4 (but not 99)"),
        (category("x", {"p": [9], "q": [0], "r": [8], "s": [1]}), "pqrs", "x is one of p, r"),
        (category("x", {"p": [9], "q": [0], "r": [8], None: [1]}), [*"pqr", None], "x is not q"),
        (category("x", {"p": [0], "q": [0], None: [9]}), [*"pq", None], "x is empty"),
    ],
)
def test_a_column_is_one_condition(source, cells, text):
    rows = every_row(x=cells)
    rules = rules_of_unit(run_forward(network_of([source], [-4.5]), rows, rows), FIRST)
    assert count_text(rules.m_of_n, PLAIN) == text
    assert [all_text(rule.terms, PLAIN) for rule in rules.plain] == [text]
    assert rules.m_of_n_matches == Share(len(rows), len(rows))


def test_the_chain_keeps_only_the_units_that_matter(exclusive_or):
    chain = chain_of(exclusive_or)
    assert [each.unit.name for each in chain.units] == ["unit 1.1", "unit 1.2"]
    assert (chain.size, chain.fidelity, chain.baseline) == (6, Share(40, 40), Share(20, 40))
    assert set(chain.classes[0].rule.terms) == {UnitIs(FIRST, False), UnitIs(Unit(0, 1), False)}
    chart = chain_chart(chain, Names({"yes": "<15.75"}, {"a": "年齢"}))
    assert set(chart.listing.rows[0][1].split(" and ")) == {"年齢 is y", "b is n"}
    assert [row[0] for row in chart.listing.rows[2:]] == ['Class "<15.75"', 'Class "no"']
    assert "100% of 40 held-back rows" in chart.sentence


def test_the_layout_follows_the_weights(exclusive_or):
    layout = layout_of(exclusive_or)
    assert dict(layout.columns) == pytest.approx({"a": 0.5, "b": 0.5, "idle": 0})
    assert [each.importance for each in layout.layers[0]] == pytest.approx([0.5, 0.5, 0])
    assert [each.is_on.count for each in layout.layers[0]] == [10, 10, 20]
    links = {(link.source, link.target.name): (link.strength, link.sign) for link in layout.links}
    assert len(links) == 7
    assert links["idle", "unit 1.3"] == (1, -1)
    assert links["a", "unit 1.1"] == (pytest.approx(1 / np.arange(10).std()), 0)
    assert links[FIRST, "output 1"] == (1, -1)


def test_bands_of_a_score():
    bands = Layer(np.array([[0.0, 1, 2, 3]]), -np.cumsum([0, 1.5, 4.5, 7.5]))
    network = replace(network_of([number("x", [1])], [0]), decision=bands, classes=tuple("ABCD"))
    rows = every_row(x=range(10))
    forward = run_forward(network, rows, rows)
    assert "".join(chain_answers(chain_of(forward), rows)) == "AABBBCCCDD"
    assert rules_of_unit(forward, FIRST).stands_for is None


def holds(rule, row, states):
    return rule.needed <= sum(
        cluster.points
        * (states[t.unit] == t.on if isinstance(t, UnitIs) else t.holds(row[t.column]))
        for cluster in rule.clusters
        for t in cluster.terms
    )


@pytest.mark.parametrize(("seed", "activation"), list(enumerate(Activation)))
def test_the_fidelity_is_that_of_the_rules_as_they_stand(seed, activation):
    network, used, held_back = random_case(seed, activation)
    forward = run_forward(network, used, held_back)
    chain, answers = chain_of(forward), []
    for row in held_back.astype(object).where(held_back.notna(), None).to_dict("records"):
        states = {}
        for each in chain.units:
            states[each.unit] = holds(each.rule, row, states)
        answers.append(next(c.label for c in chain.classes if holds(c.rule, row, states)))
    assert answers == chain_answers(chain, held_back)
    assert chain.fidelity == Share(sum(network.labels(held_back) == answers), 100)
    assert chain.fidelity.count >= max(chain.baseline.count, 80)

    real = [sums > 0 for sums in network.sums_from(network.first_sums(held_back))]
    states = {Unit(0, index): on for index, on in enumerate(real[0].T)}
    rules = rules_of_unit(forward, Unit(1, 2))
    matches = RuleRunner(held_back).holds(rules.m_of_n, states) == real[1][:, 2]
    assert rules.m_of_n_matches == Share(matches.sum(), 100)
    for term in rules.m_of_n.terms:
        assert term.on == (network.later[0].weights[term.unit.index, 2] > 0)


def test_held_back_rows_choose_nothing_and_there_may_be_none():
    network, used, held_back = random_case(5)
    some, none = (run_forward(network, used, rows) for rows in (held_back, held_back[:0]))
    for chart_of in (
        lambda forward: chain_chart(chain_of(forward), PLAIN),
        lambda forward: unit_chart(rules_of_unit(forward, FIRST), PLAIN),
    ):
        measured, unmeasured = chart_of(some), chart_of(none)
        assert [r[:2] for r in measured.listing.rows] == [r[:2] for r in unmeasured.listing.rows]
        assert "no held-back rows" in unmeasured.sentence


def test_the_baseline_is_the_commonest_class_of_the_held_back_rows():
    network = network_of([number("x", [1])], [-6.5])
    used, held_back = every_row(x=range(10)), every_row(x=[0, 7, 8, 9])
    chain = chain_of(run_forward(network, used, held_back))
    assert (chain.commonest, chain.baseline) == ("yes", Share(3, 4))


def test_units_that_never_change():
    network = network_of([number("x", [1, -1])], [1, -1], ([[1], [1]], [-3.5]))
    rows = every_row(x=range(10))
    forward = run_forward(network, rows, rows)
    always, never = (rules_of_unit(forward, Unit(0, index)) for index in (0, 1))
    assert [count_text(each.m_of_n, PLAIN) for each in (always, never)] == ["always", "never"]
    assert ([rule.terms for rule in always.plain], never.plain) == ([()], ())
    chain = chain_of(forward)
    assert (chain.size, chain.fidelity, chain.classes_left_out) == (0, chain.baseline, 1)
    assert "no better" in chain_chart(chain, PLAIN).sentence


def test_a_simplified_count_says_the_same_and_has_no_idle_term():
    random = np.random.default_rng(0)
    terms = [UnitIs(Unit(0, index), True) for index in range(5)]
    table = np.array(list(product((False, True), repeat=5)))
    states = {term.unit: on for term, on in zip(terms, table.T, strict=True)}
    for _ in range(300):
        points, needed = random.integers(0, 5, 5), int(random.integers(-1, 14))
        rule, truth = rule_from(terms, points.tolist(), needed), table @ points >= needed
        assert (RuleRunner(pd.DataFrame(table)).holds(rule, states) == truth).all()
        matter = {t for t in terms if (truth[states[t.unit]] != truth[~states[t.unit]]).any()}
        assert set(rule.terms) == matter


@pytest.mark.parametrize(
    ("points", "needed", "text"),
    [
        ([1, 1, 1], 1, "any of (A; B; C)"),
        ([1, 1, 1], 3, "A and B and C"),
        ([2, 1, 1], 2, "A or (B and C)"),
        ([2, 1, 1], 3, "A and any of (B; C)"),
        (
            [2, 1, 1, 1],
            3,
            "at least 3 points, with 2 points for (A), 1 point for each of (B; C; D)",
        ),
    ],
)
def test_how_counts_read(points, needed, text):
    terms = [UnitIs(Unit(0, index), True) for index in range(len(points))]
    said = count_text(rule_from(terms, points, needed), PLAIN)
    for index, letter in enumerate("ABCD", 1):
        said = said.replace(f"unit 1.{index} is on", letter)
    assert said == text


def test_every_search_can_be_cancelled(exclusive_or):
    def cancel(activity, share):
        raise Cancelled

    forward = exclusive_or
    for work in (
        lambda: run_forward(forward.network, forward.rows, forward.rows, cancel),
        lambda: layout_of(forward, cancel),
        lambda: rules_of_unit(forward, FIRST, cancel),
        lambda: chain_of(forward, cancel),
    ):
        with pytest.raises(Cancelled):
            work()


def test_bad_input_is_refused(exclusive_or):
    network, rows = exclusive_or.network, exclusive_or.rows
    with pytest.raises(TrepanError, match='column "b"'):
        run_forward(network, rows.drop(columns="b"), rows)
    with pytest.raises(TrepanError, match="no rows"):
        run_forward(network, rows[:0], rows)
    with pytest.raises(TrepanError, match="no unit 3"):
        rules_of_unit(exclusive_or, Unit(0, 3))
