"""Rules that are read, and proved, from a network's weights.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from typing import TYPE_CHECKING

from trepan.lazy import on_first_use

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
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return list(__all__)
