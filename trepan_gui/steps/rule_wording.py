"""A rule as the lines of a checklist."""

from typing import NamedTuple

from trepan.tree.names import Names
from trepan.tree.rules import Rule, rule_lines


class Item(NamedTuple):
    text: str
    bullet: bool = False
    """It is one of the choices under the line before."""


def checklist(rule: Rule, names: Names) -> tuple[Item, ...]:
    if not rule.parts:
        return (Item(rule_lines(rule, names)[0]),)
    items: list[Item] = []
    for part in rule.parts:
        joint, texts = "and " if items else "", part.texts(names)
        items.append(Item(joint + (part.heading or texts[0])))
        if part.heading:
            items += (Item(text, bullet=True) for text in texts)
    return tuple(items)
