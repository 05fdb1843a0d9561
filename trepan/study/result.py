"""The tree that is shown, as the user has arranged it. Every view and export starts here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from trepan.charts import Chart
from trepan.evaluation.fidelity import Accuracy, ClassFidelity, headline
from trepan.evaluation.number_fidelity import NumberAccuracy
from trepan.evaluation.rule_table import RuleTable, rule_table, totals_by_leaf, with_implied_names
from trepan.evaluation.shares import Estimate, Share
from trepan.export.findings import Finding, Topic, findings_on
from trepan.export.subject import ExportSubject, Totals
from trepan.progress import Progress
from trepan.study.inputs import Inputs
from trepan.study.presentation import PictureOptions, Presentation, ViewState
from trepan.study.table import LoadedTable
from trepan.study.timeline import Point, Timeline
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.nodes import Node, Tree
from trepan.wording import counted

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray


SEEN_HELD_BACK = "Edited by hand with the held-back figures in view, so they may flatter it."


@dataclass(frozen=True, eq=False)
class Result:
    """One point of a timeline, with its tree in the user's words and the user's presentation."""

    timeline: Timeline
    point: Point
    tree: Tree
    """The point's tree with the user's names. It stays one object for as long as they do."""
    presentation: Presentation
    opened: Inputs | None = None
    """For an export: what is open now, which may not be what the tree was grown from."""
    totals: tuple[Totals | None, str] | None = None
    """The totals and the notice about them, where they were found before the table was left."""

    @staticmethod
    def of_tree(tree: Tree) -> Result:
        """Return the result for drawing a tree that has no run, and so no caption."""
        presentation = Presentation(tree.names, picture=PictureOptions(caption=False))
        nothing: Any = None
        return Result(nothing, nothing, tree, presentation)

    @staticmethod
    def of(
        timeline: Timeline,
        point: Point,
        presentation: Presentation,
        before: Result | None = None,
    ) -> Result:
        """Return the result at a point. It shares with `before` whatever has not changed."""
        if before and before.point is point and before.tree.names == presentation.names:
            same = before.timeline is timeline and before.presentation is presentation
            return before if same else Result(timeline, point, before.tree, presentation)
        provenance = timeline.run.provenance
        names = presentation.names.about(provenance.quantity, provenance.is_recorded)
        names = replace(names, is_comparison=provenance.changes is not None)
        label = provenance.label, provenance.label_values
        tree = with_implied_names(point.snapshot.tree, point.fidelity, names, *label)
        return Result(timeline, point, tree, presentation)

    @property
    def point_with_state(self) -> Point:
        """The point, with the engine's state also where that was adopted from a project."""
        state = self.timeline.run.state_at(self.point)
        return self.point if state is self.point.state else replace(self.point, state=state)

    @cached_property
    def rules(self) -> RuleTable:
        """Each leaf's rule and figures, for the outcome of interest."""
        fidelity = self.point.fidelity if self.point else None
        return rule_table(self.tree, fidelity, self._rated_class)

    @property
    def _rated_class(self) -> Value | None:
        """A tree of changes has no score to go by, so it takes the first model's usual outcome."""
        chosen = self.presentation.rated_class
        changes = self.timeline.run.provenance.changes if self.timeline else None
        return changes.outcome if changes and chosen is None else chosen

    @property
    def subject(self) -> ExportSubject:
        """What the findings, the report and the slides are made from, without any totals."""
        run, point, rated = self.timeline.run, self.point, self._rated_class
        return ExportSubject(
            self.tree, point.snapshot, point.fidelity, run.provenance, run.settings, rated
        )

    @property
    def model_names(self) -> Names:
        """The names for what the first model says, which a tree that compares two does not give."""
        names, live = self.tree.names, self.timeline.run.live
        if not (live and names.is_comparison):
            return names
        own = self.presentation.names.about(live.model.first.quantity, names.is_recorded)
        return own if own.quantity else replace(own, implied=names.implied)

    @property
    def charts(self) -> tuple[Chart, ...]:
        """The further results for the report and the slides: any changes, and those kept."""
        changes = self.subject.changes
        return tuple(
            dict.fromkeys([*(changes.charts if changes else ()), *self.presentation.charts])
        )

    @property
    def viewing(self) -> ViewState:
        """Where the user is looking."""
        return self.presentation.viewing

    @property
    def headline(self) -> str:
        """How well the tree agrees with the model, with any caveats."""
        return f"{headline(self.point.fidelity, self.tree.names)} {self.caveats}".strip()

    @property
    def caveats(self) -> str:
        """What ends the headline, if anything."""
        edited = SEEN_HELD_BACK if self.point.snapshot.edits else ""
        return f"{self.timeline.run.provenance.reconstruction} {edited}".strip()

    @property
    def size_line(self) -> str:
        """The tree's size, and any remark on the run."""
        remark = self.tree.names.in_sentence(self.point.snapshot.remark)
        return f"{size_text(self.tree)}. {remark}".strip()

    @property
    def story(self) -> str:
        """What the step to this tree did."""
        return self.tree.names.in_sentence(self.point.snapshot.story)

    @property
    def selected(self) -> Node | None:
        """The selected node, if this tree has it."""
        way = self.viewing.selected
        return None if way is None else self.tree.node_at(way)

    @cached_property
    def folded(self) -> frozenset[int]:
        """The ids of the tests that are folded."""
        return self.viewing.folded_in(self.tree)

    @cached_property
    def lit_path(self) -> dict[int, tuple[bool, ...]]:
        """The nodes that the lit row passes, each with the conditions that it meets."""
        if not self.viewing.lit_row:
            return {}
        from trepan.tree.routing import conditions_met

        return conditions_met(self.tree, self.viewing.lit_row.cells)


@dataclass(frozen=True, repr=False)
class Summary:
    """A tree's figures on the held-back rows. A share has `count`, `total`, `value`, `interval`."""

    conditions: int
    tests: int
    agreement: Share | Estimate
    """How often the tree answers as the model does, or for numbers the variation explained."""
    baseline: Share | None
    """How often the model gives its commonest class. None for numbers."""
    by_class: Mapping[Value, Share]
    """Of the rows to which the model gives a class, the share to which the tree does too."""
    typical_error: Estimate | None
    """For numbers, the root mean square of the tree's errors, in the number's own units."""
    accuracy: Accuracy | NumberAccuracy | None
    """How often `model`, `tree` and `baseline` match any label, or how much two explain of it."""
    notes: tuple[str, ...]
    """What to know before believing the figures."""
    text: str
    findings: tuple[Finding, ...]
    """What the report opens with. Each has a `topic`, a `text` and `details`."""

    @staticmethod
    def of(result: Result, notes: Iterable[str]) -> Summary:
        """Return a result's figures, with these notes under them."""
        tree, fidelity = result.tree, result.point.fidelity
        lines, notes = [result.headline, result.size_line], tuple(notes)
        if accuracy := fidelity.accuracy:
            measure = "The label's variation explained" if tree.names.quantity else "Correct"
            lines.append(
                f"{measure} on {counted(accuracy.model.total, 'labelled row')}: the "
                f"{tree.names.source} {accuracy.model.text}, the tree {accuracy.tree.text}."
            )
        findings = findings_on(result.subject)
        lines += (str(each) for each in findings if each.topic is not Topic.AGREEMENT)
        text = "\n".join((*lines, *(f"Note: {note}" for note in notes)))
        start, end = (tree.size, tree.test_count, fidelity.agreement), (notes, text, findings)
        if isinstance(fidelity, ClassFidelity):
            return Summary(*start, fidelity.baseline, fidelity.by_class, None, accuracy, *end)
        return Summary(*start, None, {}, fidelity.error, accuracy, *end)

    def __repr__(self) -> str:
        return self.text


def shape_text(rows: int, columns: int) -> str:
    """Return a table's size in words."""
    return f"{counted(rows, 'row')}, {counted(columns, 'column')}"


def size_text(tree: Tree) -> str:
    """Return a tree's size in words."""
    tests = len(tree.root.tests)
    if not tests:
        return "One leaf, with no conditions"
    return f"{counted(tree.size, 'condition')} in {counted(tests, 'test')}"


_ROWS_AT_ONCE = 50_000


def row_leaves(tree: Tree, frame: pd.DataFrame, progress: Progress) -> NDArray[np.intp]:
    """Return the id of the leaf that each row reaches."""
    import numpy as np

    from trepan.tree.routing import leaf_ids

    parts = _parts(frame, "Finding each row's leaf", progress)
    return np.concatenate([leaf_ids(tree, part) for part in parts])


def leaf_totals(
    tree: Tree, table: LoadedTable, column: str, progress: Progress
) -> dict[int, float]:
    """Return the sum of a number column over the rows at each leaf."""
    sums = {leaf.id: 0.0 for leaf in tree.root.leaves}
    special = table.proposals[column].column.special_values
    for part in _parts(table.frame, "Adding up the column", progress):
        for leaf, total in totals_by_leaf(tree, part, column, special).items():
            sums[leaf] += total
    return sums


def number_columns(table: LoadedTable) -> list[str]:
    """Return the columns that can be added up, also ignored ones, as an exposure often is."""
    return [str(name) for name, dtype in table.frame.dtypes.items() if dtype.kind in "iuf"]


def _parts(frame: pd.DataFrame, activity: str, progress: Progress) -> Iterator[pd.DataFrame]:
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        progress(activity, start / len(frame))
        yield frame.iloc[start : start + _ROWS_AT_ONCE]
