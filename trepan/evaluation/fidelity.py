"""A tree's fidelity on the held-back rows, and where it should not be trusted.

These are plain counts, so they outlive the rows.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from trepan.evaluation.number_fidelity import WEAK_EXPLAINED, NumberFidelity
from trepan.evaluation.shares import FEW_HELD_BACK, Share, percent, share_text
from trepan.tree.bands import SAME
from trepan.tree.conditions import Value
from trepan.tree.names import Names, class_text
from trepan.tree.nodes import Node, Tree
from trepan.wording import capitalised, counted

# A class is rare below half of an equal share: 25% of the rows where there are two.
_RARE = 0.5

WEAK_LEAF = 0.7
"""A leaf that agrees with the model less often than this is hardly a rule."""
THIN_LEAF = 10
"""Nor is one on fewer real rows. A higher bar would mark most leaves of a small table."""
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

    def has_answers_of(self, other: object) -> bool:
        """Return whether the model's classes are those of another tally."""
        return isinstance(other, Tally) and self.model == other.model


@dataclass(frozen=True)
class Accuracy:
    """The shares of the labelled held-back rows on which each is correct."""

    model: Share
    tree: Share
    baseline: Share
    """Always answering the label's commonest value."""


@dataclass(frozen=True)
class ClassFidelity:
    """How often one tree agrees with the model on the held-back rows, in all and by leaf."""

    agreement: Share
    commonest_class: Value
    baseline: Share
    """What always answering the model's commonest class would reach."""
    leaves: Mapping[int, Tally]
    accuracy: Accuracy | None = None

    def agreement_text(self, names: Names) -> str:
        """Return a sentence with the agreement, its rows and its interval."""
        does = (
            "Is right about the change"
            if names.is_comparison
            else f"Agrees with the {names.source}"
        )
        return f"{does} on {share_text(self.agreement, 'held-back row')}."

    def error_text(self, names: Names) -> str:
        """Return a sentence on the errors that the agreement hides: those on any rare class."""
        return capitalised(self.rare_finding(names))

    def baseline_text(self, names: Names) -> str:
        """Return a sentence on what always giving the commonest class would reach."""
        return f"Always {class_text(self.commonest_class, names)}: {self.baseline.text}."

    def rare_finding(self, names: Names) -> str:
        """Return what follows "The tree" about the rare class that it misses most, or ""."""
        if names.is_comparison:
            return self._changes_finding()
        most = _RARE * self.agreement.total / max(1, len(self.by_class))
        rare = {label: found for label, found in self.by_class.items() if found.total < most}
        if not rare:
            return ""
        label = max(rare, key=lambda label: rare[label].total - rare[label].count)
        found, name = rare[label], class_text(label, names)
        named = sum(tally.rows for tally in self.leaves.values() if tally.answer == label)
        rows = f"the {counted(found.total, 'row')} to which the {names.source} gives {name}"
        if not named:
            return f"finds none of {rows}."
        right = Share(found.count, named)
        return (
            f"finds {found.count:,} of {rows} ({percent(found.value)}, {found.interval_text}); "
            f"{right.count:,} of the {named:,} that it names {'is' if right.count == 1 else 'are'} "
            f"right ({percent(right.value)}, {right.interval_text})."
        )

    def _changes_finding(self) -> str:
        """Whichever way a row changes, since who is treated otherwise is the question."""
        cells = Counter[tuple[bool, bool]]()
        for (given, said), rows in self.confusion.items():
            cells[given != SAME, said != SAME] += rows
        hits = cells[True, True]
        found, right = (
            Share(hits, hits + cells[True, False]),
            Share(hits, hits + cells[False, True]),
        )
        if not found.total:
            return "is untested on changes, since no held-back row changes."
        text = f"finds {hits:,} of the {counted(found.total, 'changed row')}"
        text += f" ({percent(found.value)}, {found.interval_text})"
        if right.total:
            text += f"; {hits:,} of the {right.total:,} that it names did change"
            text += f" ({percent(right.value)}, {right.interval_text})"
            if right.interval[0] <= (overall := found.total / self.agreement.total):
                text += f". That is not clearly above the {percent(overall)} of all rows"
            elif right.value < 0.5:
                text += ". So its rules show where changes are commoner, not that a row changes"
        return f"{text}."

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

    def rows_at(self, node: Node) -> int:
        """Return how many held-back rows pass through a node."""
        return sum(self.leaves[leaf.id].rows for leaf in node.leaves)

    def weakness(self, node: Node, names: Names) -> str:
        """Return a sentence if the tree often differs from the model at a node that has rows."""
        agreement, start = self.at(node), f"It agrees with the {names.source} on"
        assert agreement
        if agreement.value < WEAK_LEAF:
            few = f"only {agreement.count:,}" if agreement.count else "0"
            return f"{start} {few} of {counted(agreement.total, 'held-back row')}."
        if agreement.total < FEW_HELD_BACK and node.real_rows_agreeing < WEAK_LEAF * node.real_rows:
            # So few held-back rows may all agree by luck.
            rows = f"{node.real_rows_agreeing:,} of the {counted(node.real_rows, 'row')}"
            return f"{start} only {rows} that it was grown from."
        return ""


Fidelity = ClassFidelity | NumberFidelity
"""A view that serves both keeps to what they share: `agreement`, and the methods for sentences."""


def headline(fidelity: Fidelity, names: Names) -> str:
    """Return the sentences on the agreement, the errors that it hides, and the baseline."""
    parts = fidelity.agreement_text, fidelity.error_text, fidelity.baseline_text
    return " ".join(filter(None, (part(names) for part in parts)))


def weak_meaning(names: Names) -> str:
    """Return what makes a leaf weak, in a few words for a key."""
    far = f"under {WEAK_LEAF:.0%} agreement with the {names.source}"
    if names.quantity:
        far = f"under {WEAK_EXPLAINED:.0%} of the variation explained"
    return f"{far}, under {THIN_LEAF} rows, or untested"


def doubts_about_node(node: Node, fidelity: Fidelity, names: Names) -> list[str]:
    """Return a sentence for each reason not to trust a node. A leaf with any is weak."""
    doubts = []
    if not node.real_rows:
        doubts.append("No real row stands behind it: it was learnt from made-up rows alone.")
    elif node.real_rows < THIN_LEAF:
        doubts.append(f"It rests on only {counted(node.real_rows, 'real row')}.")
    if not fidelity.rows_at(node):
        doubts.append("No held-back row arrives here, so it is untested.")
    elif weakness := fidelity.weakness(node, names):
        doubts.append(weakness)
    return doubts


def doubts_about_classes(tree: Tree, fidelity: Fidelity) -> list[str]:
    """Return a sentence for each class that the tree misses, as a high fidelity can hide."""
    if not isinstance(fidelity, ClassFidelity):
        return []
    doubts, given = [], {tally.answer for tally in fidelity.leaves.values()}
    for label, found in fidelity.by_class.items():
        name, share = tree.names.of_class(label), percent(found.total / fidelity.agreement.total)
        rows = f"{counted(found.total, 'held-back row')} ({share})"
        gives = f'The {tree.names.source} gives "{name}" to {rows}'
        if label not in given:
            doubts.append(f"{gives}, and no leaf of the tree gives it.")
        elif found.value < MISSED_CLASS:
            doubts.append(f"{gives}, and the tree finds only {found.count:,}.")
    return doubts
