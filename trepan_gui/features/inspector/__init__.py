"""The panel beside the tree that shows the selected node, and edits its test."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Area, Feature, Panel
from trepan_gui.document.inputs import TREE_PAGE


def _shows_node(document: Document) -> bool:
    return bool(document.result and document.result.selected) and document.page == TREE_PAGE


FEATURE = Feature(
    panels=(Panel(Area.RIGHT, f"{__name__}.panel:InspectorPanel", _shows_node),),
    states=(f"{__name__}.state:InspectorState",),
    commands=(f"{__name__}.dialogs:EditCommands",),
)
