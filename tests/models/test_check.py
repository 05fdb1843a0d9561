from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from trepan import TrepanError
from trepan.models.check import LabelAccuracy, check_model
from trepan.models.targets import Bands, in_bands, with_class_names
from trepan.progress import Cancelled


@dataclass
class Scorer:
    """Its probability of the second class is the column "score"."""

    classes: tuple = ("good", "bad")
    has_probabilities: bool = True
    columns = ("score",)
    categorical_columns = notices = ()
    description = unreadable = ""
    gives_number = False

    def probabilities(self, frame):
        return np.c_[1 - frame["score"], frame["score"]]

    def predict(self, frame):
        return np.array(self.classes)[(frame["score"] > 0.5).astype(int)]


def table(scores, labels=None):
    return pd.DataFrame({"score": scores, "label": labels})


def test_shares_accuracy_and_scores():
    rows = table([0.1, 0.2, 0.3, 0.7, 0.9], ["good", "good", "bad", "bad", None])
    check = check_model(Scorer(), rows, "label")
    assert check.class_counts == (("good", 3), ("bad", 2))
    assert check.accuracy == LabelAccuracy(n_correct=3, n_rows=4, n_commonest=2)
    assert check.warnings == ()
    assert_array_equal(dict(check.scores)["bad"], rows["score"])
    assert not dict(check.scores)["bad"].flags.writeable


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        ((0, 1), [False, True]),
        ((0, 1), ["0", "1"]),
        ((False, True), [0.0, 1.0]),
        ((" a", " b"), ["a", "b"]),
    ],
)
def test_a_label_spelt_in_another_way_is_compared(classes, labels):
    assert check_model(Scorer(classes), table([0, 1], labels), "label").accuracy.n_correct == 2


def test_one_class_for_every_row():
    (warning,) = check_model(Scorer(), table([0.1, 0.2], ["good", "bad"]), "label").label_warnings
    assert '"good" for every row' in warning
    assert "cut-off" in warning


def test_accuracy_near_chance():
    random = np.random.default_rng(0)
    rows = table(random.random(5_000), random.choice(["good", "bad"], 5_000))
    (warning,) = check_model(Scorer(), rows, "label").warnings
    assert "guessing would reach 50%" in warning


def test_the_wrong_label():
    check = check_model(Scorer(), table([0, 1], ["north", "south"]), "label")
    assert check.accuracy is None
    assert "right label" in check.warnings[0]


@pytest.mark.parametrize("labels", [["no", "yes"], ["good", "bad"], [1, 2]])
def test_names_are_suggested_for_class_indices(labels):
    model, rows = Scorer((0, 1)), table([0, 1], labels)
    check = check_model(model, rows, "label")
    assert check.accuracy == LabelAccuracy(n_correct=2, n_rows=2, n_commonest=1)
    assert not check.warnings
    assert check.suggested_names == ((0, str(labels[0])), (1, str(labels[1])))
    named = with_class_names(model, dict(check.suggested_names))
    assert check_model(named, rows, "label").accuracy.n_correct == 2


def test_a_big_table_is_sampled_and_the_check_can_be_cancelled():
    rows = table(np.linspace(0, 1, 80_000))
    assert check_model(Scorer(), rows).n_rows == 50_000

    def cancel(activity, share):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        check_model(Scorer(), rows, progress=cancel)


def test_a_cut_off_and_bands():
    rows = table([0, 0.08, 0.081, 0.2, 1])
    cut = in_bands(Scorer(), Bands("bad", (0.08,)))
    assert cut.predict(rows).tolist() == ["bad: up to 8%"] * 2 + ["bad: above 8%"] * 3
    bands = in_bands(Scorer(), Bands("bad", (0.08, 0.2)))
    low, middle, high = "bad: up to 8%", "bad: 8% to 20%", "bad: above 20%"
    assert bands.predict(rows).tolist() == [low, low, middle, middle, high]
    assert Bands("bad", (0.07, 0.575)).labels[1] == "bad: 7% to 57.5%"


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Bands("bad", (8,)), "between 0 and 1"),
        (lambda: Bands("bad", (0.5, 0.2)), "rising order"),
        (lambda: Bands("bad", (float("nan"),)), "between 0 and 1"),
        (lambda: with_class_names(Scorer((0, 1)), {0: "a", 1: "a"}), "name of its own"),
        (lambda: in_bands(Scorer(), Bands("ugly", (0.5,))), 'no class "ugly"'),
        (lambda: in_bands(Scorer(has_probabilities=False), Bands("bad", (0.5,))), "no prob"),
        (lambda: with_class_names(Scorer((0, 1)), {0: "a"}), "one name for each"),
        (lambda: with_class_names(Scorer((0, 1)), {0: "a", 1: " "}), "name of its own"),
    ],
)
def test_a_bad_choice_is_refused(attempt, cause):
    with pytest.raises(TrepanError, match=cause):
        attempt()


def test_a_model_that_seldom_gives_a_rare_class_but_ranks_well_is_not_called_a_guess():
    random = np.random.default_rng(0)
    scores = random.beta(1, 9, 5000)
    labels = np.where(random.random(5000) < scores, "bad", "good")
    assert check_model(Scorer(), table(scores, labels), "label").warnings == ()
    (warning,) = check_model(Scorer(), table(scores[::-1], labels), "label").warnings
    assert "guessing would reach" in warning
