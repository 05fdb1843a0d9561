"""The Compare tab while its work is slow, fails or is overtaken, and in a reopened project."""

import shutil

import pandas as pd
import pytest

from trepan.readable.results import Contender, Measure
from trepan_gui.features.readable.state import ComparisonState
from trepan_gui.kit.tasks import Query


def test_work_that_fails_by_a_bug_is_not_started_again_by_itself(launch, qtbot):
    user, tries = launch(), []
    finding = Query(user.document)

    def work(progress):
        tries.append(1)
        raise ZeroDivisionError

    user.document.changed.connect(lambda: finding.follow("the same", work))
    with qtbot.captureExceptions() as raised:
        user.document.announce()
        user.wait()
        user.document.announce()
    assert (len(tries), len(raised), finding.cancelled, finding.busy) == (1, 1, True, False)


def test_a_model_that_crashes_is_reloaded_from_either_part(launch, files, script, gate):
    user = launch(script(f"os.path.exists({str(gate)!r}) and os._exit(3)"), files.table, "--trust")
    gate.touch()
    user.turn_to("Readable models")
    user.wait()
    page = user.page("Readable models")
    assert page.status.again.text() == "Reload the model"
    user.turn_to("Segments")
    user.wait()
    gate.unlink()
    profiles = user.page("Segments").profiles
    assert profiles.list.count() == 4
    assert profiles.status.again.text() == "Reload the model"
    user.click(profiles.status.again)
    assert user.document.page == "Explain/Segments"
    assert profiles.answers.isVisible()
    user.turn_to("Readable models")
    user.wait()
    assert page.table.isVisible()


def test_a_change_while_a_slow_model_is_asked_leaves_no_stale_result(launch, files, script, gate):
    asked = gate.with_name("asked")
    held = f"while os.path.exists({str(gate)!r}): open({str(asked)!r}, 'w'); time.sleep(0.01)"
    answer = '(frame["debt"] > 5).map({True: "risky", False: "safe"})'
    user = launch(script(held, answer), files.table, "--trust")
    document = user.document
    gate.touch()
    user.turn_to("Readable models")
    user.wait(asked.exists)
    document.choose_label("outcome")
    gate.unlink()
    user.wait()
    found, unseen = (
        document.state(ComparisonState).scored.found,
        document.inputs.table.held_back_rows(),
    )
    assert found.measure is Measure.ACCURACY
    correct = (unseen.debt > 5) == (unseen.outcome == "risky")
    assert found.entry(Contender.MODEL).share.count == correct.sum()


@pytest.mark.parametrize("has_files", [True, False])
def test_added_results_come_back_with_the_project(launch, files, tmp_path, has_files):
    model, table = (shutil.copy(path, tmp_path) for path in (files.model, files.table))
    user = launch(model, table, "--trust", "--label", "outcome", "--conditions", 3)
    user.press("grow")
    user.turn_to("Readable models")
    user.wait()
    page = user.page("Readable models")
    user.click(page.keep)
    user.click(page.reader.keep)
    user.turn_to("Segments")
    user.wait()
    user.click(user.page("Segments").profiles.keep)
    kept = user.document.presenter.presentation.charts
    user.document.save(tmp_path / "kept.trepan")
    user.wait()
    if not has_files:
        pd.DataFrame({"other": [1]}).to_csv(table)

    user = launch(tmp_path / "kept.trepan", "--trust")
    assert user.document.presenter.presentation.charts == kept
    assert user.document.offers("Further/Readable models") == has_files
    if not has_files:
        user.document.save(tmp_path / "report.html")
        user.wait()
        html = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert html.index("segments of people.csv") < html.index("What sets it apart")
    else:
        user.turn_to("Readable models")
        user.wait()
        part = user.page("Readable models")
        assert (part.keep.is_kept, part.reader.keep.is_kept) == (True, True)
