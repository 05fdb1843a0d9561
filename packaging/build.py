"""Builds Trepan's packages into dist/. It runs on Debian or Ubuntu for all three systems."""

import argparse

from installers import checksums, linux, macos, staging, windows
from installers.project import DIST
from installers.systems import SYSTEMS
from installers.tools import report, require, step, stopping_on_failure

PACKERS = {"windows": windows, "linux": linux, "macos": macos}


def main() -> None:
    """Build the packages that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("--quick", action="store_true", help="compress lightly, for trying out")
    given = parser.parse_args()
    system, packer = SYSTEMS[given.system], PACKERS[given.system]

    require(*staging.TOOLS, *packer.TOOLS)
    DIST.mkdir(exist_ok=True)
    staged = staging.stage(system)
    with step("Packing"):
        packages = packer.pack(staged, quick=given.quick)
    checksums.write(DIST)
    for package in packages:
        report(f"{package}: {package.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    with stopping_on_failure():
        main()
