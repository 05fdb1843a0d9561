"""A finite automaton with an answer in each state, and its exports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepan.errors import TrepanError
from trepan.sequences.symbols import coded, sequences_in
from trepan.tree.conditions import Value, value_text
from trepan.tree.routing import class_array
from trepan.wording import counted, dot_text

_FUNCTION = '''"""An automaton of {states}, extracted from a recurrent network by Trepan."""

# For each state, the state that each symbol leads to. It starts in state 0.
MOVES = [
{moves}
]
ANSWERS = {answers!r}


def predict(sequence):
    """Return the answer for a string of one-character symbols, or for a list of events."""
    state = 0
    for symbol in sequence:
        if str(symbol) not in MOVES[state]:
            raise ValueError(f"The automaton has never seen {{symbol!r}}.")
        state = MOVES[state][str(symbol)]
    return ANSWERS[state]
'''


@dataclass(frozen=True, repr=False)
class Automaton:
    """It starts in state 0, moves at each symbol, and gives the answer of the state it ends in."""

    symbols: tuple[str, ...]
    moves: tuple[tuple[int, ...], ...]
    """The next state, by state and by the symbol's position."""
    answers: tuple[Value, ...]
    """By state."""
    method: str = ""
    """A sentence on how it was extracted."""

    def __post_init__(self) -> None:
        states = range(len(self.answers))
        is_whole = all(len(row) == len(self.symbols) for row in self.moves) and self.symbols
        is_closed = all(state in states for row in self.moves for state in row)
        if not (is_whole and is_closed and 0 < len(self.moves) == len(states)):
            raise TrepanError("An automaton needs a move to one of its states for each symbol.")

    @property
    def n_states(self) -> int:
        """How many states it has, with any from which there is no way out."""
        return len(self.answers)

    def __repr__(self) -> str:
        return f"<Automaton of {counted(self.n_states, 'state')}. {self.method}>"

    def path(self, sequence: Iterable[Any]) -> list[int]:
        """Return the start, and the state after each symbol of one sequence."""
        states = [0]
        for symbol in coded(sequences_in([sequence], limited=False), self.symbols)[0]:
            states.append(self.moves[states[-1]][symbol])
        return states

    def ends(self, codes: Iterable[Sequence[int]]) -> list[int]:
        """Return the state in which each sequence of symbols' positions ends."""
        found = []
        for sequence in codes:
            state = 0
            for symbol in sequence:
                state = self.moves[state][symbol]
            found.append(state)
        return found

    def predict(self, sequences: Any) -> NDArray[Any]:
        """Return the answer for each sequence: a string of symbols, or a list of events."""
        codes = coded(sequences_in(sequences, limited=False), self.symbols)
        return class_array(self.answers)[self.ends(codes)]

    def arrows(self) -> dict[tuple[int, int], list[str]]:
        """Return the symbols that lead from one state to another, where any do."""
        found: dict[tuple[int, int], list[str]] = {}
        for state, row in enumerate(self.moves):
            for symbol, following in zip(self.symbols, row, strict=True):
                found.setdefault((state, following), []).append(symbol)
        return found

    def export_dot(self) -> str:
        """Return it as source for Graphviz."""
        lines = ["rankdir=LR", "node [shape=box, style=rounded]"]
        lines += ["start [shape=none]", "start -> 0"]
        for state, answer in enumerate(self.answers):
            lines.append(rf'{state} [label="{state}\n{dot_text(value_text(answer))}"]')
        for (tail, head), symbols in self.arrows().items():
            lines.append(f'{tail} -> {head} [label="{dot_text(", ".join(symbols))}"]')
        return "digraph automaton {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"

    def export_python(self) -> str:
        """Return a module whose `predict(sequence)` gives its answers, and needs nothing else."""
        rows = (f"    {dict(zip(self.symbols, row, strict=True))!r}," for row in self.moves)
        states, answers = counted(self.n_states, "state"), list(self.answers)
        return _FUNCTION.format(states=states, moves="\n".join(rows), answers=answers)


def minimised(moves: NDArray[Any], answers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Merge the states that no sequence tells apart, by Moore's method, and drop the unreached.

    Return the new moves and answers. The states are numbered breadth first from
    state 0, so that automata of one language come out equal.
    """
    blocks, count = np.unique(answers, return_inverse=True)[1], 0
    while blocks.max() + 1 > count:
        count = blocks.max() + 1
        blocks = np.unique(np.c_[blocks, blocks[moves]], axis=0, return_inverse=True)[1]
    kept, numbers = [0], {blocks[0]: 0}
    for state in kept:
        for following in moves[state].tolist():
            if numbers.setdefault(blocks[following], len(kept)) == len(kept):
                kept.append(following)
    return np.array([[numbers[b] for b in blocks[moves[state]]] for state in kept]), answers[kept]
