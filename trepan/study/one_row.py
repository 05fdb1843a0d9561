"""One row's answer, path, main reasons and nearest change; and the reasons of many rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trepan.cells import plain
from trepan.charts import Analysis, Chart, Listing
from trepan.errors import TrepanError
from trepan.explain import changes
from trepan.explain.charts import waterfall
from trepan.explain.model import stage
from trepan.explain.reasons import Reason, Reasons
from trepan.explain.results import USUAL_REASONS, Flip, RowAnswers, Score, Shapley, WhatIf
from trepan.explain.shapley import shapley
from trepan.explain.subject import Row, Subject
from trepan.export.text import shortened
from trepan.models.recorded import NEEDS_QUESTIONS, has_answer
from trepan.models.targets import Banded
from trepan.progress import Progress
from trepan.study.model import LoadedModel, columns_of
from trepan.study.result import Result
from trepan.study.table import FIXED_SEED, LoadedTable
from trepan.tables.finding import IS, Filter, find_row
from trepan.tables.profile import as_text
from trepan.tree.conditions import Value
from trepan.tree.names import Names, class_text
from trepan.tree.nodes import Tree
from trepan.tree.rules import rule_for, rule_text
from trepan.wording import counted, excerpt, listed, quoted, rounded_cell

# The cells that the model is sent for one row's reasons grow as the square of the columns.
_MOST_ROWS, _MOST_WORK = 100_000, 40_000_000


class RowReasons(NamedTuple):
    """A row's Shapley values, and the main ones in words."""

    shapley: Shapley
    main: tuple[Reason, ...]


@dataclass(frozen=True, repr=False)
class RowExplanation(Analysis):
    """What the model says of one row and why. It prints as a few lines for a letter."""

    who: str
    """The row's number, and its identifier if the table has one."""
    names: Names
    tree: Tree | None
    answers: RowAnswers
    why: RowReasons | None = None
    what_if: WhatIf | None = None
    cells: tuple[tuple[str, str], ...] = ()
    source: str = ""

    @property
    def answer(self) -> Value | None:
        """The model's class, band or number. It is None where no answer is recorded."""
        return self.answers.model_label

    @property
    def score(self) -> float | None:
        """The model's probability of its class, or the number that it gives or that is cut."""
        if self.why and self.why.shapley.score.quantity:
            return self.why.shapley.this_row
        return self.answers.probability

    @property
    def leaf(self) -> int | None:
        """The leaf that the row reaches, if there is a tree."""
        return self.answers.path[-1][0] if self.tree else None

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Up to three, the largest first. Each has a `column`, its `cell` and its `value`."""
        return self.why.main if self.why else ()

    @property
    def nearest_change(self) -> dict[str, Value | None]:
        """The new cells, by column, that turn the model's answer. Empty if none were found."""
        return {each.column: each.new for each in self._flip.changes} if self._flip else {}

    @property
    def _flip(self) -> Flip | None:
        return next((f for f in self.what_if.flips if f.confirmed), None) if self.what_if else None

    def finding(self, unchanged: RowAnswers | None = None) -> str:
        """Return who it is, the model's answer and score, and what the tree says."""
        names, score = self.names, ""
        if (
            self.why
            and (units := self.why.shapley.score).quantity
            and not self.answers.units.quantity
        ):
            score = f"a {units.text(names)} of {units.level(self.why.shapley.this_row)}"
        return f"{self.who}: t{self.answers.sentence(names, unchanged, score)[1:]}"

    @property
    def lines(self) -> tuple[tuple[str, str], ...]:
        """The path, the reasons and the nearest change, each after its heading."""
        names, lines = self.names, []
        if self.tree and self.leaf is not None:
            rule = rule_text(rule_for(self.tree, self.leaf), names)
            said = class_text(self.tree.classes[self.tree.nodes[self.leaf].label], names)
            lines.append(("Path in the tree", f"Leaf {self.leaf} gives {said}: {rule}."))
        if self.why:
            found = self.why.shapley
            texts = [f"{each.text(names)}." for each in self.reasons]
            lines += [(f"Reason {at}", text) for at, text in enumerate(texts, 1)]
            if not texts:
                lines.append(("Reasons", "No column moves the score towards this answer."))
            average = f"The average {found.score.text(names)}, {found.score.level(found.average)}"
            lines.append(("Measured from", f"{average} over {counted(found.rows_used, 'row')}."))
        if flip := self._flip:
            changing = listed(change.text(names) for change in flip.changes)
            turned = f"the model then says {class_text(flip.model_label, names)}"
            lines.append(("Nearest change", f"{changing}: {turned}."))
        elif self.what_if:
            lines.append(("Nearest change", "None was found that turns the model's answer."))
        return tuple(lines)

    @property
    def charts(self) -> tuple[Chart, ...]:
        listing = Listing(("Part", "In words"), self.lines)
        charts = [
            Chart(f"{self.who}, in short", self.finding(), "", listing=listing, row=self.cells)
        ]
        if self.why:
            why = waterfall(self.why.shapley, self.names)
            charts.append(replace(why, title=f"{self.who}: why this answer?"))
        return tuple(replace(chart, source=f"{self.who}. {self.source}") for chart in charts)

    def __repr__(self) -> str:
        return "\n".join([self.finding(), *(f"{part}: {words}" for part, words in self.lines)])


class RowExplainer:
    """Explains rows by one model, against one table. Use it on one thread at a time."""

    def __init__(self, model: LoadedModel, table: LoadedTable) -> None:
        self._model, self._table = model, table
        self.subject = subject_of(model, table, table.frame)

    @cached_property
    def _reasons(self) -> Reasons:
        """A band's reasons are those of the score that is cut, which says more than yes or no."""
        model, subject = self._model, self.subject
        if isinstance(model.model, Banded):
            subject = Subject(model.model.scorer, self._table.frame, subject.columns)
            subject.model.quantity = model.quantity_of(model.target.scored)
        return Reasons(subject, FIXED_SEED)

    def _aim(self, answer: Value | None) -> tuple[Value | None, int]:
        """The class whose score gives an answer's reasons, and which way they push it, if one."""
        if bands := self._model.bands:
            return None, (answer == bands.labels[-1]) - (answer == bands.labels[0])
        return (None, 0) if self._model.quantity else (answer, 1)

    def answers(self, row: Row, tree: Tree | None, progress: Progress) -> RowAnswers:
        """Return what the model and the tree say of a row."""
        own, model = self.subject.row(row), self._model
        if model.is_recorded and not has_answer(own[model.name]).all():
            return changes.with_path(
                RowAnswers(None, None, None, (), Score(model.quantity)), tree, own
            )
        return changes.answers(self.subject, row, tree=tree, progress=progress)

    def reasons(self, row: Row, progress: Progress) -> RowReasons:
        """Return the Shapley values of the score behind a row's answer, and its main reasons."""
        target, towards = self._aim(self.answers(row, None, progress).model_label)
        found = shapley(
            self._reasons.subject, row, target=target, seed=FIXED_SEED, progress=progress
        )
        parts = [(each.column, each.cell, each.value) for each in found.contributions]
        return RowReasons(found, self._reasons.main(parts, found.score, towards, USUAL_REASONS))

    def changes(self, row: Row, tree: Tree, progress: Progress) -> WhatIf:
        """Return the nearest changes that turn the model's answer to a row."""
        return changes.fewest_changes(
            self.subject, row, tree, beyond_tree=True, seed=FIXED_SEED, progress=progress
        )

    def explain(self, who: str, row: Row, result: Result, progress: Progress) -> RowExplanation:
        """Return all that can be said of a row: of recorded answers, only its path."""
        model, names = self._model, result.model_names
        tree = None if result.tree.names.is_comparison else result.tree
        found = RowExplanation(who, names, tree, self.answers(row, tree, progress))
        if not model.is_recorded:
            what_if = None if model.quantity or not tree else self.changes(row, tree, progress)
            found = replace(found, why=self.reasons(row, progress), what_if=what_if)
        cells = cell_texts(dict(self.subject.row(row).astype(object).iloc[0]), names)
        return replace(found, cells=cells, source=f"{model.name} on {self._table.name}.")

    def check_reasons(self, row_count: int) -> None:
        """Refuse at once to give so many rows their reasons, if that cannot be done."""
        if self._model.is_recorded:
            raise TrepanError(f"These rows can have no reasons. {NEEDS_QUESTIONS} Leave them out.")
        width = len(self.subject.varied)
        if row_count > (most := min(_MOST_ROWS, max(100, _MOST_WORK // width**2))):
            raise TrepanError(
                f"With {counted(width, 'column')}, at most {most:,} rows can be given reasons, "
                f"and there are {row_count:,}. Leave the reasons out, or score a table of only the "
                "rows that need them."
            )

    def reason_columns(
        self,
        rows: pd.DataFrame,
        answers: "pd.Series[Any]",
        most: int,
        names: Names,
        progress: Progress,
    ) -> pd.DataFrame:
        """Return `most` columns of reasons for the model's `answers` to `rows`."""
        finder, model = self._reasons, self._reasons.subject.model
        texts, done = np.full((len(rows), most), "", object), 0
        activity = f"Finding the reasons for {counted(len(rows), 'row')}"
        groups = answers.groupby(np.zeros(len(rows)) if self._model.quantity else answers)
        for answer, indices in groups.indices.items():
            places = np.asarray(indices)
            target, towards = self._aim(plain(answer))
            score = Score(model.quantity, target, model.has_probabilities)
            report = stage(progress, activity, done / len(rows), (done + len(places)) / len(rows))
            for place, parts in zip(
                places, finder.estimates(rows.take(places), target, towards, report), strict=True
            ):
                for at, reason in enumerate(finder.main(parts, score, towards, most)):
                    texts[place, at] = reason.text(names, roughly=True)
            done += len(places)
        return pd.DataFrame(texts, columns=[f"reason {at + 1}" for at in range(most)])


def explain_row(
    result: Result, value: object, column: str | None, number: int | None, progress: Progress
) -> RowExplanation:
    """Return the explanation of the one row that a value names, or that has this number."""
    live = result.timeline.run.live
    assert live
    table, frame = live.table, live.table.frame
    if (value is None) == (number is None) or (column is not None and value is None):
        raise TrepanError("Give either a value that names one row, or the row's number.")
    start, equals, end = str(value).partition("=")
    if column is None and equals and start in frame:
        column, value = start, end
    if column is not None and column not in frame:
        raise TrepanError(f'There is no column "{column}". Choose among {quoted(frame)}.')
    if number is not None:
        if isinstance(number, bool) or number not in range(1, len(frame) + 1):
            raise TrepanError(
                f"There is no row {number!r}. Give a number from 1 to {len(frame):,}."
            )
        place = int(number) - 1
    else:
        try:
            place = _only_row(table, column, value)
        except TrepanError as error:
            raise TrepanError(f"{error} A number goes with --row-number, or number=.") from None
    who, row = row_title(table, frame, place), frame.iloc[[place]]
    return RowExplainer(live.model.first, table).explain(who, row, result, progress)


def _only_row(table: LoadedTable, column: str | None, value: object) -> int:
    if column is None:
        return find_row(table.frame, as_text(value), table.source.options.decimal)
    cells, decimal = table.frame[column], table.source.options.decimal
    wanted = Filter.typed(cells, IS, as_text(value), decimal if isinstance(value, str) else None)
    if len(found := np.flatnonzero(wanted.passes(cells))) != 1:
        which = f" ({listed((str(at + 1) for at in found), most=5)})" if len(found) else ""
        raise TrepanError(
            f'"{column}" is {excerpt(value)} in {counted(len(found), "row")}{which}. Give '
            "a value that just one row has, or the row's number."
        )
    return int(found[0])


def row_title(table: LoadedTable, frame: pd.DataFrame, place: int, source: str = "") -> str:
    """Return words such as "Row 17 (customer C1042)", with the table's identifier if it has one."""
    title = f"Row {place + 1:,}{source}"
    for name, proposal in table.proposals.items():
        is_identifier = proposal.is_identifier and name in frame
        if is_identifier and plain(cell := frame[name].iloc[place]) is not None:
            return f"{title} ({name} {shortened(as_text(cell))})"
    return title


def subject_of(model: LoadedModel, table: LoadedTable, rows: pd.DataFrame) -> Subject:
    """Return a model and some of a table's rows as the methods of `trepan.explain` take them."""
    columns = list(columns_of(table, model).values())
    subject = Subject(model.model, rows, columns, classes=model.classes)
    subject.model.quantity = model.quantity
    return subject


def cell_texts(cells: Mapping[Any, object], names: Names) -> tuple[tuple[str, str], ...]:
    """Return each column's name and cell, as a chart keeps those of its row."""
    return tuple(
        (names.of_column(name), "empty" if plain(cell) is None else as_text(rounded_cell(cell)))
        for name, cell in cells.items()
    )
