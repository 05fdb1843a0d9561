"""Grow a small decision tree that answers as a trained classifier does.

The names in `__all__`, here and in `trepan.explain`, are the whole public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan.errors import TrepanError
    from trepan.estimator import Trepan
    from trepan.export.loading import load_tree
    from trepan.models.opening import open_model
    from trepan.tables.reading import read_table

__version__ = "0.1.0"
__all__ = ["Trepan", "TrepanError", "load_tree", "open_model", "read_table"]

# Imported on first use: pandas and scikit-learn take several times as long to load as the window.
_HOMES = {
    "Trepan": "trepan.estimator",
    "TrepanError": "trepan.errors",
    "load_tree": "trepan.export.loading",
    "open_model": "trepan.models.opening",
    "read_table": "trepan.tables.reading",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trepan' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
