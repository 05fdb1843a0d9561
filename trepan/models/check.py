"""Trying a model on the real table, so that a mismatch shows before a tree is grown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import Asker, numbers_in
from trepan.errors import TrepanError
from trepan.models.model import Estimator
from trepan.models.values import Vocabulary, coded, distinct, in_stored_order, spelt
from trepan.progress import Progress, unwatched
from trepan.shareable import Shareable
from trepan.tree.conditions import Value, in_order
from trepan.tree.names import Quantity
from trepan.tree.nodes import MOST_CLASSES
from trepan.wording import quoted

MAX_ROWS = 50_000

_MOST_NUMBERED_CLASSES = 100
_BATCH_ROWS = 2_000
# Cohen's kappa: 0 for answers that have nothing to do with the label, and 1 for perfect ones.
_NEAR_CHANCE = 0.1
_NEARLY_ALL = 0.95
_USEFUL_AUC = 0.6
# Shares of the label's variance: next to none, and enough to show that two numbers go together.
_NEAR_THE_MEAN, _RELATED = 0.01, 0.2

Scores = tuple[tuple[Value, NDArray[np.float64]], ...]


@dataclass(frozen=True)
class LabelAccuracy:
    """How often the model's class is the table's label."""

    n_correct: int
    n_rows: int
    """The rows that have a label."""
    n_commonest: int
    """How many would be correct if the label's commonest class were always given."""


@dataclass(frozen=True, eq=False)
class NumberPairs:
    """The model's numbers beside the label's, on the rows that have a label."""

    label: str
    given: NDArray[np.float64]
    wanted: NDArray[np.float64]

    @property
    def explained(self) -> float:
        """The share of the label's variance that the model explains, which is R²."""
        return float(1 - np.mean((self.given - self.wanted) ** 2) / self.wanted.var())

    @property
    def related(self) -> float:
        """The share that it would explain in the best units."""
        return float(np.corrcoef(self.given, self.wanted)[0, 1] ** 2) if np.ptp(self.given) else 0


@dataclass(frozen=True, eq=False)
class ModelCheck:
    """What the model answers on the table, and the warnings that this gives cause for."""

    n_rows: int
    """The whole table, or a fixed random sample of a big one."""
    class_counts: tuple[tuple[Value, int], ...]
    accuracy: LabelAccuracy | None
    """None without a label, or where the model's classes cannot be paired with its values."""
    warnings: tuple[str, ...]
    label_warnings: tuple[str, ...]
    """Further warnings about the model's own label, which do not apply to a cut-off."""
    suggested_names: tuple[tuple[Value, str], ...]
    """The label's value for each class that is a bare index, for the user to confirm."""
    scores: Scores
    """Each class's probability on each row, for a histogram. Empty if the model gives none."""
    answers: pd.Series[Any]
    """The model's class or number for each row, under the table's own index."""
    fit: NumberPairs | None = None
    """None unless the model and the label are both numbers."""


def check_model(
    model: Estimator, table: pd.DataFrame, label: str | None = None, progress: Progress = unwatched
) -> ModelCheck:
    """Ask the model about the table's rows, and compare its answers with any `label`."""
    if table.empty or (label is not None and label not in table.columns):
        lack = "no rows" if table.empty else f'no column "{label}"'
        raise TrepanError(f"The table has {lack} to check the model on. Choose another.")
    rows = table.sample(MAX_ROWS, random_state=0) if len(table) > MAX_ROWS else table
    predicted, scores = _answers(model, rows, progress)
    if model.gives_number:
        return _number_check(predicted.set_axis(rows.index), None if label is None else rows[label])
    counts = predicted.value_counts().to_dict()
    classes = [*model.classes, *in_order(set(distinct(predicted)) - set(model.classes))]
    if len(classes) > MOST_CLASSES:
        raise TrepanError(
            f"The model gives {len(classes):,} different answers, and at most {MOST_CLASSES:,} "
            "classes can be explained. Write a .py file whose predict(frame) groups them."
        )
    accuracy, names, warnings = None, (), list[str]()
    if label is not None and rows[label].notna().any():
        accuracy, names, warnings = _against_label(predicted, scores, classes, rows[label])
    return ModelCheck(
        n_rows=len(rows),
        class_counts=tuple((value, counts.get(value, 0)) for value in classes),
        accuracy=accuracy,
        warnings=tuple(warnings),
        label_warnings=tuple(_about_shares(counts, model.has_probabilities)),
        suggested_names=names,
        scores=scores,
        answers=predicted.set_axis(rows.index),
    )


def _answers(
    model: Estimator, rows: pd.DataFrame, progress: Progress
) -> tuple[pd.Series[Any], Scores]:
    def ask(batch: pd.DataFrame) -> tuple[NDArray[Any], NDArray[np.float64] | None]:
        if model.gives_number:
            return numbers_in(model.predict(batch), len(batch)), None
        return model.predict(batch), model.probabilities(batch) if model.has_probabilities else None

    report = partial(progress, "Checking the model on the table")
    answers = Asker(_BATCH_ROWS, adaptive=False).about(rows, ask, report)
    labels, scores = zip(*answers, strict=True)
    predicted = pd.Series(np.concatenate(labels))
    if not model.has_probabilities:
        return predicted, ()
    table = np.concatenate(scores)
    table.flags.writeable = False
    return predicted, tuple(zip(model.classes, table.T, strict=True))


def is_amount(cells: pd.Series[Any]) -> bool:
    """Return whether cells hold fractions, or too many whole numbers for them to be classes."""
    if (numbers := label_numbers(cells)) is None:
        return False
    numbers = numbers[~np.isnan(numbers)]
    most = min(_MOST_NUMBERED_CLASSES, max(20, len(numbers) // 3))
    return bool((numbers % 1).any() or len(np.unique(numbers)) > most)


def label_numbers(labels: pd.Series[Any]) -> NDArray[np.float64] | None:
    """Return a label as numbers, with NaN for an empty or infinite cell, or None if it is text."""
    if labels.dtype.kind not in "iufb":
        return None
    numbers = labels.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def label_fit(answers: pd.Series[Any], labels: pd.Series[Any]) -> NumberPairs | None:
    """Pair a model's numbers with the same rows' labels, unless those are text or all equal."""
    if (wanted := label_numbers(labels)) is None or pd.Series(wanted).nunique() < 2:
        return None
    known = ~np.isnan(wanted)
    return NumberPairs(str(labels.name), answers.to_numpy()[known], wanted[known])


def _number_check(answers: pd.Series[Any], labels: pd.Series[Any] | None) -> ModelCheck:
    given, fit = answers.to_numpy(), None if labels is None else label_fit(answers, labels)
    warnings = [*_about_fit(fit)] if fit and np.ptp(given) else []
    if labels is not None and label_numbers(labels) is None:
        text = f'"{labels.name}" holds text, and the answers are numbers. Choose another label.'
        warnings.append(Shareable(text))
    if not np.ptp(given):
        text = (
            f"The model gives {Quantity().text(given[0])} for every row, so there is nothing to "
            "explain. Check that the columns are matched, and scaled and coded as in its training."
        )
        warnings.append(Shareable(text))
    return ModelCheck(len(given), (), None, tuple(warnings), (), (), (), answers, fit)


def _about_fit(fit: NumberPairs) -> Iterator[str]:
    if fit.related >= _RELATED and fit.explained < min(fit.related / 2, _RELATED):
        ours, theirs = (
            f"{Quantity().text(each.mean())} ± {Quantity().text(each.std())}"
            for each in (fit.given, fit.wanted)
        )
        yield Shareable(
            f'The model\'s numbers ({ours}) go with "{fit.label}" ({theirs}), but seem to be in '
            "other units. Check whether its target was scaled or logged, and whether the columns "
            "are scaled as in its training."
        )
    elif fit.explained < _NEAR_THE_MEAN:
        yield Shareable(
            f'The model comes no nearer to "{fit.label}" than its mean does. Check the label, and '
            "that the columns are matched, scaled and coded as in its training."
        )


def _about_shares(counts: dict[Any, int], has_probabilities: bool) -> Iterator[str]:
    commonest = max(counts, key=counts.__getitem__)
    share = counts[commonest] / sum(counts.values())
    cut_off = " If the other classes are just rare, explain a probability cut-off instead."
    if len(counts) == 1:
        yield Shareable(
            f'The model gives "{commonest}" for every row. Check that the columns are matched, '
            f"and scaled and coded as in its training.{cut_off if has_probabilities else ''}"
        )
    elif share >= _NEARLY_ALL and has_probabilities:
        yield Shareable(
            f'The model gives "{commonest}" for all but {1 - share:.1%} of the rows.{cut_off}'
        )


def _against_label(
    predicted: pd.Series[Any], scores: Scores, classes: list[Value], labels: pd.Series[Any]
) -> tuple[LabelAccuracy | None, Any, list[str]]:
    """The accuracy if there is one, names for class indices, and warnings."""
    codes, values = coded(labels)
    vocabulary = Vocabulary(classes)
    answers, answered = coded(predicted)
    given = np.array([vocabulary.find(value) for value in answered])[answers[codes >= 0]]
    truth = codes[codes >= 0]
    places = paired_classes(classes, labels, values, given, truth)
    strange = in_order(value for value, at in zip(values, places, strict=True) if at is None)
    pairs = sorted((at, value) for value, at in zip(values, places, strict=True) if at is not None)
    is_renamed = any(vocabulary.find(value) != at for at, value in pairs)
    names = tuple((classes[at], spelt(value)) for at, value in pairs) if is_renamed else ()
    doubts: list[str] = []
    if strange:
        end = f"the model's classes are {quoted(classes)}. Check that this is the right label."
        doubts.append(
            Shareable(
                f'"{labels.name}" holds {quoted(map(spelt, strange))}, and {end}',
                without_cells=f'"{labels.name}" holds values that are no class, and {end}',
            )
        )
    if len(strange) == len(values):
        return None, (), doubts

    expected = np.array([len(classes) if at is None else at for at in places])[truth]
    accuracy = LabelAccuracy(
        int((expected == given).sum()), len(truth), int(np.bincount(truth).max())
    )
    share = accuracy.n_correct / len(truth)
    by_luck = float(np.mean(np.bincount(expected, minlength=len(classes))[given] / len(truth)))
    near_chance = share - by_luck < _NEAR_CHANCE * (1 - by_luck)
    # A sound model of a rare class seldom gives that class, and yet ranks the rows well.
    is_cautious = np.bincount(given).max() > np.bincount(truth).max()
    if near_chance and is_cautious and scores:
        near_chance = not _ranks_well([each[codes >= 0] for _, each in scores], expected)
    if near_chance and len(set(given)) > 1 and len(values) > 1:
        doubts.append(
            Shareable(
                f"The model is correct on {share:.0%} of the rows, and guessing would reach "
                f"{by_luck:.0%}. Check the label, and that the columns are matched, scaled and "
                "coded as in its training."
            )
        )
    return accuracy, names, doubts


def _ranks_well(scores: list[NDArray[np.float64]], expected: NDArray[np.intp]) -> bool:
    """Whether each class's own rows tend to get the higher probabilities of it."""
    from sklearn.metrics import roc_auc_score

    judged = [at for at in np.unique(expected) if at < len(scores) and (expected != at).any()]
    areas = [roc_auc_score(expected == at, scores[at]) for at in judged]
    return bool(areas and np.mean(areas) >= _USEFUL_AUC)


def paired_classes(
    classes: Sequence[Value],
    labels: pd.Series[Any],
    values: list[Value],
    given: NDArray[Any],
    truth: NDArray[Any],
) -> list[int | None]:
    """The position among the model's classes of each of the label's values, if it has one.

    Where one side has numbers for the other's words, they pair off in sorted order, as
    LabelEncoder numbers classes, unless another order plainly fits the rows better. `given` and
    `truth` are each row's positions in `classes` and in `values`.
    """
    places = [*map(Vocabulary(classes).find, values)]
    numbered = any(not any(isinstance(v, str) for v in each) for each in (classes, values))
    # With a label of 1, 2 and 3, the indices 0, 1 and 2 match in part, and all wrongly.
    if None not in places or len(classes) != len(values) or not numbered:
        return places
    from scipy.optimize import linear_sum_assignment

    together = np.zeros((len(values), len(values)))
    np.add.at(together, (truth, given), 1)
    indices, best = linear_sum_assignment(together, maximize=True)
    stored = in_stored_order(values, labels)
    ranks = {value: rank for rank, value in enumerate(stored)}
    sorted_places = [*map(list(classes).index, in_order(classes))]
    order = [sorted_places[ranks[value]] for value in values]
    is_yes_or_no = {spelt(each).casefold() for each in (*classes, *values)} >= {"yes", "no"}
    # A survey file may well store Yes as 1 and No as 2, and the model may have had either order.
    is_yes_or_no &= stored == in_order(values)
    lead = together[indices, best].sum() - together[indices, order].sum()
    return [*(best.tolist() if lead > 0.1 * len(truth) and not is_yes_or_no else order)]
