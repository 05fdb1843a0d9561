"""Ask a model which columns matter, why it answers a row as it does, and more.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from typing import TYPE_CHECKING

from trepan.lazy import on_first_use

if TYPE_CHECKING:
    from trepan.explain.notebook import (
        anchor_rule,
        group_rates,
        lime_weights,
        partial_dependence,
        permutation_importance,
        shapley_values,
        what_if,
    )

__all__ = [
    "anchor_rule",
    "group_rates",
    "lime_weights",
    "partial_dependence",
    "permutation_importance",
    "shapley_values",
    "what_if",
]
__getattr__ = on_first_use(__name__, dict.fromkeys(__all__, "notebook"))


def __dir__() -> list[str]:
    return list(__all__)
