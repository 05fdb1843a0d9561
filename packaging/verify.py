"""Installs a package from dist/ on a clean system, uses it as an analyst would, and removes it.

The macOS package cannot be run on Linux, so it is only inspected.
"""

import argparse
import tempfile
from pathlib import Path

from installers.checks import on_linux, on_macos, on_windows
from installers.tools import report, require, stopping_on_failure

CHECKS = {"windows": on_windows, "linux": on_linux, "macos": on_macos}


def main() -> None:
    """Check the package of the system that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=CHECKS)
    parser.add_argument(
        "--pytest",
        nargs=argparse.REMAINDER,
        help="windows only: run pytest with these arguments under the installed Python instead",
    )
    given = parser.parse_args()
    if given.pytest is not None and given.system != "windows":
        parser.error("--pytest is for windows. Elsewhere, use python3 dev.py test.")

    require(*CHECKS[given.system].TOOLS)
    with tempfile.TemporaryDirectory(prefix="trepan-verify-") as scratch:
        if given.pytest is None:
            CHECKS[given.system].verify(Path(scratch))
        else:
            on_windows.run_tests(Path(scratch), given.pytest)
    report(f"Every check of the {given.system} package passed.")


if __name__ == "__main__":
    with stopping_on_failure():
        main()
