"""Reopening a project in the window: loading its table and model, and joining its tree to them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary, WeakSet

from trepan.engine.settings import Settings
from trepan.errors import TrepanError
from trepan.models.formats import Trusted
from trepan.progress import Progress
from trepan.study.growth import OtherAnswers, reconnected
from trepan.study.inputs import Inputs
from trepan.study.model_host import ModelFiles
from trepan.study.project import locating
from trepan.study.project.contents import (
    ModelRecipe,
    Recipe,
    SecondRecipe,
    StoredNetwork,
    change_between,
    inputs_from,
    recipe_of,
    recipe_of_run,
    with_stored_network,
)
from trepan.study.project.locating import FileStatuses, Role
from trepan.study.request import ModelChoices, Request
from trepan.study.timeline import Run, Timeline
from trepan_gui.document.inputs import InputDocument
from trepan_gui.document.problems import Place
from trepan_gui.document.run import RunController, TreeDocument


class InputRestorer:
    """Loads a project's table and model, and remembers them for as long as they are absent."""

    def __init__(self, document: InputDocument, moved: Callable[[], None]) -> None:
        """`moved` hears that the user has shown where a file now lies."""
        self._document, self._runner, self._moved = document, document.runner(), moved
        self.has_moved_on = False
        """The user has chosen other files than the project's."""
        self._wanted = Recipe()
        self._findings: FileStatuses = {}
        self._folders: list[Path] = []
        """Where else to look: beside the project, and beside each file that the user shows."""
        self._train_for: str | None = None
        self._vouched = False
        self._may_ask = False
        self._needs_table = False
        """It is the second model's, and goes on once the first has given it the table."""
        self.second: InputRestorer | None = None
        if isinstance(document, TreeDocument):
            self.second = second = InputRestorer(document.second, moved)
            document.second.is_awaited = lambda: bool(second._wanted.model)

    @property
    def busy(self) -> bool:
        """Whether files are being looked for or read."""
        return self._runner.busy or bool(self.second and self.second.busy)

    @property
    def recipe(self) -> Recipe:
        """The present inputs, with the project's own for those that are not loaded."""
        inputs, wanted = self._document.inputs, self._wanted
        recipe = recipe_of(inputs) if inputs.table else wanted
        if self._waits_for_model:
            recipe = replace(recipe, model=wanted.model, target=wanted.target)
        if self.second and (awaited := self.second._wanted).model and recipe.table:
            recipe = replace(recipe, against=SecondRecipe(awaited.model, awaited.target))
        return recipe

    @property
    def findings(self) -> FileStatuses:
        """What is known of each file that is not loaded."""
        if not self._document.inputs.table:
            return self._findings
        waits = self._waits_for_model and Role.MODEL in self._findings
        return {Role.MODEL: self._findings[Role.MODEL]} if waits else {}

    @property
    def is_waiting(self) -> bool:
        """Whether the project names a table or a model that is not loaded."""
        return self._waits_for_model if self._document.inputs.table else bool(self._wanted.table)

    @property
    def trusted(self) -> Trusted:
        """Those files of the project's unopened model that the user has trusted."""
        model = self._wanted.model
        files = (model.file, *model.companions) if isinstance(model, ModelRecipe) else ()
        return self._vouched or tuple(filter(self._document.trusts, (f.sha256 for f in files)))

    @property
    def untrusted(self) -> ModelFiles | None:
        """The files of a model that was found, and that only the user's trust is lacking for."""
        model, status = self._wanted.model, self.findings.get(Role.MODEL)
        if isinstance(model, ModelRecipe) and status and status.is_same and status.runs_code:
            files = {Path(each.name): each.sha256 for each in (model.file, *model.companions)}
            if not (self._vouched or self._document.trusts(model.file.sha256)):
                return ModelFiles(Path(model.file.name), (), (), files)
        return self.second.untrusted if self.second else None

    @property
    def _waits_for_model(self) -> bool:
        inputs = self._document.inputs
        return isinstance(self._wanted.model, ModelRecipe) and not (inputs.model or inputs.host)

    def begin(self, recipe: Recipe, folder: Path | None, *, trusted: bool = False) -> None:
        """Find and load the recipe's files, looking in `folder` too.

        `trusted` is the user's word for the model, given on the command line.
        """
        if self.second:
            other = recipe.against
            own = Recipe(model=other.model, target=other.target) if other else Recipe()
            self.second.begin(own, folder, trusted=trusted)
        self._document.take_up(Inputs())
        self._wanted, self._findings, self._train_for = replace(recipe, against=None), {}, None
        self._vouched, self._may_ask, self.has_moved_on = trusted, False, False
        self._folders = [folder] if folder else []
        self._needs_table = bool(recipe.model and not self.second)
        if self.second:
            self._look()

    def follow(self) -> None:
        """Stop waiting for files once any model has loaded. Call it at every change."""
        inputs = self._document.inputs
        if inputs.model or inputs.host:
            self._wanted, self._findings = Recipe(), {}
        elif self._needs_table and inputs.table:
            self._needs_table, wanted = False, replace(inputs, target=self._wanted.target)
            if isinstance(network := self._wanted.model, StoredNetwork):
                work = partial(with_stored_network, wanted, network)
                self._runner.run(Place.MODEL, work, self._document.take_up)
            else:
                self._look()
        if self.second:
            self.second._may_ask |= self._may_ask
            self.second._folders = self._folders
            self.second.follow()

    def forget_model(self) -> None:
        """Stop waiting for the project's model, once its table is loaded."""
        if self._document.inputs.table:
            self._wanted = replace(self._wanted, model=None)

    def cancel(self) -> None:
        """Stop looking for files or reading them."""
        self._runner.cancel()
        if self.second:
            self.second.cancel()

    # What the user can do

    def go_on(self) -> None:
        """Look for the files again and load them, asking for trust if the model needs it."""
        self._may_ask = True
        self._look()
        self._document.announce()

    def find(self, role: Role, path: Path) -> None:
        """Try `path` as the missing file with this role, and look beside it for the others."""
        known = dict(self.findings)

        def work(progress: Progress) -> FileStatuses:
            lost = {r: each.saved for r, each in known.items() if each.fault and r is not role}
            others = locating.look_for(lost, [path.parent], progress)
            found = {r: each for r, each in others.items() if each.is_same}
            return (
                known | found | {role: locating.look_at(role, known[role].saved, [path], progress)}
            )

        if role in known:
            self._folders.insert(0, path.parent)
            self._runner.run(Place.TABLE, work, self._were_shown)
            self._document.announce()

    def offer(self, request: Request, otherwise: Callable[[Request], None]) -> None:
        """Load the request's files as the project's if they are, or else call `otherwise`."""
        given = {Role.TABLE: request.table, Role.MODEL: request.model}
        paths, known = {role: path for role, path in given.items() if path}, dict(self.findings)
        if not paths or request.with_options or not paths.keys() <= known.keys():
            otherwise(request)
            return

        def work(progress: Progress) -> FileStatuses:
            return {r: locating.look_at(r, known[r].saved, [p], progress) for r, p in paths.items()}

        def done(findings: FileStatuses) -> None:
            if all(each.is_same for each in findings.values()):
                self._were_shown(known | dict(findings))
            else:
                otherwise(request)

        self._runner.run(Place.TABLE, work, done)
        self._document.announce()

    def accept(self, role: Role) -> None:
        """Load a file that has changed, with the same choices. The tree is then out of date."""
        if not (role in self.findings and (found := self.findings[role].found)):
            return
        self._move_on(locating.pointing(self._wanted, {role: found}), retrain=role is Role.TABLE)

    def do_without_held_back(self) -> None:
        """Go on without the second table, holding back rows of the first instead."""
        self._move_on(replace(self._wanted, held_back=None, held_back_lacks=()), retrain=True)

    def _move_on(self, wanted: Recipe, *, retrain: bool) -> None:
        if retrain and isinstance(wanted.model, StoredNetwork):
            # It may have learnt from rows that are now held back.
            self._train_for = None if wanted.model.weights.remedy else wanted.model.predicts
            wanted = replace(wanted, model=None)
        self._wanted, self.has_moved_on = wanted, True
        self.go_on()

    # The stages

    def _look(self) -> None:
        pointers = locating.pointers_in(self._wanted)
        if self._document.inputs.table:
            pointers = {role: each for role, each in pointers.items() if role is Role.MODEL}
        work = partial(locating.look_for, pointers, tuple(self._folders))
        self._runner.run(Place.TABLE, work, self._has_looked)

    def _were_shown(self, findings: FileStatuses) -> None:
        if locating.same_files(findings).keys() - locating.same_files(self._findings).keys():
            self._moved()
        self._may_ask = True
        self._has_looked(findings)

    def _has_looked(self, findings: FileStatuses) -> None:
        self._findings = findings
        self._wanted = wanted = locating.pointing(self._wanted, locating.same_files(findings))
        if self._document.inputs.table:
            self._open_model()
        elif wanted.table and not any(f.fault for f in findings.values() if f.role != Role.MODEL):
            self._runner.run(Place.TABLE, partial(inputs_from, wanted), self._has_inputs)

    def _has_inputs(self, inputs: Inputs) -> None:
        self._document.take_up(inputs, self._train_for)
        self._train_for = None
        self._open_model()

    def _open_model(self) -> None:
        document, model, found = self._document, self._wanted.model, self.findings.get(Role.MODEL)
        if not (
            isinstance(model, ModelRecipe) and found and found.is_same and document.inputs.table
        ):
            return
        trusted, self._vouched = self._vouched, False
        # Somebody who has come to read is not asked about a model that they may never need.
        if found.runs_code and not (self._may_ask or trusted or document.trusts(model.file.sha256)):
            return
        columns = document.inputs.table.proposals.keys()
        picks = model.picks if set(model.picks.values()) <= columns else {}
        choices = ModelChoices(picks, self._wanted.target, model.preparation)
        request = Request(model=model.file.path, trusted=trusted, model_choices=choices)

        def open_with(companions: tuple[Path, ...]) -> None:
            document.open_inputs(replace(request, companions=companions))

        self._runner.run(Place.MODEL, partial(locating.companions_of, model), open_with)


class Reconnector:
    """Remembers the inputs of a project's tree, and joins it to them once they are loaded."""

    def __init__(
        self, document: TreeDocument, growing: RunController, present: Callable[[], Recipe]
    ) -> None:
        self._document, self._growing, self._present = document, growing, present
        self._runner = document.runner()
        # Undo can bring a stored run back long after another has taken its place.
        self._recipes: WeakKeyDictionary[Run, Recipe] = WeakKeyDictionary()
        self._tried: WeakSet[Inputs] = WeakSet()
        self._refused: WeakSet[Inputs] = WeakSet()
        self._then: Callable[[], None] | None = None

    @property
    def busy(self) -> bool:
        """Whether the stored tree is being checked against the model."""
        return self._runner.busy

    @property
    def stored_run(self) -> Run | None:
        """The run shown, if it came from a project and is not yet joined to a model."""
        timeline = self._growing.timeline
        return timeline.run if timeline and not timeline.run.live else None

    @property
    def is_due(self) -> bool:
        """Whether the tree's own inputs are loaded, and it cannot grow yet."""
        run, has_model = self.stored_run, self._document.inputs.explained is not None
        return has_model and run is not None and run in self._recipes and not self.change()

    def remember(self, run: Run, recipe: Recipe) -> None:
        """Note the inputs that a stored run was grown on."""
        self._recipes[run] = recipe

    def change(self, settings: Settings | None = None) -> str:
        """Return what differs from a stored run's, such as "model" or "settings", or ""."""
        run, inputs = self.stored_run, self._document.inputs
        if run is None or run not in self._recipes:
            return ""
        change = change_between(self._recipes[run], self._present())
        if change or not inputs.model:
            return change
        if inputs in self._refused:
            return "model"
        return "settings" if settings not in (None, run.settings) else ""

    def recipe_for(self, run: Run) -> Recipe:
        """Return the inputs that a run was grown on, with the files' present paths."""
        present = self._present()
        if run.live and not run.change(self._document.inputs, run.settings):
            return replace(present, label=run.live.label)
        recipe = recipe_of_run(run.live) if run.live else self._recipes.get(run, present)
        return locating.moved_to(recipe, locating.pointers_in(present))

    def follow(self) -> None:
        """Call `start` when it is due, but not again after a cancel or a failure."""
        if self.stored_run and self._document.inputs not in self._tried and self.is_due:
            self.start()

    def start(self, then: Callable[[], None] | None = None) -> None:
        """Join the stored run to its loaded inputs on the worker, and then call `then`."""
        timeline, inputs = self._growing.timeline, self._document.inputs
        if timeline and self.is_due:
            self._tried.add(inputs)
            self._then = then
            work, done = partial(reconnected, timeline, inputs), partial(self._take, timeline)
            self._runner.run(Place.TREE, work, done, handled=self._note_refusal)

    def allow_again(self) -> None:
        """Let `follow` try inputs that it has tried before."""
        self._tried.clear()

    def cancel(self) -> None:
        """Stop the check, and drop what was to follow it."""
        self._runner.cancel()
        self._then = None

    def _note_refusal(self, error: TrepanError) -> bool:
        if isinstance(error, OtherAnswers):
            self._refused.add(self._document.inputs)
        return False

    def _take(self, stored: Timeline, timeline: Timeline) -> None:
        growing = self._growing
        self.allow_again()
        if growing.timeline is stored:
            growing.shown = timeline.points[stored.points.index(growing.shown)]
            growing.timeline = timeline
            if self._then:
                self._then()
