"""Rules that are read, and proved, from a network's weights."""
