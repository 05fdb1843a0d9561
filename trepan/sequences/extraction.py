"""Extracts an automaton from a recurrent network, by cutting its states into cells."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.sequences.automaton import Automaton, minimised
from trepan.sequences.recurrent import NO_ANSWER, RecurrentNetwork, SequenceModel
from trepan.sequences.symbols import Codes, coded, sequences_in, symbols_of
from trepan.wording import counted

_MOST_PREFIXES, _MOST_CELLS, _MOST_Q, _SMALL = 20_000, 600, 10, 2
_MOST_PRUNED, _MOST_STAND_INS, _CLOSE = 100, 10, 0.02
_CLUSTERS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 26, 32, 48, 64, 96, 128, 192)


class StateTrace:
    """A network's state and answer after each start of some sequences, the shortest first."""

    def __init__(self, network: SequenceModel, codes: Sequence[Codes], progress: Progress) -> None:
        """Run the sequences through a network, or a random share of very many."""
        starts, taken = {(): None}, list[Codes]()
        for at in np.random.default_rng(0).permutation(len(codes)):
            if len(starts) < _MOST_PREFIXES:
                starts |= dict.fromkeys(codes[at][: n + 1] for n in range(len(codes[at])))
                taken.append(codes[at])
        self.prefixes: list[Codes] = sorted(starts, key=len)
        places = {prefix: at for at, prefix in enumerate(self.prefixes)}
        self.parents = np.array([places[each[:-1]] for each in self.prefixes])
        self.last_symbols = np.array([each[-1] if each else 0 for each in self.prefixes])
        self._lengths = np.bincount([*map(len, self.prefixes)]).cumsum()
        self.states, self.answers = network.respond(self.prefixes, progress)
        ends = np.array([places[each] for each in taken])
        self.ends = ends[self.answers[ends] != NO_ANSWER]
        """The position of each whole sequence that has an answer."""

    def walk(self, moves: Indices) -> Indices:
        """Return an automaton's state after each of the prefixes."""
        states = np.zeros(len(self.prefixes), np.intp)
        for some in starmap(slice, pairwise(self._lengths)):
            states[some] = moves[states[self.parents[some]], self.last_symbols[some]]
        return states


def extract_automaton(
    network: SequenceModel,
    sequences: Any,
    *,
    max_states: int | None = None,
    progress: Progress = unwatched,
) -> Automaton:
    """Return a minimal automaton that gives a network's answers on these sequences.

    Each unit's range is cut into q equal parts, from q = 2 up, and a cell is a state. Where that
    makes too many cells, or a larger automaton, the states are clustered. `method` says which.

    Args:
        network: A fitted `RecurrentNetwork`, or what `open_network` returns.
        sequences: Usually those that it was trained on.
        max_states: Take the closest automaton that is no larger.
    """
    if isinstance(network, RecurrentNetwork):
        check_is_fitted(network)
    elif not hasattr(network, "respond"):
        raise TrepanError("Give a RecurrentNetwork, or your own network through open_network.")
    events = sequences_in(sequences)
    symbols_of(events)
    trace = StateTrace(network, coded(events, network.symbols_), progress)
    return extracted(network, trace, max_states, progress)


class _Draft(NamedTuple):
    """An automaton on its way. Drafts sort by how many sequences they have wrong, and by size."""

    wrong: int
    size: int
    moves: Indices
    answers: Indices

    @staticmethod
    def of(moves: Indices, answers: Indices, trace: StateTrace) -> "_Draft":
        moves, answers = minimised(moves, answers)
        wrong = (answers[trace.walk(moves)] != trace.answers)[trace.ends].sum()
        return _Draft(int(wrong), len(answers), moves, answers)


def extracted(
    network: SequenceModel, trace: StateTrace, max_states: int | None, progress: Progress
) -> Automaton:
    """Return the automaton that differs least from a trace, and of those the smallest."""
    most = math.inf if max_states is None else whole_number("max_states", max_states, 1)
    usual = np.bincount(trace.answers[trace.ends]).argmax(0, keepdims=True)
    best = _Draft.of(np.zeros((1, len(network.symbols_)), np.intp), usual, trace)
    method, drafts = "It always gives the network's commonest answer.", [best]
    with threadpool_limits(1):
        for cuts in (_quantised(trace.states), _clustered(trace.states)):
            for cells, how in cuts if best.wrong or best.size > _SMALL else ():
                progress("Extracting the automaton", None)
                found = _pruned(_draft_of(network, trace, cells, progress), trace, progress)
                drafts.append(found)
                if found.size <= most and found[:2] < best[:2]:
                    best, method = found, how
                if not found.wrong:
                    break
    fit = f"differs from the network on {best.wrong:,} of" if best.wrong else "agrees on all"
    method += f" The automaton {fit} {len(trace.ends):,} sequences that it was extracted from."
    # Noisy labels leave a network with quirks, which take many states and matter little.
    close = (each for each in drafts if each.wrong <= best.wrong + _CLOSE * len(trace.ends))
    if 1 < (small := min(close, key=lambda each: (each.size, each.wrong))).size <= best.size / 2:
        method += f" One of at most {small.size} states would differ on {small.wrong:,}."
    moves, answers = tuple(map(tuple, best.moves.tolist())), network.classes_[best.answers]
    return Automaton(network.symbols_, moves, tuple(answers.tolist()), method)


def _pruned(draft: _Draft, trace: StateTrace, progress: Progress) -> _Draft:
    """Give up each rarely visited state for a commoner one, where the answers get no worse.

    A cell that straddles two true states leaves such splinters, which minimising has to keep.
    """
    if draft.size > _MOST_PRUNED:
        return draft
    moves, answers = draft.moves, draft.answers

    def errors(states: Indices) -> Indices:
        wrong = answers[states] != trace.answers
        return np.array([wrong.sum(), wrong[trace.ends].sum()])

    states = trace.walk(moves)
    falling = np.argsort(-np.bincount(states, minlength=draft.size), kind="stable")
    least = errors(states)
    for rank, state in reversed(list(enumerate(falling))):
        progress("Extracting the automaton", None)
        alike = [other for other in falling[:rank] if answers[other] == answers[state]]
        for other in alike[:_MOST_STAND_INS] if state else ():
            tried = np.where(moves == state, other, moves)
            if ((found := errors(trace.walk(tried))) <= least).all():
                moves, least = tried, found
                break
    return _Draft.of(moves, answers, trace)


def _quantised(states: Floats) -> Iterator[tuple[Indices, str]]:
    low = np.minimum(states.min(axis=0), -1 if states.min() < 0 else 0)
    shares = (states - low) / (np.maximum(states.max(axis=0), 1) - low)
    for q in range(2, _MOST_Q + 1):
        cells = np.unique((shares * q).astype(int).clip(0, q - 1), axis=0, return_inverse=True)[1]
        if cells.max() >= _MOST_CELLS:
            return
        yield cells, f"Each of {counted(states.shape[1], 'unit')} was cut into {q} parts."


def _clustered(states: Floats) -> Iterator[tuple[Indices, str]]:
    distinct = np.unique(states.round(4), axis=0)
    some = np.random.default_rng(0).permutation(distinct)[:3_000]
    why = f"Cutting {counted(states.shape[1], 'unit')} into parts gives too many states"
    for count in sorted({min(count, len(some)) for count in _CLUSTERS}):
        cells = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(some).predict(states)
        yield cells, f"{why}, so the states were clustered into {count} groups."


def _draft_of(
    network: SequenceModel, trace: StateTrace, cells: Indices, progress: Progress
) -> _Draft:
    """The automaton in which each cell moves as most of its states do."""
    _, first, cells = np.unique(np.c_[cells, trace.answers], True, True, axis=0)
    order = np.argsort(first)
    first, cells = first[order], np.argsort(order)[cells]
    count, width = len(first), len(network.symbols_)
    taken = (cells[trace.parents] * width + trace.last_symbols)[1:]
    seen, votes = np.unique(np.c_[taken, cells[1:]], axis=0, return_counts=True)
    moves = np.full(count * width, -1)
    for move, following in seen[np.argsort(votes, kind="stable")].tolist():
        moves[move] = following
    # The network is asked about a move that no sequence took, and the nearest state stands in.
    if len(untaken := np.flatnonzero(moves < 0)):
        asked = [(*trace.prefixes[first[move // width]], move % width) for move in untaken.tolist()]
        reached = network.respond(asked, progress)[0]
        moves[untaken] = cells[1:][pairwise_distances_argmin(reached, trace.states[1:])]
    answers, found = trace.answers[first], []
    # Where the network says nothing at the start, any answer that saves a state will do.
    for start in range(len(network.classes_)) if answers[0] == NO_ANSWER else answers[:1].tolist():
        answers[0] = start
        found.append(_Draft.of(moves.reshape(count, width), answers, trace))
    return min(found, key=lambda each: each[:2])
