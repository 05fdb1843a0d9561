"""Runs Trepan from a checkout, with nothing installed but Python 3.11 or later.

python3 dev.py run [ARGUMENTS]      open the application
python3 dev.py test [ARGUMENTS]     run the tests
python3 dev.py lint                 check style, types and import rules
python3 dev.py python [ARGUMENTS]   run the project's Python, as for a benchmark
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
OLDEST_PYTHON = (3, 11)


def make_environment() -> None:
    """Makes .venv, or makes it again if it was moved or its Python is gone."""
    home = VENV / "made-at"
    moved = home.exists() and home.read_bytes() != bytes(VENV)
    if not moved and all(shutil.which(name, path=PROGRAMS) for name in ("python", "pip")):
        return
    print("Making .venv", file=sys.stderr)
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr):
        sys.exit(
            "Python could not make the folder .venv. On Debian or Ubuntu, install python3-venv "
            "(sudo apt install python3-venv) and try again."
        )
    home.write_bytes(bytes(VENV))


def install(requirements: str) -> None:
    """Installs the project and a list of pins, unless just those were installed last time."""
    sources = {requirements, "requirements.txt", "pyproject.toml"}
    digest = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in sorted(sources)))
    stamp = VENV / f"installed-{requirements}"
    if stamp.exists() and stamp.read_bytes() == digest.digest():
        return
    print(f"Installing {requirements}. The first time takes a few minutes.", file=sys.stderr)
    command = [PYTHON, "-m", "pip", "install", "--quiet", "-r", requirements, "--editable", "."]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(
            "The dependencies could not be installed; pip's reason stands above. Check the "
            "network connection, or try again with an older Python if yours is very new."
        )
    stamp.write_bytes(digest.digest())


def main() -> int:
    if sys.version_info[:2] < OLDEST_PYTHON:
        sys.exit(f"Trepan needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    action, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if action not in ("run", "test", "lint", "python"):
        sys.exit(__doc__)
    make_environment()
    install("requirements-dev.txt" if action in ("test", "lint") else "requirements.txt")
    if action == "run":
        return subprocess.call([str(PROGRAMS / "trepan-gui"), *arguments])
    if action == "python":
        return subprocess.call([PYTHON, *arguments])
    if action == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)
    checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
    results = [subprocess.call([str(PROGRAMS / name), *rest], cwd=ROOT) for name, *rest in checks]
    return int(any(results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
