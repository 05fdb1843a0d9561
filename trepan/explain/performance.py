"""A model's and a tree's figures against the label, and a cut-off's effect, in words and charts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trepan.charts import Analysis, Bar, Chart, Ink, Plot, Series
from trepan.engine.levels import shortest_decimals
from trepan.errors import TrepanError
from trepan.evaluation.performance import Ranking
from trepan.evaluation.shares import (
    FEW_HELD_BACK,
    Estimate,
    Share,
    decimal_text,
    percent,
    share_text,
)
from trepan.explain.results import Units
from trepan.tree.bands import edge_text
from trepan.tree.names import Quantity
from trepan.wording import capitalised, counted

BELOW, ABOVE = "below", "above"
_TOP, _STEPS = 0.2, 200


class Side(NamedTuple):
    """The labelled held-back rows on one side of a cut-off, and the outcome's rate among them."""

    rows: Share
    observed: Share


@dataclass(frozen=True, eq=False, repr=False)
class Performance(Analysis):
    """The model's and the tree's figures against the label, on the held-back rows that have one.

    `model` and `tree` each have `gini`, `ks`, `gains()` and `calibration`.
    """

    model: Ranking
    tree: Ranking | None
    outcome: str
    """The outcome of interest, or the amount, as the sentences name it."""
    score: Quantity | None
    """What the model's score is. None if it gives only classes."""
    direction: int
    """-1 if a higher score makes the outcome less likely. `model.scores` are then negated."""
    is_forecast: bool
    """Whether the score is in the label's own units, so that it can be too high or too low."""
    who: str
    source: str
    cut_off: float | None = None
    """None where nothing can be cut: for an amount, and without a score."""
    approved: str | None = None
    """The side that is approved: "below", which includes the cut-off, "above", or None."""

    @property
    def below(self) -> Side:
        """The rows at or below the cut-off."""
        return self._sides(self.cut_off)[0]

    @property
    def above(self) -> Side:
        """The rows above the cut-off."""
        return self._sides(self.cut_off)[1]

    def _sides(self, cut_off: float | None) -> list[Side]:
        if cut_off is None:
            raise TrepanError("A cut-off needs a model with a score, and a label of classes.")
        above = self.direction * self.model.scores > cut_off
        return [Side(Share.of(s), Share.of(self.model.observed[s])) for s in (~above, above)]

    def at(self, cut_off: float | None = None, approved: str | None = None) -> "Performance":
        """Return these figures at another cut-off, or with the other side `approved`."""
        if approved not in (None, BELOW, ABOVE):
            raise TrepanError(f'approved is "{BELOW}" or "{ABOVE}", not {approved!r}.')
        if cut_off is None and approved is None:
            return self
        self._sides(self.cut_off)
        if self.score and self.score.is_probability and not 0 <= (cut_off or 0) <= 1:
            raise TrepanError(f"A cut-off is a probability, such as 0.08 or 8%, not {cut_off:g}.")
        cut_off = self.cut_off if cut_off is None else cut_off
        return replace(self, cut_off=cut_off, approved=approved or self.approved)

    @cached_property
    def steps(self) -> dict[float, list[Side]]:
        """Round cut-offs from the lowest up, each with its two sides, the approved one first."""
        values, counts = np.unique(self.direction * self.model.scores, return_counts=True)
        ends = counts.cumsum().searchsorted(np.arange(1, _STEPS) / _STEPS * counts.sum())
        ends = np.unique(ends.clip(max=len(values) - 2))
        # Anywhere before the next step will do, which leaves room for a round number.
        low, high = values[ends], values[np.append(ends[1:], ends[-1] + 1)]
        cuts = shortest_decimals(np.where(low == 0, high / 2, low), high).tolist()
        return {cut: self._sides(cut)[:: -1 if self.approved == ABOVE else 1] for cut in cuts}

    @property
    def finding(self) -> str:
        """The main finding in a few words."""
        start = f"The {self.who}"
        if not (gini := self.model.gini):
            if not self._has_gains:
                return f"The label {self.outcome} averages {self._level(self._overall.value)}"
            rows, held = self.model.top(_TOP)
            top = f"The {percent(rows.value)} of rows that the {self.who} puts first"
            return f"{top} hold {held.text} of all {self.outcome}"
        figure = f"a Gini of {decimal_text(gini)}"
        if gini.high < 0:
            return f"{start} ranks {self.outcome} the wrong way round, with {figure}"
        if gini.low <= 0:
            return f"{start} is not shown to beat chance at finding {self.outcome}, with {figure}"
        return f"{start} tells {self.outcome} from the rest with {figure}"

    @property
    def charts(self) -> tuple[Chart, ...]:
        """Gini and KS, the cut-off, the gains and the calibration, where each has a meaning."""
        made = self._separation(), self.cut_off_chart(), self._gains(), self._calibration()
        return tuple(replace(chart, source=self.source) for chart in made if chart)

    def cut_off_chart(self, steps: dict[float, list[Side]] | None = None) -> Chart | None:
        """Return what the cut-off does, or None if there is none. `steps` spares counting again."""
        if self.cut_off is None or not self.score:
            return None
        cut = edge_text(self.cut_off, self.score.is_probability)
        way = -1 if self.approved == ABOVE else 1
        sides, spans = self._sides(self.cut_off)[::way], (f"up to {cut}", f"above {cut}")[::way]
        kinds = ("approved", "declined") if self.approved else ("at or below it", "above it")
        sentence = f"The {self.score.name} is {spans[0]} for {share_text(sides[0].rows)}"
        sentence += ", which would be approved." if self.approved else "."
        series = []
        for at, (side, kind, ink) in enumerate(zip(sides, kinds, Ink, strict=False)):
            whose = f"the {kind}" if self.approved else f"those {spans[at]}"
            if side.rows.count:
                sentence += f" Among {whose}, the rate of {self.outcome} is "
                sentence += f"{side.observed.full_text}."
            both = (steps or self.steps).values()
            points = tuple((each[0].rows.value, each[at].observed.value) for each in both)
            series.append(Series(capitalised(kind), points, ink))
        x_name = "Share of rows " + (kinds[0] if self.approved else "at or below the cut-off")
        plot = Plot(x_name, tuple(series), mark=(sides[0].rows.value, f"Cut-off {cut}"))
        title, axis = f"What does a cut-off of {cut} do?", f"Observed rate of {self.outcome}"
        return Chart(title, sentence, axis, plot=plot, source=self.source)

    @property
    def _rankings(self) -> Iterator[tuple[str, Ranking, Ink]]:
        yield self.who, self.model, Ink.MAIN
        if self.tree:
            yield "tree", self.tree, Ink.OPPOSITE

    @property
    def _overall(self) -> Share | Estimate:
        return self.model.observed_in(np.arange(len(self.model.scores)))

    @property
    def _has_gains(self) -> bool:
        return bool(self.model.observed.min() >= 0)

    def _level(self, value: float) -> str:
        return (
            Quantity.of(self.model.observed).text(value) if self.model.is_amount else percent(value)
        )

    def _separation(self) -> Chart | None:
        if not (gini := self.model.gini):
            return None
        bars = tuple(
            Bar(f"{name}, the {who}", decimal_text(each), 0, each.value, each.interval, ink)
            for name in ("Gini", "KS")
            for who, ranking, ink in self._rankings
            if (each := ranking.gini if name == "Gini" else ranking.ks)
        )
        hits, total = int(self.model.observed.sum()), gini.total
        sentence = (
            f"{self.finding}, where 0 is chance and 1 is perfect. Given one row that is "
            f"{self.outcome} and one that is not, it puts them in the right order "
            f"{50 + 50 * gini.value:.0f} times in 100, ties counting half."
        )
        if self.tree and self.tree.gini:
            sentence += f" The tree's Gini is {decimal_text(self.tree.gini)}."
        if ks := self.model.ks:
            sentence += f" The {self.who}'s KS is {decimal_text(ks)}."
        sentence += f" {hits:,} of the {total:,} rows are {self.outcome}."
        if min(hits, total - hits) < FEW_HELD_BACK:
            sentence += " With so few on one side, the figures and their intervals are rough."
        axis = "KS is the widest gap that any cut-off opens between the two kinds of row"
        return Chart("How well are the rows told apart?", sentence, axis, bars, in_percent=False)

    def _gains(self) -> Chart | None:
        if not self._has_gains:
            return None
        what = f"all {self.outcome}" + ("" if self.model.is_amount else " rows")
        sentences, order = [], "highest" if self.model.is_amount else "likeliest"
        for who, ranking, _ in self._rankings:
            rows, held = ranking.top(_TOP)
            size = f"{counted(rows.count, 'row')} ({percent(rows.value)})"
            first = f"The {size} that the {who} puts first"
            count = f": {held.count:,} of {held.total:,}" if isinstance(held, Share) else ""
            sentences.append(f"{first} hold {held.text} of {what}{count}.")
        series = tuple(Series(f"The {who}", each.gains(), ink) for who, each, ink in self._rankings)
        plot = Plot(f"Share of rows, the {order} first", series, diagonal="Chance")
        title = "Gains: how much do the first rows hold?"
        return Chart(title, " ".join(sentences), f"Share of {what}", plot=plot)

    def _calibration(self) -> Chart:
        title, is_amount = "Calibration: do the scores come true?", self.model.is_amount
        if not self.score:
            return Chart(title, f"The {self.who} gives no probabilities that could come true.", "")
        units = Units(Quantity.of(self.model.observed) if is_amount else None)
        observed = f"Observed {'mean' if is_amount else 'rate'} of {self.outcome}"
        shown, series = [*self._rankings][: None if self.is_forecast else 1], []
        sentence = f"The o{observed[1:]} is {units.with_interval(self._overall)}."
        for who, ranking, ink in shown:
            bands = ranking.calibration
            points = tuple((self.direction * score, seen.value) for score, seen in bands)
            ends = tuple(seen.interval for _, seen in bands)
            series.append(Series(f"The {who}", points, ink, False, ends))
            off = sum(not seen.interval[0] <= score <= seen.interval[1] for score, seen in bands)
            if self.is_forecast:
                sentence += (
                    f" The {who} expects {self._level(float(ranking.scores.mean()))}, and is off "
                    f"by more than the 95% interval in {off} of {counted(len(bands), 'band')}."
                )
        if not self.is_forecast:
            sentence += f" The {self.score.name} is in other units, so it only orders the bands."
        in_percent = not is_amount if self.is_forecast else self.score.is_probability
        diagonal = "As expected" if self.is_forecast else ""
        plot = Plot(f"Mean {self.score.name}, by band", tuple(series), in_percent, diagonal)
        return Chart(
            title, sentence, observed, (), None, (), not is_amount, is_amount=is_amount, plot=plot
        )
