"""The strong links of a network, and how much each column and unit matters."""

import numpy as np

from trepan.engine.arrays import Flags, Floats
from trepan.evaluation.shares import Share
from trepan.network.units.forward_pass import ForwardPass
from trepan.network.units.results import Layout, Link, UnitFacts
from trepan.progress import Progress, unwatched

_LINKS_IN, _LINKS_OUT, _LEADING = 4, 2, 40


def importances(forward: ForwardPass) -> list[Floats]:
    """Return each column's and unit's importance. A unit shares its own among its links."""
    shares = [_normalised(forward.sums[-1][: forward.real].astype(np.float64).std(axis=0))]
    for spreads in reversed(forward.spreads):
        totals = spreads.sum(axis=0)
        shares.append(_normalised(spreads @ (shares[-1] / np.where(totals > 0, totals, 1))))
    return shares[::-1]


def layout_of(forward: ForwardPass, progress: Progress = unwatched) -> Layout:
    """Return the columns, units and strongest links that a diagram shows."""
    progress("Weighing the units", None)
    shares = importances(forward)
    layers, links = [], []
    for layer, on in enumerate(forward.held_back.on):
        progress("Finding the strong links", layer / len(forward.sums))
        units = [forward.unit(layer, index) for index in range(on.shape[1])]
        facts = (
            UnitFacts(unit, float(share), Share.of(flags), forward.stands_for(unit))
            for unit, share, flags in zip(units, shares[layer + 1], on.T, strict=True)
        )
        layers.append(tuple(facts))
        links += _links(forward, layer, shares[layer], shares[layer + 1])
    return Layout(
        tuple(zip(forward.network.columns, shares[0].tolist(), strict=True)),
        tuple(layers),
        tuple(sorted(links, key=lambda link: -link.strength)),
    )


def _links(forward: ForwardPass, layer: int, of_sources: Floats, of_targets: Floats) -> list[Link]:
    spreads, network = forward.spreads[layer], forward.network
    strong = np.zeros(spreads.shape, np.bool_)
    _mark_strongest(spreads, strong)
    # A diagram of a wide network shows only its leading units, which need links among themselves.
    for count in (_LEADING // 4, _LEADING // 2, _LEADING):
        leading = np.ix_(np.argsort(-of_sources)[:count], np.argsort(-of_targets)[:count])
        among = strong[leading]
        _mark_strongest(spreads[leading], among)
        strong[leading] = among
    links, most = [], spreads.max()
    for source, target in np.argwhere(strong & (spreads > 0)).tolist():
        origin = forward.unit(layer - 1, source) if layer else network.columns[source]
        if layer:
            weight = network.later[layer - 1].weights[source, target]
        else:
            weight = span.slope[target] if (span := network.inputs[source].span) else 0
        strength = float(spreads[source, target] / most)
        links.append(Link(origin, forward.unit(layer, target), strength, int(np.sign(weight))))
    return links


def _mark_strongest(spreads: Floats, strong: Flags) -> None:
    for axis, count in enumerate((_LINKS_IN, _LINKS_OUT)):
        count = min(count, spreads.shape[axis])
        top = np.argpartition(-spreads, count - 1, axis=axis).take(range(count), axis=axis)
        np.put_along_axis(strong, top, True, axis=axis)


def _normalised(sizes: Floats) -> Floats:
    return sizes / (sizes.sum() or 1)
