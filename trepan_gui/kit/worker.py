"""The one background thread, and the garbage collection that it makes necessary."""

import gc
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from time import monotonic
from typing import Any, ClassVar, Generic, TypeVar
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from trepan.progress import Cancelled, Progress

_MILLISECONDS_BETWEEN_COLLECTIONS = 250
_MODULES_OF_A_LIBRARY = 50


class GarbageCollector(QObject):
    """Collects garbage on the window's thread alone, and without long stops.

    Python would collect on any thread, and a widget destroyed on the worker is a crash.
    """

    _running: ClassVar[WeakSet["GarbageCollector"]] = WeakSet()
    """Each window has a worker, and any of them may outlive another."""

    def __init__(self) -> None:
        super().__init__()
        self._running.add(self)
        self._modules = 0
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_COLLECTIONS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        """Hand the collecting back to Python, if this was the last."""
        self._timer.stop()
        self._running.discard(self)
        if not self._running:
            gc.enable()

    def _collect(self) -> None:
        if len(sys.modules) > self._modules + _MODULES_OF_A_LIBRARY:
            # A library's objects stay for good, and going through them takes a fifth of a second.
            self._modules = len(sys.modules)
            gc.freeze()
        due = [count > most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(max(generation for generation in range(3) if due[generation]))


T = TypeVar("T")

_SECONDS_BETWEEN_REPORTS, _MILLISECONDS_OF_SILENCE = 0.05, 100
_SECONDS_TO_WIND_DOWN = 10
_SECONDS_TO_SHOW = 0.25
# Painting a tree takes the interpreter's lock hundreds of times, and waits this long for each.
_SECONDS_A_TURN = 0.0001


@dataclass(eq=False)
class Job(Generic[T]):
    """A piece of work. Only `work` runs on the worker, and the rest on the window's thread."""

    work: Callable[[Progress], T]
    done: Callable[[T], None]
    failed: Callable[[Exception], None]
    discard: Callable[[T], None] | None = None
    """Frees a result that came too late to be wanted."""
    quiet: bool = False
    """Nobody asked for it, so it shows no progress."""
    gave_way: Callable[[], None] | None = None
    """With this, the job stops once another is asked for, and this is called."""
    is_in_the_way: bool = False
    activity: str = ""
    share_done: float | None = None
    latest: tuple[str, float | None] = ("", None)
    """The work's last report, which may have come too soon after another to be shown at once."""
    cancelled: threading.Event = field(default_factory=threading.Event)


class Worker(QObject):
    """Runs jobs one at a time, in order. A cancelled job is never heard from again.

    Long work is a chain in which each job's `done` submits the next, so whatever the user asks
    for waits for one link at most.
    """

    progressed = Signal()
    settled = Signal()
    """A job has ended, and its result has been taken in."""
    cancelling = Signal()
    """The user wants all work to stop."""
    _reported = Signal(object, str, object)
    _ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.jobs: list[Job[Any]] = []
        """Submitted and not yet ended. The first is the one that is running."""
        self._waiting: SimpleQueue[Job[Any] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[Any, Exception | None]] = SimpleQueue()
        self._last_report = 0.0
        self._closed = False
        # The next job waits for the window to show the last, so the two do not slow each other.
        self._is_shown = threading.Event()
        self._showing = QTimer(self, singleShot=True, interval=1)
        self._showing.timeout.connect(self._go_on)
        self._silence = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_SILENCE)
        self._silence.timeout.connect(self._catch_up)
        self._reported.connect(self._take_report, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._take_outcome, Qt.ConnectionType.QueuedConnection)
        self._collector = GarbageCollector()
        sys.setswitchinterval(_SECONDS_A_TURN)
        self._thread = threading.Thread(target=self._serve, name="trepan-worker", daemon=True)
        self._thread.start()

    @property
    def jobs_asked_for(self) -> int:
        """How many jobs are running or waiting, leaving out the quiet ones."""
        return sum(not job.quiet for job in self.jobs)

    def submit(self, job: Job[Any]) -> None:
        """Queue a job, and stop the earlier ones that give way to it."""
        for earlier in self.jobs:
            earlier.is_in_the_way |= bool(earlier.gave_way) and not job.quiet
        self.jobs.append(job)
        self._waiting.put(job)

    def cancel_all(self) -> None:
        """Cancel the job that is running and all that are waiting."""
        for job in self.jobs:
            job.cancelled.set()

    def close(self) -> None:
        """Cancel every job, and wait some seconds at most for the thread to end."""
        if self._closed:
            return
        self._closed = True
        self.cancel_all()
        self._go_on()
        self._waiting.put(None)
        self._thread.join(_SECONDS_TO_WIND_DOWN)
        while not self._outcomes.empty():
            self._take_outcome()
        self._collector.stop()

    def _go_on(self) -> None:
        self._is_shown.set()

    def _serve(self) -> None:
        while job := self._waiting.get():
            self._outcomes.put(self._outcome_of(job))
            del job
            self._is_shown.clear()
            self._ended.emit()
            if not self._closed:
                self._is_shown.wait(_SECONDS_TO_SHOW)

    def _outcome_of(self, job: Job[Any]) -> tuple[Any, Exception | None]:
        def progress(activity: str, share_done: float | None) -> None:
            if job.cancelled.is_set() or job.is_in_the_way:
                raise Cancelled
            job.latest = activity, share_done
            due = monotonic() - self._last_report > _SECONDS_BETWEEN_REPORTS
            # Work of unknown length may say nothing more for a long time.
            if due or (share_done is None and activity != job.activity):
                self._last_report = monotonic()
                self._reported.emit(job, activity, share_done)

        try:
            return (None, Cancelled()) if job.cancelled.is_set() else (job.work(progress), None)
        except Exception as error:
            return None, error
        except BaseException as error:
            # SystemExit would end this thread without a word, and no job would ever run again.
            failure = RuntimeError(f"The work was ended by {error!r}.")
            failure.__cause__ = error
            return None, failure

    def _take_report(self, job: Job[Any], activity: str, share_done: float | None) -> None:
        job.activity, job.share_done = activity, share_done
        self._silence.start()
        self.progressed.emit()

    def _catch_up(self) -> None:
        """Work that falls silent, as in a wait for the model, must show what it last said."""
        if self.jobs and (job := self.jobs[0]).latest != (job.activity, job.share_done):
            self._take_report(job, *job.latest)

    def _take_outcome(self) -> None:
        if self._outcomes.empty():
            return
        job, (result, error) = self.jobs.pop(0), self._outcomes.get()
        try:
            if job.cancelled.is_set():
                if error is None and job.discard:
                    job.discard(result)
            elif error is None:
                job.done(result)
            elif job.gave_way and job.is_in_the_way and isinstance(error, Cancelled):
                job.gave_way()
            else:
                job.failed(error)
        finally:
            if not self._closed:
                self.settled.emit()
                self._showing.start()
