"""Describes segments in figures and charts: what sets each apart, and how the model answers.

In charts they are numbered from 1.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.cells import plain, quantities
from trepan.charts import MOST_BARS, Bar, Chart, Ink, Listing, share_bar
from trepan.engine.arrays import Flags, Floats, Indices
from trepan.evaluation.fidelity import ClassFidelity
from trepan.evaluation.number_errors import mean_of, typical_error
from trepan.evaluation.rule_table import rule_table
from trepan.evaluation.shares import Estimate, Share, percent
from trepan.progress import Progress, unwatched
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Names
from trepan.tree.nodes import Tree
from trepan.wording import counted, rounded_cell

# In lengths of the range that holds the middle 98% of a column's numbers.
_FAR_OUT = 10
# "Mostly red" says more than "seldom blue", so a rarer value must stand out by this much more.
_RARER_MARGIN = 1.5

NO_HELD_BACK = "No held-back rows"
_MARKED, _STRONG = 0.25, 0.8
_MOST_TRAITS, _MOST_CLASSES = 3, 12


@dataclass(frozen=True)
class Average:
    """A number column's average in one segment, against that of all rows."""

    column: str
    distance: float
    """From all rows' average, in their standard deviations."""
    here: float
    everywhere: float
    far_out: int = 0
    """Cells of the column that were left out, since they would swamp all the others."""


@dataclass(frozen=True)
class Frequency:
    """How often a column holds one value in a segment, against all rows."""

    column: str
    distance: float
    """As for an average, of a number that is 1 where the cell has the value and otherwise 0."""
    value: Value | None
    """A category or a special value. None is an empty cell."""
    here: Share
    everywhere: Share


Trait = Average | Frequency


@dataclass(frozen=True)
class SegmentProfile:
    """A segment's size, and what sets it apart."""

    size: Share
    traits: tuple[Trait, ...]
    """The most marked of each column, and the most marked column first."""


@dataclass(frozen=True)
class SegmentAnswers:
    """What the model says of the rows in one segment, and how near the tree comes."""

    rows: int
    classes: Mapping[Value, Share]
    """Those that the model gives, the commonest first."""
    agreement: Share | None
    """None without a tree, or without rows."""
    mean: Estimate | None = None
    error: Estimate | None = None
    """For a number, the model's mean and the tree's typical error stand in for those two."""

    def figures(self, names: Names) -> list[tuple[str, str]]:
        """Return the model's figure and any of the tree's, each after its name."""
        source = names.source.capitalize()
        commonest = list(self.classes.items())[:1]
        found = [(f"{source}: {names.of_class(c)}", share.full_text) for c, share in commonest]
        if self.agreement:
            found.append(("Tree agrees", self.agreement.full_text))
        numbers = (f"{source}'s mean", self.mean), ("Typical error", self.error)
        found += [(name, _number_text(number, names)) for name, number in numbers if number]
        return found or [(NO_HELD_BACK, "")]


def profiles(
    rows: pd.DataFrame,
    columns: Sequence[Column],
    segments: Indices,
    count: int,
    progress: Progress = unwatched,
) -> tuple[SegmentProfile, ...]:
    """Describe each of `count` segments. `segments` has each row's, from 0."""
    sizes = np.bincount(segments, minlength=count)
    traits: list[list[Trait]] = [[] for _ in range(count)]
    for place, column in enumerate(columns):
        progress("Describing the segments", place / len(columns))
        cells = rows[column.name]
        ordinary, averages = np.zeros(len(cells), bool), {}
        if column.kind is Kind.NUMBER:
            numbers = quantities(column, cells)
            ordinary = ~np.isnan(numbers)
            averages = _averages(column.name, numbers[ordinary], segments[ordinary])
        frequencies = _frequencies(column.name, cells[~ordinary], segments[~ordinary], sizes)
        for segment, own in enumerate(traits):
            found: list[Trait] = [
                each[segment] for each in (averages, frequencies) if segment in each
            ]
            own.extend(sorted(found, key=_weakness)[:1])
    return tuple(
        SegmentProfile(Share(int(size), len(rows)), tuple(sorted(own, key=_weakness)))
        for size, own in zip(sizes, traits, strict=True)
    )


def answers_in(
    segments: Indices, count: int, model: NDArray[Any], tree: NDArray[Any] | None
) -> tuple[SegmentAnswers, ...]:
    """Count each segment's answers, from the class that `model` and `tree` give each row."""
    found = []
    for segment in range(count):
        inside = segments == segment
        rows, given = int(inside.sum()), pd.Series(model[inside]).value_counts()
        counts = zip(given.index.tolist(), given.tolist(), strict=True)
        agreement = None
        if tree is not None and rows:
            agreement = Share.of(tree[inside] == model[inside])
        found.append(
            SegmentAnswers(rows, {label: Share(n, rows) for label, n in counts}, agreement)
        )
    return tuple(found)


def means_in(
    segments: Indices, count: int, model: Floats, tree: Floats | None
) -> tuple[SegmentAnswers, ...]:
    """Measure each segment's answers, from the number that `model` and `tree` give each row."""
    found = []
    for inside in (segments == segment for segment in range(count)):
        given = model[inside]
        mean = mean_of(given) if inside.any() else None
        error = typical_error(tree[inside], given) if mean and tree is not None else None
        found.append(SegmentAnswers(len(given), {}, None, mean, error))
    return tuple(found)


def _weakness(trait: Trait) -> float:
    return -abs(trait.distance)


def _averages(name: str, numbers: Floats, segments: Indices) -> dict[int, Average]:
    if not len(numbers):
        return {}
    usual = _are_usual(numbers)
    far_out, numbers, segments = int((~usual).sum()), numbers[usual], segments[usual]
    # Scaled first, or the sums and squares of huge numbers would overflow.
    largest = float(np.abs(numbers).max()) or 1.0
    numbers = numbers / largest
    mean, spread = float(numbers.mean()), float(numbers.std())
    counts, sums = np.bincount(segments), np.bincount(segments, numbers)
    means = {int(at): float(sums[at] / counts[at]) for at in np.flatnonzero(counts)}
    return {
        at: Average(name, (own - mean) / (spread or 1), own * largest, mean * largest, far_out)
        for at, own in means.items()
    }


def _are_usual(numbers: Floats) -> Flags:
    low = np.quantile(numbers, 0.01, method="higher")
    high = np.quantile(numbers, 0.99, method="lower")
    with np.errstate(over="ignore"):
        margin = _FAR_OUT * (high - low) if low < high else np.inf
        usual: Flags = (numbers >= low - margin) & (numbers <= high + margin)
    return usual


def _frequencies(
    name: str, cells: "pd.Series[Any]", segments: Indices, sizes: Indices
) -> dict[int, Frequency]:
    """`cells` are those that are no quantity, and `sizes` count all rows."""
    if cells.empty:
        return {}
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    counts = np.bincount(segments * len(values) + codes, minlength=len(sizes) * len(values))
    counts, total = counts.reshape(len(sizes), -1), int(sizes.sum())
    everywhere = counts.sum(axis=0)
    shares = everywhere / total
    spreads = np.where(everywhere == total, 1, np.sqrt(shares * (1 - shares)))
    found = {}
    for segment in np.flatnonzero(sizes).tolist():
        distances = (counts[segment] / sizes[segment] - shares) / spreads
        at = int(np.maximum(distances, -distances / _RARER_MARGIN).argmax())
        here = Share(int(counts[segment, at]), int(sizes[segment]))
        overall = Share(int(everywhere[at]), total)
        found[segment] = Frequency(name, float(distances[at]), plain(values[at]), here, overall)
    return found


_KEY = {
    Ink.MAIN: "Higher or more often",
    Ink.OPPOSITE: "Lower or less often",
    Ink.QUIET: "Much as in all rows",
}


def segment_name(number: int) -> str:
    """Return a segment's name, from its number."""
    return f"Segment {number}"


def summary(profile: SegmentProfile, names: Names) -> str:
    """Return a segment's most marked traits, in a few words."""
    marked = [trait for trait in profile.traits[:_MOST_TRAITS] if abs(trait.distance) >= _MARKED]
    return "; ".join(_words(trait, names) for trait in marked) or "no column stands out"


def overview_chart(
    profiles: Sequence[SegmentProfile], answers: Sequence[SegmentAnswers], names: Names, source: str
) -> Chart:
    """Return the listing of all the segments."""
    has_tree, source_name = any(each.agreement or each.error for each in answers), names.source
    words = ("mean", "Typical error") if names.quantity else ("commonest class", "The tree agrees")
    titles = ("Segment", "Rows used", "What sets it apart", f"The {source_name}'s {words[0]}")
    rows = []
    for number, (profile, found) in enumerate(zip(profiles, answers, strict=True), 1):
        commonest = (f"{names.of_class(c)}\n{_share_cell(s)}" for c, s in found.classes.items())
        given = _number_text(found.mean, names) if found.mean else next(commonest, NO_HELD_BACK)
        near = _number_text(found.error, names) if found.error else _share_cell(found.agreement)
        cells = (str(number), _share_cell(profile.size), summary(profile, names))
        rows.append((*cells, given, near) if has_tree else (*cells, given))
    measured = "answers and the tree's agreement with it" if has_tree else "answers"
    return Chart(
        "Which kinds of rows are there?",
        f"The {profiles[0].size.total:,} rows used, in {len(profiles)} segments of rows that are "
        f"alike. The {source_name}'s {measured} are measured on held-back rows.",
        "",
        source=source,
        listing=Listing((*titles, words[1]) if has_tree else titles, tuple(rows)),
    )


def profile_chart(number: int, profile: SegmentProfile, names: Names, source: str) -> Chart:
    """Return the bars of how far one segment lies from all rows, by column."""
    size, shown = profile.size, profile.traits[:MOST_BARS]
    sentence = (
        f"Its {counted(size.count, 'row')}, against all {size.total:,} used: "
        f"{summary(profile, names)}."
    )
    if len(shown) < len(profile.traits):
        sentence += f" These are the {len(shown)} most marked of {len(profile.traits):,} columns."
    if far_out := sum(trait.far_out for trait in shown if isinstance(trait, Average)):
        sentence += f" The averages leave out {counted(far_out, 'cell')} far from all others."
    bars = tuple(_bar(trait, names) for trait in shown)
    return Chart(
        f"What sets segment {number} apart?",
        sentence,
        "Distance from all rows, in standard deviations",
        bars,
        key=tuple(entry for entry in _KEY.items() if any(bar.ink is entry[0] for bar in bars)),
        in_percent=False,
        source=source,
    )


def answers_chart(number: int, every: Sequence[SegmentAnswers], names: Names, source: str) -> Chart:
    """Return the bars of the model's classes in one segment, or of its mean among the others'."""
    title, answers = f"What does the {names.source} say in segment {number}?", every[number - 1]
    if answers.mean and names.quantity:
        sentence = f"Its mean there is {_number_text(answers.mean, names)} held back."
        means = tuple(
            _mean_bar(segment_name(n), each.mean, names, Ink.MAIN if n == number else Ink.QUIET)
            for n, each in enumerate(every, 1)
            if each.mean
        )
        axis, in_percent = f"{names.quantity.name}, on average", names.quantity.is_probability
        return Chart(
            title, sentence, axis, means, in_percent=in_percent, source=source, is_amount=True
        )
    classes = list(answers.classes.items())
    if not classes:
        return Chart(title, "No held-back row falls into this segment.", "", source=source)
    label, share = classes[0]
    sentence = (
        f'It says "{names.of_class(label)}" for {share.count:,} of the segment\'s '
        f"{counted(answers.rows, 'held-back row')}."
    )
    bars = [share_bar(names.of_class(label), share) for label, share in classes[:_MOST_CLASSES]]
    if rest := classes[_MOST_CLASSES:]:
        others = Share(sum(share.count for _, share in rest), answers.rows)
        bars.append(share_bar(counted(len(rest), "other"), others))
    if answers.agreement:
        sentence += f" The tree agrees on {answers.agreement.count:,} of the {answers.rows:,}."
        bars.append(share_bar("The tree agrees", answers.agreement, Ink.QUIET))
    return Chart(title, sentence, "Share of its held-back rows", tuple(bars), source=source)


def agreement_text(tree: Tree, fidelity: ClassFidelity, count: int) -> str:
    """Say how well a tree finds the `count` segments, whose numbers are its classes."""
    agreement, baseline = fidelity.agreement, fidelity.baseline
    text = (
        f"With {counted(tree.size, 'condition')}, it gives a row its segment on "
        f"{agreement.count:,} of {counted(agreement.total, 'held-back row')}: "
        f"{agreement.text}. Always segment "
        f"{fidelity.commonest_class}: {baseline.text}."
    )
    given = {tree.classes[leaf.label] for leaf in tree.root.leaves}
    if missed := [str(number) for number in range(1, count + 1) if number not in given]:
        text += f" No leaf gives segment {' or '.join(missed)}."
    return text


def rules_chart(tree: Tree, fidelity: ClassFidelity, count: int, source: str) -> Chart:
    """Return the listing of the rules of a tree that imitates the segments."""
    rules = sorted(rule_table(tree, fidelity).rows, key=lambda r: (r.answer, -r.share.count))
    rows = tuple(
        (value_text(rule.answer), rule.text, _share_cell(rule.share), _share_cell(rule.fidelity))
        for rule in rules
    )
    return Chart(
        f"Which rules describe the {count} segments?",
        f"This tree imitates the segments, and not the {tree.names.source}. "
        + agreement_text(tree, fidelity, count),
        "",
        source=source,
        listing=Listing(("Segment", "If", "Rows grown from", "Agrees on held-back rows"), rows),
    )


def _words(trait: Trait, names: Names) -> str:
    column, above = names.of_column(trait.column), trait.distance > 0
    much = "much " if abs(trait.distance) >= _STRONG else ""
    if isinstance(trait, Average):
        return f"{much}{'higher' if above else 'lower'} {column}"
    how = f"{much}{'more' if above else 'less'} often"
    if trait.here.count in (0, trait.here.total):
        how = "always" if above else "never"
    return f"{column} {how} {_value(trait.value)}"


def _value(value: Value | None) -> str:
    return "empty" if value is None else f'"{value_text(rounded_cell(value))}"'


def _bar(trait: Trait, names: Names) -> Bar:
    label, ink = names.of_column(trait.column), Ink.MAIN if trait.distance > 0 else Ink.OPPOSITE
    if isinstance(trait, Average):
        figure = "average {} against {}".format(*_told_apart(trait.here, trait.everywhere))
    else:
        label, here = f"{label} is {_value(trait.value)}", trait.here
        overall = percent(trait.everywhere.value)
        figure = f"{here.text} against {overall}"
    return Bar(
        label, figure, 0, trait.distance, ink=ink if abs(trait.distance) >= _MARKED else Ink.QUIET
    )


def _told_apart(here: float, everywhere: float) -> list[str]:
    """To three digits, and more where the difference lies beyond them, as between two years."""
    largest, gap = max(abs(here), abs(everywhere)), abs(here - everywhere)
    if 1e-4 <= largest < 1e12:
        power = math.floor(math.log10(largest))
        decimals = max(2 - power, 0)
        if largest * 1e-9 < gap < 10.0**-decimals:
            decimals = -math.floor(math.log10(gap))
        form = f",.{decimals}f" if power >= 4 else f".{decimals}f"
    else:
        form = ".3g"
    return [format(each, f"z{form}").replace("-", "−") for each in (here, everywhere)]


def _mean_bar(label: str, mean: Estimate, names: Names, ink: Ink) -> Bar:
    return Bar(label, _number_text(mean, names), mean.value, mean.value, mean.interval, ink)


def _number_text(number: Estimate, names: Names) -> str:
    value, low, high = map(names.of_number, (number.value, *number.interval))
    # One row has no spread to make an interval from.
    interval = f" ({low}{' to ' if number.low < 0 else '–'}{high})" if number.total > 1 else ""
    return f"{value}{interval}, on {counted(number.total, 'row')}"


def _share_cell(share: Share | None) -> str:
    return f"{share.text}\n{share.count:,} of {share.total:,}" if share else NO_HELD_BACK
