"""A model that runs in its child process, and is not yet matched to a table."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.models.child.predictor import Traces
from trepan.models.child.wire import Cells
from trepan.models.companions import SavedPart, recognise_companion
from trepan.models.environments import LIBRARIES, EnvironmentPlan, environment_for, plan_for
from trepan.models.formats import ModelFile, NotTrusted, Trusted, recognise, trusted_fingerprint
from trepan.models.model import ModelStopped
from trepan.models.process import ChildProcess, Reply
from trepan.models.signature import Input, Signature
from trepan.models.weights import Layer
from trepan.progress import Progress, unwatched
from trepan.shareable import Shareable

LOADING_PATIENCE = 300.0
"""Seconds after which a model that is loading is taken to hang."""
ANSWER_PATIENCE = 60.0
"""The same for an answer, unless the model has shown that it is slow."""

_OWN_PYTHON = "choose the Python that the model was made with"


class NeedsOtherPython(TrepanError):
    """The model failed in a way that the Python it was made with would probably put right."""

    plan: EnvironmentPlan | None = None
    """The Python that Trepan can set up for it."""


class ModelFailed(TrepanError):
    """The model raised an error on some rows. It is still running."""


class ModelProcess:
    """A model and its companion files, loaded in a child process.

    `variants` are the ways in which they can be run. The first is the model by itself.
    """

    def __init__(
        self, files: Sequence[ModelFile], process: ChildProcess, reply: dict[str, Any]
    ) -> None:
        file = files[0]
        self.path, self.name = file.path, file.path.name
        self.companions = [each.path for each in files[1:]]
        first, *others = msgspec.convert(reply["variants"], list[Signature])
        self.variants = [first.completed_by(file.declared_columns), *others]
        self.parts = [SavedPart(**fields) for fields in reply["parts"]]
        self.set_up: EnvironmentPlan | None = None
        """What the Python that runs it holds, if Trepan set that up."""
        # The child wrote them before it was given any row.
        self.notices: list[str] = [*map(Shareable, reply["notices"])]
        self._process = process
        self._seconds_a_row = 0.0

    def ask(
        self, what: str, variant: int, inputs: Sequence[Input], columns: Sequence[Cells]
    ) -> NDArray[Any]:
        """The model's answer to "predict", "probabilities", "first sums" or "front"."""
        n_rows, started = len(columns[0].array), time.monotonic()
        names = [each.name for each in inputs if each.name is not None]
        _, answer = self._exchange(
            {"do": what, "variant": variant, "names": names, "takes": [i.takes for i in inputs]},
            columns,
            max(ANSWER_PATIENCE, 5 * self._seconds_a_row * n_rows),
        )
        self._seconds_a_row = (time.monotonic() - started) / max(n_rows, 100)
        return answer[0].decoded()

    def through_part(self, title: str, method: str, numbers: NDArray[Any]) -> NDArray[Any]:
        """Return the numbers after a saved part's "transform" or "inverse_transform"."""
        request = {"do": method, "part": title}
        return self._exchange(request, [Cells(numbers)], ANSWER_PATIENCE)[1][0].array

    def layers(self, variant: int) -> tuple[Layer, ...]:
        """Return the model's dense layers, if the outline says that they can be read."""
        _, cells = self._exchange({"do": "layers", "variant": variant}, (), ANSWER_PATIENCE)
        arrays = [each.array for each in cells]
        return tuple(map(Layer, arrays[::2], arrays[1::2]))

    def traces(self) -> Traces:
        """What the model has kept of its training inputs."""
        fields, _ = self._exchange({"do": "traces", "variant": 0}, (), ANSWER_PATIENCE)
        for name in ("thresholds", "moments", "class_means", "ranges", "highest_codes"):
            fields[name] = {int(position): value for position, value in fields[name].items()}
        return Traces(**fields)

    def close(self) -> None:
        """End the child process. Any later question raises `ModelStopped`."""
        self._process.close()

    def _exchange(
        self, request: dict[str, Any], columns: Sequence[Cells], patience: float
    ) -> Reply:
        # With no progress: a cancel from within would end a process that a tree may share.
        reply, answer = self._process.ask(request, columns, patience=patience)
        if "failure" in reply:
            error = error_for(reply, self.name, self._process, loading=False)
            if isinstance(error, NeedsOtherPython) and not self.set_up:
                raise _with_plan(error, [self.path, *self.companions])
            raise error
        return reply, answer


def load_model(
    path: str | os.PathLike[str],
    *,
    trusted: Trusted = False,
    python: str | os.PathLike[str] | None = None,
    companions: Iterable[str | os.PathLike[str]] = (),
    set_up_python: bool = False,
    progress: Progress = unwatched,
) -> ModelProcess:
    """Start a child process and load the files in it. The caller closes the result.

    With no `python`, one that has been set up for the file is used. `set_up_python` allows the
    download of one, should the file need it.
    """
    progress("Loading the model", None)
    file = recognise(path)
    found = [file, *map(recognise_companion, companions)]
    files = [each.path for each in found]
    request = {
        "do": "load",
        "files": [
            {
                "path": str(each.path),
                "format": each.format,
                "installable": [*LIBRARIES],
                "trusted_fingerprint": trusted_fingerprint(each, trusted),
            }
            for each in found
        ],
    }
    environment = None
    if python is None:
        try:
            environment = environment_for(files, download=set_up_python, progress=progress)
        except TrepanError as error:
            raise _with_plan(NeedsOtherPython(str(error), error.details), files) from error
    try:
        loaded = _load(found, request, environment.python if environment else python, progress)
    except NeedsOtherPython as error:
        if not environment:
            _with_plan(error, files)
        raise
    loaded.set_up = environment.plan if environment else None
    return loaded


def _with_plan(error: NeedsOtherPython, files: Sequence[Path]) -> NeedsOtherPython:
    error.plan = plan_for(files)
    return error


def started_child(
    python: str | os.PathLike[str] | None, report: Callable[[], None]
) -> ChildProcess:
    """Return a process that is ready for a model, or say what that Python lacks."""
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
    return process


def _load(
    files: Sequence[ModelFile],
    request: dict[str, Any],
    python: str | os.PathLike[str] | None,
    progress: Progress,
) -> ModelProcess:
    report = partial(progress, "Loading the model", None)
    process = started_child(python, report)
    reply, _ = process.ask(request, patience=LOADING_PATIENCE, while_waiting=report)
    if "failure" in reply:
        process.close()
        raise error_for(reply, reply["file"], process, loading=True)
    return ModelProcess(files, process, reply)


def error_for(
    reply: dict[str, Any], name: str, process: ChildProcess, *, loading: bool
) -> TrepanError:
    """Return the error for a failure that the child has reported about the file `name`."""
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
        own = (
            "put a .py file beside it that loads the model and has a predict(frame), and open that"
        )
        own = f"put it beside {name}" if name.endswith(".py") else own
        return NeedsOtherPython(
            f'{name} needs the package "{reply["package"]}", which this Python does not have. '
            f"Install it, or {_OWN_PYTHON}. If it is a module of your own, {own}.",
            details,
        )
    # A ValueError from a model that has loaded is about the rows, whichever release it runs under.
    if reply["versions"] and (loading or reply["type"] != "ValueError"):
        written, running = reply["versions"]["written"], reply["versions"]["running"]
        return NeedsOtherPython(
            f"{cause} It was saved with scikit-learn {written}, and runs here under {running}: "
            f"{_OWN_PYTHON}.",
            details,
        )
    if loading:
        return NeedsOtherPython(f"{cause} Check the file, or {_OWN_PYTHON}.", details)
    return ModelFailed(cause, details)
