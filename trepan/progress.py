"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Called often with what is being done and the share done, or None where that is unknown.

The caller cancels the work by raising `Cancelled` from it.
"""


class Cancelled(Exception):
    """The user stopped the work. Nothing that it was given has changed."""


def unwatched(activity: str, share_done: float | None) -> None:
    """The progress of work that nobody watches or cancels."""
