"""Two models: the table of old against new, and the tree of who is treated otherwise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from trepan import Study, TrepanError, open_project
from trepan_gui.app.arguments import parse
from trepan_gui.app.main import main

FAST = {"min_sample": 300, "max_feature_references": 3}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.integers(0, 100, 800) for name in ("age", "debt", "rent")})
    return rows.assign(defaulted=(rows.debt + random.integers(0, 40, 800) > 90).astype(int))


def old(frame):
    return (frame["debt"] > 70).astype(int)


def new(frame):
    return old(frame) | ((frame["age"] < 30) & (frame["rent"] > 60))


def test_the_counts_and_the_tree_find_a_planted_change(table):
    study = Study(old, table, against=new, label="defaulted", **FAST).grow()
    changes, changed = study.changes(), old(table) != new(table)
    assert (changes.changed.count, changes.changed.total) == (changed.sum(), 800)
    assert (changes.swapped_in, changes.swapped_out) == (0, changed.sum())  # out of "not defaulted"
    assert f"for {table.defaulted[changed].sum()} of {changed.sum()} (" in repr(changes)
    said = study.tree.predict(table)
    assert set(said) == {"same", "0 → 1"}
    assert np.mean((said != "same") == changed) > 0.99
    text = study.summary().text
    assert 'of the comparison\'s "0 → 1" answers' in text
    assert "outcome of interest" not in text
    held = changed[study.result.timeline.run.live.table.held_back].sum()
    assert f"Finds {held} of the {held} changed rows" in text
    row = study.explain_row(number=int(np.flatnonzero(changed)[0]) + 1)
    assert (row.leaf, "→" in repr(row)) == (None, False)


@pytest.mark.parametrize("words", [(0, 1), ("No", "Yes"), (False, True), ("0", "1")])
def test_a_model_in_other_words_changes_nothing_and_has_no_tree(table, words, tmp_path):
    study = Study(old, table, against=lambda frame: np.array(words)[old(frame)]).grow()
    assert study.changes().changed.count == 0
    with pytest.raises(TrepanError, match=r"Nothing changed.*no tree"):
        study.save(tmp_path / "tree.txt")


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (lambda frame: np.where(old(frame), "red", "blue"), "Give them the same classes"),
        (lambda frame: old(frame) + 1, "Give them the same classes"),
        (lambda frame: frame["debt"] / 7, "gives a number and old gives classes"),
        (LogisticRegression().fit(pd.DataFrame({"pay": [0, 1]}), [0, 1]), 'Second.*needs "pay"'),
    ],
)
def test_models_that_cannot_be_compared_are_refused(table, second, cause):
    with pytest.raises(TrepanError, match=cause):
        Study(old, table, against=second)


def test_the_second_takes_the_cut_off_on_the_same_class_unless_it_has_its_own(table):
    rows, truth = table[["age", "debt"]], table.defaulted
    first = LogisticRegression().fit(rows, truth)
    scores = first.predict_proba(rows)[:, 1]
    # Its classes are "no" and "Yes", and the one that is cut comes first.
    reworded = LogisticRegression().fit(rows, truth.map({0: "no", 1: "Yes"}))
    study = Study(first, table, cut_off=0.2, against=reworded)
    assert study.changes().changed.count == 0
    lost = study.compare_with(first, cut_off=0.4).changes().swapped_out
    assert lost == np.sum((scores > 0.2) & (scores <= 0.4))
    assert ': above its cut-off" and' in study.changes().sentence
    gained = Study(first, table).compare_with(first, cut_off=0.2).changes().swapped_in
    assert gained == np.sum((scores > 0.2) & (scores <= 0.5))


def test_changes_both_ways_are_weighed_together_and_named_within_six_conditions(table):
    def turned(frame):
        # A third of the region changes, by no rule that a small tree can tell.
        return old(frame) ^ ((frame["age"] < 45) & ((frame["rent"] + frame["debt"]) % 3 == 0))

    study = Study(old, table, against=turned, min_sample=300).grow()
    assert np.mean((study.tree.predict(table) != "same") == (table.age < 45)) > 0.9
    assert study.summary().conditions <= 6


def test_two_numbers_are_explained_by_their_difference(table):
    def price(frame):
        return frame["rent"] * 1.37

    study = Study(price, table, against=lambda f: price(f) - 5 * (f["age"] > 50), **FAST).grow()
    assert study.changes().swapped_out == (table.age > 50).sum()
    assert np.allclose(study.tree.predict(table), -5 * (table.age > 50))
    noisy = Study(price, table, against=lambda frame: price(frame).astype("float32"))
    assert noisy.changes().changed.count == 0


def test_recorded_decisions_are_compared_on_real_rows_that_have_one(table):
    def blind(frame):
        assert "decided" not in frame
        return new(frame)

    decided = old(table).map({0: "No", 1: "Yes"}).mask(table.index < 50)
    study = Study(None, table.assign(decided=decided), answers="decided", against=blind).grow()
    assert study.changes().changed.total == 750
    assert set(study.tree.predict(table)) == {"same", "No → Yes"}
    assert study.result.tree.root.made_up_rows == 0


def test_the_command_line_saves_both_models_and_the_project_reopens(table, tmp_path, capsys):
    first, second, rows = (tmp_path / name for name in ("a.py", "b.py", "rows.csv"))
    table.to_csv(rows, index=False)
    first.write_text("def predict(f):\n    return (f.debt > 70) * 1\n")
    second.write_text("def predict(f):\n    return ((f.debt > 70) | (f.age < 9)) * 1\n")
    project, scored = tmp_path / "p.trepan", tmp_path / "scored.csv"
    start = [*map(str, (first, rows, "--trust", "--conditions", 2, "--save", project))]
    assert main([*start, "--against", str(first), "--save", str(scored)]) == 0
    assert "Nothing changed" in capsys.readouterr().out
    assert not scored.exists()
    assert main([*start, "--against", str(second)]) == 0
    finding = capsys.readouterr().out.splitlines()[0]
    with open_project(project, trusted=True) as study:
        assert study.changes().sentence == finding
        study.save(scored)
        with pytest.raises(TrepanError):
            study.check_target(second)
    saved = pd.read_csv(scored)
    assert saved.other.tolist() == ((table.debt > 70) | (table.age < 9)).tolist()
    assert saved.tree.tolist() == np.where(saved.model == saved.other, "same", "0 → 1").tolist()


def test_options_after_against_are_the_second_models(tmp_path):
    a, b, rows, scaler = files = [tmp_path / name for name in ("a.pkl", "b.pkl", "t.csv", "s.pkl")]
    for file in files:
        file.touch()
    words = a, rows, "--as-is", "--cut-off", 0.1, "--against", b, "--with", scaler, "--cut-off=.3"
    arguments = parse([*map(str, words), "--python", "other", "--accept-guess"])
    first, second = arguments.request, arguments.request.against
    assert (first.target.edges, first.companions, first.accepts_guess) == ((0.1,), None, False)
    assert (second.target.edges, second.companions, second.as_is) == ((0.3,), (scaler,), False)
    assert (arguments.python, arguments.second_python.name) == (None, "other")
    once = parse([*map(str, (a, rows, "--against", b, "--cut-off", 0.3))]).request
    assert (once.target.edges, once.against.target.edges) == ((0.3,), ())


def test_rows_swap_into_the_favourable_answer_even_if_it_is_the_commonest():
    rows = pd.DataFrame({"debt": np.arange(100), "age": np.arange(100) % 7})

    def declining(above):
        return lambda frame: np.where(frame["debt"] > above, "decline", "approve")

    changes = Study(declining(79), rows, against=declining(89)).changes()
    assert (changes.swapped_in, changes.swapped_out) == (10, 0)
    assert '10 swap into "approve"' in changes.sentence
