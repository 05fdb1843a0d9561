"""`Study` and `open_project`, as a notebook uses them."""

import gc
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from trepan import Study, Trepan, TrepanError, load_tree, open_project
from trepan.evaluation import held_back
from trepan.progress import unwatched
from trepan.study.exports import FORMATS
from trepan.study.project.contents import inputs_from
from trepan.study.project.file import read_project
from trepan.tree.edits import KeepOut

HERE = Path(__file__).parent
MODEL = """
def predict(frame):
    signs = (frame.age <= 40) * 1 + (frame.debt > 5) + (frame.home == "rented")
    return (signs >= 2).map({True: "risky", False: "safe"})
"""


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "age": random.uniform(18, 80, 400).round(2),
            "debt": random.integers(0, 10, 400),
            "home": random.choice(["rented", "owned"], 400),
        }
    )
    rows["outcome"] = np.where(rows.age <= 40, "risky", "safe")
    rows.to_csv("people.csv", index=False)
    Path("model.py").write_text(MODEL)
    return rows


def study(**options):
    options = {"label": "outcome", "trusted": True, "max_feature_references": 5} | options
    return Study("model.py", "people.csv", **options)


def test_a_study_gives_its_tree_its_figures_and_a_project_that_needs_no_other_file(rows):
    with study() as grown:
        with pytest.raises(TrepanError, match="Call grow"):
            grown.summary()
        summary = grown.grow().summary()
        grown.save("rows.csv")
    assert (summary.agreement.total, summary.accuracy.model.total) == (100, 100)
    assert summary.agreement.value > 0.95
    assert str(summary).startswith("Agrees with the model on")
    assert "Correct on 100 labelled rows" in repr(summary)
    assert_array_equal(grown.tree.predict(rows), pd.read_csv("rows.csv")["tree"])

    grown.save("work.trepan")
    with pytest.raises(TrepanError, match="would overwrite the input"):
        grown.save("people.csv")
    with pytest.raises(TrepanError, match="trust"):
        open_project("work.trepan").save("again.csv")
    Path("model.py").unlink()
    again = open_project("work.trepan")
    assert again.tree.export_json() == grown.tree.export_json()
    assert again.summary().agreement == summary.agreement
    assert again.summary().findings == summary.findings
    assert all(each.text in str(summary) for each in summary.findings[-3:])
    assert "model.py is not where" in str(again.summary())
    with pytest.raises(TrepanError, match="Growth needs the model and the table"):
        again.grow()
    Path("model.py").write_text(MODEL)
    again = open_project("work.trepan", trusted=True)
    rows[:300].to_csv("people.csv", index=False)
    with pytest.raises(TrepanError, match=r"people\.csv has changed"):
        again.grow()


def test_the_models_process_ends_when_the_study_is_collected():
    grown = study()
    host = grown._inputs.host
    assert not host.has_stopped
    del grown
    gc.collect()
    assert host.has_stopped


def test_a_table_and_a_model_in_memory(rows):
    from_files = study().grow().tree
    scope = {}
    exec(MODEL, scope)
    in_memory = Study(scope["predict"], rows[::-1][::-1], label="outcome", max_feature_references=5)
    assert in_memory.grow().tree.export_text() == from_files.export_text()
    in_memory.save("work.trepan")
    assert open_project("work.trepan").tree.export_text() == from_files.export_text()
    with pytest.raises(TrepanError, match="does not point to both"):
        open_project("work.trepan").grow()


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_scikit_learn_model_gets_its_rows_as_in_training(rows, form):
    rows = rows.drop(columns="home").set_axis(range(1000, 1400))
    model = LogisticRegression().fit(form(rows[["age", "debt"]]), rows.outcome)
    Study(model, rows, label="outcome", max_feature_references=2).grow().save("rows.csv")
    scored = pd.read_csv("rows.csv")
    assert_array_equal(scored["model"], model.predict(form(rows[["age", "debt"]])))
    assert "probability of risky" in scored


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trusted": False}, "trust"),
        ({"trusted": {"0" * 64}}, "trust"),
        ({"label": "outcomes"}, 'The closest is "outcome"'),
        ({"conditions": 3}, "no setting conditions"),
        ({"sample": "iris"}, "either a table or"),
    ],
)
def test_bad_input_gets_a_sentence(options, cause):
    with pytest.raises(TrepanError, match=cause):
        study(**options)


def test_a_project_that_another_has_changed_is_not_overwritten():
    Study(sample="iris", max_feature_references=2).grow().save("work.trepan")
    first, second = open_project("work.trepan"), open_project("work.trepan")
    first.save("work.trepan", title="First")
    first.save("work.trepan", title="First again")
    with pytest.raises(TrepanError, match=r"work \(2\)\.trepan"):
        second.save("work.trepan", title="Second")
    assert read_project(Path("work.trepan")).presentation.picture.title == "First again"


def test_version_3_opens_whole_and_grows_on_with_its_stored_rows(monkeypatch):
    # Another seed stands in for a later release that would split the rows otherwise.
    monkeypatch.setattr(held_back, "_SEED", 1)
    path = HERE / "version_3" / "network.trepan"
    with open_project(path) as opened:
        assert opened.tree.export_text() == path.with_suffix(".txt").read_text("utf-8")
        before = opened.result.timeline.steps
        assert (before[-2].move, before[-1].snapshot.finished) == (KeepOut("home"), False)
        after = opened.grow().result.timeline.steps
    assert (after[: len(before)], after[-1].snapshot.kept_out) == (before, ("home",))
    assert after[-1].snapshot.finished


@pytest.mark.parametrize("held_back", [b"", b"\xff", b"\0" * 20 + b"\1", b"\1" * 10_000])
def test_stored_rows_that_do_not_fit_the_table_are_refused(held_back):
    recipe = read_project(HERE / "version_3" / "network.trepan").recipe
    with pytest.raises(TrepanError, match="held-back rows do not fit"):
        inputs_from(replace(recipe, split=replace(recipe.split, held_back=held_back)), unwatched)


def test_a_notebook_gets_every_file_and_its_pictures_and_loads_no_qt():
    script = f"""
import sys, trepan
study = trepan.open_project({str(HERE / "version_1" / "network.trepan")!r})
for ending in {[ending for ending in FORMATS if ending not in (".png", ".pdf")]}:
    assert "left out" not in (study.save("t" + ending, page="slide", legend=False) or "")
open("cell.svg", "w", encoding="utf-8").write(study.tree._repr_mimebundle_()["image/svg+xml"])
assert not [name for name in sys.modules if name.startswith("PySide6")]
"""
    environment = os.environ | {"PYTHONPATH": str(HERE.parents[1])}
    subprocess.run([sys.executable, "-c", script], env=environment, timeout=300, check=True)
    assert "Third quarter" in Path("t.svg").read_text(encoding="utf-8")
    assert "Safe &amp; sound" in Path("t.html").read_text(encoding="utf-8")
    assert "Safe & sound" in "".join(ElementTree.parse("cell.svg").getroot().itertext())


def test_a_fitted_or_loaded_tree_draws_itself_with_the_notebooks_own_qt(rows, qapp, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    tree = Trepan(lambda frame: frame.age > 40, random_state=0)
    assert "text/html" in tree._repr_mimebundle_()
    assert "Trepan" in tree._repr_html_()
    Path("tree.json").write_text(tree.fit(rows[["age"]]).export_json(), encoding="utf-8")
    for shown in (tree, load_tree("tree.json")):
        bundle = shown._repr_mimebundle_(include=None, exclude=None)
        assert bundle.keys() == {"text/plain", "image/svg+xml"}
        assert "age" in "".join(ElementTree.fromstring(bundle["image/svg+xml"]).itertext())
        assert not hasattr(shown, "_repr_html_")


def test_a_reopened_project_tells_of_repeated_rows_even_if_it_stored_no_word_of_them(rows):
    pd.concat([rows, rows]).to_csv("people.csv", index=False)
    with study() as grown:
        (note,) = (each for each in grown.grow().summary().notes if "repeat" in each)
        assert note.startswith("400 of the 800 rows repeat another.")
        grown.save("new.trepan")
        saved = grown.project.run
        run = replace(
            saved.timeline.run, provenance=replace(saved.timeline.run.provenance, repeats="")
        )
        saved = replace(saved, timeline=replace(saved.timeline, run=run))
        grown.project = replace(grown.project, run=saved)
        grown.save("old.trepan")
    assert note in open_project("new.trepan").summary().notes
    with open_project("old.trepan", trusted=True) as old:
        assert note not in old.summary().notes
        assert old.grow().summary().notes == (note,)


def test_a_reopened_project_keeps_its_warnings(rows):
    Study(lambda frame: frame.age > 0, rows[["age"]]).grow().save("work.trepan")
    assert "for every row" in open_project("work.trepan").summary().text


@pytest.mark.parametrize(
    ("cut_off", "bands"),
    [
        (np.float32(0.08), {"up to 8%", "above 8%"}),
        ([0.9, "7 %", 0.9], {"up to 7%", "7% to 90%", "above 90%"}),
    ],
)
def test_cut_offs_are_on_the_last_class_of_a_model_in_memory(rows, cut_off, bands):
    model = LogisticRegression(C=0.001).fit(rows[["age"]], rows.outcome)
    grown = Study(model, rows, cut_off=cut_off, max_feature_references=2).grow()
    assert set(grown.result.tree.classes) == {f"safe: {band}" for band in bands}
    with pytest.raises(TrepanError, match="gives no probabilities"):
        Study(lambda frame: frame.age > 40, rows, cut_off=cut_off)


def test_a_project_remembers_that_its_network_was_trained_here():
    Study(table="people.csv", label="outcome", max_feature_references=1).grow().save("a.trepan")
    assert open_project("a.trepan").result.timeline.run.provenance.trained_here
    with study(max_feature_references=1) as grown:
        assert not grown.grow().result.timeline.run.provenance.trained_here
