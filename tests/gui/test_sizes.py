"""The best tree at every size in the window: the star, the drag, edits, projects and limits."""

import pytest
from PySide6.QtCore import Qt

from tests.gui.test_projects import save, trees
from trepan.tree.edits import SetThreshold
from trepan.tree.names import Names
from trepan.tree.snapshots import Event

# Age decides most rows and the others ever fewer, so the last conditions are not worth their room.
ANSWER = '(frame["age"] + 2 * frame["debt"] + frame["height"] / 8 > 80).map(str)'


@pytest.fixture
def user(launch, files, script):
    user = launch(script(answer=ANSWER), files.table, "--trust")
    user.document.choose("min_sample", 100)
    return user


@pytest.fixture
def grown(user):
    user.press("grow")
    return user


def last_curve(user):
    """The best trees of the latest search, the smallest first."""
    timeline = user.document.timeline
    return [p for p in timeline.points if p.is_best_at_size and p.origin is timeline.latest.origin]


def place_of(user, point):
    return user.curve.plot.position_of(point).toPoint()


def dragged_over(user, start, end):
    """Drags a few pixels at a time, and returns the trees that were shown on the way."""
    plot, seen = user.curve.plot, {}
    one, other = place_of(user, start), place_of(user, end)
    user.qtbot.mousePress(plot, Qt.LeftButton, pos=one)
    for part in range(1, 81):
        user.qtbot.mouseMove(plot, one + (other - one) * (part / 80))
        assert not user.document.worker.jobs_asked_for
        seen[user.document.shown] = None
    user.qtbot.mouseRelease(plot, Qt.LeftButton, pos=other)
    return list(seen)


def move_the_first_threshold(user):
    """Returns the root's test as it then is."""
    root = user.tree.root
    user.document.edit(SetThreshold(root.id, 0, root.split.test.conditions[0].value + 1))
    user.wait()
    assert not user.document.problems
    assert user.tree.root.split.test != root.split.test
    return user.tree.root.split.test


def test_grow_ends_at_the_star_and_a_given_size_at_the_largest_tree_within_it(grown):
    document, curve = grown.document, grown.curve
    automatic, sizes = document.shown, [point.snapshot.size for point in last_curve(grown)]
    assert automatic is document.timeline.suggested
    assert automatic.snapshot.is_suggested
    assert sizes == sorted(set(sizes))
    assert sizes[0] == 1 < grown.tree.size < sizes[-1] <= 16
    assert curve.plot.star == (grown.tree.size, automatic.fidelity.agreement.value)
    assert curve.suggestion.text() == f"★ Suggested: {grown.tree.size} conditions"
    assert not grown.command("grow").isEnabled()

    grown.set("max_feature_references", "16")
    grown.press("grow")
    assert [point.snapshot.size for point in last_curve(grown)] == sizes
    assert grown.tree.size == sizes[-1]
    grown.click(curve.suggestion)
    assert grown.tree == automatic.snapshot.tree


def test_a_drag_shows_the_best_tree_of_each_size_and_asks_for_no_work(grown):
    document = grown.document
    timeline, best = document.timeline, last_curve(grown)
    first = timeline.steps[0]
    assert dragged_over(grown, first, best[-1]) == [first, *best]
    assert grown.page("Tree").headline.text() == best[-1].fidelity.agreement_text(Names())
    assert dragged_over(grown, best[-1], first) == [*reversed(best), first]
    assert document.timeline is timeline
    assert not grown.command("undo").isEnabled()


def test_a_click_or_the_arrow_keys_reach_the_steps_that_a_drag_passes_over(grown, qtbot):
    document, curve = grown.document, grown.curve
    timeline, best = document.timeline, last_curve(grown)
    growth = timeline.steps[1:-1]
    assert len(growth) > 2
    for step in growth:
        seen = []
        for _ in timeline.points:
            qtbot.mouseClick(curve.plot, Qt.LeftButton, pos=place_of(grown, step))
            seen.append(document.shown)
            if step in seen:
                break
        assert step in seen
        assert curve.story.text().startswith(f"Step {step.snapshot.step}. Split")
    assert not set(dragged_over(grown, growth[-1], best[0])[1:]) & set(growth)

    qtbot.keyClick(curve, Qt.Key_Home)
    for expected in (*growth, *best):
        qtbot.keyClick(curve, Qt.Key_Right)
        assert document.shown is expected


def test_step_shows_each_split_and_then_the_best_trees(user):
    document, shown = user.document, []
    while user.command("step").isEnabled():
        user.press("step")
        shown.append(document.shown)
        assert document.shown.snapshot.story in user.curve.story.text()
    *splits, last = (point.snapshot for point in shown)
    assert len(splits) > 2
    assert {each.event for each in splits} == {Event.SPLIT}
    assert [each.step for each in splits] == list(range(1, len(splits) + 1))
    assert splits[0].size < splits[-1].size
    assert last.is_suggested

    stepped = [point.snapshot.tree for point in document.timeline.points]
    user.press("restart")
    user.press("grow")
    assert [point.snapshot.tree for point in document.timeline.points] == stepped


def test_an_edit_of_another_size_is_undone_and_redone(grown):
    document = grown.document
    before, small = document.timeline, last_curve(grown)[0]
    document.show(small)
    test = move_the_first_threshold(grown)
    edited = document.shown
    assert document.timeline.steps[-2:] == (small, edited)
    assert (grown.tree.size, document.timeline.suggested) == (small.snapshot.size, edited)
    assert set(document.timeline.points) == {*before.points, edited}

    grown.command("undo").trigger()
    assert (document.timeline, document.shown) == (before, small)
    assert grown.curve.plot.star[0] == before.latest.snapshot.size
    grown.command("redo").trigger()
    assert (document.shown, grown.tree.root.split.test) == (edited, test)


def test_growth_after_an_edit_gives_a_new_curve_that_keeps_the_pin(grown):
    document, old = grown.document, last_curve(grown)
    document.show(old[0])
    test = move_the_first_threshold(grown)
    grown.press("grow")
    new = last_curve(grown)
    assert len(new) > 2
    assert not set(new) & set(old)
    for point in new:
        root = point.snapshot.tree.root
        assert (root.pinned, root.split.test, len(point.snapshot.edits)) == (True, test, 1)
    assert document.shown is document.timeline.suggested
    assert document.shown in new
    assert dragged_over(grown, new[-1], new[0]) == new[::-1]


def test_a_project_keeps_every_size_and_the_star(grown, launch, tmp_path):
    largest = last_curve(grown)[-1]
    grown.document.show(largest)
    save(grown, tmp_path / "work.trepan")
    again = launch(tmp_path / "work.trepan", "--trust")
    timeline, best = again.document.timeline, last_curve(again)
    assert trees(again) == trees(grown)
    assert again.document.shown is best[-1]
    assert again.curve.plot.star == grown.curve.plot.star
    assert timeline.suggested is timeline.latest
    assert dragged_over(again, timeline.steps[0], best[-1]) == [timeline.steps[0], *best]

    test = move_the_first_threshold(again)
    again.press("grow")
    assert {point.snapshot.tree.root.split.test for point in last_curve(again)} == {test}


def longest_rule(tree):
    paths = map(tree.path_to, (leaf.id for leaf in tree.root.leaves))
    return max(sum(len(node.split.test.conditions) for node, _ in path) for path in paths)


def fewest_rows(tree):
    return min(leaf.real_rows for leaf in tree.root.leaves)


def test_the_typed_limits_on_rules_and_leaves_hold_for_every_tree(grown):
    def measured(measure):
        return [measure(point.snapshot.tree) for point in grown.document.timeline.points]

    assert max(measured(longest_rule)) > 3
    assert min(measured(fewest_rows)) < 25

    grown.set("max_rule_length", "3")
    grown.press("grow")
    assert max(measured(longest_rule)) == 3

    grown.set("max_rule_length", "")
    grown.set("min_leaf_rows", "25")
    grown.press("grow")
    assert min(measured(fewest_rows)) >= 25
    assert len(last_curve(grown)[-1].snapshot.tree.root.leaves) > 2
