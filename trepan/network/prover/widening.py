"""Drops and loosens a valid rule's conditions for as long as it can still be proved."""

from collections.abc import Iterator

import numpy as np

from trepan.network.prover.clock import Clock
from trepan.network.prover.trials import Chosen, Trials


def widened(
    trials: Trials, rule: Chosen, effort: int, most_negated: float, clock: Clock
) -> Iterator[Chosen]:
    """Each is wider than the one before, and has no condition that this effort can drop."""

    def reach(chosen: Chosen) -> tuple[int, int]:
        return trials.covered_by(chosen).sum(), trials.allowed[list(chosen)].all(axis=0).sum()

    def widest_valid(rules: Iterator[Chosen]) -> Chosen | None:
        ranked = sorted(rules, key=reach, reverse=True)
        return next((each for each in ranked if trials.is_valid(each, effort, clock)), None)

    while True:
        while (shorter := widest_valid(_shorter(rule))) is not None:
            rule = shorter
        yield rule
        if (looser := widest_valid(_looser(trials, rule, most_negated))) is None:
            return
        rule = looser


def _shorter(rule: Chosen) -> Iterator[Chosen]:
    return (rule - {each} for each in sorted(rule))


def _looser(trials: Trials, rule: Chosen, most_negated: float) -> Iterator[Chosen]:
    for each in sorted(rule):
        for other in np.flatnonzero(trials.columns == trials.columns[each]).tolist():
            wider = rule - {each} | {other}
            is_wider = trials.implies(rule, wider) and not trials.implies(wider, rule)
            if is_wider and trials.is_negated[list(wider)].sum() <= most_negated:
                yield wider
