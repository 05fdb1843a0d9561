"""Saving the tree that is shown, and a network that was trained here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic

from trepan.errors import TrepanError
from trepan.explain.results import USUAL_REASONS
from trepan.progress import Progress
from trepan.study import exports
from trepan.study.model import LoadedModel
from trepan.study.study import Study
from trepan_gui.canvas.files import drawn_file
from trepan_gui.document.problems import Place
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.tasks import StagedWork, TaskRunner

_SECONDS_OF_DRAWING = 0.02


class ResultSaver:
    """Saves exports, pictures and networks without holding up the window."""

    def __init__(self, runner: TaskRunner, tell: Callable[[str], None]) -> None:
        self._runner = runner
        self._tell = tell
        # Held here, so that what it has drawn is freed on this thread even after a failure.
        self._stages: StagedWork[str] | None = None

    @property
    def busy(self) -> bool:
        """Whether a file is being made or written."""
        return self._runner.busy

    def save_result(self, path: Path, study: Study, preferences: Preferences, ending: str) -> None:
        """Save the study's tree. `ending` names the format where the file's own does not."""
        self.cancel()
        self._stages = _saving(path, study, ending or exports.format_of(path), preferences)
        self._go_on(None)

    def save_network(self, path: Path, model: LoadedModel, inputs: list[Path]) -> None:
        """Write a trained network as a joblib file, which may not replace any of `inputs`."""

        def work(progress: Progress) -> str:
            assert model.network
            exports.check_target(path, inputs)
            exports.write_file(path, model.network.joblib_bytes(), progress)
            return f"Saved {path.name}."

        self._runner.run(Place.SAVING, work, self._tell)

    def cancel(self) -> None:
        """Stop the saving, and free what has been drawn for it."""
        self._runner.cancel()
        if self._stages:
            self._stages.close()

    def _go_on(self, answer: object) -> None:
        """Even a pause in the drawing is a job, which keeps the progress and Cancel in view."""
        assert self._stages
        started = monotonic()
        try:
            work = self._stages.send(answer)
            while isinstance(work, str) and monotonic() - started < _SECONDS_OF_DRAWING:
                work = self._stages.send(None)
        except StopIteration as end:
            self._tell(end.value)
            return
        except TrepanError as error:
            work = partial(_fail, error.with_traceback(None))
        job = partial(_pause, work) if isinstance(work, str) else work
        self._runner.run(Place.SAVING, job, self._go_on)


def _saving(path: Path, study: Study, ending: str, preferences: Preferences) -> StagedWork[str]:
    yield lambda _: study.check_target(path)
    if ending in exports.DRAWN:
        # A piece at a time, where `Study.content` would hold up the window.
        content, notice = yield from drawn_file(study.result, ending, preferences.png_scale)
    elif ending == exports.WITH_REASONS:
        content, notice = yield partial(
            exports.exported, study.result, ".csv", reasons=USUAL_REASONS
        )
    else:
        content, notice = yield partial(
            exports.exported, study.result, ending, sql_dialect=preferences.sql_dialect
        )
    yield partial(exports.write_file, path, content)
    return f"Saved {path.name}. {notice}".strip()


def _pause(activity: str, progress: Progress) -> None:
    progress(activity, None)


def _fail(error: TrepanError, progress: Progress) -> None:
    raise error
