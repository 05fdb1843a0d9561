"""A user who does anything in any order, and seldom waits for the last thing to end."""

import random

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from trepan.study import growth
from trepan.study.request import Request
from trepan.tree.conditions import Comparison
from trepan.tree.edits import KeepOut, SetThreshold
from trepan.tree.names import Names
from trepan.tree.routing import predict
from trepan_gui.document.commands import Command
from trepan_gui.features.network import unit_state as units
from trepan_gui.features.network.proof_state import ProofState
from trepan_gui.features.network.search_state import RuleSearchState
from trepan_gui.features.network.unit_state import UnitsState

MODELS = {
    "sum.py": 'rows["a"] + rows["b"] - rows["c"] > 50',
    "product.py": 'rows["a"] * rows["c"] > 20 * rows["b"] + 900',
}
ACTIONS_A_RUN = 70
PLAIN_VIEWS = ("Tree/Diagram", "Tree/Rules", "Check/Agreement", "Inputs/Columns", "Inputs/Rows")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    for seed, name in enumerate(("one.csv", "two.csv")):
        rows = np.random.default_rng(seed).integers(0, 100, (240, 3))
        table = pd.DataFrame(rows, columns=list("abc"))
        table.to_csv(folder / name, index=False)
        table["class"] = np.where(table["a"] + table["b"] > 80 + 40 * seed, "high", "low")
        table.to_csv(folder / f"labelled {name}", index=False)
    for name, answer in MODELS.items():
        (folder / name).write_text(f"def predict(rows):\n    return ({answer}).map(str)\n")
    return folder


class Monkey:
    def __init__(self, launch, folder, seed):
        self.launch, self.folder, self.random = launch, folder, random.Random(seed)
        self.trees_seen, self.edits_seen = set(), set()
        self.start()

    def start(self):
        self.user = self.launch(self.folder / "sum.py", self.folder / "one.csv", "--trust")
        self.window, self.document = self.user.window, self.user.document
        self.document.choose("min_sample", 40)
        self.document.choose("max_feature_references", 6)

    def act(self):
        weights = {
            **{self.grow: 5, self.step: 4, self.pause: 2, self.rewind: 4, self.edit: 9},
            **{self.undo: 3, self.redo: 2, self.change_a_setting: 2, self.look: 4},
            **{self.polish: 1, self.restart: 1, self.cancel: 1, self.open: 1, self.close: 0.3},
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        if self.random.random() < 0.6:
            self.user.wait()
        else:
            self.user.qtbot.wait(self.random.choice([1, 5, 30]))

    def trigger(self, name):
        # A disabled action ignores this, as it does a click.
        self.user.command(name).trigger()

    def grow(self):
        self.trigger("grow")

    def step(self):
        self.trigger("step")

    def pause(self):
        self.trigger("pause")

    def polish(self):
        self.trigger("polish")

    def restart(self):
        self.trigger("restart")

    def cancel(self):
        self.trigger("cancel")

    def undo(self):
        self.trigger("undo")

    def redo(self):
        self.trigger("redo")

    def rewind(self):
        key = self.random.choice([Qt.Key_Left, Qt.Key_Left, Qt.Key_Right, Qt.Key_Home, Qt.Key_End])
        self.user.qtbot.keyClick(self.user.curve, key)

    def change_a_setting(self):
        name, values = self.random.choice(
            [("max_feature_references", [3, 6, 9]), ("random_state", [0, 1, 2])]
        )
        self.document.choose(name, self.random.choice(values))

    def open(self):
        name = self.random.choice([*MODELS, "one.csv", "two.csv"])
        part = "model" if name in MODELS else "table"
        self.document.open(Request(**{part: self.folder / name}, trusted=True))

    def close(self):
        self.document.close()
        self.window.hide()
        self.start()

    def select(self):
        if not self.document.result:
            return None
        node = self.random.choice(list(self.document.result.tree.nodes.values()))
        self.document.presenter.select(node.id)
        return node

    def look(self):
        self.document.turn_to(self.random.choice(PLAIN_VIEWS))
        if node := self.select():
            self.document.presenter.fold(node.id, folded=self.random.random() < 0.4)
            if self.random.random() < 0.3:
                self.trigger("show_rows")

    def edit(self):
        if not (node := self.select()):
            return
        luck = self.random.random()
        if luck < 0.1:
            self.document.presenter.rename(Names({"True": f"<{luck:.2f}"}, {"a": "a & b"}))
        elif luck < 0.2:
            self.document.edit(KeepOut(self.random.choice("abc")))
        elif not node.split:
            self.trigger("split_leaf")
        elif luck < 0.6 and node.split.test.conditions[0].comparison is not Comparison.IS:
            self.document.edit(SetThreshold(node.id, 0, self.random.randrange(10, 90, 10)))
        else:
            self.trigger("cut_back")

    def check(self):
        document, result = self.document, self.document.result
        if not result:
            return
        timeline, point, run = result.timeline, result.point, result.timeline.run
        self.trees_seen.add(str(point.snapshot.tree.root))
        self.edits_seen.update(point.snapshot.edits)
        assert point in timeline.points
        assert [step.snapshot.step for step in timeline.steps] == list(range(len(timeline.steps)))

        # The figure on the screen is that of this tree, on the files that its run names.
        rows = pd.read_csv(self.folder / run.provenance.table.name).iloc[run.live.table.held_back]
        answers = eval(MODELS[run.provenance.model.name], {"rows": rows}).map(str)
        agreeing = (predict(result.tree, rows) == answers.to_numpy()).mean()
        assert point.fidelity.agreement.value == pytest.approx(agreeing)
        if document.page == "Tree/Diagram":
            assert result.headline.partition("). ")[0] in self.user.page("Tree").headline.text()
            assert self.user.page("Tree").stale.isVisible() == bool(document.out_of_date)
        if not document.out_of_date:
            inputs = document.inputs
            assert (run.provenance.table.name, run.provenance.model.name, run.settings) == (
                inputs.table.name,
                inputs.host.path.name,
                document.choices.settings,
            )

    def check_against_an_undisturbed_run(self):
        document = self.document
        self.user.wait()
        if document.inputs.host.has_stopped:
            document.reload_model()
            self.user.wait()
        assert not document.waits_for(Command.RESTART)
        for name in ("restart", "step", "pause", "grow"):
            self.trigger(name)
            self.user.wait()
        quiet = lambda *_: None  # noqa: E731
        timeline = growth.begin(document.inputs, document.choices.settings, None, quiet)
        while not timeline.finished:
            timeline = timeline.with_step(growth.next_step(timeline, quiet))
        assert document.shown.snapshot.tree == timeline.latest.snapshot.tree


class Reviewer(Monkey):
    """Stays mostly in the Compare and Network tabs, with a network that is trained on the table."""

    def start(self):
        self.user = self.launch(self.folder / "labelled one.csv", "--label", "class")
        self.window, self.document = self.user.window, self.user.document
        self.document.choose("min_sample", 40)
        self.document.choose("max_feature_references", 3)
        self.document.state(ProofState).set_time_limit(0.2)
        self.document.state(RuleSearchState).limit("seconds", 0.2)
        self.seen = set()
        self.user.press("grow")

    def act(self):
        weights = {
            **{self.turn: 8, self.prove: 5, self.search: 3, self.grow: 2, self.rewind: 1},
            **{self.edit: 2, self.cancel: 1, self.open: 1},
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        if self.random.random() < 0.5:
            self.user.wait()
        else:
            self.user.qtbot.wait(self.random.choice([1, 5, 30]))

    def turn(self):
        part = self.random.choice(
            ["Further/Readable models", "Explain/Segments", *units.NetworkPart]
        )
        if isinstance(part, units.NetworkPart):
            self.document.state(UnitsState).turn_to(part)
        else:
            self.document.turn_to(part)

    def prove(self):
        if node := self.select():
            self.document.state(ProofState).prove(node.leaves, 0.2)

    def search(self):
        self.document.state(RuleSearchState).start()

    def open(self):
        name = self.random.choice(["labelled one.csv", "labelled two.csv"])
        self.document.open(Request(table=self.folder / name, label="class"))

    def check(self):
        """Every result is true of the model that it is said to be about."""
        document = self.document
        self.seen.add(document.page)
        for verdict in document.state(ProofState).verdicts.values():
            if found := verdict.proof.counterexample:
                model = document.timeline.run.live.model.model
                assert model.predict(pd.DataFrame([dict(found.cells)]))[0] == found.given
                self.seen.add("refuted")
        if survey := document.state(UnitsState).survey.answer:
            assert survey.source.endswith(f" on {document.inputs.table.name}.")
        for label, (_, search) in document.state(RuleSearchState).found.items():
            rows = document.inputs.table.frame[list("abc")]
            answers = document.inputs.model.model.predict(rows)
            for rule in search.rules:
                meets = np.all([holds(each, rows) for each in rule.conditions], axis=0)
                assert (answers[meets] == label).all()
            self.seen.add("searched")


def holds(condition, rows):
    above = rows[condition.column] > condition.value
    return above if condition.comparison is Comparison.ABOVE else ~above


def test_random_reviewing_raises_nothing_and_shows_nothing_stale(launch, folder):
    reviewer = Reviewer(launch, folder, 0)
    for _ in range(ACTIONS_A_RUN // 3):
        reviewer.act()
        reviewer.check()
    assert reviewer.seen & {"Further/Readable models", "Explain/Segments"}
    assert reviewer.seen >= {"Further/Network", "refuted", "searched"}


@pytest.mark.parametrize("seed", range(3))
def test_random_actions_raise_nothing_and_show_nothing_stale(launch, folder, seed):
    monkey = Monkey(launch, folder, seed)
    for _ in range(ACTIONS_A_RUN):
        monkey.act()
        monkey.check()
    monkey.user.wait()
    monkey.grow()
    monkey.check_against_an_undisturbed_run()
    assert len(monkey.trees_seen) > 3
    assert monkey.edits_seen
