"""The commands that open a dialog of their own, one file for each group."""
