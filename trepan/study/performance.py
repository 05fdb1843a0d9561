"""Gathers the scores and labels on which a model and its tree are measured."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trepan.engine.arrays import Floats
from trepan.engine.oracle import Asker
from trepan.errors import TrepanError
from trepan.evaluation.favourable import favourable_classes
from trepan.evaluation.performance import Ranking
from trepan.evaluation.rule_table import class_title
from trepan.evaluation.shares import Share
from trepan.explain.performance import ABOVE, BELOW, Performance
from trepan.models.check import is_amount, label_numbers
from trepan.models.values import Vocabulary, coded
from trepan.progress import Progress
from trepan.study.growth import live_for
from trepan.study.inputs import Inputs
from trepan.study.labels import outcomes
from trepan.study.model import LoadedModel
from trepan.tree.conditions import Value
from trepan.tree.names import Names, Quantity
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids, predict
from trepan.wording import counted

NEEDS_LABEL = "Performance needs a label, the column with what really happened."
_FEWEST = 2


def outcomes_of(inputs: Inputs) -> dict[Value, str]:
    """Return the outcomes that can be measured, the usual one first. An amount has none."""
    table, label, model = inputs.table, inputs.label, inputs.model
    if not (table and model) or label is None:
        return {}
    if not model.estimator.gives_number:
        only = model.scored_class if model.quantity and model.check.accuracy else None
        return {key: name for key, name in inputs.outcomes.items() if only in (None, key)}
    cells = table.frame[label].iloc[table.used]
    is_graded = cells.nunique() <= 2 or (model.is_recorded and not is_amount(cells))
    return outcomes(table, None, label) if is_graded or cells.dtype.kind not in "iuf" else {}


def performance_of(
    inputs: Inputs, tree: Tree | None, names: Names, outcome: Value | None, progress: Progress
) -> Performance:
    """Measure the model, and any tree of it, for one of `outcomes_of` or else the usual one."""
    table, label, model = inputs.table, inputs.label, inputs.model
    assert table
    assert model
    if label is None:
        raise TrepanError(f"{NEEDS_LABEL} Give one.")
    choices, rows = outcomes_of(inputs), table.held_back_rows()
    outcome = outcome if outcome in choices else next(iter(choices), None)
    name = names.of_column(label)
    if outcome is not None:
        own, is_bare = choices[outcome], class_title(choices[outcome], Names()) != choices[outcome]
        name = names.classes.get(outcome) or (f"{name}: {own}" if is_bare else own)
    observed = _observed(rows[label], outcome, model, f'"{name}"')
    known = ~np.isnan(observed)
    used = table.frame[label].iloc[table.used]
    learnt = pd.Series(_observed(used, outcome, model), used.index).dropna()
    if learnt.nunique() < 2:
        raise TrepanError(f'The rows used do not differ in "{name}". Choose another label.')
    scores, checked, score, notes = _scores(inputs, names, outcome, learnt, progress)
    is_own = outcome is not None and outcome == _scored_class(model, outcome)
    direction, is_sure = 1, True
    if score and not is_own:
        paired = pd.concat([checked, learnt], axis=1, join="inner").rank()
        related = float(paired.corr().fillna(0).to_numpy()[0, 1])
        is_sure = abs(related) * len(paired) ** 0.5 > 2
        is_own = outcome is None and bool(model.check.fit) and not model.check.warnings
        if not is_own:
            direction = -1 if related < 0 else 1
            way = "less" if direction < 0 else "more"
            notes.append(
                f'A higher {score.name} is taken to mean {way} "{name}", by the rows used.'
            )
    is_share = outcome is not None and direction > 0 and 0 <= scores.min() <= scores.max() <= 1
    ranked = partial(Ranking, observed=observed[known], is_amount=outcome is None)
    by_tree = None
    if tree and tree.root.scatter and is_own:
        by_tree = predict(tree, rows)
        notes.append("The tree's score is its leaf's number.")
    elif tree:
        cells = table.frame.filter(items=tree.root.tested_columns).loc[learnt.index]
        by_tree = _means(learnt, leaf_ids(tree, cells), leaf_ids(tree, rows))
        notes.append("The tree's score is the label's average in its leaf, on the rows used.")
    found = Performance(
        model=ranked(direction * scores[known]),
        tree=None if by_tree is None else ranked(by_tree[known]),
        outcome=f'"{name}"',
        score=score,
        direction=direction,
        is_forecast=is_own or (is_share and model.estimator.gives_number),
        who=names.source,
        source=" ".join([*_caption(inputs, Share.of(known)), *notes]),
    )
    if outcome is None or not score or not np.ptp(scores[known]):
        return found
    renamed = {key: names.classes.get(key, text) for key, text in choices.items()}
    is_wanted = (favourable_classes(renamed, label) or favourable_classes(choices, label)).get(
        outcome
    )
    approved = None
    if is_wanted is not None and is_sure:
        approved = ABOVE if is_wanted == (direction > 0) else BELOW
    return replace(found, cut_off=_first_cut_off(model, outcome, checked), approved=approved)


def _scored_class(model: LoadedModel, outcome: Value | None) -> Value | None:
    classes = [value for value, _ in model.check.scores]
    if model.quantity or not classes:
        return model.scored_class
    return outcome if outcome in classes else classes[model.target.scored if model.bands else -1]


def score_position(model: LoadedModel, outcome: Value | None) -> int:
    """Return the `Target.scored` of the score that is measured for an outcome."""
    scored = _scored_class(model, outcome)
    return next((at for at, each in enumerate(model.check.scores) if each[0] == scored), 0)


def _observed(
    labels: "pd.Series[Any]", outcome: Value | None, model: LoadedModel, checked_as: str = ""
) -> Floats:
    """Each label's amount, or 1 where it is the outcome, and NaN where it is empty."""
    if outcome is None:
        if (observed := label_numbers(labels)) is None:
            raise TrepanError(
                f'"{labels.name}" holds neither a few classes nor amounts. Choose another label.'
            )
    else:
        codes, values = coded(labels)
        found = Vocabulary([outcome]).find_labels(values, model.check.suggested_names)
        observed = np.array([*(at is not None for at in found), np.nan], float)[codes]
    known = observed[~np.isnan(observed)]
    hits = int((known != known.min(initial=np.inf) if outcome is None else known).sum())
    if checked_as and min(hits, len(known) - (0 if outcome is None else hits)) < _FEWEST:
        lack = "too few differ" if outcome is None else f"{hits:,} would be {checked_as}"
        raise TrepanError(
            f"Of the {counted(len(known), 'held-back row')} with a label, {lack}, so there is "
            "nothing to tell apart. Choose another outcome or label, or a table with more rows."
        )
    return observed


def _scores(
    inputs: Inputs,
    names: Names,
    outcome: Value | None,
    learnt: "pd.Series[Any]",
    progress: Progress,
) -> tuple[Floats, "pd.Series[Any]", Quantity | None, list[str]]:
    """The model's score for the held-back rows and for some used ones, what it is, and notes."""
    live = live_for(Inputs(inputs.table, inputs.label, inputs.model), progress)
    model, held, answers = live.model, live.held_back, live.model.check.answers
    is_used = answers.index.isin(learnt.index)
    if not (model.check.scores or model.estimator.gives_number):
        notes = [f"The {names.source} gives no score, so only its answers rank the rows."]
        if outcome in model.classes and not model.has_own_outcomes:
            return (held.model_answers == outcome).astype(float), answers, None, notes
        given = answers[is_used]
        return _means(learnt[given.index], given.to_numpy(), held.model_answers), given, None, notes
    at = score_position(model, outcome)
    if model.quantity:
        scores = held.model_answers
    elif model.check.scores:
        scores = held.probabilities[model.check.scores[at][0]]
    else:
        report = partial(progress, "Asking the model")
        scores = np.concatenate(Asker().about(held.rows, model.estimator.predict, report))
    score = model.quantity_of(at)
    name = names.in_sentence(f"p{score.name[1:]}" if score.is_probability else f'"{score.name}"')
    name = name if score.is_probability or model.is_recorded else "prediction"
    checked = pd.Series(model.numbers(at), answers.index)[is_used]
    return scores.astype(float), checked, replace(score, name=name), []


def _means(learnt: "pd.Series[Any]", keys: Any, wanted: Any) -> Floats:
    """For each `wanted` key, the mean of its rows among those `learnt` from, or else of all."""
    means = pd.Series(wanted).map(learnt.groupby(keys).mean())
    return means.fillna(learnt.mean()).to_numpy(float)


def _first_cut_off(model: LoadedModel, outcome: Value, used: "pd.Series[Any]") -> float:
    """The one that is explained, the model's own, or the middle of the rows used."""
    if model.target.edges and score_position(model, outcome) == model.target.scored:
        return model.target.edges[0]
    if model.target.edges and len(model.check.scores) == 2:
        return round(1 - model.target.edges[0], 12)
    middle = float(f"{used.median():.3g}")
    is_usual = used.min() <= 0.5 < used.max() or not 0 < middle < 1
    return 0.5 if model.check.scores and is_usual else middle


def _caption(inputs: Inputs, labelled: Share) -> Iterator[str]:
    assert inputs.model
    assert inputs.table
    rows = counted(labelled.count, "held-back row")
    yield f"{inputs.model.name} on {rows} of {inputs.table.name}."
    if labelled.count < labelled.total:
        yield f"Another {labelled.total - labelled.count:,} have no label, and count in no figure."
    if not (inputs.model.network or inputs.model.is_recorded):
        yield "If the model was trained on these rows, its figures flatter it."
