"""The settings panel: a form with an editor for every parameter of the engine."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QGridLayout, QLineEdit, QWidget

from trepan.engine.settings import PARAMETERS, QUESTION_SETTINGS, Parameter, Settings
from trepan.errors import TrepanError
from trepan.models.recorded import NEEDS_QUESTIONS
from trepan.study.inputs import Choices
from trepan.tree.conditions import Value
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button, number_text, typed_number
from trepan_gui.kit.labels import Label, Paragraph, plain_tip, set_role
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import NEAR, TIGHT


def valid_range(parameter: Parameter) -> str:
    """Return the numbers that a parameter takes, in words, or "" if it takes none."""
    if parameter.number is int:
        return f"a whole number from {parameter.low:,.0f} to {parameter.high:,.0f}"
    return f"a number from {parameter.low:g} to {parameter.high:g}" if parameter.number else ""


class SettingField(QObject):
    """A box to type in, a list to choose from, or both.

    It reports every keystroke: a click on Grow takes no focus, so no edit is ever "finished".
    """

    edited = Signal(str, object, str)
    """The parameter's name, its value or None for the method's own, and what is wrong with it."""

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.parameter = parameter
        self._default: Value | None = None
        self._list: QComboBox | None = None
        self._box = QLineEdit() if parameter.number else None
        if self._box:
            self._box.textEdited.connect(self._take_text)
        if parameter.choices:
            self._list = QComboBox()
            self._list.addItems([name for _, name in parameter.choices])
            if self._box:
                self._list.setLineEdit(self._box)
                # An empty one: the usual one finishes a word without reporting the edit.
                self._list.setCompleter(QCompleter(self))
                self._list.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self._list.activated.connect(self._take_choice)
            self._list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self._list.installEventFilter(self)
        widget = self._list if self._list is not None else self._box
        assert widget is not None
        self.widget: QComboBox | QLineEdit = widget
        self.widget.setAccessibleName(parameter.label)

    def show_value(self, value: Value | None, defaults: Settings, *, faulty: bool) -> None:
        """Show the user's value, or with None the method's own from `defaults`."""
        default = self._default = getattr(defaults, self.parameter.name)
        if self._box is None and self._list is not None:
            self._list.setCurrentText(self._text(default if value is None else value))
        elif self._box is not None:
            self._box.setPlaceholderText(defaults.text_of(self.parameter.name))
            # What the user typed stays as typed for as long as it means this value.
            if not faulty and self._read(self._box.text()) != (value, ""):
                self._box.setText("" if value is None else self._text(value))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the panel must not change each list that passes under the pointer."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def _text(self, value: Value) -> str:
        if isinstance(value, str | bool):
            return dict(self.parameter.choices)[value]
        return number_text(value)

    def _read(self, text: str) -> tuple[Value | None, str]:
        parameter = self.parameter
        if not text.strip() or not parameter.number:
            return None, ""
        named = {name.lower(): value for value, name in parameter.choices}
        try:
            typed = named.get(text.strip().lower(), typed_number(text, parameter.number))
            return parameter.checked(typed), ""
        except (TrepanError, OverflowError):
            listed = "one from the list or " if named else ""
            return None, f"{parameter.label} must be {listed}{valid_range(parameter)}."

    def _take_text(self, text: str) -> None:
        self.edited.emit(self.parameter.name, *self._read(text))

    def _take_choice(self, index: int) -> None:
        value = self.parameter.choices[index][0]
        unset = value == self._default and self.parameter.name != "method"
        self.edited.emit(self.parameter.name, None if unset else value, "")


_IN_VIEW = ("method", "max_feature_references", "max_rule_length", "min_leaf_rows")
_FIELD_WIDTH = 140


class SettingsPanel(QWidget):
    """The engine's settings, with the rarer ones folded away."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document = document
        self.fields = {name: SettingField(parameter) for name, parameter in PARAMETERS.items()}
        self._labels = {name: Paragraph(_caption(each)) for name, each in PARAMETERS.items()}
        self.faults = {name: Paragraph(role="error") for name in PARAMETERS}
        self.reset = button("Reset", document.reset_settings, "link")
        self.unfold = button("", self._toggle_advanced, "link")
        in_view = self._form(_IN_VIEW)
        self._advanced = frame(self._form(name for name in PARAMETERS if name not in _IN_VIEW))
        heading = row(Label("Settings", "section"), STRETCH, self.reset)
        self.setLayout(column(heading, in_view, self.unfold, self._advanced))
        self._advanced.hide()
        self._drawn: Choices | None = None
        document.work_changed.connect(self._follow)

    def _form(self, names: Iterable[str]) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(NEAR)
        grid.setVerticalSpacing(TIGHT + 2)
        grid.setColumnStretch(0, 1)
        for line, name in enumerate(names):
            field = self.fields[name]
            field.edited.connect(self._document.choose)
            field.widget.setFixedWidth(_FIELD_WIDTH)
            grid.addWidget(self._labels[name], 2 * line, 0)
            grid.addWidget(field.widget, 2 * line, 1)
            grid.addWidget(self.faults[name], 2 * line + 1, 0, 1, 2)
        return grid

    def _toggle_advanced(self) -> None:
        self._advanced.setVisible(self._advanced.isHidden())
        self._refresh()

    def _follow(self) -> None:
        if self._document.choices is not self._drawn:
            self._refresh()

    def _refresh(self) -> None:
        choices = self._drawn = self._document.choices
        for name, field in self.fields.items():
            applies, fault = choices.applies(name), choices.faults.get(name, "")
            field.show_value(choices.values.get(name), choices.defaults, faulty=bool(fault))
            self.faults[name].say(fault if applies else "")
            label = self._labels[name]
            set_role(label, "chosen" if name in choices.values and name != "method" else "")
            for widget in (label, field.widget):
                widget.setEnabled(applies)
                widget.setToolTip(plain_tip(_help(field.parameter, choices)))
        changed = {*choices.values, *choices.faults} - {"method"}
        self.reset.setEnabled(bool(changed))
        self.reset.setToolTip(
            "Give every setting its method's value."
            if changed
            else "Every setting has its method's value."
        )
        hidden = len(changed - set(_IN_VIEW))
        arrow = "▸" if self._advanced.isHidden() else "▾"
        self.unfold.setText(f"{arrow} Advanced" + (f" ({hidden} changed)" if hidden else ""))


def _caption(parameter: Parameter) -> str:
    in_conditions = parameter.name == "max_feature_references"
    return f"{parameter.label}, in conditions" if in_conditions else parameter.label


def _help(parameter: Parameter, choices: Choices) -> str:
    if choices.is_recorded and parameter.name in QUESTION_SETTINGS:
        return f"{parameter.help}\n{NEEDS_QUESTIONS}"
    if not choices.applies(parameter.name):
        names = dict(PARAMETERS["method"].choices)
        methods = " or ".join(names[method] for method in parameter.methods)
        return f"{parameter.help}\nIt has an effect only with the method {methods}."
    if parameter.number:
        return (
            f"{parameter.help}\nType {valid_range(parameter)}, or nothing for the method's value."
        )
    return parameter.help
