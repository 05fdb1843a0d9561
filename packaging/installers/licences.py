"""The licences of everything that a package carries, gathered in one folder."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from installers.project import TEMPLATES
from installers.sources import CondaPackage
from installers.tools import expect, write

# Some parts name a common licence and leave its text out. Every Debian system has these.
COMMON = Path("/usr/share/common-licenses")
_COMMON_TEXTS = {"LGPL-3": ("LGPL-3", "GPL-3"), "GPL-3": ("GPL-3",), "Apache-2": ("Apache-2.0",)}
# SQLite is in the public domain, and vc is only a name for other packages.
_WITHOUT_TEXT = ("libsqlite", "vc")
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|thirdpartynotices)(?!.*\.pyc?$)", re.I)

_PREFACE = """\
Trepan's own licence is in Trepan.txt. Trepan comes with the software listed below. The folder
of each name holds its licence texts and notices.

Qt and PySide6 are used, unmodified, under the GNU Lesser General Public License, version 3.
They are separate shared libraries in the folders PySide6 and shiboken6 of site-packages, and
you may replace them with your own builds. Their source, with the notices of the third-party
code inside Qt, is at https://code.qt.io under the version number given below.

"""


@dataclass(frozen=True)
class Part:
    """A library in a package, with its licence's name and the files of its texts."""

    name: str
    version: str
    licence: str
    texts: dict[str, Path]


def of_conda_package(package: CondaPackage) -> Part:
    """Return a conda package's name, version and licence texts."""
    texts = {
        str(file.relative_to(folder)): file
        for folder in (package.folder / "info/licenses", package.folder / "share/licenses")
        for file in folder.rglob("*")
        if file.is_file()
    }
    return Part(package.name, package.version, package.licence, texts)


def of_wheels(site_packages: Path) -> Iterator[Part]:
    """Yield the name, version and licence texts of each installed wheel."""
    for wheel in distributions(path=[str(site_packages)]):
        texts = {
            re.sub(r"^[^/]*/(licenses/)?", "", str(file)): site_packages / file
            for file in wheel.files or ()
            if _LICENCE_FILE.match(file.name) or "licenses" in file.parts
        }
        if wheel.name == "py-rattler":
            # Its wheel has no licence text, and lists the crates inside it with their licences.
            texts["LICENSE"] = TEMPLATES / "py-rattler.txt"
            texts["crates.json"] = next(site_packages.glob("py_rattler-*/sboms/*.json"))
        fields = ("License-Expression", "License")
        named = [value for field in fields for value in wheel.metadata.get_all(field, ())]
        # Older wheels put the whole text where the name belongs.
        licence = next((name for name in named if "\n" not in name), "see its folder")
        yield Part(wheel.name, wheel.version, licence, texts)


def gather(parts: Iterable[Part], folder: Path) -> None:
    """Copy every licence text into `folder`, with an index. A part without one is a failure."""
    lines = []
    for part in sorted(parts, key=lambda part: part.name.lower()):
        texts = part.texts | _common_texts(part.licence)
        expect(
            texts or part.name in _WITHOUT_TEXT,
            f"{part.name} comes without the text of its licence ({part.licence}). "
            "Add a source for it in packaging/installers/licences.py.",
        )
        for name, file in texts.items():
            write(folder / part.name / name, file.read_bytes())
        lines.append(f"{part.name} {part.version}: {part.licence}\n")
    write(folder / "README.txt", _PREFACE + "".join(lines))


def _common_texts(licence: str) -> dict[str, Path]:
    return {
        f"{name}.txt": COMMON / name
        for start, names in _COMMON_TEXTS.items()
        if licence.startswith(start)
        for name in names
    }
