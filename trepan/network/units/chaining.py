"""The units' rules chained from the columns to the classes, and cut down to what matters."""

import numpy as np

from trepan.network.network import Floats
from trepan.network.units.candidates import for_unit
from trepan.network.units.counting import count_rules
from trepan.network.units.layout import importances
from trepan.network.units.pruning import Draft, Pruner
from trepan.network.units.results import Chain, ChainedUnit, ClassRule, CountRule, Unit
from trepan.network.units.running import Runner
from trepan.network.units.study import Study, share_of
from trepan.network.units.tuning import class_rules, tuned
from trepan.progress import Progress, unwatched

MOST_TRIED = 32
"""The units of one layer that get a rule."""

# Each is the share of the rows that a condition must put right. One on a unit brings that unit's
# own rule with it, at a cost that is not yet known, so a draft is made for each of several.
_PRICE, _UNIT_PRICES = 0.0015, (0.012, 0.004)
# In a small table a condition must be worth most of a real row, up to this share.
_SMALL_TABLE_PRICE = 0.005
_ROUNDS = 2


def chain_of(study: Study, progress: Progress = unwatched) -> Chain:
    runner, labels = Runner(study.rows), study.scores.argmax(axis=1)
    tried, is_cut = _units_to_try(study)
    least = float(np.clip(0.75 / study.real, _PRICE, _SMALL_TABLE_PRICE))
    pruner = Pruner(study, runner, least * len(labels), progress)
    first: dict[Unit, CountRule] = {}
    for done, unit in enumerate(tried[0] if tried else []):
        progress("Finding the first layer's rules", done / len(tried[0]))
        [first[unit]] = count_rules(for_unit(study, unit), _sums(study, unit), [2 * pruner.price])
    drafts: list[Draft] = []
    for share in _UNIT_PRICES if tried else [least]:
        rules, price = dict(first), share * len(labels)
        states = runner.states(rules)
        for layer in tried[1:]:
            # Fitted to the states that the rules give, and so it makes up for some of their errors.
            before, states = states, {}
            for done, unit in enumerate(layer):
                progress(f"Chaining layer {unit.layer + 1}", done / len(layer))
                candidates = for_unit(study, unit, before)
                [rules[unit]] = count_rules(candidates, _sums(study, unit), [price])
                states[unit] = runner.holds(rules[unit], before)
        draft = Draft(rules, class_rules(study, runner, states, price, progress))
        # At the full price, a long draft would be cheaper thrown away whole than shortened.
        for part in (0.1, 0.4):
            draft = Pruner(study, runner, part * pruner.price, progress).pruned(draft)
        for _ in range(_ROUNDS if tried else 0):
            draft = pruner.pruned(tuned(study, runner, pruner, draft, rules, progress))
        drafts.append(draft)
    drafts.sort(key=lambda draft: -len(draft.classes))
    return _measured(study, pruner.best(drafts[0], drafts[1:]), is_cut)


def _sums(study: Study, unit: Unit) -> Floats:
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


def _measured(study: Study, draft: Draft, is_cut: bool) -> Chain:
    held_back, classes = study.held_back, study.network.classes
    runner = Runner(held_back.rows)
    states = runner.states(draft.units)
    first = runner.deciding([rule for _, rule in draft.classes], states)
    agrees = np.array([label for label, _ in draft.classes])[first] == held_back.labels
    given = study.scores[: study.real].argmax(axis=1)
    # As for the tree: the best that one answer can do on these very rows.
    commonest = int(np.bincount(held_back.labels, minlength=1).argmax())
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
        len(set(given.tolist()) - {label for label, _ in draft.classes}),
    )
