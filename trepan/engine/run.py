"""A run, as functions from one state to the next. A cancelled step changes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from trepan.engine import stories
from trepan.engine.curve import CurvePolisher, automatic_size
from trepan.engine.draft import PoolRouter, draft_of, nodes_of, size_of
from trepan.engine.encoding import Encoding
from trepan.engine.growth import first_growth, limit_reached, shown, split_next
from trepan.engine.labeller import Labeller, Ledger
from trepan.engine.number_objective import NumberObjective
from trepan.engine.objective import ClassObjective, Objective
from trepan.engine.oracle import AnswerSource, labels_from
from trepan.engine.polish import Polisher, heeded
from trepan.engine.randomness import Purpose, generator
from trepan.engine.rare_classes import favouring_rare
from trepan.engine.row_sources import RowSource, row_source_for
from trepan.engine.rows import RowBlock
from trepan.engine.settings import Settings
from trepan.engine.state import Growth, Setup, State, Validation
from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched
from trepan.tree.bands import SAME
from trepan.tree.columns import Column
from trepan.tree.nodes import Node, collapsed
from trepan.tree.snapshots import Event

MOST_REAL_ROWS = 20_000
MOST_COLUMNS = 5000
# Further conditions mostly retrace the first model, to tell which way the same rows change.
_MOST_FOR_CHANGES = 6


def start(
    oracle: AnswerSource,
    rows: pd.DataFrame,
    columns: Sequence[Column],
    settings: Settings,
    progress: Progress = unwatched,
    validation_rows: pd.DataFrame | None = None,
    *,
    row_source: type[RowSource] | None = None,
    objective: Objective | None = None,
    of_changes: bool = False,
) -> State:
    """Label the first rows, and return the state whose tree is one leaf.

    Unless they are given, the row source is the method's, and the objective fits the oracle's
    answers. Classes `of_changes` are weighed against "same", and their automatic size is small.
    """
    _check_shape(rows)
    progress("Reading the rows", None)
    rows, validation_rows = _choose_rows(rows, validation_rows, settings)
    encoding = Encoding.of(rows, columns, plain_wording=settings.is_short)
    validation, ledger = None, Ledger(settings.max_queries)
    if validation_rows is not None:
        asked_before = oracle.queries
        validation = Validation(validation_rows, labels_from(oracle, validation_rows, progress))
        ledger = Ledger(ledger.budget, (), len(validation_rows), 0, oracle.queries - asked_before)
    labeller = Labeller(encoding, ledger, oracle, progress)
    labels, exponent = labeller.real_labels(), labeller.ledger.exponent
    is_weighed = settings.weigh_rare_classes and not objective and exponent is None
    if not objective:
        objective = (
            ClassObjective() if exponent is None else NumberObjective(labels, 10.0**exponent)
        )
    real = RowBlock.of_real_rows(encoding, objective, labels, round_edges=settings.is_short)
    source = (row_source or row_source_for(settings))(real, settings, labeller)
    if is_weighed:
        classes = labeller.ledger.classes
        same = classes.index(SAME) if of_changes and SAME in classes else None
        source.block = favouring_rare(source.block, settings, progress, same)
    setup = Setup(settings, source, validation, of_changes and exponent is None)
    growth = first_growth(setup, labeller)
    snapshot = stories.snapshot_of(growth, setup, 0, Event.START, "")
    snapshot = replace(snapshot, story=stories.of_start(snapshot.tree))
    needs_size = settings.is_short and not (settings.polish or settings.max_feature_references)
    closing = ((Event.CHOICE, validation or needs_size), (Event.POLISH, settings.polish))
    curve = () if snapshot.validation_fidelity is None else (snapshot.validation_fidelity,)
    return settled(State(setup, growth, snapshot, tuple(step for step, on in closing if on), curve))


def advance(state: State, oracle: AnswerSource, progress: Progress = unwatched) -> State:
    """Return the state after one more step: a split, the choice of a tree, or Polish."""
    if state.snapshot.finished:
        return state
    if state.growth.waiting:
        labeller = Labeller(state.setup.encoding, state.growth.ledger, oracle, progress)
        growth = split_next(state.growth, state.setup, labeller)
        if growth.expansion_order != state.growth.expansion_order:
            return _after_split(state, growth)
        state = settled(replace(state, growth=growth))
    if not state.closing_steps:
        return with_step(state, state.growth, Event.END, "No other leaf is worth splitting.")
    event, state = state.closing_steps[0], replace(state, closing_steps=state.closing_steps[1:])
    if event is Event.CHOICE:
        return _chosen(state)
    closing = _best_at_every_size if state.setup.settings.is_short else polish
    return closing(state, oracle, progress)


def polish(state: State, oracle: AnswerSource, progress: Progress = unwatched) -> State:
    """Return the state after Polish, which ends the run.

    Its tree is no larger and, on the pool's rows, no less faithful.
    """
    setup, growth = state.setup, state.growth
    labeller = Labeller(setup.encoding, growth.ledger, oracle, progress)
    root = shown(growth.root, setup.settings)
    kind = CurvePolisher if setup.settings.is_short else Polisher
    drafts, router = heeded(kind, root, root.size, setup.source, growth.kept_out, labeller)
    before = draft_of(root, setup.encoding)
    after = router.rebuilt(router.best(before, *drafts), lambda fork, _: fork.test)
    gain = (router.agreement(after) - router.agreement(before)) / router.whole
    story = stories.of_polish(root.size, size_of(after), gain)
    return _polished(state, nodes_of(after, router.pool, root), labeller.ledger, story)


def _best_at_every_size(state: State, oracle: AnswerSource, progress: Progress) -> State:
    """End a short method's run at the automatic size, or else at the largest that gains."""
    setup, growth, settings = state.setup, state.growth, state.setup.settings
    labeller = Labeller(setup.encoding, growth.ledger, oracle, progress)
    root = shown(growth.root, settings)
    # Validation rows have chosen the size already, and edits may have gone past the limit.
    limit = max(root.size, 0 if state.snapshot.event is Event.CHOICE else settings.size_limit or 0)
    drafts, router = heeded(CurvePolisher, root, limit, setup.source, growth.kept_out, labeller)
    uncapped = automatic_size(drafts, router)
    most = size_of(drafts[0]) + (_MOST_FOR_CHANGES if setup.of_changes else size_of(drafts[-1]))
    small, sizes = [draft for draft in drafts if size_of(draft) <= most], []
    automatic = uncapped if uncapped < len(small) else automatic_size(small, router)
    for place, draft in enumerate(drafts):
        progress("Measuring the trees", place / len(drafts))
        story = stories.of_size(size_of(draft), is_automatic=place == automatic == uncapped)
        each = _polished(state, nodes_of(draft, router.pool, root), labeller.ledger, story)
        snapshot = replace(each.snapshot, is_suggested=place == automatic)
        sizes.append(replace(each, snapshot=snapshot))
    return replace(sizes[-1 if settings.max_feature_references else automatic], sizes=tuple(sizes))


def _polished(state: State, root: Node, ledger: Ledger, story: str) -> State:
    growth = replace(state.growth, root=root, waiting=(), ledger=ledger)
    return with_step(replace(state, closing_steps=()), growth, Event.POLISH, story)


def steps(state: State, oracle: AnswerSource, progress: Progress = unwatched) -> Iterator[State]:
    """Yield this state and every one after it."""
    yield state
    while not state.snapshot.finished:
        state = advance(state, oracle, progress)
        yield state


def _after_split(state: State, growth: Growth) -> State:
    node_id = growth.expansion_order[-1]
    node = next(node for node in growth.root.walk() if node.id == node_id)
    [shown_as] = stories.shown_holders(state.growth.root, [node_id], state.snapshot.tree)
    story = stories.of_split(node, shown_as, state.growth.root, growth.ledger)
    after = with_step(state, growth, Event.SPLIT, story, node_id)
    fidelity = after.snapshot.validation_fidelity
    if fidelity is None:
        return after
    return replace(after, validation_curve=(*state.validation_curve, fidelity))


def _chosen(state: State) -> State:
    """Return the best of the nested trees: on the validation rows, or else for its size."""
    root, setup = state.growth.root, state.setup
    if setup.validation:
        splits = int(np.argmax(state.validation_curve))
    else:
        router = PoolRouter(setup.source.block, frozenset(), frozenset(), setup.settings)
        nested = (collapsed(_first_splits(root, n)) for n in range(len(root.tests) + 1))
        splits = automatic_size([draft_of(each, setup.encoding) for each in nested], router)
    story = stories.of_choice(splits, state.snapshot.validation_rows)
    growth = replace(state.growth, root=_first_splits(root, splits))
    return with_step(state, growth, Event.CHOICE, story)


def _first_splits(node: Node, splits: int) -> Node:
    if not node.split or node.split.yes.id > 2 * splits:
        return replace(node, split=None)
    return node.map_children(lambda child: _first_splits(child, splits))


def with_step(
    state: State, growth: Growth, event: Event, story: str, newest: int | None = None
) -> State:
    """Return the state one step on, with this growth and a snapshot of it."""
    snapshot = stories.snapshot_of(
        growth, state.setup, state.snapshot.step + 1, event, story, newest
    )
    pruned = state.pruned_splits
    if event is not Event.POLISH:
        pruned = len(growth.expansion_order) - len(snapshot.tree.root.tests)
    return settled(replace(state, growth=growth, snapshot=snapshot, pruned_splits=pruned, sizes=()))


def settled(state: State) -> State:
    """Ends growth at a size limit, and the run when nothing is left to do."""
    growth, closing, settings = state.growth, state.closing_steps, state.setup.settings
    if limit_reached(growth, settings):
        growth = replace(growth, waiting=())
    # A short method's last step starts afresh, and may find a tree where growth found none.
    block = state.setup.source.block
    may_find_one = settings.is_short and block.baseline_errors > 0 and block.bins.candidate_count
    if not (growth.waiting or shown(growth.root, settings).split or may_find_one):
        closing = ()
    finished = not growth.waiting and not closing
    waiting = stories.waiting_in(growth, state.snapshot.tree)
    remark = stories.remark(state.snapshot.tree, growth.ledger, state.setup, finished)
    snapshot = replace(state.snapshot, finished=finished, remark=remark, waiting=waiting)
    return replace(state, growth=growth, closing_steps=closing, snapshot=snapshot)


def _check_shape(rows: pd.DataFrame) -> None:
    row_count, column_count = rows.shape
    if not row_count or not column_count:
        raise TrepanError(
            f"The table has {row_count:,} rows and {column_count:,} columns. "
            "Give some of the real rows that the model is used on."
        )
    if column_count > MOST_COLUMNS:
        raise TrepanError(
            f"The table has {column_count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Explain a model that uses fewer."
        )


def _choose_rows(
    rows: pd.DataFrame, validation_rows: pd.DataFrame | None, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The rows to learn from and those to validate on, sampled down to the limits."""
    rng = generator(settings, Purpose.CHOOSING_ROWS)
    if validation_rows is not None:
        validating = len(validation_rows)
        learning = len(rows)
    else:
        validating = min(round(settings.validation_fraction * len(rows)), len(rows) - 1)
        learning = len(rows) - validating
    most = min(
        MOST_REAL_ROWS / learning, (settings.max_queries or np.inf) / (learning + validating)
    )
    if most < 1:
        validating = min(validating, max(1, int(validating * most)))
        learning = max(1, int(learning * most + 1e-9))
    validating = min(validating, MOST_REAL_ROWS, (settings.max_queries or 10**9) - learning)
    if validation_rows is not None:
        learnt = rng.choice(len(rows), learning, replace=False)
        validation_rows = validation_rows.take(
            np.sort(rng.choice(len(validation_rows), validating, replace=False))
        )
    else:
        chosen = rng.choice(len(rows), learning + validating, replace=False)
        learnt = chosen[:learning]
        validation_rows = rows.take(np.sort(chosen[learning:]))
    return rows.take(np.sort(learnt)), validation_rows if validating else None
