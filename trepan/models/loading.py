"""A model that runs in its child process, and is not yet matched to a table."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.child.wire import Cells
from trepan.models.environments import Plan, environment_for, plan_for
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

    plan: Plan | None = None
    """The Python that Trepan can set up for it."""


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
        self.name = file.path.name
        self.signature = Signature.from_reply(reply).completed_by(file.declared_columns)
        self.set_up: Plan | None = None
        """What the Python that runs it holds, if Trepan set that up."""
        self.notices: list[str] = reply["notices"]
        self._process, self._files = process, [file.path]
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
            error = _failure(reply, self.name, self._process, loading=False)
            if isinstance(error, NeedsOtherPython) and not self.set_up:
                raise _with_plan(error, self._files)
            raise error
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
    set_up_python: bool = False,
    progress: Progress = unwatched,
) -> LoadedModel:
    """Start a child process and load the file in it. The caller closes the result.

    With no `python`, one that has been set up for the file is used. `set_up_python` allows the
    download of one, should the file need it.
    """
    progress("Loading the model", None)
    file = recognise(path)
    files = [file.path]
    request = {
        "do": "load",
        "path": str(file.path),
        "format": file.format,
        "trusted_fingerprint": trusted_fingerprint(file, trusted),
    }
    environment = None
    if python is None:
        try:
            environment = environment_for(files, download=set_up_python, progress=progress)
        except TrepanError as error:
            raise _with_plan(NeedsOtherPython(str(error), error.details), files) from error
    try:
        loaded = _load(file, request, environment.python if environment else python, progress)
    except NeedsOtherPython as error:
        if not environment:
            _with_plan(error, files)
        raise
    loaded.set_up = environment.plan if environment else None
    return loaded


def _with_plan(error: NeedsOtherPython, files: Sequence[Path]) -> NeedsOtherPython:
    error.plan = plan_for(files)
    return error


def _load(
    file: ModelFile,
    request: dict[str, Any],
    python: str | os.PathLike[str] | None,
    progress: Progress,
) -> LoadedModel:
    def report() -> None:
        progress("Loading the model", None)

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
