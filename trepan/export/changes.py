"""How a second model's answers differ from the first's, as counts that outlive both models."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from trepan.charts import MOST_LISTED, Analysis, Bar, Chart, Ink, Listing
from trepan.evaluation.rule_table import usual_outcome
from trepan.evaluation.shares import FEW_HELD_BACK, Share, percent
from trepan.tree.bands import ARROW, renamed
from trepan.tree.conditions import Value, value_text
from trepan.wording import capitalised, counted

_MOST_BARS = 12


@dataclass(frozen=True)
class Swap:
    """One cell of the table of old against new. Of numbers, the rows that go up, down or stay."""

    old: str
    new: str
    """The two models' classes, or their means on these rows."""
    rows: int
    is_change: bool
    direction: int
    """1 into the class in view or upwards, −1 out of it or downwards, and otherwise 0."""
    labels: tuple[tuple[Value, int], ...] = ()
    """How often the label holds each value."""
    label_mean: str = ""
    """In place of `labels`, for numbers."""


@dataclass(frozen=True, repr=False)
class Changes(Analysis):
    """How many of a table's rows a second model treats otherwise, and what became of them."""

    first: str
    second: str
    source: str
    """A sentence on what was compared, and on which rows."""
    swaps: tuple[Swap, ...]
    in_view: str = ""
    """The class that rows swap into and out of, or "" for numbers.

    It is the favourable one if the names tell, and else the highest band or the rarest class.
    """
    shift: str = ""
    """For numbers, a sentence on how far they move."""
    outcome: Value | None = None
    """The label's value whose rate is observed. With None, usually the rarest."""
    words: tuple[tuple[str, str], ...] = ()
    """The name that each class is shown by, if it has another."""

    @property
    def changed(self) -> Share:
        """The rows that are treated otherwise, of all that were compared."""
        changed = sum(swap.rows for swap in self.swaps if swap.is_change)
        return Share(changed, sum(swap.rows for swap in self.swaps))

    @property
    def swapped_in(self) -> int:
        """How many rows only the second model gives the class `in_view`, or a higher number."""
        return sum(swap.rows for swap in self._going(1))

    @property
    def swapped_out(self) -> int:
        """How many rows only the first model gives that class, or a higher number."""
        return sum(swap.rows for swap in self._going(-1))

    def observed(self, *swaps: Swap) -> Share | None:
        """Return how often the label is the outcome of interest in these cells, or None."""
        labels = _labels_in(swaps)
        return Share(labels[self._rated], labels.total()) if labels else None

    def shown_with(self, outcome: Value | None, names: Mapping[Value, str]) -> "Changes":
        """Return the same counts for this outcome of interest, with the user's names of classes."""
        words = dict(self.words) | {value_text(each): name for each, name in names.items()}
        outcome = self.outcome if outcome is None else outcome
        return replace(self, outcome=outcome, words=tuple(words.items()))

    @property
    def headline(self) -> str:
        """The finding, in one short sentence."""
        changed = self.changed
        if not changed.count:
            return (
                f"Nothing changed: {self.second} answers as {self.first} does on all "
                f"{counted(changed.total, 'row')}."
            )
        second = capitalised(self.second) if self.second.startswith("the ") else self.second
        return (
            f"{second} treats {changed.count:,} of {counted(changed.total, 'row')} otherwise "
            f"than {self.first} ({percent(changed.value)})."
        )

    @property
    def detail(self) -> str:
        """Sentences on who swaps in and out, with the observed rates. "" if nothing changed."""
        gained, lost = self.swapped_in, self.swapped_out
        if not self.changed.count:
            return ""
        if self.shift:
            return f"It gives {gained:,} a higher number and {lost:,} a lower one. {self.shift}"
        text = (
            f'{gained:,} swap{"s" * (gained == 1)} into "{self._name(self.in_view)}" and '
            f"{lost:,} swap{'s' * (lost == 1)} out of it."
        )
        if others := self.changed.count - gained - lost:
            text += f" {others:,} more move{'s' * (others == 1)} between other classes."
        rates = [
            f"{_rate_text(seen)} that swap {way}"
            for way, direction in (("in", 1), ("out", -1))
            if (seen := self.observed(*self._going(direction)))
        ]
        if rates:
            text += f' The true outcome is "{self._name(self._rated)}" for {", and ".join(rates)}.'
        return text

    @property
    def sentence(self) -> str:
        """The `headline` and the `detail`."""
        return f"{self.headline} {self.detail}".strip()

    @property
    def charts(self) -> tuple[Chart, ...]:
        total, swaps = self.changed.total, self.swaps
        moved = sorted((swap for swap in swaps if swap.is_change), key=lambda swap: -swap.rows)
        bars = tuple(self._bar(swap, Share(swap.rows, total)) for swap in moved[:_MOST_BARS])
        mean = "Mean of " * bool(self.shift)
        titles = ["Rows that", f"{mean}{self.first}", f"{mean}{self.second}", "Rows", "Share"]
        if _labels_in(swaps):
            titles.append(f'Observed "{self._name(self._rated)}"')
        elif any(swap.label_mean for swap in swaps):
            titles.append("Observed")
        rows = tuple(
            (
                *(self._way(swap), self._name(swap.old), self._name(swap.new)),
                *(f"{swap.rows:,}", percent(swap.rows / total)),
                _rate_text(seen) if (seen := self.observed(swap)) else swap.label_mean or "–",
            )[: len(titles)]
            for swap in (*moved, *(swap for swap in swaps if not swap.is_change))[:MOST_LISTED]
        )
        chart = Chart("Who is treated otherwise?", self.sentence, "Share of all rows", bars)
        return (replace(chart, source=self.source, listing=Listing(tuple(titles), rows)),)

    @property
    def _rated(self) -> Value:
        labels = _labels_in(self.swaps)
        rated = self.outcome if self.outcome in labels else usual_outcome(labels)
        return "" if rated is None else rated

    def _going(self, direction: int) -> list[Swap]:
        return [swap for swap in self.swaps if swap.direction == direction]

    def _name(self, answer: Value) -> str:
        return renamed(value_text(answer), dict(self.words))

    def _way(self, swap: Swap) -> str:
        ways = ("", "go up", "go down") if self.shift else ("move", "swap in", "swap out")
        return ways[swap.direction] if swap.is_change else "stay"

    def _bar(self, swap: Swap, share: Share) -> Bar:
        label = self._way(swap) if self.shift else self._name(swap.old + ARROW + swap.new)
        ink = (Ink.QUIET, Ink.MAIN, Ink.OPPOSITE)[swap.direction]
        return Bar(label, share.full_text, 0, share.value, share.interval, ink)


def _labels_in(swaps: tuple[Swap, ...]) -> Counter[Value]:
    return sum((Counter(dict(swap.labels)) for swap in swaps), Counter())


def _rate_text(seen: Share) -> str:
    rate = "" if seen.total < FEW_HELD_BACK else f" ({percent(seen.value)}, {seen.interval_text})"
    return f"{seen.count:,} of {seen.total:,}{rate}"
