"""How wide a listing's columns are, in the window and in the report."""

from collections.abc import Sequence


def shared_out(wanted: Sequence[int], room: int) -> list[int]:
    """Narrow columns get what they want, and the wide ones share the rest."""
    if 0 < sum(wanted) <= room:
        # Spread evenly, or one column would part its neighbours by all that is spare.
        spare, left_over = divmod(room - sum(wanted), len(wanted))
        return [width + spare + (place < left_over) for place, width in enumerate(wanted)]
    widths, rising = list(wanted), sorted(range(len(wanted)), key=wanted.__getitem__)
    for done, place in enumerate(rising):
        widths[place] = min(wanted[place], max(room // (len(rising) - done), 1))
        room -= widths[place]
    return widths
