"""Automata and rules for pairs of strings, in a window of their own."""

from trepan_gui.document.feature import Feature

FEATURE = Feature(commands=(f"{__name__}.actions:SequenceCommands",))
