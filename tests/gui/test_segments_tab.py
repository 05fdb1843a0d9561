"""Segments in the Compare tab, on a table of three groups that lie far apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from trepan.evaluation.shares import Share
from trepan.study.project.file import read_project
from trepan.study.request import Request
from trepan.tree.columns import Column, Kind
from trepan.tree.routing import predict
from trepan_gui.features.segments.page import SegmentsPage
from trepan_gui.features.segments.state import SegmentsState, SegmentsView

GROUPS = np.repeat([3, 1, 2], [60, 200, 140])


@pytest.fixture
def user(launch, script):
    noise = np.random.default_rng(0).integers(0, 4, (2, 400))
    pd.DataFrame(
        {
            "age": np.choose(GROUPS - 1, [20, 70, 20]) + noise[0],
            "debt": np.choose(GROUPS - 1, [0, 0, 90]) + noise[1],
            "<b>home & 家": np.where(GROUPS == 2, "<15.75", "a & b"),
            "outcome": np.where(noise[0] > 1, "old", "young"),
        }
    ).to_csv("people.csv", index=False)
    model = script(answer='(frame["age"] > 21).map({True: "old", False: "young"})')
    return launch(model, "people.csv", "--trust", "--label", "outcome")


@pytest.fixture
def part(user):
    user.turn_to("Segments")
    user.wait()
    part = user.window.findChild(SegmentsPage)
    user.pick(part.count, "3")
    return part


def test_the_groups_are_found_described_and_kept(user, part, qtbot):
    document, profiles = user.document, part.profiles
    table, segmenting = document.inputs.table, document.state(SegmentsState)
    used, held_back = GROUPS[table.used], GROUPS[table.held_back]
    found = segmenting.finding.answer
    assert [column.name for column in found.columns] == ["age", "debt", "<b>home & 家"]
    assert [each.size.count for each in found.profiles] == np.bincount(used)[1:].tolist()
    assert "is not grown yet" in profiles.note.text()
    assert f"holds {np.bincount(used).max()} of {len(used)} rows" in part.title.text()
    assert [name for name, _ in profiles.list.entries[1].figures] == ["Model: old"]

    user.press("grow")
    user.turn_to("Segments")
    user.wait()
    qtbot.keyClick(profiles.list, Qt.Key_Down)
    assert profiles.profile.chart.title == "What sets segment 2 apart?"
    assert '<b>home & 家 always "<15.75"' in profiles.profile.chart.sentence
    rows = table.held_back_rows()
    said = np.where(rows.age > 21, "old", "young")
    for number, answers in enumerate(segmenting.measuring.answer, 1):
        inside = held_back == number
        agreeing = (predict(user.tree, rows) == said)[inside]
        assert answers.classes["old"] == Share((said[inside] == "old").sum(), inside.sum())
        assert answers.agreement == Share(agreeing.sum(), inside.sum())

    own = (document.timeline, document.shown, document.inputs, document.inputs.model.oracle.queries)
    for keep in (profiles.keep, profiles.profile.keep, profiles.answers.keep):
        user.click(keep)
    user.click(part.describe)
    assert part.tree.viewer.isVisible()
    assert (predict(part.tree.viewer.tree, rows) == held_back).all()
    assert "on 100 of 100 held-back rows" in part.tree.agreement.text()
    assert part.title.text().endswith("finds the segment of 100 of 100 held-back rows")
    assert own == (
        *(document.timeline, document.shown),
        *(document.inputs, document.inputs.model.oracle.queries),
    )
    user.click(part.tree.keep)
    user.click(part.views.buttons[2])
    assert part.tree.rules.keep.text() == "Remove from report"
    assert [row[0] for row in part.tree.rules.table.listing.rows] == ["1", "2", "3"]

    document.save(Path("work.trepan").absolute())
    user.wait()
    kept = read_project(Path("work.trepan")).presentation.charts
    assert (len(kept), kept) == (4, document.presenter.presentation.charts)


def test_the_tree_can_be_cancelled_and_rests_while_out_of_view(user, part):
    document, segmenting = user.document, user.document.state(SegmentsState)
    user.click(part.describe, wait=False)
    user.click(part.tree.cancel)
    assert (segmenting.description, part.profiles.isVisible()) == (None, True)

    user.click(part.describe, wait=False)
    document.cancel()
    user.wait()
    assert "was cancelled" in part.tree.status.words.text()
    user.click(part.tree.status.again, wait=False)
    user.turn_to("Tree")
    user.wait()
    assert segmenting.description is None
    user.turn_to("Segments")
    user.wait()
    assert "on 100 of 100 held-back rows" in part.tree.agreement.text()

    user.enter(user.settings.fields["max_feature_references"].widget, "1")
    assert (segmenting.view, part.tree.viewer.tree.size) == (SegmentsView.TREE, 1)
    assert "No leaf gives segment 3." in part.tree.agreement.text()


def test_nothing_stale_is_shown(user, part, script):
    document, segmenting = user.document, user.document.state(SegmentsState)
    user.press("grow")
    user.turn_to("Segments")
    user.wait()
    found, before = segmenting.finding.answer, segmenting.measuring.answer
    document.show(document.timeline.points[0])
    assert not part.profiles.keep.isEnabled()
    user.wait()
    assert segmenting.finding.answer is found
    assert segmenting.measuring.answer[0].agreement.count < before[0].agreement.count

    other = script(answer='(frame["debt"] > 50).map({True: "deep", False: "fine"})')
    document.open(Request(model=other, trusted=True))
    user.wait()
    user.turn_to("Segments")
    user.wait()
    assert [e.figures[0][0] for e in part.profiles.list.entries] == [
        *["Model: fine"] * 2,
        "Model: deep",
    ]
    assert "is out of date" in part.profiles.note.text()

    user.click(part.describe)
    document.change_column(Column("debt", Kind.IGNORED))
    user.wait()
    assert (segmenting.description, part.profiles.isVisible()) == (None, True)
    assert "debt" not in [bar.label for bar in part.profiles.profile.chart.bars]

    document.change_column(Column("age", Kind.IGNORED))
    user.wait()
    assert "too few for 3 segments" in part.status.words.text()
    assert (part.profiles.isVisible(), part.describe.isEnabled()) == (False, False)
    user.pick(part.count, "2")
    assert len(part.profiles.list.entries) == 2
