"""Segments by simple competitive learning (Rumelhart and Zipser, 1985)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import ClusterMixin
from sklearn.cluster import kmeans_plusplus

from trepan.engine.arrays import Floats, Indices
from trepan.engine.levels import Levels
from trepan.errors import TrepanError
from trepan.frames import whole_number
from trepan.progress import Progress, unwatched
from trepan.readable.bands import ColumnBands
from trepan.readable.base import ColumnSelection, TableEstimator, rows_to_fit, training_set
from trepan.tree.columns import Column
from trepan.wording import counted

# In standard deviations. Uncut, one wild cell would get a segment to itself.
_FARTHEST = 4.0

MOST_SEGMENTS = 100
_STARTS, _PASSES, _MOST_STEPS = 4, 10, 12_000
_HEAD_START = 50
_CELLS_AT_ONCE = 1_000_000
_SAME = 1e-9
_ACTIVITY = "Finding segments"


@dataclass(frozen=True)
class InputScale:
    """Turns a column's cells into inputs, so that every column counts about alike.

    One input for each band. A number stands as its z-score, and any other cell as 1.

    Two categories are thus as far apart as two random numbers of a column are on average.
    """

    bands: ColumnBands
    largest: float = 1.0
    """Numbers are first divided by this, or the squares of huge ones would overflow."""
    mean: float = 0.0
    spread: float = 1.0

    @staticmethod
    def of(levels: Levels) -> "InputScale":
        """Return the scale for a ranked column, measured without its most extreme numbers."""
        ranks = np.flatnonzero(levels.is_quantity)
        if not len(ranks):
            return InputScale(ColumnBands.of(levels))
        numbers = np.repeat(levels.numbers[ranks], levels.counts[ranks])
        # Nor may a few wild cells set the scale, and press all the others together.
        low, high = numbers[len(numbers) // 100], numbers[-1 - len(numbers) // 100]
        numbers = numbers.clip(low, high) if low < high else numbers
        largest = float(np.abs(numbers).max()) or 1.0
        numbers = numbers / largest
        return InputScale(
            ColumnBands.of(levels), largest, float(numbers.mean()), float(numbers.std()) or 1.0
        )

    @property
    def width(self) -> int:
        """How many inputs the column makes: one a band, and one for a cell never seen."""
        return len(self.bands) + 1

    def inputs(self, cells: "pd.Series[Any]") -> tuple[Indices, Floats]:
        """The one input that each cell sets, and its value."""
        bands = self.bands
        places = bands.places(cells)
        if not (bands.is_number and bands.has_rest):
            return places, np.ones(len(cells))
        with np.errstate(over="ignore"):
            numbers = cells.to_numpy(np.float64, na_value=np.nan) / self.largest
            scores = ((numbers - self.mean) / self.spread).clip(-_FARTHEST, _FARTHEST)
        return places, np.where(places == len(bands.named), scores, 1.0)


def _points_of(scales: tuple[InputScale, ...], inputs: list[tuple[Indices, Floats]]) -> Any:
    """A sparse matrix in which every row has one entry for each column."""
    starts = np.cumsum([0, *(scale.width for scale in scales)])
    places = np.column_stack([places for places, _ in inputs]) + starts[:-1]
    values = np.column_stack([values for _, values in inputs])
    rows = np.arange(0, places.size + 1, len(scales), dtype=np.int32)
    return csr_array(
        (values.ravel(), places.ravel().astype(np.int32), rows), shape=(len(places), starts[-1])
    )


class CompetitiveLearning(ClusterMixin, TableEstimator):  # type: ignore[misc]
    """Finds `segments` groups of rows that are alike, by competitive learning.

    Units compete for each row in turn, and the nearest moves toward it: w += η(x − w).
    """

    def __init__(
        self,
        segments: int = 4,
        *,
        columns: Sequence[Column] | None = None,
        categorical_features: ColumnSelection = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = 0,
    ) -> None:
        self.segments = segments
        self.columns = columns
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, progress: Progress = unwatched) -> Self:
        """Find the segments of the table `X`, set `labels_`, and return self. `y` is ignored."""
        count, rng = whole_number("segments", self.segments, 1, MOST_SEGMENTS), self._generator()
        rows = rows_to_fit(X)
        if len(rows) < count:
            raise TrepanError(
                f"The table has {counted(len(rows), 'sample row')}, too few for {count} segments. "
                "Ask for fewer segments."
            )
        no_labels = np.zeros(len(rows), np.intp)
        training = training_set(rows, self._usable_columns(rows), no_labels, progress)
        encoding = training.encoding
        scales, inputs = tuple(map(InputScale.of, encoding.levels)), []
        for scale, levels, ranks in zip(scales, encoding.levels, encoding.real, strict=True):
            progress(_ACTIVITY, 0)
            places, values = scale.inputs(levels.cells)
            inputs.append((places[ranks], values[ranks]))
        points = _points_of(scales, inputs)
        tries = [_trained(points, count, rng, progress, start) for start in range(_STARTS)]
        units = min(tries, key=lambda units: _distances(points, units).min(axis=1).sum())
        won = _winners(scales, units, rows, progress)
        order = np.argsort(-np.bincount(won, minlength=count), kind="stable")
        self._scales, self._units, self._numbers = scales, units, np.argsort(order)
        self.labels_: Indices = self._numbers[won]
        self._remember(X, training)
        return self

    def predict(self, X: Any) -> Indices:
        """Return the number of each row's segment, from 0 for the largest."""
        rows = self._rows(X)
        return self._numbers[_winners(self._scales, self._units, rows, unwatched)]

    def _generator(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            return np.random.default_rng(seed.randint(2**31))
        if seed is None or isinstance(seed, np.random.Generator):
            return np.random.default_rng(seed)
        return np.random.default_rng(whole_number("random_state", seed, 0, 2**64 - 1))


def _trained(
    points: Any, count: int, rng: np.random.Generator, progress: Progress, start: int
) -> Floats:
    row_count = points.shape[0]
    places, values = points.indices.reshape(row_count, -1), points.data.reshape(row_count, -1)
    units, wins = _first_units(points, count, rng)
    half_lengths = (units**2).sum(axis=1) / 2
    passes = min(_PASSES, -(-_MOST_STEPS // row_count))
    turns = np.concatenate([rng.permutation(row_count) for _ in range(passes)])[:_MOST_STEPS]
    for step, row in enumerate(turns.tolist()):
        if step % 200 == 0:
            progress(_ACTIVITY, (start + step / len(turns)) / _STARTS)
        winner = int((units.take(places[row], axis=1) @ values[row] - half_lengths).argmax())
        wins[winner] += 1
        # η falls as a unit settles, but slowly enough for it to forget its first rows.
        rate, unit = 2 / (wins[winner] + 3), units[winner]
        unit *= 1 - rate
        unit[places[row]] += rate * values[row]
        half_lengths[winner] = unit @ unit / 2
    return _revived(points, units)


def _first_units(points: Any, count: int, rng: np.random.Generator) -> tuple[Floats, list[int]]:
    """The means of the rows around seeds that lie far apart, and the wins that each stands for.

    Among many columns a mean is nearer to most rows than any one row is. So of units that
    started on single rows, the first to move would go on to win nearly all.
    """
    units: Floats = kmeans_plusplus(points, count, random_state=int(rng.integers(2**31)))[0]
    won = _distances(points, units).argmin(axis=1)
    for unit in np.unique(won):
        units[unit] = points[won == unit].mean(axis=0)
    return units, np.minimum(np.bincount(won, minlength=count), _HEAD_START).tolist()


def _revived(points: Any, units: Floats) -> Floats:
    """A unit that wins no row moves onto the row that is farthest from every unit."""
    while True:
        distances = _distances(points, units)
        dead = np.flatnonzero(np.bincount(distances.argmin(axis=1), minlength=len(units)) == 0)
        if not len(dead):
            return units
        nearest = distances.min(axis=1)
        if nearest.max() < _SAME:
            raise TrepanError(
                f"The rows are of only {counted(len(units) - len(dead), 'different kind')}, too "
                f"few for {len(units)} segments. Ask for fewer segments, or use more columns."
            )
        units[dead[0]] = points[[int(nearest.argmax())]].toarray()[0]


def _distances(points: Any, units: Floats) -> Floats:
    """Squared, by row and unit."""
    lengths = points.power(2).sum(axis=1)
    distances: Floats = lengths[:, None] - 2 * (points @ units.T) + (units**2).sum(axis=1)
    return distances


def _winners(
    scales: tuple[InputScale, ...], units: Floats, rows: Any, progress: Progress
) -> Indices:
    won, at_once = np.empty(len(rows), np.intp), _CELLS_AT_ONCE // len(scales)
    for first in range(0, len(rows), at_once):
        progress("Giving each row its segment", first / len(rows))
        part = rows.iloc[first : first + at_once]
        points = _points_of(scales, [scale.inputs(part[scale.bands.column]) for scale in scales])
        won[first : first + at_once] = _distances(points, units).argmin(axis=1)
    return won
