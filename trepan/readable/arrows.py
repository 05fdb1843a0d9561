"""The arrows of a Bayesian network: the search for the best ones, and the paths that they make.

pyAgrum's own learner is not used. It reads rows only from a file, which it cannot open on Windows
under a user whose name has an accent, and it cannot be cancelled.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import TypeVar

import numpy as np
from scipy.special import xlogy

from trepan.engine.arrays import Floats, Indices
from trepan.progress import Progress

Node = TypeVar("Node")
Arrows = frozenset[tuple[int, int]]

_PATIENCE, _TABU = 60, 20


def counts_of(states: Sequence[Indices], sizes: Sequence[int], family: Sequence[int]) -> Floats:
    """Return the number of rows in each combination of some nodes' states, with an axis a node."""
    shape = [sizes[at] for at in family]
    cells = np.ravel_multi_index([states[at] for at in family], shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(np.float64)


def paths(arrows: Collection[tuple[Node, Node]], start: Node, end: Node) -> Iterator[list[Node]]:
    """Yield each way along the arrows from `start` to `end`, the shortest first."""
    leading = reached([(head, tail) for tail, head in arrows], end)
    ways = deque([[start]])
    while ways:
        if (way := ways.popleft())[-1] == end:
            yield way
        else:
            ways += ([*way, head] for tail, head in arrows if tail == way[-1] and head in leading)


def reached(arrows: Collection[tuple[Node, Node]], start: Node) -> set[Node]:
    """Return `start`, and every node to which the arrows lead from it."""
    found = {start}
    while more := {head for tail, head in arrows if tail in found} - found:
        found |= more
    return found


def best_arrows(
    states: Sequence[Indices],
    sizes: Sequence[int],
    required: Arrows,
    forbidden: Arrows,
    most_parents: int,
    progress: Progress,
) -> Arrows:
    """Return the arrows with the best Bayesian information criterion that a tabu search finds.

    Each step adds, removes or turns the arrow that gains most or loses least, but none that was
    changed lately. Plain climbing stops early, and often misses two causes of one effect.
    """
    price = math.log(len(states[0])) / 2

    @cache
    def score(node: int, parents: frozenset[int]) -> float:
        figures = math.prod(sizes[at] for at in parents) * (sizes[node] - 1)
        if figures > len(states[0]):
            return -2 * price * figures - len(states[0]) * math.log(sizes[node])
        counts = counts_of(states, sizes, [*parents, node])
        totals = counts.sum(axis=-1)
        return float(xlogy(counts, counts).sum() - xlogy(totals, totals).sum()) - price * figures

    best = arrows = required
    lead, idle, recent = 0.0, 0, deque[Arrows](maxlen=_TABU)
    while idle < _PATIENCE:
        progress("Learning the arrows", idle / _PATIENCE)
        moves = _moves(arrows, sizes, required, forbidden, most_parents, score)
        allowed = (m for m in moves if m[1] not in recent or lead + m[0] > 1e-6)
        # Rounded, so that the last digits of a sum do not choose between equals.
        if not (move := max(allowed, key=lambda move: round(move[0], 6), default=None)):
            break
        arrows, lead, idle = arrows ^ move[1], lead + move[0], idle + 1
        recent.append(move[1])
        if lead > 1e-6:
            best, lead, idle = arrows, 0.0, 0
    return best


def _moves(
    arrows: Arrows,
    sizes: Sequence[int],
    required: Arrows,
    forbidden: Arrows,
    most_parents: int,
    score: Callable[[int, frozenset[int]], float],
) -> Iterator[tuple[float, Arrows]]:
    """Each change that makes no cycle: its gain, and the arrows that it adds or removes."""
    nodes = range(len(sizes))
    parents = [frozenset(tail for tail, head in arrows if head == at) for at in nodes]
    below = [reached(arrows, at) for at in nodes]

    def gain(tail: int, head: int) -> float:
        return score(head, parents[head] ^ {tail}) - score(head, parents[head])

    def may_add(tail: int, head: int) -> bool:
        is_free = (tail, head) not in forbidden and min(sizes[tail], sizes[head]) > 1
        return is_free and len(parents[head]) < most_parents

    for tail, head in permutations(nodes, 2):
        if (tail, head) not in arrows:
            if may_add(tail, head) and tail not in below[head]:
                yield gain(tail, head), frozenset({(tail, head)})
        elif (tail, head) not in required:
            yield gain(tail, head), frozenset({(tail, head)})
            if may_add(head, tail) and not (parents[head] - {tail}) & below[tail]:
                both = frozenset({(tail, head), (head, tail)})
                yield gain(tail, head) + gain(head, tail), both
