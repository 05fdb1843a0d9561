"""The panel about the selected node."""
