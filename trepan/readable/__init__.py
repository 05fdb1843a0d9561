"""Classifiers that can be read as they are, and segments, as scikit-learn estimators.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from typing import TYPE_CHECKING

from trepan.lazy import on_first_use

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
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return list(__all__)
