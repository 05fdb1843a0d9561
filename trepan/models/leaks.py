"""Finding the columns that give a recorded answer away. A tree of those would explain nothing."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.progress import Progress
from trepan.tree.columns import Column, Kind

NAMED_LIKE_OUTCOME = "It is named like an outcome, which is known only later."

# Each is searched for in a name's words, which are in lower case and parted by spaces.
_ANSWER = r"decision|approv\w*|declin\w*|reject\w*|accept\w*|verdict|pred(ict\w*)?|scores?"
_ANSWER_NAME = re.compile(rf"\b({_ANSWER})\b")
_BY_PRODUCT_NAME = re.compile(
    rf"\b({_ANSWER}|prob\w*|pd|logit|odds|risk|rating|grade|band|tier|decile|reason)\b"
)
_OUTCOME_NAME = re.compile(
    r"\b(label|target|outcome|actual|observed|defaulted|churned|survived|readmitted|died|repaid"
    r"|(charged?|writ\w+) ?off|truth|attrition|exited)\b"
    r"|^(is |went |true )?(default|churn|fraud|bad|class|y)( flag| true)?$"
)
_EARLIER_NAME = re.compile(r"\b(prior|prev\w*|past|last|before|earlier|ever|hist\w*)\b")

# Shares of the answers' variation. An honest column can tell most of it, so the lower ones need a
# second sign: values like a probability's, or a telling name.
_NEARLY_ALL, _MOST, _MUCH = 0.97, 0.75, 0.5
_MOST_ROWS, _MOST_RECODED_VALUES = 5_000, 20
# With fewer rows that could have told otherwise, a perfect fit may be luck.
_FEWEST_CHANCES = 15


def sounds_like_answers(name: str) -> bool:
    """Return whether a column is named like a decision or a score."""
    return bool(_ANSWER_NAME.search(_words(name)))


def find_leaks(
    rows: pd.DataFrame,
    columns: Iterable[Column],
    answers: "pd.Series[Any]",
    is_number: bool,
    label: str | None,
    progress: Progress,
) -> dict[str, str]:
    """Return each column that gives the `answers` of these rows away, with the reason."""
    # Shuffled, since rows that tie in a column must not stay in the order of their answers.
    sample = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
    rows, answers, leaks = rows.iloc[sample], answers.iloc[sample], {}
    codes = _codes(answers, is_number)
    for column in columns:
        progress("Looking for columns that give the answer away", None)
        name, words = column.name, _words(column.name)
        if name == label:
            leaks[name] = "It is the label, an outcome that is known only later."
        elif reason := _reason(rows[name], column.kind is Kind.NUMBER, codes, is_number):
            leaks[name] = reason
        elif _OUTCOME_NAME.search(words) and not _EARLIER_NAME.search(words):
            leaks[name] = NAMED_LIKE_OUTCOME
    return leaks


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _codes(cells: "pd.Series[Any]", is_ordered: bool) -> NDArray[Any]:
    """Each cell's rank or its category's number, and -1 for an empty one."""
    return cells.rank().fillna(-1).to_numpy(float) if is_ordered else pd.factorize(cells)[0]


def _reason(
    cells: "pd.Series[Any]", is_ordered: bool, answers: NDArray[Any], is_number: bool
) -> str:
    codes, is_filled, count = _codes(cells, is_ordered), cells.notna().to_numpy(), cells.nunique()
    groups = (answers * 5 // (len(answers) + 1)).astype(int) if is_number else answers
    expected = np.bincount(groups) * is_filled.mean()
    if ((expected >= _FEWEST_CHANCES) & (np.bincount(groups, is_filled) <= expected / 50)).any():
        return "It is filled only for some of the answers, so it seems to be written after them."
    is_zero = (cells == 0).to_numpy(int, na_value=0)
    if is_ordered and count > 2 and _told(answers, is_number, is_zero, False) >= _NEARLY_ALL:
        return "It is 0 for just some of the answers, so it seems to be written after them."
    is_share = is_ordered and count > _MOST_RECODED_VALUES and 0 <= cells.min() < cells.max() <= 1
    enough = _MOST if is_share and not is_number else _NEARLY_ALL
    enough = _MUCH if _BY_PRODUCT_NAME.search(_words(str(cells.name))) else enough
    tells = _told(codes, is_ordered, answers, is_number)
    follows = _told(answers, is_number, codes, False) if count <= _MOST_RECODED_VALUES else 0
    if max(tells, follows) < enough:
        return ""
    extent = "all or nearly all" if max(tells, follows) >= _NEARLY_ALL else "most"
    sign = f"By itself it tells {extent} of the answers, as the score behind them or a copy would"
    if follows > tells:
        sign = (
            f"The answers tell {extent} of its values, as if it were a band or a recoding of them"
        )
    return f"{sign}. If it is a true input, and the rule really rests on it, let it in."


def _told(by: NDArray[Any], is_ordered: bool, of: NDArray[Any], is_number: bool) -> float:
    """The share of the variation in `of` that `by` accounts for, by any rule.

    As in Chatterjee's correlation, each row is compared with its neighbour in the order of `by`.
    Nothing is fitted, so a column of many values gains nothing by them.
    """
    order = np.argsort(by, kind="stable")
    pairs = np.ones(len(by) - 1, bool) if is_ordered else np.diff(by[order]) == 0
    steps = np.diff(of[order])[pairs]
    if len(steps) < max(_FEWEST_CHANCES, len(by) / 2):
        return 0
    if is_number:
        return float(1 - np.mean(steps**2) / (2 * of.var()))
    shares = np.unique(of, return_counts=True)[1] / len(of)
    by_chance = len(steps) * (1 - np.sum(shares**2))
    # Even a perfect order has to pass from each class to the next.
    changes = np.count_nonzero(steps) - is_ordered * (len(shares) - 1)
    return float(1 - changes / by_chance) if by_chance >= _FEWEST_CHANCES else 0
