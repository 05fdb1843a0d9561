"""Ask a classifier which columns matter, why it answers a row as it does, and more.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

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


def __getattr__(name: str) -> object:
    # Imported on first use, so that the window can read results before pandas has loaded.
    if name not in __all__:
        raise AttributeError(f"module 'trepan.explain' has no attribute {name!r}")
    return getattr(import_module("trepan.explain.notebook"), name)


def __dir__() -> list[str]:
    return list(__all__)
