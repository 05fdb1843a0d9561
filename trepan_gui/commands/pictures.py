"""Saving and copying pictures of the tree."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from trepan_gui.actions import Actions, Section
from trepan_gui.look.appearance import Appearance
from trepan_gui.preferences import PNG_SCALES
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.steps.exports import PICTURES


class PictureCommands(QObject):
    def __init__(
        self, session: Session, actions: Actions, appearance: Appearance, window: QWidget
    ) -> None:
        super().__init__(window)
        self._session, places = session, (Section.PICTURES, Section.TOOL_BAR)
        self.copy = actions.add(
            *("&Copy image", session.copy_picture, "Ctrl+Shift+C", Command.LOOK),
            icon="copy",
            purpose="Copy the tree with its legend and headline, to paste into a slide",
            sections=places,
        )
        save = partial(
            actions.dialogs.ask_to_save,
            "Save the tree as a picture",
            "tree",
            PICTURES,
            session.save,
        )
        self.save_image = actions.add(
            *("Save &image…", save, "Ctrl+P", Command.SAVE),
            icon="save",
            purpose="Save the tree as PNG, SVG or PDF",
            sections=places,
        )
        self.png_scales = actions.one_of(
            (f"&{scale}×", scale == session.preferences.png_scale, partial(self._choose, scale))
            for scale in PNG_SCALES
        )
        menu = QMenu("&PNG scale", window)
        menu.addActions(self.png_scales)
        actions.sections[Section.PICTURES].append(menu.menuAction())

    def _choose(self, scale: int) -> None:
        self._session.preferences.png_scale = scale
