"""What a report is made of. The web page and the PDF each lay these out in their own way."""

from dataclasses import dataclass
from enum import StrEnum

from trepan.evaluation.shares import Share


class Tone(StrEnum):
    PLAIN = "plain"
    STRONG = "strong"
    MUTED = "muted"
    WARNING = "warning"
    ITEM = "item"
    """One entry of a list."""


@dataclass(frozen=True)
class Line:
    text: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True)
class Cell:
    lines: tuple[Line, ...]
    colour: str = ""
    """A class's, shown beside the first line."""
    bar: Share | None = None


@dataclass(frozen=True)
class Table:
    widths: tuple[int, ...]
    """In percent."""
    titles: tuple[str, ...]
    """Empty for a list of facts, which has no header."""
    rows: tuple[tuple[Cell, ...], ...]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Subheading:
    text: str


@dataclass(frozen=True)
class Points:
    """Each has a few strong words, which may be empty, and a text."""

    points: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Cautions:
    title: str
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Tile:
    title: str
    figure: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Tiles:
    """The first is the headline."""

    tiles: tuple[Tile, ...]


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    markup: str
    """What stands inside the <svg> element. It names no font, and users' text in it is escaped."""


@dataclass(frozen=True)
class Picture:
    drawing: Drawing
    caption: str
    sideways: bool = False
    """On paper, it needs a landscape page."""


Block = Paragraph | Subheading | Points | Cautions | Tiles | Table | Picture


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    imprint: str
    sections: tuple[Section, ...]


def cell(text: str, *notes: str, tone: Tone = Tone.PLAIN) -> Cell:
    return Cell((Line(text, tone), *(Line(note, Tone.MUTED) for note in notes)))
