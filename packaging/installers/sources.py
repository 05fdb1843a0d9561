"""Where the parts come from: CPython from conda-forge, and the libraries as wheels."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from installers.project import BUILD
from installers.systems import LINUX, OLDEST_MACOS, PYTHON, System
from installers.tools import Word, download


@dataclass(frozen=True)
class CondaPackage:
    """A package of conda-forge that has been downloaded."""

    name: str
    version: str
    licence: str
    folder: Path
    """The package as it was published, unpacked in micromamba's cache."""

    def copy_into(self, target: Path) -> None:
        """Copy its files, without its recipe, into a folder."""
        # The files of an environment will not do: micromamba writes its path into binaries,
        # which breaks their signatures on macOS and makes them look for files in build/.
        shutil.copytree(
            self.folder,
            target,
            symlinks=True,
            dirs_exist_ok=True,
            ignore=lambda folder, _: ["info"] if Path(folder) == self.folder else [],
        )


def conda_environment(name: str, system: System, *wanted: str) -> Path:
    """Return a folder with these conda-forge packages for a system. It is made only once."""
    prefix = BUILD / "conda" / name
    made = prefix / "made"
    if not made.exists():
        download(
            *("micromamba", "create", "--yes", "--quiet", "--always-copy", "--prefix", prefix),
            *("--override-channels", "--channel", "conda-forge"),
            *("--platform", system.conda_platform, *wanted),
            env={"CONDA_OVERRIDE_OSX": OLDEST_MACOS, "CONDA_PKGS_DIRS": str(BUILD / "conda/cache")},
        )
        made.touch()
    return prefix


def python_environment(system: System) -> Path:
    """Return the folder of a system's Python from conda-forge."""
    name = "-".join((system.name, PYTHON, *system.conda_extras))
    return conda_environment(name, system, f"python={PYTHON}", *system.conda_extras)


def host_python() -> Path:
    """A Python that runs here and has the packages' version, which their bytecode must match."""
    return python_environment(LINUX) / "bin" / "python"


def conda_packages(prefix: Path) -> list[CondaPackage]:
    """Return the packages that an environment holds."""
    records = [json.loads(file.read_bytes()) for file in sorted(prefix.glob("conda-meta/*.json"))]
    return [
        CondaPackage(r["name"], r["version"], r["license"], Path(r["extracted_package_dir"]))
        for r in records
    ]


def install_wheels(system: System, target: Path, *wanted: Word) -> None:
    """Install a system's wheels into `target`. `wanted` are arguments for uv pip install."""
    # pip cannot do this: it checks each wheel's Requires-Python against the host.
    download(
        *("uv", "pip", "install", "--quiet", "--python", host_python(), "--link-mode", "copy"),
        *("--python-platform", system.wheel_platform, "--target", target, *wanted),
        env={"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
    )
