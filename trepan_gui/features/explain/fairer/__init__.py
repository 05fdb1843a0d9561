"""Training a fairer network, for the groups that the Groups page has compared."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step


def _has_classes(document: Document) -> bool:
    return bool(document.inputs.model and not document.inputs.model.quantity)


FAIRER_PAGE = Page(Step.CHECK, "Fairer network", f"{__name__}.page:FairerPage", _has_classes)

FEATURE = Feature(pages=(FAIRER_PAGE,), states=(f"{__name__}.state:FairerState",))
