from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest

from trepan.errors import TrepanError
from trepan.network.units.threshold import m_of_n_rules, unit_rules
from trepan.progress import Cancelled


def fires(weights, bias, inputs):
    return sum(Fraction(w) for w, x in zip(weights, inputs, strict=True) if x) + Fraction(bias) > 0


def by_brute_force(weights, bias):
    silent = [
        set(enumerate(inputs))
        for inputs in product((0, 1), repeat=len(weights))
        if not fires(weights, bias, inputs)
    ]
    every = (
        frozenset((index, value) for index, value in enumerate(values) if value is not None)
        for values in product((0, 1, None), repeat=len(weights))
    )
    valid = {rule for rule in every if not any(rule <= inputs for inputs in silent)}
    return {rule for rule in valid if not any(rule - {pair} in valid for pair in rule)}


def random_unit(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(0, 7))
    whole = random.integers(-5, 6, count + 1)
    *weights, bias = (whole, whole / 10, random.normal(size=count + 1))[seed % 3].tolist()
    return weights, bias


def test_the_published_unit():
    assert unit_rules([6, 4, 4, 0, -4], -9) == [
        {(0, 1), (1, 1), (2, 1)},
        {(0, 1), (1, 1), (4, 0)},
        {(0, 1), (2, 1), (4, 0)},
    ]
    counts = m_of_n_rules([6, 4, 4, 0, -4], -9)
    assert str(counts) == "x₁ and at least 2 of {x₂, x₃, ¬x₅}"
    assert counts.is_exact


def test_the_rules_are_those_that_brute_force_finds():
    for seed in range(300):
        weights, bias = random_unit(seed)
        rules = unit_rules(weights, bias)
        assert len(rules) == len(set(rules))
        assert set(rules) == by_brute_force(weights, bias), (weights, bias)


def test_a_tie_does_not_fire_in_any_order_of_addition():
    assert unit_rules([1, 1], -2) == unit_rules([], 0) == unit_rules([0, -1], 0) == []
    assert unit_rules([1, -1], 1.5) == unit_rules([], 1) == [frozenset()]
    for weights in permutations([1e16, 1.0, 1.0]):
        assert unit_rules(weights, -1e16) == sorted(by_brute_force(weights, -1e16), key=sorted)
    assert unit_rules([10**400, 1], -(10**400)) == [{(0, 1), (1, 1)}]


@pytest.mark.parametrize("kind", [np.int8, np.float32, np.float64])
def test_arrays_give_plain_ints(kind):
    [rule] = unit_rules(np.array([100, -128], kind), np.array([-99], kind))
    assert rule == {(0, 1), (1, 0)}
    assert {type(number) for pair in rule for number in pair} == {int}


def test_thousands_of_weights_with_few_rules():
    weights = np.arange(1.0, 3001)
    assert unit_rules(weights, 0.5 - weights.sum()) == [{(index, 1) for index in range(3000)}]
    assert len(unit_rules(weights, -0.5)) == 3000


def test_past_the_limit_it_refuses_and_at_the_limit_it_does_not():
    assert len(unit_rules([1] * 6, -2.5, limit=20)) == 20
    with pytest.raises(TrepanError, match="more than 19 rules"):
        unit_rules([1] * 6, -2.5, limit=19)
    with pytest.raises(TrepanError, match="m_of_n_rules"):
        unit_rules(np.ones(2000), -1000)
    with pytest.raises(TrepanError, match="limit"):
        unit_rules([1], 0, limit=0)


@pytest.mark.parametrize("find", [unit_rules, m_of_n_rules])
@pytest.mark.parametrize(
    ("weights", "bias"),
    [
        *(([1, bad], 0) for bad in (np.nan, np.inf, "2", None, 1j, [2, 3])),
        *((bad, 0) for bad in (3, "12", None, {0: 1}, [[1, 2]], np.ones((2, 2)))),
        *(([1], bad) for bad in (np.nan, -np.inf, "0", None, [1, 2])),
    ],
)
def test_bad_input_is_refused(find, weights, bias):
    with pytest.raises(TrepanError, match="must be"):
        find(weights, bias)


@pytest.mark.parametrize("find", [unit_rules, m_of_n_rules])
def test_it_can_be_cancelled(find):
    def cancel(activity, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        find([1, 2, 3], -2, progress=cancel)


def test_counts_without_tolerance_are_the_unit():
    for seed in range(150):
        weights, bias = random_unit(seed)
        counts = m_of_n_rules(weights, bias, tolerance=0)
        for inputs in product((0, 1), repeat=len(weights)):
            assert counts.fires(inputs) == fires(weights, bias, inputs)
            if counts.rules is not None:
                assert fires(weights, bias, inputs) == any(
                    all(sum(inputs[i] == v for i, v in members) >= m for m, members in rule)
                    for rule in counts.rules
                )


def test_near_weights_are_clustered_and_idle_clusters_dropped():
    counts = m_of_n_rules([6.1, 4.1, 3.9, 0.1, -4.0], -9)
    assert str(counts) == "x₁ and at least 2 of {x₂, x₃, ¬x₅}"
    assert [float(mean) for mean, _ in counts.clusters] == pytest.approx([6.1, 4])
    assert not counts.is_exact
    assert str(m_of_n_rules([5, 2, 2], -3)) == "x₁ or (x₂ and x₃)"
    assert [str(m_of_n_rules([1], bias)) for bias in (1, -1)] == ["always", "never"]


def test_too_many_counts_read_as_one_sum():
    counts = m_of_n_rules([8] * 5 + [5] * 5 + [-3] * 5, -25)
    assert counts.rules is None
    assert str(counts).startswith("8 × number of {x₁, x₂, x₃, x₄, x₅} + 5 × ")
    assert str(counts).endswith("¬x₁₅} > 40")
