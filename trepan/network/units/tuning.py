"""Fits a chain's rules again, one at a time, each on the rows where it decides the answer."""

from collections.abc import Mapping

import numpy as np

from trepan.network.network import Floats
from trepan.network.units.candidates import for_mixes, for_unit
from trepan.network.units.counting import count_rules
from trepan.network.units.pruning import Draft, Pruner
from trepan.network.units.results import CountRule, Unit
from trepan.network.units.running import Runner
from trepan.network.units.study import Flags, Study
from trepan.progress import Progress

MOST_CLASSES = 20
"""The commonest get a rule."""

# On one in so many of the other rows a rule must match its unit, so that it stays that unit's rule.
_ANCHORED = 10
_RIVALS, _MOST_TUNED = 3, 24
_ALWAYS = CountRule((), 0)


def class_rules(
    study: Study, runner: Runner, states: Mapping[Unit, Flags], price: float, progress: Progress
) -> list[tuple[int, CountRule]]:
    """Each class against those after it, on the rows still open. Bands of a score go in order."""
    decision, labels = study.network.decision.weights, study.scores.argmax(axis=1)
    counts = np.bincount(labels)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    waiting = sorted(commonest[counts[commonest] > 0].tolist())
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


def tuned(
    study: Study,
    runner: Runner,
    pruner: Pruner,
    draft: Draft,
    spare: dict[Unit, CountRule],
    progress: Progress,
) -> Draft:
    """Units that had been left out can come back, with their `spare` rules."""
    for unit in list(draft.units)[-_MOST_TUNED:]:
        if unit not in draft.units:
            continue
        progress("Fitting the rules to one another", None)
        rows, wanted = _wanted(study, runner, draft, unit)
        every, others = {**spare, **draft.units}, []
        for known in (draft.units, every) if unit.layer else ({},):
            candidates = for_unit(study, unit, _layer_states(runner, known, unit.layer - 1))
            prices = [pruner.price, 3 * pruner.price]
            for rule in count_rules(candidates.on_rows(rows), wanted[rows], prices):
                others.append(Draft({**every, unit: rule}, draft.classes).tidied())
        draft = pruner.best(draft, others)
    every, others = {**spare, **draft.units}, []
    for known, price in ((draft.units, pruner.price), (every, 3 * pruner.price)):
        states = _layer_states(runner, known, len(study.sums) - 2)
        others.append(Draft(every, class_rules(study, runner, states, price, progress)).tidied())
    return pruner.best(draft, others)


def _layer_states(runner: Runner, rules: dict[Unit, CountRule], layer: int) -> dict[Unit, Flags]:
    states = runner.states({unit: rule for unit, rule in rules.items() if unit.layer <= layer})
    return {unit: on for unit, on in states.items() if unit.layer == layer}


def _wanted(study: Study, runner: Runner, draft: Draft, unit: Unit) -> tuple[Flags, Floats]:
    """The rows to fit the unit's rule to, and for each a number above 0 where it should hold."""
    labels, right = study.scores.argmax(axis=1), []
    for needed in (0, 1):
        states = runner.states({**draft.units, unit: CountRule((), needed)})
        first = runner.deciding([rule for _, rule in draft.classes], states)
        right.append(np.array([label for label, _ in draft.classes])[first] == labels)
    decides = right[0] != right[1]
    on = np.where(decides, right[0], study.sums[unit.layer][:, unit.index] > 0)
    return decides | (np.arange(len(labels)) % _ANCHORED == 0), np.where(on, 1.0, -1.0)
