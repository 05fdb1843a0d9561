"""What every format's module shares: the file, the predictor that it becomes, and refusals."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, List, NamedTuple, Optional

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from numpy.typing import NDArray


Scorer = Callable[[pd.DataFrame], Any]

# The model's input at each position of a step's table. None where a step has changed the values.
Places = List[Optional[int]]

_MOST_TREES, _SMALLEST_SHARE = 20, 0.02
_KEPT_HERE = ("imputed", "originals")
NO_ANSWER = (
    "The model gave no answer for some rows. If they have empty cells, fill those in as was done "
    "for its training."
)
BARE_OUTPUT = (
    "The file does not say whether the model's one output is an amount or a classifier's raw "
    "score, so it is explained as the number that it is. If it is a logit, 0 is even odds."
)
BARE_OUTPUTS = (
    "The file does not say what the model's outputs are. They are taken for the scores of classes. "
    "If they are amounts, write a .py file whose predict(frame) returns the one to explain."
)
SEVERAL_SIGMOIDS = (
    "The model ends in a sigmoid for each class, and the highest is taken for its answer. If a row "
    "can have several labels, write a .py file whose predict(frame) returns the one to explain."
)


class Refusal(Exception):
    """A sentence for the user: the cause, then the way out."""


class UntrustedContent(Refusal):
    """The file is no longer the one that the user trusted."""


class OtherRelease(Refusal):
    """The file needs a library, or a release of one, that this Python does not have."""


@dataclass(frozen=True)
class SourceFile:
    """A file that is being loaded, with the notices and refusals that concern it."""

    path: Path
    trusted_fingerprint: str | None
    notices: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    """The scikit-learn that wrote the file and the one that reads it, where they differ."""

    def note_writer(self, version: str) -> None:
        """Record the scikit-learn that wrote the file, if it is not the one that runs."""
        import sklearn

        if version != sklearn.__version__:
            self.versions.update(written=version, running=sklearn.__version__)

    def trusted_content(self) -> bytes:
        """The bytes that the user agreed to run. Load from these, never from the path again."""
        content = self.path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.trusted_fingerprint:
            raise UntrustedContent(
                f"{self.path.name} has changed since you trusted it, so none of it was run. "
                "Open it again, and trust it only if you expected the change."
            )
        return content

    def damaged(self) -> Refusal:
        """Return the refusal for a file that is cut short or damaged."""
        return Refusal(f"{self.path.name} is cut short or damaged. Copy or download it again.")

    def several_outputs(self) -> Refusal:
        """Return the refusal for a model that gives each row several labels or numbers."""
        return Refusal(
            f"{self.path.name} has several outputs for each row, and a tree explains one. "
            "Write a .py file whose predict(frame) returns the one to explain."
        )


@dataclass
class InputDraft:
    """One input, filled in step by step. `trepan.models.signature.Input` explains the fields."""

    name: str | None = None
    takes: str = "any"
    categorical: bool = False
    categories: list[Any] | None = None
    knows_missing: bool = True
    missing_is_none: bool = False
    free_text: bool = False
    imputed: list[Any] = field(default_factory=list)
    """What the imputers met so far take for an empty cell, which a later encoder never sees."""
    originals: dict[str, Any] = field(default_factory=dict)
    """The categories, such as dates, that cross the pipe as text, by that text."""

    def encode_with(self, categories: Any, takes: str | None = None) -> None:
        """Record that an encoder which knows `categories` reads this column."""
        known = np.asarray(categories)
        marks = [mark for mark in self.imputed if pd.isna(mark) or mark not in known.tolist()]
        # NumPy's own dates turn into bare numbers.
        met = [*(pd.Index(known) if known.dtype.kind in "Mm" else known), *marks]
        self.originals = {
            str(value): value
            for value in met
            if not (pd.isna(value) or isinstance(value, str)) and isinstance(plain(value), str)
        }
        self.categorical = True
        self.categories = [plain(value) for value in met if not pd.isna(value)]
        self.knows_missing = len(self.categories) < len(met)
        self.missing_is_none = any(value is None for value in met)
        self.takes = takes or ("number" if known.dtype.kind in "biuf" else "object")

    def described(self) -> dict[str, Any]:
        """Return the fields that are sent to the application."""
        return {key: value for key, value in vars(self).items() if key not in _KEPT_HERE}

    def restored(self, column: Any) -> Any:
        """Return `column` with dates and the like turned back from text, for the encoder."""
        if not self.originals or column.dtype != object:
            return column
        if all(isinstance(value, pd.Timestamp) for value in self.originals.values()):
            return pd.to_datetime(column.map(self.originals.get))
        return column.map(lambda value: self.originals.get(value, value))


@dataclass
class Traces:
    """What a model has kept of the numbers that it was trained on. Inputs go by position."""

    thresholds: dict[int, list[float]] = field(default_factory=dict)
    """The values at which its trees split an input."""
    moments: dict[int, tuple[float, float]] = field(default_factory=dict)
    """An input's mean and standard deviation in training."""
    class_means: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The lowest and the highest of an input's means within a class."""
    ranges: dict[int, tuple[float, float]] = field(default_factory=dict)
    weights: list[list[float]] = field(default_factory=list)
    """The first layer of a linear model or a network, with a list for each input."""
    biases: list[float] = field(default_factory=list)
    is_linear: bool = False
    """That layer is the only one."""
    first_loss: float | None = None
    """A ReLU network's loss in its first epoch."""
    rows: list[list[float]] = field(default_factory=list)
    """Some training rows, such as support vectors."""
    trees: list[list[list[float]]] = field(default_factory=list)
    """Each node as its input (-1 in a leaf), threshold, two children, the child that takes an
    empty cell, and its number of training rows. A value up to the threshold takes the first."""
    category_tree: dict[str, Any] = field(default_factory=dict)
    """XGBoost's first tree as it dumps it, with positions for names, if it takes categories."""
    highest_codes: dict[int, int] = field(default_factory=dict)
    """For each of its category inputs, the highest code that a split names."""


class TrackedInput(NamedTuple):
    """One of the model's inputs on its way, with its ordinary numbers still on a straight line."""

    position: int
    is_scaled: bool = False


# None is a value that comes from one input, and is the same for all of its ordinary numbers.
Tracked = List[Optional[TrackedInput]]


@dataclass
class StepEffects:
    """What the steps do to the model's inputs, by position."""

    used: set[int] = field(default_factory=set)
    marks: dict[int, list[float]] = field(default_factory=dict)
    """The numbers that an imputer takes for an empty cell."""
    bent: dict[int, str] = field(default_factory=dict)
    """The step that takes an input off its line, which only a category can bear."""
    precision: float = float(np.finfo(np.float64).eps)

    def use(self, tracked: Tracked) -> None:
        """Record that these inputs have an effect on the model."""
        self.used.update(item.position for item in tracked if item)

    def bend(self, tracked: Tracked, step: str) -> None:
        """Record that the named step acts on these inputs, and not along a straight line."""
        self.use(tracked)
        for item in filter(None, tracked):
            self.bent.setdefault(item.position, step)

    def compute_in(self, dtype: Any) -> None:
        """Record that a step computes in `dtype`. The coarsest floats set `precision`."""
        if np.dtype(dtype).kind == "f":
            self.precision = max(self.precision, float(np.finfo(dtype).eps))


@dataclass(frozen=True)
class Wiring:
    """How rows reach a model's last step. Nothing is looked at until `outline` is asked for."""

    last: Any
    prepare: Callable[[Any], Any]
    """From the frame that `predict` takes to what the last step is given."""
    follow: Callable[[Tracked, StepEffects], Tracked]
    """The same way, for following which input goes where."""
    cut: float = 0.5
    """Of two classes, the second is given from this probability."""

    def behind(
        self, prepare: Callable[[Any], Any], follow: Callable[[Tracked, StepEffects], Tracked]
    ) -> Wiring:
        """Return this wiring with one more step in front, given as its two functions."""
        return replace(
            self,
            prepare=lambda frame: self.prepare(prepare(frame)),
            follow=lambda tracked, found: self.follow(follow(tracked, found), found),
        )


@dataclass
class LoadedPredictor:
    """A loaded model of any format: its inputs, its classes, and the functions that ask it."""

    description: str
    inputs: list[InputDraft] | None
    """None where the model takes whatever columns it is given."""
    predict: Scorer
    classes: list[Any] = field(default_factory=list)
    probabilities: Scorer | None = None
    gives_number: bool = False
    """With neither this nor `classes`, only its answers can tell what it gives."""
    unplaced_categories: list[list[Any]] = field(default_factory=list)
    respells: str = "nothing"
    encoded_later: dict[str, list[Any]] = field(default_factory=dict)
    wiring: Wiring | None = None
    traces: Callable[[], Traces] = Traces
    front: Scorer = lambda frame: frame
    """From the inputs to the numbers that `traces` speak of."""
    variant: str = ""
    """Where the file leaves open how its owner runs it: this way, as in "with all 90 rounds"."""
    other_variants: list[LoadedPredictor] = field(default_factory=list)
    open_fact: str = ""
    """A sentence on what the file does not record, where there are `other_variants`."""


def named_inputs(names: Any, count: int, takes: str = "any") -> list[InputDraft]:
    """Return an input for each name, or `count` nameless ones."""
    if names is None:
        return [InputDraft(takes=takes) for _ in range(count)]
    return [InputDraft(str(name), takes) for name in names]


def booster_inputs(names: list[str] | None, count: int) -> list[InputDraft]:
    """Return a booster's inputs, without the names that it makes up for an array's columns."""
    numbered = any(names == [f"{stem}{at}" for at in range(count)] for stem in ("", "Column_"))
    return named_inputs(None if numbered else names, count, "number")


def plain(value: Any) -> Any:
    """Return the value as JSON can carry it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, (str, int, float)) else str(value)


def per_class(scores: Any) -> NDArray[np.float64]:
    """Probabilities with a column for each class, also from the second class's alone."""
    table = np.asarray(scores, dtype=np.float64).reshape(len(scores), -1)
    return np.hstack([1 - table, table]) if table.shape[1] == 1 else table


def from_logits(logits: Any) -> NDArray[np.float64]:
    """Return probabilities with a column for each class, from one logit or from several."""
    table = np.asarray(logits, dtype=np.float64).reshape(len(logits), -1)
    if table.shape[1] == 1:
        table = np.hstack([np.zeros_like(table), table])
    odds = np.exp(table - table.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def from_scores(description: str, probabilities: Scorer, n_outputs: int) -> LoadedPredictor:
    """Return a predictor that has no label of its own, and gives its most probable class."""

    def predict(frame: Any) -> Any:
        # A network turns an empty cell into NaN scores, whose argmax would be the first class.
        table = probabilities(frame)
        if np.isnan(table).any():
            raise Refusal(NO_ANSWER)
        return table.argmax(axis=1)

    classes = list(range(max(2, n_outputs)))
    return LoadedPredictor(description, None, predict, classes, probabilities)


def tree_arrays(root: Any, split: Callable[[Any], Any]) -> list[Any]:
    """Return a nested tree as the arrays of `add_tree`. `split` gives one node's entries."""
    waiting, rows = [root], []
    for node in waiting:
        at, cut, left, right, gap_left, count = split(node)
        rows.append((at, cut, len(waiting), len(waiting) + 1, gap_left, count))
        waiting += [left, right] if at >= 0 else []
    return [np.array(column) for column in zip(*rows)]


def add_tree(traces: Traces, places: Places, *columns: Any) -> None:
    """Add a tree: arrays of each node's input, threshold, children, side for gaps and rows."""
    at, cuts, left, right, gap_left, counts = columns
    # A split of the empty cells from the rest has an enormous threshold.
    splits = np.flatnonzero((at >= 0) & (np.abs(cuts) < 1e30))
    for position, cut in zip(at[splits[:2000]].tolist(), cuts[splits[:2000]].tolist()):
        if (place := places[position]) is not None:
            traces.thresholds.setdefault(place, []).append(cut)
    if len(traces.trees) == _MOST_TREES:
        return
    waiting, nodes = [0], []
    for node in waiting:
        place = places[at[node]] if at[node] >= 0 else None
        if place is None or counts[node] < max(10, _SMALLEST_SHARE * counts[0]):
            nodes.append([-1, 0.0, 0, 0, 0, float(counts[node])])
            continue
        first, cut = len(waiting), min(float(cuts[node]), 1e38)
        gap = first + (not gap_left[node])
        nodes.append([place, cut, first, first + 1, gap, float(counts[node])])
        waiting += [left[node], right[node]]
    traces.trees.append(nodes)
