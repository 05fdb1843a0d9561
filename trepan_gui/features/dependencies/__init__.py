"""The Bayesian network of the table's columns and the model's answer."""

from trepan_gui.document.feature import Feature, Page, Step, has_table

GRAPH_PAGE = Page(Step.FURTHER, "Bayesian network", f"{__name__}.page:GraphPage", has_table)

FEATURE = Feature(pages=(GRAPH_PAGE,))
