"""The rule table and the totals of a column, computed while the Rules page is shown."""

from functools import partial

from trepan.evaluation.rule_table import RuleTable
from trepan.progress import Progress
from trepan.study.result import Result, leaf_totals
from trepan_gui.document.document import Document
from trepan_gui.features.rules import RULES_PAGE
from trepan_gui.kit.tasks import Query

# The rules of a larger tree would hold up the window.
_MOST_CONDITIONS_AT_ONCE = 60


class RulesState:
    """What the Rules page needs beyond the tree itself."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.totals: Query[dict[int, float]] = Query(document)
        """Of `total_column`, for each leaf."""
        self.rules: Query[RuleTable] = Query(document)
        """Only of a large tree. `rule_table` has them for any."""
        document.changed.connect(self._follow)

    @property
    def total_column(self) -> str | None:
        """The chosen one, where the run's table has such a number column."""
        name, live = self._document.presenter.presentation.total_column, self._document.live
        fits = live and name in live.table.proposals and live.table.frame[name].dtype.kind in "iuf"
        return name if fits else None

    def rule_table(self, result: Result) -> RuleTable | None:
        """None while the worker has yet to write it."""
        return self.rules.answer if _is_large(result) else result.rules

    def _follow(self) -> None:
        result, live = self._document.result, self._document.live
        is_shown = self._document.page == RULES_PAGE.path
        wanted = result and (result.point, result.tree.names, result.presentation.rated_class)
        rules = partial(_rule_table, result) if result and is_shown and _is_large(result) else None
        self.rules.follow(wanted, rules)
        column, totals = self.total_column, None
        if result and live and column is not None and is_shown:
            totals = partial(leaf_totals, result.point.snapshot.tree, live.table, column)
        self.totals.follow((result and result.point, column), totals)


def _is_large(result: Result) -> bool:
    return result.tree.size > _MOST_CONDITIONS_AT_ONCE


def _rule_table(result: Result, progress: Progress) -> RuleTable:
    for row in result.rules.rows:
        progress("Writing the rules", None)
        _ = row.text  # Found here, so that the window's thread need not.
    return result.rules
