"""Shares and other figures with their 95% intervals, and their wording."""

import math
from dataclasses import dataclass
from typing import Any

from trepan.wording import counted

_Z_95 = 1.959963984540054
FEW_HELD_BACK = 20
"""A share of fewer rows may be 20 points out, so it is given as a count."""


@dataclass(frozen=True)
class Share:
    """`count` of `total` rows. It keeps the counts, so that it can say how sure it is."""

    count: int
    total: int

    @staticmethod
    def of(flags: Any) -> "Share":
        """Return the share of an array's flags that are set."""
        return Share(int(flags.sum()), len(flags))

    @property
    def text(self) -> str:
        """Such as "75.0% (65.7–82.5)"."""
        return f"{percent(self.value)} ({self.interval_text})"

    @property
    def full_text(self) -> str:
        """Such as "75.0% (65.7–82.5), 75 of 100"."""
        return f"{self.text}, {self.count:,} of {self.total:,}"

    @property
    def value(self) -> float:
        """The count as a fraction of the total, which must not be 0."""
        return self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """The Wilson 95% interval."""
        z_squared = _Z_95**2
        centre = (self.count + z_squared / 2) / (self.total + z_squared)
        variance = self.count * (1 - self.value) + z_squared / 4
        margin = _Z_95 * math.sqrt(variance) / (self.total + z_squared)
        return (
            0.0 if self.count == 0 else centre - margin,
            1.0 if self.count == self.total else centre + margin,
        )

    @property
    def interval_text(self) -> str:
        """The 95% interval in percent, such as "65.7–82.5"."""
        low, high = self.interval
        return f"{percent(low).removesuffix('%')}–{percent(high).removesuffix('%')}"


@dataclass(frozen=True)
class Estimate:
    """A figure that is no count, measured on `total` rows, with the ends of its 95% interval.

    Its texts are in per cent, so they suit a figure such as the variation explained.
    """

    value: float
    low: float
    high: float
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        return self.low, self.high

    @property
    def interval_text(self) -> str:
        """Such as "65.7–82.5", or "−3.0 to 12.5"."""
        low, high = (percent(end).removesuffix("%") for end in self.interval)
        return f"{low} to {high}" if self.low < 0 else f"{low}–{high}"

    @property
    def text(self) -> str:
        """Such as "75.0% (65.7–82.5)"."""
        return f"{percent(self.value)} ({self.interval_text})"

    @property
    def full_text(self) -> str:
        """Such as "75.0% (65.7–82.5), on 100 rows"."""
        return f"{self.text}, on {counted(self.total, 'row')}"


def ratio_of(share: Share, base: Share) -> Estimate:
    """Return one share over another that is not 0, of other rows, with Donner and Zou's interval.

    It is built from the two Wilson intervals, so it holds also where a share is 0% or 100%.
    """
    (low, high), (base_low, base_high) = share.interval, base.interval
    product, twice, base_twice = share.value * base.value, 2 * share.value, 2 * base.value

    def root(end: float, base_end: float) -> float:
        return math.sqrt(
            max(product**2 - end * (twice - end) * base_end * (base_twice - base_end), 0)
        )

    least = low * (twice - low) / (product + root(low, base_high)) if share.count else 0.0
    most = (product + root(high, base_low)) / (base_low * (base_twice - base_low))
    return Estimate(share.value / base.value, least, most, share.total)


def decimal_text(figure: Estimate) -> str:
    """Return a figure such as a Gini or a ratio in words such as "0.52 (0.40 to 0.63)"."""
    value, low, high = (round(each, 2) + 0.0 for each in (figure.value, *figure.interval))
    return f"{value:.2f} ({low:.2f} to {high:.2f})".replace("-", "−")


def percent(share: float) -> str:
    """Return a share to one decimal, but never rounded up to "all" or down to "none"."""
    if share in (0, 1):
        return f"{share:.0%}"
    if share <= -0.0005:
        return f"−{-share:,.1%}"
    if share < 0.0005:
        return "<0.1%"
    return f"{min(share, 0.999):.1%}"


def share_text(share: Share | Estimate, noun: str = "row") -> str:
    """Return words such as "75.0% of 100 rows (65.7–82.5)"."""
    return f"{percent(share.value)} of {counted(share.total, noun)} ({share.interval_text})"


def points(value: float, error: float = 0, *, signed: bool = False) -> str:
    """A difference between two shares, in percentage points."""
    number = f"{round(100 * value, 1) + 0.0:{'+' if signed else ''}.1f}".replace("-", "−")
    return f"{number} ± {max(0.1, 100 * error):.1f} points" if error else f"{number} points"
