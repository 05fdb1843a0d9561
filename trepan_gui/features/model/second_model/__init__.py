"""A second model: opening it, how many rows it treats otherwise, and the tree of who they are."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step, has_model


def _can_compare(document: Document) -> bool:
    return has_model(document) or document.second.is_wanted


FEATURE = Feature(
    pages=(Page(Step.CHECK, "Second model", f"{__name__}.page:SecondModelPage", _can_compare),)
)
