"""A model file's process, which can be ended and started again under a run."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trepan.errors import TrepanError
from trepan.models.formats import Trusted, fingerprint, needs_trust, runs_code
from trepan.models.model import ModelStopped
from trepan.progress import Progress
from trepan.tree.conditions import Value

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from trepan.models.loading import ModelProcess as Process
    from trepan.models.opening import OpenModel
    from trepan.models.preparation import Preparation
    from trepan.models.readout import Readout

_PROGRAMS = ("bin/python", "python.exe", "Scripts/python.exe", "python", "python3")


class FileChanged(TrepanError):
    """A model's file has changed, so its answers must not be mixed with the earlier ones."""


class ModelHost:
    """Owns a model file's process. Only the worker starts and asks it; any thread may end it."""

    def __init__(
        self,
        path: Path,
        trusted: Trusted,
        python: Path | None,
        progress: Progress,
        *,
        companions: Sequence[Path] = (),
        set_up_python: bool = False,
    ) -> None:
        progress(f"Opening {path.name}", None)
        self.path, self.python = path, python
        self.is_asked = False
        self.has_stopped = False
        self.sha256 = fingerprint(path)
        self.companions = {each: fingerprint(each) for each in companions}
        """Each one's SHA-256."""
        self._trusted = {self.sha256, *self.companions.values()} if trusted is True else trusted
        self.process = self._load(progress, set_up_python=set_up_python)

    def restart(self, progress: Progress) -> None:
        """Load the model in a new process, unless its files have changed."""
        progress("Loading the model", None)
        for path, sha256 in {self.path: self.sha256, **self.companions}.items():
            if fingerprint(path) != sha256:
                raise FileChanged(
                    f"{path.name} has changed since the tree was grown. Open it again, and grow "
                    "a new tree."
                )
        self.process.close()
        self.process = self._load(progress)
        self.has_stopped = False

    def is_copy_of(self, other: ModelHost) -> bool:
        """Return whether both hold files with the same contents, wherever those lie."""
        same_companions = {*self.companions.values()} == {*other.companions.values()}
        return self.sha256 == other.sha256 and same_companions

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes that the model file names, if it does."""
        return self.process.variants[0].classes

    def can_stand_for(self, other: ModelHost) -> bool:
        """Whether it runs the very same files. A script may have loaded others since it started."""
        same_places = (self.path, self.python) == (other.path, other.python)
        is_fixed = self.path.suffix.lower() != ".py"
        return same_places and is_fixed and self.is_copy_of(other) and not self.has_stopped

    def stop(self) -> None:
        """End the model's process."""
        self.has_stopped = True
        self.process.close()

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Mark the model as being asked, and note if its process stops meanwhile."""
        self.is_asked = True
        try:
            yield
        except ModelStopped:
            self.has_stopped = True
            raise
        finally:
            self.is_asked = False

    def _load(self, progress: Progress, *, set_up_python: bool = False) -> Process:
        from trepan.models.loading import load_model

        return load_model(
            self.path,
            trusted=self._trusted,
            python=self.python,
            companions=self.companions,
            set_up_python=set_up_python,
            progress=progress,
        )


class HostedModel:
    """A host's model behind one preparation. It follows the host to each new process."""

    def __init__(self, host: ModelHost, preparation: Preparation, table: pd.DataFrame) -> None:
        from trepan.models.opening import connect

        self._host, self._preparation, self._process = host, preparation, host.process
        # With no progress: a cancel from within would end a process that an older tree shares.
        with host.asking():
            self._model = first = connect(host.process, preparation, table)
        self.columns, self.categorical_columns = first.columns, first.categorical_columns
        self.description, self.notices = first.description, first.notices
        self.classes: tuple[Value, ...] = first.classes
        self.has_probabilities = first.has_probabilities
        self.unreadable, self.gives_number = first.unreadable, first.gives_number

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Return the model's class or number for each row."""
        with self._host.asking():
            return self._current().predict(frame)

    def probabilities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Return the model's probabilities, with a column for each class."""
        with self._host.asking():
            return self._current().probabilities(frame)

    def readout(self) -> Readout:
        """Return the weights of a model that is a network."""
        with self._host.asking():
            readout = self._current().readout()

        def first_sums(frame: pd.DataFrame) -> NDArray[np.float64]:
            with self._host.asking():
                return readout.first_sums(frame)

        return replace(readout, first_sums=first_sums)

    def _current(self) -> OpenModel:
        from trepan.models.opening import OpenModel

        if self._process is not self._host.process:
            self._process = self._host.process
            self._model = OpenModel(self._process, self._preparation)
        return self._model


def code_fingerprint(path: Path, progress: Progress) -> str | None:
    """Return the SHA-256 that the user has to trust, or None if the model file runs no code."""
    progress(f"Looking at {path.name}", None)
    return fingerprint(path) if needs_trust(path) else None


@dataclass(frozen=True)
class ModelFiles:
    """A model's file and its companions, before any of them is opened."""

    path: Path
    named: tuple[Path, ...]
    found: tuple[Path, ...]
    """Those beside it that look like its preparation, which the user has not named."""
    fingerprints: Mapping[Path, str]
    """Of each file that can run code."""

    @staticmethod
    def of(path: Path, named: Sequence[Path] | None, progress: Progress) -> ModelFiles:
        """With `named` as None, companions are looked for."""
        from trepan.models.companions import companions_beside, recognise_companion

        own = code_fingerprint(path, progress)
        found = companions_beside(path.absolute()) if named is None else []
        coded = [p for p in (*(named or ()), *found) if runs_code(recognise_companion(p))]
        fingerprints = ({path: own} if own else {}) | {each: fingerprint(each) for each in coded}
        return ModelFiles(path, tuple(named or ()), tuple(found), fingerprints)

    def without_found(self) -> ModelFiles:
        """Return the files without those that Trepan found beside the model."""
        kept = {path: each for path, each in self.fingerprints.items() if path not in self.found}
        return replace(self, found=(), fingerprints=kept)


def needs_other_python(error: TrepanError) -> bool:
    """Return whether a model failed to load for want of its own libraries."""
    from trepan.models.loading import NeedsOtherPython

    return isinstance(error, NeedsOtherPython)


def python_on_offer(error: TrepanError) -> str:
    """Return what a set-up for the failed model would download, or nothing if there is none."""
    from trepan.models.loading import NeedsOtherPython

    return error.plan.offer if isinstance(error, NeedsOtherPython) and error.plan else ""


def python_at(text: str) -> Path:
    """Return the Python program, given itself or its environment's folder. No link is followed."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    return next(filter(os.path.isfile, (path / name for name in _PROGRAMS)), path)
