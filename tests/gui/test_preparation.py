"""A model with its companion files, or without them, in the window and with --save."""

import json
import shutil
import zipfile

import joblib
import msgspec
import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QDialog
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from trepan.study.project.archive import json_bytes
from trepan.study.project.schema_inputs import PreparationRecord
from trepan_gui.app.main import main
from trepan_gui.document.problems import Place

HOMES = {"rented": 0, "owned": 1}


@pytest.fixture
def handed(files, tmp_path):
    """A folder with a table, a regression on scaled codes, its scaler and its codes."""
    folder = tmp_path / "handed"
    (folder / "data").mkdir(parents=True)
    table = pd.read_csv(files.table)
    labels = table.pop("outcome")
    table.to_csv(folder / "data" / "people.csv", index=False)
    inputs = table.assign(home=table.home.map(HOMES))
    scaler = StandardScaler().set_output(transform="pandas").fit(inputs)
    model = LogisticRegression().fit(scaler.transform(inputs), labels)
    joblib.dump(model, folder / "model.pkl")
    joblib.dump(scaler, folder / "scaler.pkl")
    (folder / "encoders.json").write_text(json.dumps({"home": HOMES, "threshold": 0.25}))
    (folder / "app.py").write_text("def predict():\n    raise SystemExit\n")
    (folder / "requirements.txt").write_text("pandas\n")

    class Handed:
        path, answers = folder, model.predict(scaler.transform(inputs)).tolist()
        files = folder / "model.pkl", folder / "data" / "people.csv"

    return Handed


def answers(user):
    inputs = user.document.inputs
    return inputs.model.model.predict(inputs.table.frame).tolist()


def run(capsys, *words):
    code = main([str(word) for word in words])
    return code, *capsys.readouterr()


def test_a_folder_is_dropped_and_grown_and_its_project_opens_again(launch, handed, tmp_path):
    user = launch()
    user.document.open_files([handed.path])
    user.wait()
    assert "model.pkl and scaler.pkl" in user.dialog().text()
    user.answer("Trust and open")
    assert answers(user) == handed.answers
    page = user.page("Model")
    assert user.read(page.preparation.grid, 2) == [
        *("home", "home", "–", "rented = 0, owned = 1", "standard", "encoders.json, scaler.pkl")
    ]
    user.press("grow")
    thresholds = [each.value for each in user.conditions if each.column == "age"]
    assert 18 <= min(thresholds) <= max(thresholds) <= 80
    user.turn_to("Model")
    user.click(page.target.saved)
    assert user.document.inputs.target.edges == (0.25,)
    user.click(page.target.way.buttons[0])

    user.document.project.save(tmp_path / "work.trepan")
    user.wait()
    (handed.path / "scaler.pkl").unlink()
    again = launch(tmp_path / "work.trepan")
    assert answers(again) == handed.answers
    assert not again.stale


def test_files_beside_the_model_are_offered_and_can_be_added_later(launch, handed):
    user = launch(*handed.files, "--trust")
    assert "found encoders.json and scaler.pkl" in user.dialog().text()
    user.answer("Open the model alone")
    page = user.page("Model")
    assert "needs your decision" in page.title.text()
    assert "scaling is probably missing" in page.decision.doubts.text()
    assert not user.window.commands.grow.isEnabled()

    user.document.open_files([handed.path / "scaler.pkl", handed.path / "encoders.json"])
    user.wait()
    user.answer("Trust and open")
    assert answers(user) == handed.answers
    assert not page.decision.isVisible()


def test_the_user_decides_and_the_tree_says_so(launch, handed, tmp_path):
    for name in ("scaler.pkl", "encoders.json"):
        (handed.path / name).unlink()
    user = launch(*handed.files, "--trust")
    page, grid = user.page("Model"), user.page("Model").preparation.grid
    guess = user.document.inputs.preparation
    user.click_cell(page.decision.grid, 1, 0)
    user.wait()
    assert user.document.inputs.preparation.feeds == guess.alternatives[1].feeds != guess.feeds

    user.pick(page.preparation.scale_all, "Standard")
    user.choose_in_cell(grid, 2, 3, "Type the codes…")
    dialog = user.dialog(QDialog)
    dialog.text.setPlainText("rented = 0")
    user.click(dialog.use)
    assert '"owned"' in dialog.fault.text()
    dialog.text.setPlainText("rented = 0\nowned = 1")
    user.click(dialog.use)
    assert user.document.inputs.model is None
    user.click(page.decision.use)
    assert answers(user) == handed.answers

    user.press("step")
    user.document.project.save(tmp_path / "work.trepan")
    user.wait()
    assert answers(launch(tmp_path / "work.trepan", "--trust")) == handed.answers
    user.turn_to("Model")
    user.choose_in_cell(grid, 0, 4, "Min-max")
    assert "before the preparation changed" in user.stale
    assert user.document.project.is_unsaved
    user.turn_to("Model")
    user.click(page.preparation.reset)
    assert user.document.inputs.preparation == guess


def test_a_step_that_was_only_tried_stays_and_is_never_taken_unasked(launch, handed):
    user = launch(*handed.files, "--trust")
    user.answer("Open the model alone")
    page = user.page("Model")
    user.pick(page.preparation.scale_all, "Min-max")
    user.document.open_files([handed.path / "encoders.json"])
    user.wait()
    assert "as you set them" in page.decision.doubts.text()
    assert user.read(page.preparation.grid, 0)[4:] == ["min-max", "set by you"]
    assert user.document.inputs.model is None


def test_a_folder_with_several_models_asks_which(launch, handed, capsys):
    shutil.copy(handed.files[0], handed.path / "older.pkl")
    user = launch()
    user.document.open_files([handed.path])
    dialog = user.dialog(QDialog)
    dialog.model.setCurrentText("older.pkl")
    user.click(dialog.use)
    user.answer("Trust and open")
    assert user.document.inputs.model.name == "older.pkl"
    assert '"model.pkl" and "older.pkl"' in run(capsys, handed.path, "--save", "t.txt")[2]


def test_a_companion_alone_is_no_model(launch, handed):
    user = launch()
    user.document.open_files([handed.path / "scaler.pkl"])
    assert "Open the model first" in user.problem(Place.TABLE)


def test_save_stops_and_names_the_ways_out(handed, capsys, tmp_path):
    code, _, said = run(capsys, *handed.files, "--trust", "--save", "rows.csv")
    assert code == 1
    assert not (tmp_path / "rows.csv").exists()
    assert all(word in said for word in ("scaling", '"scaler.pkl"', "--with", "--as-is"))

    named = ("--with", handed.path / "scaler.pkl", "--with", handed.path / "encoders.json")
    for words in ((*handed.files, *named), (handed.path,)):
        saves = "--save", "rows.csv", "--save", "work.trepan", "--conditions", "2"
        assert run(capsys, *words, "--trust", *saves)[0] == 0
        assert pd.read_csv("rows.csv")["model"].tolist() == handed.answers
    assert run(capsys, "work.trepan", "--trust", "--save", "again.csv")[0] == 0
    assert pd.read_csv("again.csv")["model"].tolist() == handed.answers
    code, printed, _ = run(capsys, *handed.files, "--trust", "--accept-guess", *saves)
    assert (code, "is a best guess" in printed) == (0, True)


def test_a_reconstruction_is_told_everywhere_and_lists_no_names(files, capsys, tmp_path):
    table = pd.read_csv(files.table).assign(name=[f"Person {n}" for n in range(600)])
    inputs = table[["age", "debt"]].assign(name=np.argsort(np.argsort(table.name.to_numpy())))
    inputs[["age", "debt"]] = StandardScaler().fit_transform(inputs[["age", "debt"]])
    model = RandomForestClassifier(10, random_state=0).fit(inputs, table.outcome == "risky")
    joblib.dump(model, "model.pkl")
    table.assign(outcome=table.outcome.map({"risky": "Yes", "safe": "No"})).to_csv("t.csv")
    words = "model.pkl", "t.csv", "--trust", "--label", "outcome", "--conditions", "2"
    code, printed, said = run(capsys, *words, "--save", "r.html", "--save", "work.trepan")
    assert (code, "reconstructed from the table" in printed) == (0, True)
    assert 'standard scaling of "age" and "debt"' in said
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    with zipfile.ZipFile("work.trepan") as project:
        stored = project.read("project.json").decode()
    for text in (report, stored):
        assert "reconstructed from the table" in text
        assert "Person" not in text
    assert run(capsys, "work.trepan", "--trust", "--save", "rows.csv")[0] == 0
    assert np.mean(pd.read_csv("rows.csv")["model"] == model.predict(inputs)) > 0.98


def test_a_logged_target_is_found_changed_and_stored(launch, files, tmp_path):
    table = pd.read_csv(files.table).select_dtypes("number")
    logs = 10 + (table.iloc[:, 0] - table.iloc[:, 0].mean()) / table.iloc[:, 0].std()
    model = RandomForestRegressor(3, random_state=0).fit(table, logs)
    table.assign(price=np.exp(logs)).to_csv(tmp_path / "houses.csv", index=False)
    joblib.dump(model, tmp_path / "price.pkl")
    user = launch(tmp_path / "price.pkl", tmp_path / "houses.csv", "--trust", "--label", "price")
    choice = user.turn_to("Model").preparation.transform.choice
    assert choice.currentText() == "the amount's logarithm"
    assert answers(user) == pytest.approx(np.exp(model.predict(table)))

    choice.setCurrentText("the amount's standard scaling")
    choice.activated.emit(choice.currentIndex())
    user.wait()
    chosen = user.document.inputs.preparation
    assert "seem to be the amount's logarithm" in " ".join(chosen.notices)
    assert min(answers(user)) > np.exp(logs).mean()
    stored = msgspec.json.decode(json_bytes(PreparationRecord.of(chosen)), type=PreparationRecord)
    assert stored.value() == chosen
