"""The Bayesian network page: the graph, values to fix in it, and arrows to edit."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem

from trepan.charts import MOST_NODES
from trepan.errors import TrepanError
from trepan.study.dependencies import ANSWER, Dependencies, dependencies, usable_columns
from trepan.study.presentation import GraphChoices
from trepan.wording import listed
from trepan_gui.document.actions import Actions
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.dependencies import GRAPH_PAGE
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.graph_view import Spot
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, keep_scroll_room, row, scrolling
from trepan_gui.kit.status import QueryStatus

_QUESTION = "How do the columns depend on each other?"
_EDITS = {
    "Add": "Draw this arrow, or turn it this way, and keep the others",
    "Remove": "Take this arrow away, and keep the others",
    "Forbid": "Learn the arrows again, without this one",
}
_KEYS = Qt.Key
_MOVES = {
    _KEYS.Key_Left: (-1, 0),
    _KEYS.Key_Right: (1, 0),
    _KEYS.Key_Up: (0, -1),
    _KEYS.Key_Down: (0, 1),
}


class GraphPage(PageWidget):
    """Draws the network. A click on a value fixes it, and one on an arrow chooses it."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._query: PageQuery[Dependencies] = PageQuery(document, GRAPH_PAGE)
        self._fixed: dict[str, int] = {}
        self._arrow: list[str | None] = [None, None]
        self._inputs: object = None
        self.status = QueryStatus(self._query, "The learning was cancelled.")
        self.refusal = Paragraph(role="error")
        self.card = ChartCard(document, appearance, self._query.try_again)
        self.card.view.picked.connect(self._pick)
        self.card.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.card.view.installEventFilter(self)
        self.has_answer = QCheckBox(ANSWER)
        self.has_answer.clicked.connect(lambda on: self._choose(has_answer=on, arrows=None))
        self.protected = Picker("The column whose paths are marked", self._protect, 150)
        self._paths = frame(row(Label("Paths from", "muted"), self.protected))
        self.columns = button("Columns…", lambda: ColumnsDialog(self, document).open())
        self.free = button("Let go of all values", partial(self._fix, {}), "link")
        self.ends = [
            Picker(f"Where the arrow {verb}", partial(self._choose_end, at), 150)
            for at, verb in enumerate(("starts", "ends"))
        ]
        self.edits = {how: button(how, partial(self._edit, how)) for how in _EDITS}
        self.forget = button("Take back my edits", self._forget_edits, "link")
        first = row(self.columns, self.has_answer, self._paths, STRETCH, self.free)
        arrow = Label("Arrow", "muted"), self.ends[0], Label("→"), self.ends[1]
        second = row(*arrow, *self.edits.values(), STRETCH, self.forget)
        area = scrolling(self.card)
        keep_scroll_room(area)
        self.set_body(column(first, second, self.status, self.refusal, (area, 1)))
        self.refusal.hide()

    @property
    def choices(self) -> GraphChoices:
        """The user's columns and arrows, which the project keeps."""
        return self._document.presenter.presentation.graph

    @property
    def found(self) -> Dependencies | None:
        """The network, once it is fitted."""
        return self._query.answer

    def let_go(self) -> None:
        question = inputs, _ = self._document.inputs, self.choices
        self._query.follow(question, partial(dependencies, *question) if inputs.table else None)
        # A fixed value is a position among a node's states, which other rows may change.
        if (rows := (inputs, self.choices.has_answer)) != self._inputs:
            self._inputs, self._fixed = rows, {}

    def refresh(self) -> None:
        document, found, choices = self._document, self.found, self.choices
        names = document.names
        self.status.refresh("" if found else "Learning the network…")
        self.has_answer.setVisible(bool(document.inputs.model))
        self.has_answer.setChecked(choices.has_answer)
        self._paths.setVisible(bool(document.inputs.model) and choices.has_answer)
        usable = [(names.of_column(name), name) for name in usable_columns(document.inputs)]
        self.protected.offer([("No column", None), *usable], choices.protected)
        nodes = found.columns if found else []
        for picker, end in zip(self.ends, self._arrow, strict=True):
            picker.offer([(names.of_column(name), name) for name in nodes], end)
        arrow = tuple(self._arrow)
        is_drawn = bool(found and arrow in found.network.edges_)
        waits = "" if len(set(arrow) & set(nodes)) == 2 else "Waits for two columns, or a click."
        lacks = {"Add": "It is there." * is_drawn, "Remove": "It is not there." * (not is_drawn)}
        for how, each in self.edits.items():
            enable(each, waits or lacks.get(how, ""), _EDITS[how])
        self.forget.setVisible(choices != replace(choices, arrows=None, added=(), forbidden=()))
        self.card.setVisible(bool(found))
        self.set_head(_QUESTION, "")
        self._fix({name: at for name, at in self._fixed.items() if name in nodes or not found})

    def _fix(self, fixed: dict[str, int]) -> None:
        """Show the graph with these values fixed. Where that cannot be, it stays as it was."""
        if not (found := self.found):
            return
        names = self._document.names
        try:
            chart = found.chart(fixed, names)
        except TrepanError as error:
            # After an edit, even the values that were fixed before can be impossible.
            self._fix({} if fixed == self._fixed else self._fixed)
            self.refusal.say(names.in_sentence(str(error)))
            return
        self._fixed = fixed
        self.refusal.say("")
        self.free.setVisible(bool(fixed))
        self.set_head(_QUESTION, chart.title, "Click a value to fix it, and again to let it go.")
        forbidden = (each for each in self.choices.forbidden if set(each) <= set(found.columns))
        barred = listed(" → ".join(map(names.of_column, each)) for each in forbidden)
        self.card.show_chart(chart, chart.source + (barred and f" Forbidden: {barred}."))
        self.card.title.setText("The network")
        drawn: list[object] = [list(each) for each in found.network.edges_]
        self.card.view.chosen = drawn.index(self._arrow) if self._arrow in drawn else None

    def _pick(self, item: Spot | int) -> None:
        assert self.found
        if isinstance(item, tuple):
            name, state = self.found.columns[item[0]], item[1]
            others = {each: at for each, at in self._fixed.items() if each != name}
            self._fix(others if self._fixed.get(name) == state else others | {name: state})
        else:
            self._arrow = list(self.found.network.edges_[item])
            self.refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrow keys go from value to value, and Space fixes one."""
        view = self.card.view
        if not (event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent)):
            return False
        key, graph = _KEYS(event.key()), view.chart.graph
        if not graph or key not in (*_MOVES, _KEYS.Key_Space):
            return False
        node, bar = view.chosen if isinstance(view.chosen, tuple) else (0, 0)
        right, down = _MOVES.get(key, (0, 0))
        node = (node + right) % len(graph.nodes)
        spot = node, (bar + down) % len(graph.nodes[node].bars)
        if key == _KEYS.Key_Space:
            self._pick(spot)
        view.chosen = spot
        view.update()
        return True

    def _choose(self, **changes: Any) -> None:
        self._document.presenter.present(graph=replace(self.choices, **changes))

    def _protect(self, name: str | None) -> None:
        self._choose(protected=name, arrows=None)

    def choose_columns(self, names: tuple[str, ...]) -> None:
        """Learn the network on these columns."""
        self._choose(columns=names, arrows=None)

    def _forget_edits(self) -> None:
        self._choose(arrows=None, added=(), forbidden=())

    def _choose_end(self, at: int, name: str) -> None:
        self._arrow[at] = name
        self.refresh()

    def _edit(self, how: str) -> None:
        assert self.found
        try:
            self._document.presenter.present(graph=self.found.edited(how, *map(str, self._arrow)))
        except TrepanError as error:
            self.refusal.say(self._document.names.in_sentence(str(error)))


class ColumnsDialog(Dialog):
    """Lets the user tick the columns of the graph."""

    def __init__(self, page: GraphPage, document: Document) -> None:
        super().__init__("Columns of the graph", page)
        self._names = usable_columns(document.inputs)
        self.list = QListWidget()
        self.list.setAccessibleName("Columns")
        shown = page.found.columns if page.found else page.choices.columns or ()
        for name in self._names:
            item = QListWidgetItem(document.names.of_column(name), self.list)
            item.setCheckState(Qt.CheckState.Checked if name in shown else Qt.CheckState.Unchecked)
        self.accepted.connect(lambda: page.choose_columns(self._ticked()))
        hint = f"About ten can be read on a slide, and the limit is {MOST_NODES}."
        self.set_body(
            Paragraph(hint, "muted"), self.list, accept=button("Learn", self.accept, "primary")
        )

    def _ticked(self) -> tuple[str, ...]:
        states = (self.list.item(at).checkState() for at in range(self.list.count()))
        return tuple(
            n for n, s in zip(self._names, states, strict=True) if s == Qt.CheckState.Checked
        )
