"""Every command of the menus and the tool bar, enabled when it can work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QWidget

from trepan.samples import SAMPLE_TITLES
from trepan_gui.dialogs.asking import Dialogs
from trepan_gui.look.appearance import SCHEMES, Appearance
from trepan_gui.look.icons import icon
from trepan_gui.preferences import PNG_SCALES
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.state.view import View
from trepan_gui.steps.request import Request
from trepan_gui.widgets.plain import plain_tip

_MNEMONICS = {"Polish": "Po&lish"}


@dataclass(frozen=True)
class _About:
    purpose: str
    icon: str
    needs: Command | None


class Actions(QObject):
    def __init__(self, session: Session, appearance: Appearance, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._appearance, self._window = session, appearance, window
        self._about: dict[QAction, _About] = {}
        dialogs = Dialogs(session, appearance, window)
        self._add_inputs(dialogs)
        self._add_saving(dialogs)
        self._add_run()
        self._add_view()
        self._dress()
        session.changed.connect(self._refresh)
        appearance.changed.connect(self._dress)

    def _add_inputs(self, dialogs: Dialogs) -> None:
        session, add = self._session, self._add
        self.open_table = add("Open &table…", dialogs.open_table, "Ctrl+O", icon="open")
        self.open_with_options = add(
            "Open table with &options…", partial(dialogs.open_table, with_options=True)
        )
        self.read_again = add(
            *("&Reading options…", session.read_again, "Ctrl+I", Command.READ_AGAIN),
            icon="options",
            purpose="Change how the file is read: separator, decimal mark, header and more",
        )
        self.hold_back = add(
            *("Open &held-back table…", dialogs.hold_back, "", Command.ADJUST),
            icon="open",
            purpose="Judge the tree on a second table, and learn from all of the first",
        )
        self.read_held_back_again = add(
            *("Change how this file is read", session.read_held_back_again, "", Command.ADJUST),
            icon="options",
        )
        self.remove_held_back = add(
            *("Hold back rows of the first table", partial(session.hold_back, None), ""),
            Command.ADJUST,
            icon="remove",
        )
        self.choose_python = add("Model's P&ython…", dialogs.choose_python)
        self.open_model = add("Open &model…", dialogs.open_model, "Ctrl+Shift+O", icon="open")
        self.remove_model = add("Remove the model", session.remove_model, icon="remove")
        self.samples = [
            add(title, partial(session.open, Request(sample=name)))
            for name, title in SAMPLE_TITLES.items()
        ]

    def _add_saving(self, dialogs: Dialogs) -> None:
        session, add = self._session, self._add
        self.copy = add(
            *("&Copy image", session.copy_picture, "Ctrl+Shift+C", Command.LOOK),
            icon="copy",
            purpose="Copy the tree with its legend and headline, to paste into a slide",
        )
        self.save_image = add(
            *("&Save image…", dialogs.save_image, "Ctrl+S", Command.SAVE),
            icon="save",
            purpose="Save the tree as PNG, SVG or PDF",
        )
        self.export = add("&Export text, code or rows…", dialogs.export, "Ctrl+E", Command.SAVE)
        self.save_model = add("Save mode&l…", dialogs.save_model, "", Command.SAVE_MODEL)
        preferences = session.preferences
        self.png_scales = self._one_of(
            (f"&{scale}×", scale == preferences.png_scale, partial(self._choose_scale, scale))
            for scale in PNG_SCALES
        )
        self.quit = add("&Quit", self._window.close, "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)

    def _add_run(self) -> None:
        session = self._session

        def add(
            name: str, run: Callable[[], None], keys: str, needs: Command, purpose: str
        ) -> QAction:
            return self._add(
                _MNEMONICS.get(name, f"&{name}"),
                run,
                keys,
                needs,
                icon=name.lower(),
                purpose=purpose,
            )

        self.grow = add("Grow", session.grow, "Ctrl+G", Command.GROW, "Grow the tree to its end")
        self.step = add("Step", session.step, "Ctrl+T", Command.GROW, "Split one more leaf")
        self.pause = add("Pause", session.pause, "Ctrl+.", Command.PAUSE, "Stop, and lose nothing")
        self.polish = add(
            *("Polish", session.polish, "Ctrl+L", Command.POLISH),
            "Rework the tree shown into a more faithful one that is no larger",
        )
        self.restart = add(
            *("Restart", session.restart, "Ctrl+R", Command.RESTART),
            "Go back to one leaf, with the present settings",
        )

    def _add_view(self) -> None:
        add, appearance, move = self._add, self._appearance, self._session.show_neighbour
        self.zoom_in = add("Zoom &in", None, "Ctrl++; Ctrl+=", Command.LOOK, icon="zoom_in")
        self.zoom_out = add("Zoom &out", None, "Ctrl+-", Command.LOOK, icon="zoom_out")
        self.fit = add("&Fit the tree", None, "Ctrl+0", Command.LOOK, icon="fit")
        self.earlier = add("&Earlier tree", partial(move, -1), "Ctrl+[", Command.LOOK)
        self.later = add("&Later tree", partial(move, 1), "Ctrl+]", Command.LOOK)
        self.views = {
            view: add(view.value, partial(self._session.turn_to, view), f"Ctrl+{place}")
            for place, view in enumerate(View, 1)
        }
        self.cancel = add("&Cancel", self._session.cancel, "Esc", Command.CANCEL)
        self.schemes = self._one_of(
            (f"&{scheme}", scheme == appearance.scheme, partial(appearance.choose, scheme))
            for scheme in SCHEMES
        )

    def _add(
        self,
        text: str,
        run: Callable[[], object] | None,
        keys: str = "",
        needs: Command | None = None,
        *,
        icon: str = "",
        purpose: str = "",
    ) -> QAction:
        """Without `run`, the page that the action is for connects to it."""
        action = QAction(text, self)
        action.setIconText(text.replace("&", ""))
        action.setIconVisibleInMenu(False)
        if keys:
            action.setShortcuts(QKeySequence.listFromString(keys))
        if run:
            action.triggered.connect(lambda: run())
        self._about[action] = _About(purpose or action.iconText().rstrip("…"), icon, needs)
        return action

    def _one_of(self, options: Iterable[tuple[str, bool, Callable[[], None]]]) -> list[QAction]:
        group = QActionGroup(self)
        for text, chosen, run in options:
            action = group.addAction(self._add(text, run))
            action.setCheckable(True)
            action.setChecked(chosen)
        return group.actions()

    def _choose_scale(self, scale: int) -> None:
        self._session.preferences.png_scale = scale

    def _dress(self) -> None:
        theme = self._appearance.theme
        for action, about in self._about.items():
            if about.icon:
                colour = theme.on_accent if action is self.grow else theme.text
                action.setIcon(icon(about.icon, colour, theme.disabled))

    def _refresh(self) -> None:
        for view, action in self.views.items():
            action.setVisible(self._session.offers(view))
        for action, about in self._about.items():
            waits = self._session.waits_for(about.needs) if about.needs else ""
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setEnabled(not waits)
            action.setToolTip(plain_tip(waits or about.purpose + (f" ({keys})" if keys else "")))
