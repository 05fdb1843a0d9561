"""A graph of which column depends on which, with a table of probabilities at each node."""

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from trepan.cells import plain
from trepan.charts import MOST_NODES
from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.readable import arrows as graph
from trepan.readable.bands import ColumnBands
from trepan.readable.base import (
    ColumnSelection,
    TableClassifier,
    TrainingSet,
    rows_to_fit,
    training_set,
)
from trepan.readable.entropy import entropy
from trepan.tree.columns import Column
from trepan.tree.conditions import Value, value_text
from trepan.wording import closest, excerpt, excerpts, listed

Edges = Iterable[tuple[str, str]]
_MOST_CELLS, _MOST_PARENTS = 2_000_000, (3, 2, 1)


@dataclass(frozen=True, eq=False)
class Variable:
    """One node: a column cut into a few states, and their counts for each of its parents'."""

    bands: ColumnBands
    parents: tuple[str, ...]
    counts: Floats
    """With an axis for each parent, and last its own."""

    def table(self, prior: float = 0) -> Floats:
        """Return its probabilities. Where no row has the parents' states, they are everyone's.

        `prior` is the number of rows like everyone that is added to each.
        """
        everyone = self.counts.reshape(-1, len(self.bands)).sum(axis=0) / self.counts.sum()
        counts = self.counts + everyone * (prior or ~self.counts.any(axis=-1, keepdims=True))
        shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
        return shares


class BayesianNetwork(TableClassifier):
    """A Bayesian network over a table's columns and its label, which it also predicts.

    A learnt arrow is a dependence, and not a cause. Numbers are cut into four bands.

    Args:
        edges: The arrows, as pairs of column names. With None, they are learnt.
        required: Arrows that a learnt graph must have.
        forbidden: Arrows that it may not have.
        max_values: A column with more values keeps the commonest, and takes the rest as one.
        max_columns: Use only so many columns, those that tell most about the label.

    After `fit`, `edges_` holds the arrows, and `variables_` each node by its name. The label's
    node is `label_`: the name of the Series, or "label".
    """

    def __init__(
        self,
        edges: Edges | None = None,
        *,
        required: Edges = (),
        forbidden: Edges = (),
        max_values: int = 10,
        max_columns: int | None = None,
        columns: Sequence[Column] | None = None,
        categorical_features: ColumnSelection = None,
    ) -> None:
        self.edges = edges
        self.required = required
        self.forbidden = forbidden
        self.max_values = max_values
        self.max_columns = max_columns
        self.columns = columns
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any = None, progress: Progress = unwatched) -> Self:
        """Learn from the table `X`. Without labels `y` it answers queries, and predicts nothing."""
        name = getattr(y, "name", None)
        label = None if y is None else "label" if name is None else str(name)
        training = self._ranked(X, y, progress)
        most, encoding = whole_number("max_values", self.max_values, 2), training.encoding
        found: dict[str, tuple[ColumnBands, Indices]] = {}
        for levels, ranks in zip(encoding.levels, encoding.real, strict=True):
            bands = ColumnBands.few(levels, most)
            found[bands.column] = bands, bands.places(levels.cells)[ranks]
        if label is not None:
            while name is None and label in found:
                label += "_"
            found.pop(label, None)
            wanted = self.max_columns
            if wanted is not None and len(found) > whole_number("max_columns", wanted, 1):
                found = _most_telling(found, training.labels, wanted)
                notice = f"The Bayesian network has only the {len(found)} most telling columns."
                training = replace(training, notices=(*training.notices, notice))
            classes = ColumnBands(label, False, training.classes, (), False, False)
            found[label] = classes, training.labels
        if len(found) > MOST_NODES:
            raise TrepanError(
                f"A graph of {len(found):,} columns cannot be read, and the limit is {MOST_NODES}. "
                "Choose fewer columns."
            )
        # A learnt graph that is too tangled is learnt again, with fewer arrows into a node.
        tries = (self._variables(found, parents, progress) for parents in _MOST_PARENTS)
        if not (variables := next(filter(_is_tractable, tries), None)):
            raise TrepanError(
                "The arrows are too tangled for exact answers. Choose fewer columns or arrows."
            )
        self.variables_, self.label_ = variables, label
        self.edges_ = [(tail, head) for head, each in variables.items() for tail in each.parents]
        tables = (variables[each].counts for each in self.deciding)
        self.n_weights_ = sum(table.size - table[..., 0].size for table in tables)
        self._remember(X, training)
        self.columns_ = tuple(c for c in self.columns_ if c.name in found and c.name != label)
        return self

    def _ranked(self, X: Any, y: Any, progress: Progress) -> TrainingSet:
        if y is not None:
            return self._training_set(X, y, progress)
        rows = rows_to_fit(X)
        return training_set(rows, self._usable_columns(rows), np.zeros(len(rows), int), progress)

    def _variables(
        self,
        found: Mapping[str, tuple[ColumnBands, Indices]],
        most_parents: int,
        progress: Progress,
    ) -> dict[str, Variable]:
        names = list(found)
        sizes, states = [len(b) for b, _ in found.values()], [s for _, s in found.values()]
        arrows = _numbered(self.required if self.edges is None else self.edges, names)
        check_no_cycle([(names[tail], names[head]) for tail, head in sorted(arrows)])
        forbidden = _numbered(self.forbidden, names)
        for tail, head in arrows & forbidden:
            raise TrepanError(
                f'The arrow "{names[tail]}" → "{names[head]}" is both wanted and forbidden. '
                "Take back one of the two."
            )
        if self.edges is None:
            arrows = graph.best_arrows(states, sizes, arrows, forbidden, most_parents, progress)
        variables = {}
        for at, name in enumerate(names):
            parents = sorted(tail for tail, head in arrows if head == at)
            if math.prod(sizes[each] for each in (*parents, at)) > _MOST_CELLS:
                raise TrepanError(f'Too many arrows lead to "{name}" for a table. Remove some.')
            counts = graph.counts_of(states, sizes, [*parents, at])
            variables[name] = Variable(found[name][0], tuple(names[p] for p in parents), counts)
        return variables

    def states(self, column: str) -> list[Value]:
        """Return a column's states: its values, or the names of its bands."""
        check_is_fitted(self)
        return self.variables_[_known(column, self.variables_)].bands.states

    def query(self, column: str, given: Mapping[str, Any] | None = None) -> "pd.Series[float]":
        """Return the probability of each state of a column, with the `given` columns fixed.

        A value of `given` is a state as this returns it, a number, or None for an empty cell.
        """
        states = pd.Index(self.states(column))
        fixed = {str(name): self._state(name, value) for name, value in (given or {}).items()}
        return pd.Series(self.distributions(fixed)[str(column)], states, name=column)

    def _state(self, column: str, value: Any) -> int:
        bands, value = self.variables_[_known(column, self.variables_)].bands, plain(value)
        if value in bands.states:
            return bands.states.index(value)
        if value is None and bands.has_empty:
            return len(bands) - 1
        if bands.is_number and bands.has_rest and isinstance(value, Real):
            return int(bands.places(pd.Series([value]))[0])
        raise TrepanError(
            f'"{column}" cannot be {"empty" if value is None else excerpt(value)}. Its states are '
            f"{excerpts(bands.states, 12)}."
        )

    def distributions(self, fixed: Mapping[str, int], prior: float = 0) -> dict[str, Floats]:
        """Return every node's exact probabilities, with some fixed at their states' positions."""
        engine, ids = _engine(self.variables_, prior)
        try:
            engine.setEvidence({ids[name]: int(state) for name, state in fixed.items()})
            if not fixed or engine.evidenceProbability() > 0:
                return {name: np.array(engine.posterior(at).toarray()) for name, at in ids.items()}
        except _pyagrum().IncompatibleEvidence:
            pass
        values = (
            f'"{name}" is {value_text(self.states(name)[state])}' for name, state in fixed.items()
        )
        raise TrepanError(
            f"By this network it cannot be that {listed(values)}: no row has what that takes. "
            "Let go of one of them."
        )

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of `classes_` for each row of `X`.

        One row like everyone is added to each count, so that no row is impossible. A kind of cell
        that `fit` never saw counts as unknown.
        """
        rows, label, variables = self._rows(X), self.label_, self.variables_
        if label is None:
            raise TrepanError("This network was fitted without labels. Give fit some, or query it.")
        bands = {each.name: variables[each.name].bands for each in self.columns_}
        states = pd.DataFrame({n: each.places(rows[n]) for n, each in bands.items()}, rows.index)
        sizes = pd.Series({name: len(each) for name, each in bands.items()}, dtype=int)
        known = states.where(states < sizes, 0)
        logs = np.zeros((len(rows), len(self.classes_)))
        for name in self.deciding:
            family = (*variables[name].parents, name)
            table = np.moveaxis(np.log(variables[name].table(1)), family.index(label), -1)
            logs += table[tuple(known[each] for each in family if each != label)]
        shares: Floats = softmax(logs, axis=1)
        unseen = states[(states[self.blanket] != known[self.blanket]).any(axis=1)]
        for _, part in unseen.groupby(list(states)) if len(unseen) else ():
            first = part.iloc[0]
            fixed: Any = first[first < sizes].to_dict()
            shares[part.index] = self.distributions(fixed, 1)[label]
        return shares

    @property
    def deciding(self) -> list[str]:
        """The label and its children, whose tables alone give a prediction."""
        return [n for n, each in self.variables_.items() if self.label_ in (n, *each.parents)]

    @property
    def blanket(self) -> list[str]:
        """The columns in those tables, given which no other says more about the label."""
        inside = {each for n in self.deciding for each in (n, *self.variables_[n].parents)}
        return [name for name in self.variables_ if name in inside - {self.label_}]


def check_no_cycle(edges: Sequence[tuple[str, str]]) -> None:
    """Refuse arrows that lead from a column back to itself, and name the way."""
    for at, (tail, head) in enumerate(edges):
        if way := next(graph.paths(edges[:at], head, tail), None):
            circle = " → ".join(f'"{name}"' for name in (tail, *way))
            raise TrepanError(
                f"The arrows would go round in a cycle: {circle}. Remove or turn one of them."
            )


def _known(name: object, names: Iterable[str]) -> str:
    if str(name) not in names:
        way_out = closest(name, names) or f" It has {excerpts(names, 12)}."
        raise TrepanError(f"The network has no column {excerpt(name)}.{way_out}")
    return str(name)


def _numbered(edges: Edges, names: Sequence[str]) -> graph.Arrows:
    pairs = list(edges)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise TrepanError('Give the arrows as a list of pairs, such as [("difficulty", "grade")].')
    return frozenset(
        (names.index(_known(a, names)), names.index(_known(b, names))) for a, b in pairs
    )


def _most_telling(
    found: Mapping[str, tuple[ColumnBands, Indices]], labels: Indices, count: int
) -> dict[str, tuple[ColumnBands, Indices]]:
    def doubt_left(name: str) -> float:
        bands, states = found[name]
        counts = graph.counts_of([states, labels], [len(bands), labels.max() + 1], [0, 1])
        return float(entropy(counts).sum() + counts.size)

    kept = sorted(found, key=doubt_left)[:count]
    return {name: each for name, each in found.items() if name in kept}


@cache
def _pyagrum() -> Any:
    # Or it would take over the program's report of exceptions.
    os.environ.setdefault("PYAGRUM_FULL_TRACEBACK", "1")
    try:
        # It warns as it loads, and crashes the process where warnings are errors.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            import pyagrum
    except ImportError as error:
        raise TrepanError(
            f"pyAgrum, which a Bayesian network needs, cannot be loaded ({error}). Install what "
            "that names; on Debian or Ubuntu, usually: sudo apt install libgomp1"
        ) from error
    return pyagrum


def _engine(variables: Mapping[str, Variable], prior: float) -> tuple[Any, dict[str, int]]:
    """pyAgrum knows the nodes by number, since it reads marks in names."""
    pyagrum = _pyagrum()
    network = pyagrum.BayesNet()
    ids = {
        name: network.add(pyagrum.RangeVariable(f"n{at}", "", 0, len(each.bands) - 1))
        for at, (name, each) in enumerate(variables.items())
    }
    for name, each in variables.items():
        # Its tables have the latest parent first.
        for parent in reversed(each.parents):
            network.addArc(ids[parent], ids[name])
        network.cpt(ids[name]).fillWith(each.table(prior).ravel().tolist())
    engine = pyagrum.LazyPropagation(network)
    engine.setNumberOfThreads(1)
    return engine, ids


def _is_tractable(variables: Mapping[str, Variable]) -> bool:
    """Whether the tables that exact inference builds are small enough."""
    engine, sizes = _engine(variables, 0)[0], [len(each.bands) for each in variables.values()]
    tree = engine.junctionTree()
    return sum(math.prod(sizes[at] for at in tree.clique(c)) for c in tree.nodes()) <= _MOST_CELLS
