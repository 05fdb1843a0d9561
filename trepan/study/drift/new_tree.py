"""Grows a new tree on a later table, and says how it differs from the saved one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from trepan.charts import Analysis, Chart, Listing
from trepan.errors import TrepanError
from trepan.evaluation.drift import change_in
from trepan.evaluation.fidelity import ClassFidelity
from trepan.evaluation.held_back import RowSplit
from trepan.evaluation.shares import Estimate, Share, percent
from trepan.progress import Progress
from trepan.study import growth
from trepan.study.drift.results import agreement_chart
from trepan.study.inputs import Inputs, settled
from trepan.study.later_table import LaterRows
from trepan.study.presentation import Presentation
from trepan.study.project.contents import Project, SavedRun, recipe_of
from trepan.study.result import Result, size_text
from trepan.tree.routing import leaf_ids, predict
from trepan.wording import counted, listed, quoted

_KINDS = ("Gained", "Lost", "Moved", "Kept")
_NO_FILE = (
    "Its project cannot point to the later table, which is no file with the first one's names "
    "and spellings. Once saved, the tree can be read and exported, but not grown on."
)
_Differences = tuple[tuple[str, str, str], ...]
"""For each: "Gained", "Lost", "Moved" or "Kept", and its words in the saved and the new tree."""


@dataclass(frozen=True, repr=False, eq=False)
class NewTree(Analysis):
    """A tree that was grown on a later table, beside the saved one. `Study.take_up` adopts it."""

    disagreement: Share
    """The later rows to which the two give other classes, or numbers a typical error apart."""
    saved_agreement: Share | Estimate
    new_agreement: Share | Estimate
    """Both are on the later table's held-back rows."""
    columns: dict[str, tuple[str, str, str]]
    """Each tested column's change, with its conditions in the saved and the new tree."""
    rules: _Differences
    project: Project
    inputs: Inputs
    result: Result
    caption: str

    @property
    def notice(self) -> str:
        """What to know before taking it up, or ""."""
        return "" if self.project.recipe.table else _NO_FILE

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        names, saved, new = self.result.tree.names, self.saved_agreement, self.new_agreement
        fidelity, differ, figure = self.result.point.fidelity, "disagree", "agreement"
        if not isinstance(fidelity, ClassFidelity):
            error = names.of_error(fidelity.error.value)
            differ = f"differ by more than {error}, the new one's typical error,"
            figure = "variation explained"
        verdict = ("no clear difference", "clearly more", "clearly less")[change_in(saved, new)]
        sentence = (
            f"The two trees {differ} on {self.disagreement.count:,} of "
            f"{counted(self.disagreement.total, 'row')} ({percent(self.disagreement.value)}). On "
            f"{counted(new.total, 'later held-back row')}, the saved tree's {figure} is "
            f"{saved.text} and the new one's {new.text}: {verdict}."
        )
        figures = {"Saved tree": saved, "New tree": new}
        by_kind = {k: [n for n, each in self.columns.items() if each[0] == k] for k in _KINDS}
        of_columns = " ".join(
            f"{kind}: {quoted(map(names.of_column, found))}."
            for kind, found in by_kind.items()
            if found
        )
        counts = (f"{sum(r[0] == kind for r in self.rules)} {kind.lower()}" for kind in _KINDS)
        of_rules = (
            f"Rules: {listed(counts)}. A moved rule covers mostly the same rows by other "
            f"conditions. The new tree has {size_text(self.result.tree).lower()}."
        )
        titles, rows = ("Change", "Saved tree", "New tree"), tuple(self.columns.values())
        listings = {
            "Which columns differ?": (of_columns or "Neither tree tests any.", rows),
            "Which rules differ?": (of_rules, self.rules),
        }
        return (
            agreement_chart("Is a new tree better?", sentence, figures, names, self.caption),
            *(
                Chart(title, words, "", source=self.caption, listing=Listing(titles, rows))
                for title, (words, rows) in listings.items()
            ),
        )


def new_tree(later: LaterRows, progress: Progress) -> NewTree:
    """Grow a tree on the later rows with the saved one's model, settings and kept-out columns."""
    saved, model = later.result, later.model
    if not model:
        raise TrepanError(
            f"A new tree needs the {saved.tree.names.source}, which could not be asked about "
            f"{later.table.name}. See what is missing."
        )
    if model.pair:
        raise TrepanError(
            f"This tree compares two models. For a new one, open {later.table.name} as their table."
        )
    table = later.table.loaded(progress, with_file=True)
    inputs = Inputs(table, later.label, target=model.target)
    if recorded := model.recorded:
        choice = replace(recorded.choice, leaks=tuple(recorded.leaks.items()))
        choice = replace(choice, let_in=tuple(n for n in choice.let_in if n in table.frame))
        inputs = settled(Inputs(), replace(inputs, answers=choice), progress)[0]
    else:
        # Accepted, so that reopening keeps the steps however far the rows have moved.
        steps = model.preparation and model.preparation.accepted()
        inputs = replace(inputs, model=model, host=model.host, preparation=steps, picks=model.picks)
        inputs = inputs.split_for_model()
        assert inputs.table
        split = inputs.table.split
        used, held_back = (rows[later.askable[rows]] for rows in (split.used, split.held_back))
        split = RowSplit(used, held_back, split.note)
        inputs = replace(inputs, table=replace(inputs.table, split=split))
    snapshot = saved.point.snapshot
    bare = replace(snapshot.tree, root=replace(snapshot.tree.root, split=None, pinned=False))
    earlier = replace(snapshot, tree=bare, edits=())
    timeline = growth.begin(inputs, saved.timeline.run.settings, earlier, progress)
    timeline = growth.grown_to_end(timeline, progress)
    assert timeline.run.live
    # The kept results and the places in the tree are about the saved one.
    blank, recipe = Presentation(), recipe_of(inputs)
    presentation = replace(saved.presentation, charts=blank.charts, viewing=blank.viewing)
    new, run = (
        Result.of(timeline, timeline.latest, presentation),
        SavedRun(recipe, timeline, timeline.latest),
    )
    progress("Comparing the trees", None)
    rows, fidelity = later.table.frame, new.point.fidelity
    ours, theirs = predict(saved.tree, rows), predict(new.tree, rows)
    is_of_classes = isinstance(fidelity, ClassFidelity)
    differ = (
        ours != theirs
        if isinstance(fidelity, ClassFidelity)
        else abs(ours - theirs) > fidelity.error.value
    )
    return NewTree(
        disagreement=Share.of(differ),
        saved_agreement=timeline.run.live.held_back.fidelity(saved.tree).agreement,
        new_agreement=fidelity.agreement,
        columns=_column_changes(saved, new),
        rules=_rule_changes(saved, new, rows, is_of_classes),
        project=replace(
            later.project, recipe=recipe, presentation=presentation, run=run, kept_runs=()
        ),
        inputs=inputs,
        result=new,
        caption=later.caption,
    )


def _column_changes(saved: Result, new: Result) -> dict[str, tuple[str, str, str]]:
    def conditions(result: Result, name: str) -> str:
        own = (each for each in result.tree.root.conditions if each.column == name)
        return "\n".join(sorted({str(result.tree.names.in_condition(each)) for each in own}))

    changes = {}
    for name in (*saved.tree.root.tested_columns, *new.tree.root.tested_columns):
        then, now = conditions(saved, name), conditions(new, name)
        # "> 5" and "≤ 5" are one cut.
        ours, theirs = (
            {v for c in each.tree.root.conditions if c.column == name for v in c.values or [None]}
            for each in (saved, new)
        )
        changes[name] = (
            ("Kept", then, "at the same values") if ours == theirs else _change(then, now)
        )
    return dict(sorted(changes.items(), key=lambda each: _KINDS.index(each[1][0])))


def _rule_changes(
    saved: Result, new: Result, rows: pd.DataFrame, is_of_classes: bool
) -> _Differences:
    """Two leaves are one rule if they answer alike, and share most of the rows of either."""
    ours, theirs = leaf_ids(saved.tree, rows), leaf_ids(new.tree, rows)
    both = np.zeros((max(saved.tree.nodes) + 1, max(new.tree.nodes) + 1))
    np.add.at(both, (ours, theirs), 1)
    is_like = 2 * both > both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    left, changes = {r.leaf: r for r in new.rules.rows}, []
    for rule in saved.rules.rows:
        alike = (r for r in left.values() if r.answer == rule.answer or not is_of_classes)
        twin = next((r for r in alike if r.text == rule.text or is_like[rule.leaf, r.leaf]), None)
        now = f"{left.pop(twin.leaf).title}\n{twin.text}" if twin else ""
        is_same = bool(twin and set(twin.lines) == set(rule.lines))
        changes.append(_change(f"{rule.title}\n{rule.text}", now, is_same=is_same))
    changes += [("Gained", "", f"{rule.title}\n{rule.text}") for rule in left.values()]
    return tuple(sorted(changes, key=lambda each: _KINDS.index(each[0])))


def _change(then: str, now: str, *, is_same: bool = False) -> tuple[str, str, str]:
    return (
        "Kept" if is_same else "Moved" if then and now else "Lost" if then else "Gained",
        then,
        now,
    )
