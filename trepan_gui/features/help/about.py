"""The versions and the licences of Trepan and of what it stands on."""

import platform
import re
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path

from PySide6.QtCore import QModelIndex, qVersion
from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QWidget

from trepan.installation import RESOURCES, VERSION
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.controls import button
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, row
from trepan_gui.kit.theme import APART, NEAR

_LONGEST_NAME = 80


@dataclass(frozen=True)
class Library:
    """An installed package, with its version and licence."""

    distribution: Distribution
    name: str
    version: str
    licence: str

    def licence_text(self) -> str:
        """Return the text of the licence files that the package holds, or ""."""
        files = [
            Path(file.locate())
            for file in self.distribution.files or ()
            if re.match("licen[cs]e|copying", file.name, re.IGNORECASE) and file.suffix != ".py"
        ]
        texts = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
        return "\n\n".join(texts)


def _installed_libraries() -> list[Library]:
    """Return Trepan first, then all that it needs, directly or not."""
    found: dict[str, Library] = {}
    waiting = ["trepan-gui"]
    while waiting:
        # A requirement for another system is simply not installed.
        for each in distributions(name=waiting.pop()):
            about = each.metadata
            if about["Name"] not in found:
                found[about["Name"]] = Library(
                    each, about["Name"], about["Version"], _licence(each)
                )
                needs = (line for line in each.requires or () if "extra" not in line)
                waiting += (re.split(r"[^\w.-]", line)[0] for line in needs)
    return sorted(found.values(), key=lambda each: (each.name != "trepan-gui", each.name.lower()))


def _licence(distribution: Distribution) -> str:
    """Older packages put a whole licence where its name belongs, or name it in a classifier."""
    about = distribution.metadata
    named = str(next(iter(about.get_all("License-Expression") or about.get_all("License", [])), ""))
    listed = (
        c.split(" :: ")[-1] for c in about.get_all("Classifier", []) if c.startswith("License")
    )
    return named if 0 < len(named) < _LONGEST_NAME else ", ".join(listed)


_CREDIT = (
    "It implements TREPAN, by Mark Craven and Jude Shavlik (1995), and is free software under the "
    "MIT licence. It uses Qt under the GNU Lesser General Public License, version 3."
)


class AboutDialog(Dialog):
    """Lists Trepan and its libraries, and shows the chosen one's licence."""

    def __init__(self, appearance: Appearance, window: QWidget) -> None:
        super().__init__("About Trepan", window)
        self._libraries = _installed_libraries()
        self._rows = [(each.name, each.version, each.licence) for each in self._libraries]
        self._system = f"Python {platform.python_version()}, Qt {qVersion()}, {platform.system()}"
        logo = QLabel()
        logo.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(56, 56))
        title = column(Label(f"Trepan {VERSION}", "title"), Label(self._system, "muted"), gap=0)

        self.list = Grid("Libraries", appearance)
        self.list.fill(
            ("Library", "Version", "Licence"), len(self._rows), lambda r, c: Cell(self._rows[r][c])
        )
        self.list.fit_columns()
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("The chosen library's licence")
        self.list.selectionModel().currentRowChanged.connect(self._show_licence)
        self.list.selectRow(0)
        self.copy = button("Copy the versions", self._copy)
        layout = column(
            row(logo, title, STRETCH, gap=APART),
            Paragraph(_CREDIT),
            (self.list, 3),
            (self.text, 2),
            row(self.copy, STRETCH, button("Close", self.close, "primary")),
            gap=NEAR + 4,
            margins=(APART, APART),
        )
        self.setLayout(layout)
        self.resize(680, 620)

    def _show_licence(self, index: QModelIndex) -> None:
        library = self._libraries[index.row()]
        absent = (
            f"{library.name} is under {library.licence}. Its package holds no copy of the text."
        )
        self.text.setPlainText(library.licence_text() or absent)

    def _copy(self) -> None:
        lines = [self._system, *(f"{name} {version}" for name, version, _ in self._rows)]
        QGuiApplication.clipboard().setText("\n".join(lines))
        self.copy.setText("Copied")
