"""What becomes of the tree, the cut-off and the split when the user opens other files."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from trepan.study.request import Request
from trepan.tree.edits import SplitLeaf


@pytest.fixture
def loans():
    """A rare class, which the model's own label never gives."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"debt": random.random(800), "use": random.random(800)}).round(4)
    bad = (random.random(800) < 0.3 * rows.debt**2).astype(int)
    rows.assign(bad=bad).to_csv("loans.csv", index=False)
    rows.assign(bad=bad)[:300].to_csv("later.csv", index=False)
    joblib.dump(LogisticRegression().fit(rows, bad), "risk.joblib")
    joblib.dump(LogisticRegression(C=0.5).fit(rows, bad), "risk_v2.joblib")
    joblib.dump(LogisticRegression().fit(rows, bad.map({0: "no", 1: "yes"})), "churn.joblib")


def opened(user, **files):
    user.document.open(Request(**{role: Path(name) for role, name in files.items()}, trusted=True))
    user.wait()


def cut_at(user, *edges):
    user.document.aim(edges=edges, scored=1 if edges else 0)
    user.wait()


@pytest.fixture
def user(launch, loans):
    user = launch("risk.joblib", "loans.csv", "--trust", "--label", "bad", "--conditions", 3)
    assert "for every row" in user.document.inputs.warnings[0]
    cut_at(user, 0.1)
    user.press("grow")
    return user


def test_a_cut_off_is_warned_of_only_where_it_parts_no_rows(user):
    assert user.document.inputs.warnings == user.document.timeline.run.provenance.warnings == ()
    cut_at(user, 0.9)
    (warning,) = user.document.inputs.warnings
    assert warning.startswith('Every row is "1: up to 90%"')
    assert user.stale
    cut_at(user, 0.1)
    assert not user.stale


def test_a_new_version_of_the_model_keeps_the_cut_off_and_the_first_keeps_its_tree(user):
    news = []
    user.document.told.connect(news.append)
    opened(user, model="risk_v2.joblib")
    assert user.document.inputs.model.target.edges == (0.1,)
    assert user.stale
    opened(user, model="churn.joblib")
    assert not user.document.inputs.model.target.edges
    assert news == [
        "The cut at 10% is kept for risk_v2.joblib.",
        "The cut at 10% is not kept for churn.joblib.",
    ]
    opened(user, model="risk.joblib")
    assert not user.stale


def test_the_tree_is_up_to_date_again_once_its_table_is_back_unchanged(user):
    opened(user, table="later.csv")
    assert "table changed" in user.stale
    opened(user, table="loans.csv")
    assert not user.stale
    pd.read_csv("loans.csv")[1:].to_csv("loans.csv", index=False)
    opened(user, table="loans.csv")
    assert "table changed" in user.stale


def test_the_trained_network_comes_back_with_its_table(launch, loans):
    user = launch("loans.csv", "--label", "bad", "--conditions", 2)
    user.press("grow")
    network = user.document.inputs.model.network
    opened(user, table="later.csv")
    opened(user, table="loans.csv")
    assert user.document.inputs.model.network is network
    assert not user.stale


def test_a_split_by_hand_that_changes_no_answer_leaves_the_star(launch, files, script):
    # No condition picks out a part of the young in which the exceptions are the most.
    model = script(answer='(frame["age"] > 40) | ((frame["height"] + frame["age"]) % 7 == 0)')
    user = launch(model, files.table, "--trust", "--conditions", 1)
    user.press("grow")
    before = user.document.timeline.suggested
    leaf = min(user.tree.root.leaves, key=lambda leaf: leaf.fidelity)
    user.document.edit(SplitLeaf(leaf.id))
    user.wait()
    assert user.tree.size > before.snapshot.size
    assert user.tree.outline == before.snapshot.tree.outline
    assert user.document.timeline.suggested is before


def test_rows_that_differ_only_in_what_the_model_ignores_are_copies(launch, loans):
    rows = pd.concat([pd.read_csv("later.csv").assign(month=month) for month in range(4)])
    rows.to_csv("months.csv", index=False)
    user = launch("risk.joblib", "months.csv", "--trust", "--conditions", 1)
    assert user.inputs.held_back.notes.text().startswith("900 of the 1,200 rows repeat")
    cut_at(user, 0.1)
    user.press("grow")
    assert "of 75 held-back rows" in user.page("Tree").headline.text()
    for name in ("work.trepan", "report.html"):
        user.document.save(Path(name))
        user.wait()
    assert "Copies are kept on one side" in Path("report.html").read_text(encoding="utf-8")
    again = launch("work.trepan", "--trust")
    again.wait(lambda: again.document.live is not None)
    assert not again.stale
