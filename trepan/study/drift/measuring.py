"""Measures a saved tree on a later table, with as much of the model and first table as is there."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.oracle import Asker
from trepan.errors import TrepanError
from trepan.evaluation.drift import LeafFigures, Shift, column_shift, number_shift, repeated_rows
from trepan.evaluation.fidelity import ClassFidelity, Fidelity
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.shares import Share, percent
from trepan.models.check import label_numbers
from trepan.models.feeds import RECONSTRUCTED
from trepan.models.formats import Trusted
from trepan.models.model import ModelStopped
from trepan.models.preparation import Preparation
from trepan.models.recorded import has_answer
from trepan.models.training import TrainedNetwork
from trepan.models.values import Vocabulary, coded
from trepan.progress import Progress
from trepan.study.drift.results import Drift
from trepan.study.exports import with_readings_of_run
from trepan.study.growth import held_back_of
from trepan.study.inputs import Inputs, settled
from trepan.study.later_table import LaterRows, LaterTable, read_later
from trepan.study.model import LoadedModel, with_network
from trepan.study.project import locating
from trepan.study.project.contents import Project, Recipe, StoredNetwork, table_from
from trepan.study.result import Result
from trepan.study.table import FIXED_SEED, LoadedTable, Overrides
from trepan.tree.columns import Kind
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids, predict
from trepan.wording import counted, excerpts

# More rows would narrow the intervals by a tenth of a point, and keep a slow model busy.
_MOST_ASKED = 100_000


@dataclass(frozen=True)
class ProjectFiles:
    """What a project points to, and how its study opens it."""

    statuses: locating.FileStatuses
    trusted: Trusted
    how_to_trust: str
    connect: Callable[[], Inputs]
    """Opens the first table and the model, and checks that the tree is theirs."""
    match: Callable[[Inputs, Recipe], Inputs]
    """Opens a model file for another table."""


class _Unavailable(TrepanError):
    """Its sentence quotes no cell, so a report may hold it."""


def drift_on(
    source: Any,
    overrides: Overrides,
    project: Project,
    result: Result,
    files: ProjectFiles,
    progress: Progress,
) -> Drift:
    """Return how the tree of `result` holds on the table in a file or a frame."""
    assert project.run
    tree, provenance, live = result.tree, result.timeline.run.provenance, result.timeline.run.live
    recipe = locating.moved_to(project.run.recipe, locating.same_files(files.statuses))
    recipe, missing, notices = replace(recipe, label=provenance.label), [], list[str]()
    first = live.table if live else None
    status = files.statuses.get(locating.Role.TABLE)
    if not first and recipe.table and not (status and status.fault):
        first = table_from(replace(recipe, held_back=None, split=None), progress)
    later = read_later(source, overrides, with_readings_of_run(result), recipe, first, progress)
    if not first:
        why = status.fault if status else "The project does not point to its table."
        missing.append(
            f"The columns, the score bands and new categories need the first table, since a "
            f"project holds none of its cells. {why} Put it beside the project to compare them."
        )
    is_fresh, repeated = _fresh_rows(tree, first, later.frame)
    frame = later.frame[is_fresh]
    columns, new, is_familiar = _compared(tree, first, frame, progress)
    if lacking := [
        c.name for c in tree.columns if c.name not in frame or not frame[c.name].count()
    ]:
        missing.append(f"There are no values of {excerpts(lacking)} in {later.name}.")
    label = provenance.label if provenance.label in frame else None
    if provenance.label and not label:
        missing.append(f'The later outcomes need the label "{provenance.label}" in {later.name}.')

    model, answers, askable, score = None, None, np.ones(len(frame), bool), None
    try:
        model = _model(later, label, recipe, result, bool(first), files, progress)
        askable = _answered(model, frame)
        try:
            answers = held_back_of(_sample(frame[askable]), label, model, progress)
        except TrepanError as error:
            if isinstance(error, ModelStopped) or is_familiar.all() or not is_familiar.any():
                raise
            askable = askable & is_familiar
            answers = held_back_of(_sample(frame[askable]), label, model, progress)
            refused = counted(int((~is_familiar).sum()), "row")
            missing.append(
                f"The model fails on new categories, so its figures leave out {refused}."
            )
        if first:
            score = _score_shift(model, first, frame[askable], result.rules.rated_class, progress)
    except TrepanError as error:
        is_plain = isinstance(error, _Unavailable)
        notices += [] if is_plain else [str(error)]
        why = str(error) if is_plain else "It could not answer for these rows."
        missing.append(f"The agreement and the scores need the {tree.names.source}. {why}")
        model, answers, askable = None, None, np.ones(len(frame), bool)

    progress("Following the rows", None)
    if not answers:
        answers = HeldBack(frame, predict(tree, frame), _labels(frame, label, result))
    then, now = result.point.fidelity, answers.fidelity(tree)
    if label and _labels_differ(then, now):
        needs = "" if model else f" Only the {tree.names.source} can pair them."
        missing.append(f'"{label}" cannot be matched to the project\'s outcomes.{needs}')
        now = replace(answers, labels=None).fidelity(tree)
    # Rows with no recorded answer were not counted then.
    counted_rows = frame[askable] if provenance.is_recorded else frame
    arrived = np.bincount(leaf_ids(tree, counted_rows), minlength=max(tree.nodes) + 1).tolist()
    is_one_table = provenance.held_back_table is None
    before = {n.id: n.real_rows + is_one_table * then.rows_at(n) for n in tree.root.leaves}
    rated, total = result.rules.rated_class, sum(before.values())
    leaves = {
        leaf: (
            LeafFigures.of(Share(rows, total), then, leaf, rated),
            LeafFigures.of(
                Share(arrived[leaf], sum(arrived)), now, leaf, rated, is_asked=bool(model)
            ),
        )
        for leaf, rows in before.items()
    }
    counts = ({f"leaf {n}": pair[at].share.count for n, pair in leaves.items()} for at in (0, 1))
    shifts = Shift.of("Leaves", *counts), score, _answer_shift(result, now) if model else None
    tests = len(columns) + sum(map(bool, shifts))
    of_leaves, score, of_answers = (each and replace(each, tests=tests) for each in shifts)
    assert of_leaves
    columns = [replace(each, tests=tests) for each in columns]
    # The scored rows and a new tree are of the whole table.
    all_askable = _answered(model, later.frame).copy() if model else np.ones(len(is_fresh), bool)
    all_askable[is_fresh] = askable
    return Drift(
        compared=len(frame),
        repeated=repeated,
        leaves=leaves,
        agreement_then=then.agreement,
        agreement_now=now.agreement if model else None,
        leaf_shift=of_leaves,
        score_shift=score,
        answer_shift=of_answers,
        column_shifts=tuple(sorted(columns, key=lambda s: (not s.has_moved, -s.index))),
        new_categories=new,
        missing=tuple(missing),
        notices=(*later.notices, *notices),
        rows=LaterRows(later, label, model, all_askable, project, result),
    )


def _fresh_rows(
    tree: Tree, first: LoadedTable | None, frame: pd.DataFrame
) -> tuple[NDArray[np.bool_], int]:
    """Which later rows to measure, and how many are the first table's, which would dilute them."""
    names = [c.name for c in tree.columns if c.kind is not Kind.IGNORED and c.name in frame]
    if not (first and names):
        return np.ones(len(frame), bool), 0
    is_repeated = repeated_rows(first.frame[names], frame[names])
    count = int(is_repeated.sum())
    # In a later state of the same customers, the changed rows alone would overstate the shift.
    is_cumulative = count >= 0.95 * len(first.frame) and len(frame) > len(first.frame)
    return ~(is_repeated & is_cumulative), count


def _compared(
    tree: Tree, first: LoadedTable | None, frame: pd.DataFrame, progress: Progress
) -> tuple[list[Shift], dict[str, dict[Any, int]], NDArray[np.bool_]]:
    """Each column's shift, its new categories, and whether each row is free of those."""
    shifts, new, is_familiar = [], {}, np.ones(len(frame), bool)
    compared = [c for c in tree.columns if c.kind is not Kind.IGNORED and c.name in frame]
    for done, column in enumerate(compared):
        progress("Comparing the columns", done / len(compared))
        cells = frame[column.name]
        if first:
            shifts.append(column_shift(column, first.frame[column.name], cells))
        if column.kind is not Kind.CATEGORY or not (first or column.values):
            continue
        known = first.frame[column.name].unique() if first else column.values
        if (is_new := (cells.notna() & ~cells.isin(known)).to_numpy()).any():
            is_familiar &= ~is_new
            new[column.name] = cells[is_new].astype(object).value_counts().to_dict()
    return shifts, new, is_familiar


def _model(
    later: LaterTable,
    label: str | None,
    recipe: Recipe,
    result: Result,
    has_first: bool,
    files: ProjectFiles,
    progress: Progress,
) -> LoadedModel:
    live, stored = result.timeline.run.live, recipe.model
    is_recorded = result.timeline.run.provenance.is_recorded
    needed = [recipe.answers.column] if recipe.answers else [c.name for c in result.tree.columns]
    needed += [c.name for c in result.tree.columns if recipe.against and c.name not in needed]
    if lacking := [name for name in needed if name not in later.frame]:
        raise _Unavailable(f"Add {excerpts(lacking)} to {later.name} to get them.")
    if live and not any(host and host.has_stopped for host in live.model.hosts):
        return live.model
    status = files.statuses.get(locating.Role.MODEL)
    if not (stored or recipe.answers):
        raise _Unavailable("The project does not point to it.")
    if status and status.fault:
        raise _Unavailable(f"{status.fault} Put it beside the project.")
    if status and status.runs_code and not files.trusted:
        raise _Unavailable(f"{status.saved.name} runs code when opened. {files.how_to_trust}")
    if not (live or any(each.fault for each in files.statuses.values())) and has_first:
        inputs = files.connect()
    elif recipe.against:
        raise _Unavailable("Two models are compared only with all of the project's files at hand.")
    elif isinstance(stored, StoredNetwork):
        network = TrainedNetwork.from_weights(stored.weights)
        table = later.loaded(progress)
        return with_network(network, stored.predicts, recipe.target, table, label, progress)
    else:
        wanted = Inputs(later.loaded(progress), label, target=recipe.target, answers=recipe.answers)
        inputs = settled(Inputs(), wanted, progress)[0] if is_recorded else wanted
        if stored:
            # Steps that were found anew from the later rows would hide the very drift.
            saved = stored.preparation
            accepted = replace(stored, preparation=saved and saved.accepted())
            inputs = files.match(wanted, replace(recipe, model=accepted))
            if not (inputs.preparation and _is_as_saved(inputs.preparation, saved)):
                raise _Unavailable("Its preparation can be rebuilt only from the first table.")
    assert inputs.explained
    return inputs.explained


def _is_as_saved(found: Preparation, saved: Preparation | None) -> bool:
    if not saved:
        return not found.is_reconstructed
    codes = (feed.codes for feed in saved.feeds if feed.codes and not feed.codes.pairs)
    is_whole = not any(each.method or each.source == RECONSTRUCTED for each in codes)
    blanks = (f.indicator for f, own in zip(saved.feeds, found.feeds, strict=False) if f != own)
    is_whole &= not any(each and each.source == RECONSTRUCTED for each in blanks)
    return is_whole and found.storable.answers_as(saved)


def _answered(model: LoadedModel, frame: pd.DataFrame) -> NDArray[np.bool_]:
    return has_answer(frame[model.name]) if model.is_recorded else np.ones(len(frame), bool)


def _sample(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(_MOST_ASKED, random_state=FIXED_SEED) if len(rows) > _MOST_ASKED else rows


def _score_shift(
    model: LoadedModel, first: LoadedTable, now: pd.DataFrame, rated: Value | None, report: Progress
) -> Shift | None:
    estimator, classes = model.estimator, [value for value, _ in model.check.scores]
    if not (classes or estimator.gives_number):
        return None
    scored = rated if model.scored_class is None else model.scored_class
    at = classes.index(scored) if scored in classes else -1

    def ask(rows: pd.DataFrame) -> Any:
        return estimator.probabilities(rows)[:, at] if classes else estimator.predict(rows)

    tables = first.frame[_answered(model, first.frame)], now
    progress = partial(report, "Scoring both tables")
    asked = (Asker().about(_sample(t)[model.model.columns], ask, progress) for t in tables)
    before, after = (np.concatenate(parts).astype(float) for parts in asked)
    text = percent if classes else model.quantity_of(0).text
    return number_shift("Score bands", before, after, text)


def _answer_shift(result: Result, now: Fidelity) -> Shift | None:
    if not isinstance(now, ClassFidelity):
        return None
    tree = result.tree
    then = dict(zip(tree.classes, tree.root.real_counts, strict=True))
    given = {answer: share.total for answer, share in now.by_class.items()}
    counts = ({f'"{tree.names.of_class(a)}"': n for a, n in each.items()} for each in (then, given))
    return Shift.of(f"The {tree.names.source}'s answers", *counts)


def _labels(frame: pd.DataFrame, label: str | None, result: Result) -> NDArray[Any] | None:
    """The label as the project's counts spell it, where there is no model to pair the two."""
    then, provenance = result.point.fidelity, result.timeline.run.provenance
    if label is None or (provenance.quantity and provenance.quantity.is_probability):
        return None
    if not isinstance(then, ClassFidelity):
        return label_numbers(frame[label])
    known = Vocabulary(_label_counts(then))
    codes, values = coded(frame[label])
    found = known.find_labels(values, provenance.label_values)
    own = [v if at is None else known.known[at] for v, at in zip(values, found, strict=True)]
    return np.array([*own, None], object).take(codes)


def _label_counts(fidelity: ClassFidelity) -> Counter[Value]:
    return sum((Counter(tally.labels) for tally in fidelity.leaves.values()), Counter())


def _labels_differ(then: Fidelity, now: Fidelity) -> bool:
    """Whether the label is spelt otherwise now, so that an outcome's rate would falsely be 0."""
    if not (isinstance(then, ClassFidelity) and isinstance(now, ClassFidelity)):
        had, has = (any(getattr(t, "labelled", 0) for t in f.leaves.values()) for f in (then, now))
        return had and not has
    before, after = _label_counts(then), _label_counts(now)
    is_replaced = before.keys() - after.keys() and after.keys() - before.keys()
    unknown = sum(count for value, count in after.items() if value not in before)
    return bool(is_replaced) and unknown > 0.01 * after.total()
