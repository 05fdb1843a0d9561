"""The Network page and the inspector's proofs, which read a model's weights."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step


def _has_weights(document: Document) -> bool:
    model = document.inputs.model
    return bool(model and not model.quantity and not model.unreadable)


NETWORK_PAGE = Page(Step.FURTHER, "Network", f"{__name__}.page:NetworkPage", _has_weights)

FEATURE = Feature(
    pages=(NETWORK_PAGE,),
    states=(
        f"{__name__}.unit_state:UnitsState",
        f"{__name__}.proof_state:ProofState",
        f"{__name__}.search_state:RuleSearchState",
    ),
    leaf_sections=(f"{__name__}.proof:ProofSection",),
)
