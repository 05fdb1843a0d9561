"""Check ▸ Later table."""

import pandas as pd

from trepan import Study


def test_a_project_opens_on_the_finding_and_the_new_tree_can_be_taken_up(launch, tmp_path):
    rows = pd.DataFrame({"income": range(1000, 1600), "age": [20 + n * 7 % 50 for n in range(600)]})
    first, later = tmp_path / "first.csv", tmp_path / "later.csv"
    rows.assign(decision=rows.income.gt(1300).map({True: "yes", False: "no"})).to_csv(first)
    older = rows.assign(age=rows.age + 15)
    older.assign(decision=older.age.gt(60).map({True: "yes", False: "no"})).to_csv(later, sep=";")
    project = tmp_path / "work.trepan"
    Study(table=first, answers="decision", let_in="income", method="plain").grow().save(project)
    saved = project.read_bytes()

    user = launch(project, "--new-rows", later)
    user.wait()
    document, page = user.document, user.page("Later table")
    assert document.page == "Check/Later table"
    assert 'most in "age"' in page.title.text()
    assert "a clear fall" in page.title.text()
    user.click(page.grow)
    user.wait()
    assert 'Gained: "age". Lost: "income".' in page.cards.shown[1].chart.sentence
    assert document.result.tree.root.tested_columns == ["income"]
    user.click(page.take_up)
    user.wait()
    assert document.result.tree.root.tested_columns == ["age"]
    assert document.live.table.name == "later.csv"
    assert (document.project.path, project.read_bytes()) == (None, saved)


def test_the_model_can_be_trusted_without_the_first_table(launch, tmp_path):
    rows = pd.DataFrame({"income": range(300), "age": [20 + n * 7 % 50 for n in range(300)]})
    first, model, project = (tmp_path / name for name in ("a.csv", "model.py", "work.trepan"))
    rows.to_csv(first, index=False)
    model.write_text("def predict(f):\n    return (f.age > 40) * 1\n")
    with Study(model, first, trusted=True, method="plain") as study:
        study.grow().save(project)
    first.unlink()
    rows[100:].to_csv(tmp_path / "later.csv", index=False)

    user = launch(project, "--new-rows", tmp_path / "later.csv")
    user.wait()
    page = user.page("Later table")
    for answer, finding in (("Do not open", "could not be asked"), ("Trust and open", "is 100%")):
        user.click(page.trust)
        user.answer(answer)
        user.wait()
        assert finding in page.title.text()
    assert not page.trust.isVisible()
