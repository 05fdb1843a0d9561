"""The Fairer network page: accuracy against the groups' ratio, and the way on from a point."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt

from trepan.readable.results import REMEDIES
from trepan.study.fairness import ONE_MEANING, ScoredModel
from trepan.tree.conditions import Value
from trepan_gui.document.actions import Actions
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.explain.fairer.state import FairerState
from trepan_gui.features.explain.state import ExplainState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import Label, plain_tip
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, frame, row, scrolling
from trepan_gui.kit.status import QueueStatus

_QUESTION = "Can a network treat the groups alike?"
_ABOUT = (
    "It learns from the label and the model's other columns, and is trained at several strengths "
    f"to score the groups alike. {ONE_MEANING}"
)
_REMEDIES = (
    "Uniformity pulls each group's scores towards everyone's.\n"
    "Adversary trains against a second network that guesses the group from the score."
)


class FairerPage(PageWidget):
    """Trains the networks, shows what each costs, and hands the chosen one on."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = state = document.state(FairerState)
        self._groups = groups = document.state(ExplainState)
        self._dialogs = actions.dialogs
        self._favourable: Value = ""
        self.column = Picker("The protected column", lambda name: groups.ask(grouped_by=name), 130)
        self.also = Picker("A second protected column", self._setter("also_protected"), 130)
        self.method = Picker("The remedy", self._setter("method"), 110)
        self.method.setToolTip(plain_tip(_REMEDIES))
        self.favourable = Picker("The favourable answer", lambda c: groups.ask(favourable=c), 130)
        for picker in (self.column, self.favourable):
            picker.setPlaceholderText("Choose it")
        self.train = button("Train", state.train, "primary")
        self.status = QueueStatus(state.queue, state.queue.cancel_all, self.train)
        self.chosen = Picker("The network", self._setter("chosen"), 150)
        self.explain = button("Explain it", state.explain)
        self.compare = button("See who is treated otherwise", state.compare)
        self.save = button("Save it…", self._ask_to_save)
        self.cards = [ChartCard(document, appearance, state.train) for _ in range(4)]
        view = self.cards[0].view
        view.has_handle = True
        view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view.mark_dragged.connect(self._drag)
        view.mark_stepped.connect(self._step)
        controls = row(
            *(Label("Protect", "muted"), self.column, Label("and", "muted"), self.also),
            *(self.method, self.train, STRETCH, Label("Favourable", "muted"), self.favourable),
        )
        ways = row(
            Label("Network", "muted"), self.chosen, self.explain, self.compare, self.save, STRETCH
        )
        cards = scrolling(
            *self.cards[:2], row(*((each, 1) for each in self.cards[2:]), gap=CARD_GAP)
        )
        self._results = frame(column(ways, (cards, 1)))
        self.set_body(column(controls, self.status, (self._results, 1000), STRETCH))

    def refresh(self) -> None:
        document, state, favourable = self._document, self._state, self._groups.favourable
        names, inputs, found, chosen = document.names, document.inputs, state.found, state.chosen
        assert inputs.model
        taken = inputs.label, inputs.answers and inputs.answers.column
        columns = [(names.of_column(name), name) for name in inputs.columns if name not in taken]
        self.column.offer(columns, self._groups.selection.grouped_by)
        self.also.offer([("no other", None), *columns], state.also_protected)
        self.method.offer([(each.capitalize(), each) for each in REMEDIES], state.method)
        self.favourable.offer([(names.of_class(c), c) for c in inputs.model.classes], favourable)
        lack = "" if state.protected else "Waits for the column to protect."
        enable(self.train, document.waits_for(Command.ANALYSE) or lack)
        self.status.refresh("Training the networks…" if state.queue.tasks else "")
        favourable = found.own_word(favourable, inputs.model) if found else None
        self._results.setVisible(favourable is not None)
        if not (found and chosen and favourable is not None):
            wish = "The networks are ready. Choose the favourable answer, to see their ratios."
            self.set_head(_QUESTION, "", wish if found else _ABOUT)
            return
        self._favourable = favourable
        self.set_head(_QUESTION, found.finding(chosen, favourable, names), ONE_MEANING)
        self.chosen.offer([(each.name, each) for each in found.networks], chosen)
        charts = found.charts(chosen, favourable, names)
        hint = "Click a point to pick it. Picking by these rows flatters the network a little."
        for at, card in enumerate(self.cards):
            card.setVisible(at < len(charts))
            if at < len(charts):
                card.show_chart(charts[at], "" if at else f"{hint} {found.source}")
        assert chosen.network
        waits = document.waits_for(Command.ANALYSE)
        waits = waits or "It is the model now." * inputs.model.answers_as(chosen.network)
        replaced = "both models" if inputs.against else inputs.model.name
        enable(self.explain, waits, f"Put it in the place of {replaced}")
        enable(self.compare, waits, "Make it the second model, for a tree of the changes")

    def _setter(self, name: str) -> Callable[[object], None]:
        def choose(value: object) -> None:
            setattr(self._state, name, value)
            self.refresh()

        return choose

    def _drag(self, ratio: float) -> None:
        found = self._state.found
        assert found

        def distance(each: ScoredModel) -> float:
            own = found.ratio(each, self._favourable)
            return abs(own.value - ratio) if own else 2

        self._setter("chosen")(min(found.networks, key=distance))

    def _step(self, right: int) -> None:
        assert self._state.found
        networks = self._state.found.networks
        at = networks.index(self._state.chosen) + right
        self._setter("chosen")(networks[min(max(at, 0), len(networks) - 1)])

    def _ask_to_save(self) -> None:
        document, network = self._document, self._state.chosen and self._state.chosen.network
        assert network

        def save(path: Path) -> None:
            document.saving.save_network(path, network, document.study().input_paths)
            document.announce()

        formats = {".joblib": "scikit-learn pipeline"}
        self._dialogs.ask_to_save("Save the network", "fairer-network", formats, save)
