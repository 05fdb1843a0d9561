"""Pieces of the sentences that are said about models."""

from trepan.wording import quoted

__all__ = ["quoted"]
