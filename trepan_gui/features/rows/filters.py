"""The search field, the controls that add a filter, and the filters that are in force."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QGridLayout, QLineEdit, QPushButton, QWidget

from trepan.errors import TrepanError
from trepan.study.target import cut_off_from
from trepan.tables.finding import COMPARISONS, EMPTY, FILLED, Filter
from trepan_gui.features.rows.state import Added, Key, RowsState
from trepan_gui.kit.controls import Picker, button
from trepan_gui.kit.labels import Paragraph, menu_text, plain_tip
from trepan_gui.kit.layouts import column, row
from trepan_gui.kit.theme import NEAR

_WIDEST_FILTER, _FILTERS_A_LINE = 260, 3


class FilterBar(QWidget):
    """Lets the user search and filter. Each filter is a button that takes it away."""

    def __init__(self, state: RowsState) -> None:
        super().__init__()
        self._state = state
        self._titles: Mapping[Key, str] = {}
        self._key: Key = ""
        self.search = QLineEdit(placeholderText="Find an identifier or any value")
        self.search.setAccessibleName("Find rows")
        self.search.setClearButtonEnabled(True)
        self.search.textEdited.connect(self._search)
        self.column = Picker("Column to filter", self._choose, 150)
        self.comparison = Picker("Comparison", lambda _: self._choose(self._key), 115)
        self.comparison.offer([(each, each) for each in COMPARISONS], COMPARISONS[0])
        self.value = QLineEdit(placeholderText="Value")
        self.value.setAccessibleName("Value to filter by")
        self._values = QStringListModel(self)
        completer = QCompleter(self._values, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.value.setCompleter(completer)
        self.value.returnPressed.connect(self._add)
        self.add = button("Add filter", self._add)
        self.fault = Paragraph(role="error")
        self.fault.hide()
        self.buttons: list[QPushButton] = []
        self._in_force = QGridLayout()
        self._in_force.setColumnStretch(_FILTERS_A_LINE, 1)
        adding = self.column, self.comparison, (self.value, 1), self.add
        self.setLayout(column(row((self.search, 2), NEAR, *adding), self.fault, self._in_force))

    def refresh(self, titles: Mapping[Key, str]) -> None:
        """Offer these columns, and show the search and the filters that are in force."""
        wanted = self._state.wanted
        if titles != self._titles:
            self._titles = titles
            self._choose(self._key if self._key in titles else next(iter(titles)))
        if self.search.text().strip() != wanted.search:
            self.search.setText(wanted.search)
        while len(self.buttons) < len(wanted.filters):
            line, across = divmod(len(self.buttons), _FILTERS_A_LINE)
            self.buttons.append(button("", partial(self._remove, len(self.buttons))))
            self._in_force.addWidget(self.buttons[-1], line, across)
        for made, ((key, _), each) in zip(self.buttons, wanted.filters.items(), strict=False):
            words = f"{titles[key]} {each}"
            if self._is_probability(key) and not isinstance(each.value, str):
                words = f"{titles[key]} {each.comparison} {100 * each.value:.10g}%"
            short = self.fontMetrics().elidedText(
                words, Qt.TextElideMode.ElideMiddle, _WIDEST_FILTER
            )
            made.setText(f"{menu_text(short)}  ×")
            made.setToolTip(plain_tip(f"Remove the filter: {words}"))
        for place, made in enumerate(self.buttons):
            made.setVisible(place < len(wanted.filters))

    def _is_probability(self, key: Key) -> bool:
        quantity = self._state.scores and self._state.scores.quantity
        return bool(key is Added.SCORE and quantity and quantity.is_probability)

    def _search(self, text: str) -> None:
        if text.strip() != self._state.wanted.search:
            # An earlier order would bury the exact match.
            self._state.want(replace(self._state.wanted, search=text.strip(), sorting=None))

    def _choose(self, key: Key) -> None:
        self._key, table = key, self._state.table
        self.column.offer([(title, each) for each, title in self._titles.items()], key)
        self.value.setEnabled(self.comparison.currentText() not in (EMPTY, FILLED))
        profile = table.profiles.get(key) if table and isinstance(key, str) else None
        answers = self._state.cells(key).cat.categories if key is Added.ANSWER else ()
        self._values.setStringList(list(profile.labels if profile else answers))
        self.fault.hide()

    def _add(self) -> None:
        state, key, comparison = self._state, self._key, self.comparison.currentText()
        assert state.table
        text, decimal = self.value.text(), state.table.source.options.decimal
        try:
            made = Filter.typed(state.cells(key), comparison, text, decimal)
            if self._is_probability(key) and made.value != "":
                made = Filter(comparison, _probability(text))
        except TrepanError as error:
            self.fault.say(str(error))
            return
        self.fault.hide()
        self.value.clear()
        state.want(replace(state.wanted, filters={**state.wanted.filters, (key, comparison): made}))

    def _remove(self, place: int) -> None:
        self.search.setFocus()
        filters = list(self._state.wanted.filters.items())
        del filters[place]
        self._state.want(replace(self._state.wanted, filters=dict(filters)))


def _probability(text: str) -> float:
    if not 0 <= (number := cut_off_from(text, among=(0, 1))) <= 1:
        raise TrepanError("The score is a probability. Type one such as 8% or 0.08.")
    return number
