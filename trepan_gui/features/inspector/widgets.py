"""Small pieces that the inspector's sections share."""

import math
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QPushButton, QWidget

from trepan.evaluation.shares import Share, percent
from trepan.tree.names import Names
from trepan.tree.nodes import Tree
from trepan.wording import counted
from trepan_gui.kit.controls import button

NOT_LIVE = "waits for the project's files."


def answers_of(names: Names) -> str:
    """Return words such as "the model's classes" or "the record's numbers"."""
    return f"the {names.source}'s {names.answers_noun}"


def gain_meaning(names: Names) -> str:
    """Return a sentence on what a test's gain is."""
    return (
        f"Gain is how well a test parts {answers_of(names)} among the rows here: from 0%, not at "
        f"all, to 100%, with one {names.answer_noun} on each side."
    )


class Cost(NamedTuple):
    """What an edit would gain or cost on the real rows used."""

    title: str
    figure: str
    """For a column with that title."""
    sentence: str


def cost_of(fidelity: float, tree: Tree) -> Cost:
    """Return the cost of an edit after which the tree would have this `real_fidelity`."""
    root, names = tree.root, tree.names
    if root.spread is not None:
        now, then = map(names.of_error, (root.real_error, root.spread * math.sqrt(1 - fidelity)))
        change = "stay at" if now == then else f"go from {now} to"
        rows = f"the {counted(root.real_rows, 'real row')} used"
        sentence = f"The typical error on {rows} would {change} about {then}."
        return Cost("Typical error", then, sentence)
    share = Share(round(fidelity * root.real_rows), root.real_rows)
    gain = share.count - root.real_rows_agreeing
    verdict = f"{'Gains' if gain > 0 else 'Costs'} {counted(abs(gain), 'row')}"
    return Cost(
        "Rows won or lost",
        f"{gain:+,}".replace("-", "−") if gain else "0",
        f"{verdict if gain else 'Costs nothing'}: the tree would agree with the {names.source} on "
        f"{share.count:,} of the {share.total:,} real rows used "
        f"({percent(share.value)}, {share.interval_text}).",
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
