"""The units' rules chained from the columns to the classes, and cut down to what matters."""

import numpy as np

from trepan.network.units.candidates import for_mixes, for_unit
from trepan.network.units.counting import count_rules
from trepan.network.units.layout import importances
from trepan.network.units.pruning import Draft, Pruner
from trepan.network.units.results import Chain, ChainedUnit, ClassRule, CountRule, Unit
from trepan.network.units.running import Runner
from trepan.network.units.study import Flags, Study, share_of
from trepan.progress import Progress, unwatched

MOST_TRIED = 48
"""The units of one layer that get a rule."""

# Each is the share of the rows that a condition must put right. Drafts are made at several prices,
# since short rules for many units and long rules for a few can each be the better chain.
_DRAFT_PRICES, _PRICE = (0.0005, 0.002, 0.006), 0.001
_RIVALS = 3
_ALWAYS = CountRule((), 0)


def chain_of(study: Study, progress: Progress = unwatched) -> Chain:
    runner, labels = Runner(study.rows), study.scores.argmax(axis=1)
    tried, is_cut = _units_to_try(study)
    prices = [price * len(labels) for price in _DRAFT_PRICES]
    first = {}
    for done, unit in enumerate(tried[0] if tried else []):
        progress("Finding the first layer's rules", done / len(tried[0]))
        first[unit] = count_rules(for_unit(study, unit), _sums(study, unit), prices)
    pruner = Pruner(runner, labels, _PRICE * len(labels), progress)
    drafts = []
    for place, price in enumerate(prices):
        rules = {unit: each[place] for unit, each in first.items()}
        states = runner.states(rules)
        for layer in tried[1:]:
            # Fitted to the states that the rules give, and so it makes up for some of their errors.
            before, states = states, {}
            for done, unit in enumerate(layer):
                progress(f"Chaining layer {unit.layer + 1}", done / len(layer))
                candidates = for_unit(study, unit, before)
                [rules[unit]] = count_rules(candidates, _sums(study, unit), [price])
                states[unit] = runner.holds(rules[unit], before)
        classes = _class_rules(study, runner, states, price, progress)
        drafts.append(pruner.pruned(Draft(rules, classes)))
    return _measured(study, min(drafts, key=pruner.cost), is_cut)


def _sums(study: Study, unit: Unit) -> "np.typing.NDArray[np.float64]":
    return study.sums[unit.layer][:, unit.index].astype(np.float64)


def _units_to_try(study: Study) -> tuple[list[list[Unit]], bool]:
    """In each hidden layer, the most important of those that are ever both on and off."""
    tried, is_cut = [], False
    for layer, importance in enumerate(importances(study)[1:-1]):
        on = study.sums[layer][: study.real] > 0
        worth = importance * on.std(axis=0)
        order = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth)]
        tried.append([Unit(layer, int(index)) for index in order[:MOST_TRIED]])
        is_cut |= len(order) > MOST_TRIED
    return tried, is_cut


def _class_rules(
    study: Study, runner: Runner, states: dict[Unit, Flags], price: float, progress: Progress
) -> list[tuple[int, CountRule]]:
    """Each class against those after it, on the rows still open. Bands of a score go in order."""
    decision, labels = study.network.decision.weights, study.scores.argmax(axis=1)
    waiting = np.unique(labels).tolist()
    is_open = np.ones(len(labels), np.bool_)
    rules, total = [], len(waiting)
    while len(waiting) > 1 and (rows := is_open & np.isin(labels, waiting)).any():
        progress("Finding the classes' rules", 1 - len(waiting) / total)
        label = waiting.pop()
        others = study.scores[rows][:, waiting]
        margins = study.scores[rows, label] - others.max(axis=1)
        closest = np.bincount(others.argmax(axis=1))
        rivals = [waiting[at] for at in np.argsort(-closest)[:_RIVALS] if closest[at]]
        mixes = decision[:, [label]] - decision[:, rivals]
        candidates = for_mixes(study, len(study.sums) - 1, mixes, states).on_rows(rows)
        [rule] = count_rules(candidates, margins, [price])
        rules.append((label, rule))
        is_open &= ~runner.holds(rule, states)
    return [*rules, (waiting[-1], _ALWAYS)]


def _measured(study: Study, draft: Draft, is_cut: bool) -> Chain:
    held_back, classes = study.held_back, study.network.classes
    runner = Runner(held_back.rows)
    states = runner.states(draft.units)
    first = runner.deciding([rule for _, rule in draft.classes], states)
    agrees = np.array([label for label, _ in draft.classes])[first] == held_back.labels
    commonest = int(np.bincount(study.scores[: study.real].argmax(axis=1)).argmax())
    return Chain(
        tuple(
            ChainedUnit(
                unit, draft.units[unit], share_of(on == held_back.on[unit.layer][:, unit.index])
            )
            for unit, on in states.items()
        ),
        tuple(
            ClassRule(classes[label], rule, share_of(agrees[first == place]))
            for place, (label, rule) in enumerate(draft.classes)
        ),
        share_of(agrees),
        classes[commonest],
        share_of(held_back.labels == commonest),
        sum(study.network.widths[:-1]),
        is_cut,
    )
