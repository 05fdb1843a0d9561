"""How the user wants a picture of the tree."""

from dataclasses import dataclass
from enum import StrEnum


class Part(StrEnum):
    WHOLE = "whole"
    FOLDED = "folded"
    SUBTREE = "subtree"


class Page(StrEnum):
    DRAWING = "drawing"
    SLIDE = "slide"
    A4 = "a4"


class Direction(StrEnum):
    DOWN = "down"
    RIGHT = "right"


class Background(StrEnum):
    LIGHT = "light"
    DARK = "dark"
    TRANSPARENT = "transparent"


@dataclass(frozen=True)
class PictureOptions:
    part: Part = Part.WHOLE
    page: Page = Page.DRAWING
    direction: Direction = Direction.DOWN
    background: Background = Background.LIGHT
    title: str = ""
    legend: bool = True
    caption: bool = True
