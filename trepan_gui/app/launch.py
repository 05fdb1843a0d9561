"""Opens the window and runs it, with a dialog for any exception that nobody expected."""

import platform
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer, qVersion
from PySide6.QtGui import QFileOpenEvent, QGuiApplication
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from trepan.installation import VERSION
from trepan_gui.app.arguments import Arguments
from trepan_gui.app.features import load_features
from trepan_gui.app.window import Window
from trepan_gui.document.document import Document
from trepan_gui.features.later_table.state import LaterTableState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.labels import message_box
from trepan_gui.kit.log import LOG, log_path
from trepan_gui.kit.preferences import Preferences


class FaultReporter(QObject):
    """Shows and logs unexpected exceptions. Its `report` takes the place of sys.excepthook."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._box: QMessageBox | None = None
        self._details = ""

    def report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        """Log an exception, and show it unless one is being shown already."""
        LOG.error("Unexpected fault", exc_info=(kind, error, trace))
        # A fault in painting comes again with every frame.
        if self._box:
            return
        self._box = box = message_box(
            QApplication.activeWindow() or self._window,
            "Trepan",
            "Something went wrong that is Trepan's fault, not yours. Your files are unchanged, "
            f"and you can go on.\n\nWhere it happened is noted in {log_path()}",
        )
        box.setIcon(QMessageBox.Icon.Critical)
        box.setDetailedText(
            f"Trepan {VERSION}, Qt {qVersion()}, Python {platform.python_version()}, "
            f"{platform.platform()}\n\n{''.join(traceback.format_exception(error))}"
        )
        box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole).clicked.connect(self._copy)
        box.setEscapeButton(box.addButton(QMessageBox.StandardButton.Close))
        self._details = box.detailedText()
        box.finished.connect(self._forget)
        box.open()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._details)

    def _forget(self) -> None:
        self._box = None


class FinderFiles(QObject):
    """Opens a double-clicked file on macOS, which hands it over as an event."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._document.open_files([Path(event.file())])
        return isinstance(event, QFileOpenEvent)


def open_window(application: QApplication, arguments: Arguments) -> Window:
    """Show a window, and start opening the files that `arguments` name."""
    preferences = Preferences()
    appearance = Appearance(application, preferences)
    document = Document(preferences, arguments.choices, arguments.python)
    document.start_over(arguments.choices, arguments.network_settings)
    window = Window(document, appearance, load_features())
    # A filter on the application sees every event, which no other system needs to pay for.
    if sys.platform == "darwin":
        application.installEventFilter(FinderFiles(document))
    window.show()
    request = arguments.request
    window.document.project.recovery.look()
    if arguments.set_up_python:
        window.document.set_up_python()
    if request.paths or request.sample:
        window.document.open(request)
    if arguments.new_rows:
        later = document.state(LaterTableState)
        later.open(arguments.new_rows, {"sheet": arguments.new_rows_sheet}, at_start=True)
    if request.against:
        python, set_up = arguments.second_python, arguments.set_up_python
        document.second.open_later(request.against, python, set_up_python=set_up)
    window.document.announce()
    return window


def run_window(application: QApplication, arguments: Arguments) -> int:
    """Open the window, run until it is closed, and return the exit code."""
    window = open_window(application, arguments)
    # Once the window is painted, since importing holds the interpreter's lock.
    QTimer.singleShot(300, window.document.warm_up)
    try:
        return run_until_closed(application, window)
    finally:
        window.document.close()


def run_until_closed(application: QApplication, window: QWidget) -> int:
    """Run until the last window is closed, and return the exit code."""
    sys.excepthook = FaultReporter(window).report
    # Python would raise KeyboardInterrupt in whichever slot runs next, as if it were a fault.
    signal.signal(signal.SIGINT, lambda *_: application.exit(130))
    try:
        return application.exec()
    finally:
        sys.excepthook = sys.__excepthook__
