"""Which model files run code when they are opened, so that the user must be asked first."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from trepan.errors import TrepanError
from trepan.models.formats import Format, ModelFile, locate, recognise, unreadable

Trusted = bool | str | Collection[str]
"""True for any content, or the SHA-256 of each content that may run as code."""


class NotTrusted(TrepanError):
    """The file can run code, and the user has not agreed to that for this very content."""


def needs_trust(path: str | os.PathLike[str]) -> bool:
    """Whether opening the file would run code from it. Refuses what cannot be opened at all."""
    return runs_code(recognise(path))


def fingerprint(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of the file's content; for an MLflow folder, that of the model's file in it."""
    file, _ = locate(path)
    try:
        return sha256_of(file)
    except OSError as error:
        raise unreadable(file, error) from error


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def runs_code(file: ModelFile) -> bool:
    if file.format != Format.SKOPS:
        return file.format in (Format.PICKLE, Format.SCRIPT)
    from skops.io import get_untrusted_types

    try:
        return bool(get_untrusted_types(file=file.path))
    except Exception as error:  # skops names no exceptions for a schema that it cannot follow.
        raise TrepanError(
            f"{file.path.name} is not a skops file that can be read here. Copy it again, or "
            "save the model with joblib.",
            repr(error),
        ) from error


def trusted_fingerprint(file: ModelFile, trusted: Trusted) -> str | None:
    """The content that may run as code, or None where none may.

    The child checks it against the very bytes that it loads, so that a file which is replaced
    after the question gains nothing from the answer.
    """
    if not runs_code(file):
        return None
    if not trusted:
        raise NotTrusted(
            f"{file.path.name} can run any code on this computer when it is opened. If you trust "
            "whoever made it, say so: --trust on the command line, or trusted=True in Python."
        )
    present = fingerprint(file.path)
    if trusted is not True and present not in ([trusted] if isinstance(trusted, str) else trusted):
        raise NotTrusted(
            f"{file.path.name} has changed since you trusted it, or is not among the files that "
            "you trusted, so none of it was run. Trust it only if you know whose it is."
        )
    return present
