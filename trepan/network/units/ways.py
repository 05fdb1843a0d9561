"""The least counts, over clusters of equal weights, with which a sum passes a threshold."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

Way = tuple[tuple[int, int], ...]
"""Clusters by position, each with how many of its members must hold."""


def least_ways(clusters: Sequence[tuple[int, int]], to_exceed: int) -> Iterator[Way]:
    """`clusters` are positive weights, the largest first, each with its number of members.

    A way ends with the member that takes it past the threshold. That is its lightest, so none can
    be spared. No branch is entered unless the weights left can finish it, so every step leads to
    a way.
    """
    if to_exceed < 0:
        yield ()
        return
    left = [*accumulate((weight * size for weight, size in reversed(clusters)), initial=0)][::-1]
    path: list[tuple[int, int]] = []
    waiting = [(0, 0, to_exceed, 0)] if left[0] > to_exceed else []
    while waiting:
        at, taken, short, depth = waiting.pop()
        del path[depth:]
        if taken:
            path.append((at - 1, taken))
        if short < 0:
            yield tuple(path)
            continue
        weight, size = clusters[at]
        fewest, most = max((short - left[at + 1]) // weight + 1, 0), min(short // weight + 1, size)
        for count in range(fewest, most + 1):
            waiting.append((at + 1, count, short - count * weight, len(path)))
