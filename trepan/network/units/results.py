"""What is read from a network's units: their rules, the chained rule set and the diagram."""

from dataclasses import dataclass

from trepan.evaluation.shares import Share
from trepan.tree.conditions import Value
from trepan.tree.rules import Clause


@dataclass(frozen=True, order=True)
class Unit:
    """A unit, by its layer and index from 0. It is on where its weighted sum exceeds 0."""

    layer: int
    index: int
    is_output: bool = False

    @property
    def name(self) -> str:
        """What the user sees it called, counted from 1: "unit 1.3" or "output 2"."""
        if self.is_output:
            return f"output {self.index + 1}"
        return f"unit {self.layer + 1}.{self.index + 1}"


@dataclass(frozen=True)
class UnitIs:
    """The condition that a unit is on, or off."""

    unit: Unit
    on: bool


Term = Clause | UnitIs
"""A condition: on a column in the first layer, and on a unit of the layer before in the others."""


@dataclass(frozen=True)
class Cluster:
    """The terms of an M-of-N rule that are worth the same."""

    points: int
    """What each of its terms is worth where it holds."""
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class CountRule:
    """An M-of-N rule. It holds where the terms that hold are worth `needed` points or more."""

    clusters: tuple[Cluster, ...]
    """The weightiest first. With none, it always holds if it needs 0, and otherwise never."""
    needed: int

    @property
    def terms(self) -> tuple[Term, ...]:
        """The conditions of all its clusters, the weightiest first."""
        return tuple(term for cluster in self.clusters for term in cluster.terms)


@dataclass(frozen=True)
class PlainRule:
    """A conjunction that turns a unit on."""

    terms: tuple[Term, ...]
    """Where they all hold, the unit is taken to be on."""
    is_on: Share
    """Of the held-back rows that meet it, those on which the real unit is on. There may be none."""


@dataclass(frozen=True)
class UnitRules:
    """One unit's rules, measured on held-back rows and given the real earlier units."""

    unit: Unit
    stands_for: Value | None
    """The class for which an output speaks, if it speaks for one."""
    is_on: Share
    plain: tuple[PlainRule, ...]
    """Those that cover most rows used come first."""
    is_cut: bool
    """There were more plain rules than the limit."""
    plain_matches: Share
    """The rows on which the unit is on if any plain rule holds, and off if none does."""
    m_of_n: CountRule
    m_of_n_matches: Share


@dataclass(frozen=True)
class ChainedUnit:
    """A unit's rule in the chain."""

    unit: Unit
    rule: CountRule
    matches: Share
    """The held-back rows on which the chain gives it the real unit's state."""


@dataclass(frozen=True)
class ClassRule:
    """A class's rule in the chain."""

    label: Value
    rule: CountRule
    agrees: Share
    """Of the held-back rows that it decides, those to which the model gives its class."""


@dataclass(frozen=True)
class Chain:
    """A chained rule set. Work out the units in order: the first class whose rule holds wins."""

    units: tuple[ChainedUnit, ...]
    classes: tuple[ClassRule, ...]
    """The last always holds."""
    fidelity: Share
    """On held-back rows."""
    commonest: Value
    """The class that the model gives to most rows used."""
    baseline: Share
    """The held-back rows to which the model gives that class."""
    hidden_units: int
    """In the whole network."""
    is_cut: bool = False
    """Only the most important units of a wide layer were tried."""
    classes_left_out: int = 0
    """Those that the model gives to some rows used, and the chain to none."""

    @property
    def size(self) -> int:
        """Its number of conditions."""
        rules = [each.rule for each in self.units] + [each.rule for each in self.classes]
        return sum(len(rule.terms) for rule in rules)


@dataclass(frozen=True)
class Link:
    """A weight that the diagram draws."""

    source: str | Unit
    """A column, or a unit of the layer before."""
    target: Unit
    strength: float
    """The spread of what it adds to the sum over the rows used, as a share of its layer's most."""
    sign: int
    """1 where a higher source raises the sum, −1 where it lowers it, and 0 for a category."""


@dataclass(frozen=True)
class UnitFacts:
    """What the diagram shows of a unit."""

    unit: Unit
    importance: float
    """Its share of all that reaches the outputs through its layer."""
    is_on: Share
    """Of the held-back rows."""
    stands_for: Value | None = None


@dataclass(frozen=True)
class Layout:
    """What a diagram of the network shows."""

    columns: tuple[tuple[str, float], ...]
    """Every column with its importance, in the network's order."""
    layers: tuple[tuple[UnitFacts, ...], ...]
    """Every unit, in the network's order, with the output layer last."""
    links: tuple[Link, ...]
    """The strongest few into each unit and out of each column and unit, the strongest first."""
