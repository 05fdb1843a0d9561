"""Counts the model's answers on the worker, while the page is shown."""

from collections import Counter
from functools import partial

from trepan.progress import Progress
from trepan.study.model import LoadedModel
from trepan.study.table import LoadedTable
from trepan.tree.conditions import Value
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery

from . import COUNTS_PAGE


class CountsState:
    """Holds the counts, and drops them when the table or the model changes."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.counts: PageQuery[Counter[Value]] = PageQuery(document, COUNTS_PAGE)
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        table, model = self._document.inputs.table, self._document.inputs.model
        work = partial(_count, table, model) if table and model else None
        self.counts.follow((table, model), work)


def _count(table: LoadedTable, model: LoadedModel, progress: Progress) -> Counter[Value]:
    progress("Counting the classes", None)
    return Counter(model.model.predict(table.frame[model.model.columns]).tolist())
