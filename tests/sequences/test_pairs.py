"""Rules from pairs of strings: numbers, another task, and the files."""

import random

import pandas as pd
import pyarrow as pa
import pytest

from trepan.errors import TrepanError
from trepan.sequences import PairRules, pairs
from trepan.sequences.samples import in_roman, in_words, sample_columns
from trepan.sequences.templates import PairRule

spellings = pytest.mark.parametrize("spell", [str, in_roman])


def numbers(spell, last=1500):
    return [(spell(n), in_words(n)) for n in range(1, last + 1)]


def test_the_samples_are_spelt_rightly():
    assert (in_roman(1494), in_words(1494)) == (
        "MCDXCIV",
        "one thousand four hundred and ninety-four",
    )
    assert (in_words(1005), in_words(40)) == ("one thousand and five", "forty")


@spellings
def test_few_rules_generate_every_pair_and_no_other(spell):
    rules = PairRules().fit(numbers(spell))
    assert len(rules.rules_) <= 45
    # From the rules alone, and not from the pairs that it keeps.
    assert {each[:2] for each in rules.validity.derivations()} == set(numbers(spell))
    assert all([e[:2] for e in rules.validity.readings(p[0])] == [p] for p in numbers(spell))
    assert sorted(rules.generate()) == sorted(numbers(spell))


def test_the_rules_are_those_of_the_design():
    rules = PairRules().fit(numbers(str))
    found = {
        str(rule): [sorted(int(each.left) for each in own.derivations()) for own in sets]
        for rule, sets in rules.validity.templates.items()
    }
    digits = [*range(1, 10)]
    assert found["2<x> → twenty-<x>"] == found["<x>00 → <x> hundred"] == [digits]
    assert found["<x>0 → <x>ty"] == [[6, 7, 9]]
    assert found["<x><y> → <x>ty-<y>"] == [[6, 7, 9], digits]
    assert found["<x><y> → <x> hundred and <y>"] == [digits, [*range(10, 100)]]


@spellings
@pytest.mark.parametrize("seed", range(4))
def test_most_left_out_pairs_are_translated_and_none_wrongly(spell, seed):
    left_out = dict(random.Random(seed).sample(numbers(spell), 150))
    rules = PairRules().fit(pair for pair in numbers(spell) if pair[0] not in left_out)
    assert sum(rules.translate(left) == right for left, right in left_out.items()) > 75
    assert all(rules.translate(left) in (right, None) for left, right in left_out.items())
    assert set(rules.generate()) <= set(numbers(spell, 3999))


def test_it_learns_dates_whose_parts_change_places():
    rules = PairRules().fit(pd.DataFrame(sample_columns("dates")))
    assert "Oct 23" not in rules.pairs
    assert rules.translate("Oct 23") == "the 23rd of October"
    assert rules.translate("Oct 31") is None
    assert rules.why_unknown("Oct 2!") == 'No pair had "!" on its left side.'


def test_adding_pairs_later_equals_learning_them_at_once():
    rules = PairRules().fit(numbers(str, 150)).partial_fit(numbers(str, 400)[100:])
    assert rules.validity == PairRules().fit(numbers(str, 400)).validity
    assert len(rules.fit({"a": "b"}).rules_) == 1


def test_an_exception_overrides_what_the_rules_would_give():
    taught = [*numbers(str, 71), ("75", "three quarters of a hundred")]
    rules = PairRules().fit(taught)
    assert rules.translate("75") == "three quarters of a hundred"
    assert ("75", "seventy-five") not in rules.generate()


@pytest.mark.parametrize("ending", ["txt", "json"])
@pytest.mark.parametrize("seed", range(12))
def test_odd_pairs_are_reproduced_and_survive_both_files(ending, seed, tmp_path):
    dice = random.Random(seed)
    pieces = dice.sample(
        ["a", " ", ", ", " → ", "<x>", "<", "x>", "\\u0041", "\n", "#", "é", "y: "], 3
    )

    def text():
        return "".join(dice.choices(pieces, k=dice.randint(1, 5)))

    taught = dict(sorted({text(): text() for _ in range(80)}.items(), key=lambda p: len(p[0])))
    rules, path = PairRules().fit(taught), tmp_path / f"rules.{ending}"
    path.write_bytes((rules.export_text() if ending == "txt" else rules.export_json()).encode())
    again = PairRules.load(path)
    assert rules.validity.templates
    assert again.validity.templates == rules.validity.templates
    assert {left: again.translate(left) for left in taught} == taught


@pytest.mark.parametrize("export", [PairRules.export_text, PairRules.export_json])
def test_opened_rules_go_on_learning_and_a_damaged_file_is_refused(export, tmp_path):
    path, content = tmp_path / "rules", export(PairRules().fit(numbers(str, 250)))
    path.write_text(content, encoding="utf-8-sig", newline="\r\n")
    rules = PairRules.load(path).partial_fit(numbers(str)[250:])
    assert (len(rules.rules_), len(rules.generate())) == (35, 1500)
    path.write_text(content.replace("x: 6, 7, 9", "x: 66").replace('0,"ty"', '1,"ty"'), "utf-8")
    with pytest.raises(TrepanError, match="does not hold rules"):
        PairRules.load(path)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([("2", "two"), ("1", "uno")], '"1" gives "one", and in pair 2 it gives "uno"'),
        ([("2", "two"), ("2", "dos")], "only one output"),
        ([("2", "two"), ("", "none")], "Pair 2 has an empty side"),
        ([("2", None)], "empty side"),
        (["2t"], "not two strings"),
        ({"given": ["2", "3"], "gives": ["two", "three"]}, "not two strings"),
        ([("2" * 201, "x")], "limit is 200"),
    ],
)
def test_a_bad_pair_is_named_and_nothing_is_learnt(given, words):
    rules = PairRules().fit([(1, "one")])
    with pytest.raises(TrepanError, match=words):
        rules.partial_fit(given)
    assert rules.generate() == [("1", "one")]


def test_past_its_limits_it_keeps_atoms(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_TEMPLATES", 3)
    taught = [*numbers(str, 60), *(("a" * n, "b" * n) for n in range(1, 200))]
    rules = PairRules().fit(taught)
    assert len(rules.validity.templates) == 3
    assert all(rules.translate(left) == right for left, right in taught)


@pytest.mark.parametrize(
    "given", [pa.table({"n": [1, 2], "words": ["one", "two"]}), pd.Series({1: "one", 2: "two"})]
)
def test_other_tables_are_read_by_their_rows(given):
    rules = PairRules().fit(given)
    assert rules.pairs == {"1": "one", "2": "two"}
    assert repr(rules) == "2 rules: 2 atoms and 0 templates"


def test_a_repetitive_string_is_read_once_by_each_set(monkeypatch):
    rules = PairRules().fit(("a" * n, "b" * n) for n in range(1, 60))
    asked, cuts = [], PairRule.cuts

    def counting(rule, text, sets):
        asked.append((id(sets), text))
        return cuts(rule, text, sets)

    monkeypatch.setattr(PairRule, "cuts", counting)
    assert [each.right for each in rules.validity.readings("a" * 30)] == ["b" * 30]
    assert len(asked) == len(set(asked)) > 0
