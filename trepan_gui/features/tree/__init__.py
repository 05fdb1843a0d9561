"""The Tree page, the curve under it, and the commands for names and kept-out columns."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Area, Feature, Page, Panel, Step, has_tree
from trepan_gui.document.inputs import TREE_PAGE


def _shows_curve(document: Document) -> bool:
    return has_tree(document) and document.page == TREE_PAGE


FEATURE = Feature(
    pages=(Page(Step.TREE, "Diagram", f"{__name__}.page:TreePage", built_after=0),),
    panels=(Panel(Area.BELOW, f"{__name__}.curve:CurvePanel", _shows_curve),),
    states=(f"{__name__}.state:CurveState", f"{__name__}.state:EditQueue"),
    commands=(f"{__name__}.actions:NamingCommands",),
)
