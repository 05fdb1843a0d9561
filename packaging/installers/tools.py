"""Running the outside programs, and saying what went wrong."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

Word = str | Path

_DEBIAN_PACKAGES = {
    "Xvfb": "xvfb",
    "convert": "imagemagick",
    "debootstrap": "debootstrap",
    "desktop-file-validate": "desktop-file-utils",
    "dpkg-deb": "dpkg",
    "import": "imagemagick",
    "ld": "binutils",
    "makensis": "nsis",
    "objdump": "binutils",
    "rsvg-convert": "librsvg2-bin",
    "tesseract": "tesseract-ocr",
    "unshare": "util-linux",
    "unzip": "unzip",
    "wine": "wine wine64",
    "xdotool": "xdotool",
    "zip": "zip",
}
_OTHER_SOURCES = {
    "micromamba": "Follow 'Micromamba Installation' in the Mamba manual; it is a single file.",
    "uv": "Run: pipx install uv (conda-forge has it too).",
}
_PATIENCE = 3600


class Failure(Exception):
    """Says what is wrong in a sentence, so it needs no traceback."""


@contextmanager
def stopping_on_failure() -> Iterator[None]:
    """End the program with a `Failure`'s sentence in place of a traceback."""
    try:
        yield
    except Failure as failure:
        sys.exit(str(failure))


def expect(holds: object, otherwise: str) -> None:
    """Raise a `Failure` that says `otherwise`, unless the first argument is true."""
    if not holds:
        raise Failure(otherwise)


def require(*tools: str) -> None:
    """Names every missing tool at once, before any work is done."""
    missing = [tool for tool in dict.fromkeys(tools) if not shutil.which(tool)]
    lines = [f"{t} is missing. {_OTHER_SOURCES[t]}" for t in missing if t in _OTHER_SOURCES]
    if debian := [tool for tool in missing if tool not in _OTHER_SOURCES]:
        packages = " ".join(dict.fromkeys(_DEBIAN_PACKAGES[tool] for tool in debian))
        verb = "is" if len(debian) == 1 else "are"
        lines.append(f"{', '.join(debian)} {verb} missing. Run: sudo apt install {packages}")
    expect(not lines, "\n".join(lines))


def run(*words: Word, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """The program's output. Its errors are shown only if it fails."""
    command = [str(word) for word in words]
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"This did not end within an hour: {shlex.join(command)}") from None
    expect(
        done.returncode == 0,
        f"This failed with exit code {done.returncode}: {shlex.join(command)}\n"
        f"{done.stdout[-4000:]}{done.stderr[-4000:]}",
    )
    return done.stdout


def download(*words: Word, env: Mapping[str, str] | None = None) -> str:
    """Runs a program that needs the network, and so deserves a second try."""
    with suppress(Failure):
        return run(*words, env=env)
    return run(*words, env=env)


def report(line: str) -> None:
    """Print a line at once."""
    print(line, flush=True)


@contextmanager
def step(title: str) -> Iterator[None]:
    """Print a step's title, and then how it ended and how long it took."""
    print(f"{title}... ", end="", flush=True)
    start, outcome = time.monotonic(), "FAILED"
    try:
        yield
        outcome = "ok"
    finally:
        report(f"{outcome} ({time.monotonic() - start:.0f} s)")


def remove(path: Path) -> None:
    """Delete a file or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def emptied(folder: Path) -> Path:
    """Return a folder, which is now there and empty."""
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def write(path: Path, content: str | bytes, *, executable: bool = False) -> None:
    """Write a file that every user can read, and any folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(0o755 if executable else 0o644)


def link_tree(source: Path, target: Path) -> None:
    """A copy that takes no time or room. Its files may be removed, but never written to."""
    shutil.copytree(source, target, symlinks=True, copy_function=os.link, dirs_exist_ok=True)


def kilobytes(folder: Path) -> int:
    """Return the size of all that is in a folder."""
    return sum(path.lstat().st_size for path in folder.rglob("*")) // 1024
