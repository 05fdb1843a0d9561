"""Opens each dialog: on a command, or when the session has a question."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from trepan_gui.dialogs.importing import ImportDialog
from trepan_gui.dialogs.python import PythonDialog
from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session
from trepan_gui.state.opening import TrustQuestion
from trepan_gui.steps.request import MODEL_SUFFIXES, TABLE_SUFFIXES, Request
from trepan_gui.widgets.plain import message_box

_TABLES = ("Tables", TABLE_SUFFIXES)
_MODELS = ("Models", (*MODEL_SUFFIXES, ".txt", "MLmodel"))


class Dialogs(QObject):
    def __init__(self, session: Session, appearance: Appearance, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._appearance, self._window = session, appearance, window
        self._import_dialog: ImportDialog | None = None
        self._asked: TrustQuestion | None = None
        self._trust_box: QMessageBox | None = None
        session.work_changed.connect(self._ask_how_to_read)
        session.work_changed.connect(self._ask_for_trust)

    def open_table(self, *, with_options: bool = False) -> None:
        def take(path: Path) -> None:
            self._session.open(Request(table=path, with_options=with_options))

        self.ask_to_open("Open a table", _TABLES, take)

    def hold_back(self) -> None:
        self.ask_to_open("Open a table of held-back rows", _TABLES, self._session.hold_back)

    def open_model(self) -> None:
        self.ask_to_open(
            "Open a model", _MODELS, lambda path: self._session.open(Request(model=path))
        )

    def choose_python(self) -> None:
        PythonDialog(self._session, self._window).open()

    def save_model(self) -> None:
        formats = {".joblib": "scikit-learn model"}
        self.ask_to_save("Save the network", "network", formats, self._session.save_model)

    def ask_to_open(
        self, title: str, kind: tuple[str, Iterable[str]], take: Callable[[Path], None]
    ) -> None:
        dialog = self._file_dialog(title, [_filter(*kind), "All files (*)"], take)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def ask_to_save(
        self, title: str, stem: str, formats: Mapping[str, str], save: Callable[[Path], None]
    ) -> None:
        suffixes = {_filter(name, [suffix]): suffix for suffix, name in formats.items()}
        dialog = self._file_dialog(title, list(suffixes), save)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # The dialog adds the ending itself, so that it asks before replacing that very file.
        dialog.setDefaultSuffix(next(iter(formats)))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
        dialog.selectFile(stem + next(iter(formats)))
        dialog.open()

    def _file_dialog(
        self, title: str, filters: list[str], chosen: Callable[[Path], None]
    ) -> QFileDialog:
        def take(name: str) -> None:
            self._session.preferences.folder = Path(name).parent
            chosen(Path(name))

        dialog = QFileDialog(self._window, title, str(self._session.preferences.folder))
        dialog.setNameFilters(filters)
        dialog.resize(820, 520)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(take)
        return dialog

    def _ask_how_to_read(self) -> None:
        question, dialog = self._session.import_question, self._import_dialog
        if question and dialog:
            dialog.refresh()
        elif question:
            self._import_dialog = ImportDialog(self._session, self._appearance, self._window)
            self._import_dialog.finished.connect(self._take_options)
            self._import_dialog.open()
        elif dialog:
            self._import_dialog = None
            dialog.close()

    def _take_options(self, accepted: int) -> None:
        if self._import_dialog:
            self._import_dialog = None
            self._session.answer_import(accepted=bool(accepted))

    def _ask_for_trust(self) -> None:
        question = self._session.trust_question
        if question is self._asked:
            return
        self._asked = question
        if withdrawn := self._trust_box:
            self._trust_box = None
            withdrawn.close()
        if question:
            self._trust_box = _trust_box(self._window, question.path)
            self._trust_box.finished.connect(self._take_answer)
            self._trust_box.open()

    def _take_answer(self) -> None:
        box, self._trust_box = self._trust_box, None
        if box:
            role = box.buttonRole(box.clickedButton())
            self._session.answer_trust(trusted=role == QMessageBox.ButtonRole.AcceptRole)


def _trust_box(window: QWidget, path: Path) -> QMessageBox:
    box = message_box(
        window,
        "Trust this model?",
        f"Do you trust whoever made {path.name}?\n\n"
        "A file of this kind holds a program as well as a model. Opening it runs that program, "
        "which can do anything that you can do on this computer.\n\n"
        "You will not be asked again unless the file's content changes.",
    )
    box.setIcon(QMessageBox.Icon.Warning)
    box.addButton("Trust and open", QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton("Do not open", QMessageBox.ButtonRole.RejectRole))
    return box


def _filter(name: str, endings: Iterable[str]) -> str:
    return f"{name} ({' '.join('*' + ending for ending in endings)})"
