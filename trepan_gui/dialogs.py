"""The questions that the window asks. None of them blocks the event loop."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from trepan_gui.session import Session
from trepan_gui.state.opening import TrustQuestion
from trepan_gui.steps.exports import PICTURES, TEXTS
from trepan_gui.steps.request import MODEL_SUFFIXES, TABLE_SUFFIXES, Request


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    # All the text is in the one label whose format every platform lets us fix.
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


class Dialogs(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._asked: TrustQuestion | None = None
        self._trust_box: QMessageBox | None = None
        session.changed.connect(self._ask_for_trust)

    def open_table(self) -> None:
        filters = [_filter("Tables", TABLE_SUFFIXES), "All files (*)"]
        self._open("Open a table", filters, lambda path: Request(table=path))

    def open_model(self) -> None:
        filters = [_filter("Models", (*MODEL_SUFFIXES, ".txt", "MLmodel")), "All files (*)"]
        self._open("Open a model", filters, lambda path: Request(model=path))

    def save_image(self) -> None:
        self._save("Save the tree as a picture", "tree", PICTURES, self._session.save)

    def export(self) -> None:
        self._save("Export the tree", "tree", TEXTS, self._session.save)

    def save_model(self) -> None:
        formats = {".joblib": "scikit-learn model"}
        self._save("Save the network", "network", formats, self._session.save_model)

    def _open(self, title: str, filters: list[str], request: Callable[[Path], Request]) -> None:
        dialog = self._file_dialog(title, filters, lambda path: self._session.open(request(path)))
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def _save(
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
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(take)
        return dialog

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
