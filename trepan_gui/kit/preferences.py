"""What the application remembers from one launch to the next."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from trepan.export.sql_dialects import DIALECTS
from trepan.private_folder import make_private

PNG_SCALES = (1, 2, 3, 4)
DEFAULT_PNG_SCALE = 2


class Preferences:
    """The theme, the window's shape, trusted files and other choices, kept in QSettings."""

    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "trepan-gui", "preferences"
        )
        # It lists the user's files. Qt keeps the mode of a file that is there.
        with suppress(OSError):
            make_private((file := Path(self._store.fileName())).parent)
            os.close(os.open(file, os.O_CREAT, 0o600))

    @property
    def scheme(self) -> str:
        """The theme: "System", "Light" or "Dark"."""
        return str(self._store.value("scheme", "System"))

    @scheme.setter
    def scheme(self, scheme: str) -> None:
        self._store.setValue("scheme", scheme)

    @property
    def png_scale(self) -> int:
        """The pixels of a saved or copied picture for each on the screen."""
        stored = str(self._store.value("png_scale"))
        return next((scale for scale in PNG_SCALES if str(scale) == stored), DEFAULT_PNG_SCALE)

    @png_scale.setter
    def png_scale(self, scale: int) -> None:
        self._store.setValue("png_scale", scale)

    @property
    def sql_dialect(self) -> str | None:
        """The database that SQL is exported for, or None if none is chosen."""
        stored = str(self._store.value("sql_dialect"))
        return stored if stored in DIALECTS else None

    @sql_dialect.setter
    def sql_dialect(self, dialect: str | None) -> None:
        self._store.setValue("sql_dialect", dialect or "")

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
        """Remember that the model file with this fingerprint may run its code."""
        # Each sync shares the list with other windows, whose entries would otherwise be lost.
        self._store.sync()
        self._store.setValue("trusted", " ".join(sorted({*self.trusted, fingerprint})))
        self._store.sync()

    @property
    def recent(self) -> list[tuple[str, str]]:
        """The latest first: a project or a table, and the table's model if it had one."""
        store, entries = self._store, []
        store.sync()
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
        store.sync()

    def shape_of(self, part: str) -> QByteArray:
        """Return what `keep_shape` stored, or nothing. Qt ignores one that is damaged."""
        stored = self._store.value(f"shape/{part}")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def keep_shape(self, part: str, shape: QByteArray) -> None:
        """Store a window's geometry or a splitter's state under the name `part`."""
        self._store.setValue(f"shape/{part}", shape)
