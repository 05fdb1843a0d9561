"""Applies the light or the dark theme to the application, and draws icons in its colours."""

from dataclasses import asdict
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFontDatabase, QFontInfo, QIcon, QImage, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from trepan.installation import RESOURCES
from trepan_gui.kit.preferences import Preferences
from trepan_gui.kit.theme import DARK, LIGHT, Theme, tint

_SHAPES = {
    "grow": '<path d="M4.5 2.8v10.4L13 8z" fill="currentColor"/>',
    "step": '<path d="M3.5 3.5v9L10 8zM12.5 3.5v9"/>',
    "pause": '<path d="M5.5 3.5v9M10.5 3.5v9" stroke-width="2.2"/>',
    "polish": '<path d="M7 4Q7 9 12 9 7 9 7 14 7 9 2 9 7 9 7 4zM12.5 1.5v4M10.5 3.5h4"/>',
    "restart": '<path d="M3 6a5.3 5.3 0 1 1-.1 3.5M2.6 2.5v3.7h3.7"/>',
    "copy": '<path d="M5.5 5.5h8v8h-8zM2.5 10.5v-8h8"/>',
    "save": '<path d="M8 2.5V10M5 7.2l3 3 3-3M2.5 11v2.5h11V11"/>',
    "open": '<path d="M2 3.5h4L7.5 5H14v7.5H2z"/>',
    "options": '<path d="M2.5 5h5M11 5h2.5M2.5 11H5M8.5 11h5"/>'
    '<circle cx="9.3" cy="5" r="1.7"/><circle cx="6.7" cy="11" r="1.7"/>',
    "remove": '<path d="M4.5 4.5l7 7M11.5 4.5l-7 7"/>',
    "zoom_in": '<path d="M3.5 8h9M8 3.5v9"/>',
    "zoom_out": '<path d="M3.5 8h9"/>',
    "fit": '<path d="M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10"/>',
    "find": '<circle cx="7" cy="7" r="4.3"/><path d="M10.2 10.2l3.3 3.3"/>',
    "up": '<path d="M4 10l4-4 4 4"/>',
    "down": '<path d="M4 6l4 4 4-4"/>',
    "levels": '<path d="M6.5 3.5h3M4.5 8h7M2.5 12.5h11"/>',
}
# Large enough to be scaled down, never up, at 400%.
_PIXELS = 64

SCHEMES = ("System", "Light", "Dark")
_NARROWER_FONTS = ("Inter", "Noto Sans", "Cantarell", "Liberation Sans")


def icon(name: str, colour: str, disabled_colour: str) -> QIcon:
    """Return one of the line icons, in a colour for each of its two states."""
    drawn = QIcon(_pixmap(name, colour))
    drawn.addPixmap(_pixmap(name, disabled_colour), QIcon.Mode.Disabled)
    return drawn


def _pixmap(name: str, colour: str) -> QPixmap:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" width="{_PIXELS}" '
        f'height="{_PIXELS}" color="{colour}" stroke="{colour}" fill="none" stroke-width="1.4" '
        f'stroke-linecap="round" stroke-linejoin="round">{_SHAPES[name]}</svg>'
    )
    return QPixmap.fromImage(QImage.fromData(svg.encode()))


class Appearance(QObject):
    """Holds the present `theme`, which follows the system's unless the user has chosen one."""

    changed = Signal()

    def __init__(self, application: QApplication, preferences: Preferences) -> None:
        super().__init__()
        self._application = application
        self._preferences = preferences
        self.theme = self._wanted()
        if application.style().name() != "fusion":
            application.setStyle("Fusion")
        application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        _replace_last_resort_font(application)
        application.styleHints().colorSchemeChanged.connect(self._apply)
        application.setPalette(_palette(self.theme))

    @property
    def scheme(self) -> str:
        """The user's choice among `SCHEMES`."""
        return self._preferences.scheme

    def choose(self, scheme: str) -> None:
        """Apply one of `SCHEMES`, and remember it for the next launch."""
        self._preferences.scheme = scheme
        self._apply()

    @property
    def style_sheet(self) -> str:
        """The theme's style sheet, for a window: Qt is far slower to style the application."""
        return _style_sheet(self.theme, QFontInfo(self._application.font()).pointSizeF())

    def _wanted(self) -> Theme:
        system_is_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return {"Light": LIGHT, "Dark": DARK}.get(self.scheme, DARK if system_is_dark else LIGHT)

    def _apply(self) -> None:
        self.theme = self._wanted()
        self._application.setPalette(_palette(self.theme))
        self.changed.emit()


def _replace_last_resort_font(application: QApplication) -> None:
    """A desktop that names no font gets DejaVu Sans, which is too wide for the side panel."""
    font = application.font()
    if QFontInfo(font).family() == "DejaVu Sans":
        for family in filter(QFontDatabase.hasFamily, _NARROWER_FONTS):
            font.setFamily(family)
            font.setPointSizeF(max(font.pointSizeF(), 10))
            application.setFont(font)
            return


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.card), QColor(theme.window))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (theme.text, inks),
        (theme.card, (role.Base, role.ToolTipBase)),
        (theme.window, (role.AlternateBase,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.disabled))
    return palette


def _style_sheet(theme: Theme, points: float) -> str:
    return Template((RESOURCES / "window.qss").read_text(encoding="utf-8")).substitute(
        asdict(theme),
        accent_hover=tint(theme.accent, theme.text, 0.2),
        accent_ground=tint(theme.paper, theme.accent, 0.05),
        accent_line=tint(theme.paper, theme.accent, 0.35),
        error_ground=tint(theme.paper, theme.error, 0.11),
        warning_ground=tint(theme.paper, "#f0b030", 0.13),
        resources=RESOURCES.as_posix(),
        large=round(points * 1.25, 1),
        title=round(points * 2, 1),
    )
