"""The Rows page: searching, filtering and sorting the table, beside the model's answers."""

from trepan_gui.document.feature import Feature, Page, Step, has_table

ROWS_PAGE = Page(Step.INPUTS, "Rows", f"{__name__}.page:RowsPage", has_table)

FEATURE = Feature(pages=(ROWS_PAGE,), states=(f"{__name__}.state:RowsState",))
