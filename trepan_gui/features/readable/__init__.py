"""The Readable models page: whether a classifier that can be read does as well as the model."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step


def _has_classifier(document: Document) -> bool:
    return bool(document.inputs.model and not document.inputs.model.quantity)


READABLE_PAGE = Page(
    Step.FURTHER, "Readable models", f"{__name__}.page:ReadablePage", _has_classifier
)

FEATURE = Feature(pages=(READABLE_PAGE,), states=(f"{__name__}.state:ComparisonState",))
