"""How a feature declares its pages, panels, commands and state to the window.

Classes are named as "module:Class" and imported when they are first needed, so a declaration costs
the first window nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TypeVar

from trepan.progress import Progress
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.kit.tasks import Query

T = TypeVar("T")


class Step(StrEnum):
    """The five steps of the work, in order. Every page belongs to one."""

    INPUTS = "Inputs"
    TREE = "Tree"
    CHECK = "Check"
    EXPLAIN = "Explain"
    FURTHER = "Further"


class Area(Enum):
    """Where a panel stands."""

    SIDE = auto()
    """The scrolling column at the left."""
    ABOVE = auto()
    BELOW = auto()
    RIGHT = auto()
    WELCOME = auto()
    """In the place of the pages, while nothing is loaded."""


def has_table(document: Document) -> bool:
    """Return whether a table is open."""
    return document.inputs.table is not None


def has_model(document: Document) -> bool:
    """Return whether a model, or a column of its answers, answers for the table's rows."""
    return document.inputs.model is not None


def can_ask_model(document: Document) -> bool:
    """Return whether there is a model that answers for made-up rows too."""
    return has_model(document) and not document.inputs.answers


def has_tree(document: Document) -> bool:
    """Return whether there is a tree to show. A project's may lack its model and table."""
    return document.shown is not None


@dataclass(frozen=True)
class Page:
    """A page of the window. Within a step, pages stand in the order of the list of features."""

    step: Step
    title: str
    widget: str
    """A QWidget, made on first use as `Class(document, actions, appearance)`."""
    applies: Callable[[Document], bool] = lambda _: True
    """Whether the page is on offer. It is asked at every change, so it must be quick."""
    built_after: int | None = None
    """Milliseconds after which it is made unasked. With 0, it may add actions to the menus."""

    @property
    def path(self) -> str:
        """What `Document.page` and `Document.turn_to` know it by, such as "Tree/Rules"."""
        return f"{self.step}/{self.title}"


class PageQuery(Query[T]):
    """A query that works only while its page is shown and no other work needs the model."""

    def __init__(self, document: Document, page: Page) -> None:
        super().__init__(document)
        self._document, self._page = document, page

    @property
    def waits(self) -> str:
        return self._document.waits_for(Command.ANALYSE)

    def follow(self, question: object, work: Callable[[Progress], T] | None) -> None:
        may_work = self._document.page == self._page.path and not self.waits
        super().follow(question, work if may_work else None)


@dataclass(frozen=True)
class Panel:
    """A widget around the pages, made with the window as `Class(document, actions, appearance)`."""

    area: Area
    widget: str
    shown: Callable[[Document], bool] | None = None
    """Without this, the window leaves it to show and hide itself."""


@dataclass(frozen=True)
class Feature:
    """All that one folder of features/ adds to the window."""

    pages: tuple[Page, ...] = ()
    panels: tuple[Panel, ...] = ()
    states: tuple[str, ...] = ()
    """Made as `Class(document)` before any widget, so that they hear of each change first.

    `document.state(Class)` returns the instance.
    """
    commands: tuple[str, ...] = ()
    """QObjects that add actions, made as `Class(document, actions, appearance)`."""
    leaf_sections: tuple[str, ...] = ()
    """`LeafSection`s for the inspector, made as `Class(document)`."""
