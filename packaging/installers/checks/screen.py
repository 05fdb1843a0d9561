"""A screen that nobody sees, and reading the words off pictures."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from installers.tools import Failure, expect, run

TOOLS = ("Xvfb", "xdotool", "import", "convert", "tesseract")

_PATIENCE, _PAUSE = 300, 3


@contextmanager
def virtual_screen() -> Iterator[str]:
    """The name of its display."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-dpi", "96"]
    with subprocess.Popen(
        [*command, "-nolisten", "tcp", "-noreset"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            assert server.stdout
            number = server.stdout.readline().strip()
            expect(number, "Xvfb did not start.")
            yield f":{number}"
        finally:
            server.terminate()


def words_in(picture: Path) -> str:
    """Empty boxes in place of letters, as when no font is found, give no words."""
    enlarged = picture.with_suffix(".pgm")
    run("convert", picture, "-colorspace", "gray", "-resize", "3000x3000", enlarged)
    text = run("tesseract", enlarged, "-", "--psm", "11", env={"OMP_THREAD_LIMIT": "1"})
    enlarged.unlink()
    return " ".join(text.split())


def wait_for_words(display: str, pattern: str, screenshot: Path, key: str | None) -> None:
    """Presses the key in Trepan's window until that is at rest and shows the words."""
    deadline, before, seen = time.monotonic() + _PATIENCE, None, "no window at rest"
    while time.monotonic() < deadline:
        time.sleep(_PAUSE)
        if not (window := _window(display)):
            continue
        run("import", "-display", display, "-window", window, "-strip", screenshot)
        now = screenshot.read_bytes()
        if now == before:
            seen = words_in(screenshot)
            if re.search(pattern, seen):
                return
            if key:
                run("xdotool", "windowfocus", window, "key", key, env={"DISPLAY": display})
        before = now
    raise Failure(f'The window never showed "{pattern}". It showed: {seen}\nSee {screenshot}')


def _window(display: str) -> str:
    found = subprocess.run(
        ["xdotool", "search", "--onlyvisible", "--name", "Trepan"],
        env={**os.environ, "DISPLAY": display},
        capture_output=True,
        text=True,
    )
    return found.stdout.partition("\n")[0]
