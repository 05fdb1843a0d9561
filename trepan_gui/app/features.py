"""The list of features. Pages, panels and menu entries stand in its order."""

from importlib import import_module

from trepan_gui.document.feature import Feature

FEATURES = [
    "trepan_gui.features.rows",
    "trepan_gui.features.inputs",
    "trepan_gui.features.model",
    "trepan_gui.features.tree",
    "trepan_gui.features.inspector",
    "trepan_gui.features.rules",
    "trepan_gui.features.check",
    "trepan_gui.features.performance",
    "trepan_gui.features.model.second_model",
    "trepan_gui.features.later_table",
    "trepan_gui.features.explain",
    "trepan_gui.features.explain.fairer",
    "trepan_gui.features.segments",
    "trepan_gui.features.readable",
    "trepan_gui.features.dependencies",
    "trepan_gui.features.network",
    "trepan_gui.features.report",
    "trepan_gui.features.project",
    "trepan_gui.features.sequences",
    "trepan_gui.features.exports",
    "trepan_gui.features.help",
]


def load_features() -> list[Feature]:
    """Return the `FEATURE` that each package in `FEATURES` declares."""
    return [import_module(package).FEATURE for package in FEATURES]
