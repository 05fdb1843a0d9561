"""The search for valid rules of a class. It is about the model and table that are open."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from trepan.progress import Progress
from trepan.study.inputs import Inputs
from trepan.tree.conditions import Value
from trepan_gui.document.commands import NO_MODEL, Command
from trepan_gui.document.document import Document
from trepan_gui.features.network.weights import network_for
from trepan_gui.kit.tasks import TaskQueue

if TYPE_CHECKING:
    from trepan.network.results import RuleSearch, SearchLimits


class SearchRequest(NamedTuple):
    """The class to search rules for, and the limits of the search."""

    label: Value
    limits: SearchLimits


def _search(inputs: Inputs, request: SearchRequest, progress: Progress) -> RuleSearch:
    progress("Reading the weights", None)
    from trepan.network.rule_search import valid_rules

    table, model = inputs.table, inputs.model
    assert table
    assert model
    columns = model.model.columns
    return valid_rules(
        network_for(table, model, progress),
        request.label,
        rows=table.frame[columns].iloc[table.used],
        held_back=table.held_back_rows()[columns],
        limits=request.limits,
        progress=progress,
    )


class RuleSearchState:
    """The class and limits that the user has chosen, and the rules found for each class."""

    def __init__(self, document: Document) -> None:
        self.inputs = Inputs()
        """Those that `found` is about."""
        self.found: dict[Value, tuple[SearchLimits, RuleSearch]] = {}
        """The latest search for each class."""
        self.queue: TaskQueue[SearchRequest, RuleSearch] = TaskQueue(
            document, lambda request: partial(_search, self.inputs, request), self._take
        )
        self._document = document
        self._label: Value | None = None
        self._limits: SearchLimits | None = None
        document.work_changed.connect(self._follow)

    @property
    def label(self) -> Value:
        """The class to find rules for: the user's choice, or else the model's usual one."""
        assert self.inputs.model
        if self._label is None or self._label not in self.inputs.model.classes:
            return self.inputs.model.usual_class
        return self._label

    @property
    def limits(self) -> SearchLimits:
        """The limits of the next search."""
        from trepan.network.results import SearchLimits

        return self._limits or SearchLimits()

    def waits(self) -> str:
        """Return why no search can start now, or "" if one can."""
        if not self.inputs.model:
            return NO_MODEL
        return self.inputs.model.unreadable or self._document.waits_for(Command.ANALYSE)

    def choose(self, label: Value) -> None:
        """Set the class to find rules for, and drop the last search's error."""
        self._label = label
        if self.queue.problem:
            self.queue.drop_all()
        self._document.announce()

    def limit(self, field: str, value: Any) -> None:
        """Set one field of the `SearchLimits`."""
        self._limits = replace(self.limits, **{field: value})
        self._document.announce()

    def start(self) -> None:
        """Search on the worker, with the chosen class and limits."""
        if not self.waits():
            self.queue.start([SearchRequest(self.label, self.limits)])

    def _follow(self) -> None:
        inputs, before = self._document.inputs, self.inputs
        now, then = (each.model and each.model.oracle for each in (inputs, before))
        if not (inputs.model and inputs.table is before.table and now is then):
            self.inputs = inputs
            self.found = {}
            self.queue.drop_all()
        self.queue.follow()

    def _take(self, request: SearchRequest, found: RuleSearch) -> None:
        self.found[request.label] = (request.limits, found)
