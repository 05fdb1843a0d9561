"""The question that comes before a model's code is run."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from trepan.study.model_host import ModelFiles
from trepan.wording import listed
from trepan_gui.kit.labels import message_box

_ALL, _ALONE = QMessageBox.ButtonRole.AcceptRole, QMessageBox.ButtonRole.ActionRole


def ask_for_trust(
    window: QWidget, files: ModelFiles, take: Callable[[bool, bool], None]
) -> QMessageBox:
    """Open the question. `take` hears whether the model is trusted, and the files found by it."""

    def names(paths: Iterable[Path]) -> str:
        every = [path.name for path in paths]
        return listed(every[:8] + [f"{len(every) - 8} more"] * (len(every) > 8))

    found = (
        f"Beside {files.path.name}, Trepan found {names(files.found)}. Such files often hold the "
        "scaling or the codes that a model needs. Only those that fit it are used.\n\n"
    )
    box = message_box(
        window,
        "Trust this model?",
        f"Do you trust whoever made {names(files.fingerprints)}?\n\n{found if files.found else ''}"
        "A file of this kind holds a program as well as data. Opening it runs that program, "
        "which can do anything that you can do on this computer.\n\n"
        "You will not be asked again unless the content changes.",
    )
    box.setIcon(QMessageBox.Icon.Warning)
    box.addButton("Trust and open", _ALL)
    if files.found:
        box.addButton("Open the model alone", _ALONE)
    box.setDefaultButton(box.addButton("Do not open", QMessageBox.ButtonRole.RejectRole))

    def answered() -> None:
        role = box.buttonRole(box.clickedButton())
        take(role in (_ALL, _ALONE), role == _ALL)

    box.finished.connect(answered)
    box.open()
    return box
