"""`prove_leaves` and `search_rules`: the proofs for a notebook, with results as DataFrames.

`model` is a fitted MLPClassifier or LogisticRegression, alone or in a pipeline, or what
`open_model` returns. `rows` give the ranges and categories within which a proof holds.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from trepan.cells import plain
from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.frames import Form, FormedModel, columns_of, named_categories, tree_in
from trepan.network.network import Network
from trepan.network.proving import prove_leaf
from trepan.network.reading import domain_of, idle_input, read_network
from trepan.network.results import SECONDS, Outcome, SearchLimits
from trepan.network.rule_search import narrowed_rule, narrower_rule, valid_rules
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.nodes import Tree
from trepan.tree.rules import rule_for, rule_of, rule_text

_ABOUT_A_LEAF = "class rule outcome seconds method counterexample given narrower coverage"


def prove_leaves(
    model: Any,
    rows: Any,
    *,
    tree: Any,
    seconds: float = SECONDS,
    narrow: bool = False,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Try to prove that the model always gives each leaf's class where the leaf's rule holds.

    Args:
        model: The model whose weights are read.
        rows: Real rows. Their ranges and categories are all that a proof covers.
        tree: A fitted `Trepan`.
        seconds: The time limit for each leaf.
        narrow: Give a leaf that is not proved as long again to find a narrower rule that is.

    Returns:
        A line for each leaf. Its `outcome` is "proved", "refuted" or "undecided". A refuted leaf
        has a `counterexample`, and the class that the model has `given` it. Any `narrower` rule
        comes with its `coverage` of the leaf's rows.
    """
    tree, form = tree_in(tree), Form.of(rows)
    if tree.root.scatter:
        raise TrepanError(
            "This tree's leaves hold means, and a proof is that a model gives a leaf's class. "
            "Give a classifier with its Trepan, not a TrepanRegressor."
        )
    frame = form.frame(rows)
    network = _with_tested_columns(read_network(model, rows, tree.columns, progress), tree, frame)

    # A pipeline may insist on columns that it does not use.
    unused = frame.iloc[:1].reset_index(drop=True).drop(columns=network.columns)
    unused_cells = {str(name): plain(cells.iloc[0]) for name, cells in unused.items()}

    def predict(row: pd.DataFrame) -> Any:
        whole = pd.concat([row.reset_index(drop=True), unused], axis=1)
        return FormedModel(model, form).predict(whole[frame.columns])

    lines: dict[int, dict[str, Any]] = {}
    for leaf in tree.root.leaves:
        how: dict[str, Any] = {"rows": frame, "seconds": seconds, "progress": progress}
        proof = prove_leaf(network, tree, leaf.id, predict=predict, **how)
        lines[leaf.id] = line = dict.fromkeys(_ABOUT_A_LEAF.split())
        line["class"], line["seconds"] = tree.classes[leaf.label], proof.seconds
        line["rule"] = rule_text(rule_for(tree, leaf.id), tree.names)
        line["outcome"], line["method"] = proof.outcome.value, proof.method and proof.method.value
        if found := proof.counterexample:
            cells = dict(found.cells) | unused_cells
            line["counterexample"] = dict(zip(form.labels, map(cells.get, form.names), strict=True))
            line["given"] = found.given
        wants_narrower = narrow and proof.outcome is not Outcome.PROVED
        if wants_narrower and (
            rule := narrower_rule(network, tree, leaf.id, held_back=frame, **how)
        ):
            line["narrower"] = rule_text(narrowed_rule(tree, leaf.id, rule), tree.names)
            line["coverage"] = rule.coverage.value
    table = pd.DataFrame(list(lines.values()), pd.Index(list(lines), name="leaf"), dtype=object)
    return table.astype({"seconds": float, "coverage": float})


def search_rules(
    model: Any,
    rows: Any,
    *,
    target: Value,
    max_positive: int = SearchLimits.positive,
    max_negated: int = SearchLimits.negated,
    max_rules: int = SearchLimits.rules,
    seconds: float = SearchLimits.seconds,
    categorical_features: Any = None,
    progress: Progress = unwatched,
) -> pd.DataFrame:
    """Search for short rules under which the model provably gives one class.

    Args:
        model: The model whose weights are read.
        rows: Real rows. Their ranges and categories are all that a proof covers.
        target: The class.
        max_positive: The most conditions in a rule that name a category or a range.
        max_negated: The most that rule a category out.
        max_rules, seconds: The search stops at either limit.
        categorical_features: The columns of numbers that are categories, as for `Trepan`.

    Returns:
        Each `rule`, with its `coverage` of the rows that the model gives that class. `attrs` holds
        the `coverage` of all together, the search's `ending`, and how many it left `undecided`.
    """
    form = Form.of(rows)
    frame = form.frame(rows)
    columns = columns_of(frame, named_categories(categorical_features, form))
    found = valid_rules(
        read_network(model, rows, columns, progress),
        target,
        rows=frame,
        held_back=frame,
        limits=SearchLimits(max_positive, max_negated, max_rules, seconds),
        progress=progress,
    )
    lines = [(rule_text(rule_of(r.conditions), Names()), _value(r.coverage)) for r in found.rules]
    table = pd.DataFrame(lines, columns=["rule", "coverage"])
    table.attrs.update(
        coverage=_value(found.coverage), ending=found.ending.value, undecided=found.undecided
    )
    return table


def _with_tested_columns(network: Network, tree: Tree, rows: pd.DataFrame) -> Network:
    """By chance, a tree can test a column that the pipeline drops."""
    tested = {condition.column for test in tree.root.tests for condition in test.conditions}
    idle = [
        idle_input(domain_of(column, rows[column.name], False, ()), network.widths[0])
        for column in tree.columns
        if column.name in tested.intersection(rows.columns).difference(network.columns)
    ]
    return replace(network, inputs=(*network.inputs, *idle))


def _value(share: Share) -> float:
    return share.value if share.total else float("nan")
