"""Whether the tree still holds on a later table, and what a new tree there would be."""

from trepan_gui.document.feature import Feature, Page, Step, has_tree

LATER_PAGE = Page(Step.CHECK, "Later table", f"{__name__}.page:LaterTablePage", has_tree)
FEATURE = Feature(pages=(LATER_PAGE,), states=(f"{__name__}.state:LaterTableState",))
