"""The per-user installer."""

from pathlib import Path, PureWindowsPath

from installers import icons
from installers.project import AUTHORS, DIST, SUMMARY, TEMPLATES, VERSION
from installers.systems import PYTHON
from installers.tools import kilobytes, run, write

TOOLS = ("makensis", "convert")
# Windows loads compatibility libraries from beside any program that is called setup.exe.
INSTALLER = DIST / f"Trepan-{VERSION}-windows-x64.exe"

_COMMAND = '@"%~dp0runtime\\python.exe" -I -m trepan_gui %*\r\n'


def pack(staged: Path, *, quick: bool) -> list[Path]:
    """Make the installer from a staged folder, and return it."""
    write(staged / "trepan-gui.cmd", _COMMAND)
    make_installer(staged, INSTALLER, VERSION, quick=quick)
    return [INSTALLER]


def make_installer(staged: Path, installer: Path, version: str, *, quick: bool) -> None:
    """Write an NSIS installer of a staged folder, under this version number."""
    write(staged / "trepan.ico", icons.ico({size: icons.png(size) for size in icons.ICO_SIZES}))
    removals = staged.with_name("removals.nsh")
    write(removals, removal_script(staged))
    icon, banner = staged.with_name("icon.png"), staged.with_name("banner.bmp")
    write(icon, icons.png(192))
    # Twice the size of the welcome page's picture, for dense screens.
    run(
        *("convert", "-size", "328x628", "xc:#eceafb", icon, "-gravity", "north"),
        *("-geometry", "+0+64", "-composite", "-alpha", "off", f"bmp3:{banner}"),
    )
    values = {
        "STAGED": staged,
        "REMOVALS": removals,
        "BANNER": banner,
        "PYTHON_DLL": f"python{PYTHON.replace('.', '')}.dll",
        "INSTALLER": installer,
        "VERSION": version,
        "AUTHORS": AUTHORS,
        "SUMMARY": SUMMARY,
        "KILOBYTES": kilobytes(staged),
        "COMPRESSOR": "zlib" if quick else "lzma",
    }
    run(
        *("makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8"),
        *(f"-D{name}={value}" for name, value in values.items()),
        TEMPLATES / "trepan.nsi",
    )


def removal_script(staged: Path) -> str:
    """Names every file, and removes a folder only once it is empty, so a user's files stay."""
    lines = []
    for path in sorted(staged.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(staged))).replace("$", "$$")
        if path.name == "__pycache__":
            # A user's own Python adds its bytecode for the child's modules here.
            lines.append(f'Delete "$INSTDIR\\{name}\\*.pyc"\n')
        if path.parent.name != "__pycache__":
            lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)
