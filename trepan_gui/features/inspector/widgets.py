"""Small pieces that the inspector's sections share."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton, QWidget

from trepan.evaluation.shares import Share, percent
from trepan.tree.snapshots import Snapshot
from trepan.wording import counted
from trepan_gui.kit.controls import button

GAIN = (
    "Gain is how well a test parts the model's classes among the rows here: from 0%, not at all, "
    "to 100%, with one class on each side."
)
NOT_LIVE = "waits for the project's model and table."


def cost_text(agreeing: int, snapshot: Snapshot) -> str:
    """Return what an edit would gain or cost, if the tree then agreed on so many real rows."""
    share, gain = Share(agreeing, snapshot.real_rows), agreeing - snapshot.real_rows_agreeing
    verdict = f"{'Gains' if gain > 0 else 'Costs'} {counted(abs(gain), 'row')}"
    return (
        f"{verdict if gain else 'Costs nothing'}: the tree would agree with the model on "
        f"{share.count:,} of the {share.total:,} real rows used "
        f"({percent(share.value)}, {share.interval_text})."
    )


def small_button(text: str, pressed: Callable[[], object], role: str = "") -> QPushButton:
    """Return a button that fits on a card."""
    made = button(text, pressed, role)
    made.setStyleSheet("QPushButton { padding: 4px 10px }")
    return made


def hand_focus_to(home: QWidget, *controls: QPushButton) -> None:
    """Have buttons that their own work disables pass the focus to `home`, and not to a setting."""
    for control in controls:
        control.released.connect(home.setFocus)


def keep_focus_near(leaving: QWidget, stays: QWidget) -> None:
    """Qt hands the focus of a control that goes to the next one, and scrolls there."""
    focused = leaving.window().focusWidget()
    if focused and leaving.isAncestorOf(focused):
        stays.setFocus()
