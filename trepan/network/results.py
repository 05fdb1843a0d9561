"""What the proofs and the searches find."""

from dataclasses import dataclass
from enum import StrEnum

from trepan.evaluation.shares import Share
from trepan.tree.conditions import Condition, Value

SECONDS = 10.0
"""The limit of a proof or a search where the user sets none."""


class Outcome(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


class Method(StrEnum):
    """What proved a rule, from the cheapest."""

    NO_ROW = "the rule's own tests, which no row within the table's ranges can meet"
    INTERVALS = "interval propagation"
    VALIDITY_INTERVALS = "validity interval analysis"
    SPLITTING = "splitting the ranges and proving each part"


@dataclass(frozen=True)
class Counterexample:
    """A row that meets the rule, and to which the model itself gave another class."""

    cells: tuple[tuple[str, Value | None], ...]
    given: Value
    is_real: bool
    """It is a row of the table, and not a made-up one."""


@dataclass(frozen=True)
class Proof:
    outcome: Outcome
    seconds: float
    method: Method | None = None
    counterexample: Counterexample | None = None
    share_proved: float = 0.0
    """Where it is undecided, roughly the share of the rule's ranges in which it was proved."""


@dataclass(frozen=True)
class ValidRule:
    """The model gives `label` to every row within the table's ranges that meets it."""

    label: Value
    conditions: tuple[Condition, ...]
    """They all hold. In a narrower rule, they are those added to the leaf's own tests."""
    coverage: Share
    """Of the held-back rows that reach the leaf, or, in a search, that the model gives `label`."""


@dataclass(frozen=True)
class SearchLimits:
    positive: int = 12
    """Conditions that name a category or a range of numbers."""
    negated: int = 3
    """Conditions that rule a category out."""
    rules: int = 20
    seconds: float = SECONDS


class Ending(StrEnum):
    COMPLETE = "complete"
    ENOUGH_RULES = "enough rules"
    OUT_OF_TIME = "out of time"


@dataclass(frozen=True)
class RuleSearch:
    label: Value
    rules: tuple[ValidRule, ...]
    """No condition can be dropped from any. Those that cover most rows used come first."""
    coverage: Share
    """The held-back rows of the class that meet at least one."""
    ending: Ending
    tried: int
    undecided: int
    """Those tried that were neither proved nor refuted, and are left out."""
    seconds: float
