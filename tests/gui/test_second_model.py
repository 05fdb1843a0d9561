"""The Second model page, and a tree of changes in the window."""

from trepan_gui.kit.class_colours import SAFE_COLOURS, class_colours


def test_a_second_model_is_opened_compared_saved_reopened_and_removed(launch, files, tmp_path):
    first, second = tmp_path / "old.py", tmp_path / "new.py"
    first.write_text("def predict(f):\n    return (f.debt > 6) * 1\n")
    second.write_text("def predict(f):\n    return ((f.debt > 6) | (f.age < 25)) * 1\n")
    user = launch(first, files.table, "--trust", "--conditions", 2, "--against", first)
    document, page = user.document, user.page("Second model")
    assert page.title.text().startswith("Nothing changed")
    assert "no tree to draw" in user.window.commands.grow.toolTip()

    document.second.open_files([second])
    user.wait()
    user.answer("Trust and open")
    rows = document.inputs.table.frame
    finding = f"new.py treats {((rows.debt <= 6) & (rows.age < 25)).sum()} of 600 rows otherwise"
    assert page.title.text().startswith(finding)
    user.click(page.grow)
    colours = dict(zip(user.tree.classes, class_colours(user.tree), strict=True))
    assert colours["same"] not in SAFE_COLOURS
    assert colours["0 → 1"] in SAFE_COLOURS
    assert (document.current_result, document.names.source) == (None, "model")
    for name in ("report.html", "work.trepan"):
        document.save(tmp_path / name)
        user.wait()
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert finding in report
    assert "Who is treated otherwise?" in report

    again = launch(tmp_path / "work.trepan", "--trust")
    assert again.document.live.model.second.name == "new.py"
    assert not again.document.project.is_unsaved
    again.click(again.turn_to("Second model").remove)
    assert again.document.out_of_date == "second model"
    again.press("grow")
    assert set(again.tree.classes) == {0, 1}
