"""Immutable values that describe a tree, and the routing of rows through it."""
