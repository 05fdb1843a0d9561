"""What the proofs and the searches find, and each verdict's sentences."""

import math
from dataclasses import dataclass
from enum import StrEnum

from trepan.evaluation.shares import Share, percent
from trepan.tree.conditions import Condition, Value, value_text
from trepan.tree.names import Names, class_text
from trepan.tree.rules import Rule
from trepan.wording import counted

SECONDS = 10.0
"""The limit of a proof or a search where the user sets none."""

MORE_TIME = "More time may find one."
WHY_HARD_TO_PROVE = (
    "A rule must hold even for combinations that no real row has, where a model can be erratic. "
    "One trained with more regularisation can be easier to prove, but may be less accurate."
)


class Outcome(StrEnum):
    """How an attempt at a proof ended."""

    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


class ProofMethod(StrEnum):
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
    """One attempt at proving a rule: its outcome, and the method or the counterexample."""

    outcome: Outcome
    seconds: float
    method: ProofMethod | None = None
    counterexample: Counterexample | None = None
    share_proved: float = 0.0
    """Where it is undecided, roughly the share of the rule's ranges in which it was proved."""


@dataclass(frozen=True)
class ValidRule:
    """A proved rule: the model gives `label` to every row within the ranges that meets it."""

    label: Value
    conditions: tuple[Condition, ...]
    """They all hold. In a narrower rule, they are those added to the leaf's own tests."""
    coverage: Share
    """Of the held-back rows that reach the leaf, or, in a search, that the model gives `label`."""


@dataclass(frozen=True)
class SearchLimits:
    """How long a search's rules may be, and when it stops."""

    positive: int = 12
    """Conditions that name a category or a range of numbers."""
    negated: int = 3
    """Conditions that rule a category out."""
    rules: int = 20
    seconds: float = SECONDS


class SearchEnding(StrEnum):
    """Why a search stopped."""

    COMPLETE = "complete"
    ENOUGH_RULES = "enough rules"
    OUT_OF_TIME = "out of time"


@dataclass(frozen=True)
class RuleSearch:
    """The rules that a search proved for one class, and how far it got."""

    label: Value
    rules: tuple[ValidRule, ...]
    """No condition can be dropped from any. Those that cover most rows used come first."""
    coverage: Share
    """The held-back rows of the class that meet at least one."""
    ending: SearchEnding
    tried: int
    undecided: int
    """Those tried that were neither proved nor refuted, and are left out."""
    seconds: float


@dataclass(frozen=True)
class NarrowerRule:
    """A proved rule for a part of a leaf whose own rule is not proved."""

    added: ValidRule
    whole: Rule
    """The leaf's own tests merged with those added."""


@dataclass(frozen=True)
class Verdict:
    """All that is known of one leaf's rule, and the sentences that say it."""

    rule: Rule
    label: Value
    proof: Proof
    limit: float
    """The seconds that the proof was allowed."""
    narrower: NarrowerRule | None = None
    narrowing_limit: float = 0
    """The seconds allowed to the search for a narrower rule, or 0 before there has been one.

    It is infinite where the search ended by itself, so that more time would not help.
    """
    has_own_rows: bool = True
    """The model gives the leaf's class to a real row there, around which a rule can be built."""

    @property
    def is_proved(self) -> bool:
        """Whether the rule holds for every row within the table's ranges."""
        return self.proof.outcome is Outcome.PROVED

    @property
    def is_undecided(self) -> bool:
        """Whether the attempt ended with neither a proof nor a counterexample."""
        return self.proof.outcome is Outcome.UNDECIDED

    @property
    def is_empty(self) -> bool:
        """No row can reach the leaf."""
        return self.proof.method is ProofMethod.NO_ROW

    @property
    def lacks_narrower(self) -> bool:
        """Whether neither the leaf's rule nor a narrower one is proved."""
        return not (self.is_proved or self.narrower)

    @property
    def heading(self) -> str:
        """The outcome in a word or a few, such as "Refuted"."""
        return "No row can reach it" if self.is_empty else self.proof.outcome.capitalize()

    @property
    def tested(self) -> list[str]:
        """The columns that the rule names, in its order."""
        return list(dict.fromkeys(c.column for part in self.rule.parts for c in part.clauses))

    def sentence(self, names: Names) -> str:
        """Return what was proved and how, which row refutes the rule, or how far it got."""
        label, proof = class_text(self.label, names), self.proof
        if self.is_empty:
            return (
                "No row within the table's ranges meets this rule. So it is never wrong there, "
                "and says nothing about the model."
            )
        if self.is_proved:
            return (
                f"The model says {label} for every row within the table's ranges that meets this "
                f"rule. Proved by {proof.method}."
            )
        if row := proof.counterexample:
            which = "A real row of the table" if row.is_real else "A made-up row"
            return (
                f"{which} meets the rule, and the model itself says "
                f"{class_text(row.given, names)} for it, not {label}."
            )
        sentence = (
            f"Within {duration(self.limit)}, neither a proof nor a row that breaks this rule was "
            "found."
        )
        if proof.share_proved >= 0.01:
            sentence += (
                f" It was proved in about {min(proof.share_proved, 0.99):.0%} of its ranges."
            )
        return sentence

    def context(self, agreement: Share | None) -> str:
        """What the leaf's `agreement` on the held-back rows adds to the outcome."""
        if self.is_proved:
            if not agreement or agreement.count == agreement.total:
                return ""
            wrong = counted(agreement.total - agreement.count, "held-back row")
            return f"Yet it is wrong on {wrong}, so do not rely on it: see the Agreement page."
        usual = "" if self.is_undecided else "That is usual, since one row is enough. "
        if not agreement:
            return f"{usual}No held-back row reaches the leaf, to tell how often it is wrong."
        return f"{usual}The leaf agrees with the model on {held_back_text(agreement)}."

    def cells(self) -> list[tuple[str, Value | None]]:
        """Return the cells of the refuting row, with those first that the rule tests."""
        cells = dict(self.proof.counterexample.cells) if self.proof.counterexample else {}
        order = dict.fromkeys([*self.tested, *cells])
        return [(column, cells[column]) for column in order if column in cells]

    def cell_texts(self, names: Names) -> tuple[tuple[str, str], ...]:
        """Return the refuting row's columns and cells as text, in the user's names."""
        return tuple(
            (names.of_column(column), "empty" if cell is None else value_text(cell))
            for column, cell in self.cells()
        )

    def narrower_sentence(self) -> str:
        """What the narrower rule covers, or why there is none."""
        if self.narrower:
            if not (coverage := self.narrower.added.coverage).total:
                return "No held-back row reaches the leaf, to tell how much it covers."
            return f"Of the rows that reach the leaf, it covers {held_back_text(coverage)}."
        if math.isinf(self.narrowing_limit) and not self.has_own_rows:
            return "One is built around real rows of the leaf's class, and this leaf has none."
        if math.isinf(self.narrowing_limit):
            return "The search came to its end without one that can be proved."
        if self.narrowing_limit:
            return f"None that can be proved was found within {duration(self.narrowing_limit)}."
        return "None has been looked for."

    def narrower_words(self) -> str:
        """The sentence, and what the user can do where none was found."""
        words = [self.narrower_sentence()]
        if self.lacks_narrower and self.narrowing_limit and self.has_own_rows:
            if not math.isinf(self.narrowing_limit):
                words.append(MORE_TIME)
            words.append(WHY_HARD_TO_PROVE)
        return " ".join(words)


def held_back_text(share: Share) -> str:
    """Return a share of the held-back rows in words, with its interval."""
    rows = counted(share.total, "held-back row")
    return f"{percent(share.value)} ({share.interval_text}): {share.count:,} of {rows}"


def duration(seconds: float) -> str:
    """Return a time in words, such as "2 minutes"."""
    if seconds >= 60 and seconds % 60 == 0:
        return counted(int(seconds // 60), "minute")
    if seconds < 0.1:
        return "under 0.1 seconds"
    return "1 second" if round(seconds, 1) == 1 else f"{round(seconds, 1):g} seconds"
