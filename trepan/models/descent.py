"""Gradient descent for the networks whose losses scikit-learn does not have."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from trepan.engine.arrays import Floats, Indices


def log_probabilities(logits: Floats) -> Floats:
    """Return each class's. As in scikit-learn, a single logit is the second of two classes'."""
    both = np.hstack([np.zeros_like(logits), logits]) if logits.shape[1] == 1 else logits
    logs: Floats = log_softmax(both, axis=1)
    return logs


def cross_entropy(logits: Floats, wanted: Indices) -> tuple[float, Floats]:
    """Return the mean cross-entropy, and its gradient by each logit."""
    logs, rows = log_probabilities(logits), np.arange(len(wanted))
    gradient = np.exp(logs)
    gradient[rows, wanted] -= 1
    return -float(logs[rows, wanted].mean()), gradient[:, -logits.shape[1] :] / len(wanted)


class Adam:
    """Kingma and Ba's optimiser, with their constants. It changes `parameters` in place."""

    def __init__(self, parameters: Sequence[Floats]) -> None:
        self._parameters, self._steps = parameters, 0
        self._moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]

    def step(self, gradients: Sequence[Floats], rate: float) -> None:
        """Move each parameter against its gradient."""
        self._steps += 1
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for parameter, gradient, (mean, square) in zip(
            self._parameters, gradients, self._moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)
