"""Other seeds in the background."""

import gc

import pytest

from trepan.engine.state import State
from trepan.tree.edits import KeepOut, SetThreshold
from trepan_gui.document.problems import Place
from trepan_gui.features.check.state import StabilityState

GATE = 'while os.path.exists({gate!r}): open({gate!r} + "-reached", "w").close(); time.sleep(0.01)'
ANSWER = '(frame["age"] + 5 * frame["debt"] + frame["height"] > 245).map(str)'


def start(launch, files, model):
    user = launch(model, files.table, "--trust", "--label", "outcome", "--conditions", 4)
    user.document.choose("min_sample", 50)
    user.document.choose("polish", False)
    user.press("grow")
    user.turn_to("Stability")
    user.pick(user.page("Stability").seeds, "3")
    return user


@pytest.fixture
def user(launch, files, script, gate):
    return start(launch, files, script(GATE.format(gate=str(gate)), ANSWER))


def states():
    gc.collect()
    return sum(isinstance(each, State) for each in gc.get_objects())


def test_the_results_follow_the_tree_and_keep_no_state(user):
    part, document = user.page("Stability"), user.document
    document.edit(KeepOut("debt"))
    user.wait()
    user.press("grow")
    first = user.tree.root.split.test.conditions[0]
    document.edit(SetThreshold(user.tree.root.id, 0, first.value + 1))
    user.wait()
    before, shown = states(), document.shown
    user.command("check_stability").trigger()
    user.wait()
    assert states() == before
    assert document.shown is shown
    assert part.spread.isVisible()
    assert part.title.text().startswith("Agreement under 3 other seeds: ")
    assert [line.split(",")[0] for line in part.spread.accessibleDescription().splitlines()] == [
        "Yours",
        *(f"Seed {seed}" for seed in (1, 2, 3)),
    ]
    assert sorted(part.columns.accessibleDescription().splitlines()) == [
        "age: in 3 of 3 trees",
        "height: in 3 of 3 trees",
    ]
    assert part.first_tests[0][1].text() == str(user.tree.root.split.test)
    assert any(
        "pins are not carried" in label.text() for label in part.findChildren(type(part.stale))
    )
    assert not part.start.isEnabled()

    document.show_neighbour(-1)
    assert part.stale.isVisible()
    user.click(part.back)
    assert document.shown is shown
    assert not part.stale.isVisible()
    user.press("restart")
    assert document.state(StabilityState).stability is None


def test_other_work_goes_first_and_cancel_keeps_the_trees_so_far(user, gate):
    part, document = user.page("Stability"), user.document
    reseeding, order = document.state(StabilityState), []
    gate.touch()
    user.click(part.start, wait=False)
    user.wait(gate.with_name("gate-reached").exists)
    assert "tree 1 of 3" in user.window.activity.text.text()
    oracle = document.inputs.model.oracle
    asked = oracle.queries
    document.runner().run(Place.TREE, lambda _: oracle.queries, order.append)
    document.announce()

    def cancel_after_one():
        if reseeding.stability.trials and part.cancel.isVisible():
            part.cancel.click()

    document.changed.connect(cancel_after_one)
    gate.unlink()
    user.wait(lambda: not reseeding.queue.busy and document.activity is None)
    document.changed.disconnect(cancel_after_one)
    assert asked < order[0] < oracle.queries
    assert len(part.spread.accessibleDescription().splitlines()) == 2
    assert part.start.text() == "Grow 2 more"
    user.click(part.start)
    interrupted = reseeding.stability

    user.press("restart")
    user.press("grow")
    user.command("check_stability").trigger()
    user.wait()
    assert reseeding.stability is not interrupted
    assert reseeding.stability == interrupted


def test_a_model_that_fails_ends_the_chain_with_a_sentence(launch, files, script, gate):
    failing = f'assert not os.path.exists({str(gate)!r}), "out of order"'
    user = start(launch, files, script(failing, ANSWER))
    part = user.page("Stability")
    gate.touch()
    user.click(part.start)
    assert "out of order" in part.notice.sentence.text()
    assert part.notice.isVisible()
    gate.unlink()
    user.click(part.start)
    assert not part.notice.isVisible()
    assert len(part.spread.accessibleDescription().splitlines()) == 4
