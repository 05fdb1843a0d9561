"""Proving leaves, in the inspector and in the Network tab."""

import io
import math
from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from tests.gui.proofs import EVERY_ROW, HIGH, LOW, Held, answers, meeting, write_inputs
from trepan.evaluation.shares import Share
from trepan.network import proving
from trepan.network import rule_search as narrowing
from trepan.network.charts import leaves_sentence, verdict_chart
from trepan.network.results import Outcome, Proof, ProofMethod, Verdict
from trepan.study.project.file import read_project
from trepan.tree.names import Names
from trepan.tree.rules import Rule, rule_for
from trepan_gui.features.explain.state import ExplainState
from trepan_gui.features.network.proof_state import ProofState
from trepan_gui.features.network.unit_state import NetworkPart, UnitsState


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("linear"))


def grown(launch, *files):
    user = launch(*files, "--trust", "--label", "outcome", "--conditions", 5)
    user.document.choose("min_sample", 200)
    user.document.choose("polish", False)
    user.document.choose("max_literals", 1)
    user.press("grow")
    user.document.show(user.document.timeline.latest)
    return user


@pytest.fixture
def user(launch, inputs):
    return grown(launch, *inputs)


def always_holds(tree, leaf):
    return (answers(meeting(rule_for(tree, leaf.id))) == tree.classes[leaf.label]).all()


def select(user, *, holding):
    leaf = next(each for each in user.tree.root.leaves if always_holds(user.tree, each) == holding)
    user.document.presenter.select(leaf.id)
    return leaf


def leaves_part(user):
    user.turn_to("Network")
    user.document.state(UnitsState).turn_to(NetworkPart.LEAVES)
    return user.page("Network").widget_of(NetworkPart.LEAVES)


def test_a_refuted_leaf_shows_its_row_at_once_and_then_a_narrower_rule(user, monkeypatch, tmp_path):
    document, proof = user.document, user.inspector.leaf_sections[0]
    held = Held(monkeypatch, narrowing, "narrower_rule")
    leaf = select(user, holding=False)
    label, rule = user.tree.classes[leaf.label], rule_for(user.tree, leaf.id)
    user.click(proof.prove, wait=False)
    user.wait(lambda: held.calls)
    view = proof.outcome
    assert view.heading.text() == "✕ Refuted"
    assert proof.status.words.text() == "Looking, for up to 10 seconds…"
    share = document.shown.fidelity.at(leaf)
    assert f"{share.count} of {share.total} held-back rows" in view.context.text()

    user.click(view.copy, wait=False)
    row = pd.read_csv(io.StringIO(QGuiApplication.clipboard().text()), sep="\t")
    assert len(meeting(rule).merge(row)) == 1
    assert (given := answers(row)[0]) != label
    assert f'says "{given}" for it, not "{label}"' in view.sentence.text()
    assert view.cells.items[0].text.startswith(rule.parts[0].clauses[0].column)

    held.go.set()
    user.wait()
    (verdict,) = document.state(ProofState).verdicts.values()
    covered = meeting(verdict.narrower.whole)
    assert set(answers(covered)) == {label}
    assert set(covered.index) < set(meeting(rule).index)
    count = len(document.timeline.run.live.held_back.rows.merge(covered))
    assert f"{count} of {share.total} held-back rows" in view.coverage.text()

    assert view.keep.text() == "Add to report, with the row's cells"
    user.click(view.keep)
    user.choose_file("save_project", tmp_path / "kept.trepan")
    (chart,) = read_project(tmp_path / "kept.trepan").presentation.charts
    assert dict(chart.row) == {name: str(cell) for name, cell in row.iloc[0].items()}
    assert [line[-1] for line in chart.listing.rows] == ["Refuted", "Proved"]

    user.click(view.explain)
    assert document.page == "Explain/One row"
    assert f'"{given}"' in user.page("One row").answers.status.words.text()
    assert dict(document.state(ExplainState).selection.row.edits) == row.iloc[0].to_dict()


def test_all_leaves_come_out_as_the_list_of_every_row_says(user, qtbot):
    document, tree, part = user.document, user.tree, leaves_part(user)
    assert not part.keep.isEnabled()
    user.click(part.start)
    truth = [always_holds(tree, leaf) for leaf in tree.root.leaves]
    outcomes = [user.read(part.grid, at)[3] for at in range(len(truth))]
    assert outcomes == ["✓ Proved" if holds else "✕ Refuted" for holds in truth]
    assert f"{sum(truth)} proved, {truth.count(False)} refuted, 0 undecided" in part.counts.text()
    assert f": {sum(truth)} of {len(truth)} rules" in user.page("Network").title.text()
    assert not part.start.isEnabled()
    user.click(part.keep)
    (chart,) = document.presenter.presentation.charts
    assert (len(chart.listing.rows), chart.row) == (len(truth), ())

    user.click_cell(part.grid, truth.index(True), 1)
    qtbot.keyClick(part.grid, Qt.Key_Return)
    proof, leaf = user.inspector.leaf_sections[0], tree.root.leaves[truth.index(True)]
    assert (document.page, document.result.selected) == ("Tree/Diagram", leaf)
    assert proof.outcome.heading.text() == "✓ Proved"
    assert not proof.prove.isVisible()
    assert user.window.minimumSizeHint().width() <= 1280

    document.presenter.rename(Names({LOW: "<i>one", HIGH: "<i>one too"}))
    assert 'says "<i>one' in proof.outcome.sentence.text()
    latest = document.shown
    document.show(document.timeline.points[0])
    document.presenter.select(user.tree.root.id)
    assert proof.prove.isVisible()
    assert not proof.outcome.isVisible()
    document.show(latest)
    document.presenter.select(leaf.id)
    assert proof.outcome.isVisible()

    document.aim(edges=(0.3,))
    user.wait()
    assert "since changed" in proof.note.text()
    user.press("grow")
    assert not document.state(ProofState).verdicts
    user.click(leaves_part(user).start)
    assert "0 undecided" in part.counts.text()


def test_an_undecided_leaf_can_be_tried_for_longer(launch, inputs, monkeypatch):
    user = grown(launch, inputs[1])
    proof, limits = user.inspector.leaf_sections[0], []

    def slow(*_, seconds, **__):
        limits.append(seconds)
        if seconds < 30:
            return Proof(Outcome.UNDECIDED, seconds, share_proved=0.4)
        return Proof(Outcome.PROVED, 7, ProofMethod.SPLITTING)

    monkeypatch.setattr(proving, "prove_leaf", slow)
    monkeypatch.setattr(narrowing, "narrower_rule", lambda *_, **__: None)
    monkeypatch.setattr(
        "trepan_gui.features.network.proof_state.monotonic", iter([0, 10, 10, 39]).__next__
    )
    user.document.presenter.select(user.tree.root.leaves[0].id)
    user.click(proof.prove)
    view = proof.outcome
    assert view.heading.text() == "? Undecided"
    assert "found within 10 seconds. More time may find one." in view.coverage.text()
    assert (view.longer.text(), view.narrow.text()) == ("Try for 30 seconds", "Look for 30 seconds")
    user.click(view.narrow)
    assert "came to its end" in view.coverage.text()
    assert "More time" not in view.coverage.text()
    assert "more regularisation" in view.coverage.text()
    assert not view.narrow.isVisible()
    user.click(view.longer)
    assert (limits, view.heading.text()) == ([10, 30], "✓ Proved")
    assert not view.narrower.isVisible()


def test_proofs_give_way_can_be_cancelled_and_outlast_a_crash(user, monkeypatch, tmp_path):
    document, held, part = (
        user.document,
        Held(monkeypatch, proving, "prove_leaf"),
        leaves_part(user),
    )
    user.click(part.start, wait=False)
    user.wait(lambda: held.calls == 1)
    document.save(tmp_path / "tree.txt")
    user.wait(lambda: held.calls == 2)
    assert (tmp_path / "tree.txt").exists()
    user.click(part.cancel)
    assert not document.state(ProofState).verdicts
    assert part.start.isEnabled()

    user.turn_to("Tree")
    select(user, holding=False)
    proof = user.inspector.leaf_sections[0]
    user.click(proof.prove, wait=False)
    user.wait(lambda: held.calls == 3)
    user.click(proof.status.again)
    user.click(proof.prove, wait=False)
    user.wait(lambda: held.calls == 4)
    document.inputs.host.process.close()
    held.go.set()
    user.wait()
    assert proof.status.again.text() == "Reload the model"
    leaves_part(user)
    assert [each.isVisible() for each in (part.problem, part.proof.status)] == [False, True]
    user.turn_to("Tree")
    user.click(proof.status.again)
    assert proof.outcome.heading.text() == "✕ Refuted"


def test_the_button_says_why_it_cannot_work(launch, files, script, tmp_path):
    model = script()
    user = grown(launch, model, files.table)
    user.document.presenter.select(user.tree.root.leaves[0].id)
    proof = user.inspector.leaf_sections[0]
    assert not proof.prove.isEnabled()
    assert proof.note.isVisible()
    assert "weights" in proof.note.text()
    assert user.document.inputs.model.unreadable.startswith(proof.note.text())

    user.choose_file("save_project", tmp_path / "alone.trepan")
    model.unlink()
    proof = launch(tmp_path / "alone.trepan").inspector.leaf_sections[0]
    assert not proof.prove.isEnabled()
    assert proof.note.text() == "Waits for the project's model and table."


def test_the_button_stays_in_sight_above_a_long_rule(user):
    user.document.presenter.rename(Names(columns=dict.fromkeys(EVERY_ROW, "long name " * 100)))
    select(user, holding=False)
    inspector = user.inspector
    user.wait(lambda: inspector.summary.rule.height() > inspector.height())
    button = inspector.leaf_sections[0].prove
    user.wait(lambda: button.visibleRegion().boundingRect() == button.rect())
    assert inspector.scroller.verticalScrollBar().value() == 0


def test_a_leaf_without_real_rows_does_not_blame_the_model():
    verdict = Verdict(Rule(()), "yes", Proof(Outcome.REFUTED, 0), 5, None, math.inf, False)
    assert verdict.narrower_words().endswith("this leaf has none.")


def test_a_proof_claims_no_more_than_it_shows():
    proved = Verdict(Rule(()), "yes", Proof(Outcome.PROVED, 0, ProofMethod.INTERVALS), 5)
    assert proved.context(Share(9, 9)) == ""
    assert "wrong on 2 held-back rows" in proved.context(Share(7, 9))
    empty = replace(proved, proof=Proof(Outcome.PROVED, 0, ProofMethod.NO_ROW))
    assert verdict_chart(empty, None, Names()).sentence.startswith("No row can reach it.")
    assert verdict_chart(proved, None, Names()).title == 'Does this rule for "yes" always hold?'
    assert leaves_sentence([proved, empty, None]) == (
        "Of 3 leaves: 2 proved (1 that no row can reach), 0 refuted, 0 undecided, 1 not tried."
    )
