"""A model that runs in its child process, and is not yet matched to a table."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.child.wire import Cells
from trepan.models.formats import ModelFile, recognise
from trepan.models.model import ModelStopped
from trepan.models.process import ChildProcess
from trepan.models.signature import Input, Signature
from trepan.models.trust import NotTrusted, trusted_fingerprint
from trepan.progress import Progress, unwatched

LOADING_PATIENCE = 300.0
"""Seconds after which a model that is loading, or giving its first answer, is taken to hang."""
ANSWER_PATIENCE = 60.0
"""The same for later answers, unless the model has shown that it is slow."""

_OWN_PYTHON = "choose the Python that the model was made with"


class NeedsOtherPython(TrepanError):
    """The model failed in a way that the Python it was made with would probably put right."""


class ModelFailed(TrepanError):
    """The model raised an error on some rows. It is still running."""


@dataclass(frozen=True)
class Versions:
    """The scikit-learn releases, where the one that wrote the file is not the one that runs it."""

    written: str
    running: str

    def __str__(self) -> str:
        return f"was saved with scikit-learn {self.written}, and runs here under {self.running}"


class LoadedModel:
    def __init__(self, file: ModelFile, process: ChildProcess, reply: dict[str, Any]) -> None:
        self.name = name = file.path.name
        self.signature = Signature.from_reply(reply).completed_by(file.declared_columns)
        self.versions = Versions(**reply["versions"]) if reply["versions"] else None
        self.notices: list[str] = reply["notices"]
        if self.versions:
            self.notices.append(
                f"{name} {self.versions}, where it may give wrong answers without any error. "
                f"To be sure of them, {_OWN_PYTHON}."
            )
        self._process = process
        self._seconds_a_row: float | None = None

    def ask(
        self, what: str, inputs: Sequence[Input], columns: Sequence[Cells], progress: Progress
    ) -> NDArray[Any]:
        """The model's answer to "predict", "probabilities" or "first sums"."""
        n_rows, started = len(columns[0].array), time.monotonic()
        patience = LOADING_PATIENCE
        if self._seconds_a_row is not None:
            patience = max(ANSWER_PATIENCE, 5 * self._seconds_a_row * n_rows)
        names = [each.name for each in inputs if each.name is not None]
        reply, answer = self._process.ask(
            {"do": what, "names": names, "takes": [each.takes for each in inputs]},
            columns,
            patience=patience,
            while_waiting=lambda: progress("Asking the model", None),
        )
        if "failure" in reply:
            raise _failure(reply, self.name, self._process, loading=False)
        self._seconds_a_row = (time.monotonic() - started) / max(n_rows, 100)
        return answer[0].decoded()

    def layers(self) -> list[NDArray[Any]]:
        """Each layer's weights and then its biases, if the outline says that they can be read."""
        reply, arrays = self._process.ask(
            {"do": "layers"}, patience=ANSWER_PATIENCE, while_waiting=lambda: None
        )
        if "failure" in reply:
            raise _failure(reply, self.name, self._process, loading=False)
        return [each.array for each in arrays]

    def close(self) -> None:
        self._process.close()


def load_model(
    path: str | os.PathLike[str],
    *,
    trusted: bool | str = False,
    python: str | os.PathLike[str] | None = None,
    progress: Progress = unwatched,
) -> LoadedModel:
    """Start a child process and load the file in it. The caller closes the result."""

    def report() -> None:
        progress("Loading the model", None)

    report()
    file = recognise(path)
    request = {
        "do": "load",
        "path": str(file.path),
        "format": file.format,
        "trusted_fingerprint": trusted_fingerprint(file, trusted),
    }
    process = ChildProcess(python)
    try:
        process.ask(None, patience=LOADING_PATIENCE, while_waiting=report)
    except ModelStopped as error:
        last_line = error.details.strip().rpartition("\n")[2] or "it did not answer"
        raise NeedsOtherPython(
            f"{python or 'This Python'} cannot run models: {last_line.rstrip('.')}. Choose a "
            "Python, 3.8 or later, that has numpy, pandas and the model's own library.",
            error.details,
        ) from error
    reply, _ = process.ask(request, patience=LOADING_PATIENCE, while_waiting=report)
    if "failure" in reply:
        process.close()
        raise _failure(reply, file.path.name, process, loading=True)
    return LoadedModel(file, process, reply)


def _failure(
    reply: dict[str, Any], name: str, process: ChildProcess, *, loading: bool
) -> TrepanError:
    details = f"{reply['details']}\n{process.output}".strip()
    match reply["failure"]:
        case "refusal":
            return TrepanError(reply["message"], details)
        case "release":
            return NeedsOtherPython(reply["message"], details)
        case "changed":
            return NotTrusted(reply["message"])
        case "memory":
            message = "The model ran out of memory. Close other programs, then reload it."
            process.close(message)
            return ModelStopped(message, details)
    what_happened = "could not be loaded" if loading else "failed on these rows"
    cause = f"{name} {what_happened} ({reply['type']}: {reply['message'].rstrip('.')})."
    # A dotted name is part of a library that is installed, in a release that has moved that part.
    if reply["failure"] == "absent package" and (reply["package"] or ".").isidentifier():
        return NeedsOtherPython(
            f'{name} needs the package "{reply["package"]}", which this Python does not have. '
            f"Install it, or {_OWN_PYTHON}. If it is a module of your own, put a .py file beside "
            "it that loads the model and has a predict(frame), and open that.",
            details,
        )
    # A ValueError from a model that has loaded is about the rows, whichever release it runs under.
    if reply["versions"] and (loading or reply["type"] != "ValueError"):
        versions = Versions(**reply["versions"])
        return NeedsOtherPython(f"{cause} It {versions}: {_OWN_PYTHON}.", details)
    if loading:
        return NeedsOtherPython(f"{cause} Check the file, or {_OWN_PYTHON}.", details)
    return ModelFailed(cause, details)
