"""Checks the zipped Trepan.app as far as Linux can. It does not run it."""

import os
import plistlib
from collections import Counter
from pathlib import Path

from installers import macos
from installers.checks import macho, using
from installers.project import VERSION
from installers.systems import MACOS
from installers.tools import Failure, expect, report, run, step

TOOLS = ("unzip",)

_OF_THE_SYSTEM = ("/usr/lib/", "/System/Library/")


def verify(scratch: Path) -> None:
    """Unpack the macOS package in `scratch`, and inspect it."""
    using.check_package(macos.ARCHIVE, "macos")
    contents = scratch / "Trepan.app" / "Contents"
    with step("Checking the bundle's structure"):
        run("unzip", "-q", macos.ARCHIVE, "-d", scratch)
        _check_structure(contents)
        using.check_licences(contents / "Resources" / "licences")
    with step("Checking each binary's processor, signature and libraries"):
        binaries = _binaries(contents)
        broken = [file.name for file, binary in binaries.items() if not binary.signature_holds]
        expect(not broken, f"These do not match their signatures: {broken}")
        _check_libraries(binaries, contents / "MacOS" / macos.PROGRAM)
    report(f"{len(binaries)} binaries were checked.")


def _check_structure(contents: Path) -> None:
    info = plistlib.loads((contents / "Info.plist").read_bytes())
    expect(info["CFBundleShortVersionString"] == VERSION, "Info.plist has another version.")
    for name in (info["CFBundleExecutable"], macos.PROGRAM):
        expect(os.access(contents / "MacOS" / name, os.X_OK), f"MacOS/{name} cannot be run.")
    for name in (
        f"Resources/{info['CFBundleIconFile']}",
        f"{MACOS.standard_library}/os.py",
        f"{MACOS.site_packages}/trepan_gui/__main__.py",
        f"{MACOS.site_packages}/PySide6/Qt/plugins/platforms/libqcocoa.dylib",
    ):
        expect((contents / name).is_file(), f"{name} is absent.")
    paths = list(contents.rglob("*"))
    astray = [p for p in paths if not (p.exists() and p.resolve().is_relative_to(contents))]
    expect(not astray, f"These links lead nowhere, or out of the bundle: {astray}")
    twins = [name for name, count in Counter(str(p).lower() for p in paths).items() if count > 1]
    expect(not twins, f"These names differ only in case, so a Mac takes them for one: {twins}")


def _binaries(contents: Path) -> dict[Path, macho.Binary]:
    found = {}
    for file in contents.rglob("*"):
        if not file.is_symlink() and using.starts_with(file, *macho.MAGICS):
            if not (binary := macho.read(file.read_bytes())):
                raise Failure(f"{file.name} has no code for Apple silicon.")
            found[file] = binary
    return found


def _check_libraries(binaries: dict[Path, macho.Binary], python: Path) -> None:
    """The loader looks in a binary's own search paths, and then in the program's."""

    def placed(name: str, file: Path) -> Path:
        return Path(name.replace("@loader_path", str(file.parent)))

    def is_found(library: str, file: Path) -> bool:
        if not library.startswith("@rpath/"):
            return library.startswith(_OF_THE_SYSTEM) or placed(library, file).exists()
        folders = [placed(path, at) for at in (file, python) for path in binaries[at].search_paths]
        return any((folder / library.removeprefix("@rpath/")).exists() for folder in folders)

    missing = [
        f"{file.name} needs {library}"
        for file, binary in binaries.items()
        for library in binary.libraries
        if not is_found(library, file)
    ]
    expect(not missing, "The bundle lacks libraries:\n" + "\n".join(missing))
