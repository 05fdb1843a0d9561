"""The search for valid rules of a class, in the Network tab."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QScrollBar

from tests.gui.proofs import HIGH, LOW, Held, answers, meeting, write_inputs
from trepan.evaluation.shares import Share
from trepan.network import rule_search
from trepan.network.charts import search_chart
from trepan.network.results import RuleSearch, SearchEnding, SearchLimits, ValidRule
from trepan.tree.conditions import Comparison, Condition
from trepan.tree.names import Names
from trepan.tree.rules import rule_of
from trepan_gui.features.network.search_state import RuleSearchState
from trepan_gui.features.network.unit_state import NetworkPart, UnitsState


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("linear"))


def at_the_search(launch, *files):
    user = launch(*files, "--trust", "--label", "outcome", "--conditions", 2)
    user.turn_to("Network")
    user.document.state(UnitsState).turn_to(NetworkPart.SEARCH)
    user.wait()
    return user


def test_the_rules_hold_on_every_row_and_keep_to_the_limits(launch, inputs):
    user = at_the_search(launch, *inputs)
    document, part = user.document, user.page("Network").widget_of(NetworkPart.SEARCH)
    assert all(picker.currentText() for picker in part.limits.values())
    user.pick(part.label, LOW)
    user.pick(part.limits["positive"], "2")
    user.pick(part.limits["negated"], "0")
    user.pick(part.limits["rules"], "5 rules")
    user.click(part.start)
    _, found = document.state(RuleSearchState).found[LOW]
    assert 0 < len(found.rules) <= 5
    assert user.page("Network").title.text().startswith(f"{len(found.rules)} rule")
    held_back = document.inputs.table.held_back_rows()
    of_class = held_back[held_back["outcome"] == LOW]
    for rule, (_, covers) in zip(found.rules, part.card.chart.listing.rows, strict=True):
        rows = meeting(rule_of(rule.conditions))
        assert set(answers(rows)) == {LOW}
        assert len({condition.column for condition in rule.conditions}) <= 2
        assert covers.endswith(f", {len(of_class.merge(rows))} of {len(of_class)}")
    user.click(part.card.keep)
    assert document.presenter.presentation.charts == (part.card.chart,)

    user.pick(part.limits["positive"], "3")
    assert "other limits" in part.card.note.text()
    user.pick(part.label, HIGH)
    assert part.card.chart is None
    user.pick(part.label, LOW)
    document.presenter.rename(Names({LOW: "low"}, {"debt": "owed"}))
    assert part.card.title.text() == 'When does the model always say "low"?'
    assert "owed" in str(part.card.chart.listing)
    document.aim(edges=(0.3,))
    user.wait()
    assert part.card.chart is None


def test_a_search_gives_way_and_ends_on_cancel_or_with_its_model(launch, inputs, monkeypatch):
    user = at_the_search(launch, inputs[1])
    document, part = user.document, user.page("Network").widget_of(NetworkPart.SEARCH)
    held = Held(monkeypatch, rule_search, "valid_rules")
    document.choose("min_sample", 50)
    user.click(part.start, wait=False)
    user.wait(lambda: held.calls == 1)
    assert not part.start.isEnabled()
    user.press("grow", wait=False)
    user.wait(lambda: held.calls == 2)
    assert document.timeline.finished
    user.turn_to("Network")
    user.click(part.cancel)
    assert part.card.chart is None

    user.click(part.start, wait=False)
    user.wait(lambda: held.calls == 3)
    document.aim(edges=(0.3,))
    user.wait()
    assert (held.calls, document.state(RuleSearchState).found) == (3, {})
    assert part.start.isEnabled()


def test_many_rules_take_the_page_and_none_comes_with_advice(launch, inputs, monkeypatch):
    user = at_the_search(launch, *inputs)
    part = user.page("Network").widget_of(NetworkPart.SEARCH)
    rule = ValidRule(LOW, (Condition("debt", Comparison.ABOVE, 3),), Share(1, 2))

    def search(rules, ending, tried=9):
        found = RuleSearch(LOW, rules, Share(1, 2), ending, tried, 0, 1)
        monkeypatch.setattr(rule_search, "valid_rules", lambda *_, **__: found)
        user.click(part.start)
        return part.card.note.text()

    assert not search((rule,) * 20, SearchEnding.ENOUGH_RULES)
    table = part.card.table
    user.wait(lambda: table.geometry().bottom() > part.card.height() - 30)
    bars = [bar for bar in part.findChildren(QScrollBar) if bar.isVisible()]
    assert bars == [table.verticalScrollBar()]
    assert search((), SearchEnding.OUT_OF_TIME).startswith("More time may find one.")
    assert search((), SearchEnding.COMPLETE).startswith("More time would not help.")
    assert "none of them this class" in search((), SearchEnding.COMPLETE, tried=0)


def test_a_search_that_was_cut_short_says_so():
    found = RuleSearch("yes", (), Share(0, 0), SearchEnding.OUT_OF_TIME, 40, 3, 10.2)
    sentence = search_chart(found, SearchLimits(), Names()).sentence
    assert sentence.startswith('No rule for "yes" was proved.')
    assert "limit of 10 seconds, so there may be some" in sentence
    assert sentence.endswith("Of 40 rules tried, 3 stayed undecided and are left out.")
    assert "tried" not in search_chart(replace(found, tried=0), SearchLimits(), Names()).sentence
