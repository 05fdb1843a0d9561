"""The tree's canvas with its legend, and the controls that zoom, fold and search it."""

import weakref
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QActionGroup, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from trepan.study.timeline import Run
from trepan.wording import counted
from trepan_gui.canvas.legend import LEGEND_HEIGHT, LegendStrip
from trepan_gui.canvas.scene import TreeScene
from trepan_gui.canvas.view import TreeView
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button, tool_button
from trepan_gui.kit.labels import ElidedLabel, Label
from trepan_gui.kit.layouts import column, frame, row
from trepan_gui.kit.theme import APART, LIGHT, NEAR, TIGHT

_MOST_LEVELS_OFFERED = 20


class FoldCommands(QObject):
    """The commands that fold subtrees and limit the depth."""

    def __init__(self, document: Document, actions: Actions, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.fold = actions.add(
            *("Fol&d", self._toggle_selected, "", self._fold_waits),
            purpose="Fold or unfold all that is below this node (Space, in the tree)",
            sections=(Section.FINDING,),
        )
        self.unfold_all = actions.add(
            *("&Unfold all", document.presenter.unfold_all, "", self._unfold_waits),
            sections=(Section.FINDING,),
        )
        self.levels = actions.add(
            *("Levels", self._pop_up, "", Command.LOOK),
            icon="levels",
            purpose="Show only the first levels of tests, and fold the rest",
        )
        self.button = tool_button(self.levels)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.menu = QMenu("Le&vels", parent, toolTipsVisible=True)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._depths = QActionGroup(self)
        self._fill_menu()
        actions.sections[Section.FINDING].append(self.menu.menuAction())
        document.changed.connect(self._refresh)

    def toggle(self, node_id: int) -> None:
        """Fold a test, or unfold it."""
        if (result := self._document.result) and result.tree.nodes[node_id].split:
            self._document.presenter.fold(node_id, folded=node_id not in result.folded)

    def _toggle_selected(self) -> None:
        if node := self._document.result and self._document.result.selected:
            self.toggle(node.id)

    def _fold_waits(self) -> str:
        node = self._document.result and self._document.result.selected
        return "" if node and node.split else "Waits for a test: click one in the tree."

    def _unfold_waits(self) -> str:
        result = self._document.result
        has_folds = result and (result.folded or result.viewing.depth is not None)
        return "" if has_folds else "Waits for a node that is folded."

    def _pop_up(self) -> None:
        self._fill_menu()
        self.menu.popup(self.button.mapToGlobal(QPoint(0, -self.menu.sizeHint().height())))

    def _fill_menu(self) -> None:
        result, chosen = self._document.result, self._document.presenter.viewing.depth
        deepest = max(map(len, result.tree.turns.values())) if result else 0
        # One level is on offer even for a smaller tree, which may yet grow.
        depths = {1, *range(1, min(deepest, _MOST_LEVELS_OFFERED + 1)), chosen or 1}
        self.menu.clear()
        for depth in (None, *sorted(depths)):
            limit = partial(self._document.presenter.limit_depth, depth)
            entry = self.menu.addAction(_levels_text(depth), limit)
            entry.setCheckable(True)
            entry.setChecked(depth == chosen)
            self._depths.addAction(entry)
        self.menu.addSeparator()
        self.menu.addAction(self.unfold_all)

    def _refresh(self) -> None:
        result = self._document.result
        folded = result and result.selected and result.selected.id in result.folded
        self.fold.setText("Unfol&d" if folded else "Fol&d")
        self.levels.setIconText(_levels_text(self._document.presenter.viewing.depth))
        self.menu.menuAction().setEnabled(bool(result))


def _levels_text(depth: int | None) -> str:
    return "All levels" if depth is None else counted(depth, "level")


class FindBar(QWidget):
    """The search for a column, which takes the legend's place while it is open."""

    toggled = Signal(bool)

    def __init__(self, document: Document, actions: Actions) -> None:
        super().__init__()
        self._document = document
        menu = (Section.FINDING,)
        self.find_column = actions.add(
            *("Fi&nd a column…", self._open, "Ctrl+F", Command.LOOK),
            icon="find",
            purpose="Find the tests on a column",
            sections=menu,
        )
        self.next = actions.add(
            "Ne&xt match", lambda: self._go(1), "F3", self._waits, icon="down", sections=menu
        )
        self.previous = actions.add(
            "&Previous match",
            lambda: self._go(-1),
            "Shift+F3",
            self._waits,
            icon="up",
            sections=menu,
        )
        self.dismiss = actions.add("Close the search", self._close, icon="remove")
        self.field = QLineEdit(placeholderText="Find a column")
        self.field.setAccessibleName("Column to find")
        self.field.setFixedWidth(150)
        self.field.installEventFilter(self)
        self.field.textEdited.connect(self._search)
        self.count = ElidedLabel(role="muted")
        buttons = map(tool_button, (self.previous, self.next, self.dismiss))
        self.setLayout(row(self.field, 2, *buttons, NEAR, (self.count, 1), gap=0))
        self.hide()

    def show_scene(self, scene: TreeScene) -> None:
        """Show a scene's search, and how many tests it finds."""
        if self.field.text() != scene.search:
            self.field.setText(scene.search)
        if scene.search and self.isHidden():
            self._show(shown=True)
        self.count.setText(_count_text(scene))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        if event.key() not in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return False
        # Accepted as an override too, or Esc here would cancel the work that is running.
        event.accept()
        if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.type() == QEvent.Type.KeyPress:
            self._go(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        return True

    def _matches(self) -> list[int]:
        result = self._document.result
        if not result:
            return []
        return list(TreeScene(result.tree, LIGHT, search=result.viewing.search).matches)

    def _waits(self) -> str:
        return "" if self._matches() else "Waits for a search that finds a column."

    def _open(self) -> None:
        self._document.turn_to_tree()
        self._show(shown=True)
        self.field.setFocus()
        self.field.selectAll()

    def _close(self) -> None:
        self._document.presenter.view(search="")
        self._show(shown=False)

    def _show(self, *, shown: bool) -> None:
        self.toggled.emit(shown)
        self.setVisible(shown)

    def _search(self, text: str) -> None:
        self._document.presenter.view(search=text)

    def _go(self, step: int) -> None:
        """Selects the next match after the selected node, which unfolds what hides it."""
        result, matches = self._document.result, self._matches()
        if not (result and matches):
            return
        order = list(result.tree.nodes)[::step]
        if selected := result.selected:
            # A folded node's own test is not in view yet.
            after = order.index(selected.id) + (selected.id not in result.folded)
            order = order[after:] + order[:after]
        found = next(filter(set(matches).__contains__, order))
        self._document.turn_to_tree()
        self._document.presenter.select(found)
        self._document.presenter.fold(found, folded=False)


def _count_text(scene: TreeScene) -> str:
    matches = list(scene.matches)
    if not matches:
        return "No test uses it" if scene.search.strip() else ""
    ways = [scene.tree.turns[each] for each in matches]
    text = counted(len(matches), "test")
    if scene.selected in ways:
        text = f"{ways.index(scene.selected) + 1} of {text}"
    hidden = scene.hidden_matches.total()
    return f"{text}, {hidden:,} folded" if hidden else text


class CanvasPanel(QWidget):
    """Shows the document's tree on the canvas, over the legend and the tools."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._actions, self._appearance = document, actions, appearance
        self._run: weakref.ref[Run] | None = None
        self._marked: object = None
        self.view = TreeView()
        self.finding = FindBar(document, actions)
        self.folding = FoldCommands(document, actions, self)
        self.legend = LegendStrip(self.view)
        self.menu = QMenu(self, toolTipsVisible=True)
        self._zoom = Label(role="muted")
        self._zoom.setMinimumWidth(self.fontMetrics().horizontalAdvance("100%"))

        self.lit_row = ElidedLabel(role="strong")
        self.unlight = button("Dismiss", lambda: document.presenter.light(None), "link")
        self.unlight.setAccessibleName("Stop lighting this row's path")
        line = row(
            Label("Lit path", "chosen"), (self.lit_row, 1), self.unlight, margins=(NEAR + 2, 2)
        )
        self._lit_line = frame(row(frame(line, "well")))
        self._lit_line.setContentsMargins(APART, 0, APART, TIGHT)
        self._lit_line.hide()

        actions.sections[Section.FINDING].append(actions.show_rows)
        view, add = self.view, partial(actions.add, needs=Command.LOOK, sections=[Section.ZOOM])
        self.zoom_in = add("Zoom &in", view.zoom_in, "Ctrl++; Ctrl+=", icon="zoom_in")
        self.zoom_out = add("Zoom &out", view.zoom_out, "Ctrl+-", icon="zoom_out")
        self.fit = add("&Fit the tree", view.fit, "Ctrl+0", icon="fit")
        zooms = map(tool_button, (self.zoom_out, self.zoom_in, self.fit))
        find = tool_button(self.finding.find_column)
        tools = row(find, self.folding.button, NEAR, self._zoom, *zooms, gap=0)
        foot = row((self.legend, 1), (self.finding, 1), NEAR, tools, gap=0, margins=(APART, 0))
        foot.addStrut(LEGEND_HEIGHT)
        self.setLayout(column(self._lit_line, (self.view, 1), foot, gap=0))
        self._connect()

    def _connect(self) -> None:
        view = self.view
        view.zoomed.connect(self._show_zoom)
        view.chosen.connect(self._document.presenter.select)
        view.fold_toggled.connect(self.folding.toggle)
        view.menu_wanted.connect(self._open_menu)
        view.escaped.connect(self._let_go)
        self.finding.toggled.connect(self._make_way_for_search)
        self._document.changed.connect(self._refresh)
        self._appearance.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._show(glide=False)

    def _refresh(self) -> None:
        if self.isVisible():
            self._show(glide=True)

    def _show(self, *, glide: bool) -> None:
        result, theme, before = self._document.result, self._appearance.theme, self.view.scene
        if not result:
            return
        marked = result.viewing, theme, result.presentation.rated_class
        if before and before.tree is result.tree and self._marked == marked:
            return
        self._marked, scene = marked, TreeScene.of(result, theme)
        run = result.timeline.run
        afresh, self._run = not self._run or self._run() is not run, weakref.ref(run)
        self.view.show_scene(scene, afresh=afresh, glide=glide)
        self.view.setAccessibleDescription(
            scene.story(result.selected.id) if result.selected else ""
        )
        self.finding.show_scene(scene)
        if scene.lit_row:
            self.lit_row.setText(result.tree.names.in_sentence(scene.lit_row.title))
        elif self.unlight.hasFocus():
            self.view.setFocus()
        self._lit_line.setVisible(bool(scene.lit_row))

    def _show_zoom(self, zoom: float) -> None:
        self._zoom.setText(f"{zoom:.0%}")

    def _let_go(self) -> None:
        """Of one thing at a time."""
        presenter = self._document.presenter
        if presenter.viewing.selected is not None:
            presenter.select(None)
        elif presenter.viewing.lit_row:
            presenter.light(None)
        else:
            self.finding.dismiss.trigger()

    def _make_way_for_search(self, searching: bool) -> None:
        self.legend.setVisible(not searching)
        if not searching:
            self.view.setFocus()

    def _open_menu(self, at: QPoint) -> None:
        actions, folding, result = self._actions, self.folding, self._document.result
        self.menu.clear()
        if result and result.selected:
            self.menu.addActions(
                [actions.split_leaf, actions.split_on, actions.cut_back, actions.unpin]
            )
            self.menu.addSeparator()
            self.menu.addActions([actions.show_rows, folding.fold, folding.unfold_all])
        else:
            self.menu.addActions([self.fit, self.finding.find_column, folding.unfold_all])
        self.menu.popup(at)
