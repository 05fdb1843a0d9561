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
from trepan.models.formats import sha256_of
from trepan.models.recorded import has_answer
from trepan.progress import Progress
from trepan.samples import load_sample
from trepan.tables.table import GUESS, ReadOptions, Table
from trepan.tree.columns import Column, Kind

if TYPE_CHECKING:
    import pandas as pd

    from trepan.engine.arrays import Indices
    from trepan.evaluation.held_back import RowSplit
    from trepan.tables.kinds import Proposal
    from trepan.tables.profile import Profile


# The user's seed moves neither the held-back rows nor the network. So no network has seen a
# held-back row, and a seed gives one tree whether it was set before the training or after.
FIXED_SEED = 0

Overrides = Mapping[str, Any]
"""The fields of `ReadOptions` that the user has set. The rest are guessed."""


@dataclass(frozen=True, eq=False)
class SecondTable:
    """A table whose rows are held back, in place of a quarter of the first one's."""

    source: Table
    overrides: Overrides
    frame: pd.DataFrame
    """With the kinds that were chosen for the first."""
    sha256: str
    empty_columns: tuple[str, ...]
    """Those that the file lacks are among them."""


@dataclass(frozen=True)
class StoredSplit:
    """Which rows were used and held back, as a project stores them: one bit for each row."""

    files: tuple[str, str]
    """The SHA-256 of the table and of the held-back table, where they have one."""
    columns: tuple[str, ...]
    """Those in which rows were compared to find copies."""
    note: str
    used: bytes
    held_back: bytes

    def unpacked(self, table: LoadedTable) -> RowSplit:
        """Return the rows' positions in `table`."""
        import numpy as np

        from trepan.evaluation.held_back import RowSplit

        def positions(bits: bytes, frame: pd.DataFrame) -> Indices:
            # The length is looked at first, since every byte becomes eight positions.
            fitting = bits if len(bits) <= len(frame) // 8 + 1 else b""
            found = np.flatnonzero(np.unpackbits(np.frombuffer(fitting, np.uint8)))
            return found if found.size and found[-1] < len(frame) else found[:0]

        used = positions(self.used, table.frame)
        held_back = positions(self.held_back, (table.second or table).frame)
        overlap = not table.second and np.isin(held_back, used).any()
        if overlap or not (used.size and held_back.size):
            raise TrepanError(
                f"The project's held-back rows do not fit {table.name}. Open the table by itself, "
                "and grow a new tree."
            )
        return RowSplit(used, held_back, self.note)


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """A table that is ready for a tree: read, with its columns' kinds, and split."""

    name: str
    path: Path | None
    source: Table
    """As it was read, so that a change of kind can be taken back."""
    overrides: Overrides
    frame: pd.DataFrame
    proposals: Mapping[str, Proposal]
    """By column name, in the table's order."""
    profiles: Mapping[str, Profile]
    split: RowSplit
    split_columns: tuple[str, ...]
    """Those in which rows were compared for the split."""
    own_label: str | None = None
    chosen: Mapping[str, Column] = field(default_factory=dict)
    """The columns that the user has changed since the reading."""
    converted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The text columns that have become numbers, each with what was lost on the way."""
    second: SecondTable | None = None
    sha256: str = ""
    """Of the file when it was read."""
    sample: str | None = None
    copies_on_both_sides: bool = False
    """True for a project whose split was made without regard to repeated rows."""
    stored_split: StoredSplit | None = None
    """A project's. It stands in for a new split of the same files by the same columns."""

    @cached_property
    def packed_split(self) -> StoredSplit:
        """The present split, for a project."""
        import numpy as np

        used, held_back = (np.packbits(np.bincount(rows)) for rows in (self.used, self.held_back))
        return StoredSplit(
            self.digests, self.split_columns, self.split.note, used.tobytes(), held_back.tobytes()
        )

    @property
    def digests(self) -> tuple[str, str]:
        """The SHA-256 of its file and of the held-back table's, where there are such."""
        return self.sha256, self.second.sha256 if self.second else ""

    @property
    def used(self) -> Indices:
        """The positions of the rows that a tree or a network may learn from."""
        return self.split.used

    @property
    def held_back(self) -> Indices:
        """The positions of the held-back rows, in the second table if there is one."""
        return self.split.held_back

    @property
    def notices(self) -> tuple[str, ...]:
        """What the reading, and any change of kind, did to the cells."""
        return (
            *(note for notes in self.converted.values() for note in notes),
            *self.source.notices,
        )

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Each column with its kind, in the table's order."""
        return tuple(proposal.column for proposal in self.proposals.values())

    @property
    def files(self) -> tuple[Table, Table | None]:
        """The readings of its files, each of which equals only itself."""
        return self.source, self.second.source if self.second else None

    def held_back_rows(self) -> pd.DataFrame:
        """Return the held-back rows, from whichever table has them."""
        return (self.second.frame if self.second else self.frame).iloc[self.held_back]

    def is_version_of(self, other: LoadedTable | None) -> bool:
        """Return whether both come from one file or sample, however it was read."""
        return other is not None and (self.path, self.name) == (other.path, other.name)

    def equals(self, other: LoadedTable) -> bool:
        """Whether both are the same files, read and split alike, with the same columns."""

        def contents(table: LoadedTable) -> object:
            second = table.second and (table.second.sha256, table.second.overrides)
            return table.sample, table.sha256, table.overrides, table.proposals, second

        is_split_alike = self.copies_on_both_sides == other.copies_on_both_sides
        return self.is_version_of(other) and is_split_alike and contents(self) == contents(other)


def read_table(
    path: Path, overrides: Overrides, progress: Progress, earlier: LoadedTable | None = None
) -> LoadedTable:
    """Read a table's file. Choices for an `earlier` reading of it are kept where they fit."""
    progress(f"Reading {path.name}", None)
    from trepan.tables.reading import load_table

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
    """Return a file's SHA-256, or raise `TrepanError` if it cannot be read."""
    progress(f"Reading {path.name}", None)
    try:
        return sha256_of(path)
    except OSError as error:
        raise TrepanError(
            f"{path.name} could not be read: {error.strerror}. Check the file, and open it again."
        ) from error


def read_sample(name: str, progress: Progress) -> LoadedTable:
    """Load one of the samples that come with Trepan, with its label."""
    progress("Opening the sample", None)
    sample = load_sample(name)
    table = _loaded(Table(sample.table, Path(sample.title), GUESS), None, {}, progress)
    return replace(table, own_label=sample.label, sample=name)


def table_in_memory(rows: Any, progress: Progress) -> LoadedTable:
    """Take a pandas, Polars or Arrow table as it is."""
    import pandas as pd

    from trepan.frames import Form, as_pandas

    if not isinstance(rows := as_pandas(rows), pd.DataFrame):
        raise TrepanError(f"The table is a {type(rows).__name__}. Give a file or a DataFrame.")
    frame = Form.of(rows).frame(rows).reset_index(drop=True)
    return _loaded(Table(frame, Path("the table in memory"), GUESS), None, {}, progress)


def _loaded(
    source: Table, path: Path | None, overrides: Overrides, progress: Progress
) -> LoadedTable:
    from trepan.evaluation.held_back import split_rows
    from trepan.tables.kinds import propose_columns
    from trepan.tables.profile import profile_columns

    frame = source.frame
    progress("Looking at the columns", None)
    proposals = {each.column.name: each for each in propose_columns(frame, source.options.kinds)}
    columns = [proposal.column for proposal in proposals.values()]
    profiles = dict(zip(proposals, profile_columns(frame, columns, progress), strict=True))
    names = _testable(columns)
    split = split_rows(frame[names])
    return LoadedTable(
        source.path.name, path, source, overrides, frame, proposals, profiles, split, tuple(names)
    )


def _testable(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns if column.kind is not Kind.IGNORED]


def split_by(
    table: LoadedTable, columns: Iterable[Column], answered_in: str | None = None
) -> LoadedTable:
    """Return the table split for a tree of these columns: rows that agree in them are copies.

    Rows that have no answer in the column `answered_in` are on neither side.
    """
    from trepan.evaluation.held_back import split_rows, split_tables

    names, both_sides = _testable(columns), table.copies_on_both_sides
    second, stored = table.second, table.stored_split
    names = [name for name in names if not (second and name in second.empty_columns)]
    if stored and (stored.files, set(stored.columns)) == (table.digests, set(names)):
        split = stored.unpacked(table)
    elif second:
        rows = table.frame[names], second.frame[names]
        split = split_tables(*rows, copies_on_both_sides=both_sides)
    else:
        split = split_rows(table.frame[names], copies_on_both_sides=both_sides)
    if answered_in is not None:
        split = _answered(split, table, answered_in)
    if split.equals(table.split) and set(names) == set(table.split_columns):
        return table
    return replace(table, split=split, split_columns=tuple(names))


def _answered(split: RowSplit, table: LoadedTable, name: str) -> RowSplit:
    used = split.used[has_answer(table.frame[name])[split.used]]
    held_back = split.held_back[has_answer((table.second or table).frame[name])[split.held_back]]
    if not (used.size and held_back.size):
        where = table.second.source.path.name if table.second and used.size else table.name
        raise TrepanError(
            f'{where} has too few answers in "{name}" to both grow a tree and judge it. Open a '
            "table in which more of that column is filled."
        )
    return replace(split, used=used, held_back=held_back)


def with_stored_split(table: LoadedTable, stored: StoredSplit | None) -> LoadedTable:
    """Return the table with a project's split, or with a new one if that is of other files."""
    if not (stored and stored.files == table.digests):
        return split_by(table, table.columns)
    split = stored.unpacked(table)
    return replace(table, split=split, split_columns=stored.columns, stored_split=stored)


def with_columns(table: LoadedTable, columns: Iterable[Column], progress: Progress) -> LoadedTable:
    """Return the table with these columns changed. `frame` is new only if values change."""
    from trepan.tables.kinds import Proposal, change_kind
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
            table = replace(
                table, frame=frame, converted=converted, second=second, stored_split=None
            )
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
    """Return the table holding back another file's rows, which may lack the `optional` columns."""
    progress(f"Reading {path.name}", None)
    from trepan.tables.held_back import load_held_back

    options = ReadOptions(**overrides)
    source = load_held_back(path, table.source, options, progress, optional=optional)
    if source.frame.equals(table.source.frame):
        raise TrepanError(
            f"{path.name} has the very rows that the tree learns from, so they would prove "
            "nothing. Choose a table of other rows."
        )
    empty = tuple(source.frame.columns[source.frame.isna().all()])
    sha256 = file_sha256(path, progress)
    second = SecondTable(source, overrides, source.frame, sha256, empty)
    second = _following(second, [table.chosen[name] for name in table.converted])
    progress("Comparing the tables", None)
    return split_by(replace(table, second=second), table.columns)


def without_second(table: LoadedTable, progress: Progress) -> LoadedTable:
    """Return the table holding back its own rows again."""
    progress("Holding rows back", None)
    return split_by(replace(table, second=None), table.columns)


def _following(second: SecondTable, columns: Iterable[Column]) -> SecondTable:
    from trepan.tables.kinds import change_kind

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
    """Return a column with the special values that the user has typed."""
    from trepan.tables.kinds import with_special_values

    return with_special_values(table.proposals[name].column, typed, table.source.options.decimal)


def with_kind(table: LoadedTable, name: str, kind: Kind) -> Column:
    """Return a column as another kind."""
    column = table.proposals[name].column
    return column if column.kind is kind else Column(name, kind)


def check_label(table: LoadedTable, label: str | None) -> None:
    """Refuse a label that is not one of the table's columns, and suggest the closest."""
    if label is not None and label not in table.proposals:
        closest = get_close_matches(label, table.proposals, n=1, cutoff=0.5)
        way_out = f'The closest is "{closest[0]}".' if closest else "Choose one of its columns."
        raise TrepanError(f'{table.name} has no column "{label}" to be the label. {way_out}')


@dataclass(frozen=True, eq=False)
class Preview:
    """A file's first rows, for the user who has to say how it is read."""

    table: Table | None
    """None where the file cannot be read with these options at all."""
    proposals: tuple[Proposal, ...]
    sheets: tuple[str, ...]
    doubts: tuple[str, ...]
    """Why the file would be refused."""


def preview(
    path: Path, overrides: Overrides, kinds: Mapping[str, Kind], progress: Progress
) -> Preview:
    """Read a file's first rows, with the `kinds` that were chosen after an earlier reading."""
    progress(f"Reading {path.name}", None)
    from trepan.tables.kinds import propose_columns
    from trepan.tables.reading import list_sheets, preview_table

    try:
        table = preview_table(path, ReadOptions(**overrides), progress=progress)
    except TrepanError as error:
        return Preview(None, (), list_sheets(path, overrides.get("sheet")), (str(error),))
    proposals = propose_columns(table.frame, {**kinds, **table.options.kinds})
    return Preview(table, proposals, table.sheets, table.doubts)
