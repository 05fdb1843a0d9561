"""Would a readable classifier do as well as the model? All are scored on the held-back rows.

The steps stand apart so that each result can be kept: `comparison_data` and `fixed_entries` depend
on the table and the model, `direct_entry` on the tree's size too, and `compare` on the tree.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binom

from trepan.charts import MOST_NODES
from trepan.engine.arrays import Flags
from trepan.engine.run import MOST_REAL_ROWS
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.shares import Share, points
from trepan.models.values import Vocabulary, coded
from trepan.progress import Progress, unwatched
from trepan.readable.base import sampled
from trepan.readable.bayesian_network import BayesianNetwork
from trepan.readable.direct_tree import DirectTree
from trepan.readable.naive_bayes import MixedNaiveBayes
from trepan.readable.perceptron import SparsePerceptron
from trepan.readable.results import (
    NOISE_LEVEL,
    ClassifierComparison,
    ComparisonVerdict,
    Contender,
    Entry,
    Measure,
    PairedTest,
)
from trepan.tree import routing
from trepan.tree.columns import Column, Kind
from trepan.tree.nodes import Tree
from trepan.wording import capitalised, counted, quoted

Ask = Callable[[pd.DataFrame, Progress], NDArray[Any]]
"""The model's answers for some rows, as `Oracle.labels` gives them."""


@dataclass(frozen=True, eq=False)
class ComparisonData:
    """What the readable classifiers learn from, and what all are scored against."""

    measure: Measure
    columns: tuple[Column, ...]
    rows: pd.DataFrame
    labels: NDArray[Any]
    held_back: pd.DataFrame
    wanted: NDArray[Any]
    """The right answer for each of the held-back rows."""
    model_answers: NDArray[Any]
    notices: tuple[str, ...]

    def right(self, answers: NDArray[Any]) -> Flags:
        """Return which of these answers, one for each held-back row, are the wanted ones."""
        return np.asarray(answers.astype(object) == self.wanted, dtype=bool)


def comparison_data(
    rows: pd.DataFrame,
    columns: Sequence[Column],
    labels: "pd.Series[Any] | None",
    held_back: HeldBack,
    ask: Ask,
    progress: Progress = unwatched,
) -> ComparisonData:
    """Return the rows and labels on which the classifiers are compared.

    `rows` are the rows used, in the model's columns, and `labels` is the table's label there. The
    model is asked only where there is no usable label.
    """
    progress("Reading the rows", None)
    given = [column for column in columns if column.name in rows.columns]
    # A model that is given the label is its own affair; the others must not read the answer.
    leak = None if labels is None or not held_back.labels_are_comparable else labels.name
    used = tuple(c for c in given if c.kind is not Kind.IGNORED and c.name != leak)
    notices = []
    if unread := [column.name for column in given if column not in used]:
        notices.append(f"The model reads {quoted(unread)}, which the readable classifiers do not.")
    answers = held_back.model_answers.astype(object)
    if labels is not None and held_back.labels is not None and held_back.labels_are_comparable:
        spelt = _spelt(labels, held_back.labels, answers)
        known, scored = pd.notna(spelt), pd.notna(held_back.labels)
        if known.any() and scored.any():
            if not (known.all() and scored.all()):
                notices.append(
                    f"Left out for an empty label: {np.count_nonzero(~known):,} of the rows used "
                    f"and {counted(int(np.count_nonzero(~scored)), 'held-back row')}."
                )
            return ComparisonData(
                Measure.ACCURACY,
                used,
                rows if known.all() else rows[known],
                spelt[known],
                held_back.rows[scored],
                held_back.labels[scored].astype(object),
                answers[scored],
                tuple(notices),
            )
    if len(rows) > MOST_REAL_ROWS:
        notices.append(
            f"Fitted to a random sample of {MOST_REAL_ROWS:,} of the {len(rows):,} rows."
        )
        rows = rows.take(sampled(np.zeros(len(rows), np.intp), MOST_REAL_ROWS))
    taught = ask(rows, progress).astype(object)
    return ComparisonData(
        Measure.FIDELITY, used, rows, taught, held_back.rows, answers, answers, tuple(notices)
    )


def fixed_entries(data: ComparisonData, progress: Progress = unwatched) -> tuple[Entry, ...]:
    """Fit and score the perceptron, Naive Bayes and the Bayesian network."""
    perceptron = SparsePerceptron(columns=data.columns)
    bayes = MixedNaiveBayes(columns=data.columns)
    network = BayesianNetwork(columns=data.columns, max_columns=MOST_NODES - 1)
    first, second, third = (_scored(each, data, progress) for each in (perceptron, bayes, network))
    return (
        Entry(Contender.PERCEPTRON, first, perceptron.n_conditions_, "condition", perceptron),
        Entry(Contender.NAIVE_BAYES, second, bayes.n_weights_, "weight", bayes),
        Entry(Contender.BAYESIAN_NETWORK, third, network.n_weights_, "weight", network),
    )


def direct_entry(data: ComparisonData, conditions: int, progress: Progress = unwatched) -> Entry:
    """Fit and score an ordinary decision tree of at most so many conditions."""
    direct = DirectTree(conditions, columns=data.columns)
    right = _scored(direct, data, progress)
    return Entry(Contender.DIRECT_TREE, right, direct.n_conditions_, "condition", direct)


def compare(
    data: ComparisonData,
    fixed: Sequence[Entry],
    direct: Entry,
    tree: Tree | None = None,
    *,
    model_weights: int | None = None,
) -> ClassifierComparison:
    """Set the readable classifiers against the model and its tree, and give a verdict."""
    model = Entry(Contender.MODEL, data.right(data.model_answers), model_weights, "weight")
    own = [_tree_entry(data, tree)] if tree else []
    readable, notices = (direct, *fixed), []
    entries = (model, *own, *readable)
    by_fidelity = data.measure is Measure.FIDELITY
    if by_fidelity:
        notices.append(
            "With no label to be correct about, the readable classifiers were fitted to the "
            "model's answers. The model agrees with itself by definition, so this cannot show "
            "whether it is the more accurate."
        )
    notices += data.notices
    notices += (said for each in readable if each.classifier for said in each.classifier.notices_)
    first, *rivals = entries[1:] if by_fidelity else entries
    gaps = {} if first.who.is_readable else paired_tests(first, rivals)
    return ClassifierComparison(
        data.measure,
        entries,
        Share(int(np.bincount(pd.factorize(data.wanted)[0]).max()), len(data.wanted)),
        gaps,
        verdict(first, gaps) if gaps else _verdict_without_tree(readable),
        tuple(dict.fromkeys(notices)),
    )


def _tree_entry(data: ComparisonData, tree: Tree) -> Entry:
    answers = routing.predict(tree, data.held_back)
    return Entry(Contender.TREE, data.right(answers), tree.size, "condition")


def _scored(
    classifier: DirectTree | MixedNaiveBayes | SparsePerceptron | BayesianNetwork,
    data: ComparisonData,
    progress: Progress,
) -> Flags:
    classifier.fit(data.rows, data.labels, progress=progress)
    return data.right(classifier.predict(data.held_back))


def _spelt(labels: "pd.Series[Any]", *classes: NDArray[Any]) -> NDArray[Any]:
    """The labels as the held-back rows and the model spell them. None marks an empty cell."""
    known = Vocabulary(coded(pd.Series(np.concatenate(classes), dtype=object))[1])
    codes, values = coded(labels)
    found = (known.find(value) for value in values)
    spelt = [own if at is None else known.known[at] for own, at in zip(values, found, strict=True)]
    return np.array([*spelt, None], object).take(codes)


def paired_tests(first: Entry, rivals: Sequence[Entry]) -> dict[Contender, PairedTest]:
    """Return McNemar's test of `first` against each rival.

    Each readable rival is one more chance to get ahead, which the p of one ahead allows for.
    """
    readable, tests = sum(rival.who.is_readable for rival in rivals), {}
    for rival in rivals:
        won, lost = int((first.right & ~rival.right).sum()), int((rival.right & ~first.right).sum())
        chances = readable if rival.who.is_readable and lost > won else 1
        p = 2 * float(binom.cdf(min(won, lost), won + lost, 0.5)) * chances
        tests[rival.who] = PairedTest(rival.who, won, lost, min(1.0, p))
    return tests


def verdict(first: Entry, gaps: Mapping[Contender, PairedTest]) -> ComparisonVerdict:
    """Say whether the model, or its tree, leads the readable ones by more than noise."""
    tests = [test for test in gaps.values() if test.rival.is_readable]
    best = min(tests, key=lambda test: (test.lead, test.p if test.lead < 0 else -test.p))
    name, total = first.who.in_sentence, len(first.right)
    subject, rival = capitalised(name), f"the best readable classifier, {best.rival.in_sentence},"
    rows = counted(total, "held-back row")
    doing = "is correct" if first.who is Contender.MODEL else "agrees with the model"
    if best.lead == 0:
        return ComparisonVerdict(
            best.rival,
            f"A readable classifier does as well as {name} on these rows",
            f"{subject} {doing} on just as many of the {rows} as {rival} so it "
            "shows no lead, though more rows could show a difference.",
        )
    test, gap = _deciding(best, tests), abs(best.lead) / total
    size = points(gap) if gap >= 0.0005 else "under 0.1 points"
    how = f"luck alone gives such a gap {_how_often(test.p)}: {_p_text(test.p)}"
    if best.lead > 0:
        leads = f"{subject} leads the best readable classifier by {size}"
        which = "that lead" if test is best else f"its lead over {test.rival.in_sentence}"
    else:
        leads = f"A readable classifier leads {name} by {size}"
        which = "that gap" if test is best else f"its gap to {test.rival.in_sentence}"
        how += f", allowing for picking the best of {len(tests)}"
    opening = (
        f"{subject} {doing} on {abs(best.lead):,} {'more' if best.lead > 0 else 'fewer'} of the "
        f"{rows} than {rival}"
    )
    if test.is_beyond_noise:
        noise = "more than noise" if test is best else "and another by more than noise"
        ending = f"and {which} is larger than noise ({how})."
    else:
        noise = "which could be noise" if test is best else "but one lead could be noise"
        ending = (
            f"but {which} could be noise ({how}), which does not show that they are equally good."
        )
    return ComparisonVerdict(best.rival, f"{leads}, {noise}", f"{opening} {ending}")


def _verdict_without_tree(readable: Sequence[Entry]) -> ComparisonVerdict:
    """Return the verdict on fidelity while the model has no tree to set against them."""
    best = max(readable, key=lambda each: each.share.count)
    share = best.share
    return ComparisonVerdict(
        best.who,
        f"The best readable classifier agrees with the model on {share.text}",
        f"{capitalised(best.who.in_sentence)} gives the model's answer on {share.count:,} of the "
        f"{counted(share.total, 'held-back row')}. The model's tree takes no part.",
    )


def _deciding(best: PairedTest, tests: Iterable[PairedTest]) -> PairedTest:
    """A lead must hold against every rival, but one rival that is clearly ahead is enough."""
    if best.lead > 0:
        test = max(tests, key=lambda test: test.p)
    else:
        test = min((test for test in tests if test.lead < 0), key=lambda test: test.p)
    return best if test.is_beyond_noise == best.is_beyond_noise else test


def _how_often(p: float) -> str:
    if p < 0.01:
        return "less than once in 100 times"
    return "nearly always" if p > 0.95 else f"about {round(100 * p)} in 100 times"


def _p_text(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    # Never rounded up to the level that it falls short of.
    return f"p = {min(p, NOISE_LEVEL - 0.001):.3f}" if p < NOISE_LEVEL else f"p = {p:.2f}"
