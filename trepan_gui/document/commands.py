"""Which commands can work now, and what each of the others waits for."""

from collections.abc import Callable
from enum import Enum, auto

from trepan.tree.nodes import Node
from trepan_gui.document.run import TreeDocument

NO_MODEL = "Waits for a model: open one, choose a column of its answers, or train a network."


class Command(Enum):
    """A kind of command, of which `Document.waits_for` says whether it can work now."""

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
    SPLIT_ON = auto()
    CUT_BACK = auto()
    UNPIN = auto()
    SHOW_ROWS = auto()
    ANALYSE = auto()


_Check = Callable[[TreeDocument], str]
"""Gives what is waited for, or nothing."""


def waits_for(document: TreeDocument, command: Command) -> str:
    """Return the first reason why `command` cannot work now, or "" if it can."""
    for check in _CHECKS[command]:
        if reason := check(document):
            return reason
    return ""


def _if(holds: Callable[[TreeDocument], object], reason: str) -> _Check:
    return lambda document: reason if holds(document) else ""


def _selected(document: TreeDocument) -> Node | None:
    return result.selected if (result := document.result) else None


def _is_finished(document: TreeDocument) -> bool:
    timeline, shown = document.timeline, document.shown
    return bool(timeline and shown and timeline.ends_at(shown) and not document.out_of_date)


def _faulty_setting(document: TreeDocument) -> str:
    fault = document.choices.fault
    return fault and f"Waits for a valid setting. {fault}"


_OPENING = _if(lambda s: s.is_opening, "Waits for the files to open.")
_SAVING = _if(lambda s: s.is_saving, "Waits for the last file to be saved.")
_NO_TABLE = _if(lambda s: not s.inputs.table, "Waits for a table: open one, or try a sample.")
_NO_TREE = _if(lambda s: not s.shown, "Waits for a tree: press Grow.")
_NO_NODE = _if(lambda s: not _selected(s), "Waits for a node: click one in the tree.")
_NO_INPUTS = _if(
    lambda s: s.timeline and not s.timeline.run.live, "Waits for the project's model and table."
)
_AT_WORK = (
    _OPENING,
    _if(lambda s: s.is_reloading, "Waits for the model to load again."),
    _if(lambda s: s.is_adjusting, "Waits for the last change to be checked."),
    _if(lambda s: s.is_training, "Waits for the network to be trained."),
    _if(lambda s: s.is_growing, "Waits for the run to end or be paused."),
)
_NO_RUN: tuple[_Check, ...] = (
    *_AT_WORK,
    lambda s: "" if s.inputs.model else _NO_INPUTS(s),
    _NO_TABLE,
    _if(
        lambda s: s.inputs.host and not s.inputs.model,
        "Waits for the model's preparation: see Inputs ▸ Model.",
    ),
    _if(lambda s: not s.inputs.model, NO_MODEL),
    _if(lambda s: not s.inputs.explained, "Waits for the second model: see Check ▸ Second model."),
    lambda s: s.inputs.no_change,
    _faulty_setting,
)
_NO_STEERING = (*_AT_WORK, _NO_TREE, _NO_INPUTS)

_CHECKS: dict[Command, tuple[_Check, ...]] = {
    Command.GROW: (
        *_NO_RUN,
        _if(_is_finished, "The tree is finished. Change a setting, or press Restart."),
    ),
    Command.PAUSE: (_if(lambda s: not s.is_growing, "Waits for a run: press Grow."),),
    Command.POLISH: (
        *_NO_STEERING,
        _if(
            lambda s: s.shown and s.shown.polished,
            "This tree is refined already. Choose another on the curve.",
        ),
        _if(
            lambda s: s.shown and not s.shown.snapshot.size,
            "Waits for a tree with at least one test.",
        ),
    ),
    Command.STEER: _NO_STEERING,
    Command.SPLIT_LEAF: (
        *_NO_STEERING,
        _NO_NODE,
        _if(
            lambda s: (n := _selected(s)) and n.split,
            "Waits for a leaf: this node is split already.",
        ),
    ),
    Command.SPLIT_ON: (*_NO_STEERING, _NO_NODE),
    Command.CUT_BACK: (
        *_NO_STEERING,
        _NO_NODE,
        _if(
            lambda s: (n := _selected(s)) and not n.split, "Waits for a test: this node is a leaf."
        ),
    ),
    Command.UNPIN: (
        *_NO_STEERING,
        _NO_NODE,
        _if(
            lambda s: (n := _selected(s)) and not n.pinned, "Waits for a node that you have edited."
        ),
    ),
    Command.SHOW_ROWS: (_NO_TREE, _NO_INPUTS, _NO_NODE),
    Command.ANALYSE: _AT_WORK,
    Command.RESTART: (*_NO_RUN, _NO_TREE),
    Command.LOOK: (_NO_TREE,),
    Command.SAVE: (_NO_TREE, _SAVING),
    Command.TRAIN: (
        *_AT_WORK,
        _NO_TABLE,
        _if(lambda s: s.inputs.answers, "A column of answers is explained. Remove it first."),
        _if(lambda s: s.inputs.label is None, "Waits for a label: choose its column."),
    ),
    Command.SAVE_MODEL: (
        _if(lambda s: s.inputs.answers, "A column of answers has no model to save."),
        _if(
            lambda s: not (s.inputs.model and s.inputs.model.network),
            "Waits for a network trained here.",
        ),
        _SAVING,
    ),
    Command.CANCEL: (_if(lambda s: not s.activity, "Waits for work to cancel."),),
    Command.ADJUST: (_OPENING, _NO_TABLE),
    Command.READ_AGAIN: (
        _OPENING,
        _NO_TABLE,
        _if(lambda s: s.inputs.table and not s.inputs.table.path, "Waits for a table from a file."),
    ),
}
