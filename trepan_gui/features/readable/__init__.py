"""The Readable models page: whether a classifier that can be read does as well as the model."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step, can_ask_model


def _has_classifier(document: Document) -> bool:
    """A column of answers is no black box that another classifier could replace."""
    return can_ask_model(document) and not document.names.quantity


READABLE_PAGE = Page(
    Step.FURTHER, "Readable models", f"{__name__}.page:ReadablePage", _has_classifier
)

FEATURE = Feature(pages=(READABLE_PAGE,), states=(f"{__name__}.state:ComparisonState",))
