"""The log file, which is all there is to go on where the application has no terminal."""

import logging
import os
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

LOG = logging.getLogger("trepan_gui")


class _SharedLog(RotatingFileHandler):
    def rotate(self, source: str, dest: str) -> None:
        # Windows renames no file that a second window has open. The log then grows for a while.
        with suppress(PermissionError):
            super().rotate(source, dest)


def log_path() -> Path:
    if folder := os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA"):
        return Path(folder, "trepan-gui", "trepan.log")
    usual = "Library/Logs" if sys.platform == "darwin" else ".local/state"
    return Path.home() / usual / "trepan-gui" / "trepan.log"


def start_log() -> None:
    for earlier in LOG.handlers[:]:
        LOG.removeHandler(earlier)
        earlier.close()
    handler: logging.Handler = logging.NullHandler()
    # A home folder that cannot be written is no reason to refuse the work.
    with suppress(OSError, RuntimeError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = _SharedLog(
            log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8", errors="replace"
        )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
