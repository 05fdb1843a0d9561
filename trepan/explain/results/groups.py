"""How the model answers the groups that one column makes."""

from dataclasses import dataclass

from trepan.evaluation.shares import Share
from trepan.explain.results.wording import class_text, column_text, rule_text, share_text
from trepan.tree.conditions import Condition, Value
from trepan.tree.names import Names
from trepan.tree.nodes import FEW_REAL_ROWS


@dataclass(frozen=True)
class Group:
    """A share is None where there is no row, label or tree to measure it by."""

    conditions: tuple[Condition, ...]
    """Empty for the group of all the rarer values."""
    rate: Share
    """The rows to which the model gives the class."""
    wrong: Share | None
    """The labelled rows whose label is not the model's class."""
    wrongly_given: Share | None
    """Of the rows labelled otherwise, those given the class: false positives."""
    wrongly_withheld: Share | None
    """Of the rows labelled with the class, those not given it: false negatives."""
    fidelity: Share | None
    flips: Share | None

    def text(self, names: Names) -> str:
        return rule_text(self.conditions, names) or "any other value"


@dataclass(frozen=True)
class StandIn:
    column: str
    value: float
    """Cramér's V: 0 where the column says nothing of the group, 1 where one settles the other."""
    error: float


@dataclass(frozen=True)
class Groups:
    column: str
    label: Value
    groups: tuple[Group, ...]
    flips: Share | None
    """Answers that change when a row takes another group's cell, if the model is given it."""
    stand_ins: tuple[StandIn, ...]
    """Among the model's other columns, the strongest first."""
    rows_used: int

    def sentence(self, names: Names) -> str:
        large = [group for group in self.groups if group.rate.total >= FEW_REAL_ROWS]
        compared = sorted(large if len(large) > 1 else self.groups, key=lambda g: g.rate.value)
        name = column_text(self.column, names)
        low, high = (
            f"{share_text(group.rate)} "
            f"{'where' if group.conditions else 'with'} {group.text(names)}"
            for group in (compared[0], compared[-1])
        )
        among = ""
        if len(self.groups) > 2:
            left_out = len(compared) < len(self.groups)
            which = f"groups with {FEW_REAL_ROWS} rows or more" if left_out else "groups"
            among = f", the lowest and highest of {len(compared)} {which}"
        flips = (
            f"changing only {name} changes the answer for {share_text(self.flips)}"
            if self.flips
            else f"it is not given {name}"
        )
        tie = "no single other column was found to stand in for it"
        for first in self.stand_ins[:1]:
            tie = (
                f"{column_text(first.column, names)} comes closest to standing in for it "
                f"({first.value:.2f} ± {max(first.error, 0.01):.2f} on a scale from 0 to 1)"
            )
        label = class_text(self.label, names)
        return f"The model says {label} for {low}, against {high}{among}; {flips}, and {tie}."
