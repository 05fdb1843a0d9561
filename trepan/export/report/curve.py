"""Agreement against size, drawn as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from trepan.evaluation.shares import Estimate, Share, percent
from trepan.export.report.blocks import Drawing
from trepan.tree.snapshots import Event

_WIDTH, _HEIGHT = 680, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, _WIDTH - 16, 52, _HEIGHT - 44
_ACCENT, _BAND, _GRID, _INK, _MUTED = "#5147c9", "#e5e3f7", "#d9dce5", "#1c2030", "#5d6477"


@dataclass(frozen=True)
class CurvePoint:
    """One tree of a run, on the curve of agreement against size."""

    size: int
    agreement: Share | Estimate
    event: Event
    aside: bool = False
    """Polished on request, and no later tree was made from it."""
    is_best_at_size: bool = False

    @property
    def polished(self) -> bool:
        """Whether Polish made it alone, and not as a part of the curve."""
        return self.event is Event.POLISH and not self.is_best_at_size


def curve_drawing(points: Sequence[CurvePoint], shown: CurvePoint, key: str) -> Drawing:
    """Draw the curve with its intervals, a ring around the tree `shown`, and `key` for the line."""
    sizes = _ticks(0, max(4, *(point.size for point in points)))
    # The variation explained has no floor. What lies below the axis is drawn on it.
    floor = min(0, shown.agreement.value)
    lowest = max(floor, min(point.agreement.interval[0] for point in points))
    shares = [tick for tick in _ticks(min(95, lowest * 100), 100) if tick <= 100]

    def x(size: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * size / sizes[-1], 1)

    def y(share: float) -> float:
        return round(_TOP + (_BOTTOM - _TOP) * min(1, (100 - share * 100) / (100 - shares[0])), 1)

    marks, stretches = [], _stretches(points)
    for grown in stretches:
        low, high = ([(x(p.size), y(p.agreement.interval[side])) for p in grown] for side in (0, 1))
        marks.append(f'<polygon points="{_listed([*low, *reversed(high)])}" fill="{_BAND}"/>')
    for tick in shares:
        marks.append(_line([(_LEFT, y(tick / 100)), (_RIGHT, y(tick / 100))], _GRID, 0.8))
        marks.append(_text(_LEFT - 8, y(tick / 100) + 4, f"{tick}%", "end"))
    marks += [_text(x(tick), _BOTTOM + 18, f"{tick:,}", "middle") for tick in sizes]
    marks.append(_text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, "Size, in conditions", "middle"))
    for grown in stretches:
        line = [(x(point.size), y(point.agreement.value)) for point in grown]
        marks += [_line(line, _ACCENT, 2), *(_dot(*spot) for spot in line)]
    for point in (point for point in points if point.polished):
        marks.append(_line([(x(point.size), y(end)) for end in point.agreement.interval], _ACCENT))
        marks.append(_diamond(x(point.size), y(point.agreement.value)))
    edited = [point for point in points if point.event is Event.EDIT]
    marks += [_square(x(point.size), y(point.agreement.value)) for point in edited]
    left, top = x(shown.size), y(shown.agreement.value)
    label = f"This tree: {percent(shown.agreement.value)}"
    marks += [
        _line([(left, _TOP - 10), (left, top - 9)], _INK, 0.8),
        f'<circle cx="{left}" cy="{top}" r="9" fill="none" stroke="{_INK}" stroke-width="1.4"/>',
        _text(min(max(left, 60), _WIDTH - 60), _TOP - 14, label, "middle", strong=True),
        *_key(key, {point.event for point in points if not point.is_best_at_size}),
    ]
    return Drawing(_WIDTH, _HEIGHT, "".join(marks))


def _stretches(points: Sequence[CurvePoint]) -> list[list[CurvePoint]]:
    """Each is growth without a break: a split is joined only to the tree that it was made from."""
    stretches: list[list[CurvePoint]] = []
    for point in (point for point in points if not point.aside):
        if stretches and (point.event is Event.SPLIT or point.is_best_at_size):
            stretches[-1].append(point)
        else:
            stretches.append([point])
    return [grown for grown in stretches if len(grown) > 1 or grown[0].event is Event.START]


def _key(measure: str, events: set[Event]) -> list[str]:
    marks = [
        _line([(_LEFT, 10), (_LEFT + 20, 10)], _ACCENT, 2),
        _dot(_LEFT + 10, 10),
        _text(_LEFT + 28, 14, measure),
        f'<rect x="340" y="4" width="20" height="12" fill="{_BAND}"/>',
        _text(368, 14, "95% interval"),
    ]
    left = 472
    for event, sign, name in (
        (Event.POLISH, _diamond, "Refined"),
        (Event.EDIT, _square, "Edited"),
    ):
        if event in events:
            marks += [sign(left, 10), _text(left + 14, 14, name)]
            left += 92
    return marks


def _ticks(low: float, high: float) -> list[int]:
    """Round numbers, from at most `low` to at least `high`."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= 7)
    return list(range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step))


def _listed(spots: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{left:g},{top:g}" for left, top in spots)


def _line(spots: Sequence[tuple[float, float]], colour: str, width: float = 1.2) -> str:
    stroke = f'stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"'
    return f'<polyline points="{_listed(spots)}" fill="none" {stroke}/>'


def _dot(left: float, top: float) -> str:
    return f'<circle cx="{left}" cy="{top}" r="3" fill="{_ACCENT}"/>'


def _square(left: float, top: float) -> str:
    return f'<rect x="{left - 3.5:g}" y="{top - 3.5:g}" width="7" height="7" fill="{_INK}"/>'


def _diamond(left: float, top: float) -> str:
    corners = _listed([(left - 5, top), (left, top - 6), (left + 5, top), (left, top + 6)])
    return f'<polygon points="{corners}" fill="#ffffff" stroke="{_ACCENT}" stroke-width="1.4"/>'


def _text(left: float, top: float, text: str, anchor: str = "start", strong: bool = False) -> str:
    ink = f'fill="{_INK}" font-weight="700"' if strong else f'fill="{_MUTED}"'
    font = f'font-size="12" text-anchor="{anchor}"'
    return f'<text x="{left:g}" y="{top:g}" {font} {ink}>{text.replace("<", "&lt;")}</text>'
