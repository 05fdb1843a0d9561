"""Labels, tooltips and menus that show text as it was typed, where Qt would guess at markup."""

import html
import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel, QMessageBox, QSizePolicy, QStyle, QStylePainter, QWidget

_LONG_WORD = re.compile(r"\S{28}(?=\S)")

_FORMULA = re.compile(r'[=+\-@"＝＋－＠]')


def plain_tip(text: str) -> str:
    """Return a tooltip that shows this text as it is."""
    if not text:
        return ""
    wrap = "pre" if max(map(len, text.split("\n"))) < 70 else "pre-wrap"
    return f'<p style="white-space: {wrap}">{html.escape(text)}</p>'


def breakable(text: str) -> str:
    """Return the text with breaks allowed in long words, such as paths, which QLabel cuts off."""
    return _LONG_WORD.sub("\\g<0>\u200b", text)


def menu_text(text: str) -> str:
    """Return text for a menu or a button, where "&" and a tab would mark shortcuts."""
    return " ".join(text.replace("&", "&&").split())


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the looks that window.qss defines."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """Return a message box of plain text, which is deleted once it is closed."""
    # All the text is in the one label whose format every platform lets us fix.
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


class Label(QLabel):
    """A label of plain text, with a `role` from window.qss."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)


class Paragraph(Label):
    """A label that wraps, and never widens the panel that it is in."""

    def __init__(self, text: str = "", role: str = "", *, selectable: bool = False) -> None:
        super().__init__(text, role)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setMinimumWidth(40)

    def setText(self, text: str) -> None:
        super().setText(breakable(text))

    def say(self, text: str) -> None:
        """Show the text, or hide the label if there is none."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line, shortened to fit, with the whole text in its tooltip."""

    def __init__(self, role: str = "", cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__("", role)
        self._cut = cut
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        fitting = self.fontMetrics().elidedText(self.text(), self._cut, self.width())
        flags = QStyle.visualAlignment(self.layoutDirection(), self.alignment()).value
        painter = QStylePainter(self)
        with painter:
            painter.drawItemText(
                self.rect(), flags, self.palette(), self.isEnabled(), fitting, self.foregroundRole()
            )


def spreadsheet_text(text: str) -> str:
    """Return one cell, which no spreadsheet runs as a formula or takes for an opening quote."""
    text = " ".join(text.split())
    return f"'{text}" if _FORMULA.match(text) else text
