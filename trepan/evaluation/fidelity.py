"""A tree's fidelity on the held-back rows, and where it should not be trusted.

These are plain counts, so they outlive the rows.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from trepan.evaluation.shares import Share, percent
from trepan.tree.conditions import Value, value_text
from trepan.tree.nodes import Node, Tree
from trepan.wording import capitalised, counted

# A class is rare below half of an equal share: 25% of the rows where there are two.
_RARE = 0.5

WEAK_LEAF = 0.7
"""A leaf that agrees with the model less often than this is hardly a rule."""
THIN_LEAF = 10
"""Nor is one on fewer real rows. A higher bar would mark most leaves of a small table."""
FEW_HELD_BACK = 20
"""A share of fewer rows may be 20 points out, so it is given as a count."""
WEAK_MEANING = (
    f"under {WEAK_LEAF:.0%} agreement with the model, under {THIN_LEAF} rows, or untested"
)
"""What makes a leaf weak, in a few words for a key."""
MISSED_CLASS = 0.5


@dataclass(frozen=True)
class Tally:
    """The held-back rows that arrive at one leaf."""

    answer: Value
    """The leaf's class."""
    model: Mapping[Value, int]
    """How often the model gives each class."""
    labels: Mapping[Value, int]
    """How often the table's label holds each value. Empty without a label."""
    probability_sums: Mapping[Value, float]
    """By the model's own class, also where the tree explains score bands. May be empty."""

    @property
    def rows(self) -> int:
        """How many arrive."""
        return sum(self.model.values())

    @property
    def agreeing(self) -> int:
        """To how many the model gives the leaf's class."""
        return self.model.get(self.answer, 0)


@dataclass(frozen=True)
class Accuracy:
    """The shares of the labelled held-back rows on which each is correct."""

    model: Share
    tree: Share
    baseline: Share
    """Always answering the label's commonest value."""


@dataclass(frozen=True)
class Fidelity:
    """How often one tree agrees with the model on the held-back rows, in all and by leaf."""

    agreement: Share
    commonest_class: Value
    baseline: Share
    """What always answering the model's commonest class would reach."""
    leaves: Mapping[int, Tally]
    accuracy: Accuracy | None = None

    @property
    def headline(self) -> str:
        """The sentences on the agreement, any rare class and the baseline."""
        return " ".join(filter(None, [self.agreement_text, self.rare_text, self.baseline_text]))

    @property
    def agreement_text(self) -> str:
        """A sentence with the agreement, its rows and its interval."""
        agreement = self.agreement
        return (
            f"Agrees with the model on {percent(agreement.value)} of {agreement.total:,} "
            f"held-back rows ({agreement.interval_text})."
        )

    @property
    def baseline_text(self) -> str:
        """A sentence on what always giving the commonest class would reach."""
        return f'Always "{value_text(self.commonest_class)}": {self.baseline.text}.'

    @property
    def rare_text(self) -> str:
        """`rare_finding` as a sentence of the headline."""
        return capitalised(self.rare_finding)

    @property
    def rare_finding(self) -> str:
        """What follows "The tree" about the rare class that it misses most, or "" without one."""
        most = _RARE * self.agreement.total / max(1, len(self.by_class))
        rare = {label: found for label, found in self.by_class.items() if found.total < most}
        if not rare:
            return ""
        label = max(rare, key=lambda label: rare[label].total - rare[label].count)
        found, name = rare[label], f'"{value_text(label)}"'
        named = sum(tally.rows for tally in self.leaves.values() if tally.answer == label)
        rows = f"the {counted(found.total, 'row')} to which the model gives {name}"
        if not named:
            return f"finds none of {rows}."
        right = Share(found.count, named)
        return (
            f"finds {found.count:,} of {rows} ({percent(found.value)}, {found.interval_text}); "
            f"{right.count:,} of the {named:,} that it names {'is' if right.count == 1 else 'are'} "
            f"right ({percent(right.value)}, {right.interval_text})."
        )

    @cached_property
    def confusion(self) -> Counter[tuple[Value, Value]]:
        """The rows for each pair of the model's class and the tree's."""
        pairs: Counter[tuple[Value, Value]] = Counter()
        for tally in self.leaves.values():
            pairs.update({(given, tally.answer): rows for given, rows in tally.model.items()})
        return pairs

    @cached_property
    def by_class(self) -> dict[Value, Share]:
        """Of the rows to which the model gives a class, the share to which the tree does too."""
        confusion = self.confusion
        totals: Counter[Value] = Counter()
        for (given, _), rows in confusion.items():
            totals[given] += rows
        return {label: Share(confusion[label, label], rows) for label, rows in totals.most_common()}

    def at(self, node: Node) -> Share | None:
        """The agreement on the rows that pass through a node, or None where none do."""
        tallies = [self.leaves[leaf.id] for leaf in node.leaves]
        rows = sum(tally.rows for tally in tallies)
        return Share(sum(tally.agreeing for tally in tallies), rows) if rows else None


def doubts_about_node(node: Node, fidelity: Fidelity) -> list[str]:
    """Return a sentence for each reason not to trust a node. A leaf with any is weak."""
    doubts = []
    if not node.real_rows:
        doubts.append("No real row stands behind it: it was learnt from made-up rows alone.")
    elif node.real_rows < THIN_LEAF:
        doubts.append(f"It rests on only {counted(node.real_rows, 'real row')}.")
    agreement = fidelity.at(node)
    if agreement is None:
        doubts.append("No held-back row arrives here, so it is untested.")
    elif agreement.value < WEAK_LEAF:
        few = f"only {agreement.count:,}" if agreement.count else "0"
        rows = counted(agreement.total, "held-back row")
        doubts.append(f"It agrees with the model on {few} of {rows}.")
    elif agreement.total < FEW_HELD_BACK and node.real_rows_agreeing < WEAK_LEAF * node.real_rows:
        # So few held-back rows may all agree by luck.
        rows = f"{node.real_rows_agreeing:,} of the {counted(node.real_rows, 'row')}"
        doubts.append(f"It agrees with the model on only {rows} that it was grown from.")
    return doubts


def doubts_about_classes(tree: Tree, fidelity: Fidelity) -> list[str]:
    """Return a sentence for each class that the tree misses, as a high fidelity can hide."""
    doubts, given = [], {tally.answer for tally in fidelity.leaves.values()}
    for label, found in fidelity.by_class.items():
        name, share = tree.names.of_class(label), percent(found.total / fidelity.agreement.total)
        rows = f"{counted(found.total, 'held-back row')} ({share})"
        if label not in given:
            doubts.append(f'The model gives "{name}" to {rows}, and no leaf of the tree gives it.')
        elif found.value < MISSED_CLASS:
            doubts.append(
                f'The model gives "{name}" to {rows}, and the tree finds only {found.count:,}.'
            )
    return doubts
