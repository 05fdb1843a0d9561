"""The one step that all three packages share: a private Python with Trepan installed in it."""

import hashlib
import os
import shutil
import zipfile
from pathlib import Path

from installers import licences, pruning
from installers.project import BUILD, ROOT
from installers.sources import conda_packages, host_python, install_wheels, python_environment
from installers.systems import System
from installers.tools import download, emptied, expect, link_tree, run, step

TOOLS = ("micromamba", "uv", "rsvg-convert")

# Each folder of the checkout, with its place in the wheel.
_FOLDERS = {"trepan": "trepan", "trepan_gui": "trepan_gui", "resources": "trepan/resources"}
_REQUIREMENTS = ROOT / "requirements.txt"
_RECIPE = ("licences.py", "pruning.py", "sources.py", "staging.py", "systems.py")


def stage(system: System) -> Path:
    """A folder that holds runtime/ and licences/."""
    # Every user of the target machine must be able to read what is packed.
    os.umask(0o022)
    with step("Staging Python and the libraries"):
        libraries = _libraries(system)
    with step("Adding Trepan's wheel"):
        work = emptied(BUILD / system.name / "work")
        staged = work / "staged"
        link_tree(libraries, staged)
        with zipfile.ZipFile(_wheel(work)) as wheel:
            wheel.extractall(work / "application")
        _compile(work / "application")
        link_tree(work / "application", staged / "runtime" / system.site_packages)
        shutil.copyfile(ROOT / "LICENSE", staged / "licences" / "Trepan.txt")
    return staged


def _libraries(system: System) -> Path:
    """All but Trepan itself, which is kept until the pins or the recipe change."""
    folder, stamp = BUILD / system.name / "libraries", BUILD / system.name / "libraries.sha256"
    inputs = (_REQUIREMENTS, *(Path(__file__).with_name(name) for name in _RECIPE))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in inputs)).digest()
    if stamp.exists() and stamp.read_bytes() == digest:
        return folder
    stamp.unlink(missing_ok=True)

    runtime = emptied(folder) / "runtime"
    site_packages = runtime / system.site_packages
    packages = conda_packages(python_environment(system))
    packages = [package for package in packages if package.name not in pruning.CONDA_PACKAGES]
    for package in packages:
        package.copy_into(runtime)
    pins = _REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    pins = [pin for pin in pins if not pin.startswith(("#", *pruning.WHEELS))]
    install_wheels(system, site_packages, "--only-binary", ":all:", "--no-deps", *pins)
    parts = [*map(licences.of_conda_package, packages), *licences.of_wheels(site_packages)]
    licences.gather(parts, folder / "licences")
    pruning.prune(runtime, system)
    _compile(runtime / system.standard_library)
    stamp.write_bytes(digest)
    return folder


def _wheel(work: Path) -> Path:
    # From a copy, since setuptools writes beside the source and packs what it left there before.
    source = emptied(work / "source")
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    litter = shutil.ignore_patterns("__pycache__", ".*", "*~")
    for name in _FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=litter)
    download("uv", "build", "--quiet", "--wheel", "--python", host_python(), "-o", work, source)
    wheel = next(work.glob("*.whl"))
    missing = left_out(source, wheel)
    expect(not missing, f"The wheel lacks {missing}. Add them to package-data in pyproject.toml.")
    return wheel


def left_out(source: Path, wheel: Path) -> list[str]:
    """Files that a checkout finds and an installed Trepan would not."""
    expected = {
        f"{place}/{file.relative_to(source / name).as_posix()}"
        for name, place in _FOLDERS.items()
        for file in (source / name).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as packed:
        return sorted(expected - {*packed.namelist()})


def _compile(folder: Path) -> None:
    """The installed folder may be read-only, and installers do not keep files' times."""
    run(
        *(host_python(), "-I", "-m", "compileall", "-q", "-f", "-j", "0", "-s", folder),
        *("--invalidation-mode", "unchecked-hash", folder),
    )
