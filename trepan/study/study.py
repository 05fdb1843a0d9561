"""`Study` and `open_project`: one piece of work, from its inputs to its saved files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from trepan.charts import Analysis
from trepan.drawing import renderer
from trepan.engine.settings import QUESTION_SETTINGS, settings_for
from trepan.errors import TrepanError
from trepan.export.sql_dialects import dialect_named
from trepan.models.formats import Trusted
from trepan.models.network_settings import NetworkSettings
from trepan.models.recorded import NEEDS_QUESTIONS, AnswersChoice
from trepan.progress import Progress, unwatched
from trepan.study import exports, growth
from trepan.study.inputs import Choices, Inputs
from trepan.study.labels import outcome_named
from trepan.study.model_host import python_at
from trepan.study.opener import InputOpener, ModelOptions
from trepan.study.presentation import parse_picture_options
from trepan.study.project import locating
from trepan.study.project.contents import (
    Project,
    SavedRun,
    change_between,
    recipe_of,
)
from trepan.study.project.file import (
    ChangedOnDisk,
    FileVersion,
    cut_to_fit,
    free_name_beside,
    project_bytes,
    read_project,
    why_not_kept,
    write_project,
)
from trepan.study.project.pointers import folder_of
from trepan.study.request import is_project
from trepan.study.result import Result, Summary
from trepan.study.table import LoadedTable, read_sample, read_table, table_in_memory
from trepan.study.target import Target
from trepan.tree.conditions import Value

if TYPE_CHECKING:
    from trepan.explain.charts import GroupComparison
    from trepan.explain.performance import Performance
    from trepan.export.changes import Changes
    from trepan.export.loading import LoadedTree
    from trepan.study.drift.new_tree import NewTree
    from trepan.study.drift.results import Drift
    from trepan.study.one_row import RowExplanation
    from trepan.tree.names import Names
    from trepan.tree.nodes import Tree
FilePath = str | os.PathLike[str]


class Study:
    """A model, a table, and the tree that explains the model, with its held-back figures.

    It holds rows back and grows the tree just as the window does. A model file runs in a process
    of its own, which ends with `close`, at the end of a `with` block, or when the study is
    collected. Bad input raises `TrepanError`.

    Args:
        model: A model file, an object with `predict`, or a function of a DataFrame. With None, a
            network is trained on `label`.
        table: A table file, or a pandas, Polars or Arrow table.
        answers: In place of a model, the column with its decisions, scores or amounts. The tree
            then grows from real rows alone.
        answers_are: "decisions" or "numbers", if the column's values would mislead.
        let_in: Columns that the tree may test although they seem to give the answers away.
        against: A second model, so that the tree is of who it treats otherwise. To give its
            companions, Python or own cut-off, call `compare_with` instead.
        label: The column with the true classes.
        outcome: The class whose mean score, observed rate and lift each leaf gives. It is usually
            the rarest unless it is given.
        cut_off: Explain whether the probability of the model's last class is above this, such
            as 0.08, or whether its number is, such as 150000. Several make bands.
        probability: Explain the probability of `outcome`, or else of the last class, as a number.
        as_number: The network takes a label of few whole numbers as an amount, not as classes.
        sample: The name of a sample, in place of `table`.
        sheet: The table's sheet in a workbook, or its file in a .zip.
        trusted, companions, as_is, accept_guess, python, set_up_python: As for `open_model`.
        settings: Any parameter of `Trepan` that shapes the tree, such as `method`,
            `max_feature_references` or `random_state`, which is 0 unless it is given.
    """

    def __init__(
        self,
        model: Any = None,
        table: Any = None,
        *,
        answers: str | None = None,
        answers_are: str | None = None,
        let_in: str | Iterable[str] = (),
        against: Any = None,
        label: str | None = None,
        outcome: Value | None = None,
        cut_off: float | str | Iterable[float | str] | None = None,
        probability: bool = False,
        as_number: bool = False,
        sample: str | None = None,
        sheet: str | None = None,
        trusted: Trusted = False,
        companions: FilePath | Iterable[FilePath] = (),
        as_is: bool = False,
        accept_guess: bool = False,
        python: FilePath | None = None,
        set_up_python: bool = False,
        **settings: Any,
    ) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        valid = settings_for(**given)
        choices = {name: getattr(valid, name) for name in given}
        project = Project(choices=choices, network_settings=NetworkSettings(as_number=as_number))
        self._set_up(project, _options(trusted, python, set_up_python))
        target, rows = Target.asked_for(cut_off, probability), _table(table, sample, sheet)
        wanted = Inputs(rows, label, target=target, as_is=as_is, accepts_guess=accept_guess)
        let_in = (let_in,) if isinstance(let_in, str) else tuple(let_in)
        if answers is not None:
            if needless := [name for name in QUESTION_SETTINGS if given.get(name)]:
                raise TrepanError(f"{needless[0]} cannot be given with answers. {NEEDS_QUESTIONS}")
            wanted = replace(wanted, answers=AnswersChoice(answers, answers_are, let_in))
        elif let_in or answers_are:
            raise TrepanError("let_in and answers_are are for a column of answers. Give answers.")
        self.load(wanted, model, _paths(companions), outcome)
        if against is not None:
            with ExitStack() as on_failure:
                on_failure.enter_context(self)
                self.compare_with(against)
                on_failure.pop_all()

    def _set_up(self, project: Project, options: ModelOptions) -> None:
        self.project: Project = project
        self._opener, self._inputs = InputOpener(options), Inputs()
        self._progress = options.progress
        self._version: FileVersion | None = None
        self._other_files: list[Path] = []

    # For notebooks and scripts

    def compare_with(
        self,
        model: Any,
        *,
        cut_off: float | str | Iterable[float | str] | None = None,
        companions: FilePath | Iterable[FilePath] = (),
        as_is: bool = False,
        accept_guess: bool = False,
        python: FilePath | None = None,
    ) -> Self:
        """Open a second model, and drop any tree. `grow` then tells who is treated otherwise.

        The arguments are as for the first model, whose cut-off it takes unless it has its own.
        """
        self._connect("A comparison needs")
        wanted = Inputs(target=Target.asked_for(cut_off), as_is=as_is, accepts_guess=accept_guess)
        program = python_at(os.fspath(python)) if python else None
        inputs = self._opener.compared(self._inputs, wanted, model, _paths(companions), (), program)
        self._opener.note(*inputs.comparison_warnings)
        self._inputs, self.project = (
            inputs,
            replace(self.project, recipe=recipe_of(inputs), run=None),
        )
        return self

    def changes(self) -> Changes:
        """Return how many rows the second model treats otherwise, with their observed rates."""
        if not (run := self.project.run) and self.project.recipe.against:
            self._connect("A comparison needs")
        known = run.timeline.run.provenance if run else self._inputs.comparison
        if not (known and known.changes):
            raise TrepanError("There is no second model. Give one with against= or compare_with.")
        shown = self.project.presentation
        return known.changes.shown_with(shown.rated_class, shown.names.classes)

    def grow(self) -> Self:
        """Grow the tree to its end, or on from where a project left it, and return the study.

        If a second model changes nothing, no tree is grown.
        """
        self._connect()
        if self._inputs.no_change and not self.project.run:
            return self
        project, progress = self.project, self._progress
        if project.run:
            recipe, timeline = project.run.recipe, project.run.timeline
        else:
            settings = Choices(project.choices).settings
            recipe, timeline = project.recipe, growth.begin(self._inputs, settings, None, progress)
        timeline = growth.grown_to_end(timeline, progress)
        self.project = replace(project, run=SavedRun(recipe, timeline, timeline.latest))
        return self

    @property
    def tree(self) -> LoadedTree:
        """The tree that is shown. It predicts and exports without the model and the table."""
        from trepan.export.loading import LoadedTree

        return LoadedTree(exports.with_readings_of_run(self.result))

    def summary(self) -> Summary:
        """Return the tree's figures on the held-back rows. They read as sentences when printed."""
        result = self.result
        stored = result.timeline.run.provenance
        # Open inputs have given their warnings already, with the cells that a project leaves out.
        warnings = () if self._inputs.model else stored.warnings
        notes = dict.fromkeys([*self._opener.notes, stored.repeats, *warnings])
        return Summary.of(result, filter(None, notes))

    def explain_row(
        self, value: object = None, *, column: str | None = None, number: int | None = None
    ) -> RowExplanation:
        """Return one row's answer, path, main reasons and the nearest change that would turn it.

        Args:
            value: An identifier, any text that just one row has, or "COLUMN=VALUE".
            column: The column in which just one row has `value`, which may then be an amount.
            number: In place of a value, which is never taken for one: the row's number, from 1.
        """
        from trepan.study.one_row import explain_row

        if self.project.run:
            self._connect("A row's explanation needs")
        return explain_row(self.result, value, column, number, self._progress)

    def performance(self, outcome: Value | None = None) -> Performance:
        """Return Gini, KS, gains, calibration and a cut-off's effect, on the held-back rows.

        It needs a label. `outcome` is the study's outcome of interest unless it is given.
        """
        from trepan.study.performance import outcomes_of, performance_of

        inputs, tree, names = self._measured("Performance needs")
        rated = self.project.presentation.rated_class
        if outcome is not None and inputs.label is not None:
            rated = outcome_named(outcome, outcomes_of(inputs))
        return performance_of(inputs, tree, names, rated, self._progress)

    def groups(self, column: str, favourable: Value | None = None) -> GroupComparison:
        """Return how the groups that a column makes are treated, on the held-back rows.

        Ratios and wrong declines need the `favourable` answer, unless the classes' names tell it.
        """
        from trepan.study.groups import compare_groups, favourable_named

        inputs, tree, names = self._measured("The groups need")
        favourable = favourable_named(favourable, inputs, names)
        return compare_groups(inputs, tree, names, column, favourable, self._progress)

    def _measured(self, need: str) -> tuple[Inputs, Tree | None, Names]:
        self._connect(need)
        model, live = self._inputs.model, self.project.run and self.project.run.timeline.run.live
        assert model
        if live and live.model is model:  # A tree of two models' changes is no tree of the first.
            return self._inputs, (tree := self.result.tree), tree.names
        names = self.project.presentation.names.about(model.quantity, model.is_recorded)
        return self._inputs, None, names

    def on_new_rows(self, table: Any, **reading: Any) -> Drift:
        """Return how the tree holds on a later table, which is a file or a DataFrame.

        The tree stays as it is. The model and the first table are used if they are at hand.
        `reading` takes the options of `read_table`, such as `sheet`, where a guess will not do.
        """
        from trepan.study.drift.measuring import ProjectFiles, drift_on

        result, run, options = self.result, self.project.run, self._opener.options
        assert run
        folders = [folder_of(self._version.path)] if self._version else []
        statuses = locating.look_for(locating.pointers_in(run.recipe), folders, options.progress)
        how = "--trust" if options.on_command_line else "trusted=True"
        how = options.how_to_trust or f"If you trust it, give {how}."
        files = ProjectFiles(statuses, options.trusted, how, self._connect, self._opener.matched_as)
        if isinstance(table, str | os.PathLike):
            self._other_files.append(Path(table).absolute())
        return drift_on(table, reading, self.project, result, files, options.progress)

    def regrow(self, drift: Drift) -> NewTree:
        """Grow a new tree on a later table, and return what differs. The study keeps its own."""
        from trepan.study.drift.new_tree import new_tree

        return new_tree(drift.rows, self._progress)

    def take_up(self, new: NewTree) -> Self:
        """Go on with a new tree and its later table, in place of the study's own."""
        self._other_files = self.input_paths
        self.project, self._inputs, self._opener.notes = new.project, new.inputs, []
        self._opener.note(new.notice)
        return self

    def add_to_report(self, *results: Analysis) -> Self:
        """Put results, such as `performance()`, into the report, the slides and the project."""
        kept = self.project.presentation.charts
        for chart in (cut_to_fit(chart) for result in results for chart in result.charts):
            if chart not in kept:
                if refusal := why_not_kept(chart, kept):
                    raise TrepanError(refusal)
                kept += (chart,)
        presentation = replace(self.project.presentation, charts=kept)
        self.project = replace(self.project, presentation=presentation)
        return self

    def save(
        self, path: FilePath, *, sql: str | None = None, reasons: int = 0, **picture: str | bool
    ) -> str | None:
        """Write the file that the ending names, and return a notice about it if there is one.

        Args:
            path: A project (.trepan), a report (.html, .report.pdf), a picture (.png, .svg, .pdf),
                or an export (.xlsx, .csv, .sql, .leaf.sql, .py, .json, .txt, .dot).
            sql: The dialect of a .sql file.
            reasons: How many of each row's main reasons a .csv gives, up to 10.
            picture: How the tree is drawn, such as `page="slide"` or `legend=False`.
        """
        dialect_named(sql)
        words = {True: "yes", False: "no"}
        pairs = [f"{k}={words[v] if isinstance(v, bool) else v}" for k, v in picture.items()]
        target = Path(path)
        return self.save_all({target: self._version}, pairs, sql, reasons)[target] or None

    def close(self) -> None:
        """End the model's process. Everything but growth and the scored rows still works."""
        self._opener.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = self.result.headline if self.project.run else self._inputs.no_change
        return f"<Study: {state or 'no tree yet'}>"

    # For the window and the command line

    @classmethod
    def of(
        cls,
        project: Project,
        options: ModelOptions | None = None,
        *,
        inputs: Inputs | None = None,
        other_files: Iterable[Path] = (),
    ) -> Self:
        """Wrap work that exists. `inputs` are open now, and no save may replace `other_files`."""
        study = cls.__new__(cls)
        study._set_up(project, options or ModelOptions())
        study._inputs, study._other_files = inputs or Inputs(), [*other_files]
        return study

    @classmethod
    def from_file(cls, path: Path, options: ModelOptions) -> Self:
        """Read a project and look for its files, but open none of them."""
        # In this order, a change between the two is noticed by the next save.
        version, project = FileVersion.now(path), read_project(path)
        own = project.run.recipe if project.run else project.recipe
        statuses = locating.look_for(locating.pointers_in(own), [folder_of(path)], unwatched)
        found = locating.same_files(statuses)
        run = project.run and replace(project.run, recipe=locating.moved_to(own, found))
        project = replace(project, recipe=locating.moved_to(project.recipe, found), run=run)
        study = cls.of(project, options, other_files=locating.found_paths(statuses))
        study._version = version
        study._opener.note(*(each.fault for each in statuses.values()))
        if run and (change := change_between(run.recipe, project.recipe)):
            study._opener.note(f"This tree was grown before the {change} changed.")
        return study

    def load(
        self, wanted: Inputs, model: Any, companions: Sequence[Path], outcome: Value | None = None
    ) -> Inputs:
        """Match a model to `wanted` and return that. With None, use its answers, or train one."""
        project = self.project
        inputs, rated = self._opener.loaded(
            wanted, model, companions, outcome, project.network_settings
        )
        presentation = replace(project.presentation, rated_class=rated)
        self.project = replace(project, recipe=recipe_of(inputs), presentation=presentation)
        self._inputs = inputs
        return inputs

    @property
    def result(self) -> Result:
        """The tree that is shown, with its run and its presentation."""
        if not (run := self.project.run):
            if self._inputs.no_change:
                raise TrepanError(self._inputs.no_change)
            if self._version:
                name = self._version.path.name
                raise TrepanError(
                    f"{name} holds no tree yet. Open it in the window, and press Grow."
                )
            raise TrepanError("The study has no tree yet. Call grow() first.")
        result = Result.of(run.timeline, run.shown, self.project.presentation)
        return replace(result, opened=self._inputs)

    @property
    def input_paths(self) -> list[Path]:
        """The files that no save may replace, whether they are open or not."""
        project = self.project
        own = locating.paths_in(project.run.recipe) if project.run else []
        hosts = self._inputs.host, self._inputs.against and self._inputs.against.host
        opened = [path for host in hosts if host for path in (host.path, *host.companions)]
        return [*locating.paths_in(project.recipe), *own, *opened, *self._other_files]

    def check_target(self, path: Path) -> None:
        """Refuse a file of no known kind, one that cannot be written, and any of the inputs."""
        if not is_project(path):
            exports.check_format(path)
        exports.check_target(path, self.input_paths)

    def content(
        self, path: Path, sql: str | None = None, progress: Progress = unwatched, reasons: int = 0
    ) -> tuple[bytes, str]:
        """Return what to write at `path`, and any notice about it."""
        if is_project(path):
            return project_bytes(self.project, path, progress), ""
        if (ending := exports.format_of(path)) not in exports.DRAWN:
            return exports.exported(self.result, ending, progress, sql, reasons)
        content, notice = renderer().draw_file(self.result, ending)
        if ending == ".pdf" and "report" in path.name.lower():
            notice += (
                f" This is the tree alone. For the report, end the name in {exports.PDF_REPORT}."
            )
        return content, notice.strip()

    def save_all(
        self,
        targets: Mapping[Path, FileVersion | None],
        picture: Sequence[str],
        sql: str | None,
        reasons: int = 0,
        later: Drift | None = None,
    ) -> dict[Path, str]:
        """Write several files, and return the notice about each.

        A project that has changed since its given version stays, and the new one goes beside it.
        With `later`, a .csv holds that table's rows.
        """
        for path in targets:
            self.check_target(path)
        reasons = exports.reasons_wanted(reasons, targets)
        endings, presentation = set(map(exports.format_of, targets)), self.project.presentation
        if ".csv" in endings and self.project.run and not later:
            self._connect("The scored rows need")
        elif presentation.total_column is not None and endings & {".xlsx", *exports.REPORTS}:
            # Without the table, the file says that the totals are left out.
            with suppress(TrepanError):
                self._connect()
        options = parse_picture_options(picture, presentation.picture)
        drawn = copy(self)
        drawn.project = replace(self.project, presentation=replace(presentation, picture=options))
        # All are made before any is written, so that a model that fails leaves no mixed set.
        files = {
            path: later.scored_rows(reasons)
            if later and exports.format_of(path) == ".csv"
            else drawn.content(path, sql, reasons=reasons)
            for path in targets
        }
        conflicts = []
        for path, (content, _) in files.items():
            if not is_project(path):
                exports.write_file(path, content, unwatched)
                continue
            try:
                self._version = write_project(path, content, targets[path])
            except ChangedOnDisk as error:
                beside = write_project(free_name_beside(path), content, None).path.name
                conflicts.append(f"{error} It was left as it is, and this run is in {beside}.")
        if conflicts:
            raise TrepanError("\n".join(conflicts))
        return {path: notice for path, (_, notice) in files.items()}

    def _connect(self, need: str = "Growth needs") -> Inputs:
        """Open a project's table and model, unless they are open, and return them."""
        run, progress = self.project.run, self._progress
        if not self._inputs.model:
            path = self._version.path if self._version else None
            self._inputs = self._opener.reopened((run or self.project).recipe, need, path)
        if run and not run.timeline.run.live:
            timeline = growth.reconnected(run.timeline, self._inputs, progress)
            shown = timeline.points[run.timeline.points.index(run.shown)]
            # An older project learns its held-back rows here.
            recipe = replace(run.recipe, split=recipe_of(self._inputs).split)
            self.project = replace(self.project, run=SavedRun(recipe, timeline, shown))
        return self._inputs


def open_project(
    path: FilePath,
    *,
    trusted: Trusted = False,
    python: FilePath | None = None,
    set_up_python: bool = False,
) -> Study:
    """Open a .trepan file of any version, and return its `Study`. No code runs from the file.

    The tree, the figures, the pictures and the report need no other file. The model and the table
    are opened only for `grow`, the scored rows and a column's totals. `trusted`, `python` and
    `set_up_python` are for the model, as in `open_model`.
    """
    return Study.from_file(Path(path), _options(trusted, python, set_up_python))


def _options(trusted: Trusted, python: FilePath | None, set_up_python: bool) -> ModelOptions:
    return ModelOptions(trusted, python_at(os.fspath(python)) if python else None, set_up_python)


def _paths(files: FilePath | Iterable[FilePath]) -> list[Path]:
    several = [files] if isinstance(files, str | os.PathLike) else files
    return [Path(each).absolute() for each in several]


def _table(table: Any, sample: str | None, sheet: str | None) -> LoadedTable:
    if (table is None) == (sample is None):
        raise TrepanError("Give either a table or the name of a sample.")
    if sample is not None:
        return read_sample(sample, unwatched)
    if isinstance(table, str | os.PathLike):
        overrides = {} if sheet is None else {"sheet": sheet}
        return read_table(Path(table).absolute(), overrides, unwatched)
    return table_in_memory(table, unwatched)
