"""The choice of the Python that runs the model."""

import shutil
from pathlib import Path

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from trepan_gui.look.theme import APART, NEAR, TIGHT
from trepan_gui.session import Session
from trepan_gui.steps.host import python_at
from trepan_gui.widgets.boxes import STRETCH, button, column, row
from trepan_gui.widgets.fields import enable
from trepan_gui.widgets.plain import Label, Paragraph

_ABOUT = (
    "A model is sure to answer rightly only under the Python that it was made with. Give that "
    "environment's folder, or its python program. It needs version 3.9 or later, numpy, pandas "
    "and the model's own library, and it does not need Trepan."
)


class PythonDialog(QDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session = session
        self.setWindowTitle("The model's Python")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.path = QLineEdit(str(session.python or ""), placeholderText="such as ~/envs/risk")
        self.path.setAccessibleName("The environment's folder, or its python program")
        self.path.textChanged.connect(self._refresh)
        self.found = Paragraph(role="muted")
        self.browse = button("Browse…", self._browse)
        self.own = button("Use Trepan's own", self._use_own)
        self.use = button("Use this Python", self._use, "primary")
        self.use.setDefault(True)
        enable(self.own, "" if session.python else "Trepan's own Python is in use already.")
        self.setLayout(
            column(
                Label("Run the model under your own Python", "headline"),
                Paragraph(_ABOUT),
                column(row(self.path, self.browse), self.found, gap=TIGHT),
                STRETCH,
                row(self.own, STRETCH, button("Cancel", self.reject), self.use),
                gap=NEAR + TIGHT,
                margins=(APART, APART),
            )
        )
        self._refresh()
        self.resize(560, self.heightForWidth(560))

    def _program(self) -> Path | None:
        # Windows copies a path with quotation marks around it.
        typed = self.path.text().strip().strip('"')
        found = shutil.which(python_at(typed)) if typed else None
        return Path(found).absolute() if found else None

    def _refresh(self) -> None:
        program = self._program()
        absent = "There is no python program there." if self.path.text().strip() else " "
        self.found.setText(f"Runs {program}" if program else absent)
        enable(self.use, "" if program else "Waits for the path of a Python.")

    def _browse(self) -> None:
        dialog = QFileDialog(self, "Choose the environment's folder", str(Path.home()))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # The folder, since a file dialog follows the program's link out of its environment.
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)
        dialog.fileSelected.connect(self.path.setText)
        dialog.open()

    def _use(self) -> None:
        self.accept()
        self._session.choose_python(self._program())

    def _use_own(self) -> None:
        self.accept()
        self._session.choose_python(None)
