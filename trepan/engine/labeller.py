"""Gets a run's rows labelled, and keeps count against its budget."""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np

from trepan.engine.arrays import Floats, Indices
from trepan.engine.encoding import Encoding, UnlabelledRows
from trepan.engine.oracle import AnswerSource
from trepan.progress import Progress
from trepan.tree.conditions import Value, in_order

_DECIMALS = 3
"""A number is kept to this many places below the first digit of the answers' spread."""


@dataclass(frozen=True)
class Ledger:
    """What a run has learnt from the oracle so far, and spent of its budget."""

    budget: int | None
    classes: tuple[Value, ...] = ()
    """In the order in which the run met them. Labels are positions in it."""
    real_rows: int = 0
    made_up_rows: int = 0
    queries: int = 0
    heeded_columns: frozenset[int] = frozenset()
    """Those seen to change the model's answer by themselves (column_probes.py)."""
    unheeded_columns: frozenset[int] = frozenset()
    exponent: int | None = None
    """For a model that gives a number: labels are its answers, in units of 10 to this power."""

    def answer_of(self, label: int) -> Value:
        """Return the class or the number that a label stands for."""
        return self.classes[label] if self.exponent is None else float(f"{label}e{self.exponent}")

    def label_of(self, answer: Value) -> int:
        """Return the label of a known class, or of a number."""
        if self.exponent is None:
            return self.classes.index(answer)
        return round(float(answer) / 10.0**self.exponent)

    @property
    def rows_left(self) -> int:
        """How many more rows the budget lets the run put to the model."""
        # Rows that the oracle remembers count too, or a tree would depend on the runs before it.
        return (self.budget or sys.maxsize) - self.real_rows - self.made_up_rows


class Labeller:
    """Labels rows for one step, and records them in `ledger`, which the step then keeps."""

    def __init__(
        self, encoding: Encoding, ledger: Ledger, oracle: AnswerSource, progress: Progress
    ) -> None:
        self.encoding, self.ledger, self.progress = encoding, ledger, progress
        self._oracle = oracle

    def real_labels(self) -> Indices:
        """Return the label of each real row, asking the oracle."""
        count = self.encoding.real_count
        self.ledger = replace(self.ledger, real_rows=self.ledger.real_rows + count)
        return self._labels(UnlabelledRows(self.encoding.real, np.arange(count)))

    def made_up_labels(self, rows: UnlabelledRows) -> Indices:
        """Return the label of each of these rows, asking the oracle."""
        self.ledger = replace(self.ledger, made_up_rows=self.ledger.made_up_rows + len(rows))
        return self._labels(rows)

    def _labels(self, rows: UnlabelledRows) -> Indices:
        oracle, asked_before = self._oracle, self._oracle.queries
        codes = oracle.codes(
            self.encoding.keys(rows), lambda at: self.encoding.frame(rows.take(at)), self.progress
        )
        queries = self.ledger.queries + oracle.queries - asked_before
        self.ledger = replace(self.ledger, queries=queries)
        if not oracle.classes:
            return self._of_numbers(codes)
        given = {code: oracle.classes[code] for code in np.flatnonzero(np.bincount(codes))}
        known = self.ledger.classes
        classes = (*known, *in_order(set(given.values()) - set(known)))
        self.ledger = replace(self.ledger, classes=classes)
        labels = np.zeros(len(oracle.classes), np.intp)
        labels[list(given)] = [classes.index(label) for label in given.values()]
        return labels.take(codes)

    def _of_numbers(self, numbers: Floats) -> Indices:
        """Return numbers in whole units, which the real rows' answers set. Leaves read rounder."""
        if (exponent := self.ledger.exponent) is None:
            quartiles, largest = np.quantile(numbers, (0.25, 0.75)), np.abs(numbers).max()
            spreads = [
                each for each in (numbers.std(), np.ptp(quartiles)) if each > 1e-12 * largest
            ]
            exponent = math.floor(math.log10(min(spreads, default=largest or 1))) - _DECIMALS
            self.ledger = replace(self.ledger, exponent=exponent)
        labels: Indices = np.rint(numbers / 10.0**exponent).clip(-(2**62), 2**62).astype(np.intp)
        return labels
