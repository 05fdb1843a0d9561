"""Readable classifiers, a fairer network and segments, as scikit-learn estimators.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from typing import TYPE_CHECKING

from trepan.lazy import on_first_use

if TYPE_CHECKING:
    from trepan.readable.bayesian_network import BayesianNetwork
    from trepan.readable.competitive import CompetitiveLearning
    from trepan.readable.direct_tree import DirectTree
    from trepan.readable.fair import FairNetwork
    from trepan.readable.naive_bayes import MixedNaiveBayes
    from trepan.readable.perceptron import SparsePerceptron

__all__ = [
    "BayesianNetwork",
    "CompetitiveLearning",
    "DirectTree",
    "FairNetwork",
    "MixedNaiveBayes",
    "SparsePerceptron",
]

_HOMES = {
    "BayesianNetwork": "bayesian_network",
    "CompetitiveLearning": "competitive",
    "DirectTree": "direct_tree",
    "FairNetwork": "fair",
    "MixedNaiveBayes": "naive_bayes",
    "SparsePerceptron": "perceptron",
}
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return list(__all__)
