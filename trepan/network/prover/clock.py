"""The time limit of a search."""

import math
from time import monotonic

import numpy as np

from trepan.errors import TrepanError
from trepan.progress import Progress, unwatched


class OutOfTime(Exception):
    """The limit has passed. Whoever set it reports what was found until then."""


class Clock:
    """A time limit that also reports progress, and so lets the user cancel."""

    def __init__(self, seconds: float, activity: str = "", progress: Progress = unwatched) -> None:
        if not (isinstance(seconds, int | float | np.number) and 0 < seconds < math.inf):
            raise TrepanError(f"The time limit must be some seconds above 0, not {seconds!r}.")
        self._seconds, self._activity, self._progress = seconds, activity, progress
        self._started = monotonic()

    @property
    def elapsed(self) -> float:
        """The seconds since the clock was started."""
        return monotonic() - self._started

    @property
    def left(self) -> float:
        """The seconds that remain, which may be negative."""
        return self._seconds - self.elapsed

    def report(self) -> None:
        """Report progress, and allow a cancel, in work that must be finished whatever the time."""
        self._progress(self._activity, min(self.elapsed / self._seconds, 1))

    def tick(self) -> None:
        """Report progress between short pieces of work, and raise `OutOfTime` at the limit."""
        self.report()
        if self.left <= 0:
            raise OutOfTime

    def share(self, share: float) -> "Clock":
        """Return a clock for one stage, which runs out after this share of the time left."""
        self.tick()
        return Clock(max(self.left, 1e-9) * share, progress=lambda *_: self.tick())
