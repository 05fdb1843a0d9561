"""A second model beside the first: pairing their classes, and a model of where they differ."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import NumberOracle, Oracle
from trepan.errors import TrepanError
from trepan.export.changes import Changes, Swap
from trepan.models.check import MAX_ROWS, ModelCheck
from trepan.models.recorded import RecordedAnswers, has_answer
from trepan.models.values import meaning
from trepan.progress import Progress, unwatched
from trepan.shareable import Shareable
from trepan.study.growth import label_as_answers
from trepan.study.inputs import Inputs, Settled, settled
from trepan.study.labels import favourable_answer
from trepan.study.model import LoadedModel
from trepan.study.table import FIXED_SEED, LoadedTable
from trepan.study.target import Target
from trepan.tree.bands import ARROW, SAME, band_named
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Names, Quantity
from trepan.wording import counted, quoted

_FLAGS = {"no": 0, "n": 0, "yes": 1, "y": 1}
# Models that work in single precision give other last digits from batch to batch.
_NOISE = 1e-6


class ChangedAnswers:
    """An `Estimator` whose answer is "same" or "old → new", or of two numbers new − old."""

    unreadable = "This tree compares two models, and rules are proved for one."
    classes: tuple[Value, ...] = ()
    has_probabilities = False

    def __init__(self, first: LoadedModel, second: LoadedModel) -> None:
        """Refuses two models whose answers cannot be compared."""
        self.first, self.second = first, second
        old, new = first.model, second.model
        self.columns = [*dict.fromkeys([*old.columns, *new.columns])]
        self.categorical_columns = [*{*old.categorical_columns, *new.categorical_columns}]
        self.description, self.gives_number = old.description, old.gives_number
        self.notices: list[str] = []
        if old.gives_number != new.gives_number:
            number, other = (first, second) if old.gives_number else (second, first)
            raise TrepanError(
                f"{number.name} gives a number and {other.name} gives classes, so they cannot be "
                "compared. Give each a cut-off, or compare two numbers."
            )
        self.pairs = {} if self.gives_number else _paired_answers(first, second)
        """The first model's answer that stands for each of the second's."""
        size = np.abs(first.numbers(first.target.scored)).mean() if self.gives_number else 0
        self._step = 10 ** np.floor(np.log10(size * _NOISE)) if size else _NOISE**2

    def both(self, frame: pd.DataFrame, progress: Progress = unwatched) -> list[NDArray[Any]]:
        """Return each model's own answers."""
        return [
            m.oracle.labels(frame[m.model.columns], progress) for m in (self.first, self.second)
        ]

    def answers_as(self, other: object) -> bool:
        """Return whether the other compares the same answers in the same way."""
        if not (isinstance(other, ChangedAnswers) and self.first.oracle is other.first.oracle):
            return False
        is_paired_alike = (self.pairs, self._step) == (other.pairs, other._step)
        return is_paired_alike and self.second.answers_as(other.second)

    def written(self, new: Value) -> Value:
        """Return a class of the second model in the first's words. A band keeps its own edges."""
        if self.first.bands and self.second.bands and (band := band_named(new)):
            return f"{self.first.bands.subject}: {band.span}"
        return self.pairs.get(new, new)

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Return how each row's answer changes."""
        old, new = self.both(frame)
        if self.gives_number:
            steps = np.round((new - old) / self._step) + 0.0
            is_same = np.isclose(old, new, rtol=_NOISE, atol=self._step)
            return np.where(is_same, 0, steps / (1 / self._step))
        codes, cells = pd.MultiIndex.from_arrays([old, new]).factorize()
        return np.array([self._change(*cell) for cell in cells], object).take(codes)

    def _change(self, old: Value, new: Value) -> str:
        if self.pairs.get(new, new) == old:
            return SAME
        return f"{value_text(old)}{ARROW}{value_text(self.written(new))}"

    def probabilities(self, frame: pd.DataFrame) -> NoReturn:
        """Refuse, as there are none."""
        raise TrepanError(self.unreadable)

    def readout(self) -> NoReturn:
        """Refuse, as there are no weights."""
        raise TrepanError(self.unreadable)


@dataclass(frozen=True, eq=False)
class ModelPair(LoadedModel):
    """Two models as one, which answers with how the second differs from the first."""

    @property
    def recorded(self) -> RecordedAnswers | None:
        return self.first.recorded

    def quantity_of(self, scored: int) -> Quantity:
        own = self.first.quantity or Quantity()
        name = own.name[0].lower() + own.name[1:] if not self.first.predicts else own.name
        numbers = self.numbers(scored)
        return Quantity.of(numbers, f"Change in {name}", is_probability=own.is_probability)


def _spelling(value: Value) -> Value:
    plain = meaning(value)
    return _FLAGS.get(plain.casefold(), plain.casefold()) if isinstance(plain, str) else plain


def _plain_classes(model: LoadedModel) -> list[Value]:
    return [value for value, _ in model.check.class_counts]


def _paired_classes(first: LoadedModel, second: LoadedModel) -> dict[Value, Value] | None:
    """The first's class for each of the second's, by their spelling or else through the label."""

    def readings(model: LoadedModel) -> Iterable[dict[Value, Value]]:
        classes, own = _plain_classes(model), model.own_classes
        yield dict(zip(classes, classes, strict=True))
        yield dict(zip(map(_spelling, classes), classes, strict=True))
        if model.target.names:
            yield dict(zip(map(_spelling, own), model.target.names, strict=True))
        if not model.check.warnings:
            yield {_spelling(word): each for each, word in model.check.suggested_names}

    for ours, theirs in ((a, b) for a in readings(first) for b in readings(second)):
        sides = ((first, ours, theirs), (second, theirs, ours))
        # A function or a column lists no classes, and may not have shown them all.
        if all(len(own) == len(_plain_classes(model)) for model, own, _ in sides) and any(
            own.keys() <= other.keys() and (len(own) == len(other) or not model.estimator.classes)
            for model, own, other in sides
        ):
            return {each: ours.get(key, each) for key, each in theirs.items()}
    return None


def _paired_answers(first: LoadedModel, second: LoadedModel) -> dict[Value, Value]:
    both, classes = f"{first.name} and {second.name}", _paired_classes(first, second)
    if first.bands and second.bands:
        if len(first.classes) != len(second.classes):
            raise TrepanError(f"{both} have different numbers of cut-offs. Give each as many.")
        old, new = first.scored_class, second.scored_class
        if old is None or new is None or (classes or {}).get(new) == old:
            return dict(zip(second.classes, first.classes, strict=True))
        if classes:
            raise TrepanError(f"{both} are cut on different classes. Choose the same for each.")
    elif classes and not (first.bands or second.bands):
        return classes
    elif classes and (ours := _stand_ins(first)) and (theirs := _stand_ins(second)):
        return {theirs[new]: ours.get(old, old) for new, old in classes.items()}
    ours_shown, theirs_shown = (
        quoted(_plain_classes(m) if first.bands and second.bands else m.classes)
        for m in (first, second)
    )
    way_out = (
        "Give them the same classes. Numbered ones are paired through the label, if it has the "
        "other's words, and can be named in the window. Or wrap one model in a function or a .py "
        "file whose predict(frame) answers in the other's words."
    )
    if bool(first.bands) != bool(second.bands) and (classes or not _plain_classes(first)):
        way_out = "Give both cut-offs, or neither."
    raise TrepanError(
        f"{first.name} answers {ours_shown} and {second.name} answers {theirs_shown}, so they "
        f"cannot be compared. {way_out}"
    )


def _stand_ins(model: LoadedModel) -> dict[Value, Value]:
    """The answer that stands for each class. Above one cut-off on one of two, that is the class."""
    classes = _plain_classes(model)
    if not model.bands:
        return {each: each for each in classes}
    if not len(classes) == len(model.classes) == 2:
        return {}
    return {each: model.classes[each == model.scored_class] for each in classes}


def cut_like(first: LoadedModel, second: LoadedModel) -> Target:
    """Return the second model's target with the first one's cut-offs, or its probability."""
    target, classes = replace(first.target, names=second.target.names), _plain_classes(second)
    pairs = _paired_classes(first, second) or {}
    alike = (at for at, each in enumerate(classes) if pairs.get(each, each) == first.scored_class)
    last = len(second.check.scores) - 1 if second.check.scores else 0
    target = replace(target, scored=next(alike, last) if target.edges or target.probability else 0)
    return Target(second.target.names) if second.refusal(target) else target


def with_second(
    inputs: Inputs,
    second: Inputs,
    progress: Progress,
    *,
    takes_cut_off: bool = False,
    earlier: Sequence[LoadedModel | None] = (),
) -> Settled:
    """Return `inputs` with a second model, which is brought to their table and label and compared.

    An `earlier` comparison of the same answers lends its oracle, so its tree stays up to date.
    """
    first, table = inputs.model, inputs.table_for_second
    assert first
    assert table
    picks = second.picks if set(second.picks.values()) <= table.proposals.keys() else {}
    wanted = replace(second, table=table, label=inputs.label, picks=picks)
    second, error = settled(second, wanted, progress)
    if second.model and takes_cut_off:
        second = settled(second, replace(second, target=cut_like(first, second.model)), progress)[0]
    inputs = replace(inputs, against=second, comparison=None)
    if (error := error or second.cut_off_refusal) or not second.model:
        return inputs, error
    inputs = replace(inputs, against=replace(second, target=second.model.target))
    try:
        changed = ChangedAnswers(first, second.model)
        _check_held_back(table, second.model)
    except TrepanError as refusal:
        return inputs, refusal
    same = (m.oracle for m in earlier if m and changed.answers_as(m.estimator))
    oracle = next(same, None) or (NumberOracle if changed.gives_number else Oracle)(changed)
    return replace(inputs, comparison=_compared(inputs, changed, oracle, progress)), None


def _check_held_back(table: LoadedTable, model: LoadedModel) -> None:
    if (held := table.second) and (lacks := set(held.empty_columns) & set(model.model.columns)):
        raise TrepanError(
            f"{model.name} needs {quoted(sorted(lacks))}, which {held.source.path.name} lacks. "
            "Hold back a table that has it, or rows of the first table."
        )


def _compared(
    inputs: Inputs, changed: ChangedAnswers, oracle: Oracle, progress: Progress
) -> ModelPair:
    first, second, table = changed.first, changed.second, inputs.table
    assert table
    rows = table.frame[has_answer(table.frame[first.name])] if first.is_recorded else table.frame
    which = f"the {counted(len(rows), 'row')} of {table.name}"
    which += " that have an answer" * (len(rows) < len(table.frame))
    if len(rows) > MAX_ROWS:
        rows = rows.sample(MAX_ROWS, random_state=FIXED_SEED)
        which = f"a random {MAX_ROWS:,} of {which}"
    old, new = changed.both(rows, progress)
    answers = pd.Series(oracle.labels(rows[changed.columns], progress), rows.index)
    labels = None if inputs.label is None else label_as_answers(rows[inputs.label], first)
    cells = pd.DataFrame({"old": old, "new": new, "change": answers, "label": labels}, rows.index)
    sides = (
        f"{m.name} ({'as recorded' if m.is_recorded else m.target_text})" for m in (first, second)
    )
    names = f'the column "{first.name}"' if first.is_recorded else first.name, second.name
    if first.name == second.name:
        names = f"the first {first.name}", f"the second {second.name}"
    changes = Changes(*names, f"{' against '.join(sides)}, on {which}.", ())
    counts: tuple[tuple[Any, int], ...] = ()
    if first.quantity:
        changes = _of_numbers(changes, cells, first.quantity)
    else:
        changes = _of_classes(changes, cells, changed, inputs.label)
        seen = set(cells["label"])
        outcome = next((each for each in inputs.rated_outcomes if each in seen), None)
        changes = replace(changes, outcome=outcome)
        counts = tuple(answers.value_counts().items())
    check = ModelCheck(
        len(rows), counts, None, tuple(_doubts(changed, changes)), (), (), (), answers
    )
    own = first.name, changed, check, check, changed, oracle, Target()
    return ModelPair(*own, pair=(first, second), changes=changes)


def _of_classes(
    changes: Changes, cells: pd.DataFrame, changed: ChangedAnswers, label: str | None
) -> Changes:
    first, counts = changed.first, cells["old"].value_counts()
    in_view = first.classes[-1] if first.bands else counts.index[-1]
    if changed.second.bands and not first.bands:
        in_view = changed.pairs[changed.second.classes[-1]]
    # To a lender, those who swap in are those who are now approved.
    if (favourable := favourable_answer(first, label, Names())) is not None:
        in_view = favourable
    swaps = []
    for _, part in cells.groupby(["old", "new"], sort=False):
        old, new, change = (part[name].tolist()[0] for name in ("old", "new", "change"))
        direction = int(changed.pairs.get(new, new) == in_view) - int(old == in_view)
        labels: Any = tuple(part["label"].value_counts().to_dict().items())
        texts = value_text(old), value_text(changed.written(new))
        swaps.append(Swap(*texts, len(part), change != SAME, direction, labels))
    swaps.sort(key=lambda swap: -swap.rows)
    words = tuple((value_text(each), word) for each, word in first.label_values)
    name, theirs = value_text(in_view), changed.second.bands
    if first.bands and theirs and first.bands.edges != theirs.edges:
        # The band's own name would give the first model's cut-off to the second.
        subject, side = value_text(first.bands.subject), in_view == first.classes[-1]
        name = f"{dict(words).get(subject, subject)}: {'above' if side else 'below'} its cut-off"
    return replace(changes, swaps=tuple(swaps), in_view=name, words=words)


def _of_numbers(changes: Changes, cells: pd.DataFrame, quantity: Quantity) -> Changes:
    text, swaps = quantity.text, []
    for direction in (1, -1, 0):
        if len(part := cells[np.sign(cells["change"]) == direction]):
            seen = part["label"].dropna()
            mean = f"{text(seen.mean())} on {counted(len(seen), 'row')}" if len(seen) else ""
            means = text(part["old"].mean()), text(part["new"].mean())
            swaps.append(Swap(*means, len(part), bool(direction), direction, label_mean=mean))
    moves = cells["change"][cells["change"] != 0].abs()
    median = text(moves.median() if len(moves) else 0).replace("%", " points")
    shift = (
        f"Half of those move by {median} or more. The mean of all rows goes from "
        f"{text(cells['old'].mean())} to {text(cells['new'].mean())}."
    )
    return replace(changes, swaps=tuple(swaps), shift=shift)


def _doubts(changed: ChangedAnswers, changes: Changes) -> Iterable[str]:
    first, second = changed.first, changed.second
    if bool(first.bands) != bool(second.bands):
        cut, other = (first, second) if first.bands else (second, first)
        if not other.is_recorded:
            yield Shareable(f"Only {cut.name} has a cut-off. {other.name} gives its own classes.")
    if not changed.gives_number and changes.changed.value > 0.5:
        yield Shareable(
            "Most rows are treated otherwise. Check that the two models' classes mean the same."
        )
