"""Where the table's cells are not what the model's inputs were trained on."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from trepan.errors import TrepanError
from trepan.models.feeds import Feed
from trepan.models.model import Value
from trepan.models.signature import Takes
from trepan.models.values import distinct, spelt
from trepan.tree.conditions import in_order
from trepan.wording import counted, quoted


def faults_of(feeds: Sequence[Feed], table: pd.DataFrame) -> Iterator[str]:
    """Sentences on the columns that the model cannot take at all."""
    for feed in feeds:
        cells = table[feed.column]
        if feed.indicator or feed.input.takes not in (Takes.NUMBER, Takes.INTEGER):
            continue
        try:
            feed.cells(cells, {})
        except TrepanError as error:
            yield str(error)
        else:
            if feed.input.takes == Takes.INTEGER and cells.dtype.kind == "f" and (cells % 1).any():
                yield (
                    f'The model takes whole numbers for "{feed.title}", and the column '
                    f'"{feed.column}" has fractions. Check the column, or export the model with a '
                    "float input."
                )


def doubts_about(feeds: Sequence[Feed], table: pd.DataFrame, label: str | None) -> Iterator[str]:
    """Sentences on what the model would take without a word, and perhaps get wrong."""
    dummies: dict[str | None, list[Value | None]] = defaultdict(list)
    for feed in feeds:
        if feed.indicator:
            dummies[feed.column] += [feed.indicator.value, feed.indicator.also]
            if feed.indicator.also:
                yield _none_is_empty(feed)
        elif feed.input.categories is not None:
            yield from _about_encoder(feed, table[feed.column])
    if dummies:
        yield f"The model's one-hot inputs are rebuilt from {quoted(dummies)}."
    for column, values in dummies.items():
        yield from _about_dummies(values, table[column])
    uses = Counter(feed.column for feed in feeds if not feed.indicator)
    if twice := [column for column, count in uses.items() if count > 1]:
        yield f"More than one input is given {quoted(twice)}. Check the matching."
    if label in uses:
        yield (
            f'The model takes the label "{label}" as an input, so it may just be repeating it. '
            "Check that this is the right label."
        )


def unseen_values(feed: Feed, cells: pd.Series[Any]) -> list[Value]:
    if feed.indicator or feed.input.categories is None:
        return []
    new = [value for value in distinct(cells) if feed.vocabulary.find(value) is None]
    return [value for value in new if not feed.takes_as_empty(value)]


def _about_encoder(feed: Feed, cells: pd.Series[Any]) -> Iterator[str]:
    if unseen := unseen_values(feed, cells):
        yield _never_saw(unseen, feed.vocabulary.known, cells)
    if feed.takes_as_empty("None") and "None" in distinct(cells):
        yield _none_is_empty(feed)
    if cells.hasnans and feed.missing_as is not None:
        yield f'Empty cells of "{feed.column}" go to the model as its category "{feed.missing_as}".'
    elif cells.hasnans and not feed.input.knows_missing:
        yield (
            f'The model never saw an empty cell in "{feed.column}", and the table has '
            f"{cells.isna().sum():,}. Its answers for those rows may mean little."
        )


def _none_is_empty(feed: Feed) -> str:
    return f'"None" in "{feed.column}" goes to the model as an empty cell, as pandas reads it.'


def _about_dummies(values: list[Value | None], cells: pd.Series[Any]) -> Iterator[str]:
    held = in_order(distinct(cells))
    known = {value for value in values if value is not None}
    without_input = [value for value in held if value not in known]
    without_rows = in_order(known.difference(held))
    # drop_first leaves the first value without an input, and that needs no word.
    if without_input not in ([], held[:1]) or (without_input and without_rows):
        yield (
            f'The model has no input for {quoted(map(spelt, without_input))} in "{cells.name}". '
            "That is right for one category left out in training, and any other is mistaken for "
            f"that one.{_hint(without_input, without_rows)} Check the table's spelling."
        )
    if without_rows:
        yield (
            f'No row has {quoted(map(spelt, without_rows))} in "{cells.name}", so the model is '
            "always given 0 for that."
        )


def _never_saw(unseen: list[Value], known: Sequence[Value], cells: pd.Series[Any]) -> str:
    rows = counted(int(cells.isin(unseen).sum()), "row")
    return (
        f'The model never saw {quoted(map(spelt, unseen))} in "{cells.name}" ({rows}).'
        f"{_hint(unseen, known)} Its answers there may mean little: check the table's spelling."
    )


def _hint(unseen: Iterable[Value], known: Sequence[Value]) -> str:
    folded = {spelt(value).strip().casefold(): value for value in known}
    alike = [folded[key] for value in unseen if (key := spelt(value).strip().casefold()) in folded]
    return f" It knows {quoted(map(spelt, alike or known), most=3)}." if known else ""
