"""The banner that proposes the label and the outcome of interest."""

import pandas as pd

from trepan_gui.document.problems import Place
from trepan_gui.features.inputs.label import LabelBanner


def banner_of(user):
    return user.window.findChild(LabelBanner)


def test_a_proposal_is_not_used_until_it_is_confirmed(launch, files):
    user = launch(files.model, files.table, "--trust", "--conditions", "2")
    banner = banner_of(user)
    assert (banner.label.currentText(), banner.outcome.currentText()) == ("outcome", "risky")
    user.press("grow")
    tree = user.tree
    assert user.document.shown.fidelity.accuracy is None
    user.click(banner.confirm)
    assert not banner.isVisible()
    assert (user.inputs.label.currentText(), user.inputs.outcome.currentText()) == (
        "outcome",
        "risky",
    )
    assert user.document.result.rules.has_observed
    assert user.tree is tree
    user.pick(user.inputs.outcome, "safe")
    assert user.document.result.rules.rated_class == "safe"
    user.pick(user.inputs.label, "None")
    assert not banner.isVisible()


def test_a_project_keeps_a_refusal_and_a_change(launch, files, tmp_path):
    def reopened(user, name):
        user.document.save(tmp_path / name)
        user.wait()
        return launch(tmp_path / name)

    user = launch(files.table)
    user.click(banner_of(user).decline)
    again = reopened(user, "refused.trepan")
    assert again.document.inputs.label is None
    assert not banner_of(again).isVisible()

    user = launch(files.table)
    user.pick(banner_of(user).outcome, "safe")
    panel = reopened(user, "changed.trepan").inputs
    assert (panel.label.currentText(), panel.outcome.currentText()) == ("outcome", "safe")


def test_another_column_can_be_picked_in_the_banner(launch, files):
    user = launch(files.table)
    user.pick(banner_of(user).label, "home")
    assert user.document.inputs.label == "home"
    assert user.inputs.outcome.currentText() in ("owned", "rented")


def test_the_command_lines_outcome_is_taken_up_and_outlasts_new_class_names(launch, files):
    rows = pd.read_csv(files.table)[:100]
    rows.assign(outcome=(rows.outcome == "risky") * 1).to_csv("coded.csv", index=False)
    user = launch("coded.csv", "--label", "outcome", "--outcome", "0")
    assert user.document.presenter.presentation.rated_class == 0
    user.document.aim(names=("paid", "lost"))
    user.wait()
    assert user.inputs.outcome.currentText() == "paid"
    user = launch("coded.csv", "--label", "outcome", "--outcome", "7")
    assert 'cannot be "7"' in user.problem(Place.TABLE)


def test_the_training_page_says_what_validation_chose_and_shows_a_projects_settings(
    launch, tmp_path
):
    def reopened(name):
        user.document.save(tmp_path / name)
        user.wait()
        return launch(tmp_path / name).turn_to("Training")

    user = launch("--sample", "iris")
    chosen = user.document.inputs.model.network.pipeline["network"].alpha
    assert f"chose a regularisation of {chosen:g}." in reopened("chosen.trepan").about.text()
    page = user.turn_to("Training")
    user.enter(page.fields["regularisation"], "0.3")
    page = reopened("typed.trepan")
    assert page.fields["regularisation"].text() == "0.3"
    assert "chose" not in page.about.text()
