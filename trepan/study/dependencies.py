"""The Bayesian network of a study's columns and its model's answer, as the user has shaped it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from zlib import crc32

import numpy as np
import pandas as pd

from trepan.charts import Chart
from trepan.engine.arrays import Floats
from trepan.engine.run import MOST_REAL_ROWS
from trepan.errors import TrepanError
from trepan.evaluation.grouping import grouped
from trepan.evaluation.shares import percent
from trepan.models.recorded import has_answer
from trepan.progress import Progress
from trepan.readable.arrows import paths, reached
from trepan.readable.bayesian_network import BayesianNetwork, check_no_cycle
from trepan.readable.charts import DEPENDENCE, network_graph
from trepan.study.inputs import Inputs
from trepan.study.presentation import Arrows, GraphChoices
from trepan.study.table import FIXED_SEED
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import value_text
from trepan.tree.names import Names, column_text
from trepan.wording import capitalised, counted, listed

ANSWER = "The model's answer"
_USUAL_COLUMNS, _MOST_VALUES, _MOST_PATHS = 9, 6, 3


@dataclass(frozen=True, eq=False)
class Dependencies:
    """A fitted network, with those of the choices that fitted its table and model."""

    network: BayesianNetwork
    choices: GraphChoices
    unread: frozenset[str]
    """The columns that the model is not given."""
    source: str

    @property
    def columns(self) -> list[str]:
        """The names of its nodes."""
        return list(self.network.variables_)

    def edited(self, how: str, tail: str, head: str) -> GraphChoices:
        """Return the choices after "Add", "Remove" or "Forbid" on an arrow.

        Add turns an arrow that leads the other way. Forbid has the arrows learnt again.
        """
        choices, arrow = self.choices, (tail, head)
        gone = (arrow, (head, tail)) if how == "Add" else (arrow,)
        arrows, added = (
            tuple(each for each in some if each not in gone)
            for some in (self.network.edges_, choices.added)
        )
        forbidden = tuple(each for each in choices.forbidden if each != arrow)
        if how == "Remove":
            return replace(choices, arrows=arrows, added=added)
        if how == "Forbid":
            return replace(choices, arrows=None, added=added, forbidden=(*forbidden, arrow))
        check_no_cycle([*arrows, arrow])
        if tail == ANSWER or (head == ANSWER and tail in self.unread):
            raise TrepanError(
                "The model's answer follows from the columns that the model is given, so only they "
                "can have an arrow to it, and none leads from it."
            )
        return replace(choices, arrows=(*arrows, arrow), added=(*added, arrow), forbidden=forbidden)

    def chart(self, fixed: Mapping[str, int], names: Names) -> Chart:
        """Return the graph with some nodes fixed at a state's position. Its title is a finding."""
        network, start, edges = self.network, self.choices.protected, self.network.edges_
        marked, said, named = set[str](), [DEPENDENCE], partial(column_text, names=names)
        title = f"{counted(len(edges), 'arrow')} between {counted(len(self.columns), 'column')}"
        if ANSWER in self.columns and (near := network.variables_[ANSWER].parents):
            title = f"{ANSWER} depends most directly on {listed(map(named, near))}"
        if ANSWER in self.columns and start and start in self.columns:
            marked = reached(edges, start) & reached([(b, a) for a, b in edges], ANSWER)
            title, words = self._paths(start, names)
            said.insert(0, words)
        shares = network.distributions(fixed)
        if fixed and shares.keys() - fixed.keys():
            if len(said) > 1:  # The title is about the paths, and is kept beside them.
                said.insert(0, f"{title}.")
            title = self._move(fixed, shares, names)
        graph = network_graph(network, shares, names, self._classes, fixed, marked)
        return Chart(title, " ".join(said), "", source=self.source, graph=graph)

    @property
    def _classes(self) -> str | None:
        """The node whose states are the model's classes."""
        answer = self.network.variables_.get(ANSWER)
        return ANSWER if answer and not answer.bands.is_number else None

    def _paths(self, start: str, names: Names) -> tuple[str, str]:
        ways = list(islice(paths(self.network.edges_, start, ANSWER), _MOST_PATHS + 1))
        name, caution = column_text(start, names), "Weak dependences get no arrow, so"
        if start not in self.unread and [start, ANSWER] not in ways:
            caution = f"The model is given that column itself. {caution}"
        if not ways:
            words = f"{caution} see Groups for the rates."
            return f"No path leads from {name} to the answer", words
        through = dict.fromkeys(column_text(way[1], names) for way in ways[:_MOST_PATHS] if way[2:])
        how = [*["directly"] * (len(ways[0]) == 2), *[f"through {listed(through)}"] * bool(through)]
        texts = (" → ".join(map(names.of_column, (*way[:-1], "answer"))) for way in ways)
        which = "The shortest paths" if ways[_MOST_PATHS:] else "The paths"
        words = f"{which}: {'; '.join(islice(texts, _MOST_PATHS))}. {caution} there may be more."
        return f"{name} reaches the answer {', and '.join(how)}", words

    def _move(self, fixed: Mapping[str, int], shares: Mapping[str, Floats], names: Names) -> str:
        """What the fixed nodes do to the answer, or else to the column that moves most."""
        network, before = self.network, self.network.distributions({})
        rises = {name: shares[name] - before[name] for name in shares if name not in fixed}
        moved = ANSWER if ANSWER in rises else max(rises, key=lambda name: rises[name].max())
        state = int(rises[moved].argmax())

        def text(name: str, at: int) -> str:
            value = network.states(name)[at]
            if name == self._classes:
                return f'the answer "{names.of_class(value)}"'
            return f'{names.of_column(name)} "{value_text(value)}"'

        # The figures come first, since a slide cuts a long title short.
        given = f"given {listed(text(*each) for each in fixed.items())}"
        was, now = (percent(each[moved][state]) for each in (before, shares))
        if was == now:
            return (
                f"{'The answer stays' if moved == ANSWER else 'The rest stay'} as before, {given}"
            )
        subject = text(moved, state)
        if moved == self._classes:
            subject = capitalised(subject)
        return f"{subject} goes from {was} to {now}, {given}"


def usable_columns(inputs: Inputs) -> list[str]:
    """Return the columns that can be nodes."""
    return [
        n for n, each in inputs.columns.items() if each.kind is not Kind.IGNORED and n != ANSWER
    ]


def dependencies(inputs: Inputs, choices: GraphChoices, progress: Progress) -> Dependencies:
    """Fit the network to the rows that are used. A choice that no longer fits is passed over."""
    table, model = inputs.table, inputs.model if choices.has_answer else None
    assert table
    rows = table.frame.iloc[table.used]
    if model and model.is_recorded:
        rows = rows[has_answer(rows[model.name])]
    rows = rows.sample(min(len(rows), 3 * MOST_REAL_ROWS), random_state=FIXED_SEED)
    columns = {name: inputs.columns[name] for name in usable_columns(inputs)}
    if model:
        rows = rows.assign(**{ANSWER: model.oracle.labels(rows[model.model.columns], progress)})
        columns[ANSWER] = Column(ANSWER, Kind.NUMBER if model.quantity else Kind.CATEGORY)
    if choices.columns is None or set(choices.columns) - inputs.columns.keys():
        others = {n: each for n, each in columns.items() if not (model and n == inputs.label)}
        wanted = _most_telling(rows, others, ANSWER if model else inputs.label, progress)
        wanted += [end for arrow in choices.added for end in arrow]
    else:
        wanted = list(choices.columns)
    shown = [each for n, each in columns.items() if n in (*wanted, ANSWER, choices.protected)]
    if not shown:
        raise TrepanError("The graph has no columns. Tick some under Columns.")
    network = BayesianNetwork((), max_values=_MOST_VALUES, columns=shown)
    # Without arrows first, to see which columns it takes.
    nodes = list(network.fit(rows, None, progress).variables_)
    # Arrows that were left on other rows or answers would show dependences that nobody found.
    counts = [(name, each.counts.tolist()) for name, each in network.variables_.items()]
    if (checksum := crc32(repr(counts).encode())) != choices.drawn_on:
        choices = replace(choices, arrows=None, drawn_on=checksum)

    def present(arrows: Arrows) -> list[tuple[str, str]]:
        return [(tail, head) for tail, head in arrows if tail in nodes and head in nodes]

    unread = frozenset(nodes) - set(model.model.columns if model else nodes)
    added = present(tuple(a for a in choices.added if not (a[0] in unread and a[1] == ANSWER)))
    barred = [(name, ANSWER) for name in unread]
    # With nothing before the one and nothing after the other, all that ties them is a path.
    barred += [arrow for n in nodes for arrow in ((ANSWER, n), (n, choices.protected or n))]
    own = {*added, *(choices.arrows or ())}
    network.set_params(
        edges=None if choices.arrows is None else present(choices.arrows),
        required=added,
        forbidden=present(tuple(a for a in (*barred, *choices.forbidden) if a not in own)),
    )
    network.fit(rows, None, progress)
    source = f"From {counted(len(rows), 'row')} of {table.name}, none of them held back"
    source += f", with the answers of {model.name}." if model else "."
    if len(nodes) - bool(model) < (usable := len(columns) - bool(model)):
        source += f" It has {len(nodes) - bool(model)} of the {usable:,} columns."
    if choices.arrows is not None or added or present(choices.forbidden):
        source += " Its arrows were edited."
    return Dependencies(network, choices, unread, source)


def _most_telling(
    rows: pd.DataFrame, columns: Mapping[str, Column], target: str | None, progress: Progress
) -> list[str]:
    if target is None or target not in columns or len(columns) <= _USUAL_COLUMNS + 1:
        return list(columns)[: _USUAL_COLUMNS + 1]
    groups = pd.Series(grouped(columns[target], rows[target])[0].astype(np.int64), name=target)
    network = BayesianNetwork(
        (), max_values=_MOST_VALUES, max_columns=_USUAL_COLUMNS, columns=[*columns.values()]
    )
    return list(network.fit(rows, groups, progress).variables_)
