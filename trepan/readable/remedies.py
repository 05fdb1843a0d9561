"""The losses of fair training, each with its gradient, and the training that lowers them.

Uniformity follows Rogozhnikov and others (2015), and the adversary Louppe, Kagan and Cranmer
(2017). A row's scores are its probabilities of every class, or of the second of two.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from trepan.engine.arrays import Floats, Indices
from trepan.models.descent import Adam, cross_entropy, log_probabilities
from trepan.models.weights import Layer

Penalty = Callable[[Floats, Indices], tuple[float, Floats]]
"""From some rows' scores and groups: a loss, and its gradient by each score."""

STEPS = 2_500
_BATCH, _RATE = 256, 0.01
# So that a strength of 1 does about as much with either remedy.
_UNIFORMITY_SCALE, _ADVERSARY_SCALE = 7.2, 9.0
_LEAST_SPREAD = 0.02
_KNOTS, _STEEPNESS = np.linspace(0.2, 0.8, 4), 3.0
# Without the decay, the two networks circle round each other and never settle.
_ADVERSARY_RATE, _ADVERSARY_DECAY = 0.02, 1.0


class Perceptron:
    """Dense layers with ReLU between them, which give logits."""

    def __init__(self, widths: Sequence[int], random: np.random.Generator) -> None:
        self.layers = [
            Layer(random.normal(0, (2 / (a + b)) ** 0.5, (a, b)), np.zeros(b))
            for a, b in pairwise(widths)
        ]
        self.parameters = [array for each in self.layers for array in (each.weights, each.biases)]

    def forward(self, inputs: Floats) -> list[Floats]:
        """Return what each layer takes, and last the logits."""
        values = [inputs]
        for layer in self.layers:
            sums = values[-1] @ layer.weights + layer.biases
            values.append(sums if layer is self.layers[-1] else np.maximum(sums, 0))
        return values

    def backward(self, values: Sequence[Floats], gradient: Floats) -> list[Floats]:
        """From a gradient by the logits, return that by each of `parameters`."""
        found: list[Floats] = []
        for at in reversed(range(len(self.layers))):
            found[:0] = values[at].T @ gradient, gradient.sum(axis=0)
            if at:
                gradient = gradient @ self.layers[at].weights.T * (values[at] > 0)
        return found


def uniformity(scores: Floats, groups: Indices) -> tuple[float, Floats]:
    """The `Penalty` that is the groups' mean of ∫ (F_group − F_all)², over ∫ F_all (1 − F_all).

    The first is the Cramér–von Mises distance between distribution functions, taken along the
    score, since along the ranks it has no gradient. The second is the scores' spread. Without it,
    a strong remedy would merely squeeze all scores together.
    """
    loss, gradient = 0.0, np.empty_like(scores)
    members = groups[:, None] == np.unique(groups)
    everyone = np.arange(1, len(groups) + 1) / len(groups)
    spreads = everyone * (1 - everyone)
    for at, column in enumerate(scores.T):
        order = np.argsort(column)
        below = members[order].cumsum(axis=0) / members.sum(axis=0)
        gaps, steps = np.square(below - everyone[:, None]).mean(axis=1), np.diff(column[order])
        spread = spreads[:-1] @ steps + _LEAST_SPREAD
        loss += (share := float(gaps[:-1] @ steps / spread))
        gradient[order, at] = -np.diff(gaps - share * spreads, prepend=0) / spread
    return _UNIFORMITY_SCALE * loss, _UNIFORMITY_SCALE * gradient


class Adversary:
    """A small network that guesses the group from the scores. Its success is a `Penalty`.

    Its hidden units are soft steps at fixed scores. Units that learn can die, and an adversary
    that has stopped guessing leaves the network as unfair as it was.
    """

    def __init__(self, score_count: int, group_count: int, random: np.random.Generator) -> None:
        self._output = Perceptron((score_count * len(_KNOTS), group_count), random)
        self._adam = Adam(self._output.parameters)

    def success(self, scores: Floats, groups: Indices) -> tuple[float, Floats]:
        """Return the negated cross-entropy of its guesses, and the gradient by each score."""
        hidden, logits = self._output.forward(_soft_steps(scores))
        loss, by_logit = cross_entropy(logits, groups)
        by_step = by_logit @ self._output.layers[0].weights.T * (1 - hidden**2) * _STEEPNESS
        by_score = by_step.reshape(*scores.shape, -1).sum(axis=2)
        return -_ADVERSARY_SCALE * loss, -_ADVERSARY_SCALE * by_score

    def __call__(self, scores: Floats, groups: Indices) -> tuple[float, Floats]:
        """Learn from these rows, and return its `success` on them."""
        found, values = self.success(scores, groups), self._output.forward(_soft_steps(scores))
        gradients = self._output.backward(values, cross_entropy(values[-1], groups)[1])
        gradients[0] += _ADVERSARY_DECAY * self._output.layers[0].weights
        self._adam.step(gradients, _ADVERSARY_RATE)
        return found


def _soft_steps(scores: Floats) -> Floats:
    steps: Floats = np.tanh(_STEEPNESS * (scores[:, :, None] - _KNOTS))
    return steps.reshape(len(scores), -1)


def penalised(logits: Floats, groups: Indices, penalty: Penalty) -> tuple[float, Floats]:
    """Return a penalty on the scores that these logits give, and its gradient by each logit."""
    scores = np.exp(log_probabilities(logits))[:, -logits.shape[1] :]
    loss, by_score = penalty(scores, groups)
    return loss, scores * (by_score - (by_score * scores).sum(axis=1, keepdims=True))


def train(
    network: Perceptron,
    inputs: Floats,
    labels: Indices,
    remedies: Sequence[tuple[Sequence[Indices], Penalty]],
    strength: float,
    decay: float,
    random: np.random.Generator,
    report: Callable[[float], None],
) -> list[float]:
    """Train `network` in place, and return the classification loss of each fiftieth of the way.

    A remedy is the rows of each group of one column, with its penalty. That sees equally many rows
    of each group, so a small one counts as much as a large one. `decay` is the L2 penalty.
    """
    adam, losses = Adam(network.parameters), []
    for step in range(STEPS):
        report(step / STEPS)
        batch = random.integers(len(labels), size=_BATCH)
        values = network.forward(inputs[batch])
        loss, by_logit = cross_entropy(values[-1], labels[batch])
        gradients = network.backward(values, by_logit)
        for members, penalty in remedies if strength else ():
            each = max(2 * _BATCH // len(members), 32)
            drawn = np.concatenate(
                [rows[random.integers(len(rows), size=each)] for rows in members]
            )
            values = network.forward(inputs[drawn])
            by_logit = penalised(values[-1], np.arange(len(drawn)) // each, penalty)[1]
            # A remedy sets in slowly, or the network would never learn to classify.
            more = network.backward(values, strength * min(1, 5 * step / STEPS) * by_logit)
            gradients = [*map(np.add, gradients, more)]
        for gradient, layer in zip(gradients[::2], network.layers, strict=True):
            gradient += decay * layer.weights
        # Ever smaller steps let the network and an adversary come to rest.
        adam.step(gradients, _RATE * (1 - step / STEPS))
        losses.append(loss)
    means: list[float] = np.reshape(losses, (50, -1)).mean(axis=1).tolist()
    return means
