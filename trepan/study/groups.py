"""Compares the groups that a column makes, on the held-back rows of a study's inputs."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.explain.charts import GroupComparison
from trepan.explain.groups import groups
from trepan.models.values import Vocabulary
from trepan.progress import Progress
from trepan.study.growth import live_for
from trepan.study.inputs import Inputs
from trepan.study.labels import favourable_answer
from trepan.study.one_row import subject_of
from trepan.study.table import FIXED_SEED
from trepan.study.timeline import LiveRun
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.nodes import Tree
from trepan.wording import closest, excerpt, excerpts


def favourable_named(name: Value | None, inputs: Inputs, names: Names) -> Value | None:
    """Return the answer that the user means, or with None the one that its names tell, if any."""
    model = inputs.model
    assert model
    if name is None:
        return favourable_answer(model, inputs.label, names)
    shown = [names.of_class(each) for each in model.classes]
    for known in (model.classes, shown, [inputs.outcomes.get(c, c) for c in model.classes]):
        if (at := Vocabulary(known).find(name)) is not None:
            return model.classes[at]
    way_out = (
        f"Choose among {excerpts(shown, 10)}." if shown else "Give the number a cut-off first."
    )
    raise TrepanError(f"The favourable answer cannot be {excerpt(name)}. {way_out}")


def right_answers(live: LiveRun) -> NDArray[Any] | None:
    """Return the answer that the label calls for in each held-back row, if it calls for any."""
    model, labels = live.model, live.held_back.labels
    if labels is not None and model.check.accuracy and len(model.target.edges) == 1:
        # The band above a cut-off is the right one for the class that is scored.
        bands = np.array(model.classes, object)[(labels == model.scored_class).astype(int)]
        return np.where(pd.isna(labels), np.array(None), bands)
    if labels is None or not live.held_back.labels_are_comparable or pd.isna(labels).all():
        return None
    return labels if model.quantity or set(labels) & set(model.classes) else None


def compare_groups(
    inputs: Inputs,
    tree: Tree | None,
    names: Names,
    column: str,
    favourable: Value | None,
    progress: Progress,
) -> GroupComparison:
    """Compare how often each group gets the `favourable` answer, or with None the usual one."""
    live = live_for(Inputs(inputs.table, inputs.label, inputs.model), progress)
    table, model = live.table, live.model
    if column not in inputs.columns:
        way_out = closest(column, inputs.columns) or " Choose one of its columns."
        raise TrepanError(f"{table.name} has no column {excerpt(column)} to group by.{way_out}")
    found = groups(
        subject_of(model, table, table.held_back_rows()),
        column,
        target=model.usual_class if favourable is None and not model.quantity else favourable,
        labels=right_answers(live),
        is_recorded=model.is_recorded,
        tree=tree,
        seed=FIXED_SEED,
        progress=progress,
    )
    source = f"{model.name} on the held-back rows of {table.name}."
    return GroupComparison(found, names, favourable is not None, source)
