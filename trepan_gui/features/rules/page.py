"""The Rules page: one row for each leaf."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu

from trepan.evaluation.rule_table import RuleTable
from trepan.evaluation.shares import FEW_HELD_BACK, percent
from trepan.study.result import Result, number_columns
from trepan.tree.conditions import Value
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.rules import RULES_PAGE
from trepan_gui.features.rules.grid import RuleGrid, as_text, rule_columns
from trepan_gui.features.rules.state import RulesState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import Label, Paragraph, set_role
from trepan_gui.kit.layouts import column
from trepan_gui.kit.status import QueryStatus

_PICKER_WIDTH = 136


class RulesPage(PageWidget):
    """The table of rules, with the choices of the outcome of interest and a column to total."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._actions = actions
        self._state = document.state(RulesState)
        self._table: RuleTable | None = None
        self._listed: object = None
        self._selected: object = None
        self.rated = Picker("Outcome of interest", self._rate, _PICKER_WIDTH)
        self.total = Picker("Column to total", self._add_up, _PICKER_WIDTH)
        self._rated_label = Label("Outcome of interest", "muted")
        self.copy = button("Copy", self._copy_all)
        self.totals_state = QueryStatus(self._state.totals, "The totals were cancelled.")
        self.rules_state = QueryStatus(self._state.rules, "The rules were cancelled.")
        self.sources = Paragraph(role="muted")

        self.grid = RuleGrid(appearance)
        self.grid.picked.connect(document.presenter.select)
        self.grid.opened.connect(document.turn_to_tree)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._open_menu)
        self.copy_rule = self.grid.addAction("&Copy this rule", self._copy_chosen)
        self.copy_rule.setShortcuts(QKeySequence.StandardKey.Copy)
        self.copy_rule.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

        self.set_body(
            column(self.rules_state, self.totals_state, self.grid, self.sources),
            *(
                self._rated_label,
                self.rated,
                Label("Total of", "muted"),
                self.total,
            ),
            self.copy,
        )

    def let_go(self) -> None:
        if self._document.page != RULES_PAGE.path:
            self._listed = self._selected = None

    def refresh(self) -> None:
        document, result = self._document, self._document.result
        assert result
        wishes = (result.presentation.rated_class, self._state.total_column)
        found = (self._state.totals.answer, self._state.rules.answer is None)
        listed = (result.point, result.tree.names, wishes, found)
        if listed != self._listed:
            self._listed = listed
            self._fill(result)
        change = document.out_of_date
        stale = f"Out of date: grown before the {change} changed."
        self.about.setText(stale if change else "Double-click one to see it in the tree.")
        set_role(self.about, "warning" if change else "muted")
        self.totals_state.refresh()
        self.rules_state.refresh("" if self._table else "Writing the rules…")
        if (selected := (result.point, result.viewing.selected)) != self._selected:
            self._selected = selected
            self.grid.show_selection(result.selected)

    def _fill(self, result: Result) -> None:
        tree = result.tree
        names, live, total = tree.names, self._document.live, self._state.total_column
        self._table = table = self._state.rule_table(result)
        self.title.setText(counted(len(tree.root.leaves), "rule"))
        for part in (self._rated_label, self.rated):
            part.setVisible(not names.quantity)
        waits = "" if table else "Waits for the rules."
        enable(self.copy, waits, "Copy the whole table as text, for a spreadsheet or a letter")
        if not table:
            self.sources.setText("")
            self.grid.show_rules(tree, (), ())
            return
        self.sources.setText(_sources(result, table, total))
        self.grid.show_rules(
            tree, table.rows, rule_columns(table, names, total, self._state.totals.answer)
        )

        classes = [(names.of_class(each), each) for each in table.ratable]
        self.rated.offer(classes or [("No class", None)], table.rated_class)
        enable(
            self.rated,
            "" if table.ratable else "Waits for a label, or a model that gives probabilities.",
            "The class whose mean score, observed rate and lift the leaves give",
        )
        numbers = number_columns(live.table) if live else []
        self.total.offer([("No column", None), *((names.of_column(n), n) for n in numbers)], total)
        lacks = "a table with a number column" if live else "the project's files"
        enable(
            self.total,
            "" if numbers else f"Waits for {lacks}.",
            "A number column to add up for each leaf, such as an exposure",
        )

    def _rate(self, label: Value) -> None:
        self._document.presenter.present(rated_class=label)

    def _add_up(self, name: str | None) -> None:
        self._document.presenter.present(total_column=name)

    def _copy_all(self) -> None:
        rules = self.grid.rules
        QGuiApplication.clipboard().setText(as_text(rules, self.grid.columns))
        self._document.told.emit(f"Copied {counted(len(rules), 'rule')}.")

    def _copy_chosen(self) -> None:
        if row := self.grid.selected_rule:
            sentence = f"If {row.text}, then" if row.rule.parts else "For every row:"
            QGuiApplication.clipboard().setText(f"{sentence} {row.title}")
            self._document.told.emit(f"Copied the rule of leaf {row.leaf}.")
        elif self._table:
            self._copy_all()

    def _open_menu(self, point: QPoint) -> None:
        if not self._table:
            return
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.grid.selected_rule:
            menu.addAction("Show in the &tree", self._document.turn_to_tree)
            menu.addActions([self._actions.show_rows, self.copy_rule])
        menu.addAction("Copy &all", self._copy_all)
        menu.addSeparator()
        for place, each in enumerate(self.grid.columns):
            menu.addAction(f"Sort by {each.title}", partial(self.grid.sort_by, place))
        menu.popup(self.grid.viewport().mapToGlobal(point))


def _sources(result: Result, table: RuleTable, total: str | None) -> str:
    rated, provenance = table.rated_name, result.timeline.run.provenance
    held_back = counted(result.point.fidelity.agreement.total, "held-back row")
    names, source = result.tree.names, result.tree.names.source
    sentences, figures = [], [f"how often the leaf agrees with the {source}"]
    if names.quantity:
        sentences = [f"Mean: {names.quantity.name}.", table.notes["spread"]]
        figures = [f"the leaf's typical distance from the {source}, as a root mean square"]
    if table.label_mean is not None:
        figures.append(f"the label's mean, which is {names.of_number(table.label_mean)} overall")
    if table.has_probabilities:
        figures.append(f'the model\'s mean probability of "{rated}"')
    if table.has_observed:
        figures.append(f'how often the label, where it is not empty, is "{rated}"')
    sentences += [
        f"Share is of the {counted(result.point.snapshot.real_rows, 'real row')} used.",
        f"From the {held_back}: {'; '.join(figures)}. The ranges are 95% intervals.",
    ]
    if table.base_rate:
        sentences.append(
            f"Lift is against {percent(table.base_rate.value)} overall, where a leaf has "
            f"{FEW_HELD_BACK} labelled rows or more."
        )
    if not (table.has_probabilities or names.quantity or names.source != "model"):
        sentences.append(
            "The model gives no probability" + (f' of "{rated}"' if rated else "") + "."
        )
    if not table.has_observed and table.label_mean is None:
        absent = (
            f'The label is never "{rated}" there.'
            if table.ratable
            else f"The label holds no {names.answers_noun}."
        )
        advice = f"Choose a label to see observed {'means' if names.quantity else 'rates'}."
        sentences.append(absent if provenance.label else advice)
    if total is not None:
        sentences.append(
            f"Total is over all {counted(provenance.rows, 'row')} of {provenance.table.name}; "
            "empty cells, special values and infinities add nothing."
        )
    return " ".join(sentences)
