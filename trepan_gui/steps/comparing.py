"""Fits the readable classifiers, and scores them beside the model and its tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from trepan.progress import Progress
from trepan.tree.nodes import Tree
from trepan.tree.rules import Rule, rule_for
from trepan_gui.steps.inputs import Inputs
from trepan_gui.steps.measuring import live_for
from trepan_gui.steps.model import LoadedModel
from trepan_gui.steps.timeline import Point

if TYPE_CHECKING:
    from trepan.readable.comparison import Contest
    from trepan.readable.results import Comparison, Entry, PairedTest, Who


@dataclass(frozen=True, eq=False)
class Fitted:
    """All that depends on the inputs alone."""

    inputs: Inputs
    contest: Contest
    fixed: tuple[Entry, ...]
    model_weights: int | None


@dataclass(frozen=True, eq=False)
class Direct:
    budget: int
    """The most conditions that it was allowed."""
    entry: Entry
    tree: Tree
    rules: Mapping[int, Rule]
    """By leaf."""


@dataclass(frozen=True, eq=False)
class Scored:
    fitted: Fitted
    direct: Direct
    point: Point | None
    """The model's tree, if one took part."""
    found: Comparison
    gaps: Mapping[Who, PairedTest]
    """The model against each of the others. For fidelity, its tree against the readable ones."""


def fit(inputs: Inputs, progress: Progress) -> Fitted:
    progress("Preparing the comparison", None)
    from trepan.readable.comparison import contest_for, fixed_entries

    live = live_for(inputs, progress)
    table, model = live.table, live.model
    names = model.model.columns
    contest = contest_for(
        table.frame[names].iloc[table.used],
        [inputs.columns[name] for name in names],
        None if inputs.label is None else table.frame[inputs.label].iloc[table.used],
        live.held_back,
        model.oracle.labels,
        progress,
    )
    return Fitted(inputs, contest, fixed_entries(contest, progress), _weight_count(model))


def score(
    fitted: Fitted, point: Point | None, budget: int, direct: Direct | None, progress: Progress
) -> Scored:
    """`direct` is the direct tree for this `budget`, where it has been grown already."""
    from trepan.readable.comparison import compare

    direct = direct or _grow_direct(fitted, budget, progress)
    progress("Scoring on the held-back rows", None)
    found = compare(
        *(fitted.contest, fitted.fixed, direct.entry),
        point.snapshot.tree if point else direct.tree,
        model_weights=fitted.model_weights,
        # The tab has its own caution, which knows of a second table.
        is_loaded=False,
    )
    if not point:
        found = _without_tree(found)
    return Scored(fitted, direct, point, found, _gaps(found))


def _grow_direct(fitted: Fitted, budget: int, progress: Progress) -> Direct:
    from trepan.readable import DirectTree
    from trepan.readable.comparison import direct_entry

    entry = direct_entry(fitted.contest, budget, progress)
    assert isinstance(entry.classifier, DirectTree)
    tree, rules = entry.classifier.tree_, {}
    for leaf in tree.root.leaves:
        progress("Reading the direct tree's rules", None)
        rules[leaf.id] = rule_for(tree, leaf.id)
    return Direct(budget, entry, tree, rules)


def _without_tree(found: Comparison) -> Comparison:
    from trepan.readable.results import Measure, Who

    found = replace(found, entries=tuple(e for e in found.entries if e.who is not Who.TREE))
    return found if found.measure is Measure.ACCURACY else replace(found, sentence="")


def _gaps(found: Comparison) -> dict[Who, PairedTest]:
    from trepan.readable.results import Measure, Who
    from trepan.readable.verdict import paired_test

    first, *others = found.entries[found.measure is Measure.FIDELITY :]
    if first.who not in (Who.MODEL, Who.TREE):
        return {}
    readable, gaps = sum(each.classifier is not None for each in others), {}
    for each in others:
        test = paired_test(first, each)
        # As in the sentence: each readable classifier is one more chance to get ahead.
        chances = readable if each.classifier and test.only_rival > test.only_first else 1
        gaps[each.who] = replace(test, p=min(1.0, test.p * chances))
    return gaps


def _weight_count(model: LoadedModel) -> int | None:
    if model.classifier.unreadable:
        return None
    layers = model.classifier.readout().layers
    return sum(layer.weights.size + layer.biases.size for layer in layers)
