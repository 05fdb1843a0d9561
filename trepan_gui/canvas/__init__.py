"""Lays out and draws a tree, on the screen and in a picture."""
