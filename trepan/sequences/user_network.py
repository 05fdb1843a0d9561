"""The user's own recurrent network, which runs in a process of its own."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.models.formats import ModelFile, ModelFormat, Trusted, locate, trusted_fingerprint
from trepan.models.loading import LOADING_PATIENCE, error_for, started_child
from trepan.progress import Progress, unwatched
from trepan.sequences.recurrent import NO_ANSWER, answers_of, classes_of
from trepan.sequences.symbols import MOST_ANSWERS, Codes, Events, coded, sequences_in, symbols_of
from trepan.tree.conditions import Value, in_order
from trepan.tree.routing import class_array
from trepan.wording import excerpts, listed

_AT_ONCE, _TRIED = 1_000, 400


class UserNetwork:
    """A network in an .onnx or a .py file. `close` or a `with` block ends its process."""

    def __init__(
        self,
        path: Path,
        trusted: Trusted,
        python: str | os.PathLike[str] | None,
        progress: Progress,
    ) -> None:
        kinds = {".py": ModelFormat.SCRIPT, ".onnx": ModelFormat.ONNX}
        if (kind := kinds.get(path.suffix.lower())) is None:
            raise TrepanError(f"{path.name} is no .onnx or .py file. Export the network as one.")
        self.path, self.is_script = path, kind is ModelFormat.SCRIPT
        self._fingerprint = trusted_fingerprint(ModelFile(path, kind, ()), trusted)
        self.symbols_: tuple[str, ...] = ()
        self.notices: list[str] = []
        """What was assumed about its symbols and its answers."""
        self._given: list[Value] = []
        """What the file takes for each symbol."""
        self._classes: dict[Value, Value] = {}
        """The class for each of the file's own answers."""
        self._process = started_child(python, partial(progress, "Starting the network", None))

    @property
    def classes_(self) -> NDArray[Any]:
        """Its classes. An answer that it has not given before joins them."""
        return class_array(list(self._classes.values()))

    def respond(self, codes: Sequence[Codes], progress: Progress) -> tuple[Floats, Indices]:
        """Return the state after each sequence of symbols' positions, and its class's position."""
        states, answers = self._asked(codes, progress)
        for answer in dict.fromkeys(answers).keys() - {None}:
            self._classes.setdefault(answer, answer)
        if len(self._classes) > MOST_ANSWERS:
            raise TrepanError(f"{self.path.name} gives over {MOST_ANSWERS} answers. Give it fewer.")
        places = {answer: at for at, answer in enumerate(self._classes)}
        return states, np.array([places.get(answer, NO_ANSWER) for answer in answers])

    def predict(self, sequences: Any) -> NDArray[Any]:
        """Return the class of each sequence."""
        return answers_of(self, sequences)

    def match(
        self, events: list[Events], labels: Any, symbols: Sequence[str] | None, progress: Progress
    ) -> None:
        """Settle which number stands for each symbol, and which class for each answer."""
        seen = symbols_of(events)
        orders = [[*map(str, symbols)]] if symbols else [list(seen)]
        if not (symbols or self.is_script):
            met = list(dict.fromkeys(symbol for sequence in events for symbol in sequence))
            orders += [["", *seen], met, ["", *met]] if labels is not None else []
            if all(each.isdecimal() and len(each) < 4 for each in seen):
                numbers = {int(each): each for each in seen}
                orders.insert(0, [numbers.get(at, "") for at in range(max(numbers) + 1)])
        known = None if labels is None else classes_of(labels, len(events))
        some = [at for at in np.random.default_rng(0).permutation(len(events)) if events[at]]
        # Some of every class, or the answer for a rare one would get no name.
        classes = known[1] if known else np.zeros(len(events))
        some = [*pd.Series(some).groupby(classes[some]).head(_TRIED // len({*classes}))]
        tried, refusals = [], []
        for order in dict.fromkeys(map(tuple, orders)):
            self._take(order)
            codes = coded(events, self.symbols_)
            try:
                answers = self._asked([codes[at] for at in some], progress)[1]
            except TrepanError as error:
                refusals.append(error)
            else:
                tried.append((*_paired(answers, known and (known[0], known[1][some])), order))
        if not tried:
            raise refusals[0]
        _, self._classes, order = max(tried, key=lambda each: each[0])
        self._take(order)
        if not self.is_script:
            numbers_text = listed((f'"{s}" as {at}' for at, s in enumerate(order) if s), most=12)
            guess = "" if symbols else ", which is a guess"
            self.notices.append(f"The network is given {numbers_text}{guess}.")
        if renamed := {own: each for own, each in self._classes.items() if str(own) != str(each)}:
            meaning = excerpts(renamed.values(), 12)
            self.notices.append(f"Its answers {listed(map(str, renamed))} are taken as {meaning}.")

    def _take(self, order: Sequence[str]) -> None:
        self.symbols_ = tuple(filter(None, order))
        self._given = [s if self.is_script else at for at, s in enumerate(order) if s]

    def _asked(self, codes: Sequence[Codes], progress: Progress) -> tuple[Floats, list[Any]]:
        order, states, answers = sorted(range(len(codes)), key=codes.__getitem__), [], []
        file = {"path": str(self.path), "trusted_fingerprint": self._fingerprint}
        for done in range(0, len(codes), _AT_ONCE):
            some = [[self._given[s] for s in codes[at]] for at in order[done : done + _AT_ONCE]]
            request = {"do": "respond", "sequences": some, **file}
            report = partial(progress, "Running the network", done / len(codes))
            reply, found = self._process.ask(
                request, patience=LOADING_PATIENCE, while_waiting=report
            )
            if "failure" in reply:
                raise error_for(reply, self.path.name, self._process, loading=False)
            report()
            states.append(found[0].array)
            answers += reply["answers"]
        back = np.argsort(order)
        return np.concatenate(states)[back], [answers[at] for at in back]

    def close(self) -> None:
        """End its process."""
        self._process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _paired(
    answers: list[Value], labels: tuple[NDArray[Any], Indices] | None
) -> tuple[float, dict[Value, Value]]:
    """How well the answers fit the labels, with a rare class counting as much, and each's class."""
    own = in_order(list(dict.fromkeys(answers)))
    if labels is None:
        return 0, {each: each for each in own}
    classes, table = labels[0].tolist(), np.zeros((len(own), len(labels[0])))
    np.add.at(table, (np.array([*map(own.index, answers)]), labels[1]), 1)
    table /= table.sum(axis=0).clip(1)
    # Answers that are spelt as the labels are mean just that, however badly they fit.
    spelt = {str(each): at for at, each in enumerate(classes)}
    if all(str(each) in spelt for each in own):
        pairs = [(at, spelt[str(each)]) for at, each in enumerate(own)]
    else:
        pairs = list(zip(*linear_sum_assignment(table, maximize=True), strict=True))
    return float(sum(table[pair] for pair in pairs)), {own[at]: classes[c] for at, c in pairs}


def open_network(
    path: str | os.PathLike[str],
    sequences: Any,
    labels: Any = None,
    *,
    symbols: Sequence[str] | None = None,
    trusted: Trusted = False,
    python: str | os.PathLike[str] | None = None,
    progress: Progress = unwatched,
) -> UserNetwork:
    """Open a recurrent network for these sequences, to give to `extract_automaton`.

    Args:
        path: An ONNX file with an RNN, GRU or LSTM layer, or a .py file with `START`,
            `step(state, symbol)` and `output(state)`.
        sequences: They show which symbols there are.
        labels: They name its answers, and show how an ONNX file numbers the symbols.
        symbols: The symbols in the order of their numbers, from 0. "" skips a number.
        trusted: A .py file runs only with this.
        python: The Python that has its libraries.
    """
    events = sequences_in(sequences)
    with ExitStack() as on_failure:
        network = on_failure.enter_context(UserNetwork(locate(path)[0], trusted, python, progress))
        network.match(events, labels, symbols, progress)
        on_failure.pop_all()
    return network
