"""The proofs of the tree's leaves. They are about the model and table that it was grown on."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import monotonic
from typing import TYPE_CHECKING

from trepan.progress import Progress
from trepan.study.table import FIXED_SEED
from trepan.study.timeline import LiveRun
from trepan.tree.conditions import Value
from trepan.tree.nodes import Node, Tree
from trepan.tree.rules import Path, path_of, rule_for
from trepan.tree.snapshots import Snapshot
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.network.weights import network_for
from trepan_gui.kit.tasks import TaskQueue

if TYPE_CHECKING:
    from trepan.network.results import Verdict


TIME_LIMITS = (2, 10, 30, 120, 600)
"""In seconds."""


@dataclass(frozen=True)
class Claim:
    """What a leaf says, in whichever tree and under whichever number it stands."""

    path: Path
    label: Value

    @staticmethod
    def of(tree: Tree, leaf: Node) -> Claim:
        """Return what this leaf of the tree says: its path and its class."""
        return Claim(path_of(tree, leaf.id), tree.classes[leaf.label])

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # The list of leaves looks each claim up at every change, and a path can be long.
        return hash((self.path, self.label))


@dataclass(frozen=True)
class Attempt:
    """One try, within a time limit, at proving a claim or at narrowing its rule."""

    claim: Claim
    seconds: float
    narrows: bool
    """It looks for a narrower rule, and not for a proof."""
    tree: Tree = field(compare=False)
    leaf_id: int = field(compare=False)

    def could_improve(self, verdict: Verdict | None) -> bool:
        """Return whether it could add to `verdict`, which is None for an untried claim."""
        if verdict is None:
            return True
        if self.narrows:
            return verdict.lacks_narrower and verdict.narrowing_limit < self.seconds
        return verdict.is_undecided and verdict.limit < self.seconds


def longer_than(seconds: float) -> int | None:
    """Return the next time limit above `seconds`, or None after the longest."""
    return next((limit for limit in TIME_LIMITS if limit > seconds), None)


def _run_attempt(
    attempt: Attempt, before: Verdict | None, live: LiveRun, progress: Progress
) -> Verdict:
    """Make the attempt on the worker, and return the verdict with what it has added."""
    progress("Reading the weights", None)
    import pandas as pd

    from trepan.network.proving import prove_leaf
    from trepan.network.results import NarrowerRule, Verdict
    from trepan.network.rule_search import narrowed_rule, narrower_rule

    table, tree, leaf_id, seconds = live.table, attempt.tree, attempt.leaf_id, attempt.seconds
    network = network_for(table, live.model, progress)
    rows = table.frame[live.model.model.columns]
    if attempt.narrows:
        assert before
        started = monotonic()
        found = narrower_rule(
            network,
            tree,
            leaf_id,
            rows=rows.iloc[table.used],
            held_back=live.held_back.rows,
            seconds=seconds,
            progress=progress,
        )
        narrower = NarrowerRule(found, narrowed_rule(tree, leaf_id, found)) if found else None
        ran_out = monotonic() - started >= seconds
        leaf = tree.nodes[leaf_id]
        return replace(
            before,
            narrower=narrower,
            narrowing_limit=seconds if ran_out else math.inf,
            has_own_rows=leaf.real_counts[leaf.label] > 0,
        )
    if table.second:
        rows = pd.concat([rows, live.held_back.rows], ignore_index=True)
    proof = prove_leaf(
        network,
        tree,
        leaf_id,
        predict=live.model.model.predict,
        rows=rows,
        seconds=seconds,
        seed=FIXED_SEED,
        progress=progress,
    )
    verdict = Verdict(rule_for(tree, leaf_id), attempt.claim.label, proof, seconds)
    if before and not verdict.is_proved:
        return replace(before, proof=proof, limit=seconds)
    return verdict


class ProofState:
    """The verdicts so far, and the queue of proofs to attempt."""

    def __init__(self, document: Document) -> None:
        self.seconds: float = TIME_LIMITS[1]
        """Allowed to each proof, and to each search for a narrower rule."""
        self.verdicts: dict[Claim, Verdict] = {}
        self.queue: TaskQueue[Attempt, Verdict] = TaskQueue(document, self._work_for, self._take)
        self._document = document
        self._live: LiveRun | None = None
        self._start: Snapshot | None = None
        """It stands for the run."""
        self._root: Node | None = None
        self._claims: dict[int, Claim] = {}
        self._done = 0
        """How many attempts have ended since there was none to make."""
        document.work_changed.connect(self._follow)

    # What there is

    @property
    def obstacle(self) -> str:
        """Why no leaf of this tree can be proved, if none can."""
        if not self._document.timeline:
            return "Waits for a tree: press Grow."
        if self._document.timeline.run.provenance.quantity:
            return "Waits for a tree of classes: a leaf's mean cannot be proved."
        if not self._live:
            return "Waits for the project's model and table."
        return self._live.model.unreadable

    @property
    def is_of_other_inputs(self) -> bool:
        """Whether the model or the table has changed since the tree was grown."""
        return bool(self._live) and self._document.inputs_changed

    @property
    def source(self) -> str:
        """The caption that names the model and the table of the proofs."""
        assert self._live
        return f"{self._live.model.name} on {self._live.table.name}."

    def waits(self) -> str:
        """Return why no proof can start now, or "" if one can."""
        return self.obstacle or self._document.waits_for(Command.STEER)

    def claim_of(self, tree: Tree, leaf: Node) -> Claim:
        """Return `Claim.of(tree, leaf)`, remembered while the tree stays the same."""
        if tree.root is not self._root:
            self._root, self._claims = tree.root, {}
        if leaf.id not in self._claims:
            self._claims[leaf.id] = Claim.of(tree, leaf)
        return self._claims[leaf.id]

    def attempts_at(self, claim: Claim) -> list[Attempt]:
        """Return the attempts at this claim that are running or waiting."""
        return [attempt for attempt in self.queue.tasks if attempt.claim == claim]

    def attempts_for(self, tree: Tree, leaves: list[Node], seconds: float) -> list[Attempt]:
        """Return the attempts that could add to what is known, with the quick proofs first."""
        attempts = (
            Attempt(self.claim_of(tree, leaf), seconds, narrows, tree, leaf.id)
            for narrows in (False, True)
            for leaf in leaves
        )
        return [each for each in attempts if each.could_improve(self.verdicts.get(each.claim))]

    # What the user does

    def set_time_limit(self, seconds: float) -> None:
        """Set the seconds allowed to each later attempt."""
        self.seconds = seconds
        self._document.announce()

    def prove(self, leaves: list[Node], seconds: float, *, only_narrow: bool = False) -> None:
        """Queue attempts at these leaves of the tree shown, before any that are waiting."""
        shown = self._document.shown
        if self.waits() or not shown:
            return
        first = self.attempts_for(shown.snapshot.tree, leaves, seconds)
        first = [attempt for attempt in first if attempt.narrows or not only_narrow]
        claims = {attempt.claim for attempt in first}
        waiting = self.queue.tasks if self.queue.busy else []
        self._done *= bool(waiting)
        self.queue.start([*first, *(each for each in waiting if each.claim not in claims)])

    # The work

    def _follow(self) -> None:
        timeline, before = self._document.timeline, self._live
        self._live = live = timeline.run.live if timeline else None
        start = timeline.steps[0].snapshot if timeline else None
        same = live and before and live.table is before.table
        if not (same and live and before and live.model.oracle is before.model.oracle):
            self.verdicts = {}
            self.queue.drop_all()
        elif start is not self._start:
            self.queue.drop_all()
        self._start = start
        self.queue.follow()

    def _work_for(self, attempt: Attempt) -> Callable[[Progress], Verdict]:
        assert self._live
        tasks, verdict = self.queue.tasks, self.verdicts.get(attempt.claim)
        doing = "Looking for a narrower rule" if attempt.narrows else "Proving a leaf"
        if more := sum(each.narrows == attempt.narrows for each in tasks) - 1:
            doing += f", with {more:,} more to go"
        work = partial(_run_attempt, attempt, verdict, self._live)
        return partial(_as_one_of, work, doing, self._done, self._done + len(tasks))

    def _take(self, attempt: Attempt, verdict: Verdict) -> None:
        self.verdicts[attempt.claim] = verdict
        before = self.queue.tasks
        self.queue.tasks = [
            each for each in before if each.claim != attempt.claim or each.could_improve(verdict)
        ]
        self._done += 1 + len(before) - len(self.queue.tasks)


def _as_one_of(
    work: Callable[[Progress], Verdict], doing: str, done: int, total: int, progress: Progress
) -> Verdict:
    return work(lambda _, share: progress(doing, (done + (share or 0)) / total))
