"""Takes a request through its stages: read the table, ask for trust, load the model, match it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from trepan.errors import TrepanError
from trepan.models.model import ModelStopped
from trepan.progress import Progress
from trepan.study import table as tables
from trepan.study.inputs import Inputs, Settled, settled
from trepan.study.model_host import ModelFiles, ModelHost
from trepan.study.request import ModelChoices, Request
from trepan.study.table import LoadedTable, Overrides, Preview, preview
from trepan.study.target import Target
from trepan.study.timeline import LiveRun
from trepan.tables.table import Doubt
from trepan.tree.columns import Kind
from trepan_gui.document.problems import Place, Problems
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.tasks import TaskRunner
from trepan_gui.kit.worker import Worker

T = TypeVar("T")

# A sound model finishes its batch well within this, and is spared the reloading.
_MILLISECONDS_OF_GRACE = 1000


class HostPool(QObject):
    """Ends each model's process once nothing needs it, or when a cancel waits for it."""

    interrupted = Signal()

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._running: set[ModelHost] = set()
        self._grace = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_GRACE)
        self._grace.timeout.connect(self._interrupt)

    def add(self, host: ModelHost) -> None:
        """Take charge of a model's process."""
        self._running.add(host)

    def keep_only(self, needed: Collection[ModelHost | None]) -> None:
        """End every process but those of the `needed` models."""
        for host in self._running.difference(needed):
            self._running.remove(host)
            host.stop()

    def hurry(self) -> None:
        """Ends any model that is still holding up a cancelled job a moment from now."""
        if self._is_stuck() and not self._grace.isActive():
            self._grace.start()

    def _is_stuck(self) -> bool:
        jobs = self._worker.jobs
        return bool(jobs) and jobs[0].cancelled.is_set()

    def _interrupt(self) -> None:
        if not self._is_stuck():
            return
        asked = [host for host in self._running if host.is_asked]
        for host in asked:
            host.stop()
        if asked:
            self.interrupted.emit()
        else:
            self._grace.start()


# These decide what the columns are called, so kinds that were chosen by name do not outlast them.
_SHAPING = ("encoding", "separator", "header_row", "sheet")


@dataclass(frozen=True, eq=False)
class ImportQuestion:
    """The open question of how a file is read: the options so far, and the rows that they give."""

    path: Path
    held_back: bool
    overrides: Overrides
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """Those that were chosen in the column list, where the file is loaded already."""
    refused: tuple[Overrides, str] | None = None
    """The options that a full read failed with, and why. It may lie past the preview's rows."""
    preview: Preview | None = None

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why the file would be refused with the present options."""
        if self.preview and self.preview.doubts:
            return self.preview.doubts
        return (self.refused[1],) if self.refused and self.refused[0] == self.overrides else ()


class ImportPrompt:
    """Holds the `ImportQuestion`, and previews the file again as its options change."""

    def __init__(self, runner: TaskRunner) -> None:
        self.question: ImportQuestion | None = None
        self._runner = runner
        self._read: Callable[[Overrides], None] | None = None

    def ask(self, question: ImportQuestion, read: Callable[[Overrides], None]) -> None:
        """Open a question, and preview its file. `read` gets the options that are accepted."""
        self.question, self._read = question, read
        self._preview(question)

    def override(self, name: str, value: object) -> None:
        """None asks for a guess again."""
        if self.question and self.question.overrides.get(name) != value:
            dropped = {name, "kinds"} if name in _SHAPING else {name}
            overrides = {k: v for k, v in self.question.overrides.items() if k not in dropped}
            if value is not None:
                overrides[name] = value
            self.question = replace(self.question, overrides=overrides)
            self._preview(self.question)

    def accept(self) -> None:
        """Close the question, and have the file read with its options."""
        question, read = self.question, self._read
        self.cancel()
        if question and read:
            read(question.overrides)

    def cancel(self) -> None:
        """Close the question, and read nothing."""
        self._runner.cancel()
        self.question = self._read = None

    def _preview(self, question: ImportQuestion) -> None:
        work = partial(preview, question.path, question.overrides, question.kinds)
        self._runner.run(Place.TABLE, work, self._has_preview)

    def _has_preview(self, made: Preview) -> None:
        if self.question:
            self.question = replace(self.question, preview=made)


_BOTH = "To change both, drop the table and the model together, or remove the model first."
_BY_HAND = "To match it by hand, remove the present model first."


class LoaderOwner(Protocol):
    """What the loader needs of the document."""

    inputs: Inputs
    problems: Problems
    preferences: Preferences

    @property
    def live(self) -> LiveRun | None:
        """The inputs of the present tree, if there is one that can grow."""


class InputLoader:
    """Opens files. What is loaded changes only once all that would replace it has opened."""

    def __init__(
        self,
        owner: LoaderOwner,
        runner: TaskRunner,
        import_prompt: ImportPrompt,
        hosts: HostPool,
        adopt: Callable[[Settled, Request], None],
    ) -> None:
        self.waiting_model: Path | None = None
        """A model that has no table yet, or that could not be loaded."""
        self.question: ModelFiles | None = None
        """Files that wait for the user's trust, or for their word on those that were found."""
        self.python: Path | None = None
        self.may_set_up_python = False
        """The user's word for one download, which the next model to be loaded uses up."""
        self._owner, self._runner, self._import_prompt = owner, runner, import_prompt
        self._hosts, self._adopt = hosts, adopt
        self._request = Request()
        self._staged = Inputs()
        self._attempt: Path | None = None
        """The model file that is being opened, or that has just failed to open."""
        self._python_to_try: Path | None = None
        self._vouched_for: set[str] = set()

    @property
    def busy(self) -> bool:
        """Whether a request is under way, or waits for the user's answer."""
        return self._runner.busy or bool(self.question or self._import_prompt.question)

    @property
    def has_failed(self) -> bool:
        """Whether the last model file failed to open, and its error is still shown."""
        return self._attempt is not None and Place.MODEL in self._owner.problems

    def trusts(self, fingerprint: str) -> bool:
        """Return whether the user has trusted the file with this SHA-256, now or earlier."""
        return fingerprint in self._vouched_for | self._owner.preferences.trusted

    def open(self, request: Request) -> None:
        """What the request does not name stays."""
        if self.busy:
            request = _together(self._request, request)
        if request.companions and not request.model:
            request = self._with_present_model(request)
        self._begin(request, Place.TABLE, Place.MODEL)
        if request.sample:
            work = partial(tables.read_sample, request.sample)
            self._runner.run(Place.TABLE, work, self._has_table)
        elif request.table:
            earlier, live = self._owner.inputs.table, self._owner.live
            if live and not (earlier and earlier.path == request.table):
                # A return to the tree's table brings back what was chosen for it.
                earlier = live.table
            chosen = earlier.chosen if earlier and earlier.path == request.table else {}
            kinds = {name: column.kind for name, column in chosen.items()}
            question = ImportQuestion(request.table, False, request.overrides, kinds)
            read = partial(tables.read_table, request.table, earlier=earlier)
            self._read(question, read, self._has_table, ask=request.with_options)
        else:
            self._has_table(self._owner.inputs.table)

    def _with_present_model(self, request: Request) -> Request:
        host = self._owner.inputs.host
        model = self.waiting_model or (host.path if host else None)
        known = self._request.companions if self.waiting_model else host and host.companions
        added = dict.fromkeys([*(known or ()), *(request.companions or ())])
        return replace(request, model=model, companions=tuple(added))

    def hold_back(self, path: Path | None, overrides: Overrides, *, ask: bool) -> None:
        """With no path, a quarter of the first table is held back again."""
        inputs = self._owner.inputs
        assert inputs.table
        self._begin(Request(), Place.HELD_BACK)
        first, optional = inputs.table, inputs.unneeded_columns

        def read(overrides: Overrides, progress: Progress) -> Inputs:
            if path:
                table = tables.with_second(first, path, overrides, optional, progress)
            else:
                table = tables.without_second(first, progress)
            split = replace(inputs, table=table).split_for_model()
            return settled(inputs, split, progress)[0] if inputs.answers else split

        def done(split: Inputs) -> None:
            self._adopt((split, None), Request())

        if path:
            self._read(ImportQuestion(path, True, overrides), read, done, ask=ask)
        else:
            self._runner.run(Place.HELD_BACK, partial(read, {}), done)

    def open_again(self, python: Path | None) -> None:
        """The model that has just failed, or else the loaded one. `python` stays if it works."""
        inputs, request, failed = self._owner.inputs, self._request, self.has_failed
        path = self._attempt if failed else inputs.host.path if inputs.host else self.waiting_model
        own = Request(companions=tuple(inputs.host.companions)) if inputs.host else request
        self._begin(request if failed else own, Place.MODEL)
        self._python_to_try = python
        self._staged = self._staged if failed else inputs
        if path and self._staged.table:
            self._vet(path)
        else:
            self.python = python

    def answer(self, *, trusted: bool, with_found: bool = True) -> None:
        """Load or refuse the files in `question`, with or without those found beside them."""
        question, self.question = self.question, None
        if question and trusted:
            files = question if with_found else question.without_found()
            for fingerprint in files.fingerprints.values():
                if fingerprint not in self._vouched_for:
                    self._owner.preferences.trust(fingerprint)
            self._load(files)
        elif question:
            self.waiting_model = self._attempt = None
            self.may_set_up_python = False
            refusal = (
                f"{question.path.name} was not opened, since it can run code. Open it again if "
                "you trust it, or ask for the model as an ONNX or skops file."
            )
            self._owner.problems.report(Place.MODEL, TrepanError(refusal))

    def give_up(self) -> None:
        """A cancel by the user, who may want to try the model again."""
        attempt = self._attempt if self._runner.busy or self.has_failed else None
        if attempt and self._runner.busy:
            stopped = ModelStopped(f"{attempt.name} was not opened, since you cancelled.")
            self._owner.problems.report(Place.MODEL, stopped)
        self.cancel()
        self._attempt, self.may_set_up_python = attempt, False

    def cancel(self) -> None:
        """Stop the request under way, and close its questions."""
        self._runner.cancel()
        self._import_prompt.cancel()
        self.question = self._attempt = None

    def _begin(self, request: Request, *places: Place) -> None:
        self.cancel()
        if self.waiting_model and not request.model:
            # The model that waits for a table keeps what came with it.
            request = _with_model_of(request, replace(self._request, model=None))
        self._request, self._python_to_try = request, self.python
        self._owner.problems.forget(*places)

    def _read(
        self,
        question: ImportQuestion,
        read: Callable[[Overrides, Progress], T],
        done: Callable[[T], None],
        *,
        ask: bool,
    ) -> None:
        def attempt(overrides: Overrides, *, asked: bool = True) -> None:
            def ask_again(error: TrepanError) -> bool:
                if asked or isinstance(error, Doubt):
                    refused = (overrides, str(error))
                    again = replace(question, overrides=overrides, refused=refused)
                    self._import_prompt.ask(again, attempt)
                return self._import_prompt.question is not None

            place = Place.HELD_BACK if question.held_back else Place.TABLE
            self._runner.run(place, partial(read, overrides), done, handled=ask_again)

        if ask:
            self._import_prompt.ask(question, attempt)
        else:
            attempt(question.overrides, asked=False)

    def _has_table(self, table: LoadedTable | None) -> None:
        inputs, request = self._owner.inputs, self._request
        staged = Inputs(table, self._label_for(table), host=inputs.host, target=inputs.target)
        if table and table.is_version_of(inputs.table):
            kept = set(inputs.picks.values()) <= table.proposals.keys()
            staged = replace(staged, picks=inputs.picks if kept else {})
        if (earlier := inputs.preparation) and (earlier.is_reconstructed or earlier.is_edited):
            # Figures from the first table are nearer to the owner's than those of a later one.
            is_same = bool(table and table.is_version_of(inputs.table))
            staged = replace(
                staged, preparation=replace(earlier, is_accepted=earlier.is_accepted and is_same)
            )
        elif table is inputs.table:
            staged = replace(staged, preparation=earlier)
        self._staged = staged
        path = request.model or self.waiting_model
        is_again = table and table.is_version_of(inputs.table) and not (path or request.sample)
        if table and (answers := request.answers or (inputs.answers if is_again else None)):
            label = None if staged.label == answers.column else staged.label
            target = request.target if request.answers else inputs.target
            self._answer(Inputs(table, label, target=target, answers=answers))
        elif request.sample and not request.model:
            self.waiting_model = None
            self._adopt((Inputs(table, staged.label), None), request)
        elif path:
            if not (inputs.model or inputs.host):
                # There is nothing to lose, and the table's label may be what the model needs.
                self._adopt((staged, None), Request())
            self._vet(path)
        elif staged.host:
            self._match(staged)
        else:
            self._adopt((staged, None), request)

    def _answer(self, wanted: Inputs) -> None:
        def work(progress: Progress) -> Settled:
            try:
                return settled(before, wanted, progress)
            except TrepanError as error:
                # The table opens all the same, so that another column can be chosen.
                return Inputs(wanted.table, wanted.label), error

        before, request = self._owner.inputs, self._request
        self._runner.run(Place.MODEL, work, lambda result: self._adopt(result, request))

    def _label_for(self, table: LoadedTable | None) -> str | None:
        inputs, asked = self._owner.inputs, self._request.label
        if table and asked is not None:
            try:
                tables.check_label(table, asked)
                return asked
            except TrepanError as error:
                self._owner.problems.report(Place.TABLE, error)
                self._request = replace(self._request, label=None)
        if not table or table is inputs.table:
            return inputs.label
        return table.own_label or (inputs.label if inputs.label in table.proposals else None)

    def _vet(self, path: Path) -> None:
        self._attempt = path
        work = partial(ModelFiles.of, path, self._request.companions)
        self._runner.run(Place.MODEL, work, self._ask)

    def _ask(self, files: ModelFiles) -> None:
        inputs = self._owner.inputs
        if not (inputs.model or inputs.host):
            self.waiting_model = files.path
        if self._request.trusted:
            self._vouched_for.update(files.without_found().fingerprints.values())
            # The word was given for this content, and not for what the file may hold later.
            self._request = replace(self._request, trusted=False)
        if all(map(self.trusts, files.fingerprints.values())):
            self._load(files)
        else:
            self.question = files

    def _load(self, files: ModelFiles) -> None:
        companions = (*files.named, *files.found)
        self._request = replace(self._request, companions=companions)
        if self._staged.table:
            allowed, self.may_set_up_python = self.may_set_up_python, False
            trusted, python = set(files.fingerprints.values()), self._python_to_try
            work = partial(
                ModelHost, files.path, trusted, python, companions=companions, set_up_python=allowed
            )
            self._runner.run(Place.MODEL, work, self._has_host, discard=ModelHost.stop)

    def _has_host(self, host: ModelHost) -> None:
        self._hosts.add(host)
        staged, request, live = self._staged, self._request, self._owner.live
        if live and (own := live.model.first.host) and own.can_stand_for(host):
            host = own
        if staged.host and staged.host.sha256 == host.sha256 and not request.model_choices:
            if not staged.host.is_copy_of(host) and (earlier := staged.preparation):
                # With other companions it is found anew, and keeps the user's own steps.
                staged = replace(staged, preparation=replace(earlier, doubts=("",)))
        else:
            kept = request.model_choices or self._choices_for(host)
            staged = Inputs(
                staged.table, staged.label, None, host, kept.preparation, kept.picks, kept.target
            )
        if request.target != Target():
            staged = replace(staged, target=request.target)
        staged = replace(staged, as_is=request.as_is, accepts_guess=request.accepts_guess)
        self._match(replace(staged, host=host, model=None))

    def _choices_for(self, host: ModelHost) -> ModelChoices:
        """A model with the same classes, on the same table, is taken for a new version."""
        inputs, live = self._owner.inputs, self._owner.live
        if live and (own := live.model.first).host is host:
            return ModelChoices(own.picks, own.target, own.preparation)
        earlier, table = inputs.host, self._staged.table
        if not (earlier and table and earlier.classes == host.classes):
            return ModelChoices()
        if host.path.name == earlier.path.name:
            return ModelChoices(target=inputs.target)
        # Under another name it may predict something else, which the class names would misname.
        is_same_table = table.is_version_of(inputs.table)
        return ModelChoices(target=replace(inputs.target, names=()) if is_same_table else Target())

    def _match(self, wanted: Inputs) -> None:
        self._runner.run(Place.MODEL, partial(settled, Inputs(), wanted), self._has_matched)

    def _has_matched(self, result: Settled) -> None:
        (inputs, error), request = result, self._request
        assert inputs.table
        assert inputs.host
        if error and self._owner.inputs.model:
            only_table = request.table and not request.model
            advice = f"{inputs.table.name} was not opened. {_BOTH}" if only_table else _BY_HAND
            self._owner.problems.report(Place.MODEL, error, advice)
            return
        self.waiting_model = self._attempt = None
        self.python = inputs.host.python
        self._adopt(result, replace(request, model=inputs.host.path))


def _together(earlier: Request, later: Request) -> Request:
    """A model dropped while its table is still being read belongs with it, and the reverse."""
    if later.sample or (later.table and later.model):
        return later
    if not (later.table or later.model):
        added = (*(earlier.companions or ()), *(later.companions or ()))
        return replace(earlier, companions=added or earlier.companions)
    rows, model = (later, earlier) if later.table else (earlier, later)
    return _with_model_of(rows, model)


def _with_model_of(request: Request, other: Request) -> Request:
    names = ("model", "trusted", "model_choices", "as_is", "accepts_guess", "target")
    kept = {name: getattr(other, name) for name in names}
    return replace(request, companions=request.companions or other.companions, **kept)
