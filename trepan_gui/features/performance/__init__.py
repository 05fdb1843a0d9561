"""How well the model and the tree foretell the label, and what a cut-off does."""

from trepan_gui.document.feature import Feature, Page, Step, has_model

PERFORMANCE_PAGE = Page(Step.CHECK, "Performance", f"{__name__}.page:PerformancePage", has_model)

FEATURE = Feature(pages=(PERFORMANCE_PAGE,))
