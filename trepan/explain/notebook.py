"""The methods as a notebook calls them. Each returns a DataFrame, with a sentence in `attrs`.

`model` is a fitted classifier, regressor or pipeline, anything with `predict`, a function that
gives labels or numbers, or what `open_model` returns. `target` names a class, and is left out for a
number. `error` is half the width of a 95% interval.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.explain import anchor, changes, dependence, groups, importance, lime, shapley
from trepan.explain.model import stage
from trepan.explain.results import ColumnImportance, Contribution, Figure
from trepan.explain.subject import Seed, Subject
from trepan.frames import tree_in
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value
from trepan.tree.names import Names

_SAMPLED_QUERIES, _EXACT_QUERIES = 200_000, 1_000_000
_ROWS_TRIED = 1_000
_GROUP_FIGURES = (
    *("rate", "wrong", "wrongly_given", "wrongly_withheld", "fidelity", "flips"),
    *("mean", "mean_error", "typical_error", "tree_error", "moves"),
)


def permutation_importance(
    model: Any,
    rows: Any,
    *,
    labels: Any = None,
    as_number: bool = False,
    random_state: Seed = None,
    max_queries: int = importance.MAX_QUERIES,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return, for each column, the share of the model's answers that change when it is shuffled.

    With `labels`, it is the fall in the share of answers that are correct. For a number it is the
    mean distance moved, or with `labels` the rise in the mean absolute error. A function's whole
    numbers are classes unless `as_number`. The frame has `value` and `error`, by column.
    """
    subject = _subject(model, rows, progress, whole_is_number=as_number)
    found = importance.importance(
        subject, labels=labels, seed=random_state, max_queries=max_queries, progress=progress
    )
    return _noted(_by_column(subject, found.columns), found.sentence, rows_used=found.rows_used)


def partial_dependence(
    model: Any,
    rows: Any,
    column: Hashable,
    *,
    target: Value | None = None,
    categorical_features: Any = None,
    random_state: Seed = None,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return the mean number or probability of `target`, with all `rows` at each value of `column`.

    The frame has `value` and `error`, by the column's value. `attrs["individual"]` holds the curves
    of up to 100 single rows.
    """
    subject = _subject(model, rows, progress, categorical_features, target)
    found = dependence.dependence(
        subject, str(column), target=target, seed=random_state, progress=progress
    )
    points = (*found.curve, *found.bars)
    frame = _values(points, pd.Index([point.cell for point in points], name=column))
    return _noted(frame, found.sentence, rows_used=found.rows_used, individual=found.individual)


def shapley_values(
    model: Any,
    row: Any,
    background: Any,
    *,
    target: Value | None = None,
    random_state: Seed = None,
    max_queries: int | None = None,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return each column's part in `row`'s number or probability of `target`, less the average.

    The average is over the table `background`. The frame has `value` and `error`, by column. Unless
    `max_queries` is given, the values are exact where a million queries suffice, and are otherwise
    estimated from 200,000.
    """
    subject = _subject(model, background, progress, target=target)
    found = shapley.shapley(
        subject,
        row,
        target=target,
        seed=random_state,
        max_queries=_SAMPLED_QUERIES if max_queries is None else max_queries,
        exact_within=_EXACT_QUERIES if max_queries is None else 0,
        progress=progress,
    )
    frame = _by_column(subject, found.contributions)
    return _noted(
        frame, found.sentence, rows_used=found.rows_used, average=found.average, exact=found.exact
    )


def lime_weights(
    model: Any,
    row: Any,
    background: Any,
    *,
    target: Value | None = None,
    columns_kept: int = lime.COLUMNS_KEPT,
    categorical_features: Any = None,
    random_state: Seed = None,
    max_queries: int = lime.MAX_QUERIES,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return a linear model of the number or probability of `target` near `row`, largest first.

    Nearby rows take their cells from the table `background`. The frame has `value`, `error` and
    `step`, by column. A weight is for a rise of `step`, or where that is NaN, for having the row's
    own cell.
    """
    subject = _subject(model, background, progress, categorical_features, target)
    found = lime.lime(
        subject,
        row,
        target=target,
        columns_kept=columns_kept,
        seed=random_state,
        max_queries=max_queries,
        progress=progress,
    )
    frame = _values(found.weights, _index(subject, [each.column for each in found.weights]))
    frame["step"] = np.array([each.step for each in found.weights], float)
    return _noted(frame, found.sentence, r_squared=found.r_squared)


def anchor_rule(
    model: Any,
    row: Any,
    background: Any,
    *,
    categorical_features: Any = None,
    random_state: Seed = None,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return the conditions of a rule that is enough for the model's answer to `row`: an anchor.

    They are tried on rows made from the table `background`. The frame has `comparison` and `value`,
    by column. Where no short rule does, it is empty and `attrs["found"]` is False.
    """
    subject = _subject(model, background, progress, categorical_features, whole_is_number=False)
    subject.model.need_classes("class for a rule to be enough for")
    found = anchor.anchor(subject, row, seed=random_state, progress=progress)
    conditions = found.conditions if found.found else ()
    frame = pd.DataFrame(
        [(str(each.comparison), each.value) for each in conditions],
        _index(subject, [each.column for each in conditions]),
        ["comparison", "value"],
        object,
    )
    measured = {"precision": found.precision.value, "coverage": found.coverage.value}
    return _noted(frame, found.sentence, found=found.found, **measured)


def what_if(
    model: Any,
    row: Any,
    background: Any,
    *,
    tree: Any,
    target: Value | None = None,
    fixed: Sequence[Hashable] = (),
    random_state: Seed = None,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return the nearest values in `background` that flip the model's answer for `row`.

    `tree`, a fitted `Trepan`, shows which columns to change; those in `fixed` do not. The frame has
    `old` and `new`, by column. `attrs["confirmed"]` says whether the model does flip.
    """
    subject = _subject(model, background, progress, whole_is_number=False)
    subject.model.need_classes("class for a change to flip")
    found = changes.fewest_changes(
        subject,
        row,
        tree_in(tree),
        target=target,
        fixed=[fixed] if isinstance(fixed, str) else [str(name) for name in fixed],
        seed=random_state,
        progress=progress,
    )
    made = found.flips[0].changes if found.flips else ()
    index = _index(subject, [change.column for change in made])
    frame = pd.DataFrame([(each.old, each.new) for each in made], index, ["old", "new"], object)
    return _noted(frame, found.sentence, confirmed=bool(made) and found.flips[0].confirmed)


def group_rates(
    model: Any,
    rows: Any,
    column: Hashable,
    *,
    target: Value | None = None,
    labels: Any = None,
    tree: Any = None,
    categorical_features: Any = None,
    random_state: Seed = None,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Return, for each group of `rows` that `column` makes, its `rate` of `target`, or its `mean`.

    `labels` adds the shares of wrong answers, or for a number `mean_error` and `typical_error`. A
    fitted `tree` adds its `fidelity` or `tree_error`. `flips` or `moves` is the effect of another
    group's cell. Each figure has its 95% interval in `…_low` and `…_high`.
    """
    found = groups.groups(
        _subject(model, rows, progress, categorical_features, target),
        str(column),
        target=target,
        labels=labels,
        tree=None if tree is None else tree_in(tree),
        seed=random_state,
        progress=progress,
    )
    index = pd.Index([group.text(Names()) for group in found.groups], name="group")
    frame = pd.DataFrame({"rows": [group.rate.total for group in found.groups]}, index)
    for name in _GROUP_FIGURES:
        figures = [group.figure(name) for group in found.groups]
        if any(figures):
            frame[[name, f"{name}_low", f"{name}_high"]] = np.array([*map(_with_ends, figures)])
    notes: dict[str, object] = {"stand_ins": {each.column: each.value for each in found.stand_ins}}
    if found.score.quantity:
        notes["gap"], notes["gap_error"] = found.gap
    return _noted(frame, found.sentence, rows_used=found.rows_used, **notes)


def _with_ends(figure: Figure | None) -> tuple[float, ...]:
    if figure and (figure.total > 1 or isinstance(figure, Share)):
        return figure.value, *figure.interval
    return figure.value if figure else np.nan, np.nan, np.nan


def _subject(
    model: Any,
    rows: Any,
    progress: Progress,
    categories: object = None,
    target: Value | None = None,
    *,
    whole_is_number: bool = True,
) -> Subject:
    """A function does not say what it gives, so it is tried on some rows unless given a class."""
    subject = Subject(
        model, rows, categorical_features=categories, watched=progress is not unwatched
    )
    if target is None:
        tried = subject.pool(subject.sample(np.random.default_rng(0), _ROWS_TRIED)).rows
        report = stage(progress, "Trying the model", 0, 0)
        subject.model.detect_number(tried, report, even_if_whole=whole_is_number)
    elif subject.model.quantity:
        raise TrepanError(f"The model gives a number, and no class {target!r}. Leave target out.")
    return subject


def _index(subject: Subject, names: Sequence[str]) -> "pd.Index[Any]":
    labels = dict(zip(subject.form.names, subject.form.labels, strict=True))
    return pd.Index([labels[name] for name in names], name="column", tupleize_cols=False)


def _values(found: Sequence[Any], index: "pd.Index[Any]") -> pd.DataFrame:
    return pd.DataFrame([(x.value, x.error) for x in found], index, ["value", "error"], float)


def _by_column(subject: Subject, found: Sequence[ColumnImportance | Contribution]) -> pd.DataFrame:
    """In the table's order, with 0 for a column that the model is not given."""
    numbers = {each.column: (each.value, each.error) for each in found}
    lines = np.array([numbers.get(name, (0.0, 0.0)) for name in subject.form.names])
    return pd.DataFrame(lines, _index(subject, subject.form.names), ["value", "error"])


def _noted(frame: pd.DataFrame, sentence: Callable[[Names], str], **notes: object) -> pd.DataFrame:
    frame.attrs = {"sentence": sentence(Names()), **notes}  # type: ignore[dict-item]
    return frame
