"""A self-contained view of any tree, with its legend, zoom buttons and saving."""

import math
from dataclasses import replace

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from trepan.study.presentation import ViewState
from trepan.tree.nodes import Tree
from trepan_gui.canvas.arrangement import SLIDE, Arranger
from trepan_gui.canvas.legend import LegendStrip, legend, legend_notes
from trepan_gui.canvas.pictures import paint_tree
from trepan_gui.canvas.scene import TreeScene
from trepan_gui.canvas.view import TreeView
from trepan_gui.kit.appearance import Appearance, icon
from trepan_gui.kit.chart import ChartPainter
from trepan_gui.kit.controls import tool_button
from trepan_gui.kit.labels import Label
from trepan_gui.kit.layouts import column, row
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import LIGHT, NEAR, WIDE

_LEAST_SAVED_WIDTH, _LONGEST_SAVED_SIDE = 640, 2400
_CLASSES_SAVED = 24
_ZOOM_KEYS = {
    Qt.Key.Key_Plus.value: "zoom_in",
    Qt.Key.Key_Equal.value: "zoom_in",
    Qt.Key.Key_Minus.value: "zoom_out",
    Qt.Key.Key_0.value: "fit",
}


class TreeViewer(QWidget):
    """Shows a tree other than the document's, and keeps its own selection and folds."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance = appearance
        self.tree: Tree | None = None
        self._viewing, self._is_new = ViewState(), False
        self._title = self._caption = self._teacher = ""
        self.view = TreeView()
        self.legend = LegendStrip(self.view)
        self.saving = PlotMenu(self.view, "tree", self._sheet)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.DefaultContextMenu)
        self.menu = QMenu(self)
        self.zooms: dict[str, QAction] = {}
        for name, text, keys in (
            ("zoom_out", "Zoom out", "Ctrl+-"),
            ("zoom_in", "Zoom in", "Ctrl++"),
            ("fit", "Fit the tree", "Ctrl+0"),
        ):
            self.zooms[name] = QAction(text, self, toolTip=f"{text} ({keys}, in the tree)")
            self.zooms[name].triggered.connect(getattr(self.view, name))
        self._zoom = Label(role="muted")
        self._zoom.setMinimumWidth(self.fontMetrics().horizontalAdvance("100%"))
        buttons = map(tool_button, self.zooms.values())
        foot = row((self.legend, 1), NEAR, self._zoom, *buttons, self.saving.button, gap=0)
        self.setLayout(column((self.view, 1), foot, gap=0))
        self.saving.button.setToolTip("Save this tree as PNG, SVG or PDF, or copy it")
        self.saving.button.hide()
        self.view.zoomed.connect(self._show_zoom)
        self.view.chosen.connect(self.select)
        self.view.escaped.connect(lambda: self.select(None))
        self.view.fold_toggled.connect(self.toggle_fold)
        self.view.menu_wanted.connect(self._open_menu)
        appearance.changed.connect(self._follow_theme)
        self._follow_theme()

    def show_tree(
        self, tree: Tree, *, title: str = "", caption: str = "", teacher: str = ""
    ) -> None:
        """Cheap for the tree that it shows already, and new names keep the user's place.

        `title` and `caption` head a saved picture. `teacher` gave the classes that the nodes
        count, as in "The label says:". Without one, it is the tree's own source.
        """
        before, self._title, self._caption = self.tree, title, caption
        is_new = before is None or before.root is not tree.root
        if before and not is_new and (before.names, self._teacher) == (tree.names, teacher):
            return
        if is_new:
            self._viewing, self._is_new = ViewState(), True
        self.tree, self._teacher = tree, teacher
        self.saving.button.show()
        self._draw()

    def select(self, node_id: int | None) -> None:
        """Select a node, or none."""
        way = self.tree.turns[node_id] if self.tree and node_id is not None else None
        self._viewing = replace(self._viewing, selected=way)
        self._draw()

    def toggle_fold(self, node_id: int) -> None:
        """Fold a test, or unfold it."""
        if self.tree and self.tree.nodes[node_id].split:
            way, selected = self.tree.turns[node_id], self._viewing.selected
            if selected and selected[: len(way)] == way:
                selected = way
            self._viewing = ViewState(selected, self._viewing.folded ^ {way})
            self._draw()

    def unfold_all(self) -> None:
        """Show every node."""
        self._viewing = ViewState(self._viewing.selected)
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def event(self, event: QEvent) -> bool:
        # Taken before the window's own shortcuts, which zoom the document's tree.
        pressed = (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if isinstance(event, QKeyEvent) and event.type() in pressed and event.key() in _ZOOM_KEYS:
            if event.type() == QEvent.Type.KeyPress:
                self.zooms[_ZOOM_KEYS[event.key()]].trigger()
            event.accept()
            return True
        return super().event(event)

    def _draw(self) -> None:
        tree, viewing = self.tree, self._viewing
        if not (tree and self.isVisible()):
            return
        theme, folded = self._appearance.theme, viewing.folded_in(tree)
        scene = TreeScene(tree, theme, folded, viewing.selected, teacher=self._teacher)
        afresh, self._is_new = self._is_new, False
        self.view.show_scene(scene, afresh=afresh, glide=not afresh)
        node = None if viewing.selected is None else tree.node_at(viewing.selected)
        self.view.setAccessibleDescription(scene.story(node.id) if node else "")

    def _follow_theme(self) -> None:
        theme = self._appearance.theme
        for name, action in self.zooms.items():
            action.setIcon(icon(name, theme.text, theme.disabled))
        self._draw()

    def _show_zoom(self, zoom: float) -> None:
        self._zoom.setText(f"{zoom:.0%}")

    def _open_menu(self, at: QPoint) -> None:
        way, folded = self._viewing.selected, self._viewing.folded
        self.menu.clear()
        if self.tree and way is not None and (node := self.tree.node_at(way)) and node.split:
            text = "Unfol&d" if way in folded else "Fol&d"
            self.menu.addAction(text, lambda: self.toggle_fold(node.id))
        if folded:
            self.menu.addAction("&Unfold all", self.unfold_all)
        self.menu.addActions([self.zooms["fit"], self.saving.save, self.saving.copy])
        self.menu.popup(at)

    def _sheet(self) -> PlotSheet:
        """As it is folded, but whole whatever the zoom."""
        tree = self.tree
        assert tree
        arrangement = Arranger(tree, LIGHT, self._viewing.folded_in(tree)).to_fit(SLIDE)
        area = arrangement.area
        zoom = min(1, _LONGEST_SAVED_SIDE / max(area.width, area.height))
        width, height = max(area.width * zoom, _LEAST_SAVED_WIDTH), area.height * zoom
        notes = legend_notes(tree, None, sideways=arrangement.style.sideways, teacher=self._teacher)
        key = legend(tree, LIGHT, width, _CLASSES_SAVED, notes)

        def paint(chart: ChartPainter) -> None:
            painter = chart.painter
            key.paint_at(painter, 0, height + WIDE)
            painter.translate(width / 2, 0)
            painter.scale(zoom, zoom)
            painter.translate(-area.centre, -area.top)
            paint_tree(painter, arrangement, LIGHT, zoom)

        size = QSize(math.ceil(width), math.ceil(height + WIDE + key.height))
        return PlotSheet(self._title, self._caption, size=size, paint=paint)
