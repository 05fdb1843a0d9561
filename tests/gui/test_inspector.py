from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from tests.gui.steering import (
    HIGH,
    HOME,
    INCOME,
    LOW,
    answers,
    rows_used,
    select,
    steered,
    without_model_and_table,
)
from trepan.evaluation.fidelity import Tally
from trepan.study.project.file import project_bytes, read_project
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.edits import RoundThresholds, SetThreshold, SplitOn, UseTest
from trepan.tree.routing import predict
from trepan.tree.rules import rule_for, rule_text
from trepan_gui.features.inspector.dialogs import RoundingDialog, SplitOnDialog
from trepan_gui.features.inspector.state import InspectorState


@pytest.fixture
def user(launch, tmp_path):
    return steered(launch, tmp_path)


def test_a_node_is_described_by_its_rule_its_rows_and_their_spread(user, tmp_path):
    used, root = rows_used(user), user.tree.root
    inspector = select(user, root)
    (card,) = inspector.conditions.cards.shown
    spread, income, high = card.chart.spread, used[INCOME], answers(used) == HIGH
    assert card.title.text() == f"{INCOME}\xa0≤\xa032,400"
    assert [(key.name, key.rows) for key in inspector.conditions.classes.key] == [
        (HIGH, high.sum()),
        (LOW, (~high).sum()),
    ]
    assert spread.named == {-999: (0, (income == -999).sum(), 0), None: (0, income.isna().sum(), 0)}
    below = np.array(spread.bins.counts)[: spread.bins.edges.index(32_400)].sum(axis=0)
    assert below.tolist() == [high.sum(), (income.between(0, 32_400) & ~high).sum(), 0]
    card.chart.menu.save_as(tmp_path / "plot.svg")
    user.wait()
    assert "income &lt;b&gt; ≤ 32,400" in (tmp_path / "plot.svg").read_text(encoding="utf-8")

    select(user, root.split.no)
    rich = (~(income <= 32_400)).sum()
    assert (inspector.title.text(), inspector.runner_ups.isVisible()) == (LOW, False)
    assert inspector.summary.rule.text() == f"{INCOME} > 32,400 or empty"
    assert inspector.summary.rows.text().startswith(f"Learnt from {rich} real and ")
    assert "on 100% (" in inspector.summary.agreement.text()
    assert not card.editor.isVisible()

    result, leaf = user.document.result, root.split.no
    leaves = {**result.point.fidelity.leaves, leaf.id: Tally(LOW, {}, {}, {})}
    untested = replace(result.point, fidelity=replace(result.point.fidelity, leaves=leaves))
    inspector.summary.show_node(replace(result, point=untested), leaf)
    assert f"on {rich} of the {rich} real rows" in inspector.summary.agreement.text()

    owned = min(root.split.yes.children, key=lambda leaf: leaf.real_rows)
    select(user, owned)
    assert inspector.summary.doubts.isVisible() == (owned.real_rows < 30)
    user.click(inspector.close_button)
    assert not inspector.isVisible()


def test_a_threshold_shows_its_cost_before_it_is_applied(user):
    used, before = rows_used(user), user.tree
    (card,) = select(user, before.root).conditions.cards.shown
    editor = card.editor
    for text, words in [("lots", "Type a number"), ("1e9", "on one side"), ("1.500", "two ways")]:
        user.type(editor.field, text)
        user.qtbot.keyClick(editor.field, Qt.Key_Return)
        assert words in editor.cost.text()
        assert not editor.apply.isEnabled()
    assert [offer.text() for offer in editor.offers] == ["1.5", "1500"]
    user.qtbot.keyClick(editor.field, Qt.Key_Escape)
    assert (editor.field.text(), editor.cost.isVisible()) == ("32,400", False)

    x = card.chart.x_of(60_000, card.chart.width())
    user.qtbot.mouseClick(card.chart, Qt.LeftButton, pos=QPoint(round(x), 20))
    assert editor.field.text() == "60,000"
    user.qtbot.keyClick(card.chart, Qt.Key_Left)
    assert editor.field.text() == "58,000"

    user.type(editor.field, "28 700")
    assert editor.offers[0].text() == "30,000"
    user.click(editor.offers[0])
    promised = editor.cost.text()
    assert user.tree is before
    user.click(editor.apply)
    assert str(user.tree.root.split.test) == f"{INCOME} ≤ 30,000"
    lost = (predict(before, used) == answers(used)).sum() - agreeing(user)
    assert lost > 1
    assert promised.startswith(f"Costs {lost} rows: ")
    assert f" {agreeing(user)} of the 300 real rows" in promised
    assert not editor.cost.isVisible()
    user.document.undo()
    assert editor.field.text() == "32,400"


def test_a_runner_up_can_be_used_and_the_buttons_steer(user):
    document, root = user.document, user.tree.root
    inspector = select(user, root)
    best = document.state(InspectorState).contest.answer.runner_ups[0]
    card = inspector.runner_ups.cards.shown[0]
    assert (card.test.text(), best.test == root.split.test) == (str(best.test), False)
    assert card.gain.text().startswith(f"Gain {best.gain:.1%}")
    user.click(card.use)
    assert user.tree.root.split.test == best.test
    select(user, user.tree.root)
    assert document.state(InspectorState).contest.answer.present.test == best.test

    user.click(inspector.cut_back)
    assert (user.tree.size, inspector.summary.pinned.isVisible()) == (0, True)
    user.click(inspector.summary.unpin)
    assert inspector.summary.turn.text() == "It is next in line to be split."
    user.click(inspector.split_leaf)
    select(user, user.tree.root)
    column = user.conditions[0].column
    user.click(inspector.conditions.cards.shown[0].keep_out)
    assert (document.shown.snapshot.kept_out, user.tree.size) == ((column,), 0)


def test_either_end_of_a_range_is_typed_or_dragged(user):
    band = Condition(INCOME, Comparison.BETWEEN, (15_000.0, 40_000.0))
    user.document.edit(UseTest(1, MOfN(1, (band,))))
    user.wait()
    (card,) = select(user, user.tree.root).conditions.cards.shown
    editor = card.editor
    assert editor.field.text() == "15,000"
    user.type(editor.field, "50,000")
    assert "the lower first" in editor.cost.text()
    user.type(editor.field, "30,000")
    user.qtbot.keyClick(editor.field, Qt.Key_Return)
    user.wait()
    assert card.title.text() == f"30,000 < {INCOME}\xa0≤\xa040,000"

    x = card.chart.x_of(60_000, card.chart.width())
    user.qtbot.mouseClick(card.chart, Qt.LeftButton, pos=QPoint(round(x), 20))
    promised = editor.cost.text()
    user.qtbot.keyClick(editor.field, Qt.Key_Return)
    user.wait()
    assert card.title.text() == f"30,000 < {INCOME}\xa0≤\xa060,000"
    assert f" {agreeing(user)} of the 300 real rows" in promised
    assert editor.field.text() == "60,000"
    user.click(editor.ends.buttons[0])
    assert editor.field.text() == "30,000"


def agreeing(user):
    used = rows_used(user)
    return (predict(user.tree, used) == answers(used)).sum()


def test_each_column_shows_its_cost_before_the_node_is_split_on_it(user):
    before, agreed = user.tree, agreeing(user)
    user.click(select(user, before.root).split_on)
    dialog = user.dialog(SplitOnDialog)
    user.wait(dialog.apply.isEnabled)
    lines = [[dialog.list.cells.cell(row, at).text for at in range(4)] for row in range(3)]
    assert [line[0] for line in lines] == [INCOME, HOME, "age"]
    dialog.list.selectRow(1)
    promised = dialog.cost.words.text()
    assert user.tree is before
    user.click(dialog.apply)
    assert [str(each) for each in user.conditions] == [lines[1][1]]
    assert lines[1][3] == f"−{agreed - agreeing(user)}"
    assert promised.startswith(f"Costs {agreed - agreeing(user)} rows: ")
    assert user.command("undo").text() == "&Undo split on a column"
    user.document.undo()
    assert user.tree is before


def test_rounding_shows_its_changes_and_cost_first_and_says_when_nothing_is_left(user):
    user.document.edit(SetThreshold(1, 0, 32_417.5))
    user.wait()
    user.command("round_thresholds").trigger()
    dialog = user.dialog(RoundingDialog)
    user.wait(dialog.apply.isEnabled)
    node, now, rounded = (dialog.list.cells.cell(0, at).text for at in range(3))
    promised = dialog.cost.words.text()
    assert (node, now) == ("1", f"{INCOME} ≤ 32,417.5")
    user.click(dialog.apply)
    assert str(user.conditions[0]) == rounded
    assert user.conditions[0].value % 500 == 0
    assert f" {agreeing(user)} of the 300 real rows" in promised

    user.command("round_thresholds").trigger()
    dialog = user.dialog(RoundingDialog)
    user.wait(lambda: dialog.cost.words.text().startswith("Nothing is left to round"))
    assert not dialog.apply.isEnabled()
    dialog.reject()
    user.document.undo()
    assert user.conditions[0].value == 32_417.5


def test_the_search_for_runner_ups_is_never_stale_and_can_be_cancelled(user):
    document, root, contest = (
        user.document,
        user.tree.root,
        user.document.state(InspectorState).contest,
    )
    runner_ups = select(user, root).runner_ups
    document.presenter.select(root.split.yes.id)
    assert (contest.answer, runner_ups.cards.shown) == (None, [])
    document.cancel()
    assert (contest.busy, runner_ups.state.words.text()) == (False, "The search was cancelled.")
    user.click(runner_ups.state.again)
    user.wait(lambda: contest.answer is not None)
    assert HOME in str(contest.answer.present.test)

    document.presenter.select(root.id)
    document.step()
    assert (document.is_growing, contest.busy) == (True, False)
    assert runner_ups.state.words.text().startswith("Waits for the run")
    user.wait(lambda: contest.answer is not None)


def test_without_the_model_and_table_it_shows_what_the_tree_holds(user):
    without_model_and_table(user)
    inspector = select(user, user.tree.root.split.yes)
    card = inspector.conditions.cards.shown[0]
    assert inspector.summary.rule.text() == f"{INCOME} ≤ 32,400"
    assert card.title.text() == str(user.tree.root.split.yes.split.test.conditions[0])
    assert not any([card.chart.isVisible(), card.editor.isVisible(), card.keep_out.isEnabled()])
    for words in (inspector.conditions.about.text(), inspector.runner_ups.state.words.text()):
        assert "for the project's" in words
    assert not any([inspector.cut_back.isEnabled(), inspector.show_rows.isEnabled()])
    user.document.presenter.present(total_column="age")
    user.turn_to("Rules")
    assert user.page("Rules").grid.model().rowCount() == 3
    assert "files" in user.page("Rules").total.toolTip()


def test_a_project_keeps_ranges_lists_edits_and_only_the_values_that_rules_need(user, tmp_path):
    def stored():
        path = tmp_path / "p.trepan"
        path.write_bytes(project_bytes(user.document.study().project, path))
        return read_project(path).run.timeline.steps

    assert not any(each.values for point in stored() for each in point.snapshot.tree.columns)
    band = Condition(INCOME, Comparison.OUTSIDE, (15_000.0, 40_001.0), or_empty=True)
    homes = Condition(HOME, Comparison.IS_NONE_OF, ("=1+1", "owned"))
    edits = [
        UseTest(1, MOfN(2, (band, homes))),
        SetThreshold(1, 0, 39_001.0, end=1),
        RoundThresholds(),
        SplitOn(1, "age"),
    ]
    for edit in edits:
        user.document.edit(edit)
        user.wait()
    steps = stored()[-4:]
    tree = steps[0].snapshot.tree
    assert [point.move for point in steps] == edits
    assert tree.root.conditions == [band, homes]
    assert [each.name for each in tree.columns if each.values] == [HOME]
    assert rule_text(rule_for(tree, tree.root.split.yes.id), tree.names).endswith(" is rented")
