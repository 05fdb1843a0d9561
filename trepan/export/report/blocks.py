"""What a report is made of. The web page and the PDF each lay these out in their own way."""

import re
from dataclasses import dataclass
from enum import StrEnum

from trepan.evaluation.shares import Share
from trepan.wording import one_line

# XML cannot hold the first, and the others would turn the rest of a line around.
_UNFIT = re.compile("[\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT_WORDS = re.compile(f"{_RIGHT_TO_LEFT}(?:[ _-]*{_RIGHT_TO_LEFT})*")


class Tone(StrEnum):
    """How a line of text is set."""

    PLAIN = "plain"
    STRONG = "strong"
    MUTED = "muted"
    WARNING = "warning"

    @property
    def is_bold(self) -> bool:
        """Whether a line in this tone is set in bold."""
        return self in (Tone.STRONG, Tone.WARNING)


@dataclass(frozen=True)
class Line:
    """One line of a table's cell."""

    text: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True)
class ReportCell:
    """A table's cell: lines of text, perhaps with a colour and a bar."""

    lines: tuple[Line, ...]
    colour: str = ""
    """A class's, shown beside the first line."""
    bar: Share | None = None


@dataclass(frozen=True)
class ReportTable:
    """A table, with the width of each column."""

    widths: tuple[int, ...]
    """In percent."""
    titles: tuple[str, ...]
    """Empty for a list of facts, which has no header."""
    rows: tuple[tuple[ReportCell, ...], ...]
    compact: bool = False
    """On paper it is set close, and stays on one page if one can hold it."""


@dataclass(frozen=True)
class ReportParagraph:
    """Running text."""

    text: str


@dataclass(frozen=True)
class Subheading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Points:
    """A list. Each point has a few strong words, which may be empty, and a text."""

    points: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Cautions:
    """A box of warnings."""

    title: str
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Tile:
    """One large figure, with its title and notes."""

    title: str
    figure: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Tiles:
    """A row of figures, of which the first is the headline."""

    tiles: tuple[Tile, ...]


@dataclass(frozen=True)
class Drawing:
    """An SVG drawing and its size."""

    width: float
    height: float
    markup: str
    """What stands inside the <svg> element. It names no font, and users' text in it is escaped."""


@dataclass(frozen=True)
class Picture:
    """A drawing with its caption."""

    drawing: Drawing
    caption: str
    sideways: bool = False
    """On paper, it needs a landscape page."""


Block = ReportParagraph | Subheading | Points | Cautions | Tiles | ReportTable | Picture


@dataclass(frozen=True)
class ReportSection:
    """The blocks under one heading."""

    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Report:
    """A whole report, ready to be laid out."""

    title: str
    subtitle: str
    imprint: str
    sections: tuple[ReportSection, ...]


def cell(text: str, *notes: str, tone: Tone = Tone.PLAIN) -> ReportCell:
    """Return a cell of one line, with muted notes under it."""
    return ReportCell((Line(text, tone), *(Line(note, Tone.MUTED) for note in notes)))


def displayed(text: str) -> str:
    """Return text for a page or a slide: on one line, and read from left to right as a whole."""
    # Without these marks, a threshold is drawn on the wrong side of a Hebrew or Arabic name.
    return _RIGHT_TO_LEFT_WORDS.sub("\u200e\\g<0>\u200e", _UNFIT.sub("\ufffd", one_line(text)))
