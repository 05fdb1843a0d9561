"""A network whose outputs are one class's lead over each of its rivals.

The class wins where every lead is above 0, so that is all that a proof has to show.
"""

from dataclasses import replace

import numpy as np

from trepan.errors import TrepanError
from trepan.models.weights import Layer
from trepan.network.network import Activation, Floats, Input, Network
from trepan.tree.conditions import Value, value_text
from trepan.wording import quoted


def place_of(label: Value, network: Network) -> int:
    if label not in network.classes:
        raise TrepanError(
            f'The model has no class "{value_text(label)}". Choose among {quoted(network.classes)}.'
        )
    return network.classes.index(label)


def leads_of(network: Network, label: Value) -> Network:
    own, decision = place_of(label, network), network.decision
    weights = np.delete(decision.weights[:, [own]] - decision.weights, own, axis=1)
    biases = np.delete(decision.biases[own] - decision.biases, own)
    as_they_are = Layer(np.eye(len(biases)), np.zeros(len(biases)))
    if not network.later:
        inputs = tuple(_times(each, weights) for each in network.inputs)
        first = network.biases @ weights + biases
        return replace(network, inputs=inputs, biases=first, decision=as_they_are)
    *hidden, last = network.later
    folded = Layer(last.weights @ weights, last.biases @ weights + biases)
    return replace(network, later=(*hidden, folded), decision=as_they_are)


def tolerance_of(network: Network) -> float:
    """A lead this small may be rounding alone, and proves nothing."""
    decision = network.decision
    size = sizes_of(network)[-1] @ np.abs(decision.weights) + np.abs(decision.biases)
    # However small the scores are, the model goes by probabilities, which round on a scale of 1.
    return 2 * network.rounding * max(float(size.max()), 1)


def sizes_of(network: Network) -> list[Floats]:
    """For each layer and unit, the size of which its sum's rounding is a share."""
    sizes = [np.abs(network.biases) + sum(map(_largest_effect, network.inputs))]
    for layer in network.later:
        # No activation magnifies an error, and the S-shaped ones make their own on a scale of 1.
        size = sizes[-1] + (network.activation in (Activation.TANH, Activation.LOGISTIC))
        sizes.append(size @ np.abs(layer.weights) + np.abs(layer.biases))
    return sizes


def _largest_effect(each: Input) -> Floats:
    largest: Floats = np.abs(each.effects).max(axis=0, initial=0)
    if not (span := each.span):
        return largest
    farthest = max(abs(span.low), abs(span.high))
    return np.maximum(largest, np.abs(span.offset) + farthest * np.abs(span.slope))


def _times(each: Input, weights: Floats) -> Input:
    span = each.span and replace(
        each.span, offset=each.span.offset @ weights, slope=each.span.slope @ weights
    )
    return replace(each, effects=each.effects @ weights, span=span)
