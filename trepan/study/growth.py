"""Growing, polishing and editing a study's tree, with each step measured on the held-back rows."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from trepan.engine.settings import Settings
from trepan.errors import TrepanError
from trepan.export.subject import Provenance, Source
from trepan.installation import VERSION
from trepan.progress import Progress
from trepan.study.inputs import Inputs, on_real_rows
from trepan.study.model import LoadedModel, columns_of
from trepan.study.table import LoadedTable
from trepan.study.timeline import LiveRun, Move, Point, Run, StepKind, Timeline
from trepan.tree.conditions import Value
from trepan.tree.edits import Edit
from trepan.tree.nodes import MOST_CLASSES
from trepan.tree.snapshots import Event, Snapshot

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from trepan.engine.oracle import Oracle
    from trepan.engine.state import State
    from trepan.evaluation.held_back import HeldBack


_MOST_INPUTS_TOLD = 60
_FEWEST_OF_A_LABEL, _RARE = 5, "(rare values)"
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn")
# The last held-back rows and their probabilities. An oracle lasts while the answers stay the same.
_scored: WeakKeyDictionary[Oracle, tuple[pd.DataFrame, NDArray[np.float64]]] = WeakKeyDictionary()


def live_for(inputs: Inputs, progress: Progress) -> LiveRun:
    """Return a run's live inputs. The model is asked about held-back rows that are new to it."""
    table, label, model = inputs.table, inputs.label, inputs.explained
    assert table
    assert model
    return LiveRun(
        table, label, model, held_back_of(table.held_back_rows(), label, model, progress)
    )


def held_back_of(
    unseen: pd.DataFrame, label: str | None, model: LoadedModel, progress: Progress
) -> HeldBack:
    """Return rows with the model's answers and their labels, to measure a tree on."""
    from trepan.evaluation.held_back import HeldBack

    rows = unseen[model.model.columns]
    return HeldBack(
        rows,
        model.oracle.labels(rows, progress),
        None if label is None else label_as_answers(unseen[label], model.first),
        bool(model.check.fit or (model.check.accuracy and not model.target.edges)),
        _probabilities(model, rows, progress),
    )


def label_as_answers(labels: pd.Series[Any], model: LoadedModel) -> NDArray[Any] | None:
    """Return a label's cells as the model would answer them, or None if they are of no use."""
    is_number = (model.quantity or model.estimator.gives_number) and not model.has_own_outcomes
    return (_as_numbers if is_number else _as_classes)(labels, model)


def provenance_of(inputs: Inputs) -> Provenance:
    """Return the record of which table and model a tree explains, for reports and projects."""
    from importlib.metadata import version

    table, model = inputs.table, inputs.model
    assert table
    assert model
    second, explained = table.second, inputs.explained or model
    other = explained.second
    leaks = model.recorded.leaks.items() if model.recorded else ()
    return Provenance(
        table=Source(table.name, table.sha256 or None),
        rows=len(table.frame),
        columns=len(table.columns),
        held_back_table=Source(second.source.path.name, second.sha256) if second else None,
        label=inputs.label,
        model=_source(model),
        model_kind=model.estimator.description,
        explains=_explains(explained),
        preparation=_preparation_lines(model),
        reconstruction=f"{_reconstruction(model)} {_reconstruction(other, 'second model')}".strip(),
        repeats=table.split.note,
        label_values=model.label_values,
        trained_here=model.network is not None,
        quantity=explained.quantity,
        is_recorded=model.is_recorded,
        left_out=tuple(each for each in leaks if each[0] not in model.model.columns),
        let_in=tuple(each for each in leaks if each[0] in model.model.columns),
        warnings=(*inputs.warnings, *inputs.comparison_warnings),
        second_model=_source(other) if other else None,
        second_preparation=_preparation_lines(other) if other else (),
        changes=explained.changes,
        versions=(("Trepan", VERSION), *((name, version(name)) for name in _LIBRARIES)),
    )


def _source(model: LoadedModel) -> Source:
    return Source(model.name, model.host.sha256 if model.host else None)


def _preparation_lines(model: LoadedModel) -> tuple[str, ...]:
    if not model.preparation:
        return ()
    lines = model.preparation.lines
    untold = len(lines) - _MOST_INPUTS_TOLD
    more = [f"And {untold:,} more."] if untold > 0 else []
    return model.preparation.summary, *lines[:_MOST_INPUTS_TOLD], *more


def _reconstruction(model: LoadedModel | None, role: str = "model") -> str:
    if not (model and model.preparation and model.preparation.is_reconstructed):
        return ""
    how = "a best guess" if model.preparation.is_accepted else "reconstructed from the table"
    what = "inputs and target" if model.preparation.transform else "inputs"
    return f"The preparation of the {role}'s {what} is {how}."


def _explains(model: LoadedModel) -> str:
    if model.pair:
        old, new = (f"{m.name} ({m.target_text})" for m in model.pair)
        if model.quantity:
            return f"The answer of {new} less that of {old}"
        return f"Whether and how the answer changes from {old} to {new}"
    if model.is_recorded:
        cut = f", cut at {model.bands.text}" if model.bands else ""
        return f'The answers recorded in "{model.name}"{cut}'
    if model.bands or model.target.probability:
        return f"The model's {model.target_text}"
    return f"The {model.target_text} that the model gives"


def _as_numbers(labels: pd.Series[Any], model: LoadedModel) -> NDArray[Any] | None:
    """The label as the target would give it: a number, its band, or 1 for the scored class."""
    import numpy as np

    from trepan.models.check import label_numbers

    if model.target.probability:
        classes = _as_classes(labels, model) if model.check.accuracy else None
        is_scored = classes == model.scored_class
        return None if classes is None else np.where(labels.isna(), np.nan, is_scored)
    if (numbers := label_numbers(labels)) is None or not model.bands:
        return numbers
    # The cut-offs mean nothing to a label in other units.
    bands = np.where(np.isnan(numbers), np.array(None), model.bands.of(numbers))
    return None if model.check.warnings else bands


def _as_classes(labels: pd.Series[Any], model: LoadedModel) -> NDArray[Any] | None:
    import numpy as np

    from trepan.models.values import Vocabulary, coded

    codes, values = coded(labels)
    if len(values) > MOST_CLASSES:
        return None
    classes = Vocabulary(value for value, _ in model.check.class_counts)
    found = classes.find_labels(values, model.check.suggested_names)
    # A project stores the label's values, and one that few rows share may name a person.
    sizes = np.bincount(codes[codes >= 0], minlength=len(values))
    others = [v if n >= _FEWEST_OF_A_LABEL else _RARE for v, n in zip(values, sizes, strict=True)]
    spelt = [
        own if at is None else classes.known[at] for own, at in zip(others, found, strict=True)
    ]
    return np.array([*spelt, None], object).take(codes)


def _probabilities(
    model: LoadedModel, rows: pd.DataFrame, progress: Progress
) -> dict[Value, NDArray[np.float64]]:
    if model.quantity or not model.check.scores:
        return {}
    if model.oracle not in _scored or not _scored[model.oracle][0].equals(rows):
        _scored[model.oracle] = rows, _asked(model, rows, progress)
    classes = (label for label, _ in model.check.scores)
    return dict(zip(classes, _scored[model.oracle][1].T, strict=True))


def _asked(model: LoadedModel, rows: pd.DataFrame, progress: Progress) -> NDArray[np.float64]:
    import numpy as np

    from trepan.engine.oracle import Asker

    report = partial(progress, "Asking the model for its probabilities")
    return np.concatenate(Asker().about(rows, model.estimator.probabilities, report))


class OtherAnswers(TrepanError):
    """The files are the same, and yet a project's stored figures are not this model's."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"The model {what} than when the project was saved, so the tree and its figures are "
            "not about this model. Grow a new tree."
        )


def begin(
    inputs: Inputs, settings: Settings, earlier: Snapshot | None, progress: Progress
) -> Timeline:
    """Start a timeline at the tree of one leaf, with the pins and bars of an `earlier` tree."""
    progress("Preparing the rows", None)
    from trepan.engine.steering.adopting import adopted, pinned_part

    assert inputs.table
    model = inputs.explained
    assert model
    if recorded := model.recorded:
        if not model.pair:
            recorded.check_has_inputs()
        settings = on_real_rows(settings)
    state = _first_state(inputs.table, model, settings, progress)
    run = Run(provenance_of(inputs), settings, live_for(inputs, progress))
    timeline = Timeline(run, (_point(run, state, StepKind.START),))
    if earlier and (kept := pinned_part(earlier)):
        state = adopted(state, kept, model.oracle, progress)
        return timeline.with_step(_point(run, state, StepKind.ADOPT))
    return timeline


def _first_state(
    table: LoadedTable, model: LoadedModel, settings: Settings, progress: Progress
) -> State:
    from trepan.engine.run import start

    names, columns = model.model.columns, columns_of(table, model)
    rows = table.frame[names].iloc[table.used]
    tested = [columns[name] for name in names]
    return start(model.oracle, rows, tested, settings, progress, of_changes=bool(model.changes))


def reconnected(stored: Timeline, inputs: Inputs, progress: Progress) -> Timeline:
    """Join a project's trees to their model and table again. Only held-back rows are asked.

    Raises `OtherAnswers` if the model is not as it was: a script can stay the same while what it
    loads or calls has changed.
    """
    assert inputs.explained
    if set(inputs.explained.model.columns) != {c.name for c in stored.latest.snapshot.tree.columns}:
        raise OtherAnswers("takes other columns")
    live = live_for(inputs, progress)
    answers = replace(live.held_back, labels=None, probabilities={})
    for point in stored.points:
        progress("Checking the model's answers", None)
        now, then = answers.fidelity(point.snapshot.tree).leaves, point.fidelity.leaves
        if not all(tally.has_answers_of(then[leaf]) for leaf, tally in now.items()):
            raise OtherAnswers("gives other answers for the held-back rows")
    # Versions 1 and 2 stored no word of the repeats that flatter their figures.
    provenance = replace(stored.run.provenance, repeats=live.table.split.note)
    timeline = replace(stored, run=replace(stored.run, provenance=provenance, live=live))
    is_labelled_alike = stored.run.provenance.label == inputs.label
    return timeline if is_labelled_alike else relabelled(timeline, inputs, progress)


def state_of(run: Run, point: Point, progress: Progress) -> State:
    """Return the engine's state at a point. A project's tree is adopted when first asked for."""
    if state := run.state_at(point):
        return state
    progress("Taking up the saved tree", None)
    from trepan.engine.steering.adopting import adopted

    live, stored = run.live, point.snapshot
    assert live
    if run not in live.adopted:
        live.adopted[run] = _first_state(live.table, live.model, run.settings, progress)
    state = live.adopted[run]
    if point.move is not StepKind.START:
        state = adopted(state, stored, live.model.oracle, progress)
    # The count of steps and of rows asked goes on from the stored one.
    ledger = replace(state.growth.ledger, queries=stored.queries)
    snapshot = replace(
        state.snapshot, step=stored.step, queries=stored.queries, finished=stored.finished
    )
    state = replace(state, growth=replace(state.growth, ledger=ledger), snapshot=snapshot)
    live.adopted[point] = state
    return state


def next_step(timeline: Timeline, progress: Progress) -> Point:
    """Return the point that one more step of growth makes from the latest."""
    from trepan.engine.run import advance
    from trepan.engine.steering.adopting import reopened

    run, latest = timeline.run, timeline.latest
    live, state = _footing(run, latest, progress)
    if latest.move is StepKind.POLISH:
        state = reopened(state, live.model.oracle, progress)
    state = advance(state, live.model.oracle, progress)
    if state.sizes:
        others = []
        for other in state.sizes:
            progress("Measuring the trees", None)
            if other.snapshot.size not in (0, state.snapshot.size):
                others.append(_point(run, other, StepKind.SIZE, latest))
        return replace(_point(run, state, StepKind.SIZE, latest), other_sizes=tuple(others))
    return _point(
        run, state, StepKind.ADVANCE, latest if state.snapshot.event is Event.POLISH else None
    )


def grown_to_end(timeline: Timeline, progress: Progress) -> Timeline:
    """Return the timeline with every step that growth has left."""
    while not timeline.finished:
        timeline = timeline.with_step(next_step(timeline, progress))
    return timeline


def polished(run: Run, point: Point, progress: Progress) -> Point:
    """Return the point that Polish makes from this one."""
    from trepan.engine.run import polish

    live, state = _footing(run, point, progress)
    return _point(run, polish(state, live.model.oracle, progress), StepKind.POLISH, point)


def edited(run: Run, point: Point, edit: Edit, progress: Progress) -> Point:
    """Return the point that an edit by hand makes from this one."""
    from trepan.engine.steering.editing import edited

    live, state = _footing(run, point, progress)
    return _point(run, edited(state, edit, live.model.oracle, progress), edit)


def relabelled(timeline: Timeline, inputs: Inputs, progress: Progress) -> Timeline:
    """Return the same trees, measured against the label that is chosen now."""
    live = live_for(inputs, progress)

    def measured(point: Point) -> Point:
        progress("Measuring the trees", timeline.points.index(point) / len(timeline.points))
        return replace(point, fidelity=live.held_back.fidelity(point.snapshot.tree))

    again = timeline.mapped(live, measured)
    return replace(again, run=replace(again.run, provenance=provenance_of(inputs)))


def _footing(run: Run, point: Point, progress: Progress) -> tuple[LiveRun, State]:
    assert run.live
    return run.live, state_of(run, point, progress)


def _point(run: Run, state: State, move: Move, origin: Point | None = None) -> Point:
    from trepan.export.readings import with_readings

    assert run.live
    table = run.live.table
    tree = with_readings(state.snapshot.tree, table.frame, table.converted, run.live.readings)
    fidelity = run.live.held_back.fidelity(tree)
    return Point(replace(state.snapshot, tree=tree), fidelity, move, state, origin)
