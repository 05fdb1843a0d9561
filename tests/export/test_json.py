import json
import math
from dataclasses import replace
from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from tests.export.problems import stump
from tests.random_trees import VALUES, random_rows, random_tree
from trepan import TrepanError
from trepan.export import loading
from trepan.export.loading import load_tree
from trepan.export.text import tree_text
from trepan.export.tree_json import MOST_DEPTH, tree_from_data, tree_json, tree_to_data
from trepan.tree.columns import Column, Kind, Reading
from trepan.tree.conditions import Comparison
from trepan.tree.names import Names
from trepan.tree.routing import class_shares, leaf_ids

SCHEMA = json.loads(files("trepan.export").joinpath("tree.schema.json").read_text("utf-8"))
TYPES = {"object": [dict], "array": [list], "string": [str], "boolean": [bool], "integer": [int]}
READING = Reading(
    " code", "Code", ("", "?"), True, True, (("1.0", "1"),), True, ("None",), ",", ".", True, True
)
# A file of version 1, which every later release must read.
STUMP = """{
  "format": "trepan-tree", "version": 1, "classes": ["approve", "decline"],
  "columns": [{"name": "income", "kind": "number"}, {"name": "home", "kind": "category"}],
  "nodes": [
    {"id": 1, "class": 0, "yes": 2, "no": 3, "test": {"m": 2, "conditions": [
      {"column": "income", "comparison": "<=", "value": 32000.0, "or_empty": true},
      {"column": "home", "comparison": "is", "value": "rented"}]},
     "reach": 1, "class_shares": [0.7, 0.3], "real_counts": [70, 30], "made_up_rows": 0},
    {"id": 2, "class": 1,
     "reach": 0.3, "class_shares": [0.1, 0.9], "real_counts": [3, 27], "made_up_rows": 0},
    {"id": 3, "class": 0,
     "reach": 0.7, "class_shares": [0.96, 0.04], "real_counts": [67, 3], "made_up_rows": 0}
  ]
}"""


def fits(data, schema):
    """The part of JSON Schema that gives a file its shape."""
    if "$ref" in schema:
        return fits(data, SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]])
    if "anyOf" in schema:
        return any(fits(data, each) for each in schema["anyOf"])
    if "type" not in schema:
        return data in schema.get("enum", [schema.get("const")])
    if type(data) not in TYPES.get(schema["type"], [int, float]):
        return False
    if isinstance(data, dict):
        known = schema["properties"]
        has_keys = set(schema["required"]) <= data.keys() <= known.keys()
        return has_keys and all(fits(value, known[key]) for key, value in data.items())
    return not isinstance(data, list) or all(fits(each, schema["items"]) for each in data)


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "tree.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_tree(path)

    return load


@pytest.mark.parametrize("seed", range(10))
def test_a_tree_comes_back_whole_with_the_types_of_its_values(seed):
    values = VALUES | {"edge": [math.inf, -math.inf, -0.0, 2.0], "code": [1, "1", 2.5, 10**30]}
    tree = random_tree(seed, 4, values, (True, 2.0, "inf"))
    tree = replace(
        tree,
        root=replace(tree.root, pinned=True),
        columns=(*tree.columns, Column("spare", Kind.NUMBER, (-999.0,), has_empty=False)),
        names=Names({True: "はい", 2.0: "two"}, {"select": "<choice>"}),
        readings={"code": READING} if seed % 2 else {},
    )
    data = json.loads(tree_json(tree), parse_constant=pytest.fail)
    assert repr(tree_from_data(data)) == repr(tree)
    assert fits(data, SCHEMA)
    assert not fits(data | {"classes": [None]}, SCHEMA)


def test_the_version_is_1_unless_the_tree_needs_more():
    plain = stump(Comparison.IS, "a")
    trees = plain, replace(plain, readings={"x": READING}), stump(Comparison.IS_ONE_OF, ("a", "b"))
    assert [tree_to_data(tree)["version"] for tree in trees] == [1, 2, 2]


@pytest.mark.parametrize(
    ("column", "comparison", "value", "fault"),
    [
        ("income", "between", 3, r"conditions\[0\].value is not a list"),
        ("income", "between", [3], 'needs two numbers for its range of "income", the lower first'),
        ("income", "outside", [3, 3], "needs two numbers"),
        ("income", "between", [1, 2, 3], "needs two numbers"),
        ("income", "between", [1, "2"], r"value\[1\] is not a number"),
        ("home", "between", [1, 2], 'threshold on the category column "home"'),
        ("income", "is one of", [1, 2], 'lists categories of the number column "income"'),
        ("home", "is one of", ["a"], 'two or more categories of "home" in its list, each once'),
        ("home", "is none of", ["a", "a"], "each once"),
        ("home", "is one of", ["a", None], r"value\[1\] is not a number"),
        ("home", "is", ["a", "b"], "value is not a number"),
    ],
)
def test_a_malformed_range_or_list_is_refused(column, comparison, value, fault):
    data = json.loads(STUMP)
    condition = {"column": column, "comparison": comparison, "value": value}
    data["nodes"][0]["test"]["conditions"][0] = condition
    with pytest.raises(TrepanError, match=fault):
        tree_from_data(data)


def test_a_file_of_version_1_predicts(load):
    tree = load(STUMP)
    rows = pd.DataFrame({"home": ["rented", "rented", "boat"], "income": [np.nan, 32_000.5, 0]})
    assert fits(json.loads(STUMP), SCHEMA)
    assert tree.classes_.tolist() == ["approve", "decline"]
    assert tree.predict(rows).tolist() == ["decline", "approve", "approve"]
    assert tree.apply([[32_000, "rented"], [1, None]]).tolist() == [2, 3]
    assert tree.predict_proba([{"income": 1, "home": "rented"}]).tolist() == [[0.1, 0.9]]


def test_a_loaded_tree_answers_as_the_saved_one(load):
    tree, (_, rows) = random_tree(3, 5), random_rows(3)
    loaded = load(tree_json(tree))
    assert loaded.apply(rows).tolist() == leaf_ids(tree, rows).tolist()
    assert loaded.predict_proba(rows).tolist() == class_shares(tree, rows).tolist()
    assert loaded.export_text() == tree_text(tree)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (pd.DataFrame({"income": [1]}), 'tests the column "home"'),
        (pd.DataFrame({"income": ["a lot"], "home": ["boat"]}), "with numbers"),
        (pd.DataFrame([[1, 2, "boat"]], columns=["income", "income", "home"]), "2 columns are"),
        ([[1, "boat", 3]], "expecting 2 features"),
        ({"income": 1, "home": "boat"}, "DataFrame"),
    ],
)
def test_rows_that_do_not_fit_are_refused(load, rows, cause):
    with pytest.raises(TrepanError, match=cause):
        load(STUMP).predict(rows)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3', "newer Trepan"),
        ('"version": 1', '"version": true', "version is not a whole number"),
        ("trepan-tree", "other", "not a tree of Trepan's"),
        ('"or_empty"', '"or_emtpy"', 'unknown key "or_emtpy"'),
        ('"m": 2', '"m": 3', r"nodes\[0\].test.m is not a whole number from 1 to 2"),
        ('"m": 2', '"m": 2, "m": 1', 'key "m" twice'),
        ("32000.0", "NaN", "holds NaN"),
        ("32000.0", "1e999", "not a finite number"),
        ("32000.0", "9" * 400, "not a finite number"),
        ("32000.0", '"32000"', "not a number"),
        ('"is", "value": "rented"', '">", "value": 3', "threshold on the category"),
        ('"is"', '"is empty"', 'unknown key "value"'),
        ('"column": "home"', '"column": "car"', 'tests "car"'),
        ('"rented"', '"\\ud800"', "half a character"),
        ('"yes": 2', '"yes": 1', "not the id of a later node"),
        ('"yes": 2', '"yes": 3', "no other parent"),
        ('"id": 1', '"id": 2', "belongs to another node"),
        ('"class": 1', '"class": 2', "from 0 to 1"),
        ("[3, 27]", "[3]", "length of 1, and needs 2"),
        ("[70, 30]", "[0, 0]", "counts no row"),
        ('"decline"', '"approve"', "one class twice"),
        ("\n  ]\n}", "", "cut short"),
    ],
)
def test_a_damaged_file_is_refused_with_the_place(load, old, new, cause):
    assert old in STUMP
    with pytest.raises(TrepanError, match=cause):
        load(STUMP.replace(old, new))


def test_no_value_in_the_wrong_place_raises_anything_else():
    def places(data):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            if isinstance(data[key], dict | list):
                yield from places(data[key])

    names = Names({"it's": "a"}, {"select": "b"})
    data = tree_to_data(replace(random_tree(1, 1), names=names, readings={"select": READING}))
    for holder, key in list(places(data)):
        kept = holder[key]
        for wrong in (None, [[]], {"a": 1}, {"infinity": []}):
            holder[key] = wrong
            with pytest.raises(TrepanError):
                tree_from_data(data)
        holder[key] = kept


def test_what_is_no_tree_at_all_is_refused(load, tmp_path, monkeypatch):
    for content, cause in [(b"", "not JSON"), (b"\x80\x04K", "not JSON"), ("[" * 10**5, "deeply")]:
        with pytest.raises(TrepanError, match=cause):
            load(content)
    for path in (tmp_path / "absent.json", tmp_path):
        with pytest.raises(TrepanError, match="could not be read"):
            load_tree(path)
    monkeypatch.setattr(loading, "MOST_BYTES", len(STUMP) - 1)
    with pytest.raises(TrepanError, match="too large"):
        load(STUMP)


def test_the_deepest_tree_loads_and_a_deeper_one_is_refused(load):
    def chain(depth):
        data = json.loads(STUMP)
        test, leaf, _ = data["nodes"]
        tests = [test | {"id": at, "yes": 1000 + at, "no": at + 1} for at in range(depth)]
        leaves = [leaf | {"id": at} for at in (depth, *range(1000, 1000 + depth))]
        return json.dumps(data | {"nodes": tests + leaves})

    tree = load(chain(MOST_DEPTH))
    assert tree.apply([[1, "boat"]]).tolist() == [MOST_DEPTH]
    assert tree.export_text().count("yes: ") == MOST_DEPTH
    with pytest.raises(TrepanError, match="tests deep"):
        load(chain(MOST_DEPTH + 1))


def test_a_category_that_json_cannot_hold_is_refused():
    with pytest.raises(TrepanError, match="to text first"):
        tree_json(random_tree(0, values={"day": [date(2020, 1, 1)]}))
