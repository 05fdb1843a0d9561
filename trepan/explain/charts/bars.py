"""The two kinds of figure that a bar can stand for."""

from trepan.evaluation.shares import Share, percent
from trepan.explain.charts.chart import Bar, Ink
from trepan.explain.results.wording import points


def share_bar(label: str, share: Share, ink: Ink = Ink.MAIN) -> Bar:
    figure = f"{percent(share.value)} ({share.interval_text}), {share.count:,} of {share.total:,}"
    return Bar(label, figure, 0, share.value, share.interval, ink)


def mean_bar(label: str, value: float, error: float, ink: Ink = Ink.MAIN) -> Bar:
    figure = f"{percent(value)} ± {points(error).removesuffix(' points')}"
    return Bar(label, figure, 0, value, (max(0, value - error), min(1, value + error)), ink)


def step_bar(label: str, start: float, step: float, error: float) -> Bar:
    end, figure = start + step, points(step, error, signed=True).removesuffix(" points")
    interval = (end - error, end + error) if error else None
    return Bar(label, figure, start, end, interval, Ink.OPPOSITE if step < 0 else Ink.MAIN)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
