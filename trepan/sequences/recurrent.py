"""A second-order recurrent network, after Giles and others (1992)."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.frames import whole_number
from trepan.models.descent import Adam, cross_entropy
from trepan.progress import Progress, unwatched
from trepan.sequences.symbols import MOST_ANSWERS, Codes, coded, sequences_in, symbols_of
from trepan.tree.conditions import in_order
from trepan.tree.routing import class_array
from trepan.wording import counted

REPORTS = 60
"""How many losses one training gives."""
NO_ANSWER = -1
_BATCH, _RATE, _NOISE, _RUN_AT_ONCE = 64, 0.02, 0.15, 2_000


class SequenceModel(Protocol):
    """What an automaton is extracted from."""

    symbols_: tuple[str, ...]

    @property
    def classes_(self) -> NDArray[Any]:
        """The answers that it can give."""

    def respond(self, codes: Sequence[Codes], progress: Progress) -> tuple[Floats, Indices]:
        """Return the state after each sequence, and its class's position or `NO_ANSWER`."""


class RecurrentWeights(NamedTuple):
    """The next state is tanh(state @ moves[symbol] + biases[symbol])."""

    start: Floats
    moves: Floats
    biases: Floats
    output: Floats
    output_biases: Floats

    def run(
        self, symbols: Indices, noise: Floats | None = None
    ) -> tuple[list[Floats], list[Floats]]:
        """Return the states before each symbol and after the last, and each step's own values.

        `symbols` is by step and sequence, and is −1 where a sequence has ended.
        """
        states, values = [np.tile(np.tanh(self.start), (symbols.shape[1], 1))], []
        for at, step in enumerate(symbols):
            sums = (states[-1][:, None] @ self.moves[step])[:, 0] + self.biases[step]
            values.append(np.tanh(sums))
            shaken = values[-1] if noise is None else values[-1] + noise[at]
            states.append(np.where(step[:, None] < 0, states[-1], shaken))
        return states, values

    def gradients(self, symbols: Indices, wanted: Indices, noise: Floats) -> tuple[float, Self]:
        """Return the mean cross-entropy, and its gradient by back-propagation through time."""
        states, values = self.run(symbols, noise)
        loss, by_logit = cross_entropy(states[-1] @ self.output + self.output_biases, wanted)
        by_state, by_sums = by_logit @ self.output.T, np.empty(noise.shape)
        for at in reversed(range(len(symbols))):
            is_on = symbols[at, :, None] >= 0
            by_sums[at] = by_state * (1 - values[at] ** 2) * is_on
            back = (self.moves[symbols[at]] @ by_sums[at, :, :, None])[:, :, 0]
            by_state = np.where(is_on, back, by_state)
        moves, biases = np.zeros_like(self.moves), np.zeros_like(self.biases)
        before = np.array(states)
        for symbol in np.unique(symbols[symbols >= 0]):
            own = by_sums[symbols == symbol]
            moves[symbol], biases[symbol] = before[:-1][symbols == symbol].T @ own, own.sum(axis=0)
        start = by_state.sum(axis=0) * (1 - np.tanh(self.start) ** 2)
        found = type(self)(start, moves, biases, states[-1].T @ by_logit, by_logit.sum(axis=0))
        return loss, found

    def respond(self, codes: Sequence[Codes], progress: Progress) -> tuple[Floats, Indices]:
        """Return the state after each sequence, and the position of its class."""
        states, order = np.empty((len(codes), len(self.start))), np.argsort([*map(len, codes)])
        for done in range(0, len(codes), _RUN_AT_ONCE):
            progress("Running the network", done / len(codes))
            some = order[done : done + _RUN_AT_ONCE]
            states[some] = self.run(_padded([codes[at] for at in some]))[0][-1]
        return states, (states @ self.output + self.output_biases).argmax(axis=1)


def _padded(codes: Sequence[Codes]) -> Indices:
    symbols = np.full((max(map(len, codes)), len(codes)), -1, np.int8)
    for at, sequence in enumerate(codes):
        symbols[: len(sequence), at] = sequence
    return symbols.astype(np.intp, copy=False)


class RecurrentNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A recurrent network that gives a sequence a class, and whose states an automaton can follow.

    A sequence is a string of one-character symbols, or a list of events. Noise on the state while
    it trains drives each unit to one of its ends.

    Args:
        units: The size of the state.
        steps: How many steps of Adam one training takes.
        tries: It trains again, up to so many times in all, while it has a sequence wrong, and keeps
            the best.
        balanced: Whether the first try, and every other one, sees each length and class equally
            often. That finds a rare class, and with noisy labels it shifts the answers.
    """

    def __init__(
        self,
        units: int = 12,
        *,
        steps: int = 1_500,
        tries: int = 3,
        balanced: bool = True,
        random_state: Any = None,
    ) -> None:
        self.units = units
        self.steps = steps
        self.tries = tries
        self.balanced = balanced
        self.random_state = random_state

    def fit(
        self,
        sequences: Any,
        labels: Any,
        progress: Progress = unwatched,
        on_loss: Callable[[float], None] = lambda _: None,
    ) -> Self:
        """Learn each sequence's label, and return self. `on_loss` hears the loss as it falls."""
        events = sequences_in(sequences)
        classes, wanted = classes_of(labels, len(events))
        symbols = symbols_of(events)
        codes, found = coded(events, symbols), []
        alike = pd.DataFrame({"length": map(len, codes), "label": wanted}).assign(n=1)
        shares = 1 / alike.groupby(["length", "label"])["n"].transform("sum").to_numpy()
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with threadpool_limits(1):
            for done in range(whole_number("tries", self.tries, 1)):
                chances = shares / shares.sum() if self.balanced and done % 2 == 0 else None
                shape = whole_number("steps", self.steps, 1), _BATCH
                batches = random.choice(len(codes), shape, p=chances)
                weights = self._first_weights(len(symbols), len(classes), random)
                if done:
                    # Random moves forget within some dozens of symbols. These start by keeping.
                    weights.moves[:] = weights.moves / 5 + 1.5 * np.eye(self.units)
                    weights.biases[:] /= 5
                losses = _train(weights, codes, wanted, batches, random, progress, on_loss)
                wrong = np.sum(weights.respond(codes, progress)[1] != wanted)
                found.append((wrong, weights, losses))
                if not wrong:
                    break
        _, self.weights_, self.loss_curve_ = min(found, key=lambda each: each[0])
        self.symbols_, self.classes_ = symbols, classes
        return self

    def _first_weights(
        self, symbols: int, classes: int, random: np.random.Generator
    ) -> RecurrentWeights:
        units = whole_number("units", self.units, 1)
        shapes = (units,), (symbols, units, units), (symbols, units), (units, classes), (classes,)
        return RecurrentWeights(*(random.normal(0, units**-0.5, shape) for shape in shapes))

    def respond(self, codes: Sequence[Codes], progress: Progress) -> tuple[Floats, Indices]:
        """Return the state after each sequence of symbols' positions, and its class's position."""
        return self.weights_.respond(codes, progress)

    def predict(self, sequences: Any) -> NDArray[Any]:
        """Return the class of each sequence."""
        check_is_fitted(self)
        return answers_of(self, sequences)


def answers_of(network: SequenceModel, sequences: Any) -> NDArray[Any]:
    """Return a network's class for each sequence."""
    codes = coded(sequences_in(sequences, limited=False), network.symbols_)
    answers = network.respond(codes, unwatched)[1]
    if (answers == NO_ANSWER).any():
        raise TrepanError("This network gives no answer for an empty sequence. Leave those out.")
    return network.classes_[answers]


def classes_of(labels: Any, count: int) -> tuple[NDArray[Any], Indices]:
    """Return the classes in order, and each label's position among them."""
    codes, distinct = pd.factorize(pd.Series(np.ravel(np.array(labels, object)).tolist()))
    if len(codes) != count or (codes < 0).any():
        given = counted(int((codes >= 0).sum()), "label")
        raise TrepanError(
            f"There are {counted(count, 'sequence')} and {given}. Give one label for each."
        )
    if not 2 <= len(distinct) <= MOST_ANSWERS:
        raise TrepanError(
            f"The label has {counted(len(distinct), 'value')}, and a network needs 2 to "
            f"{MOST_ANSWERS}. Choose another label, or merge its values."
        )
    found = distinct.tolist()
    classes = in_order(found)
    return class_array(classes), np.array([classes.index(each) for each in found])[codes]


def _train(
    weights: RecurrentWeights,
    codes: Sequence[Codes],
    wanted: Indices,
    batches: Indices,
    random: np.random.Generator,
    progress: Progress,
    on_loss: Callable[[float], None],
) -> list[float]:
    adam, losses, done = Adam(weights), [], 0
    for some in np.array_split(batches, min(REPORTS, len(batches))):
        total = 0.0
        for batch in some:
            progress("Training the network", (done := done + 1) / len(batches))
            symbols = _padded([codes[at] for at in batch])
            noise = random.normal(0, _NOISE, (*symbols.shape, len(weights.start)))
            loss, gradients = weights.gradients(symbols, wanted[batch], noise)
            # Through many steps a gradient can explode.
            size = max(1, sum(np.square(each).sum() for each in gradients) ** 0.5)
            rate = _RATE * min(1, 4 * (1 - (done - 1) / len(batches)))
            adam.step([each / size for each in gradients], rate)
            total += loss
        losses.append(total / len(some))
        on_loss(losses[-1])
    return losses
