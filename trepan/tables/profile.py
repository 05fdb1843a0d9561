"""What a column list shows of each column."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trepan.progress import Progress, unwatched
from trepan.tables.kinds import holds_numbers
from trepan.tree.columns import Column, Kind

BARS = 12


@dataclass(frozen=True)
class Profile:
    """A column's histogram. Each row is in one of `missing`, `special`, `counts` and `other`."""

    column: Column
    rows: int
    missing: int
    counts: tuple[int, ...] = ()
    """The heights of the bars."""
    labels: tuple[str, ...] = ()
    """Where each bar is one value: categories, commonest first."""
    edges: tuple[float, ...] = ()
    """Where the bars are ranges of numbers: their bounds, one more than there are bars."""
    distinct: int | None = None
    """How many categories there are."""
    other: int = 0
    """Rows in rarer categories than the bars show, or with an infinite number."""
    special: int = 0

    @property
    def missing_share(self) -> float:
        """The share of the rows in which the cell is empty."""
        return self.missing / self.rows if self.rows else 0.0


def profile_columns(
    frame: pd.DataFrame, columns: Iterable[Column], progress: Progress = unwatched
) -> tuple[Profile, ...]:
    """Return the profile of each of these columns."""
    wanted, profiles = list(columns), list[Profile]()
    for column in wanted:
        progress("Summing up the columns", len(profiles) / len(wanted))
        profiles.append(profile_column(frame[column.name], column))
    return tuple(profiles)


def profile_column(values: pd.Series, column: Column) -> Profile:
    """Return one column's profile: ranges of numbers, or its commonest categories."""
    profile = Profile(column, len(values), int(values.isna().sum()))
    if holds_numbers(values) and column.kind is not Kind.CATEGORY:
        return _with_ranges(profile, values)
    counts = values.value_counts(sort=False)
    counts = counts[counts > 0]
    commonest = counts.nlargest(BARS)
    return replace(
        profile,
        counts=tuple(commonest.tolist()),
        labels=tuple(as_text(value) for value in commonest.index),
        distinct=len(counts),
        other=int(counts.sum() - commonest.sum()),
    )


def as_text(value: object) -> str:
    """Return a cell as text. A 3 that a gap in its column turned into a float is still "3"."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _with_ranges(profile: Profile, values: pd.Series) -> Profile:
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    special = np.isin(numbers, profile.column.special_values)
    numbers = numbers[np.isfinite(numbers) & ~special]
    profile = replace(profile, special=int(special.sum()))
    profile = replace(
        profile, other=profile.rows - profile.missing - profile.special - len(numbers)
    )
    if not len(numbers):
        return profile
    low, high = float(numbers.min()), float(numbers.max())
    bars = BARS
    # With more bars than whole values, some would be empty for no reason in the data.
    if low == high or (high - low < BARS and (numbers == np.floor(numbers)).all()):
        bars = int(high - low) + 1
    shares = np.linspace(0, 1, bars + 1)
    edges = np.maximum.accumulate(np.clip(low * (1 - shares) + high * shares, low, high))
    at_least = [len(numbers), *(int(np.count_nonzero(numbers >= edge)) for edge in edges[1:-1]), 0]
    return replace(
        profile, counts=tuple((-np.diff(at_least)).tolist()), edges=tuple(edges.tolist())
    )
