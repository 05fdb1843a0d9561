"""How a table's columns become a model's inputs: the half of a model that its file often lacks."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from trepan.errors import TrepanError
from trepan.models.column_stats import ALPHABETICAL, SCALINGS, ColumnStats
from trepan.models.feeds import (
    MOST_CODES_SHOWN,
    MOST_CODES_STORED,
    MOST_DUMMIES,
    NAMES,
    RECONSTRUCTED,
    SET_BY_USER,
    AsRead,
    Codes,
    Feed,
    Fill,
    Indicator,
    Scaling,
    Step,
    with_feeds,
)
from trepan.models.landmarks import Matrix
from trepan.models.target_transform import TargetTransform, in_words, usual_transforms
from trepan.models.values import Vocabulary, meaning, spelt
from trepan.shareable import Shareable
from trepan.tree.conditions import Value
from trepan.wording import capitalised, counted, listed, quoted

_OWN_WORDS = (NAMES, RECONSTRUCTED, SET_BY_USER)

_EMPTY = "(empty)"
_MOST_TYPED = 200


@dataclass(frozen=True)
class Alternative:
    """Another preparation that was tried."""

    words: str
    """How it differs."""
    feeds: tuple[Feed, ...]
    variant: str
    accuracy: float | None
    """The share of the label's classes or variation that it gets, on rows not held back."""
    changed: float
    """The share of those rows that it gives another answer."""
    transform: TargetTransform | None = None


@dataclass(frozen=True)
class Preparation:
    """For each of a model's inputs, the column that it comes from and the steps between.

    `str()` gives it input by input, with each step's source.
    """

    feeds: tuple[Feed, ...]
    """In the model's order."""
    variant: str = ""
    """The way of running the saved files, such as "through encoder.pkl", if it is not plain."""
    class_names: tuple[Value, ...] = ()
    """What a saved encoder calls the model's classes 0, 1, …"""
    is_accepted: bool = False
    """The user has decided for it, whatever the evidence."""
    gives_number: bool = False
    """The model's answers are amounts, as its file says or as they show themselves."""
    transform: TargetTransform | None = None
    """What was done to a regressor's target before training, and is undone in its answers."""
    problems: tuple[str, ...] = field(default=(), compare=False)
    """Why the model cannot run with it."""
    doubts: tuple[str, ...] = field(default=(), compare=False)
    """Why it may not be the owner's. No tree is grown until they are settled."""
    notices: tuple[str, ...] = field(default=(), compare=False)
    accuracy: float | None = field(default=None, compare=False)
    alternatives: tuple[Alternative, ...] = field(default=(), compare=False)
    """Where it is in doubt: the best guess, and then its closest rivals."""

    @property
    def columns(self) -> list[str]:
        """The table's columns that the model needs."""
        return _columns(self.feeds)

    @property
    def categorical_columns(self) -> list[str]:
        """Those of `columns` that the model treats as categories, even if they hold numbers."""
        return _columns(
            feed
            for feed in self.feeds
            if feed.input.categorical or feed.indicator or (feed.codes and not feed.codes.is_rank)
        )

    @property
    def by_position(self) -> bool:
        """Whether the inputs have no names to find their columns by."""
        return not any(feed.input.name or feed.name for feed in self.feeds)

    @property
    def is_reconstructed(self) -> bool:
        """Whether any of it was inferred from the table, and not read from a file."""
        return RECONSTRUCTED in self._by_source()

    @property
    def reconstruction(self) -> str:
        """A sentence on what was inferred from the table, or "" if nothing was."""
        parts = self._by_source().get(RECONSTRUCTED)
        how = "taken as a best guess" if self.is_accepted else "reconstructed from the table"
        sentence = f"The model's preparation was not saved, and was {how}: {parts}."
        return Shareable(sentence) if parts else ""

    @property
    def summary(self) -> str:
        """What is done to the columns, and on whose word."""
        sentences = [f"It runs {self.variant}."] if self.variant else []
        for source, parts in self._by_source().items():
            start = capitalised(source) if source in _OWN_WORDS else f"From {source}"
            sentences.append(f"{start}: {parts}.")
        return " ".join(sentences) or "The columns go to the model as they are."

    @property
    def may_run_as_is(self) -> bool:
        """Whether the model could take the table with nothing reconstructed."""
        sources = ((feed.source, feed.codes and feed.codes.source) for feed in self.feeds)
        return not (self.variant or any(RECONSTRUCTED in each for each in sources))

    @property
    def is_edited(self) -> bool:
        """Whether the user has chosen any of its columns or steps."""
        return SET_BY_USER in self._by_source()

    @property
    def lines(self) -> list[str]:
        """A sentence on each input that has steps, for a report. It lists few categories."""
        crowded, lines = self.one_hot_sizes(MOST_CODES_SHOWN), []
        for feed in self.feeds:
            if feed.column in crowded and feed.indicator:
                size, source = crowded[feed.column], feed.indicator.source
                lines.append(f'The column "{feed.column}" makes {size:,} one-hot inputs ({source})')
            elif feed.fill and feed.fill.method and isinstance(feed.fill.value, str):
                unnamed = Fill(f"the {feed.fill.method} value", feed.fill.source)
                lines.append(_line(replace(feed, fill=unnamed)))
            elif feed.steps:
                lines.append(_line(feed))
        return [*dict.fromkeys(lines), *self._answer_lines]

    def one_hot_sizes(self, above: int) -> dict[str | None, int]:
        """The number of one-hot inputs of each column that has more than `above`."""
        sizes = Counter(feed.column for feed in self.feeds if feed.indicator)
        return {column: size for column, size in sizes.items() if size > above}

    @cached_property
    def storable(self) -> Preparation:
        """A copy without the lists of cells that could name people. Opening rebuilds them."""
        crowded = self.one_hot_sizes(MOST_DUMMIES)

        def shortened(feed: Feed) -> Feed:
            if feed.column in crowded and feed.indicator:
                blank = Indicator(None, None, feed.indicator.source)
                return replace(feed, name=None, indicator=blank)
            codes = feed.codes
            is_made_again = codes and (
                codes.method or codes.source not in (RECONSTRUCTED, SET_BY_USER)
            )
            if codes and is_made_again and len(codes.pairs) > MOST_CODES_STORED:
                codes = replace(codes, pairs=())
            name = feed.input.name or feed.name
            return replace(feed, name=name, codes=codes, as_read=feed.as_read and AsRead())

        return replace(self, feeds=tuple(map(shortened, self.feeds)))

    def needs(self, file: str) -> bool:
        """Whether the companion of this name does anything that `storable` does not hold."""
        sources = [f.codes.source for f in self.storable.feeds if f.codes and not f.codes.pairs]
        saved = self.transform.saved if self.transform else ""
        crowded = self.one_hot_sizes(MOST_DUMMIES)
        for feed in self.feeds:
            if feed.column in crowded and feed.indicator:
                sources += [feed.source, feed.indicator.source]
        return any(file in words for words in (self.variant, saved, *sources))

    def answers_as(self, other: Preparation) -> bool:
        """Whether the two give the model the same inputs, and name its classes alike."""
        return replace(self, is_accepted=other.is_accepted) == other

    def accepted(self) -> Preparation:
        """The same steps, on the user's word. Its doubts become notices."""
        notices = tuple(dict.fromkeys((*self.doubts, *self.notices)))
        return replace(self, is_accepted=True, doubts=(), notices=notices)

    def __str__(self) -> str:
        variant = [f"The model runs {self.variant}."] if self.variant else []
        return "\n".join([*variant, *map(_line, self.feeds), *self._answer_lines])

    @property
    def _answer_lines(self) -> list[str]:
        steps = self.transform.steps if self.transform else []
        told = "; ".join(f"{words} ({source})" for words, source in steps)
        return [f"Its answers: turned back from the target's {told}"] if steps else []

    def _by_source(self) -> dict[str, str]:
        groups: dict[str, dict[str, list[Feed]]] = defaultdict(lambda: defaultdict(list))
        for feed in self.feeds:
            if feed.source in (RECONSTRUCTED, SET_BY_USER):
                groups[feed.source]["the choice and order of"].append(feed)
            for step in feed.steps:
                # The parts of one file are told together.
                groups[file_of(step.source)][_noun(step)].append(feed)
        told = {
            source: [f"{noun} {_some(_columns(each))}" for noun, each in nouns.items()]
            for source, nouns in groups.items()
        }
        undone = defaultdict(list)
        for words, source in self.transform.steps if self.transform else ():
            undone[file_of(source)].append(words.partition(":")[0])
        for source, steps in undone.items():
            told.setdefault(source, []).append(
                f"answers turned back from the target's {listed(steps)}"
            )
        return {source: "; ".join(parts) for source, parts in told.items()}


class PreparationInDoubt(TrepanError):
    """The model may not be getting what it was trained on. `preparation` is the best guess."""

    def __init__(self, preparation: Preparation, way_out: str) -> None:
        super().__init__(f"{' '.join(preparation.doubts)} {way_out}", str(preparation))
        self.preparation = preparation


def file_of(source: str) -> str:
    """A step's source without the names of the parts within its files."""
    return re.sub(r' \(".*?"\)', "", source)


def _columns(feeds: Iterable[Feed]) -> list[str]:
    return list(dict.fromkeys(feed.column for feed in feeds if feed.column is not None))


def _line(feed: Feed) -> str:
    steps = "".join(f"; {step} ({step.source})" for step in feed.steps)
    return f'{feed.title}: the column "{feed.column}" ({feed.source}){steps}'


def _some(columns: list[str]) -> str:
    return quoted(columns) if len(columns) <= 3 else counted(len(columns), "column")


def _noun(step: Step) -> str:
    match step:
        case Scaling(method=method):
            return f"{method} scaling of"
        case Codes():
            return "codes for"
        case Indicator():
            return "one-hot inputs for"
        case Fill(value=value):
            return f"{step} in" if value is None else "the filling of gaps in"
    return f"the {step} of" if step.source in _OWN_WORDS else "the file's own spelling of"


class PreparationEditor:
    """The user's changes to a feed's "fill", "codes" or "scale". Each gives a new preparation."""

    def __init__(self, preparation: Preparation, table: pd.DataFrame) -> None:
        self.preparation, self._columns = preparation, ColumnStats(table)

    def may_change(self, feed: Feed, step: str) -> bool:
        """Whether the step is open: not behind the model's own encoder, nor without a column."""
        if any(each.column is None for each in self.preparation.feeds):
            return False
        is_number = self._columns.gives_numbers(feed)
        is_plain = feed.input.takes in ("number", "integer", "any") and not feed.input.categorical
        if step == "fill":
            return (is_plain and is_number) or self._columns.has_gaps(feed.column)
        if step == "codes":
            is_few = self._columns.size(feed.column) <= _MOST_TYPED
            return is_plain and not feed.indicator and (is_few or bool(feed.codes))
        return is_plain and is_number

    def options(self, feed: Feed, step: str) -> dict[str, Preparation]:
        """The usual choices for the step, by their words."""
        columns = self._columns
        if step == "fill":
            is_number = not (feed.codes or feed.indicator) and columns.is_number(feed.column)
            fills = columns.fills(feed, SET_BY_USER)
            fills += [Fill(None, SET_BY_USER, 0.0)] if is_number else []
            named = {"Left as they are": None} | {capitalised(str(fill)): fill for fill in fills}
            return {words: self._filled(feed, fill) for words, fill in named.items()}
        if step == "codes":
            rules = columns.rules(feed.column) if columns.is_text(feed.column) else ()
            codes = {capitalised(rule): columns.codes(feed, rule, SET_BY_USER) for rule in rules}
            none = {} if feed.takes_numbers and rules else {"No codes": None}
            feeds = {w: columns.changed(feed, codes=each) for w, each in (none | codes).items()}
        else:
            plain = replace(feed, log=None, scale=None)
            feeds = {"No scaling": plain}
            for method in SCALINGS:
                feeds[capitalised(method)] = columns.scaled(feed, method, SET_BY_USER)
            for log in columns.logs(feed, SET_BY_USER):
                feeds[capitalised(str(log))] = replace(plain, log=log)
        return {words: self._having(each) for words, each in feeds.items()}

    def all_scaled(self, method: str | None) -> Preparation:
        """Return the preparation with every number scaled by `method`, or by none for None."""
        feeds = (feed for feed in self.preparation.feeds if self.may_change(feed, "scale"))
        return self._having(*(self._columns.scaled(feed, method, SET_BY_USER) for feed in feeds))

    def transforms(self, amounts: Matrix, saved: Iterable[str]) -> dict[str, Preparation]:
        """What the answers may be, by its words. `saved` are the parts that a target may need."""
        usual = usual_transforms(amounts, saved, SET_BY_USER)
        named = {in_words(each): each for each in (None, *usual)}
        return {words: replace(self.preparation, transform=each) for words, each in named.items()}

    def transform_prompt(self) -> tuple[str, str]:
        """What to type for the scaling of a target, and the text to start from."""
        transform = self.preparation.transform
        scale = (transform and transform.scale) or Scaling("linear", SET_BY_USER)
        return "Each answer is multiplied by the spread, and the centre is added.", _figures(scale)

    def typed_transform(self, text: str) -> Preparation:
        """Return the preparation with the target's scaling as typed, behind any logarithm."""
        curve = self.preparation.transform.curve if self.preparation.transform else ""
        transform = TargetTransform(SET_BY_USER, curve, _typed_scale(text))
        return replace(self.preparation, transform=transform)

    def prompt(self, feed: Feed, step: str) -> tuple[str, str]:
        """What to type for the step, and the text to start from."""
        if step == "fill":
            fill = feed.fill or self._columns.fills(feed)[0]
            gap, value = (_EMPTY if v is None else spelt(v) for v in (fill.gap, fill.value))
            about = f"Give the cell and what it becomes, such as {_EMPTY} = 0, or -999 = {_EMPTY}."
            return about, f"{gap} = {value}"
        if step == "scale":
            scale = feed.scale or self._columns.scales(feed, "standard")[0]
            about = "The model is given the value less the centre, divided by the spread."
            return about, _figures(scale)
        pairs = (feed.codes or self._columns.codes(feed, ALPHABETICAL)).pairs[:_MOST_TYPED]
        lines = (f"{_EMPTY if v is None else spelt(v)} = {spelt(code)}" for v, code in pairs)
        return "Give each value the number that the model knows it by.", "\n".join(lines)

    def typed(self, feed: Feed, step: str, text: str) -> Preparation:
        """Return the preparation with the step as typed, or refuse text unlike the `prompt`."""
        pairs = _pairs(text)
        if step == "fill":
            (gap, value), is_text = pairs[0], self._columns.is_text(feed.column)
            if len(pairs) > 1 or gap == value or (is_text and (gap or not value)):
                raise TrepanError(f"Give one line, such as {_EMPTY} = 0.")
            filling = value if is_text or value is None else _number(value)
            fill = Fill(filling, SET_BY_USER, None if gap is None else _number(gap))
            return self._filled(feed, fill)
        if step == "scale":
            return self._having(replace(feed, scale=_typed_scale(text)))
        numbers = {name: _number(value) for name, value in pairs}
        known = Vocabulary(name for name in numbers if name is not None)
        if lacking := [v for v in self._columns.counts(feed.column) if known.find(v) is None]:
            raise TrepanError(f"Give a number for {quoted(map(spelt, lacking))} too.")
        codes = Codes(tuple(numbers.items()), SET_BY_USER)
        return self._having(self._columns.changed(feed, codes=codes))

    def _filled(self, feed: Feed, fill: Fill | None) -> Preparation:
        feeds = (each for each in self.preparation.feeds if each.column == feed.column)
        return self._having(*(self._columns.changed(each, fill=fill) for each in feeds))

    def _having(self, *feeds: Feed) -> Preparation:
        return replace(self.preparation, feeds=with_feeds(self.preparation.feeds, feeds))


def _figures(scale: Scaling) -> str:
    return f"centre = {scale.centre:.10g}\nspread = {scale.spread:.10g}"


def _typed_scale(text: str) -> Scaling:
    numbers = {name: _number(value) for name, value in _pairs(text)}
    if set(numbers) != {"centre", "spread"} or numbers["spread"] <= 0:
        raise TrepanError("Give a centre, and a spread above 0.")
    return Scaling("linear", SET_BY_USER, numbers["centre"], numbers["spread"])


def _pairs(text: str) -> list[tuple[Any, Any]]:
    lines = [line.rpartition("=") for line in text.splitlines() if line.strip()]
    if not lines or not all(name.strip() and value.strip() for name, _, value in lines):
        raise TrepanError("Each line needs something on both sides of an =.")
    pairs = [(name.strip(), value.strip()) for name, _, value in lines]
    return [(None if a == _EMPTY else a, None if b == _EMPTY else b) for a, b in pairs]


def _number(text: str | None) -> float:
    number: Value = meaning((text or _EMPTY).replace("−", "-"))
    if isinstance(number, str | bool) or not math.isfinite(number):
        raise TrepanError(f'"{text or _EMPTY}" is not a number. Write one such as 2 or -0.5.')
    return float(number)
