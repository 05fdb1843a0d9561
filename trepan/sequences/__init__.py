"""Learners of sequences, explained: automata from recurrent networks, and rules from pairs.

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from typing import TYPE_CHECKING

from trepan.lazy import on_first_use

if TYPE_CHECKING:
    from trepan.sequences.automaton import Automaton
    from trepan.sequences.extraction import extract_automaton
    from trepan.sequences.pairs import PairRules
    from trepan.sequences.recurrent import RecurrentNetwork
    from trepan.sequences.user_network import open_network

__all__ = ["Automaton", "PairRules", "RecurrentNetwork", "extract_automaton", "open_network"]

_HOMES = {
    "Automaton": "automaton",
    "PairRules": "pairs",
    "RecurrentNetwork": "recurrent",
    "extract_automaton": "extraction",
    "open_network": "user_network",
}
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return list(__all__)
