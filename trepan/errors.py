"""The errors that are the input's fault and not the program's."""

from pathlib import Path


class TrepanError(ValueError):
    """Bad input. The message is for the user: the cause, then the way out.

    `details` holds what only a specialist wants, such as a model's own traceback.
    """

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


def cannot_open(path: Path, error: OSError) -> TrepanError:
    """Return the error for a file that the system would not open."""
    return TrepanError(f"{path} cannot be opened: {error.strerror}. Check its name.")
