"""Rules that are read, and proved, from a network's weights.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan.network.notebook import prove_leaves, search_rules
    from trepan.network.units.threshold import m_of_n_rules, unit_rules

__all__ = ["m_of_n_rules", "prove_leaves", "search_rules", "unit_rules"]

_HOMES = {
    "m_of_n_rules": "units.threshold",
    "prove_leaves": "notebook",
    "search_rules": "notebook",
    "unit_rules": "units.threshold",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the window can read results before pandas has loaded.
    if name not in __all__:
        raise AttributeError(f"module 'trepan.network' has no attribute {name!r}")
    return getattr(import_module(f"trepan.network.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
