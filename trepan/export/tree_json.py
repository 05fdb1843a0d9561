"""A tree as standard JSON, and back. tree.schema.json describes the format."""

import json
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, NoReturn, TypeVar

from trepan.errors import TrepanError
from trepan.export.text import shortened
from trepan.tree.columns import Column, Kind, Reading, misfit
from trepan.tree.conditions import Comparison, Condition, MOfN, Value
from trepan.tree.names import Names
from trepan.tree.nodes import MOST_CLASSES, Node, Scatter, Split, Tree

FORMAT, VERSION = "trepan-tree", 2
MOST_NODES, MOST_COLUMNS, MOST_CONDITIONS, LAST_ID = 10_000, 100_000, 10_000, 1_000_000
# Much of the product walks a tree by recursion, with a few of Python's 1,000 frames a level.
MOST_DEPTH = 250
WAY_OUT = "Give a file that Trepan exported as .json."

COMPARISONS = {each.replace("≤", "<="): each for each in Comparison}
_SPELLINGS = {comparison: spelling for spelling, comparison in COMPARISONS.items()}
_INFINITIES = {"+": math.inf, "-": -math.inf}
_NODE = ("id", "class", "reach", "class_shares", "real_counts", "made_up_rows")
_OPTIONAL, _SCATTER = ("pinned", "scatter"), ("spread", "real_spread", "explained")
_SPLIT = ("test", "yes", "no")

_T = TypeVar("_T")

MOST_ROWS = 10**15


def tree_json(tree: Tree) -> str:
    """Return the tree as JSON, a line to each column and node, so that versions compare well."""

    def dumped(data: object) -> str:
        return json.dumps(data, ensure_ascii=False, allow_nan=False)

    def member(key: str, data: Any) -> str:
        if key not in ("columns", "nodes"):
            return f'  "{key}": {dumped(data)}'
        return f'  "{key}": [\n' + ",\n".join(f"    {dumped(each)}" for each in data) + "\n  ]"

    return "{\n" + ",\n".join(member(*each) for each in tree_to_data(tree).items()) + "\n}\n"


def tree_to_data(tree: Tree) -> dict[str, Any]:
    """Return the tree as the lists and dicts of its JSON."""
    has_lists = any(len(condition.values) > 1 for condition in tree.root.conditions)
    return {
        "format": FORMAT,
        # Programs that know only version 1 can still read a tree that needs nothing more.
        "version": VERSION if tree.readings or has_lists or tree.root.scatter else 1,
        "classes": [value_to_data(label) for label in tree.classes],
        "columns": [
            _column_to_data(column, tree.readings.get(column.name)) for column in tree.columns
        ],
        "names": _names_to_data(tree.names),
        "nodes": [_node_to_data(node) for node in tree.root.walk()],
    }


def tree_from_data(data: object) -> Tree:
    """Return the tree in parsed JSON, or refuse it and say where the fault stands."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise TrepanError("This JSON is not a tree of Trepan's. Export the tree as .json first.")
    if (version := _whole(data.get("version"), "version", 1)) > VERSION:
        raise TrepanError(
            f"The tree was saved by a newer Trepan, in version {version} of the format, and this "
            f"one reads up to version {VERSION}. Install the newer Trepan."
        )
    fields = _record(data, "it", ("format", "version", "classes", "columns", "nodes"), ["names"])
    listed = _entries(fields["classes"], "classes", 1, MOST_CLASSES)
    classes = tuple(_value_from_data(*each) for each in listed)
    listed = _entries(fields["columns"], "columns", 0, MOST_COLUMNS)
    columns = tuple(_column_from_data(*each) for each in listed)
    readings = {
        column.name: _reading_from_data(entry["reading"], f"{where}.reading")
        for column, (entry, where) in zip(columns, listed, strict=True)
        if isinstance(entry, dict) and "reading" in entry
    }
    kinds = {column.name: column.kind for column in columns}
    if len(set(classes)) < len(classes):
        _refuse("classes", "holds one class twice")
    if len(kinds) < len(columns):
        _refuse("columns", "holds one name twice")
    names = _names_from_data(fields["names"]) if "names" in fields else Names()
    root = _root_from_data(fields["nodes"], kinds, len(classes))
    return Tree(root, columns, classes, names, readings)


def value_to_data(value: Value) -> object:
    """Return a class or category for JSON. Infinity becomes an object, unlike any text."""
    if isinstance(value, float) and math.isinf(value):
        return {"infinity": "+" if value > 0 else "-"}
    if not isinstance(value, Value) or value != value:
        raise TrepanError(
            f"The tree holds the value {shortened(repr(value))}, and JSON holds only text, "
            "numbers, true and false. Convert such classes and categories to text first."
        )
    return value


def _value_from_data(data: object, where: str) -> Value:
    if isinstance(data, dict):
        return _one_of(_record(data, where, ["infinity"])["infinity"], where, _INFINITIES)
    if isinstance(data, str):
        return _text(data, where)
    return data if isinstance(data, bool) else _number(data, where)


def _test_to_data(test: MOfN) -> dict[str, Any]:
    return {"m": test.m, "conditions": [_condition_to_data(each) for each in test.conditions]}


def _test_from_data(data: object, where: str) -> MOfN:
    fields = _record(data, where, ("m", "conditions"))
    listed = _entries(fields["conditions"], f"{where}.conditions", 1, MOST_CONDITIONS)
    conditions = tuple(_condition_from_data(*each) for each in listed)
    return MOfN(_whole(fields["m"], f"{where}.m", 1, len(conditions)), conditions)


def _names_to_data(names: Names) -> dict[str, Any]:
    return {
        "classes": [{"value": value_to_data(v), "name": n} for v, n in names.classes.items()],
        "columns": [{"value": column, "name": name} for column, name in names.columns.items()],
    }


def _names_from_data(data: object) -> Names:
    fields = _record(data, "names", ("classes", "columns"))

    def pairs(key: str) -> list[tuple[object, str, str]]:
        listed = _entries(fields[key], f"names.{key}", 0, MOST_COLUMNS)
        found = [(_record(entry, where, ("value", "name")), where) for entry, where in listed]
        return [(each["value"], _text(each["name"], f"{at}.name"), at) for each, at in found]

    return Names(
        {_value_from_data(label, f"{at}.value"): name for label, name, at in pairs("classes")},
        {_text(column, f"{at}.value"): name for column, name, at in pairs("columns")},
    )


def _column_to_data(column: Column, reading: Reading | None) -> dict[str, Any]:
    data: dict[str, Any] = {
        "name": column.name,
        "kind": column.kind.value,
        "has_empty": bool(column.has_empty),
    }
    if column.special_values:
        data["special_values"] = [value_to_data(v) for v in column.special_values]
    if reading:
        # By way of text, which makes lists of its tuples.
        data["reading"] = json.loads(json.dumps(reading.options))
    return data


def _reading_from_data(data: object, where: str) -> Reading:
    def texts(
        data: object, where: str, least: int = 0, most: int = MOST_COLUMNS
    ) -> tuple[str, ...]:
        return tuple(_text(*each) for each in _entries(data, where, least, most))

    def pairs(data: object, where: str) -> tuple[tuple[str, ...], ...]:
        return tuple(texts(*each, 2, 2) for each in _entries(data, where, 0, MOST_COLUMNS))

    readers: dict[str, Callable[[object, str], Any]] = {
        **dict.fromkeys(("written_name", "twin", "thousands"), _text),
        **dict.fromkeys(("trimmed", "quoted", "convertible", "whole", "forced"), _flag),
        **dict.fromkeys(("marks", "nan_for"), texts),
        "spellings": pairs,
        "decimal": partial(_one_of, choices={".": ".", ",": ","}),
    }
    given = _record(data, where, (), readers)
    return Reading(**{key: readers[key](value, f"{where}.{key}") for key, value in given.items()})


def _column_from_data(data: object, where: str) -> Column:
    fields = _record(data, where, ("name", "kind"), ("has_empty", "special_values", "reading"))
    listed = _entries(fields.get("special_values", []), f"{where}.special_values", 0, MOST_COLUMNS)
    return Column(
        _text(fields["name"], f"{where}.name"),
        _one_of(fields["kind"], f"{where}.kind", {kind.value: kind for kind in Kind}),
        tuple(_number_from_data(*each) for each in listed),
        _flag(fields.get("has_empty", True), f"{where}.has_empty"),
    )


def _number_from_data(data: object, where: str) -> float:
    value = _value_from_data(data, where)
    return value if isinstance(value, float) else _number(value, where)


def _condition_to_data(condition: Condition) -> dict[str, Any]:
    data = {"column": condition.column, "comparison": _SPELLINGS[condition.comparison]}
    if condition.value is None:
        return data
    values = [value_to_data(value) for value in condition.values]
    return {
        **data,
        "value": values if values[1:] else values[0],
        "or_empty": bool(condition.or_empty),
    }


def _condition_from_data(data: object, where: str) -> Condition:
    fields = _record(data, where, ("column", "comparison"), ("value", "or_empty"))
    column = _text(fields["column"], f"{where}.column")
    comparison = _one_of(fields["comparison"], f"{where}.comparison", COMPARISONS)
    if comparison in (Comparison.IS_EMPTY, Comparison.IS_NOT_EMPTY):
        _record(data, where, ("column", "comparison"))
        return Condition(column, comparison)
    _record(data, where, ("column", "comparison", "value"), ["or_empty"])
    read = _number_from_data if comparison.is_bound or comparison.is_range else _value_from_data
    or_empty = _flag(fields.get("or_empty", False), f"{where}.or_empty")
    if not (comparison.is_range or comparison.is_set):
        return Condition(column, comparison, read(fields["value"], f"{where}.value"), or_empty)
    listed = _entries(fields["value"], f"{where}.value", 0, MOST_COLUMNS)
    return Condition(column, comparison, tuple(read(*each) for each in listed), or_empty)


def _node_to_data(node: Node) -> dict[str, Any]:
    data: dict[str, Any] = {"id": int(node.id), "class": int(node.label)}
    if split := node.split:
        data |= {"test": _test_to_data(split.test), "yes": split.yes.id, "no": split.no.id}
    if node.scatter:
        data["scatter"] = asdict(node.scatter)
    return data | {
        "reach": float(node.reach),
        "class_shares": [float(each) for each in node.class_shares],
        "real_counts": [int(each) for each in node.real_counts],
        "made_up_rows": int(node.made_up_rows),
        "pinned": node.pinned,
    }


def _root_from_data(data: object, kinds: Mapping[str, Kind], classes: int) -> Node:
    """Children stand after their parent, so the nodes are built from the last to the first."""
    loose: dict[int, tuple[Node, int]] = {}
    seen: set[int] = set()

    def adopted(child: object, where: str) -> tuple[Node, int]:
        if (child_id := _whole(child, where, 0, LAST_ID)) not in loose:
            _refuse(where, "is not the id of a later node that has no other parent")
        return loose.pop(child_id)

    for entry, where in reversed(_entries(data, "nodes", 1, MOST_NODES)):
        fields, split, depth = _record(entry, where, _NODE, (*_SPLIT, *_OPTIONAL)), None, 0
        if fields.keys() & _SPLIT:
            _record(entry, where, (*_NODE, *_SPLIT), _OPTIONAL)
            test = _test_from_data(fields["test"], f"{where}.test")
            _check_columns(test, f"{where}.test", kinds)
            yes, no = (adopted(fields[side], f"{where}.{side}") for side in ("yes", "no"))
            split, depth = Split(test, yes[0], no[0]), 1 + max(yes[1], no[1])
        if depth > MOST_DEPTH:
            raise TrepanError(
                f"The tree is more than {MOST_DEPTH} tests deep, which is past what Trepan "
                "reads. Save a smaller tree."
            )
        node = _node_from_data(fields, where, classes, split)
        if node.id in seen:
            _refuse(f"{where}.id", "belongs to another node too")
        seen.add(node.id)
        loose[node.id] = node, depth
    if len(loose) > 1:
        _refuse("nodes", "holds a node that no test leads to")
    if len({not each.scatter for each in node.walk()}) > 1:
        _refuse("nodes", "has a scatter in some nodes only")
    if not node.real_rows:
        _refuse("nodes[0].real_counts", "counts no row")
    return node


def _node_from_data(
    fields: Mapping[str, object], where: str, classes: int, split: Split | None
) -> Node:
    scatter, counted = None, classes
    if "scatter" in fields:
        figures = _record(fields["scatter"], f"{where}.scatter", _SCATTER)
        numbers = (_number(figures[key], f"{where}.scatter.{key}") for key in _SCATTER)
        scatter, counted = Scatter(*numbers), 1

    def for_each_class(key: str) -> list[tuple[object, str]]:
        return _entries(fields[key], f"{where}.{key}", counted, counted)

    return Node(
        _whole(fields["id"], f"{where}.id", 0, LAST_ID),
        _whole(fields["class"], f"{where}.class", 0, classes - 1),
        _share(fields["reach"], f"{where}.reach"),
        tuple(_share(*each) for each in for_each_class("class_shares")),
        tuple(_whole(*each) for each in for_each_class("real_counts")),
        _whole(fields["made_up_rows"], f"{where}.made_up_rows"),
        split,
        _flag(fields.get("pinned", False), f"{where}.pinned"),
        scatter,
    )


def _check_columns(test: MOfN, where: str, kinds: Mapping[str, Kind]) -> None:
    for condition in test.conditions:
        if fault := misfit(condition, kinds.get(condition.column)):
            _refuse(where, fault.format(shortened(condition.column)))


def parsed(content: bytes, name: str) -> object:
    """Parse standard JSON, and refuse a repeated key or a NaN. `name` is the file's."""
    try:
        return json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_no_constant)
    except TrepanError:
        raise
    except RecursionError as error:
        raise TrepanError(f"{name} is nested too deeply for a tree. {WAY_OUT}") from error
    except ValueError as error:
        place = f", at line {error.lineno:,}" if isinstance(error, json.JSONDecodeError) else ""
        raise TrepanError(
            f"{name} is not JSON, or is cut short{place}. {WAY_OUT}", str(error)
        ) from error


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        _refuse("an object", f'has the key "{shortened(key)}" twice')
    return members


def _no_constant(word: str) -> NoReturn:
    _refuse("it", f"holds {word}, which standard JSON does not have")


def _refuse(where: str, fault: str) -> NoReturn:
    raise TrepanError(
        f"The saved tree is damaged: {where} {fault}. Use another copy, or save the tree again."
    )


def _record(
    data: object, where: str, required: Iterable[str], optional: Iterable[str] = ()
) -> dict[str, object]:
    """Return an object's members. A misspelt key would otherwise change answers in silence."""
    if not isinstance(data, dict):
        _refuse(where, "is not an object")
    for key in (needed := tuple(required)):
        if key not in data:
            _refuse(where, f'has no "{key}"')
    for key in data.keys() - {*needed, *optional}:
        _refuse(where, f'has the unknown key "{shortened(str(key))}"')
    return data


def _entries(data: object, where: str, least: int, most: int) -> list[tuple[object, str]]:
    """A list's entries, each with its place."""
    if not isinstance(data, list):
        _refuse(where, "is not a list")
    if not least <= len(data) <= most:
        wanted = f"{most:,}" if least == most else f"{least:,} to {most:,}"
        _refuse(where, f"has a length of {len(data):,}, and needs {wanted}")
    return [(entry, f"{where}[{place}]") for place, entry in enumerate(data)]


def _whole(data: object, where: str, least: int = 0, most: int = MOST_ROWS) -> int:
    if type(data) is not int or not least <= data <= most:
        _refuse(where, f"is not a whole number from {least:,} to {most:,}")
    return data


def _share(data: object, where: str) -> float:
    # A sum of shares may pass 1 by a rounding error.
    if isinstance(data, bool) or not isinstance(data, int | float) or not 0 <= data <= 1 + 1e-6:
        _refuse(where, "is not a number from 0 to 1")
    return float(data)


def _flag(data: object, where: str) -> bool:
    if not isinstance(data, bool):
        _refuse(where, "is neither true nor false")
    return data


def _text(data: object, where: str) -> str:
    if not isinstance(data, str):
        _refuse(where, "is not text")
    try:
        data.encode()
    except UnicodeEncodeError:
        _refuse(where, "holds half a character")
    return data


def _number(data: object, where: str) -> int | float:
    if isinstance(data, bool) or not isinstance(data, int | float):
        _refuse(where, "is not a number")
    if not abs(data) <= sys.float_info.max:
        _refuse(where, "is not a finite number")
    return data


def _one_of(data: object, where: str, choices: Mapping[str, _T]) -> _T:
    if not isinstance(data, str) or data not in choices:
        _refuse(where, "is not one of " + ", ".join(f'"{choice}"' for choice in choices))
    return choices[data]
