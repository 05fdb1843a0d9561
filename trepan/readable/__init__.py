"""Classifiers that can be read as they are, and segments, as scikit-learn estimators.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan.readable.competitive import CompetitiveLearning
    from trepan.readable.direct_tree import DirectTree
    from trepan.readable.naive_bayes import MixedNaiveBayes
    from trepan.readable.perceptron import SparsePerceptron

__all__ = ["CompetitiveLearning", "DirectTree", "MixedNaiveBayes", "SparsePerceptron"]

_HOMES = {
    "CompetitiveLearning": "competitive",
    "DirectTree": "direct_tree",
    "MixedNaiveBayes": "naive_bayes",
    "SparsePerceptron": "perceptron",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the window can read results before pandas has loaded.
    if name not in __all__:
        raise AttributeError(f"module 'trepan.readable' has no attribute {name!r}")
    return getattr(import_module(f"trepan.readable.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
