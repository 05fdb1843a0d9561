"""Runs work on the worker thread, and keeps its answer or its error for the window.

`TaskRunner` is the one way to the worker. `Query` and `TaskQueue` are runners that also decide
when to run: a query while its answer is looked at, a queue while nothing else wants the worker.
"""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from PySide6.QtCore import QTimer

from trepan.errors import TrepanError
from trepan.models.model import ModelStopped
from trepan.progress import Progress, unwatched
from trepan_gui.kit.worker import Job, Worker

T = TypeVar("T")
Task = TypeVar("Task")


@dataclass(frozen=True)
class Problem:
    """An error's words alone: its traceback would keep a whole table alive."""

    sentence: str
    details: str = ""
    model_stopped: bool = False
    needs_other_python: bool = False
    python_on_offer: str = ""

    @classmethod
    def of(cls, error: TrepanError) -> "Problem":
        """Return an error's sentence and details, and whether the model has stopped."""
        return cls(str(error), error.details, isinstance(error, ModelStopped))


class ProblemList(Protocol):
    """Holds the error to show at each named place in the window."""

    def report(self, place: str, error: TrepanError) -> None:
        """Keep an error to show at `place`."""

    def forget(self, *places: str) -> None:
        """Drop the errors at these places."""


class TaskOwner(Protocol):
    """What a `Query` or a `TaskQueue` needs of the object that it works for."""

    worker: Worker

    @property
    def is_reloading(self) -> bool:
        """Whether the model's process is being started again."""

    def reload_model(self) -> None:
        """Start the model's process again, after it has stopped."""

    def announce(self) -> None:
        """Tell every view and state that something has changed."""

    def cancel(self) -> None:
        """Stop all work, and end a model that does not answer."""


class TaskRunner:
    """Runs one job at a time: a new one cancels the old, whose result is then dropped."""

    def __init__(self, worker: Worker, problems: ProblemList | None = None) -> None:
        self._worker, self._problems = worker, problems
        self._job: Job[Any] | None = None

    @property
    def busy(self) -> bool:
        """Whether its job is running, or waiting for the worker."""
        return self._job in self._worker.jobs

    def run(
        self,
        place: str,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        *,
        handled: Callable[[TrepanError], bool] | None = None,
        **options: Any,
    ) -> None:
        """Call `work` on the worker, and then `done` with its result on the window's thread.

        An error is shown at `place`, unless `handled` says that it has dealt with it. `options`
        are fields of `Job`.
        """

        def failed(error: Exception) -> None:
            if isinstance(error, MemoryError):
                error = TrepanError("The memory ran out. Close other programs, or use fewer rows.")
            if not isinstance(error, TrepanError):
                raise error
            if not (handled and handled(error)) and self._problems is not None:
                self._problems.report(place, error)

        self.cancel()
        if self._problems is not None:
            self._problems.forget(place)
        self._job = Job(work, done, failed, **options)
        self._worker.submit(self._job)

    def cancel(self) -> None:
        """Stop its job at the next report of progress, and drop the result."""
        if self._job:
            self._job.cancelled.set()
        self._job = None


class _RetriedWork:
    """Work whose error is kept, to stand where its answer would have, until it is tried again."""

    def __init__(self, owner: TaskOwner) -> None:
        self.problem: Problem | None = None
        self._owner, self._runner = owner, TaskRunner(owner.worker)
        self._is_awaited = False
        owner.worker.cancelling.connect(self._abandon)

    def try_again(self) -> None:
        """Forget the error, and reload the model if it has stopped."""
        problem, self.problem = self.problem, None
        if problem and problem.model_stopped:
            self._owner.reload_model()
        else:
            self._owner.announce()

    def _run(
        self, work: Callable[[Progress], T], take: Callable[[T], None], **options: Any
    ) -> None:
        def done(answer: T) -> None:
            self._stop()
            take(answer)

        def keep_problem(error: TrepanError) -> bool:
            self._stop()
            self.problem = Problem.of(error)
            return True

        self._is_awaited = True
        self._runner.run("", work, done, handled=keep_problem, **options)

    def _catch_up(self) -> None:
        if self.problem and self.problem.model_stopped and self._owner.is_reloading:
            # From wherever it was reloaded, the model is no longer at fault.
            self.problem = None
        if self._is_awaited and not self._runner.busy:
            # It ended with neither an answer nor a sentence, and would end so again.
            self._abandon()

    def _stop(self) -> None:
        self._is_awaited = False
        self._runner.cancel()

    def _abandon(self) -> None:
        raise NotImplementedError


class Query(_RetriedWork, Generic[T]):
    """An answer that is computed while it is looked at, and dropped when its question changes."""

    def __init__(self, owner: TaskOwner, *, milliseconds_of_rest: int = 0) -> None:
        """With a rest, a question that passes quickly sets no work going."""
        super().__init__(owner)
        self.question: object = None
        self.answer: T | None = None
        self.cancelled = False
        self._work: Callable[[Progress], T] | None = None
        self._rest = QTimer(owner.worker, singleShot=True, interval=milliseconds_of_rest)
        self._rest.timeout.connect(self._start_late)

    @property
    def busy(self) -> bool:
        """Whether the answer is being computed, or is about to be."""
        return self._runner.busy or self._rest.isActive()

    @property
    def has_stopped(self) -> bool:
        """Whether it was cancelled or has failed, and so waits for `try_again`."""
        return self.cancelled or self.problem is not None

    @property
    def waits(self) -> str:
        """The sentence that says what other work holds it up, or ""."""
        return ""

    def follow(self, question: object, work: Callable[[Progress], T] | None) -> None:
        """Say what is wanted now. Call it at every change of the owner.

        `question` is all that the answer depends on. `work` computes the answer, and is None
        while nobody is looking, or while it cannot run.
        """
        if question != self.question or not work:
            self._stop()
        if question != self.question:
            self.question, self.answer = question, None
            self.cancelled, self.problem = False, None
        self._work = work
        self._catch_up()
        if work and self.answer is None and not (self.busy or self.has_stopped):
            if self._rest.interval():
                self._rest.start()
            else:
                self._run(work, self._take)

    def try_again(self) -> None:
        self.cancelled = False
        super().try_again()

    def _start_late(self) -> None:
        assert self._work
        self._run(self._work, self._take)
        self._owner.worker.progressed.emit()

    def _take(self, answer: T) -> None:
        self.answer = answer

    def _abandon(self) -> None:
        self.cancelled |= self._is_awaited or self.busy
        self._stop()

    def _stop(self) -> None:
        self._rest.stop()
        super()._stop()


class TaskQueue(_RetriedWork, Generic[Task, T]):
    """Long tasks, run in order. One gives way to any later job, and is begun again afterwards."""

    def __init__(
        self,
        owner: TaskOwner,
        work_for: Callable[[Task], Callable[[Progress], T]],
        take: Callable[[Task, T], None],
    ) -> None:
        super().__init__(owner)
        self.tasks: list[Task] = []
        self._work_for, self._take = work_for, take

    @property
    def busy(self) -> bool:
        """Whether there are tasks that no error holds up."""
        return bool(self.tasks) and not self.problem

    @property
    def running(self) -> Task | None:
        """The task that has been given to the worker, or None."""
        return self.tasks[0] if self._is_awaited else None

    def start(self, tasks: Iterable[Task]) -> None:
        """Put `tasks` in the place of all others. Long work of other queues gives way to them."""
        running, self.tasks, self.problem = self.running, list(tasks), None
        if self.tasks[:1] != [running]:
            self._stop()
            if self.tasks:
                self._run_first()
        self._owner.announce()

    def cancel(self, tasks: Iterable[Task]) -> None:
        """Remove these tasks from the queue, and stop the one that runs if it is among them."""
        running, unwanted = self.running, list(tasks)
        self.tasks = [task for task in self.tasks if task not in unwanted]
        if running and not self.tasks and self._owner.worker.jobs_asked_for == 1:
            # This also ends a model that does not answer.
            self._owner.cancel()
            return
        if running in unwanted:
            self._stop()
        self._owner.announce()

    def cancel_all(self) -> None:
        """Cancel every task for the user, and announce it."""
        self.cancel(self.tasks)

    def drop_all(self) -> None:
        """Forget every task and the error, without announcing it."""
        self.tasks, self.problem = [], None
        self._stop()

    def follow(self) -> None:
        """Start the next task if the worker is free. Call it at every change of the owner."""
        self._catch_up()
        if self.busy and not self._is_awaited and not self._owner.worker.jobs_asked_for:
            self._run_first()

    def _run_first(self) -> None:
        def take(answer: T) -> None:
            self._take(self.tasks.pop(0), answer)

        self._run(self._work_for(self.tasks[0]), take, gave_way=self._stop)

    def _abandon(self) -> None:
        self.drop_all()


StagedWork = Generator[str | Callable[[Progress], Any], Any, T]
"""Work that is partly drawing, which needs the window's thread, and partly for the worker.

Its own code runs on the window's thread. It yields what it is doing wherever the window may take
a turn, or else a function for the worker, whose result it is sent.
"""


def on_worker(work: Callable[[Progress], T]) -> StagedWork[T]:
    """Run `work` on the worker, as one stage of staged work."""
    result: T = yield work
    return result


def run_at_once(stages: StagedWork[T]) -> T:
    """Run staged work on one thread, where there is no window to keep alive."""
    answer = None
    while True:
        try:
            asked = stages.send(answer)
        except StopIteration as end:
            result: T = end.value
            return result
        answer = None if isinstance(asked, str) else asked(unwatched)
