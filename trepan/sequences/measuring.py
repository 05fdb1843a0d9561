"""From a table to an automaton: holding back, the network, extraction, and the figures."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import Floats
from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.models.formats import Trusted
from trepan.progress import Progress
from trepan.sequences import extraction_report as titles
from trepan.sequences.automaton import Automaton
from trepan.sequences.extraction import StateTrace, extracted
from trepan.sequences.extraction_report import ExtractionReport
from trepan.sequences.reading import Roles, TextTable
from trepan.sequences.recurrent import NO_ANSWER, RecurrentNetwork, SequenceModel
from trepan.sequences.series import MEMORY, symbol_series
from trepan.sequences.symbols import Codes, Events, coded, sequence_text, symbols_of
from trepan.sequences.user_network import open_network
from trepan.tree.conditions import Value
from trepan.wording import counted

_FEWEST, _MOST_HELD_BACK, _LONGER = 8, 10_000, 1_000
_SHORT, _DIFFERENCES, _POINTS = 5_000, 10, 1_500


@dataclass(frozen=True)
class ExtractionOptions:
    """Whose network is used, and how large its automaton may be."""

    network: Path | None = None
    """With None, one is trained."""
    trusted: Trusted = False
    python: Path | None = None
    symbols: Sequence[str] | None = None
    max_states: int | None = None
    seed: int = 0


def report_on(
    table: TextTable,
    roles: Roles,
    options: ExtractionOptions,
    progress: Progress,
    on_loss: Callable[[float], None] = lambda _: None,
) -> ExtractionReport:
    """Extract an automaton from the network for a table, and measure it on what was held back."""
    progress("Reading the sequences", None)
    labels: list[str] | None
    if series := symbol_series(table.series(roles)) if "series" in roles else None:
        events, labels, notices = series.sequences, series.labels, list[str]()
        notices += [] if roles["order"] else ["The first row is taken as the earliest."]
        used, held = range(series.used), range(series.used, len(events))
        # With the shorter histories too, the automaton has an answer in every state.
        taught = [(events[at][start:], at) for at in used for start in range(MEMORY)]
    else:
        events, labels, notices = table.sequences(roles, progress)
        progress("Holding some back", None)
        used, held = _split(events)
        taught = [(events[at], at) for at in used]
    sequences, wanted = [each for each, _ in taught], labels and [labels[at] for _, at in taught]
    progress("Preparing the network", None)
    with ExitStack() as ending:
        network: SequenceModel
        if path := options.network:
            own = open_network(
                path,
                sequences,
                wanted,
                symbols=options.symbols,
                trusted=options.trusted,
                python=options.python,
                progress=progress,
            )
            network, losses, notices = ending.enter_context(own), [], notices + own.notices
        elif wanted is None:
            raise TrepanError("There is no label to train a network on. Choose one, or a network.")
        else:
            network = RecurrentNetwork(
                tries=1 if series else 3, balanced=not series, random_state=options.seed
            )
            losses = network.fit(sequences, wanted, progress, on_loss).loss_curve_
        trace = StateTrace(network, coded(sequences, network.symbols_), progress)
        automaton = extracted(network, trace, options.max_states, progress)
        unseen = coded((events[at] for at in held), network.symbols_)
        found = _Comparison(network, automaton, progress)
        # The copies of one sequence all agree or all differ, so they are one piece of evidence.
        figures = {titles.HELD_BACK: found.agreement(unseen if series else [*{*unseen}])}
        longest = max(map(len, sequences))
        if not series:
            figures[titles.LONGER] = found.agreement(_longer(automaton, trace, 2 * longest))
        if labels is not None:
            figures |= found.correctness(unseen, np.array([labels[at] for at in held], object))
        searched = found.search(MEMORY if series else 2 * longest)
    maker = f"the network in {path.name}" if path else "a network trained here"
    subject = f'"{roles["series"]}" in {table.name}' if series else table.name
    report = ExtractionReport(
        format="trepan-automaton",
        version=1,
        automaton=automaton,
        source=f"From {maker}, on {subject}.",
        notices=(*table.notices, *notices),
        figures=figures,
        differences=found.shortest(),
        searched=searched,
        points=_points(trace, automaton),
        losses=tuple(losses),
    )
    if series:
        shapes = tuple(map(tuple, series.shapes.tolist()))
        return replace(report, shapes=shapes, is_relative=series.is_relative)
    return report


def _split(events: Sequence[Events]) -> tuple[Any, Any]:
    """A quarter of the different sequences is held back, but none that has a symbol's only use."""
    distinct, unmet, held = list(dict.fromkeys(events)), set(symbols_of(events)), set[Events]()
    if len(distinct) < _FEWEST:
        raise TrepanError(
            f"There are only {len(distinct)} different sequences, and {_FEWEST} are needed to hold "
            "some back. Give more, or choose another column."
        )
    for at in np.random.default_rng(0).permutation(len(distinct)):
        if unmet.intersection(distinct[at]):
            unmet.difference_update(distinct[at])
        elif len(held) < min(len(distinct) // 4, _MOST_HELD_BACK) and distinct[at]:
            held.add(distinct[at])
    if not held:
        raise TrepanError("Every sequence has a symbol of its own. Choose another column.")
    is_held = np.array([each in held for each in events])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


class _Comparison:
    """Asks a network and its automaton, and remembers where they differ."""

    def __init__(self, network: SequenceModel, automaton: Automaton, progress: Progress) -> None:
        self._network, self._automaton, self._progress = network, automaton, progress
        self._differences: dict[Codes, tuple[Value, Value]] = {}

    def _answers(self, codes: Sequence[Codes]) -> tuple[NDArray[Any], NDArray[Any]]:
        places = self._network.respond(codes, self._progress)[1]
        theirs = self._network.classes_.astype(object)[places]
        ours = np.array(self._automaton.answers, object)[self._automaton.ends(codes)]
        for at in np.flatnonzero((theirs != ours) & (places != NO_ANSWER)).tolist():
            self._differences[codes[at]] = theirs[at], ours[at]
        return theirs, ours

    def agreement(self, codes: Sequence[Codes]) -> Share:
        return Share.of(np.equal(*self._answers(codes)))

    def correctness(self, codes: Sequence[Codes], truth: NDArray[Any]) -> dict[str, Share]:
        theirs, ours = self._answers(codes)
        usual = Counter(truth).most_common(1)[0][0]
        given = {titles.NETWORK: theirs, titles.AUTOMATON: ours, titles.BASELINE: usual}
        return {name: Share.of(truth == answers) for name, answers in given.items()}

    def search(self, longest: int) -> str:
        """Try every short sequence, and say what has been found."""
        symbols = range(len(self._automaton.symbols))
        length = max(n for n in range(min(longest, 50) + 1) if len(symbols) ** n <= _SHORT)
        self._answers([each for n in range(length + 1) for each in product(symbols, repeat=n)])
        tried = f"Every sequence of up to {counted(length, 'symbol')} was tried too"
        return f"{tried}." if self._differences else f"{tried}, and no difference was found."

    def shortest(self) -> tuple[tuple[str, Value, Value], ...]:
        symbols, found = self._automaton.symbols, self._differences
        first = sorted(found, key=lambda each: (len(each), each))[:_DIFFERENCES]
        return tuple((sequence_text((symbols[s] for s in c), symbols), *found[c]) for c in first)


def _longer(automaton: Automaton, trace: StateTrace, length: int) -> list[Codes]:
    """Random sequences of this length, drawn so that each answer is about equally common.

    Plain random ones mostly end in a state with no way out, where any automaton agrees.
    """
    moves, random = np.array(automaton.moves), np.random.default_rng(0)
    usual = np.bincount(trace.last_symbols[1:], minlength=moves.shape[1]) + 1.0
    kinds = np.unique([*map(str, automaton.answers)], return_inverse=True)[1]
    # By symbols to go, state and answer: in proportion, the chance of ending with that answer.
    chances: list[Floats] = [np.eye(kinds.max() + 1)[kinds]]
    for _ in range(length):
        ahead = (chances[-1][moves] * usual[:, None]).sum(axis=1)
        chances.append(ahead / ahead.max(axis=0).clip(1e-300))
    goals = random.choice(np.flatnonzero(chances.pop()[0]), _LONGER)
    states, taken = np.zeros(_LONGER, int), []
    while chances:
        weights = (chances.pop()[moves[states], goals[:, None]] * usual).cumsum(axis=1)
        taken.append((weights < random.random((_LONGER, 1)) * weights[:, -1:]).sum(axis=1))
        states = moves[states, taken[-1]]
    return list(dict.fromkeys(map(tuple, np.transpose(taken).tolist())))


def _points(trace: StateTrace, automaton: Automaton) -> tuple[tuple[float, float, int], ...]:
    """The first of every state's are among them, so that a rare one is seen."""
    states, random = trace.walk(np.array(automaton.moves)), np.random.default_rng(0)
    firsts = np.unique(states, return_index=True)[1].tolist()
    some = [*dict.fromkeys(firsts + random.permutation(len(states)).tolist())][:_POINTS]
    centred = trace.states[some] - trace.states[some].mean(axis=0)
    axes = np.linalg.svd(np.c_[centred, np.zeros(len(some))], full_matrices=False)
    across, up = (axes.U * axes.S).T[:2].round(4).tolist()
    return tuple(zip(across, up, states[some].tolist(), strict=True))
