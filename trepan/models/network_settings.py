"""What the user may set when training a network."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from trepan.errors import TrepanError

MAX_LAYERS = 8
MAX_UNITS = 2_000
MAX_EPOCHS = 10_000
MAX_REGULARISATION = 1_000


@dataclass(frozen=True)
class NetworkSettings:
    """The layers and the training of a network. Refuses values out of range."""

    hidden_layers: tuple[int, ...] = (32, 16)
    """The number of units in each hidden layer."""
    epochs: int = 60
    learning_rate: float = 0.003
    regularisation: float | None = None
    """The strength of the L2 penalty on the weights. With None, validation chooses it, and the
    weights of the last epochs are averaged."""
    as_number: bool = False
    """Whether a label of few whole numbers, such as days, is a number too, and not classes."""

    def __post_init__(self) -> None:
        layers = self.hidden_layers
        if not (
            isinstance(layers, tuple | list)
            and 1 <= len(layers) <= MAX_LAYERS
            and all(_is_count(units, MAX_UNITS) for units in layers)
        ):
            raise TrepanError(
                f"The hidden layers must be 1 to {MAX_LAYERS} whole numbers, each from 1 to "
                f"{MAX_UNITS:,}, such as (32, 16), not {layers!r}."
            )
        object.__setattr__(self, "hidden_layers", tuple(layers))
        if not _is_count(self.epochs, MAX_EPOCHS):
            raise TrepanError(
                f"The epochs must be a whole number from 1 to {MAX_EPOCHS:,}, not {self.epochs!r}."
            )
        if not (_is_finite(self.learning_rate) and 0 < self.learning_rate <= 1):
            raise TrepanError(
                f"The learning rate must be above 0 and at most 1, not {self.learning_rate!r}."
            )
        penalty = self.regularisation
        if not (penalty is None or (_is_finite(penalty) and 0 <= penalty <= MAX_REGULARISATION)):
            raise TrepanError(
                f"The regularisation must be from 0 to {MAX_REGULARISATION:,}, not {penalty!r}."
            )


def _is_count(value: object, most: int) -> bool:
    return isinstance(value, Integral) and 1 <= int(value) <= most


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
