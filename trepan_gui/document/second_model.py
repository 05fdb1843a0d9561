"""The second model: a document of its own on the first one's table, and their comparison."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from trepan.progress import Progress
from trepan.study.inputs import Inputs, Settled
from trepan.study.model import LoadedModel
from trepan.study.model_host import ModelHost
from trepan.study.request import Request
from trepan.study.target import Target
from trepan.study.timeline import LiveRun
from trepan_gui.document.inputs import InputDocument
from trepan_gui.document.problems import Place

SECOND_PAGE = "Check/Second model"


class SecondDocument(InputDocument):
    """Opens and adjusts a second model as the first is, so the same dialogs and cards serve it.

    It keeps `against` and `comparison` in the first document's inputs up to date.
    """

    python_wanted = Signal()
    """The user wants to choose its Python."""

    def __init__(self, first: InputDocument) -> None:
        super().__init__(first.preferences, None, first)
        self.is_awaited: Callable[[], bool] = lambda: False
        """Whether a project names a second model that is not loaded yet."""
        self._first, self._comparing = first, self.runner()
        self._request: Request | None = None
        """It waits for the first model, so that one question is asked at a time."""
        self._takes_cut_off = False
        self._compared: tuple[object, ...] = ()
        self._comparison: LoadedModel | None = None
        for name in ("changed", "work_changed"):
            getattr(first, name).connect(getattr(self, name))
        for name in ("told", "_acted", "_interrupting"):
            getattr(self, name).connect(getattr(first, name))

    @property
    def live(self) -> LiveRun | None:
        return None

    @property
    def is_wanted(self) -> bool:
        """Whether there is a second model, even one that is not ready."""
        coming = self._request or self.is_opening or self.waiting_model or self.is_awaited()
        return bool(self.inputs.model or self.inputs.host or coming)

    @property
    def is_adjusting(self) -> bool:
        return super().is_adjusting or self._comparing.busy

    def waits_for(self, command: Any) -> str:
        return self._first.waits_for(command)

    def hosts_in_use(self) -> list[ModelHost | None]:
        return self._first.hosts_in_use()

    def reload_model(self) -> None:
        if (host := self.inputs.host) and host.has_stopped:
            self._first.reload_model()
            self.compare_again()
        else:
            self.choose_python(self.python)

    def compare_again(self) -> None:
        """Compare the two after a cancel or a failure."""
        self._compared = ()
        self.announce()

    def open_later(self, request: Request, python: Path | None, *, set_up_python: bool) -> None:
        """Open the command line's second model, once the first is ready."""
        self._request, self._loader.python = request, python
        self._loader.may_set_up_python = set_up_python

    def aim(self, **changes: Any) -> None:
        self._takes_cut_off &= changes.keys() == {"names"}
        super().aim(**changes)

    def take_up(self, inputs: Inputs, train_for: str | None = None) -> None:
        self._request = None
        super().take_up(inputs, train_for)

    def remove_model(self) -> None:
        self._request = None
        super().remove_model()

    def cancel(self) -> None:
        """Stop opening, adjusting and comparing."""
        self._request = None
        self._loader.give_up()
        self._make_way()

    def follow(self) -> None:
        """Keep up with the first model, its table and its label. Call it at every change."""
        first, ours, model = self._first, self._first.inputs, self.inputs.model
        if model and model.is_fairer and ours.table and {*model.model.columns} - {*ours.columns}:
            self.inputs = Inputs()
            self.told.emit(f"{model.name} was for another table, and has been removed.")
        if ours.model and not (self.inputs.model or self.inputs.host or self.is_opening):
            if self._state()[:-1] != self._compared[:-1] or not self.inputs.table:
                self.inputs = Inputs(ours.table_for_second, ours.label)
                self._compared = self._state()
            if request := self._request:
                self._request, first.page = None, SECOND_PAGE
                self._loader.open(request)
        elif not (ours.model or self.inputs.model or self.inputs.host or self.is_opening):
            self.inputs, self._compared = Inputs(), ()
        is_due = ours.model and (self.inputs.model or self.inputs.host)
        if is_due and self._state() != self._compared and not self.worker.jobs_asked_for:
            self._compare()
        against = self.inputs if self.is_wanted else None
        comparison = self._comparison if is_due and self._state() == self._compared else None
        self._comparison = self._comparison if is_due else None
        if (ours.against, ours.comparison) != (against, comparison):
            first.inputs = replace(ours, against=against, comparison=comparison)

    def _state(self) -> tuple[object, ...]:
        ours = self._first.inputs
        return ours.table, ours.label, ours.model, self.inputs

    def _compare(self) -> None:
        first, second, live = self._first.inputs, self.inputs, self._first.live
        earlier, takes = (self._comparison, live.model if live else None), self._takes_cut_off
        self._compared = state = self._state()
        self._comparison = None

        def work(progress: Progress) -> tuple[Settled, bool]:
            from trepan.study.second_model import cut_like, with_second

            found = with_second(first, second, progress, takes_cut_off=takes, earlier=earlier)
            pair = found[0].comparison and found[0].comparison.pair
            return found, bool(pair and cut_like(*pair) == pair[1].target)

        def done(result: tuple[Settled, bool]) -> None:
            (inputs, error), is_cut_alike = result
            if inputs.against and self._state() == state:
                self.inputs, self._comparison = inputs.against, inputs.comparison
                self._compared, self._takes_cut_off = self._state(), takes or is_cut_alike
                if error:
                    self.problems.report(Place.MATCHING, error)

        self._comparing.run(Place.MATCHING, work, done)

    def _opened(self, result: Settled, request: Request) -> None:
        if request.model_choices or request.target != Target():
            self._takes_cut_off = False
        elif not self.inputs.host:
            self._takes_cut_off = True
        self._adopt(result)

    def _make_way(self) -> None:
        self._comparing.cancel()
        super()._make_way()
