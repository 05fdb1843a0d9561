"""Gradient descent for the networks whose losses scikit-learn does not have."""

from collections.abc import Sequence

import numpy as np

from trepan.engine.arrays import Floats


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
