"""The questions that the Columns, One row and Groups pages put to the model, and the answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any

from trepan.progress import Progress
from trepan.study.inputs import Inputs
from trepan.study.labels import favourable_answer
from trepan.study.model import LoadedModel
from trepan.study.table import FIXED_SEED, LoadedTable
from trepan.study.timeline import Point
from trepan.tree.columns import Kind
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document, Row, has_same_sources
from trepan_gui.features.explain import COLUMNS_PAGE, GROUPS_PAGE, ROW_PAGE
from trepan_gui.kit.tasks import Problem, Query

if TYPE_CHECKING:
    import pandas as pd

    from trepan.study.one_row import RowExplainer


class Method(Enum):
    """The kinds of question: each is answered by one function of `trepan.explain`."""

    IMPORTANCE = auto()
    DEPENDENCE = auto()
    ANSWERS = auto()
    REASONS = auto()
    SHAPLEY = auto()
    LIME = auto()
    ANCHOR = auto()
    CHANGES = auto()
    GROUPS = auto()


@dataclass(frozen=True)
class Question:
    """All that an answer depends on, besides the inputs."""

    method: Method
    point: Point | None = None
    column: str = ""
    label: Value | None = None
    row: Row = field(default_factory=Row)


@dataclass(frozen=True, eq=False)
class Explainer:
    """Answers questions about one model and table."""

    inputs: Inputs
    table: LoadedTable
    model: LoadedModel

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns that the model is given."""
        return list(dict.fromkeys(self.model.model.columns))

    @cached_property
    def varied_columns(self) -> list[str]:
        """The names of the model's columns that are not ignored."""
        return [name for name in self.columns if self.inputs.columns[name].kind is not Kind.IGNORED]

    def frame_of(self, row: Row) -> pd.DataFrame:
        """Return the table that a row is from: the first, or the second of held-back rows."""
        return self.table.second.frame if self.table.second and row.in_second else self.table.frame

    def cells(self, row: Row) -> dict[str, object]:
        """Return a row's cell in each of the model's columns, with the user's edits."""
        cells: dict[str, object] = dict.fromkeys(self.columns)
        if row.place is not None:
            frame = self.frame_of(row)
            cells = {name: frame[name].array[row.place] for name in self.columns}
        return cells | dict(row.edits)

    def answer(self, question: Question, progress: Progress) -> object:
        """Ask the model, on the worker. With one seed, a question always has one answer."""
        progress("Counting" if self.model.is_recorded else "Asking the model", None)
        from trepan.explain import anchor, dependence, importance, lime, shapley

        tree = question.point.snapshot.tree if question.point else None
        label, seed = question.label, FIXED_SEED
        if question.method is Method.GROUPS:
            from trepan.study.groups import compare_groups

            # The page puts the user's names in.
            return compare_groups(self.inputs, tree, Names(), question.column, label, progress)
        subject = self._rows.subject
        if question.method is Method.IMPORTANCE:
            return importance.importance(subject, tree=tree, seed=seed, progress=progress)
        if question.method is Method.DEPENDENCE:
            return dependence.dependence(
                subject, question.column, target=label, tree=tree, seed=seed, progress=progress
            )
        row = self.cells(question.row)
        match question.method:
            case Method.ANSWERS:
                return self._rows.answers(row, tree, progress), subject.row(row)
            case Method.REASONS:
                return self._rows.reasons(row, progress)
            case Method.SHAPLEY:
                return shapley.shapley(subject, row, target=label, seed=seed, progress=progress)
            case Method.LIME:
                return lime.lime(subject, row, target=label, seed=seed, progress=progress)
            case Method.ANCHOR:
                return anchor.anchor(subject, row, seed=seed, progress=progress)
        assert tree
        return self._rows.changes(row, tree, progress)

    @cached_property
    def _rows(self) -> RowExplainer:
        from trepan.study.one_row import RowExplainer

        return RowExplainer(self.model, self.table)


_MOST_ANSWERS = 200


@dataclass(frozen=True)
class Selection:
    """The user's choices. Where there is none, the usual one is taken."""

    column: str | None = None
    label: Value | None = None
    row: Row | None = None
    row_label: Value | None = None
    grouped_by: str | None = None
    favourable: Value | None = None


class ExplainState:
    """Answers the questions of the page that is shown, in order, and remembers the answers."""

    def __init__(self, document: Document) -> None:
        self.selection = Selection()
        self.explainer: Explainer | None = None
        self._document = document
        self._answers: dict[Question, Any] = {}
        self._query: Query[list[object]] = Query(document)
        """For the first question that is open. The list holds its answer, which may be None."""
        self._page = COLUMNS_PAGE.path
        """Of the three, the one that was shown last."""
        document.changed.connect(self._follow)
        document.explain_row.connect(self._show_row)

    # What there is

    @property
    def is_stopped(self) -> bool:
        """Whether the work was cancelled, and waits to be asked for again."""
        return self._query.cancelled

    @property
    def label(self) -> Value | None:
        """The class to explain: the user's choice, or else the usual one. A number has none."""
        if not self.explainer or self.explainer.model.quantity:
            return None
        chosen = self.selection.label
        return self.explainer.model.usual_class if chosen is None else chosen

    @property
    def favourable(self) -> Value | None:
        """The answer that a person would want: the user's choice, or else what the names tell."""
        if not self.explainer or self.selection.favourable in self.explainer.model.classes:
            return self.selection.favourable
        document = self._document
        return favourable_answer(self.explainer.model, document.inputs.label, document.names)

    @property
    def untyped_columns(self) -> list[str]:
        """The columns in which a typed row still needs a cell."""
        row = self.selection.row
        if not (self.explainer and row and row.place is None):
            return []
        typed = dict(row.edits)
        return [name for name in self.explainer.columns if name not in typed]

    @property
    def questions(self) -> list[Question]:
        """The questions of the page that is shown, in the order in which they are answered."""
        selection, result = self.selection, self._document.current_result
        point, row = result.point if result else None, selection.row
        if not self.explainer or (
            self.explainer.model.is_recorded and self._page == COLUMNS_PAGE.path
        ):
            return []
        if self._page == COLUMNS_PAGE.path:
            first = Question(Method.IMPORTANCE, point)
            found = self.answer(first)
            column = selection.column or (found.columns[0].column if found else None)
            if column is None:
                return [first]
            return [first, Question(Method.DEPENDENCE, point, column, self.label)]
        if self._page == GROUPS_PAGE.path and selection.grouped_by is not None:
            return [Question(Method.GROUPS, point, selection.grouped_by, self.favourable)]
        if self._page != ROW_PAGE.path or not row or self.untyped_columns:
            return []
        if self.explainer.model.is_recorded:
            return [Question(Method.ANSWERS, point, row=row)]
        label = selection.row_label
        is_changed = row.place is not None and bool(row.edits)
        questions = [
            Question(Method.ANSWERS, point, row=row),
            *([Question(Method.ANSWERS, point, row=replace(row, edits=()))] if is_changed else []),
            Question(Method.REASONS, row=row),
            *([Question(Method.CHANGES, point, row=row)] if point else []),
            *([] if label is None else [Question(Method.SHAPLEY, label=label, row=row)]),
            Question(Method.LIME, label=label, row=row),
            Question(Method.ANCHOR, row=row),
        ]
        unasked = (Method.CHANGES, Method.ANCHOR) if self.explainer.model.quantity else ()
        return [each for each in questions if each.method not in unasked]

    def answer(self, question: Question) -> Any:
        """Return the answer to a question, or None while it is open or has failed."""
        found = self._answers.get(question)
        return None if isinstance(found, Problem) else found

    def problem(self, question: Question) -> Problem | None:
        """Return the error that a question ended in, or None."""
        found = self._answers.get(question)
        return found if isinstance(found, Problem) else None

    # What the user does

    def ask(self, **changes: Any) -> None:
        """Change these fields of the `Selection`, and answer the questions that follow."""
        self.selection, self._query.cancelled = replace(self.selection, **changes), False
        self._document.announce()

    def _show_row(self, row: Row) -> None:
        self.selection, self._query.cancelled = replace(self.selection, row=row), False
        self._document.turn_to(ROW_PAGE.path)

    def edit(self, cells: Mapping[str, object]) -> None:
        """Put these cells, by column, in the row that is explained."""
        from trepan.cells import plain

        if not (self.explainer and (row := self.selection.row)):
            return
        edits, own = dict(row.edits) | dict(cells), self.explainer.cells(replace(row, edits=()))
        if row.place is not None:
            edits = {name: cell for name, cell in edits.items() if plain(cell) != plain(own[name])}
        self.ask(row=replace(row, edits=tuple(sorted(edits.items()))))

    def try_again(self) -> None:
        """Ask again what failed or was cancelled, reloading the model if it has stopped."""
        problems = [found for found in self._answers.values() if isinstance(found, Problem)]
        self._forget_problems()
        if any(problem.model_stopped for problem in problems):
            self._document.reload_model()
        self.ask()

    # The work

    def _follow(self) -> None:
        self._follow_inputs()
        document, query, explainer = self._document, self._query, self.explainer
        if isinstance(query.question, Question) and (query.answer or query.problem):
            self._answers[query.question] = query.answer[0] if query.answer else query.problem
            query.follow(None, None)
            if len(self._answers) > _MOST_ANSWERS:
                del self._answers[next(iter(self._answers))]
        if document.is_reloading:
            self._forget_problems()
        if document.page in (COLUMNS_PAGE.path, ROW_PAGE.path, GROUPS_PAGE.path):
            self._page = document.page
        wanted = next((each for each in self.questions if each not in self._answers), None)
        may_work = document.page == self._page and not document.waits_for(Command.ANALYSE)
        if wanted and explainer and may_work:
            query.follow(wanted, lambda progress: [explainer.answer(wanted, progress)])
        else:
            query.follow(wanted, None)

    def _follow_inputs(self) -> None:
        inputs, before, selection = self._document.inputs, self.explainer, self.selection
        if before and before.inputs is inputs:
            return
        self._query.follow(None, None)
        self._answers = {}
        now = (
            Explainer(inputs, inputs.table, inputs.model) if inputs.table and inputs.model else None
        )
        self.explainer = now
        if not (now and before and has_same_sources(now.table, before.table)):
            self.selection = Selection()
            return
        row = selection.row
        if row and (now.table.frame is not before.table.frame or now.columns != before.columns):
            row = replace(row, edits=())
        self.selection = replace(
            selection,
            column=selection.column if selection.column in now.varied_columns else None,
            label=selection.label if selection.label in now.model.classes else None,
            row=row,
            row_label=selection.row_label if selection.row_label in now.model.classes else None,
        )

    def _forget_problems(self) -> None:
        self._answers = {q: found for q, found in self._answers.items() if not self.problem(q)}
