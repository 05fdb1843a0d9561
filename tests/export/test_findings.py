from collections import Counter
from dataclasses import replace

import pytest

from tests.export.subjects import measured
from trepan.export.findings import Topic, findings_on
from trepan.tree.names import Names

# Each leaf's class, and how often the model gives each class there.
LOANS = [
    ("bad", {"bad": 20, "good": 5}),
    ("bad", {"bad": 60, "good": 10}),
    ("bad", {"bad": 10}),
    ("good", {"bad": 10, "good": 385}),
]


def said(subject, topic):
    return "\n".join(str(each) for each in findings_on(subject) if each.topic is topic)


def test_the_fewest_rules_that_decide_the_outcome_are_named_with_their_figures():
    assert said(measured(LOANS), Topic.RULES).splitlines() == [
        'Two of the 4 rules (leaves 4 and 2) account for most of the model\'s "bad" answers: 80 of '
        "the 100 among the held-back rows (80.0%, 71.1–86.7). One other rule gives it too.",
        '- Leaf 4: "bad" if c0 ≤ 7 and c1 > 7. It covers 210 of the 1,500 rows used (14.0%). '
        'The model agrees on 60 of 70 held-back rows (85.7%). The true outcome is "bad" on '
        "60 of 70 (85.7%), against 100 of 500 (20.0%) overall.",
        '- Leaf 2: "bad" if c0 > 7. It covers 75 of the 1,500 rows used (5.0%). '
        'The model agrees on 20 of 25 held-back rows (80.0%). The true outcome is "bad" on '
        "20 of 25 (80.0%), against 100 of 500 (20.0%) overall.",
    ]


def test_held_back_rows_measure_the_rules_and_do_not_choose_them():
    used = [{"bad": 900}, {"bad": 10}, {"bad": 10}, {"good": 5000}]
    text = said(measured(LOANS, used=used), Topic.RULES)
    assert "One of the 4 rules (leaf 2) accounts for only part" in text
    assert "20 of the 100 among the held-back rows" in text


def test_a_sound_tree_gets_no_warning():
    subject = measured(LOANS)
    assert said(subject, Topic.AGREEMENT).startswith(
        "A tree of 4 rules gives the model's answer on 475 of 500 held-back rows (95.0%, "
        '92.7–96.6). Always answering "good" would match it on 400 (80.0%).'
    )
    assert said(subject, Topic.DOUBTS).startswith("No rule is weak and no class is missed.")


def test_columns_are_ranked_by_what_they_tell_apart_and_not_by_their_place():
    leaves = [("good", {"good": 9, "bad": 1}), ("bad", {"bad": 200}), ("good", {"good": 300})]
    assert said(measured(leaves), Topic.COLUMNS) == (
        'The tree uses 2 of the 3 columns. Its tests on "c1" do the most to tell the model\'s '
        'answers apart. It also tests "c0". The model may depend on other columns too.'
    )


def test_one_leaf_has_no_rules_or_columns_to_name():
    subject = measured([("good", {"good": 95, "bad": 5})])
    assert said(subject, Topic.RULES).endswith('It has no test, and gives "good" to every row.')
    assert not said(subject, Topic.COLUMNS)
    assert "does not clearly agree more often" in said(subject, Topic.DOUBTS)
    assert '"bad" to 5 held-back rows (5.0%), and no leaf' in said(subject, Topic.DOUBTS)


def test_without_a_label_or_probabilities_the_rarest_class_is_described():
    text = said(measured(LOANS, labelled=False, scored=False), Topic.RULES)
    assert 'most of the model\'s "bad" answers' in text
    assert "outcome" not in text


@pytest.mark.parametrize("scored", [True, False])
def test_the_users_outcome_and_names_are_used(scored):
    subject = measured(LOANS, labelled=False, scored=scored)
    names = Names({"good": "Accept", "bad": "Decline"}, {"c0": "Debt"})
    subject = replace(subject, tree=replace(subject.tree, names=names), rated_class="good")
    text = "\n".join(map(str, findings_on(subject)))
    assert '(leaf 7) accounts for most of the model\'s "Accept" answers' in text
    assert not any(own in text for own in ("good", "bad", "c0"))


def test_of_score_bands_the_highest_is_described_though_it_is_not_the_rarest():
    counts = {"1: up to 5%": 300, "1: 5% to 20%": 30, "1: above 20%": 90}
    subject = measured([(band, {band: rows}) for band, rows in counts.items()], labelled=False)
    leaves = {
        leaf: replace(tally, probability_sums={0: 0.3 * tally.rows, 1: 0.7 * tally.rows})
        for leaf, tally in subject.fidelity.leaves.items()
    }
    subject = replace(subject, fidelity=replace(subject.fidelity, leaves=leaves))
    assert 'all of the model\'s "1: above 20%" answers: 90 of the 90' in said(subject, Topic.RULES)


def test_many_classes_that_no_leaf_gives_are_counted_and_not_all_listed():
    others = Counter({f"k{n}": 2 + n for n in range(8)})
    subject = measured([("a", {"a": 40, **others}), ("b", {"b": 60})])
    assert said(subject, Topic.RULES).startswith(
        'No rule gives "k0", the outcome of interest.\nOne of the 2 rules (leaf 2) accounts for '
        'all of the model\'s "a" answers'
    )
    doubts = said(subject, Topic.DOUBTS)
    assert doubts.count("no leaf of the tree gives it") == 3
    assert "misses 8 classes in all" in doubts
    assert "rough sketch: it differs from the model on 44 of 144 held-back rows (30.6%)" in doubts
    assert "One of the 2 rules is weak (leaf 2). It covers 252 of the 432 rows used" in doubts


def test_with_few_held_back_rows_counts_stand_in_for_shares():
    leaves = [("bad", {}), ("good", {"good": 7})]
    subject = measured(leaves, used=[{"bad": 12}, {"good": 30, "bad": 2}])
    assert "12 of the 14 among the rows used" in said(subject, Topic.RULES)
    assert "It is a weak rule." in said(subject, Topic.RULES)
    assert "With only 7 held-back rows" in said(subject, Topic.DOUBTS)


def test_a_class_of_made_up_rows_alone_is_not_given_a_share():
    subject = measured([("bad", {}), ("good", {"good": 70})], labelled=False)
    assert '"bad", which the model gives only to made-up rows' in said(subject, Topic.RULES)


def test_edits_barred_columns_and_a_guessed_preparation_are_doubts():
    subject = measured(LOANS)
    subject = replace(
        subject,
        snapshot=replace(subject.snapshot, edits=("Cut.",), kept_out=("sex",)),
        provenance=replace(subject.provenance, reconstruction="It is a best guess."),
    )
    guess, edited, barred = said(subject, Topic.DOUBTS).splitlines()
    assert guess.startswith("It is a best guess.")
    assert "edited by hand" in edited
    assert 'not allowed to test "sex"' in barred
