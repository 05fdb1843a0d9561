"""The zipped Trepan.app."""

import os
import plistlib
from pathlib import Path

from installers import icons
from installers.project import AUTHORS, DIST, VERSION
from installers.systems import MACOS, OLDEST_MACOS, PYTHON
from installers.tools import emptied, link_tree, run, write

TOOLS = ("zip",)
ARCHIVE = DIST / f"Trepan-{VERSION}-macos-arm64.zip"
PROGRAM = f"python{PYTHON}"

_IDENTIFIER = "org.trepan.trepan-gui"
# Apple's icon grid leaves a tenth of each side free.
_ICON_MARGIN = 0.1
_LAUNCHER = f"""\
#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/{PROGRAM}" -I -m trepan_gui "$@"
"""
_INFO = {
    "CFBundleName": "Trepan",
    "CFBundleIdentifier": _IDENTIFIER,
    "CFBundleExecutable": "trepan-gui",
    "CFBundleIconFile": "trepan.icns",
    "CFBundlePackageType": "APPL",
    "CFBundleInfoDictionaryVersion": "6.0",
    "CFBundleVersion": VERSION,
    "CFBundleShortVersionString": VERSION,
    "NSHumanReadableCopyright": AUTHORS,
    "NSHighResolutionCapable": True,
    "LSMinimumSystemVersion": OLDEST_MACOS,
    # Otherwise macOS asks for Rosetta, since a script shows no architecture.
    "LSArchitecturePriority": ["arm64"],
    "LSRequiresNativeExecution": True,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Trepan project",
            "CFBundleTypeRole": "Editor",
            "CFBundleTypeIconFile": "trepan.icns",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [f"{_IDENTIFIER}.project"],
        }
    ],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": f"{_IDENTIFIER}.project",
            "UTTypeDescription": "Trepan project",
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": ["trepan"]},
        }
    ],
}


def pack(staged: Path, *, quick: bool) -> list[Path]:
    """Make the zipped application bundle from a staged folder, and return it."""
    bundle = emptied(staged.with_name("Trepan.app"))
    contents = bundle / "Contents"
    link_tree(staged / "licences", contents / "Resources" / "licences")
    link_tree(staged / "runtime" / "lib", contents / "lib")
    write(contents / "MacOS" / "trepan-gui", _LAUNCHER, executable=True)
    # A program takes its name and icon from the bundle only if it lies in MacOS/. From there,
    # Python finds ../lib as it would from bin/.
    (contents / "MacOS" / PROGRAM).hardlink_to(staged / "runtime" / "bin" / PROGRAM)
    _keep_one_openmp(contents)
    write(contents / "Info.plist", plistlib.dumps(_INFO))
    pictures = {kind: icons.png(size, _ICON_MARGIN) for kind, size in icons.ICNS_SIZES.items()}
    write(contents / "Resources" / "trepan.icns", icons.icns(pictures))

    ARCHIVE.unlink(missing_ok=True)
    level = "-1" if quick else "-6"
    run("zip", "--quiet", "-r", "--symlinks", level, ARCHIVE, bundle.name, cwd=bundle.parent)
    return [ARCHIVE]


def _keep_one_openmp(contents: Path) -> None:
    """scikit-learn brings a copy, and OpenMP aborts a process that has started two."""
    for copy in list((contents / MACOS.site_packages).rglob("libomp.dylib")):
        copy.unlink()
        copy.symlink_to(os.path.relpath(contents / "lib" / "libomp.dylib", copy.parent))
