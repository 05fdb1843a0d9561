from dataclasses import replace

import pytest

from trepan.engine.settings import settings_for
from trepan.evaluation.curves import KeptRun, Yardstick, what_differs

YARDSTICK = Yardstick("table", "", 100, "model", "its class", (70, 30), "digest")


def kept(*method, **chosen):
    return KeptRun(1, settings_for(*method, **chosen), (), 0, YARDSTICK, ())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, ""),
        ({"answers": ""}, ""),
        ({"table": "other"}, "another table"),
        ({"held_back_table": "second"}, "other held-back rows"),
        ({"held_back_rows": 99}, "other held-back rows"),
        ({"model": "other"}, "another model"),
        ({"explains": "a band"}, "another choice of what to explain"),
        ({"answers": "other"}, "other answers from the model"),
        ({"answers": "", "class_counts": (71, 29)}, "other answers from the model"),
    ],
)
def test_why_two_curves_cannot_be_compared(change, reason):
    assert replace(YARDSTICK, **change).unlike(YARDSTICK) == reason


def test_only_the_settings_that_differ_are_named():
    one, other = kept(max_literals=1, polish=False, random_state=3), kept(random_state=3)
    assert what_differs(one, [other]) == ["Most conditions in a test: 1", "Refine at the end: Off"]
    assert what_differs(other, [one]) == ["Most conditions in a test: 3", "Refine at the end: On"]
    assert what_differs(kept(), [kept(max_feature_references=5)]) == ["Size: Automatic"]
    assert what_differs(one, [one]) == []


def test_a_method_stands_for_its_own_settings():
    assert what_differs(kept("paper", beam_width=4), [kept()]) == [
        "Method: Paper (1995)",
        "Search width: 4",
    ]


def test_edits_and_columns_kept_out_are_named():
    edited = replace(kept(), kept_out=("age",), edits=2)
    assert what_differs(edited, [kept()]) == ['without "age"', "2 edits by hand"]
