"""The figures of a tree of numbers, against scikit-learn, and how often their intervals hold."""

import numpy as np
import pytest
from sklearn.metrics import r2_score, root_mean_squared_error

from trepan.evaluation.number_errors import explained, typical_error
from trepan.tree.names import Quantity


def drawn(rng, count, skewed):
    signal, noise = rng.normal(size=count), rng.normal(scale=0.5, size=count)
    return (
        (np.exp(signal / 2), np.exp((signal + noise) / 2)) if skewed else (signal, signal + noise)
    )


@pytest.mark.parametrize("skewed", [False, True])
def test_the_figures_are_scikit_learns_and_their_intervals_hold(skewed):
    rng = np.random.default_rng(0)
    given, wanted = drawn(rng, 500_000, skewed)
    truths = r2_score(wanted, given), root_mean_squared_error(wanted, given)
    for measure, truth in zip((explained, typical_error), truths, strict=True):
        assert measure(given, wanted).value == pytest.approx(truth)
        found = [measure(*drawn(rng, 200, skewed)) for _ in range(400)]
        held = np.mean([each.low <= truth <= each.high for each in found])
        assert 0.91 <= held <= 0.99


def test_numbers_that_do_not_vary_give_no_nan():
    same = np.full(7, 0.1)
    assert explained(same, same).interval == (1, 1)
    assert explained(same + 1, same).interval == (0, 0)
    assert typical_error(same + 1, same).interval == pytest.approx((1, 1))
    assert typical_error(same[:1] + 1, same[:1]).interval == pytest.approx((1, 1))


@pytest.mark.parametrize(
    ("number", "spread", "text"),
    [
        (181_432.7, 79_000, "181,400"),
        (2011.237, 1.5, "2011.24"),
        (3.14159, 5000, "3.14"),
        (-0.0012345, 0.01, "−0.00123"),
        (0.0, 5, "0"),
    ],
)
def test_a_number_has_the_digits_that_tell_the_leaves_apart(number, spread, text):
    assert Quantity(spread=spread).text(number) == text
