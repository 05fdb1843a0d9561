"""The part of the document that holds the table and the model, and changes and trains them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, Signal

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.models.recorded import AnswersChoice
from trepan.progress import Progress
from trepan.study.inputs import Inputs, Settled, settled
from trepan.study.model import LoadedModel, train
from trepan.study.model_host import ModelFiles, ModelHost
from trepan.study.request import Request, SeveralFiles, request_for
from trepan.study.table import LoadedTable, Overrides, with_columns
from trepan.study.target import LAST_CLASS, Target
from trepan.study.timeline import LiveRun
from trepan.tree.columns import Column
from trepan_gui.document.loader import HostPool, ImportPrompt, ImportQuestion, InputLoader
from trepan_gui.document.problems import Place, Problems
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.tasks import TaskRunner
from trepan_gui.kit.worker import Worker

if TYPE_CHECKING:
    from trepan.models.preparation import Preparation


# The pages to which the document turns by itself.
TREE_PAGE, ROWS_PAGE = "Tree/Diagram", "Inputs/Rows"
MODEL_PAGE, TRAINING_PAGE = "Inputs/Model", "Inputs/Training"
ANSWERS_PAGE = "Inputs/Answers"


class InputDocument(QObject):
    """Holds what a tree is grown from: the table, the label and the model."""

    changed = Signal()
    work_changed = Signal()
    """With `changed`, but for a move along the timeline, which concerns only views of the tree."""
    told = Signal(str)
    """News that needs no answer, such as a file saved."""
    choice_of_files_wanted = Signal(object)
    """A `Folder` that holds several models or tables."""
    _interrupting = Signal()
    """The inputs are about to change, so a run should not go on."""
    _acted = Signal()

    def __init__(
        self, preferences: Preferences, python: Path | None, beside: "InputDocument | None" = None
    ) -> None:
        """One that is made `beside` another shares its worker."""
        super().__init__()
        self.preferences = preferences
        self.problems = Problems()
        self.inputs = Inputs()
        self.page = TREE_PAGE
        """The path of the page that is shown."""
        self.asked_outcome: str | None = None
        """The command line's outcome of interest, until there is a model to have it."""
        self.worker: Worker = beside.worker if beside else Worker()
        self._hosts: HostPool = beside._hosts if beside else HostPool(self.worker)
        self._import_prompt = ImportPrompt(self.runner())
        self._loader = InputLoader(
            self, self.runner(), self._import_prompt, self._hosts, self._opened
        )
        self._loader.python = python
        self._editor = InputEditor(self.runner(), self._adopt)
        self._trainer = NetworkTrainer(self.runner())
        self._network_label: str | None = None
        """What a network is wanted for. It is trained again whenever the table changes."""

    # What there is

    @property
    def live(self) -> LiveRun | None:
        """The inputs of the present tree, if there is one that can grow."""
        raise NotImplementedError

    def waits_for(self, command: Any) -> str:
        """Return the sentence that says why a `Command` cannot work now, or "" if it can."""
        raise NotImplementedError

    def hosts_in_use(self) -> list[ModelHost | None]:
        """Return the processes of the open models and of the tree's own, or None for any."""
        raise NotImplementedError

    def reload_model(self) -> None:
        """Run the same file in a new process, so the tree stays up to date and its run goes on."""
        raise NotImplementedError

    def announce(self) -> None:
        """Tell the views that the work has changed."""
        self._acted.emit()

    def dismiss(self, place: str) -> None:
        """Take away the error that is shown at `place`."""
        self.problems.forget(place)
        self.announce()

    @property
    def waiting_model(self) -> Path | None:
        """A model file that has no table yet, or that could not be loaded."""
        return self._loader.waiting_model

    @property
    def python(self) -> Path | None:
        """The Python that the user has chosen for models, if any."""
        return self._loader.python

    @property
    def trust_question(self) -> ModelFiles | None:
        """The files that wait for `answer_trust`, if any."""
        return self._loader.question

    @property
    def import_question(self) -> ImportQuestion | None:
        """The question of how a table is read, while it waits for `answer_import`."""
        return self._import_prompt.question

    @property
    def network_settings(self) -> NetworkSettings:
        """The settings with which a network is trained."""
        return self._trainer.settings

    @property
    def losses(self) -> Sequence[float]:
        """The loss at each epoch, of the training under way or else of the loaded network."""
        model = self.inputs.model
        if self.is_training:
            return self._trainer.losses
        return model.network.losses if model and model.network else ()

    @property
    def wanted_answers(self) -> AnswersChoice | None:
        """The choice of a column of answers, as it will be after the changes under way."""
        return self._editor.wanted(self.inputs).answers

    @property
    def is_opening(self) -> bool:
        """Whether files are being opened, or wait for the user's answer."""
        return self._loader.busy

    @property
    def is_adjusting(self) -> bool:
        """Whether a change to the label, a column, the preparation or the target is under way."""
        return self._editor.busy

    @property
    def is_training(self) -> bool:
        """Whether a network is being trained."""
        return self._trainer.busy

    # Files

    def open(self, request: Request) -> None:
        """Start opening what a request names. A subclass takes projects too."""
        self.open_inputs(request)

    def open_inputs(self, request: Request) -> None:
        """Start opening a request's table and model. What it does not name stays."""
        self._make_way()
        if request.model and not self.inputs.model:
            self._network_label = None
        self._loader.open(request)
        self._acted.emit()

    def open_files(self, paths: Sequence[Path]) -> None:
        """Open dropped or chosen files and folders, whatever each turns out to be."""
        try:
            request, has_model = request_for(paths), self.inputs.host or self.waiting_model
            if request.companions and not (
                request.model or request.table or has_model or self.is_opening
            ):
                raise TrepanError(
                    f"{request.companions[0].name} is part of a model's preparation. Open the "
                    "model first, or drop both together."
                )
            self.open(request)
        except SeveralFiles as several:
            self.choice_of_files_wanted.emit(several.folder)
        except TrepanError as error:
            self.problems.report(Place.TABLE, error)
            self._acted.emit()

    def trusts(self, fingerprint: str) -> bool:
        """Return whether the user has trusted the file with this SHA-256."""
        return self._loader.trusts(fingerprint)

    def take_up(self, inputs: Inputs, train_for: str | None = None) -> None:
        """A project's inputs, in place of all that is loaded or on its way."""
        self._make_way()
        self._loader.cancel()
        self._loader.waiting_model = None
        self.problems.forget(Place.TABLE, Place.HELD_BACK, Place.MODEL)
        model = inputs.model
        self._network_label = model.retrained_for if model and model.network else train_for
        self.inputs = inputs
        self._adopt((inputs, None))

    def read_again(self) -> None:
        """Ask the user how the table's file is to be read."""
        if (table := self.inputs.table) and table.path:
            self.open(Request(table=table.path, overrides=table.overrides, with_options=True))

    def hold_back(self, path: Path | None) -> None:
        """Hold back the rows of this file, or with None some of the table's own."""
        if self.inputs.table:
            self._make_way()
            self._loader.hold_back(path, {}, ask=False)
            self._acted.emit()

    def read_held_back_again(self) -> None:
        """Ask the user how the held-back table's file is to be read."""
        if second := self.inputs.table and self.inputs.table.second:
            self._make_way()
            self._loader.hold_back(second.source.path, second.overrides, ask=True)
            self._acted.emit()

    def ask_how_to_read(
        self, path: Path, overrides: Overrides, read: Callable[[Overrides], None]
    ) -> None:
        """Ask the user how a feature's own table is read, and give `read` the options."""
        self._import_prompt.ask(ImportQuestion(path, False, overrides), read)
        self._acted.emit()

    def override_reading(self, name: str, value: object) -> None:
        """Set one of the import question's `ReadOptions`. None asks for a guess again."""
        self._import_prompt.override(name, value)
        self._acted.emit()

    def answer_import(self, *, accepted: bool) -> None:
        """Read the file with the import question's options, or give it up."""
        question = self.import_question
        if accepted:
            self._import_prompt.accept()
        elif question:
            self._import_prompt.cancel()
            if question.refused:
                place = Place.HELD_BACK if question.held_back else Place.TABLE
                advice = "To see the options, open the file again."
                self.problems.report(place, TrepanError(question.refused[1]), advice)
        self._acted.emit()

    def answer_trust(self, *, trusted: bool, with_found: bool = True) -> None:
        """Load or refuse the files in `trust_question`, with or without those found beside them."""
        self._loader.answer(trusted=trusted, with_found=with_found)
        self._acted.emit()

    def choose_python(self, python: Path | None) -> None:
        """Open the model again under this Python, or with None under Trepan's choice."""
        self._make_way()
        self._loader.open_again(python)
        self._acted.emit()

    def set_up_python(self) -> None:
        """Download the Python that the failed model needs, or else the next one to be opened."""
        self._loader.may_set_up_python = True
        self.choose_python(None)

    def remove_model(self) -> None:
        """Drop the model, network or column of answers, and keep the table and the label."""
        self._make_way()
        self._loader.cancel()
        self._loader.waiting_model = self._network_label = None
        self.problems.forget(Place.MODEL)
        self._adopt((Inputs(self.inputs.table, self.inputs.label), None))
        self._acted.emit()

    # Choices about what is loaded

    def choose_label(self, label: str | None) -> None:
        """Make this column the label, or with None have no label."""
        if label != self._editor.wanted(self.inputs).label:
            if not self.inputs.model:
                self._network_label = None
            self._adjust(Place.MODEL, label=label)

    def choose_answers(self, answers: AnswersChoice) -> None:
        """Explain a column of the table, in place of any network."""
        wanted = self._editor.wanted(self.inputs)
        was = wanted.answers and (wanted.answers.column, wanted.answers.kind)
        target = wanted.target if was == (answers.column, answers.kind) else Target()
        label = None if wanted.label == answers.column else wanted.label
        self._network_label = self._loader.waiting_model = None
        self._adjust(Place.MATCHING, answers=answers, label=label, target=target)

    def change_column(self, column: Column) -> None:
        """Put `column`, with its kind and special values, in place of the one of its name."""
        if self.is_adjusting or column != self.inputs.columns[column.name]:
            self._adjust(Place.COLUMNS, [column])

    def pick_column(self, position: int, column: str) -> None:
        """Feed the model's input at `position` from this column."""
        self._adjust(Place.MODEL, picks=self.inputs.picking(position, column))

    def prepare_with(self, preparation: "Preparation") -> None:
        """Run the model with this preparation."""
        self._adjust(Place.MODEL, preparation=preparation)

    def accept_preparation(self) -> None:
        """Take the preparation as it stands, despite the doubts about it."""
        if preparation := self._editor.wanted(self.inputs).preparation:
            self.prepare_with(preparation.accepted())

    def take_as_is(self) -> None:
        """Give the model the table with only the steps that its files state."""
        self._adjust(Place.MODEL, preparation=None, as_is=True)

    def forget_preparation(self) -> None:
        """Drop the user's own columns and steps, and find the preparation anew."""
        self._adjust(Place.MODEL, picks={}, preparation=None)

    def aim(self, **changes: Any) -> None:
        """`changes` are fields of `Target`."""
        wanted = self._editor.wanted(self.inputs).target
        if (target := replace(wanted, **changes)) != wanted:
            self._adjust(Place.MODEL, target=target)

    def _adjust(self, place: Place, columns: Sequence[Column] = (), **changes: Any) -> None:
        if self.inputs.table and not self.is_opening:
            self._interrupting.emit()
            self._trainer.cancel()
            self._loader.cancel()
            self._editor.change(self.inputs, place, columns, **changes)
        self._acted.emit()

    def runner(self) -> TaskRunner:
        """Return a new runner on the worker, whose errors are shown in the window."""
        return TaskRunner(self.worker, self.problems)

    def _make_way(self) -> None:
        self._interrupting.emit()
        self._trainer.cancel()
        self._editor.cancel()
        self._hosts.hurry()

    def _start_training(self, label: str) -> None:
        if self.inputs.table:
            target = self.inputs.target
            if label != self._network_label and target.scored != LAST_CLASS:
                target = Target()
            self._network_label = label
            self._trainer.start(self.inputs.table, label, target, self._has_network)

    def _has_network(self, trained: tuple[LoadedTable, LoadedModel]) -> None:
        table, model = trained
        self._loader.waiting_model = None
        self.problems.forget(Place.MODEL)
        self.inputs = replace(self.inputs, table=table)
        self._adopt((Inputs(table, self.inputs.label, model, target=self.inputs.target), None))

    def _opened(self, result: Settled, request: Request) -> None:
        inputs, error = result
        same_table = inputs.table and inputs.table.is_version_of(self.inputs.table)
        before = self.inputs
        if inputs.host or request.answers or not same_table:
            self._network_label = None
        if not (inputs.host or inputs.answers or same_table):
            inputs = replace(inputs, target=request.target)
        if request.table or request.sample:
            self.problems.forget(Place.HELD_BACK)
            self.asked_outcome = request.outcome
        if request.page or request.answers or (before.answers and error and not inputs.host):
            self.page = request.page or ANSWERS_PAGE
        elif request.model:
            self.page = self.page if request.model_choices else MODEL_PAGE
        elif (request.sample or request.label) and not inputs.host:
            self._network_label, self.page = inputs.label, TRAINING_PAGE
        self._adopt((inputs, error))
        bands = before.model.bands if before.model else None
        if bands and before.host and inputs.host not in (None, before.host):
            fate = "kept" if self.inputs.target.edges else "not kept"
            self.told.emit(f"The cut at {bands.text} is {fate} for {inputs.host.path.name}.")

    def _adopt(self, result: Settled) -> None:
        inputs, error = result
        error = error or inputs.cut_off_refusal
        if inputs.table is not self.inputs.table and not (inputs.host or inputs.answers):
            # A network knows the columns as they were, and may have seen rows now held back.
            inputs = Inputs(inputs.table, inputs.label, target=inputs.target)
            if self.live and (network := self.live.network_for(inputs)):
                inputs = Inputs(self.live.table, self.live.label, network)
                self._network_label = network.retrained_for
            elif (model := self.inputs.model) and model.is_fairer:
                self.told.emit(f"{model.name} was for the table as it was, and has been removed.")
        elif self.live:
            inputs = self.live.recognised_in(inputs)
        self._interrupting.emit()
        self.inputs = replace(inputs, target=inputs.model.target) if inputs.model else inputs
        self.problems.forget(Place.TRAINING, Place.TREE, Place.COLUMNS, Place.MATCHING)
        if error:
            self.problems.report(Place.MATCHING, error)
        if inputs.host and not inputs.model and self.page == TREE_PAGE:
            self.page = MODEL_PAGE
        if not inputs.model and self._network_label in inputs.columns:
            self._start_training(str(self._network_label))


class InputEditor:
    """Applies changes to what is loaded. One that comes while another is under way joins it."""

    def __init__(self, runner: TaskRunner, adopt: Callable[[Settled], None]) -> None:
        self._runner, self._adopt = runner, adopt
        self._changes: dict[str, Any] = {}
        self._columns: dict[str, Column] = {}

    @property
    def busy(self) -> bool:
        """Whether a change is under way."""
        return self._runner.busy

    def wanted(self, inputs: Inputs) -> Inputs:
        """Return `inputs` as they will be after the changes under way."""
        return replace(inputs, **self._changes) if self.busy else inputs

    def change(
        self, inputs: Inputs, place: Place, columns: Iterable[Column] = (), **changes: Any
    ) -> None:
        """`changes` are fields of `Inputs`."""
        if not self.busy:
            self._changes, self._columns = {}, {}
        self._changes |= changes
        self._columns |= {column.name: column for column in columns}
        wanted, edits = replace(inputs, **self._changes), tuple(self._columns.values())
        self._runner.run(place, partial(_adjusted, inputs, wanted, edits), self._adopt)

    def cancel(self) -> None:
        """Drop the changes under way."""
        self._runner.cancel()


def _adjusted(
    before: Inputs, wanted: Inputs, columns: tuple[Column, ...], progress: Progress
) -> Settled:
    assert wanted.table
    table = with_columns(wanted.table, columns, progress)
    return settled(before, replace(wanted, table=table), progress)


class NetworkTrainer(QObject):
    """Trains a network on the worker, and collects its loss at each epoch."""

    _epoch_ended = Signal(int, int, float)

    def __init__(self, runner: TaskRunner) -> None:
        super().__init__()
        self.settings = NetworkSettings()
        self.losses: list[float] = []
        """Of the epochs so far in the training under way."""
        self._runner = runner
        self._run_number = 0
        self._epoch_ended.connect(self._take_loss, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether a training is under way."""
        return self._runner.busy

    def start(
        self,
        table: LoadedTable,
        label: str,
        target: Target,
        done: Callable[[tuple[LoadedTable, LoadedModel]], None],
    ) -> None:
        """Train a network for `label`, and give `done` the table as it was split and the model."""
        self.losses = []
        self._run_number += 1
        on_epoch = partial(self._epoch_ended.emit, self._run_number)
        work = partial(train, table, label, self.settings, target, on_epoch=on_epoch)
        self._runner.run(Place.TRAINING, work, done)

    def cancel(self) -> None:
        """Stop the training under way, if there is one."""
        self._runner.cancel()

    def _take_loss(self, run_number: int, epoch: int, loss: float) -> None:
        if run_number == self._run_number:
            self.losses.append(loss)
