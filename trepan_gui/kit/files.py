"""A window's dialogs for opening and saving files."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from trepan_gui.kit.preferences import Preferences


class FileChooser:
    """Asks for a file to open or save, starting in the folder that was used last."""

    def __init__(self, preferences: Preferences, window: QWidget) -> None:
        self.preferences, self._window = preferences, window

    def ask_to_open(
        self, title: str, kind: tuple[str, Iterable[str]], take: Callable[[Path], None]
    ) -> None:
        """Ask for a file of a `kind`, which is a name and its endings, and pass it to `take`."""
        dialog = self._file_dialog(title, [name_filter(*kind), "All files (*)"], take)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def ask_to_save(
        self, title: str, stem: str, formats: Mapping[str, str], save: Callable[[Path], None]
    ) -> None:
        """Ask where to save. `formats` gives the name of each ending, the usual one first."""
        suffixes = {name_filter(name, [suffix]): suffix for suffix, name in formats.items()}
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
            self.preferences.folder = Path(name).parent
            chosen(Path(name))

        dialog = QFileDialog(self._window, title, str(self.preferences.folder))
        dialog.setNameFilters(filters)
        dialog.resize(820, 520)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(take)
        return dialog


def name_filter(name: str, endings: Iterable[str]) -> str:
    """Return a file dialog's entry for a kind of file."""
    return f"{name} ({' '.join('*' + ending for ending in endings)})"


def dropped_files(event: QDropEvent) -> list[Path]:
    """Return the files that are being dragged onto a window."""
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
