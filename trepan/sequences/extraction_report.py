"""An extracted automaton with all that was measured of it. It is what a JSON file holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from trepan.charts import Chart, Ink, Listing, Plot, Series, share_bar
from trepan.errors import TrepanError, cannot_open
from trepan.evaluation.shares import Share, percent
from trepan.sequences.automaton import Automaton
from trepan.tree.conditions import Value, value_text
from trepan.wording import counted

HELD_BACK, LONGER = "Agrees with the network, held back", "Agrees on longer sequences"
NETWORK, AUTOMATON = "The network is correct", "The automaton is correct"
BASELINE = "Always the commonest"


@dataclass(frozen=True)
class ExtractionReport:
    """An automaton, how far it follows its network, and what the window draws of both."""

    format: Literal["trepan-automaton"]
    version: Literal[1]
    automaton: Automaton
    source: str
    notices: tuple[str, ...]
    figures: dict[str, Share]
    """By their titles. `HELD_BACK` is always there."""
    differences: tuple[tuple[str, Value, Value], ...]
    """The shortest sequences found on which they differ, with the network's answer and its own."""
    searched: str
    """A sentence on where those were looked for."""
    points: tuple[tuple[float, float, Annotated[int, Meta(ge=0)]], ...]
    """Some of the network's states on their two main axes, each with the automaton's state."""
    losses: tuple[float, ...] = ()
    shapes: tuple[tuple[float, ...], ...] = ()
    """For a series: the changes that each symbol stands for."""
    is_relative: bool = True

    def __post_init__(self) -> None:
        are_sound = all(0 <= each.count <= each.total > 0 for each in self.figures.values())
        needed = {HELD_BACK, BASELINE} if NETWORK in self.figures else {HELD_BACK}
        if not (are_sound and needed <= {*self.figures}):
            raise ValueError("its figures are not shares")

    @property
    def headline(self) -> str:
        """The main finding."""
        share, days = self.figures[HELD_BACK], "later day" if self.shapes else "held-back sequence"
        return (
            f"An automaton of {counted(self.automaton.n_states, 'state')} agrees with the network "
            f"on {percent(share.value)} of {counted(share.total, days)} ({share.interval_text})"
        )

    @property
    def is_doubtful(self) -> bool:
        """Whether the network does not clearly beat the commonest answer."""
        own = self.figures.get(NETWORK)
        return own is not None and own.interval[0] <= self.figures[BASELINE].value

    @property
    def verdict(self) -> str:
        """Whether the network has learnt anything that is worth following."""
        if NETWORK not in self.figures:
            return "With no label, nothing shows that the network is correct."
        own, baseline = self.figures[NETWORK], self.figures[BASELINE]
        doubt = ", so it is not clearly better" * self.is_doubtful
        return (
            f"The network is correct on {own.text}, against {baseline.text} for always giving "
            f"the commonest answer{doubt}."
        )

    def agreement_chart(self) -> Chart:
        """Return the figures as bars, over the shortest differences."""
        inks = {HELD_BACK: Ink.MAIN, LONGER: Ink.MAIN, BASELINE: Ink.QUIET}
        bars = (share_bar(n, each, inks.get(n, Ink.OPPOSITE)) for n, each in self.figures.items())
        rows = ((text or "(empty)", *map(value_text, both)) for text, *both in self.differences)
        listing = Listing(("Shortest differences", "Network", "Automaton"), tuple(rows))
        sentence = f"{self.verdict} {self.searched}"
        return Chart(
            "How far does it hold?", sentence, "", tuple(bars), source=self.source, listing=listing
        )

    def shapes_chart(self) -> Chart:
        """Return each symbol of a series as the way that its last values went."""
        series, inks = [], (Ink.OPPOSITE, Ink.QUIET, Ink.MAIN)
        for symbol, shape, ink in zip("ABC", self.shapes, inks, strict=False):
            points = ((at - len(shape), sum(shape[:at])) for at in range(len(shape) + 1))
            series.append(Series(symbol, tuple(points), ink))
        return Chart(
            "What the symbols mean",
            "Each day gets the symbol whose shape is nearest to its last four changes. The network "
            "reads the last three symbols, and says whether the next change is up or down.",
            "Change since four days before",
            in_percent=self.is_relative,
            source=self.source,
            is_amount=True,
            plot=Plot("Days from today", tuple(series), x_in_percent=False),
        )

    def lines(self) -> list[str]:
        """Return all of it in words."""
        chart = self.agreement_chart()
        lines = [f"{self.headline}.", self.automaton.method, *self.notices, chart.sentence]
        lines += map(chart.bar_text, chart.bars)
        for text, theirs, ours in chart.listing.rows if chart.listing else ():
            lines.append(f"On {text} the network says {theirs}, and the automaton {ours}.")
        return lines

    def export_json(self) -> str:
        """Return the content of the file that `load` opens."""
        return msgspec.json.encode(self).decode() + "\n"

    @staticmethod
    def load(path: Path) -> "ExtractionReport":
        """Open a saved automaton. No code runs from the file."""
        try:
            return msgspec.json.decode(path.read_text("utf-8-sig"), type=ExtractionReport)
        except OSError as error:
            raise cannot_open(path, error) from error
        except (ValueError, TrepanError) as error:
            raise TrepanError(
                f"{path.name} is no automaton as this Trepan saves them ({str(error)[:200]}). Open "
                "an unchanged copy, or extract it again."
            ) from error
