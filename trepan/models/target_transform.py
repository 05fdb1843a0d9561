"""What was done to a regressor's target before training: undoing it, and finding it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trepan.models.companions import SavedPart
from trepan.models.feeds import RECONSTRUCTED, Scaling
from trepan.models.landmarks import FEWEST_ROWS, Matrix
from trepan.models.loading import ModelFailed, ModelProcess
from trepan.models.values import folded
from trepan.shareable import Shareable

CURVES: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "log": ("logarithm", np.log, np.exp),
    "log1p": ("logarithm (log1p)", np.log1p, np.expm1),
    "log10": ("logarithm to base 10", np.log10, partial(np.power, 10.0)),
    "sqrt": ("square root", np.sqrt, np.square),
}
"""Each one's words, function and inverse, by NumPy's name."""
_UNITS = {f"1/{10**power:,}": 10.0**power for power in range(3, 7)}

# Bounds on `_Line.misfit`. A model that has overfitted stays close, and drift does not go far.
_TIE, _CLOSE, _NEAR, _FAR = 0.05, 0.25, 4.0, 25.0
_LARGEST_SCALED = 20


@dataclass(frozen=True)
class TargetTransform:
    """The way from an amount to what the model was trained to give: a curve, then a scaler."""

    source: str
    """Of the curve and the scale."""
    curve: str = ""
    """One of `CURVES`, or none."""
    scale: Scaling | None = None
    saved: str = ""
    """The title of a saved transformer, which runs in the model's process."""

    @property
    def steps(self) -> list[tuple[str, str]]:
        """The words and the source of each step, in the order in which they were taken."""
        steps = [(CURVES[self.curve][0], self.source)] if self.curve else []
        if self.scale:
            steps.append((str(self.scale).replace(":", " scaling:"), self.source))
        return [*steps, ("scaling", self.saved)] if self.saved else steps

    def apply(self, amounts: Matrix, loaded: ModelProcess) -> Matrix:
        """Return the amounts as the model was trained on them. They must suit the curve."""
        numbers = CURVES[self.curve][1](amounts) if self.curve else amounts
        if self.scale:
            numbers = (numbers - self.scale.centre) / self.scale.spread
        return loaded.through_part(self.saved, "transform", numbers) if self.saved else numbers

    def undo(self, answers: Matrix, loaded: ModelProcess) -> Matrix:
        """Return the model's answers in the amount's own units."""
        numbers = np.asarray(answers, np.float64)
        if self.saved:
            numbers = loaded.through_part(self.saved, "inverse_transform", numbers)
        if self.scale:
            numbers = numbers * self.scale.spread + self.scale.centre
        with np.errstate(over="ignore"):
            return CURVES[self.curve][2](numbers) if self.curve else numbers

    def __str__(self) -> str:
        told = ", then ".join(words.partition(":")[0] for words, _ in self.steps)
        return f"{told} by {self.saved}" if self.saved else told


def in_words(transform: TargetTransform | None) -> str:
    """Return what a model answers with if it was trained so, as in "the amount's logarithm"."""
    return f"the amount's {transform}" if transform else "the amount itself"


def amounts_in(table: pd.DataFrame, label: str | None) -> Matrix:
    """Return each row's label, or NaN for a gap. All are NaN if the label is no amount."""
    if label is None or table[label].dtype.kind not in "iuf" or table[label].nunique() < 3:
        return np.full(len(table), np.nan)
    amounts = table[label].to_numpy(np.float64, na_value=np.nan)
    return np.where(np.abs(amounts) < 1e100, amounts, np.nan)


def usual_transforms(
    amounts: Matrix, saved: Iterable[str], source: str
) -> Iterator[TargetTransform]:
    """Yield what owners do to such amounts, with these saved parts or without, likeliest first."""
    known = amounts[np.isfinite(amounts)]
    lowest = known.min(initial=math.inf)
    curves = [name for name in CURVES if lowest > 0 or (lowest == 0 and name in ("log1p", "sqrt"))]
    logs = [name for name in curves if name in ("log", "log1p")]
    for title in saved:
        yield from (TargetTransform(source, curve, saved=title) for curve in ("", *logs))
    yield from (TargetTransform(source, curve) for curve in curves)
    for curve in ("", *logs[:1]) if len(known) and np.ptp(known) else ():
        values = CURVES[curve][1](known) if curve else known
        ways = {
            "standard": (values.mean(), values.std()),
            "min-max": (values.min(), np.ptp(values)),
        }
        for method, figures in ways.items():
            yield TargetTransform(source, curve, Scaling(method, source, *map(float, figures)))
    for words, unit in _UNITS.items():
        if not len(known) or np.abs(known).max() > unit:
            yield TargetTransform(source, scale=Scaling(words, source, 0.0, unit))


def target_parts(loaded: ModelProcess, label: str | None, amounts: Matrix) -> list[str]:
    """Return the titles of the saved parts whose names or figures show them to be the target's."""
    known = amounts[np.isfinite(amounts)]

    def is_labels(part: SavedPart) -> bool:
        if label is not None and part.names:
            return folded(part.names[0]) == folded(label)
        if part.kind != "scaler" or not len(known) or not np.ptp(known):
            return False
        scale = Scaling(part.method, part.title, *part.columns[0])
        own = [(known.mean(), known.std()), (known.min(), np.ptp(known))]
        return any(math.dist((scale.centre, scale.spread), each) < 0.1 * each[1] for each in own)

    parts = (part for part in loaded.parts if part.may_be_targets)
    return [part.title for part in parts if part.kind == "target" or is_labels(part)]


class TransformFinding(NamedTuple):
    """The likeliest transform, why it is in doubt if it is, and then the others to offer."""

    best: TargetTransform | None
    doubt: str = ""
    rivals: tuple[TargetTransform | None, ...] = ()


class _Line(NamedTuple):
    """The straight line from a model's answers to the transformed label."""

    offset: float
    """Between their means, in the answers' deviations."""
    slope: float
    left: float
    """The share of the label's variation that the line leaves."""
    error: float
    """The share that the answers leave as they are."""

    @property
    def misfit(self) -> float:
        """0 where the two are in the same units, however poor the model."""
        return self.offset**2 + (self.slope - 1) ** 2


class TargetEvidence:
    """Holds a regressor's answers for some rows against their `amounts`, under each transform.

    `all_amounts` give a scaler's figures.
    """

    def __init__(
        self, loaded: ModelProcess, label: str | None, amounts: Matrix, all_amounts: Matrix
    ) -> None:
        self._loaded, self._label, self._all_amounts = loaded, label, all_amounts
        self._known = np.isfinite(amounts)
        self._amounts = amounts[self._known]
        # A script most likely turns its answers back itself.
        is_script = loaded.variants[0].description == "Python script"
        self._saved = [] if is_script else target_parts(loaded, label, all_amounts)
        self.stated = TargetTransform("", saved=self._saved[0]) if self._saved else None
        """What the files say was done."""

    @cached_property
    def _targets(self) -> dict[TargetTransform | None, Matrix]:
        """The label under each transform."""
        saved = [part.title for part in self._loaded.parts if part.may_be_targets]
        usual = usual_transforms(self._all_amounts, saved, RECONSTRUCTED)
        same = (self.stated if each.steps == self._stated_steps else each for each in usual)
        return {each: found for each in (None, *same) if len(found := self._target(each))}

    @property
    def _stated_steps(self) -> list[tuple[str, str]]:
        return self.stated.steps if self.stated else []

    def _target(self, transform: TargetTransform | None) -> Matrix:
        """Empty where there are too few amounts, or the transform cannot take them."""
        if len(self._amounts) >= FEWEST_ROWS:
            with suppress(ModelFailed), np.errstate(all="ignore"):
                found = transform.apply(self._amounts, self._loaded) if transform else self._amounts
                if np.isfinite(found).all() and found.std():
                    return found
        return np.empty(0)

    def _lines(self, answers: Matrix) -> dict[TargetTransform | None, _Line]:
        given = np.asarray(answers, np.float64)[self._known]
        if not (self._targets and (np.abs(given) < 1e100).all()):
            return {}
        return {each: _line(given, target) for each, target in self._targets.items()}

    def undone(self, answers: Any, transform: TargetTransform | None) -> Any:
        """Return the answers in the amount's own units, if they are in `transform`'s."""
        return transform.undo(answers, self._loaded) if transform else answers

    def explained(self, answers: Matrix, transform: TargetTransform | None) -> float | None:
        """Return the share of the label's variation that the answers explain, from 0 up."""
        return max(0.0, 1 - self._error(answers, transform)) if self._targets else None

    def _error(self, answers: Matrix, transform: TargetTransform | None) -> float:
        gaps = self.undone(answers, transform)[self._known] - self._amounts
        squares = np.nan_to_num(gaps, nan=1e100).clip(-1e100, 1e100) ** 2
        return float(squares.mean() / self._amounts.var())

    def least_error(self, answers: Matrix) -> float:
        """Return the share of variation left under the best transform. Infinite with no label."""
        return min((line.error for line in self._lines(answers).values()), default=math.inf)

    def label_fit(
        self, answers: Matrix, inputs: Matrix | None
    ) -> tuple[float, float, float, float]:
        """Return the fields of a `LabelFit`, under the transform that suits the answers best."""
        if not (lines := self._lines(answers)):
            return 0.0, 0.0, 0.0, 0.0
        # A curve that only happens to straighten the answers must not count.
        best = min(lines, key=lambda each: lines[each].error * (1.1 if each else 1))
        best = best if lines[best].error < 1 else min(lines, key=lambda each: lines[each].left)
        line, target, half = lines[best], self._targets[best], len(self._amounts) / 2
        left = line.left
        if inputs is not None and half > inputs.shape[1]:
            design = np.column_stack([answers, inputs])[self._known]
            design = (design - design.mean(axis=0)) / np.maximum(design.std(axis=0), 1e-12)
            fitted = design @ np.linalg.lstsq(design, target, rcond=1e-6)[0]
            left = min(left, float((target - fitted).var() / target.var()))
        # The floor keeps a nearly perfect model from making much of its last digits.
        chance, raw, straight, full = (math.log(x + 0.01) for x in (1, line.error, line.left, left))
        gains = chance - straight, raw - straight, straight - full
        return half * gains[0], half * gains[1], half * gains[2], math.log(max(line.slope, 1e-3))

    def verdict(
        self,
        answers: Matrix,
        start: TargetTransform | None,
        unused: Sequence[SavedPart],
        named: str | None,
    ) -> TransformFinding:
        """Keep `start`, unless the answers are plainly in other units.

        `unused` parts fit no input. A label that is not `named` by the user can only raise a doubt.
        """
        lines = self._lines(answers)
        if lines and start not in lines and len(target := self._target(start)):
            lines[start] = _line(np.asarray(answers, np.float64)[self._known], target)
        ours = lines[start].misfit if start in lines else math.inf
        # A model that does not know the label shows no slope.
        lines = {each: line for each, line in lines.items() if line.left < 1 - 12 / len(answers)}
        # Some power of ten is near to anything.
        lines = {each: x for each, x in lines.items() if x.misfit < _CLOSE or not _is_unit(each)}
        costs = {each: line.misfit + _oddness(each) for each, line in lines.items()}
        best = min(costs, key=costs.__getitem__, default=start)
        misfit = lines[best].misfit if lines else math.inf
        is_far = ours > _FAR and misfit < min(_NEAR, ours / _FAR)
        if best == start or not (is_far or (ours > 2 * _CLOSE and misfit < _TIE / 2)):
            return (
                TransformFinding(start) if ours < _CLOSE else self._of_files(answers, start, unused)
            )
        amounts, error = self.undone(answers, best), self._error(answers, best)
        rivals = [
            each
            for each in sorted(costs, key=costs.__getitem__)
            if not (best and best.saved) or (each and each.saved)
            if lines[each].misfit < misfit + _TIE and self._error(answers, each) < 1.03 * error
            if np.mean(np.abs(self.undone(answers, each) - amounts) > 0.1 * amounts.std()) > 0.02
        ]
        # The table's figures stand in for a scaler's only if they put the answers' mean right.
        is_exact = misfit < _CLOSE and not (best and best.scale and abs(lines[best].offset) > 0.06)
        drops_file = start and start.saved and not (best and best.saved)
        if named and is_far and is_exact and not (rivals or drops_file):
            return TransformFinding(best)
        seeming = f'the {best} of "{self._label}"' if best else f'"{self._label}" itself'
        lack = "The evidence does not settle what was done to its target before training."
        doubt = f"{self._loaded.name} seems to answer with {seeming}. "
        doubt += lack if named else "If that column is the label, choose it."
        return TransformFinding(best, Shareable(doubt), (*rivals[:2], start))

    def _of_files(
        self, answers: Matrix, start: TargetTransform | None, unused: Sequence[SavedPart]
    ) -> TransformFinding:
        """Where the label shows nothing, a saved part may or may not be the target's."""
        if start and start.saved and np.median(np.abs(answers)) > _LARGEST_SCALED:
            doubt = f"The answers of {self._loaded.name} are too large to need {start.saved}."
            return TransformFinding(
                None, Shareable(f"{doubt} It may be another model's."), (start,)
            )
        spare = [] if start else [part.title for part in unused if part.may_be_targets]
        others = [title for title in (*self._saved, *spare) if not start or title != start.saved]
        if not others:
            return TransformFinding(start)
        doubt = Shareable(
            f"{others[0]} transforms one column, which may be the target of {self._loaded.name}. "
            "If so, the answers must be turned back through it."
        )
        first, *rest = (TargetTransform("", saved=title) for title in others)
        return (
            TransformFinding(start, doubt, (first, *rest))
            if start
            else TransformFinding(first, doubt, (*rest, None))
        )


def _is_unit(transform: TargetTransform | None) -> bool:
    return bool(transform and transform.scale and transform.scale.method in _UNITS)


def _oddness(transform: TargetTransform | None) -> float:
    """What a transform must gain on a simpler one, or on one that was saved."""
    if not transform or (transform.saved and not transform.curve):
        return 0.0
    # Of large amounts, log and log1p differ by 1 and cannot be told apart.
    return _TIE * (
        1
        + 0.01 * (transform.curve == "log1p")
        + bool(transform.scale) * (1 + 2 * bool(transform.curve))
    )


def _line(answers: Matrix, target: Matrix) -> _Line:
    spread = float(answers.std()) or 1e-12
    correlation = float(np.mean((answers - answers.mean()) * target)) / spread / float(target.std())
    correlation = min(max(correlation, 0.0), 1.0)
    offset, slope = (target.mean() - answers.mean()) / spread, correlation * target.std() / spread
    error = np.mean((target - answers) ** 2) / target.var()
    return _Line(float(offset), float(slope), 1 - correlation**2, float(error))
