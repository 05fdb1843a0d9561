"""Classifiers that can be read as they are."""
