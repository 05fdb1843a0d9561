"""What versions 1 and 2 of the project format stored differently.

The keys that their `project.json` lacks have defaults in the schema. Their points each hold a
whole exported tree, their warnings may quote cells, and their "recommended" is now "faithful".
"""

import re
from collections.abc import Mapping
from typing import Any

from trepan.errors import TrepanError
from trepan.export.tree_json import tree_from_data
from trepan.shareable import Shareable
from trepan.study.project.archive import Count, checked, require

# The warnings in which earlier releases quoted cells, each with its wording without them.
_QUOTING = {
    r'The model never saw ".*" (?:and [\d,]+ more )?in (".*?" \([\d,]+ rows?\))\.': (
        r"The model never saw some values in \1. Its answers there may mean little."
    ),
    r'The model has no input for ".* in (".*?")\. That is right': (
        r"The model has no input for some values in \1. Check the table's spelling."
    ),
    r'No row has ".* in (".*?"), so the model': (
        r"No row has some of the values that the model knows in \1."
    ),
    r'(".*?") holds ".*, and the model.s classes are': (
        r"\1 holds values besides the model's classes. Check that this is the right label."
    ),
    r'(The model knows its classes only by number), and "': r"\1. Name them to compare.",
}
_LONGEST_SEARCHED = 2_000


def predates_short_trees(settings: Mapping[str, object]) -> bool:
    """Return whether a run's settings, which are stored whole, lack those of short trees."""
    return "max_rule_length" not in settings


def migrated_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings from before short trees, with their method under its present name."""
    method = settings.get("method", "recommended")
    return {**settings, "method": "faithful" if method == "recommended" else method}


def is_whole_tree(data: object) -> bool:
    """Return whether a parsed point holds a whole tree, as those before version 3 do."""
    return isinstance(data, dict) and "tree" in data


def migrated_point(data: dict[str, Any], part: str) -> dict[str, Any]:
    """Return a point that holds a whole tree as one of version 3 that lists every node."""
    point = dict(data)
    exported, waiting = point.pop("tree"), point.pop("waiting", [])
    figures = checked(point.get("held_back"), dict[str, Any], f"{part}, at held_back")
    leaves = figures.pop("leaves", None)
    tallies = dict(checked(leaves, list[tuple[Count, Any]], f"{part}, at held_back.leaves"))
    try:
        tree = tree_from_data(exported)
    except TrepanError as error:
        # The checks are those of an exported tree, and speak of one before and after the cause.
        cause = re.sub(r"\AThe saved tree is damaged: |\. [^.]*\.\Z", "", str(error))
        raise TrepanError(f"{part}, in its tree: {cause}") from error
    is_tallied = tallies.keys() == {leaf.id for leaf in tree.root.leaves}
    require(is_tallied, f"{part}, at held_back.leaves: does not hold the tree's leaves")
    classes, columns = exported["classes"], [dict(each) for each in exported["columns"]]

    def by_class(figures: list[float]) -> list[list[Any]]:
        return [[label, figure] for label, figure in zip(classes, figures, strict=True) if figure]

    nodes = [
        node
        | {"class": classes[node["class"]], "held_back": tallies.get(node["id"])}
        | {key: by_class(node[key]) for key in ("class_shares", "real_counts")}
        for node in exported["nodes"]
    ]
    line = enumerate(checked(waiting, list[Count], f"{part}, at waiting"))
    return point | {
        "is_whole": True,
        "held_back": figures,
        "root": tree.root.id,
        "nodes": nodes,
        "classes": classes,
        "readings": [[each["name"], each.pop("reading")] for each in columns if "reading" in each],
        "columns": columns,
        "joined_line": [list(pair) for pair in line],
    }


def without_repeats(point: dict[str, Any], before: dict[str, Any] | None) -> dict[str, Any]:
    """Leave out the nodes that a migrated point shares with the one before, to read it faster."""
    if not before or point.get("polished_from") is not None:
        return point
    if (point["classes"], point["columns"]) != (before["classes"], before["columns"]):
        return point
    known = {node["id"]: node for node in before["nodes"]}
    return point | {
        "is_whole": False,
        "nodes": [node for node in point["nodes"] if node != known.get(node["id"])],
        "readings": [[name, None] for name, _ in before["readings"]] + point["readings"],
        "left_line": [leaf for _, leaf in before["joined_line"]],
    }


def stored_warning(warning: str) -> str:
    """Mark a project's warning, so that the cells that an old one quotes pass into no new file."""
    if len(warning) > _LONGEST_SEARCHED:
        return warning
    for pattern, wording in _QUOTING.items():
        if found := re.match(pattern, warning, re.DOTALL):
            return Shareable(warning, found.expand(wording))
    return Shareable(warning)
