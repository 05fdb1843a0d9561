"""Which of the table's columns goes into which of the model's inputs."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from trepan.errors import TrepanError
from trepan.models.category_orders import with_category_orders
from trepan.models.doubts import doubts_about, faults_of
from trepan.models.dummies import find_dummies
from trepan.models.feeds import Feed
from trepan.models.signature import Input, Signature, Takes
from trepan.models.spelling import pair_off, spellings
from trepan.models.values import Vocabulary, distinct, is_text
from trepan.wording import counted, quoted

_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class Matching:
    feeds: tuple[Feed, ...]
    """One for each of the model's inputs, in the model's order."""
    by_position: bool
    problems: tuple[str, ...]
    """Why the model cannot run with this matching. Empty if it can."""
    notices: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(feed.column for feed in self.feeds if feed.column is not None))

    @property
    def categorical_columns(self) -> list[str]:
        coded = {feed.column for feed in self.feeds if feed.input.categorical or feed.indicator}
        return [column for column in self.columns if column in coded]


def match(
    signature: Signature,
    table: pd.DataFrame,
    label: str | None = None,
    choices: Mapping[int, str] | None = None,
) -> Matching:
    """Match by name where the model has names, and otherwise by position without the label.

    `choices` are the user's own: the column for the input at each position that they changed.
    """
    choices = choices or {}
    _check_table(table, [*choices.values(), *([] if label is None else [label])])
    others = [column for column in table.columns if column != label]
    inputs = signature.inputs or tuple(Input(str(column)) for column in others)
    by_position = any(each.name is None for each in inputs)
    notices: list[str] = []
    if signature.inputs is None:
        feeds = [Feed(each, at, others[at]) for at, each in enumerate(inputs)]
        notices.append(
            f"The model does not list its columns, so it is given all {len(others):,}"
            f"{'' if label is None else ' besides the label'}."
        )
    elif by_position:
        feeds = _by_position(signature, table, label, notices)
    else:
        feeds = _by_name(signature, table, label)
    feeds = [
        Feed(feed.input, at, choices[at]) if at in choices else feed
        for at, feed in enumerate(feeds)
    ]

    problems = list(_gaps(feeds, others, label, by_position))
    if not problems:
        try:
            feeds = with_category_orders(feeds, signature, table, notices)
        except TrepanError as error:
            problems.append(str(error))
    if not problems:
        feeds = [_with_missing_mark(feed, table[feed.column]) for feed in feeds]
        feeds = [_with_later_encoder(feed, signature, table[feed.column]) for feed in feeds]
        problems = list(faults_of(feeds, table))
        notices += doubts_about(feeds, table, label)
        if by_position:
            notices.insert(
                0,
                "The model has no column names, so it is given these in this order: "
                f"{quoted((feed.column for feed in feeds), most=8)}. Check that it was trained so.",
            )
    return Matching(tuple(feeds), by_position, tuple(problems), tuple(notices))


def _check_table(table: pd.DataFrame, named: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame):
        raise TrepanError(
            f"The table must be a pandas DataFrame, not {type(table).__name__}. Use read_table."
        )
    if table.empty:
        raise TrepanError(
            "The table is empty. Choose one with rows like those the model was trained on."
        )
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise TrepanError(f"The table has several columns named {quoted(repeated)}. Rename them.")
    for name in named:
        if name not in table.columns:
            raise TrepanError(f'The table has no column "{name}".{_closest(name, table.columns)}')


def _by_name(signature: Signature, table: pd.DataFrame, label: str | None) -> list[Feed]:
    inputs = signature.inputs or ()
    names = [str(each.name) for each in inputs]
    ways = spellings(signature.respells)
    columns: dict[str, Any] = pair_off(names, table.columns, ways)
    # get_dummies removes the column that it expands, so beside `age`, `age_2` is something else.
    spare = table.drop(columns=[*columns.values(), label], errors="ignore")
    dummies = find_dummies(names, columns, spare, ways)
    return [
        Feed(each, at, *dummies[name]) if name in dummies else Feed(each, at, columns.get(name))
        for at, (each, name) in enumerate(zip(inputs, names, strict=True))
    ]


def _by_position(
    signature: Signature, table: pd.DataFrame, label: str | None, notices: list[str]
) -> list[Feed]:
    inputs = signature.inputs or ()
    columns = [column for column in table.columns if column != label]
    if label is None and len(columns) == len(inputs) + 1:
        candidates = _could_be_label(signature, table)
        if len(candidates) == 1 and candidates[0] in (columns[0], columns[-1]):
            columns.remove(candidates[0])
            notices.append(f'"{candidates[0]}" looks like the label, so the model is not given it.')
    fits = len(columns) == len(inputs)
    return [Feed(each, at, columns[at] if fits else None) for at, each in enumerate(inputs)]


def _could_be_label(signature: Signature, table: pd.DataFrame) -> list[str]:
    """The columns that hold the model's classes, or failing that, text that it cannot take."""
    classes = Vocabulary(signature.classes)

    def holds_classes(column: str) -> bool:
        values = distinct(table[column])
        return len(values) > 1 and all(classes.find(value) is not None for value in values)

    if all(each.takes in (Takes.NUMBER, Takes.INTEGER) for each in signature.inputs or ()):
        text = [column for column in table.columns if is_text(table[column])]
        if text and not signature.unplaced_categories:
            return [column for column in text if table[column].nunique() <= len(signature.classes)]
    return list(filter(holds_classes, table.columns))


def _gaps(
    feeds: Sequence[Feed], others: Sequence[str], label: str | None, by_position: bool
) -> Iterator[str]:
    gaps = [feed.title for feed in feeds if feed.column is None]
    if not feeds:
        yield "The table has no column besides the label. Choose the one the model was made for."
    elif gaps and by_position:
        yield (
            f"The model takes {counted(len(feeds), 'column')} and has no names for them, and the "
            f"table has {len(others):,}{'' if label is None else ' besides the label'}. "
            f"{'Name the label, choose' if label is None else 'Choose'} the column for each input, "
            "or use a table with only the model's columns, in the order of its training."
        )
    elif gaps:
        used = {feed.column for feed in feeds}
        closest = _closest(gaps[0], [column for column in others if column not in used])
        more = f" It also lacks {quoted(gaps[1:])}." if gaps[1:] else ""
        yield (
            f'The model needs a column "{gaps[0]}", and the table has none.{closest}{more} '
            "Rename the table's columns, or choose the table that the model was made for."
        )


def _closest(name: str, columns: Any) -> str:
    folded = {str(column).lower(): column for column in columns}
    close = difflib.get_close_matches(str(name).lower(), folded, n=1)
    return f' The closest is "{folded[close[0]]}".' if close else ""


def _with_later_encoder(feed: Feed, signature: Signature, cells: pd.Series[Any]) -> Feed:
    """A category if an encoder behind the user's own step knows the column's values as they are.

    Otherwise that step has changed them, perhaps from an age into its band.
    """
    known = dict(signature.encoded_later).get(feed.title)
    if not known or feed.input.categorical:
        return feed
    vocabulary = Vocabulary(known)
    kept = cells.isin([value for value in distinct(cells) if vocabulary.find(value) is not None])
    if kept.sum() < _NEARLY_ALL * cells.count():
        return feed
    return replace(feed, input=replace(feed.input, categorical=True))


def _with_missing_mark(feed: Feed, cells: pd.Series[Any]) -> Feed:
    if feed.indicator or not feed.input.categories:
        return feed
    return replace(feed, missing_as=feed.vocabulary.missing_mark(distinct(cells)))
