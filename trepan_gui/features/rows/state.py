"""Which rows the Rows page lists and in what order, and the columns that it adds to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from trepan.progress import Progress
from trepan.study.model import LoadedModel
from trepan.study.result import row_leaves
from trepan.study.table import LoadedTable
from trepan.tree.nodes import Node
from trepan_gui.document.document import Document, has_same_sources
from trepan_gui.document.feature import PageQuery
from trepan_gui.features.rows import ROWS_PAGE
from trepan_gui.kit.tasks import Query

if TYPE_CHECKING:
    import pandas as pd

    from trepan.study.row_scores import RowScores
    from trepan.tables.finding import Filter, Places


class Added(Enum):
    """A column that is not the table's. Being no text, it cannot clash with one that is."""

    SCORE = auto()
    ANSWER = auto()
    LEAF = auto()


Key = Added | str


@dataclass(frozen=True)
class Wanted:
    """What the user has asked of the list."""

    in_second: bool = False
    search: str = ""
    filters: Mapping[tuple[Key, str], Filter] = field(default_factory=dict)
    """By column and comparison."""
    sorting: tuple[Key, bool] | None = None
    """The column, and whether it falls."""

    @property
    def columns(self) -> set[Key]:
        """Those that filter or sort."""
        return {key for key, _ in (*self.filters, *filter(None, [self.sorting]))}

    def without(self, is_gone: Callable[[Key], bool]) -> Wanted:
        """Return it with no filter and no order on the columns that are gone."""
        filters = {at: each for at, each in self.filters.items() if not is_gone(at[0])}
        sorting = None if self.sorting and is_gone(self.sorting[0]) else self.sorting
        return replace(self, filters=filters, sorting=sorting)


class RowsState:
    """What the Rows page needs beyond the table itself."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.wanted = Wanted()
        self.table: LoadedTable | None = None
        """The open table, or the tree's own while the list is narrowed to a node."""
        self.frame: pd.DataFrame | None = None
        self.scores: RowScores | None = None
        self.in_view: Callable[[], Sequence[int] | Places] = tuple
        """Gives the rows on the screen, which are scored first."""
        self.rows: Query[Places] = Query(document)
        """The positions of the rows to list. It has no answer while that is all, in order."""
        self.leaves: Query[Places] = PageQuery(document, ROWS_PAGE)
        self.scoring: Query[RowScores] = PageQuery(document, ROWS_PAGE)
        self._had_run_table = False
        document.changed.connect(self._follow)

    @property
    def has_run_table(self) -> bool:
        """Whether the table that is open is the one on which the tree was grown."""
        live, table = self._document.live, self._document.inputs.table
        return bool(live and table and live.table.source is table.source)

    @property
    def narrowed_to(self) -> Node | None:
        """The node whose rows are listed. None also where the tree shown lacks that node."""
        result = self._document.result
        if not (result and self._document.live) or result.viewing.rows_of is None:
            return None
        return result.tree.node_at(result.viewing.rows_of)

    @property
    def grown_on(self) -> pd.DataFrame | None:
        """The rows of `frame` with the kinds that they had when the tree was grown, if it was."""
        live, table = self._document.live, self.table
        if not (live and table and live.table.source is table.source):
            return None
        fits = not self.wanted.in_second or has_same_sources(table, live.table)
        return self._part_of(live.table) if fits else None

    @property
    def added(self) -> list[Added]:
        """The columns that there are beside the table's. A number is a score, and has no answer."""
        scores, has_tree = self.scores, self._document.shown and self.grown_on is not None
        has = (scores and scores.quantity, scores and scores.classes, has_tree)
        return [key for key, is_there in zip(Added, has, strict=True) if is_there]

    @property
    def is_narrowed(self) -> bool:
        """Whether a node, a search or a filter leaves rows out."""
        return bool(self.narrowed_to or self.wanted.search or self.wanted.filters)

    def cells(self, key: Key) -> pd.Series:
        """Return a column's cells, which are empty where they are not known yet."""
        import numpy as np
        import pandas as pd

        assert self.frame is not None
        if isinstance(key, str):
            return self.frame[key]
        if key is Added.LEAF:
            leaves = self.leaves.answer
            return pd.Series(np.nan if leaves is None else leaves, range(len(self.frame)))
        assert self.scores
        if key is Added.ANSWER:
            return self.scores.answers(self._document.names)
        return pd.Series(self.scores.numbers, copy=False)

    def want(self, wanted: Wanted) -> None:
        """List other rows, or in another order."""
        self.wanted = wanted
        self._document.announce()

    def _part_of(self, table: LoadedTable) -> pd.DataFrame:
        return table.second.frame if table.second and self.wanted.in_second else table.frame

    def _follow(self) -> None:
        document = self._document
        had, self._had_run_table = self._had_run_table, self.has_run_table
        if had and not self._had_run_table:
            # Somebody who opens a table expects its rows, and not some of the last one's.
            document.presenter.view(rows_of=None)
        inputs = document.live if self.narrowed_to and document.live else document.inputs
        self._take_table(inputs.table)
        self._take_model(inputs.model.first if inputs.model else None)
        added = self.added
        self.wanted = self.wanted.without(lambda key: isinstance(key, Added) and key not in added)
        # A frame has no equality. `_take_table` drops the answers before its id can be used again.
        shown, rows = document.shown, self.grown_on
        tree = shown.snapshot.tree if shown and rows is not None else None
        work = partial(row_leaves, tree, rows) if tree and rows is not None else None
        self.leaves.follow((id(rows), tree and tree.root), work)
        self._follow_rows()
        scores, frame = self.scores, self.frame
        if document.page == ROWS_PAGE.path and scores and scores.left and frame is not None:
            import numpy as np

            first = np.asarray(self.in_view(), np.intp)
            # Scoring pauses for a search, whose rows will be the next on the screen.
            more = partial(scores.more, frame, first[first < len(frame)])
            self.scoring.follow(scores, None if self.rows.busy else more)
        else:
            self.scoring.follow(scores, None)

    def _take_table(self, table: LoadedTable | None) -> None:
        before, self.table = self.table, table
        if not (table and table.is_version_of(before)):
            self.wanted = Wanted()
        elif not table.second:
            self.wanted = replace(self.wanted, in_second=False)
        old, new = self.frame, self._part_of(table) if table else None
        if new is old:
            return
        self.frame, self.scores = new, None
        for query in (self.rows, self.leaves, self.scoring):
            query.follow(None, None)
        if old is not None and new is not None:
            # A filter on text means nothing once the column holds numbers.
            was, now = ({n: t.kind in "iuf" for n, t in f.dtypes.items()} for f in (old, new))
            self.wanted = self.wanted.without(lambda key: was.get(key) != now.get(key))

    def _take_model(self, model: LoadedModel | None) -> None:
        scores = self.scoring.answer or self.scores
        scored = self._scored(model) if model else 0
        if scores and not (model and scores.model.answers_as(model) and scores.scored == scored):
            scores = None
            self.wanted = self.wanted.without(lambda key: key in (Added.SCORE, Added.ANSWER))
        if model and not scores and self.frame is not None:
            from trepan.study.row_scores import RowScores

            scores = RowScores.none_yet(model, scored, len(self.frame))
        self.scores = scores

    def _scored(self, model: LoadedModel) -> int:
        """The class whose probability is explained, or else the outcome of interest."""
        classes, result = [value for value, _ in model.check.scores], self._document.current_result
        if not classes or model.scored_class is not None:
            return model.target.scored
        rated = (
            result.rules.rated_class
            if result
            else self._document.presenter.presentation.rated_class
        )
        rated = rated if rated in classes else model.usual_class
        return classes.index(rated) if rated in classes else len(classes) - 1

    def _follow_rows(self) -> None:
        wanted, node, shown = self.wanted, self.narrowed_to, self._document.shown
        if not (self.table and self.frame is not None and (self.is_narrowed or wanted.sorting)):
            self.rows.follow(None, None)
            return
        question: list[object] = [wanted]
        reach = None
        if node and shown:
            tree = shown.snapshot.tree
            # Growth below a node or beside it leaves its rows as they are.
            question += [(up.split and up.split.test, turn) for up, turn in tree.path_to(node.id)]
            reach = partial(row_leaves, tree, self.frame), [leaf.id for leaf in node.leaves]
        if Added.LEAF in wanted.columns:
            question += [self.leaves.question, self.leaves.answer is None]
        if self.scores and wanted.columns & {Added.SCORE, Added.ANSWER}:
            # The list holds still while scores come in, and is made again when they stop.
            is_over = self.scoring.has_stopped or not self.scores.left
            question += [self.scores.asker, is_over, self._document.names]
        work = None
        if self._document.page == ROWS_PAGE.path:
            columns = {key: self.cells(key) for key in wanted.columns}
            decimal = self.table.source.options.decimal
            work = partial(_listed, self.frame, decimal, wanted, columns, reach)
        self.rows.follow(question, work)


def _listed(
    frame: pd.DataFrame,
    decimal: str | None,
    wanted: Wanted,
    columns: Mapping[Key, pd.Series],
    reach: tuple[Callable[[Progress], Places], list[int]] | None,
    progress: Progress,
) -> Places:
    import numpy as np

    from trepan.tables.finding import search_rows, sort_rows

    places = search_rows(frame, wanted.search, decimal, progress)
    if reach:
        places = places[np.isin(reach[0](progress), reach[1])[places]]
    for (key, _), each in wanted.filters.items():
        progress("Filtering the rows", None)
        places = places[each.passes(columns[key])[places]]
    if wanted.sorting:
        progress("Sorting the rows", None)
        places = sort_rows(columns[wanted.sorting[0]], places, falling=wanted.sorting[1])
    return places
