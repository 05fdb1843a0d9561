"""A tree as a table: one row a leaf, with its rule, what was measured of it, and their words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.evaluation.fidelity import ClassFidelity, Fidelity, doubts_about_node
from trepan.evaluation.number_fidelity import NumberFidelity, NumberTally
from trepan.evaluation.shares import FEW_HELD_BACK, Share, percent
from trepan.tree.bands import band_named, band_places, renamed
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Names, Quantity
from trepan.tree.nodes import Node, Tree
from trepan.tree.rules import Rule, rule_for, rule_lines, rule_text
from trepan.wording import capitalised, counted

if TYPE_CHECKING:
    import pandas as pd

# Classes that say nothing alone, and those that say little: "high" what?
_BARE = re.compile(r"yes|no|true|false|[a-z]|[-+]?[\d.]+", re.I)
_VAGUE = re.compile(r"(very )?(low|medium|high|good|bad)|pos(itive)?|neg(ative)?|[<>≤≥].*", re.I)
_YES, _NO = re.compile(r"y(es)?|t(rue)?", re.I), re.compile(r"no?|f(alse)?", re.I)
# The name of a label that says whether something happened.
_WHETHER = re.compile(
    r"default|defaut|churn|fraud|surviv|readmi|attrition|^(is|has|was)[ _.]|^(bad|spam)$|[^e]ed$",
    re.I,
)
_EVENT = re.compile(
    rf"{_YES.pattern}|1(\.0)?|pos(itive)?|bad|risky|spam|malignant"
    r"|(declin|reject|default|churn|fraud)\w*",
    re.I,
)
_ANY_LABEL = re.compile(r"class|label|target|outcome|y", re.I)


@dataclass(frozen=True)
class RuleRow:
    """One leaf's rule and figures, in the user's names for classes and columns."""

    tree: Tree = field(repr=False)
    leaf: int
    share: Share
    """Of the real rows used."""
    fidelity: Share | None = None
    """This and the next three are of the held-back rows that arrive, and None without any."""
    mean_probability: float | None = None
    """The model's, of the rated class. None also if it gives none."""
    observed: Share | None = None
    """How often the label is the rated class, where it is not empty. None also if it never is."""
    lift: float | None = None
    """`observed` over the rate among all held-back rows. None also on too few rows to tell."""
    doubts: tuple[str, ...] = ()
    held_back: NumberTally | None = None
    """In a tree of numbers, this stands for those four. None if no held-back row arrives."""

    @cached_property
    def rule(self) -> Rule:
        """What a row must meet to arrive. It is slow to find, so not found until it is wanted."""
        return rule_for(self.tree, self.leaf)

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """The parts of the rule, which all hold."""
        return tuple(rule_lines(self.rule, self.tree.names))

    @cached_property
    def text(self) -> str:
        """The rule as one line."""
        return rule_text(self.rule, self.tree.names)

    @property
    def answer(self) -> Value:
        """The leaf's class, or its mean."""
        return self.tree.classes[self.tree.nodes[self.leaf].label]

    @property
    def spread(self) -> float | None:
        """How far the numbers typically lie from the leaf's mean. None in a tree of classes."""
        return self.tree.nodes[self.leaf].spread

    @property
    def class_name(self) -> str:
        """The name of the leaf's class, as sentences quote it."""
        return self.tree.names.of_class(self.answer)

    @property
    def title(self) -> str:
        """The leaf's class where it stands alone, which is never a bare "Yes" or "1"."""
        return class_title(self.answer, self.tree.names)

    @property
    def weak(self) -> bool:
        """Whether the leaf should not be trusted. `doubts` says why."""
        return bool(self.doubts)

    @property
    def figures(self) -> dict[str, str]:
        """Those of "Give or take", "Rows", "Mean score", "Observed" and "Lift" that it has.

        What comes of a few rows says so: "2 of 3", and never "66.7%".
        """
        names, tally = self.tree.names, self.held_back
        texts = {} if self.spread is None else {"Give or take": names.of_error(self.spread)}
        texts["Rows"] = f"{self.share.count:,} ({percent(self.share.value)})"
        if tally and tally.observed is not None:
            rows = counted(tally.labelled, "row")
            texts["Observed"] = f"{names.of_number(tally.observed)} on {rows}"
        if self.mean_probability is not None and self.fidelity:
            few = not self.observed and self.fidelity.total < FEW_HELD_BACK
            rows = f" on {counted(self.fidelity.total, 'row')}" if few else ""
            texts["Mean score"] = percent(self.mean_probability) + rows
        if seen := self.observed:
            rate = seen.count if seen.total < FEW_HELD_BACK else percent(seen.value)
            texts["Observed"] = f"{rate} of {seen.total:,}"
        if self.lift is not None:
            texts["Lift"] = f"{self.lift:.{2 if 0 < self.lift < 0.1 else 1}f}×"
        return texts

    @property
    def figure_lines(self) -> tuple[str, ...]:
        """The lines under the title on the leaf's card, such as "Observed 31.0% of 412"."""
        rows = f"{counted(self.share.count, 'row')} ({percent(self.share.value)})"
        lines = {name: f"{name} {text}" for name, text in self.figures.items()}
        return tuple((lines | {"Rows": rows if self.share.count else "No real rows"}).values())


@dataclass(frozen=True)
class RuleTable:
    """Every leaf's rule and figures, with probabilities and labels for one rated class."""

    rows: tuple[RuleRow, ...]
    """In the tree's order."""
    rated_class: Value | None
    """The outcome of interest. None where there are neither probabilities nor a label."""
    ratable: tuple[Value, ...]
    has_probabilities: bool
    base_rate: Share | None
    """How often the label is the rated class among all held-back rows, if it ever is."""
    label_mean: float | None = None
    """In a tree of numbers, the label's mean among all held-back rows, if it has one."""

    @property
    def has_observed(self) -> bool:
        """Whether the leaves have observed rates."""
        return self.base_rate is not None

    @cached_property
    def by_leaf(self) -> dict[int, RuleRow]:
        """The rows by their leaf's id."""
        return {row.leaf: row for row in self.rows}

    @property
    def rated_name(self) -> str:
        """The rated class in the user's words, or ""."""
        rated = self.rated_class
        return "" if rated is None else self.rows[0].tree.names.of_class(rated)

    @property
    def figures_note(self) -> str:
        """Sentences for a caption, on which rows the leaves' figures are counted."""
        return " ".join(self.notes.values())

    @property
    def notes(self) -> dict[str, str]:
        """Those sentences by their subject, such as "rows", "outcome" and "lift"."""
        first, notes = self.rows[0], {}
        names = first.tree.names
        if first.spread is not None:
            notes["spread"] = f"Give or take: the {names.source}'s typical distance from the mean."
        notes["rows"] = f"Rows: of the {first.share.total:,} used."
        if self.label_mean is not None:
            overall = names.of_number(self.label_mean)
            notes["label"] = f"Observed: the label's mean on held-back rows, {overall} overall."
        if kinds := ["mean score"] * self.has_probabilities + ["observed rate"] * self.has_observed:
            figures = capitalised(" and ".join(kinds))
            notes["outcome"] = f'{figures}: of "{self.rated_name}", on held-back rows.'
        if self.base_rate:
            notes["lift"] = f"Lift: against {percent(self.base_rate.value)} overall."
        return notes


def rule_table(
    tree: Tree, fidelity: Fidelity | None, rated_class: Value | None = None
) -> RuleTable:
    """Return the table of a tree's rules. Without `fidelity`, it has only the rows used.

    Without a `rated_class` that fits, it rates the scored class of bands, or `usual_outcome`.
    """
    if isinstance(fidelity, NumberFidelity):
        return _number_table(tree, fidelity)
    scores, labels = _outcomes(fidelity) if fidelity else ({}, Counter())
    ratable = tuple(dict.fromkeys([*scores, *sorted(labels, key=str)]))
    rated = rated_class if rated_class in ratable else _usual_class(tree, scores or dict(labels))
    base = Share(labels[rated], labels.total()) if rated is not None and rated in labels else None
    rows = []
    for leaf in tree.root.leaves:
        share = Share(leaf.real_rows, tree.root.real_rows)
        if not fidelity:
            rows.append(RuleRow(tree, leaf.id, share))
            continue
        tally, mean, observed, lift = fidelity.leaves[leaf.id], None, None, None
        if rated is not None and rated in scores and tally.rows:
            mean = tally.probability_sums[rated] / tally.rows
        if rated is not None and base and tally.labels:
            observed = Share(tally.labels.get(rated, 0), sum(tally.labels.values()))
            lift = observed.value / base.value if observed.total >= FEW_HELD_BACK else None
        doubts = tuple(doubts_about_node(leaf, fidelity, tree.names))
        rows.append(RuleRow(tree, leaf.id, share, fidelity.at(leaf), mean, observed, lift, doubts))
    return RuleTable(tuple(rows), rated, ratable, rated in scores, base)


def _number_table(tree: Tree, fidelity: NumberFidelity) -> RuleTable:
    rows = []
    for leaf in tree.root.leaves:
        share, tally = Share(leaf.real_rows, tree.root.real_rows), fidelity.leaves[leaf.id]
        doubts, seen = doubts_about_node(leaf, fidelity, tree.names), tally if tally.rows else None
        rows.append(RuleRow(tree, leaf.id, share, doubts=tuple(doubts), held_back=seen))
    return RuleTable(tuple(rows), None, (), False, None, fidelity.whole.observed)


def nearness_text(node: Node, fidelity: Fidelity, names: Names) -> str:
    """Return what follows "It" on how near a node is on its held-back rows, or "" without any."""
    rows = counted(fidelity.rows_at(node), "held-back row")
    if isinstance(fidelity, NumberFidelity):
        if (error := fidelity.tally_at(node).error) is None:
            return ""
        return f"is typically {names.of_error(error)} off the {names.source} on its {rows}."
    if not (share := fidelity.at(node)):
        return ""
    found = f"{percent(share.value)} of its {rows} ({share.interval_text})"
    return f"agrees with the {names.source} on {found}."


def with_implied_names(
    tree: Tree,
    fidelity: Fidelity,
    names: Names,
    label: str | None,
    label_values: Iterable[tuple[Value, str]] = (),
) -> Tree:
    """Return the tree under `names`, with the `label` column's name on classes that need it.

    "Yes" then reads "Defaulted: Yes", and "1: above 10%" reads "Defaulted: above 10%".
    `label_values` has the label's own word for each class that is a bare index.
    """
    if not isinstance(fidelity, ClassFidelity):
        numbers = {each: names.of_class(each) for each in tree.classes}
        return replace(tree, names=replace(names, implied=numbers))
    scores, labels = _outcomes(fidelity)
    given = (each for tally in fidelity.leaves.values() for each in tally.model)
    classes = {each: value_text(each) for each in (*tree.classes, *given, *scores)}
    bands = {each: band for each, text in classes.items() if (band := band_named(text))}
    own = {each: text for each, text in classes.items() if each not in bands}
    implied = dict(label_values)
    own |= implied
    stems = {value_text(each): name for each, name in names.classes.items()}
    if names.is_comparison:
        words = {value_text(each): word for each, word in implied.items()} | stems
        implied |= {each: renamed(text, words) for each, text in classes.items()}
        return replace(tree, names=replace(names, implied=implied))
    # A label that holds other values than the model gives is not what the model predicts.
    if label and own.keys() & labels.keys():
        subject = capitalised(names.columns.get(label) or label.replace("_", " "))
        own = with_flags_spelt(own, subject)
        kinds = (_BARE,) if _ANY_LABEL.fullmatch(subject) else (_BARE, _VAGUE)
        if all(any(kind.fullmatch(text) for kind in kinds) for text in own.values()):
            implied = {each: f"{subject}: {text}" for each, text in own.items()}
            is_flag = len(kinds) > 1 and len(own) == 2 and any(map(_NO.fullmatch, own.values()))
            for each, text in own.items():
                is_yes = is_flag and _YES.fullmatch(text)
                stems.setdefault(value_text(each), subject if is_yes else f"{subject} = {text}")
    stems = {value_text(each): text for each, text in implied.items()} | stems
    # Only a label that a number fits is cut into its bands.
    if label and bands.keys() & labels.keys():
        stems[Quantity.name] = capitalised(names.columns.get(label) or label.replace("_", " "))
        bands |= {each: band for each in labels if (band := band_named(each))}
    for each, band in bands.items():
        if stem := stems.get(band.subject):
            implied[each] = f"{stem}: {band.span}"
    return replace(tree, names=replace(names, implied=implied))


def with_flags_spelt(names: dict[Value, str], label: str) -> dict[Value, str]:
    """Return classes' names with "Yes" for 1 and "No" for 0, under a label such as "defaulted".

    Under one such as "risk" or "status" they stay, since 1 may mean either.
    """
    words = {"0": "No", "1": "Yes"}
    if _WHETHER.search(label) and sorted(names.values()) == [*words]:
        return {each: words[text] for each, text in names.items()}
    return names


def class_title(label: Value, names: Names) -> str:
    """Return a class's name for a leaf or a key, where "Yes" or "1" alone would say nothing."""
    name = names.of_class(label)
    if names.quantity:
        return f"{names.quantity.name}: {name}"
    if label in names.classes:
        return name
    if (band := band_named(name)) and _BARE.fullmatch(band.subject):
        return f"Class {name}"
    return f"Class: {name}" if _BARE.fullmatch(name) else name


def _outcomes(fidelity: ClassFidelity) -> tuple[dict[Value, float], Counter[Value]]:
    """Over all held-back rows: each class's summed probability, and each label's count."""
    scores: dict[Value, float] = {}
    labels: Counter[Value] = Counter()
    for tally in fidelity.leaves.values():
        labels.update(tally.labels)
        for label, total in tally.probability_sums.items():
            scores[label] = scores.get(label, 0) + total
    return scores, labels


def totals_by_leaf(
    tree: Tree, frame: pd.DataFrame, column: str, special_values: Sequence[float] = ()
) -> dict[int, float]:
    """A number column's sum over the rows that reach each leaf.

    Empty cells, infinities and special values add nothing. `special_values` is for a column that
    the model does not get, of which the tree knows nothing.
    """
    import numpy as np
    from pandas.api.types import is_numeric_dtype

    from trepan.tree.routing import leaf_ids

    if column not in frame.columns or not is_numeric_dtype(frame[column]):
        raise TrepanError(f'The table has no number column "{column}". Choose another to total.')
    codes = [code for each in tree.columns if each.name == column for code in each.special_values]
    cells = frame[column].to_numpy(dtype=np.float64, na_value=np.nan)
    amounts = np.where(np.isfinite(cells) & ~np.isin(cells, [*codes, *special_values]), cells, 0)
    sums = np.bincount(leaf_ids(tree, frame), amounts, max(tree.nodes) + 1)
    return {leaf.id: float(sums[leaf.id]) for leaf in tree.root.leaves}


def _usual_class(tree: Tree, weights: dict[Value, float]) -> Value | None:
    for label in weights:
        # A score band is named after the class whose probability it cuts.
        if all(str(band).startswith(f"{label}: ") and band not in weights for band in tree.classes):
            return label
    if places := band_places([*weights]):
        return [*weights][places.index(max(places))]
    return usual_outcome(weights)


def usual_outcome(weights: Mapping[Value, float]) -> Value | None:
    """Return the rarest class, or of two a "Yes" or "bad" that has under two thirds of the rows."""
    events = [each for each in weights if _EVENT.fullmatch(value_text(each))]
    if (
        len(weights) == 2
        and len(events) == 1
        and weights[events[0]] < sum(weights.values()) * 2 / 3
    ):
        return events[0]
    return min(weights, key=lambda label: (weights[label], str(label)), default=None)
