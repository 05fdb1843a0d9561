"""Which commands can work now, and what each of the others waits for."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trepan_gui.session import Session


class Command(Enum):
    GROW = auto()
    PAUSE = auto()
    POLISH = auto()
    RESTART = auto()
    LOOK = auto()
    SAVE = auto()
    TRAIN = auto()
    SAVE_MODEL = auto()
    ADJUST = auto()
    CANCEL = auto()
    READ_AGAIN = auto()
    STEER = auto()
    SPLIT_LEAF = auto()
    CUT_BACK = auto()
    UNPIN = auto()
    SHOW_ROWS = auto()


_NO_TREE = "Waits for a tree: press Grow."


def waits_for(session: Session, command: Command) -> str:
    """Empty where the command can work."""
    inputs, shown = session.inputs, session.shown
    opening = (session.is_opening, "Waits for the files to open.")
    at_work = _first(
        opening,
        (session.is_reloading, "Waits for the model to load again."),
        (session.is_adjusting, "Waits for the last change to be checked."),
        (session.is_training, "Waits for the network to be trained."),
        (session.is_growing, "Waits for the run to end or be paused."),
    )
    no_table = (not inputs.table, "Waits for a table: open one, or try a sample.")
    no_run = at_work or _first(
        no_table,
        (inputs.host and not inputs.model, "Waits for the model to be matched: see the Model tab."),
        (not inputs.model, "Waits for a model: open one, or train a network."),
        (session.choices.fault, f"Waits for a valid setting. {session.choices.fault}"),
    )
    timeline, node = session.timeline, session.result and session.result.selected
    finished = timeline and shown and timeline.ends_at(shown) and not session.out_of_date
    no_inputs = (timeline and not timeline.run.live, "Waits for the project's model and table.")
    no_steering = at_work or _first((not shown, _NO_TREE), no_inputs)
    no_node = (not node, "Waits for a node: click one in the tree.")
    saving = (session.is_saving, "Waits for the last file to be saved.")
    reasons = {
        Command.GROW: no_run
        or _first((finished, "The tree is finished. Change a setting, or press Restart.")),
        Command.PAUSE: _first((not session.is_growing, "Waits for a run: press Grow.")),
        Command.POLISH: no_steering
        or _first(
            (shown and shown.polished, "This tree is polished. Choose another on the curve."),
            (shown and not shown.snapshot.size, "Waits for a tree with at least one test."),
        ),
        Command.STEER: no_steering,
        Command.SPLIT_LEAF: no_steering
        or _first(no_node, (node and node.split, "Waits for a leaf: this node is split already.")),
        Command.CUT_BACK: no_steering
        or _first(no_node, (node and not node.split, "Waits for a test: this node is a leaf.")),
        Command.UNPIN: no_steering
        or _first(no_node, (node and not node.pinned, "Waits for a node that you have edited.")),
        Command.SHOW_ROWS: _first((not shown, _NO_TREE), no_inputs, no_node),
        Command.RESTART: no_run or _first((not shown, _NO_TREE)),
        Command.LOOK: _first((not shown, _NO_TREE)),
        Command.SAVE: _first((not shown, _NO_TREE), saving),
        Command.TRAIN: at_work
        or _first(no_table, (inputs.label is None, "Waits for a label: choose its column.")),
        Command.SAVE_MODEL: _first(
            (not (inputs.model and inputs.model.network), "Waits for a network trained here."),
            saving,
        ),
        Command.CANCEL: _first((not session.activity, "Waits for work to cancel.")),
        Command.ADJUST: _first(opening, no_table),
        Command.READ_AGAIN: _first(
            opening,
            no_table,
            (inputs.table and not inputs.table.path, "Waits for a table from a file."),
        ),
    }
    return reasons[command]


def _first(*cases: tuple[object, str]) -> str:
    return next((reason for holds, reason in cases if holds), "")
