"""The open piece of work. Views read it, call its methods, and redraw on `changed`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QMetaMethod, Signal
from PySide6.QtGui import QGuiApplication

from trepan.errors import TrepanError
from trepan.models.model import ModelStopped
from trepan.models.network_settings import NetworkSettings
from trepan.models.recorded import NEEDS_QUESTIONS
from trepan.study.inputs import Choices, load_libraries
from trepan.study.model_host import FileChanged, ModelHost
from trepan.study.project.contents import Recipe
from trepan.study.request import Request, is_project
from trepan.study.result import Result
from trepan.study.study import Study
from trepan.study.table import LoadedTable
from trepan.study.timeline import Point
from trepan.tree.conditions import Value
from trepan.tree.edits import Edit
from trepan.tree.names import Names
from trepan_gui.canvas.pictures import picture_raster
from trepan_gui.document.commands import NO_MODEL, Command, waits_for
from trepan_gui.document.inputs import ROWS_PAGE, TRAINING_PAGE, TREE_PAGE
from trepan_gui.document.problems import Place
from trepan_gui.document.project import ProjectState
from trepan_gui.document.run import TO_THE_END, TreeDocument
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.tasks import TaskRunner
from trepan_gui.kit.worker import Job

State = TypeVar("State")

_INTERRUPTED = "The model was still busy when you cancelled, so it was stopped. Reload it to go on."


@dataclass(frozen=True)
class Row:
    """A row to explain: one of a table, perhaps with changes, or one that is made up."""

    place: int | None = None
    """Its position in its table. A typed row has none."""
    in_second: bool = False
    edits: tuple[tuple[str, object], ...] = ()
    """Columns, each with the cell that the user has put there. None is an empty one."""


def has_same_sources(table: LoadedTable, other: LoadedTable) -> bool:
    """Return whether both were read from the same files, so that a row's position means one row."""
    second, others = (each.second and each.second.source for each in (table, other))
    return table.source is other.source and second is others


class TreeAbsence(NamedTuple):
    """Why the tree takes no part in a result, in a few words and as a sentence."""

    brief: str
    sentence: str


class Document(TreeDocument):
    """The one owner of the window's state, and the commands that change it. It knows no feature.

    `changed` follows every change. A command that cannot work now does nothing: `waits_for` says
    why. Long work runs on `worker`, and `activity` says what it is.
    """

    explain_row = Signal(object)
    """Emit a `Row` to have it explained, by whichever feature listens."""
    closing = Signal()
    progressed = Signal()
    """Often, during work. Only `activity` and `losses` are new."""

    def __init__(
        self, preferences: Preferences, choices: Choices | None = None, python: Path | None = None
    ) -> None:
        super().__init__(preferences, choices or Choices(), python)
        self.pages: dict[str, Callable[[Document], bool]] = {}
        """The path of each page of the window, with the test of whether it applies."""
        self.leaf_sections: list[Callable[[Document], Any]] = []
        """What features add to the inspector of a leaf."""
        self._states: dict[object, Any] = {}
        self._resume: Callable[[], None] | None = None
        """The run's last command, to take up again should the model stop under it."""
        # A draft that cannot be written is no error of the user's, and has no place in the window.
        self.project = ProjectState(self, self._growing, TaskRunner(self.worker))
        self._interrupting.connect(self.project.cancel_reopening)
        self.worker.progressed.connect(self.progressed)
        self.worker.settled.connect(self.announce)
        self._acted.connect(self.announce)
        self._interrupting.connect(self._stop_growing)
        self._hosts.interrupted.connect(self._offer_reloading)

    # What there is

    @property
    def current_result(self) -> Result | None:
        """The tree shown, if it is of this model and table, and not of a comparison."""
        result, live = self.result, self.live
        is_current = (
            live and not live.model.pair and self.out_of_date in ("", "settings", "second model")
        )
        return result if is_current else None

    @property
    def names(self) -> Names:
        """The user's own names for classes and columns, and those that the tree's leaves have."""
        if result := self.current_result:
            return result.tree.names
        names, model = self.presenter.presentation.names, self.inputs.model
        return names.about(model.quantity if model else None, bool(self.inputs.answers))

    @property
    def inputs_changed(self) -> bool:
        """Whether the table or model has changed since the tree grew. Settings do not count."""
        return self.out_of_date not in ("", "settings")

    @property
    def out_of_date(self) -> str:
        if self.timeline and not self.timeline.run.live:
            return self.project.reconnector.change(self.choices.settings)
        return super().out_of_date

    @property
    def tree_absence(self) -> TreeAbsence:
        """Why there is no `current_result`."""
        if not self.shown:
            sentence = "The model has no tree yet, so the rest are shown alone."
            return TreeAbsence("not grown yet", sentence)
        if self.timeline and self.timeline.run.provenance.changes:
            return TreeAbsence(
                "about two models", "The tree compares two models, so it is left out."
            )
        if self.inputs_changed:
            change = self.out_of_date
            sentence = f"The model's tree was grown before the {change} changed, so it is left out."
            return TreeAbsence("out of date", sentence)
        sentence = "The project's tree is left out until it has been checked against the model."
        return TreeAbsence("not checked yet", sentence)

    @property
    def is_opening(self) -> bool:
        return super().is_opening or self.project.is_opening or self.second.is_opening

    @property
    def is_adjusting(self) -> bool:
        return super().is_adjusting or self.second.is_adjusting

    def waits_for(self, command: Command) -> str:
        return waits_for(self, command)

    def offers(self, page: str) -> bool:
        """Return whether the page with this path exists and applies."""
        return page in self.pages and self.pages[page](self)

    def state(self, kind: Callable[["Document"], State]) -> State:
        """Return the one instance of a feature's state class, making it if need be."""
        if kind not in self._states:
            self._states[kind] = kind(self)
        state: State = self._states[kind]
        return state

    def explaining_waits(self, table: LoadedTable | None) -> str:
        """Return what `explain_row` waits for, for a row that is listed from `table`."""
        if not self.isSignalConnected(QMetaMethod.fromSignal(self.explain_row)):
            return "Waits for a page that explains rows."
        if not (self.inputs.table and self.inputs.model):
            return NO_MODEL
        if self.inputs.answers:
            return NEEDS_QUESTIONS
        same = table and has_same_sources(table, self.inputs.table)
        return "" if same else "Waits for a tree grown on the present table: press Grow."

    # Files

    def open(self, request: Request) -> None:
        if project := next(filter(is_project, request.paths), None):
            self.project.open(project, trusted=request.trusted)
        else:
            self.project.restorer.offer(request, otherwise=self.open_inputs)

    def remove_second(self) -> None:
        """Drop the second model, so that a tree explains the first again."""
        if restorer := self.project.restorer.second:
            restorer.begin(Recipe(), None)
        self.second.remove_model()

    def remove_model(self) -> None:
        self.project.restorer.forget_model()
        super().remove_model()

    # Settings and views

    def warm_up(self) -> None:
        """Import the slow libraries on the worker, before the user needs them."""
        # An import that fails here fails again, and is reported, when it is really needed.
        self.worker.submit(Job(load_libraries, lambda _: None, lambda _: None, quiet=True))

    def choose(self, name: str, value: Value | None, fault: str = "") -> None:
        """Set the setting called `name`. `fault` says why what was typed cannot be used."""
        self._set_choices(self.choices.having(name, value, fault))

    def reset_settings(self) -> None:
        """Return every setting but the method to its default."""
        self._set_choices(replace(self.choices, values={"method": self.choices.method}, faults={}))

    def turn_to(self, page: str) -> None:
        """Show the page with this path, or the Tree page if it is not on offer."""
        self.page = page
        self.announce()

    def turn_to_tree(self) -> None:
        """Show the page with the tree's diagram."""
        self.turn_to(TREE_PAGE)

    def train(self, settings: NetworkSettings) -> None:
        """Train a network for the label on the worker, to serve as the model."""
        if self.inputs.label is not None and not self.waits_for(Command.TRAIN):
            self._trainer.settings = settings
            self._start_training(self.inputs.label)
            self.turn_to(TRAINING_PAGE)

    # The run

    def grow(self) -> None:
        """Grow the tree shown to its end, or a new one if it is out of date."""
        self._run(Command.GROW, TO_THE_END)

    def step(self) -> None:
        """Grow the tree by one step."""
        self._run(Command.GROW, 1)

    def restart(self) -> None:
        """Begin a new tree of one leaf, with the present inputs and settings."""
        self._run(Command.RESTART, 0)

    def pause(self) -> None:
        """Stop the run, and keep every step that it has finished."""
        self._stop_growing()
        self.announce()

    def polish(self) -> None:
        """Refine the tree shown into a more faithful one that is no larger."""
        if not self.waits_for(Command.POLISH):
            self._resume = self.polish
            self._growing.polish()
            self.turn_to_tree()

    def edit(self, edit: Edit) -> None:
        """Make an edit to the tree shown, on the worker, as a step that can be undone."""
        if not self.waits_for(Command.STEER):
            self._resume = partial(self.edit, edit)
            self._growing.edit(edit)
            self.turn_to_tree()

    def undo(self) -> None:
        """Take back the last edit, renaming or new tree."""
        self._resume = None
        self.history.undo()
        self.announce()

    def redo(self) -> None:
        """Do again what `undo` last took back."""
        self._resume = None
        self.history.redo()
        self.announce()

    def reload_model(self) -> None:
        if stopped := [host for host in self.hosts_in_use() if host and host.has_stopped]:
            handled = partial(self._open_if_changed, stopped[0])
            self._reloading.run(
                Place.MODEL, stopped[0].restart, self._has_reloaded, handled=handled
            )
        else:
            self.choose_python(self.python)
        self.problems.forget_stopped()
        self.second.problems.forget_stopped()
        self.announce()

    def show(self, point: Point) -> None:
        """Make a point of the timeline the tree that is shown."""
        if point is not self.shown:
            self._growing.show(point)
            self.changed.emit()

    def show_neighbour(self, offset: int) -> None:
        """Show the tree `offset` places along the timeline, stopping at its ends."""
        if self.timeline and self.shown:
            points = self.timeline.points
            self.show(points[min(max(points.index(self.shown) + offset, 0), len(points) - 1)])

    def show_rows(self) -> None:
        """List the rows that reach the selected node."""
        if not self.waits_for(Command.SHOW_ROWS):
            self.presenter.view(rows_of=self.presenter.viewing.selected)
            self.turn_to(ROWS_PAGE)

    # Results

    def save(self, path: Path, ending: str = "") -> None:
        """Save the project or the tree. `ending` names the format where the path's does not."""
        if is_project(path):
            self.project.save(path)
        elif self.result and not self.is_saving:
            self.saving.save_result(path, self.study(), self.preferences, ending)
            self.announce()

    def save_model(self, path: Path) -> None:
        """Write the network that was trained here to a joblib file."""
        if self.inputs.model and not self.waits_for(Command.SAVE_MODEL):
            self.saving.save_network(path, self.inputs.model, self.study().input_paths)
            self.announce()

    def copy_picture(self) -> None:
        """Put a picture of the tree shown on the clipboard."""
        if self.result:
            raster = picture_raster(self.result, self.preferences.png_scale)
            QGuiApplication.clipboard().setImage(raster.image)
            self.told.emit(f"Copied the picture. {raster.notice}".strip())

    def cancel(self) -> None:
        """Stop all work that is under way: opening, growing, saving and every query."""
        self._loader.give_up()
        self.second.cancel()
        self.saving.cancel()
        self.project.cancel()
        self._reloading.cancel()
        self.worker.cancelling.emit()
        if not self.inputs.model:
            self._network_label = None
        self._make_way()
        self.announce()

    def close(self) -> None:
        """End the worker and the models' processes. The document cannot be used afterwards."""
        self.worker.cancel_all()
        # Before the wait for the worker, which may itself be waiting for a model.
        in_use = self.hosts_in_use()
        self._hosts.keep_only(())
        self.closing.emit()
        self.worker.close()
        # One that was being reloaded may have started since.
        for host in filter(None, in_use):
            host.stop()
        self.project.close()
        # The collector would free a stack and its commands in any order, and some of them twice.
        self.history.clear()

    def _run(self, command: Command, steps: int) -> None:
        if self.waits_for(command):
            return
        if command is Command.RESTART or not self.shown or self.out_of_date:
            # New settings keep the user's edits. New inputs may leave them without meaning.
            keeps = command is Command.GROW and self.out_of_date == "settings"
            earlier = self.shown.snapshot if self.shown and keeps else None
            self.presenter.forget_places()
            self._growing.begin(self.inputs, self.choices.settings, earlier, steps)
        elif self.project.reconnector.stored_run:
            self.project.reconnector.start(then=partial(self._run, command, steps))
        else:
            self._growing.go_on(steps)
        self._resume = partial(self._run, command, steps)
        self.turn_to_tree()

    def _offer_reloading(self) -> None:
        if any(host and host.has_stopped for host in (self.inputs.host, self.second.inputs.host)):
            place = Place.TREE if self.page == TREE_PAGE else Place.MODEL
            self.problems.report(place, ModelStopped(_INTERRUPTED))
            self.announce()

    def _open_if_changed(self, host: ModelHost, error: TrepanError) -> bool:
        if changed := isinstance(error, FileChanged) and host is self.inputs.host:
            self.choose_python(self.python)
        return changed

    def _has_reloaded(self, _: None) -> None:
        self.told.emit("The model is running again.")
        self.project.reconnector.allow_again()
        if self._resume:
            self._resume()

    def _stop_growing(self) -> None:
        self._resume = None
        self._growing.pause()

    def _set_choices(self, choices: Choices) -> None:
        if choices.settings != self.choices.settings:
            self._stop_growing()
        self._choices = choices
        self.announce()

    def hosts_in_use(self) -> list[ModelHost | None]:
        # A tree that is out of date keeps its own model, for Refine and for the scored rows.
        own = self.live.model.hosts if self.live else []
        return [self.inputs.host, self.second.inputs.host, *own]

    def study(self) -> Study:
        """Return the work as it is now, for an export."""
        return self.project.study(*filter(None, [self.project.path]))

    def _follow_label(self) -> None:
        """Another label leaves the trees as they are, and changes what is measured of them."""
        live = self.live
        same_rows = not self.inputs_changed and Place.TREE not in self.problems
        if live and same_rows and live.label != self.inputs.label:
            self._growing.relabel(self.inputs)

    def announce(self) -> None:
        """Bring what depends on the state up to date, and tell every view to redraw."""
        self.second.follow()
        if not self.worker.jobs:
            self._hosts.keep_only(self.hosts_in_use())
            if Place.TREE not in self.problems:
                self._resume = None
        if not self.worker.jobs_asked_for:
            self.project.reconnector.follow()
            self._follow_label()
        self.project.follow()
        if not self.offers(self.page):
            self.page = TREE_PAGE
        self.work_changed.emit()
        self.changed.emit()
