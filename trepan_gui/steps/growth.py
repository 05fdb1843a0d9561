"""A run's steps, each measured on the held-back rows."""

from trepan.extraction.settings import Settings
from trepan.progress import Progress
from trepan.tree.snapshots import Event
from trepan_gui.steps.model import LoadedModel, columns_of
from trepan_gui.steps.table import LoadedTable
from trepan_gui.steps.timeline import Point, Run, Timeline


def begin(
    table: LoadedTable, model: LoadedModel, settings: Settings, progress: Progress
) -> Timeline:
    """A timeline that holds the tree of one leaf."""
    progress("Preparing the rows", None)
    from trepan.evaluation.held_back import HeldBack
    from trepan.extraction.run import start

    names, columns = model.model.columns, columns_of(table, model)
    rows = table.frame[names].iloc[table.used]
    state = start(model.oracle, rows, [columns[name] for name in names], settings, progress)
    unseen = table.held_back_rows()[names]
    held_back = HeldBack(unseen, model.oracle.labels(unseen, progress))
    first = Point(state, held_back.fidelity(state.snapshot.tree))
    return Timeline(Run(table, model, settings, held_back), (first,))


def next_step(timeline: Timeline, progress: Progress) -> Point:
    from trepan.extraction.run import advance

    run, latest = timeline.run, timeline.latest
    state = advance(latest.state, run.model.oracle, progress)
    origin = latest if state.snapshot.event is Event.POLISH else None
    return Point(state, run.held_back.fidelity(state.snapshot.tree), origin)


def polished(run: Run, point: Point, progress: Progress) -> Point:
    from trepan.extraction.run import polish

    state = polish(point.state, run.model.oracle, progress)
    return Point(state, run.held_back.fidelity(state.snapshot.tree), point)
