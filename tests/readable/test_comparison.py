"""The comparison, its sentence, and the charts from which a reader works out answers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from trepan.charts import MOST_BARS, MOST_LISTED
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.shares import Share
from trepan.frames import columns_of
from trepan.readable import DirectTree, MixedNaiveBayes, SparsePerceptron
from trepan.readable.bands import ColumnBands
from trepan.readable.charts import comparison_chart, evidence_chart, scorecard_chart
from trepan.readable.comparison import (
    compare,
    comparison_data,
    direct_entry,
    fixed_entries,
    paired_tests,
    verdict,
)
from trepan.readable.results import Contender, Entry, Measure
from trepan.tree.names import Names

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {"x": RNG.normal(size=600), "z": RNG.normal(size=600), "c": RNG.choice(list("abc"), 600)}
)
USED, UNSEEN = ROWS[:400], ROWS[400:]


def model(rows, progress=None):
    return np.where(rows.x * rows.z > 0, 1, 0)


def compared(labels, held_back_labels, *, are_classes=True, has_tree=True, used=USED):
    held_back = HeldBack(UNSEEN, model(UNSEEN), held_back_labels, are_classes)
    contest = comparison_data(used, columns_of(used, set()), labels, held_back, model)
    tree = DirectTree(1).fit(USED, model(USED)).tree_
    entries = fixed_entries(contest), direct_entry(contest, tree.size)
    return compare(contest, *entries, tree if has_tree else None)


def test_all_are_scored_on_the_held_back_rows_that_have_a_label():
    labels = pd.Series(model(USED).astype(str)).mask(USED.index < 7)
    wanted = model(UNSEEN).astype(object)
    wanted[:10], wanted[10:15] = None, 1 - wanted[10:15]
    found = compared(labels, wanted)
    assert (found.measure, [each.who for each in found.entries]) == (
        Measure.ACCURACY,
        list(Contender),
    )
    assert found.entry(Contender.MODEL).share == Share(185, 190)
    alone = SparsePerceptron().fit(USED[7:], model(USED)[7:])
    right = int(np.sum(alone.predict(UNSEEN[10:]) == wanted[10:]))
    assert found.entry(Contender.PERCEPTRON).share == Share(right, 190)
    assert [each.size_text for each in found.entries[:3]] == ["unknown", *["1 condition"] * 2]
    assert found.verdict.headline.endswith("more than noise")
    chart = comparison_chart(found, Names())
    assert "7 of the rows used and 10 held-back rows" in chart.sentence
    assert chart.bars[0].interval == Share(185, 190).interval


def test_held_back_labels_choose_nothing():
    labels, wanted = pd.Series(model(USED)), model(UNSEEN).astype(object)
    first, second = compared(labels, wanted), compared(labels, 1 - wanted)
    for one, other in zip(first.entries, second.entries, strict=True):
        assert (one.size, one.right.tolist()) == (other.size, (~other.right).tolist())


def test_the_readable_classifiers_never_read_the_label():
    used = USED.assign(label=model(USED))
    found = compared(used["label"], model(UNSEEN).astype(object), used=used)
    assert found.notices == ('The model reads "label", which the readable classifiers do not.',)


@pytest.mark.parametrize("case", ["no label", "score bands", "empty label"])
def test_without_a_usable_label_the_figure_is_fidelity(case):
    labels = None if case == "no label" else pd.Series(["yes", "no"] * 200)
    wanted = np.full(200, None if case == "empty label" else "yes", object)
    found = compared(labels, wanted, are_classes=case != "score bands")
    assert (found.measure, found.entries[0].share) == (Measure.FIDELITY, Share(200, 200))
    assert found.entry(Contender.PERCEPTRON).classifier.classes_.tolist() == [0, 1]
    assert found.verdict.sentence.startswith("The model's tree agrees with the model on")
    chart = comparison_chart(found, Names())
    assert (chart.bars[0].figure, chart.bars[0].interval) == ("100% by definition", None)


def test_the_models_tree_may_be_left_out():
    labels, wanted = pd.Series(model(USED)), model(UNSEEN).astype(object)
    whole, found = compared(labels, wanted), compared(labels, wanted, has_tree=False)
    assert [each.who for each in found.entries] == [
        who for who in Contender if who is not Contender.TREE
    ]
    assert found.verdict == whole.verdict
    found = compared(None, None, has_tree=False)
    best = max(each.share.count for each in found.entries[1:])
    assert not found.gaps
    assert f"gives the model's answer on {best} of the 200" in found.verdict.sentence


FIRST = Entry(Contender.MODEL, np.arange(200) < 150, None, "weight")


def rival(who, loses, gains):
    right = FIRST.right.copy()
    right[:loses], right[150 : 150 + gains] = False, True
    return replace(FIRST, who=who, right=right)


@pytest.mark.parametrize(("loses", "gains"), [(6, 0), (5, 0), (3, 12), (9, 9), (40, 25)])
def test_the_paired_test_is_the_exact_binomial_one(loses, gains):
    test = paired_tests(FIRST, [rival(Contender.PERCEPTRON, loses, gains)])[Contender.PERCEPTRON]
    assert test.p == pytest.approx(binomtest(loses, loses + gains).pvalue)


@pytest.mark.parametrize(
    ("best", "second", "words"),
    [
        ((6, 0), (30, 0), "6 more .* scorecard, and .* larger than noise .* 3 in 100 .*0.031"),
        ((5, 0), (30, 0), "5 more .* but that lead could be noise .* does not show that they are"),
        # The runner-up is further behind, but on so many rows that its gap could be chance.
        ((6, 0), (30, 22), "scorecard, but its lead over Naive Bayes could be noise"),
        ((0, 0), (30, 0), "just as many .* shows no lead"),
        ((0, 6), (30, 0), "6 fewer .* gap could be noise .*p = 0.09, allowing for picking"),
        # The runner-up is less far ahead, but on no row behind.
        ((30, 42), (0, 10), "12 fewer .* its gap to Naive Bayes is larger than noise"),
        ((30, 40), (0, 10), "10 fewer .* Naive Bayes, and that gap is larger than noise"),
        ((0, 12), (30, 0), "12 fewer .* gap is larger than noise"),
    ],
)
def test_the_sentence_claims_only_what_the_rows_show(best, second, words):
    rivals = [rival(Contender.DIRECT_TREE, 50, 0), rival(Contender.PERCEPTRON, *best)]
    found = verdict(FIRST, paired_tests(FIRST, [*rivals, rival(Contender.NAIVE_BAYES, *second)]))
    assert re.search(words, found.sentence)
    assert ("more than noise" in found.headline) == ("larger than noise" in found.sentence)
    assert ("which could be" in found.headline) == bool(
        re.search(r"that \w+ could", found.sentence)
    )


def meets(row, text):
    """Reads a line as a person would."""
    if text.startswith("Start"):
        return True
    if found := re.fullmatch(r"(\S+) < (\S+) ≤ (\S+)", text):
        return float(found[1]) < row[found[2]] <= float(found[3])
    name, sign, value = text.removesuffix(" or empty").replace("is not", "≠").split(" ")
    if pd.isna(row[name]):
        return text.endswith("empty") and not text.endswith("not empty")
    if sign in "≤>":
        return (row[name] <= float(value)) == (sign == "≤")
    return (row[name] == value) == (sign == "is")


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def renamed_problem(edges):
    labels = np.digitize(ROWS.x + ROWS.z + (ROWS.c == "a"), edges)
    rows = ROWS.mask(np.random.default_rng(1).random(ROWS.shape) < 0.1)
    read = rows[400:].rename(columns={"x": "年齢"}).to_dict("records")
    return rows, labels, read, Names({0: "<15.75", 1: "a & b"}, {"x": "年齢"})


@pytest.mark.parametrize("edges", [[0], [-0.5, 1]])
def test_the_scorecard_added_up_by_hand_gives_the_perceptrons_answer(edges):
    rows, labels, read, names = renamed_problem(edges)
    fitted = SparsePerceptron().fit(rows[:400], labels[:400])
    chart = scorecard_chart(fitted, names)
    for row, answer in zip(read, fitted.predict(rows[400:]), strict=True):
        totals = {"<15.75": 0, "a & b": 0, "2": -np.inf if len(edges) == 1 else 0}
        for *label, text, points in chart.listing.rows:
            totals[label[0] if label else "a & b"] += number(points) * meets(row, text)
        assert max(totals, key=totals.get) == names.of_class(answer)
    assert len(edges) == 2 or 'above 0 the answer is "a & b", and otherwise "<' in chart.sentence


def test_the_evidence_bars_add_up_to_the_log_odds():
    rows, labels, read, names = renamed_problem([0])
    fitted = MixedNaiveBayes().fit(rows[:400], labels[:400])
    bars = evidence_chart(fitted, names).bars
    sums = [sum(bar.end for bar in bars if meets(row, bar.label)) for row in read]
    no, yes = fitted.predict_proba(rows[400:]).T
    assert sums == pytest.approx(np.log(yes / no))
    assert len(bars) == fitted.n_weights_
    assert [-bar.end for bar in evidence_chart(fitted, names, 0).bars] == pytest.approx(
        [bar.end for bar in bars]
    )


def test_a_range_says_which_special_values_it_leaves_out():
    assert ColumnBands("x", True, (-999.0,), (5.0,), True, True).texts("x") == [
        "x is -999",
        "x ≤ 5, but not -999",
        "x > 5",
        "x is empty",
    ]


def test_long_lists_are_cut_and_say_so():
    rng = np.random.default_rng(0)
    rows, labels = rng.integers(0, 20, (1500, 30)).astype(str), rng.integers(0, 8, 1500)
    perceptron = SparsePerceptron().fit(rows, labels)
    whole, one = scorecard_chart(perceptron, Names()), scorecard_chart(perceptron, Names(), 3)
    assert len(whole.listing.rows) == MOST_LISTED
    assert "not enough to work out an answer" in whole.sentence
    assert {row[0] for row in one.listing.rows} == {"3"}
    evidence = evidence_chart(MixedNaiveBayes().fit(rows, labels), Names())
    assert (len(evidence.bars), len(evidence.listing.rows)) == (MOST_BARS, MOST_LISTED)
    assert "first 40 of 601 figures" in evidence.sentence
