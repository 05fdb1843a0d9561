"""What the application remembers from one launch to the next."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

PNG_SCALES = (1, 2, 3, 4)
DEFAULT_PNG_SCALE = 2


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "trepan-gui", "preferences"
        )

    @property
    def scheme(self) -> str:
        return str(self._store.value("scheme", "System"))

    @scheme.setter
    def scheme(self, scheme: str) -> None:
        self._store.setValue("scheme", scheme)

    @property
    def png_scale(self) -> int:
        stored = str(self._store.value("png_scale"))
        return next((scale for scale in PNG_SCALES if str(scale) == stored), DEFAULT_PNG_SCALE)

    @png_scale.setter
    def png_scale(self, scale: int) -> None:
        self._store.setValue("png_scale", scale)

    @property
    def folder(self) -> Path:
        """Where the file dialogs start."""
        return Path(str(self._store.value("folder", ".")))

    @folder.setter
    def folder(self, folder: Path) -> None:
        self._store.setValue("folder", str(folder.absolute()))

    @property
    def trusted(self) -> frozenset[str]:
        """The fingerprints of the model files that may run their code."""
        return frozenset(str(self._store.value("trusted", "")).split())

    def trust(self, fingerprint: str) -> None:
        self._store.setValue("trusted", " ".join(sorted({*self.trusted, fingerprint})))

    @property
    def recent(self) -> list[tuple[str, str]]:
        """The latest first: a project or a table, and the table's model if it had one."""
        store, entries = self._store, []
        for place in range(store.beginReadArray("recent")):
            store.setArrayIndex(place)
            entries.append((str(store.value("path", "")), str(store.value("model", ""))))
        store.endArray()
        return entries

    @recent.setter
    def recent(self, entries: Sequence[tuple[str, str]]) -> None:
        store = self._store
        store.remove("recent")
        store.beginWriteArray("recent", len(entries))
        for place, (path, model) in enumerate(entries):
            store.setArrayIndex(place)
            store.setValue("path", path)
            store.setValue("model", model)
        store.endArray()

    def shape_of(self, part: str) -> QByteArray:
        """What a window or a splitter saved of itself. Qt ignores one that is empty or damaged."""
        stored = self._store.value(f"shape/{part}")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def keep_shape(self, part: str, shape: QByteArray) -> None:
        self._store.setValue(f"shape/{part}", shape)
