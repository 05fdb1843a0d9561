"""The commands that change what is loaded, and the dialogs for the document's questions."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDir, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QMenu,
    QMessageBox,
    QWidget,
)

from trepan.samples import SAMPLE_TITLES
from trepan.study.model_host import ModelFiles, python_at
from trepan.study.request import Folder, Request
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import InputDocument
from trepan_gui.document.problems import Place
from trepan_gui.document.trust import ask_for_trust
from trepan_gui.features.inputs.import_dialog import ImportDialog
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Choice, button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, row
from trepan_gui.kit.theme import TIGHT


class FolderDialog(Dialog):
    """Asks which model and table to open, of a folder that holds several."""

    def __init__(self, folder: Folder, take: Callable[[Request], None], window: QWidget) -> None:
        super().__init__("Which files?", window)
        self._folder, self._take = folder, take
        form = QFormLayout()
        self.model = self._choice(form, "Model", folder.models)
        self.table = self._choice(form, "Table", folder.tables)
        self.use = button("Open", self._open, "primary")
        self.use.setDefault(True)
        about = "Choose the table as it was before any scaling or coding, if there is one."
        parts = Paragraph(f"{folder.path.name} holds several", "headline"), Paragraph(about), form
        self.set_body(*parts, STRETCH, accept=self.use)
        self.resize(480, self.heightForWidth(480))

    def _choice(self, form: QFormLayout, title: str, paths: Sequence[Path]) -> Choice:
        choice, root = Choice(title), self._folder.path
        for path in paths:
            choice.addItem(str(path.relative_to(root) if root in path.parents else path.name))
        form.addRow(title, choice)
        form.setRowVisible(choice, bool(paths))
        return choice

    def _open(self) -> None:
        request = self._folder.request(self.model.currentIndex(), self.table.currentIndex())
        self.accept()
        self._take(request)


_ABOUT = (
    "A model is sure to answer rightly only under the Python that it was made with. Give that "
    "environment's folder, or its python program. It needs version 3.8 or later, numpy, pandas "
    "and the model's own library, and it does not need Trepan."
)


class SetUpPythons(QWidget):
    """Lists and removes the Pythons that Trepan has set up. It is hidden while there are none."""

    def __init__(self, document: InputDocument) -> None:
        # It loads pandas, which the first window must not wait for.
        from trepan.models.environments import environments

        super().__init__()
        self._document = document
        self.list = QListWidget()
        self.list.setAccessibleName("Pythons that Trepan has set up")
        self.list.setFixedHeight(96)
        self.list.currentRowChanged.connect(self._refresh)
        self.remove = button("Remove", self._remove)
        self.remove.setAutoDefault(False)
        self._environments = environments()
        self.list.addItems([f"{e.plan.title} · {e.megabytes:,} MB" for e in self._environments])
        self.list.setCurrentRow(0)
        about = Paragraph("Trepan uses these for the models that they suit.", "muted")
        lower = row((about, 1), self.remove)
        self.setLayout(column(Label("Set up by Trepan", "headline"), self.list, lower))
        self._refresh()

    def _refresh(self) -> None:
        if not self._environments:
            self.hide()
            return
        plan = self._environments[self.list.currentRow()].plan
        used = any(host and host.process.set_up == plan for host in self._document.hosts_in_use())
        enable(self.remove, "The open model runs under it. Remove the model first." if used else "")

    def _remove(self) -> None:
        place = self.list.currentRow()
        environment, document = self._environments.pop(place), self._document
        with QSignalBlocker(self.list):
            self.list.takeItem(place)
        self._refresh()
        news = f"The Python with {environment.plan.title} has been removed."
        document.runner().run(Place.SAVING, environment.remove, lambda _: document.told.emit(news))
        document.announce()


class PythonDialog(Dialog):
    """Asks which Python runs the model."""

    def __init__(self, document: InputDocument, window: QWidget) -> None:
        super().__init__("The model's Python", window)
        self._document = document
        self.path = QLineEdit(str(document.python or ""), placeholderText="such as ~/envs/risk")
        self.path.setAccessibleName("The environment's folder, or its python program")
        self.path.textChanged.connect(self._refresh)
        self.found = Paragraph(role="muted")
        self.browse = button("Browse…", self._browse)
        self.own = button("Use Trepan's own", self._use_own)
        self.use = button("Use this Python", self._use, "primary")
        self.use.setDefault(True)
        enable(self.own, "" if document.python else "Trepan chooses the Python already.")
        self.set_up = SetUpPythons(document)
        headline = Label("Run the model under your own Python", "headline")
        path = column(row(self.path, self.browse), self.found, gap=TIGHT)
        parts = headline, Paragraph(_ABOUT), path, self.set_up, STRETCH
        self.set_body(*parts, accept=self.use, aside=self.own)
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
        self._document.choose_python(self._program())

    def _use_own(self) -> None:
        self.accept()
        self._document.choose_python(None)


class InputCommands(QObject):
    """Adds the commands for reading files, and opens a dialog when the document has a question."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        self._document, self._appearance, self._window = document, appearance, actions.window
        self._import_dialog: ImportDialog | None = None
        self._asked: ModelFiles | None = None
        self._trust_box: QMessageBox | None = None
        document.work_changed.connect(self._ask_how_to_read)
        document.work_changed.connect(self._ask_for_trust)
        document.choice_of_files_wanted.connect(self._ask_which_files)
        actions.choose_python.triggered.connect(self._choose_python)
        document.second.python_wanted.connect(self._choose_second_python)

        dialogs, add = actions.dialogs, actions.add
        samples = QMenu("Open s&ample", actions.window, toolTipsVisible=True)
        for name, title in SAMPLE_TITLES.items():
            samples.addAction(add(title, partial(document.open, Request(sample=name))))
        actions.sections[Section.OPEN].append(samples.menuAction())
        self.open_with_options = add(
            "Open table with &options…", partial(dialogs.open_table, with_options=True)
        )
        self.read_again = add(
            *("&Reading options…", document.read_again, "Ctrl+I", Command.READ_AGAIN),
            icon="options",
            purpose="Change how the file is read: separator, decimal mark, header and more",
        )
        self.hold_back = add(
            *("Open &held-back table…", dialogs.hold_back, "", Command.ADJUST),
            icon="open",
            purpose="Judge the tree on a second table, and learn from all of the first",
        )
        reading = (self.open_with_options, self.read_again, self.hold_back, actions.choose_python)
        actions.sections[Section.READING] += reading
        self.read_held_back_again = add(
            *("Change how this file is read", document.read_held_back_again, "", Command.ADJUST),
            icon="options",
        )
        self.remove_held_back = add(
            *("Hold back rows of the first table", partial(document.hold_back, None), ""),
            Command.ADJUST,
            icon="remove",
        )
        self.remove_model = add("Remove the model", document.remove_model, icon="remove")

    def _ask_which_files(self, folder: Folder) -> None:
        FolderDialog(folder, self._document.open, self._window).open()

    def _choose_python(self) -> None:
        PythonDialog(self._document, self._window).open()

    def _choose_second_python(self) -> None:
        PythonDialog(self._document.second, self._window).open()

    def _ask_how_to_read(self) -> None:
        question, dialog = self._document.import_question, self._import_dialog
        if question and dialog:
            dialog.refresh()
        elif question:
            self._import_dialog = ImportDialog(self._document, self._appearance, self._window)
            self._import_dialog.finished.connect(self._take_options)
            self._import_dialog.open()
        elif dialog:
            self._import_dialog = None
            dialog.close()

    def _take_options(self, accepted: int) -> None:
        if self._import_dialog:
            self._import_dialog = None
            self._document.answer_import(accepted=bool(accepted))

    def _ask_for_trust(self) -> None:
        question = self._document.trust_question or self._document.second.trust_question
        if question is self._asked:
            return
        self._asked = question
        if withdrawn := self._trust_box:
            self._trust_box = None
            withdrawn.close()
        if question:
            self._trust_box = ask_for_trust(self._window, question, self._take_answer)

    def _take_answer(self, trusted: bool, with_found: bool) -> None:
        box, self._trust_box = self._trust_box, None
        if box:
            asker = self._document if self._document.trust_question else self._document.second
            asker.answer_trust(trusted=trusted, with_found=with_found)
