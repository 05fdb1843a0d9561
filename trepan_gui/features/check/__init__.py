"""Where the tree and the model disagree, and how much of the tree is chance."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step, has_tree


def _has_made_up_rows(document: Document) -> bool:
    return bool(document.timeline and not document.timeline.run.provenance.is_recorded)


STABILITY_PAGE = Page(
    Step.CHECK, "Stability", f"{__name__}.stability:StabilityPage", _has_made_up_rows
)

FEATURE = Feature(
    pages=(
        Page(Step.CHECK, "Agreement", f"{__name__}.agreement:AgreementPage", has_tree),
        STABILITY_PAGE,
    ),
    states=(f"{__name__}.state:AgreementState", f"{__name__}.state:StabilityState"),
    commands=(f"{__name__}.state:StabilityCommands",),
)
