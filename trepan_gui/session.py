"""The one owner of state. Views read it, call its methods, and redraw on `changed`."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.tree.conditions import Value
from trepan_gui.preferences import Preferences
from trepan_gui.state.availability import Command, waits_for
from trepan_gui.state.choices import Choices
from trepan_gui.state.growing import TO_THE_END, Growing
from trepan_gui.state.lane import Lane, Place, Problems
from trepan_gui.state.opening import Opening, TrustQuestion
from trepan_gui.state.saving import Saving
from trepan_gui.state.training import Training
from trepan_gui.steps.inputs import Inputs, LoadedModel, load_libraries
from trepan_gui.steps.request import Request, request_for
from trepan_gui.steps.timeline import Point, Timeline
from trepan_gui.worker import Job, Worker


class Session(QObject):
    changed = Signal()
    progressed = Signal()
    """Often, during work. Only `activity` and `losses` are new."""
    told = Signal(str)
    """News that needs no answer, such as a file saved."""

    def __init__(
        self, preferences: Preferences, choices: Choices | None = None, python: Path | None = None
    ) -> None:
        super().__init__()
        self.preferences = preferences
        self.choices = choices or Choices()
        self.problems = Problems()
        self.training_in_view = False
        self._worker = Worker()
        self._worker.progressed.connect(self.progressed)
        self._worker.settled.connect(self._announce)
        self._opening = Opening(self._lane(), self.problems, preferences, python, self._adopted)
        self._training = Training(self._lane())
        self._growing = Growing(self._lane())
        self._saving = Saving(self._lane(), self.told.emit)
        self._open_models: set[LoadedModel] = set()

    # What there is

    @property
    def inputs(self) -> Inputs:
        return self._opening.inputs

    @property
    def waiting_model(self) -> Path | None:
        return self._opening.waiting_model

    @property
    def trust_question(self) -> TrustQuestion | None:
        return self._opening.question

    @property
    def network_settings(self) -> NetworkSettings:
        return self._training.settings

    @property
    def losses(self) -> Sequence[float]:
        model = self.inputs.model
        if self.is_training:
            return self._training.losses
        return model.network.losses if model and model.network else ()

    @property
    def offers_training(self) -> bool:
        model = self.inputs.model
        return self.inputs.table is not None and not (model and model.path)

    @property
    def timeline(self) -> Timeline | None:
        return self._growing.timeline

    @property
    def shown(self) -> Point | None:
        return self._growing.shown

    @property
    def out_of_date(self) -> str:
        """What has changed since the tree was grown, if anything has."""
        if not self.timeline:
            return ""
        run = self.timeline.run
        if run.table is not self.inputs.table:
            return "table"
        if run.model is not self.inputs.model:
            return "model"
        return "" if run.settings == self.choices.settings else "settings"

    @property
    def is_opening(self) -> bool:
        return self._opening.busy

    @property
    def is_training(self) -> bool:
        return self._training.busy

    @property
    def is_growing(self) -> bool:
        return self._growing.busy

    @property
    def is_saving(self) -> bool:
        return self._saving.busy

    @property
    def activity(self) -> tuple[str, float | None] | None:
        """What the worker is doing and the share done, or None while it rests."""
        job = next((job for job in self._worker.jobs if not job.quiet), None)
        if job is None:
            return None
        return ("Stopping", None) if job.cancelled.is_set() else (job.activity, job.share_done)

    def waits_for(self, command: Command) -> str:
        return waits_for(self, command)

    # Inputs and settings

    def warm_up(self) -> None:
        # An import that fails here fails again, and is reported, when it is really needed.
        self._worker.submit(Job(load_libraries, lambda _: None, lambda _: None, quiet=True))

    def open(self, request: Request) -> None:
        self._growing.pause()
        self._training.cancel()
        self._opening.open(request)
        self._announce()

    def open_files(self, paths: Sequence[Path]) -> None:
        try:
            self.open(request_for(paths))
        except TrepanError as error:
            self.problems.report(Place.TABLE, error)
            self._announce()

    def answer_trust(self, *, trusted: bool) -> None:
        self._opening.answer(trusted=trusted)
        self._announce()

    def choose_label(self, label: str | None) -> None:
        if label != self.inputs.label:
            self._training.cancel()
            self._opening.choose_label(label)
            self._announce()

    def remove_model(self) -> None:
        self._opening.use_model(None)
        self._announce()

    def reload_model(self, place: Place) -> None:
        self.problems.forget(place)
        self.open(Request())

    def choose(self, name: str, value: Value | None, fault: str = "") -> None:
        self._set_choices(self.choices.having(name, value, fault))

    def reset_settings(self) -> None:
        self._set_choices(Choices({"method": self.choices.method}))

    def dismiss(self, place: Place) -> None:
        self.problems.forget(place)
        self._announce()

    # Training

    def view_training(self, in_view: bool = True) -> None:
        self.training_in_view = in_view
        self._announce()

    def train(self, settings: NetworkSettings) -> None:
        if not self.waits_for(Command.TRAIN):
            self._training.settings = settings
            self._start_training()
            self._announce()

    # The run

    def grow(self) -> None:
        self._run(Command.GROW, TO_THE_END)

    def step(self) -> None:
        self._run(Command.GROW, 1)

    def restart(self) -> None:
        self._run(Command.RESTART, 0)

    def pause(self) -> None:
        self._growing.pause()
        self._announce()

    def polish(self) -> None:
        if not self.waits_for(Command.POLISH):
            self._growing.polish()
            self.view_training(False)

    def show(self, point: Point) -> None:
        if point is not self.shown:
            self._growing.show(point)
            self._announce()

    def show_neighbour(self, offset: int) -> None:
        if self.timeline and self.shown:
            points = self.timeline.points
            self.show(points[min(max(points.index(self.shown) + offset, 0), len(points) - 1)])

    # Results

    def save(self, path: Path) -> None:
        if self.timeline and self.shown and not self.is_saving:
            scale = self.preferences.png_scale
            self._saving.save_tree(path, self.timeline.run, self.shown, scale, self._input_paths())
            self.view_training(False)

    def save_model(self, path: Path) -> None:
        if self.inputs.model and not self.waits_for(Command.SAVE_MODEL):
            self._saving.save_network(path, self.inputs.model, self._input_paths())
            self.view_training()

    def copy_picture(self) -> None:
        if self.shown:
            self._saving.copy_picture(self.shown, self.preferences.png_scale)

    def cancel(self) -> None:
        for part in (self._opening, self._training, self._saving):
            part.cancel()
        self.pause()

    def close(self) -> None:
        self._worker.cancel_all()
        # Before the wait for the worker, which may itself be waiting for a model.
        while self._open_models:
            self._open_models.pop().model.close()
        self._worker.close()

    def _lane(self) -> Lane:
        return Lane(self._worker, self.problems)

    def _run(self, command: Command, steps: int) -> None:
        table, model = self.inputs.table, self.inputs.model
        if not (table and model) or self.waits_for(command):
            return
        if command is Command.RESTART or not self.timeline or self.out_of_date:
            self._growing.begin(table, model, self.choices.settings, steps)
        else:
            self._growing.go_on(steps)
        self.view_training(False)

    def _set_choices(self, choices: Choices) -> None:
        if choices.settings != self.choices.settings:
            self._growing.pause()
        self.choices = choices
        self._announce()

    def _start_training(self) -> None:
        if self.inputs.table and self.inputs.label is not None:
            self._training.start(self.inputs.table, self.inputs.label, self._opening.use_model)
            self.training_in_view = True

    def _adopted(self, train: bool) -> None:
        self._growing.pause()
        self.problems.forget(Place.TRAINING, Place.TREE)
        if self.inputs.model:
            self._open_models.add(self.inputs.model)
        if train:
            self._start_training()

    def _input_paths(self) -> list[Path]:
        paths = self.inputs.paths
        if self.timeline:
            run = self.timeline.run
            paths += Inputs(table=run.table, model=run.model).paths
        return paths

    def _announce(self) -> None:
        # A tree that is out of date keeps its own model, for Polish and for the scored rows.
        needed = {self.inputs.model, self.timeline.run.model if self.timeline else None}
        if not self._worker.jobs:
            for model in self._open_models - needed:
                self._open_models.remove(model)
                model.model.close()
        self.training_in_view &= self.offers_training
        self.changed.emit()
