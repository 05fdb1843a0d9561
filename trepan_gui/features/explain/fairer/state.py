"""The fairer networks: their training, and the one that the user has picked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from trepan.progress import Progress
from trepan.study.inputs import Inputs
from trepan_gui.document.document import Document
from trepan_gui.document.second_model import SECOND_PAGE
from trepan_gui.features.explain.fairer import FAIRER_PAGE
from trepan_gui.features.explain.state import ExplainState
from trepan_gui.kit.tasks import TaskQueue

if TYPE_CHECKING:
    from trepan.study.fairness import FairerNetworks, ScoredModel


class Training(NamedTuple):
    """What one press of Train asks for."""

    inputs: Inputs
    protected: tuple[str, ...]
    method: str

    def run(self, progress: Progress) -> FairerNetworks:
        """Train and measure the networks, on the worker."""
        progress("Preparing the rows", None)
        from trepan.study.fairness import fairer_networks

        return fairer_networks(*self, progress)


class FairerState:
    """Keeps the networks while they are about the open model, or until one has replaced it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.method = "uniformity"
        self.also_protected: str | None = None
        self.found: FairerNetworks | None = None
        self.chosen: ScoredModel | None = None
        self._trained: Training | None = None
        self.queue = TaskQueue(document, lambda training: training.run, self._take)
        document.changed.connect(self._follow)

    @property
    def _groups(self) -> ExplainState:
        return self._document.state(ExplainState)

    @property
    def protected(self) -> tuple[str, ...]:
        """The column of the Groups page, and any second one."""
        first = self._groups.selection.grouped_by
        both = (
            name for name in (first, self.also_protected) if name in self._document.inputs.columns
        )
        return () if first is None else tuple(dict.fromkeys(map(str, both)))

    def train(self) -> None:
        """Turn to the page, and train a network at each strength."""
        self._document.page = FAIRER_PAGE.path
        self.queue.start([Training(self._document.inputs, self.protected, self.method)])

    def explain(self) -> None:
        """Put the chosen network in the model's place. With a second, no tree would be of it."""
        found, model, groups = self.found, self._document.inputs.model, self._groups
        assert found
        assert model
        favourable = found.own_word(groups.favourable, model)
        self._document.remove_second()
        self._document.take_up(self._inputs_with_chosen())
        # The network answers in the label's words, which the model may not have done.
        groups.ask(favourable=next((n for n, o in found.words.items() if o == favourable), None))
        self._document.turn_to_tree()

    def compare(self) -> None:
        """Make the chosen network the second model."""
        self._document.remove_second()
        self._document.second.take_up(self._inputs_with_chosen())
        self._document.turn_to(SECOND_PAGE)

    def _inputs_with_chosen(self) -> Inputs:
        assert self.found
        assert self.chosen
        return Inputs(self.found.table, self.found.label, self.chosen.network)

    def _take(self, training: Training, found: FairerNetworks) -> None:
        from trepan.study.fairness import STRENGTHS

        # The usual strength, since held-back rows choose nothing unasked.
        self._trained, self.found, self.chosen = training, found, found.networks[STRENGTHS.index(1)]

    def _follow(self) -> None:
        now = self._document.inputs

        def fits(training: Training) -> bool:
            then = training.inputs
            own = [each.network for each in self.found.networks] if self.found else []
            is_known = any(now.model and m and now.model.answers_as(m) for m in (then.model, *own))
            return is_known and now.table is then.table and now.label == then.label

        if self._trained and not fits(self._trained):
            self._trained = self.found = self.chosen = None
        if not all(map(fits, self.queue.tasks)):
            self.queue.drop_all()
        self.queue.follow()
