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
from trepan.models.wording import counted, quoted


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
    dummies = defaultdict(list)
    for feed in feeds:
        if feed.indicator:
            dummies[feed.column].append(feed.indicator.value)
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
    return [value for value in distinct(cells) if feed.vocabulary.find(value) is None]


def _about_encoder(feed: Feed, cells: pd.Series[Any]) -> Iterator[str]:
    if unseen := unseen_values(feed, cells):
        yield _never_saw(unseen, feed.vocabulary.known, cells)
    if feed.missing_as is not None:
        yield f'Empty cells of "{feed.column}" go to the model as its category "{feed.missing_as}".'
    elif cells.hasnans and not feed.input.knows_missing:
        yield (
            f'The model never saw an empty cell in "{feed.column}", and the table has '
            f"{cells.isna().sum():,}. Its answers for those rows may mean little."
        )


def _about_dummies(values: list[Value | None], cells: pd.Series[Any]) -> Iterator[str]:
    known = [value for value in values if value is not None]
    held = distinct(cells)
    without_input = sorted(
        set(held) - set(known), key=lambda value: (isinstance(value, str), value)
    )
    without_rows = [value for value in known if value not in held]
    # drop_first leaves one value without an input, which is the first in sorted order.
    baseline = without_input[:1] if known and without_input[:1] == _first(held) else []
    if unseen := (without_input if without_rows else without_input[len(baseline) :]):
        if len(without_input) == 1 and not without_rows:
            yield (
                f'The model has no input for "{spelt(unseen[0])}" in "{cells.name}". That is right '
                "only if it was the category left out in training."
            )
        else:
            yield (
                f"The model has no input for {quoted(map(spelt, without_input))} in "
                f'"{cells.name}", so it cannot tell them from a category left out in training.'
                f"{_hint(without_input, without_rows)} Check the table's spelling."
            )
    if without_rows:
        yield (
            f'No row has {quoted(map(spelt, without_rows))} in "{cells.name}", so the model\'s '
            "input for it is always 0."
        )


def _first(values: list[Value]) -> list[Value]:
    return sorted(values, key=lambda value: (isinstance(value, str), value))[:1]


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
