"""A table as it was read, with what the user has chosen for its columns and held-back rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan.tree.columns import Column, Kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from trepan.tables.kinds import Proposal
    from trepan.tables.profile import Profile
    from trepan.tables.table import Table

# The user's seed moves neither the held-back rows nor the network. So no network has seen a
# held-back row, and a seed gives one tree whether it was set before the training or after.
FIXED_SEED = 0

Overrides = Mapping[str, Any]
"""The fields of `ReadOptions` that the user has set. The rest are guessed."""


@dataclass(frozen=True, eq=False)
class SecondTable:
    source: Table
    overrides: Overrides
    frame: pd.DataFrame
    """With the kinds that were chosen for the first."""
    sha256: str
    empty_columns: tuple[str, ...]
    """Those that the file lacks are among them."""
    overlaps: bool
    """Most of its rows are in the first table too."""


@dataclass(frozen=True, eq=False)
class LoadedTable:
    name: str
    path: Path | None
    source: Table
    """As it was read, so that a change of kind can be taken back."""
    overrides: Overrides
    frame: pd.DataFrame
    proposals: Mapping[str, Proposal]
    """By column name, in the table's order."""
    profiles: Mapping[str, Profile]
    used: NDArray[np.intp]
    held_back: NDArray[np.intp]
    """Positions in the second table if there is one, and otherwise in this one."""
    own_label: str | None = None
    own_size: int | None = None
    """A sample comes with its label, and with a size for its first tree."""
    chosen: Mapping[str, Column] = field(default_factory=dict)
    """The columns that the user has changed since the reading."""
    converted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The text columns that have become numbers, each with what was lost on the way."""
    second: SecondTable | None = None
    sha256: str = ""
    """Of the file when it was read."""
    sample: str | None = None

    @property
    def notices(self) -> tuple[str, ...]:
        return (
            *(note for notes in self.converted.values() for note in notes),
            *self.source.notices,
        )

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(proposal.column for proposal in self.proposals.values())

    def held_back_rows(self) -> pd.DataFrame:
        return (self.second.frame if self.second else self.frame).iloc[self.held_back]

    def is_version_of(self, other: LoadedTable | None) -> bool:
        return other is not None and (self.path, self.name) == (other.path, other.name)


def read_table(
    path: Path, overrides: Overrides, progress: Progress, earlier: LoadedTable | None = None
) -> LoadedTable:
    """What was chosen for an `earlier` reading of the same file is kept where it still fits."""
    progress(f"Reading {path.name}", None)
    from trepan.tables.reading import ReadOptions, load_table

    table = _loaded(load_table(path, ReadOptions(**overrides), progress), path, overrides, progress)
    table = replace(table, sha256=file_sha256(path, progress))
    if not (earlier and table.is_version_of(earlier)):
        return table
    for name, column in earlier.chosen.items():
        if name in table.proposals and table.source.options.kinds.get(name) in (None, column.kind):
            with suppress(TrepanError):
                table = with_columns(table, [column], progress)
    if second := earlier.second:
        try:
            absent = second.empty_columns
            table = with_second(table, second.source.path, second.overrides, absent, progress)
        except TrepanError as error:
            notice = f"{second.source.path.name} is no longer held back. {error}"
            notices = (notice, *table.source.notices)
            table = replace(table, source=replace(table.source, notices=notices))
    return table


def file_sha256(path: Path, progress: Progress) -> str:
    progress(f"Reading {path.name}", None)
    from trepan.models.trust import sha256_of

    try:
        return sha256_of(path)
    except OSError as error:
        raise TrepanError(
            f"{path.name} could not be read: {error.strerror}. Check the file, and open it again."
        ) from error


def read_sample(name: str, progress: Progress) -> LoadedTable:
    progress("Opening the sample", None)
    from trepan.samples import load_sample
    from trepan.tables.table import GUESS, Table

    sample = load_sample(name)
    table = _loaded(Table(sample.table, Path(sample.title), GUESS), None, {}, progress)
    return replace(table, own_label=sample.label, own_size=sample.size, sample=name)


def _loaded(
    source: Table, path: Path | None, overrides: Overrides, progress: Progress
) -> LoadedTable:
    from trepan.evaluation.held_back import hold_back
    from trepan.tables.kinds import propose_columns
    from trepan.tables.profile import profile_columns

    frame = source.frame
    used, held_back = hold_back(len(frame), FIXED_SEED)
    progress("Looking at the columns", None)
    proposals = {each.column.name: each for each in propose_columns(frame, source.options.kinds)}
    columns = [proposal.column for proposal in proposals.values()]
    profiles = dict(zip(proposals, profile_columns(frame, columns, progress), strict=True))
    return LoadedTable(
        source.path.name, path, source, overrides, frame, proposals, profiles, used, held_back
    )


def with_columns(table: LoadedTable, columns: Iterable[Column], progress: Progress) -> LoadedTable:
    """`frame` stays the same object unless a column's values change."""
    from trepan.tables.changing import change_kind
    from trepan.tables.kinds import Proposal
    from trepan.tables.profile import profile_column

    for column in columns:
        name, source = column.name, table.source
        progress("Changing the column", None)
        changed = change_kind(source.frame, name, column.kind, source.options.decimal)
        converted = {other: notes for other, notes in table.converted.items() if other != name}
        if changed.frame is not source.frame:
            converted[name] = changed.notices
        if (name in converted) != (name in table.converted):
            frame = _with_values(table.frame, changed.frame[name])
            second = table.second and _following(table.second, [column])
            table = replace(table, frame=frame, converted=converted, second=second)
        table = replace(
            table,
            chosen={**table.chosen, name: column},
            proposals={**table.proposals, name: Proposal(column)},
            profiles={**table.profiles, name: profile_column(table.frame[name], column)},
        )
    return table


def with_second(
    table: LoadedTable,
    path: Path,
    overrides: Overrides,
    optional: Collection[str],
    progress: Progress,
) -> LoadedTable:
    """Holds back the rows of another file, which may lack the `optional` columns."""
    progress(f"Reading {path.name}", None)
    import numpy as np

    from trepan.evaluation.held_back import MOST_HELD_BACK_ROWS
    from trepan.tables.held_back import load_held_back
    from trepan.tables.table import ReadOptions

    options = ReadOptions(**overrides)
    source = load_held_back(path, table.source, options, progress, optional=optional)
    if source.frame.equals(table.source.frame):
        raise TrepanError(
            f"{path.name} has the very rows that the tree learns from, so they would prove "
            "nothing. Choose a table of other rows."
        )
    progress("Comparing the tables", None)
    shared = _shared_rows(source.frame, table.source.frame)
    # A few equal rows are chance. Most of them mean that one file was cut from the other.
    if overlaps := shared > len(source.frame) / 2:
        notice = f"{shared:,} of these rows are in the first table too, which flatters the tree."
        source = replace(source, notices=(notice, *source.notices))
    empty = tuple(source.frame.columns[source.frame.isna().all()])
    sha256 = file_sha256(path, progress)
    second = SecondTable(source, overrides, source.frame, sha256, empty, overlaps)
    shuffled = np.random.default_rng(FIXED_SEED).permutation(len(source.frame))
    return replace(
        table,
        second=_following(second, [table.chosen[name] for name in table.converted]),
        used=np.arange(len(table.frame)),
        held_back=np.sort(shuffled[:MOST_HELD_BACK_ROWS]),
    )


def without_second(table: LoadedTable, progress: Progress) -> LoadedTable:
    from trepan.evaluation.held_back import hold_back

    progress("Holding rows back", None)
    used, held_back = hold_back(len(table.frame), FIXED_SEED)
    return replace(table, second=None, used=used, held_back=held_back)


def _shared_rows(second: pd.DataFrame, first: pd.DataFrame) -> int:
    from pandas.util import hash_pandas_object

    filled = second.columns[second.notna().any()]
    # One empty cell is enough to turn whole numbers into floats, which hash differently.
    floats = {name: float for name in filled if second[name].dtype.kind in "iuf"}
    ours, theirs = (
        hash_pandas_object(frame[filled].astype(floats, errors="ignore"), index=False)
        for frame in (first, second)
    )
    return int(theirs.isin(ours).sum())


def _following(second: SecondTable, columns: Iterable[Column]) -> SecondTable:
    from trepan.tables.changing import change_kind

    source, frame = second.source, second.frame
    for column in columns:
        changed = change_kind(source.frame, column.name, column.kind, source.options.decimal)
        frame = _with_values(frame, changed.frame[column.name])
    return replace(second, frame=frame)


def _with_values(frame: pd.DataFrame, values: pd.Series[Any]) -> pd.DataFrame:
    changed = frame.copy(deep=False)
    changed[values.name] = values
    return changed


def with_special(table: LoadedTable, name: str, typed: str) -> Column:
    from trepan.tables.changing import with_special_values

    return with_special_values(table.proposals[name].column, typed, table.source.options.decimal)


def with_kind(table: LoadedTable, name: str, kind: Kind) -> Column:
    column = table.proposals[name].column
    return column if column.kind is kind else Column(name, kind)


def check_label(table: LoadedTable, label: str | None) -> None:
    if label is not None and label not in table.proposals:
        closest = get_close_matches(label, table.proposals, n=1, cutoff=0.5)
        way_out = f'The closest is "{closest[0]}".' if closest else "Choose one of its columns."
        raise TrepanError(f'{table.name} has no column "{label}" to be the label. {way_out}')
