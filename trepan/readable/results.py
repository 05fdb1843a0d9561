"""What a comparison finds. Nothing here needs pandas, so the window can import it at once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from trepan.evaluation.shares import Share
from trepan.wording import counted

if TYPE_CHECKING:
    from trepan.engine.arrays import Flags
    from trepan.readable import BayesianNetwork, DirectTree, MixedNaiveBayes, SparsePerceptron

NOISE_LEVEL = 0.05
REMEDIES = ("uniformity", "adversary")


class Contender(StrEnum):
    """A classifier in the comparison. The value is its name in the table."""

    MODEL = "The model"
    TREE = "The model's tree"
    DIRECT_TREE = "Direct tree"
    PERCEPTRON = "Scorecard"
    NAIVE_BAYES = "Naive Bayes"
    BAYESIAN_NETWORK = "Bayesian network"

    @property
    def is_readable(self) -> bool:
        """Whether it is one of the classifiers that Trepan fits for the comparison."""
        return self not in (Contender.MODEL, Contender.TREE)

    @property
    def in_sentence(self) -> str:
        """Its name within a sentence, such as "the direct tree"."""
        if self is Contender.NAIVE_BAYES:
            return self.value
        return "the " + self.value.lower().removeprefix("the ").replace("bayes", "Bayes")


class Measure(StrEnum):
    """What the classifiers are scored by. The value is the title of the figures."""

    ACCURACY = "Correct"
    FIDELITY = "Agrees with the model"


@dataclass(frozen=True, eq=False)
class Entry:
    """One classifier, as it did on the held-back rows."""

    who: Contender
    right: Flags
    """For each held-back row that counts."""
    size: int | None
    """None where it is not known."""
    unit: str
    """"condition" or "weight"."""
    classifier: DirectTree | MixedNaiveBayes | SparsePerceptron | BayesianNetwork | None = None

    @property
    def share(self) -> Share:
        """The share of the held-back rows that it has right."""
        return Share.of(self.right)

    @property
    def size_text(self) -> str:
        """Its size in words, such as "12 conditions", or "unknown"."""
        return "unknown" if self.size is None else counted(self.size, self.unit)


@dataclass(frozen=True)
class PairedTest:
    """McNemar's exact test, two-sided, on the rows that only one of two classifiers has right."""

    rival: Contender
    only_first: int
    only_rival: int
    p: float

    @property
    def lead(self) -> int:
        """The first's, in rows."""
        return self.only_first - self.only_rival

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the difference is significant at the 5% level."""
        return self.p < NOISE_LEVEL


@dataclass(frozen=True)
class ComparisonVerdict:
    """The comparison's conclusion, in words."""

    best: Contender
    """The best of the readable classifiers."""
    headline: str
    sentence: str


@dataclass(frozen=True, eq=False)
class ClassifierComparison:
    """The model, its tree and the readable classifiers, scored on the same rows."""

    measure: Measure
    entries: tuple[Entry, ...]
    """In the order of `Contender`. The model's tree may be missing."""
    baseline: Share
    """What the commonest class alone would reach."""
    gaps: Mapping[Contender, PairedTest]
    """The model against each of the others. For fidelity, its tree against the readable ones."""
    verdict: ComparisonVerdict
    notices: tuple[str, ...]
    """What the reader must know to trust the figures. Pass each through `Names.in_sentence`."""

    def entry(self, who: Contender) -> Entry:
        """Return the entry of one contender, which must have taken part."""
        return next(entry for entry in self.entries if entry.who is who)
