"""One unit's rules, each measured against the real unit."""

import numpy as np

from trepan.errors import TrepanError
from trepan.network.units.candidates import for_unit
from trepan.network.units.counting import count_rules
from trepan.network.units.covering import plain_rules
from trepan.network.units.results import PlainRule, Unit, UnitRules
from trepan.network.units.running import Runner
from trepan.network.units.study import Study, share_of
from trepan.progress import Progress, unwatched

MOST_RULES = 100
# A condition must put right this share of the rows in the unit's rarer state.
_PRICE = 0.012


def rules_of_unit(
    study: Study, unit: Unit, progress: Progress = unwatched, *, limit: int = 8
) -> UnitRules:
    if not 1 <= limit <= MOST_RULES:
        raise TrepanError(f"The limit must be from 1 to {MOST_RULES} rules, not {limit!r}.")
    unit = study.unit(unit.layer, unit.index)
    progress("Counting the unit's conditions", None)
    candidates = for_unit(study, unit)
    sums = study.sums[unit.layer][:, unit.index].astype(np.float64)
    on = sums > 0
    [m_of_n] = count_rules(candidates, sums, [max(_PRICE * min(on.sum(), (~on).sum()), 3)])
    plain, is_cut = plain_rules(candidates, on, study.real, limit, progress)

    held_back = study.held_back
    runner, truth = Runner(held_back.rows), held_back.on[unit.layer][:, unit.index]
    before = held_back.on[unit.layer - 1].T if unit.layer else ()
    states = {Unit(unit.layer - 1, index): flags for index, flags in enumerate(before)}
    met = [runner.meets_all(terms, states) for terms in plain]
    return UnitRules(
        unit,
        study.stands_for(unit),
        share_of(truth),
        tuple(PlainRule(terms, share_of(truth[m])) for terms, m in zip(plain, met, strict=True)),
        is_cut,
        share_of(np.any(met, axis=0) == truth),
        m_of_n,
        share_of(runner.holds(m_of_n, states) == truth),
    )
