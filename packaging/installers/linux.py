"""The .deb and the relocatable .tar.gz."""

import tarfile
from pathlib import Path

from installers import icons
from installers.project import ADDRESS, AUTHORS, DIST, ICON, SUMMARY, TEMPLATES, VERSION
from installers.systems import LINUX, PYTHON
from installers.tools import emptied, kilobytes, link_tree, run, write

TOOLS = ("dpkg-deb",)
NAME = "trepan-gui"
DEB = DIST / f"{NAME}_{VERSION}_amd64.deb"
ARCHIVE = DIST / f"Trepan-{VERSION}-linux-x86_64.tar.gz"
ARCHIVE_FOLDER = f"Trepan-{VERSION}"
HOME = "opt/trepan"

# verify.py checks that these give every binary all that it links to.
DEPENDS = (
    *("libc6 (>= 2.34)", "libstdc++6", "libgcc-s1", "zlib1g", "libzstd1", "libdbus-1-3"),
    *("libegl1", "libgl1", "libglib2.0-0", "libfontconfig1", "libfreetype6", "fonts-liberation"),
    *("libx11-6", "libx11-xcb1", "libxkbcommon0", "libxkbcommon-x11-0", "libxcb1", "libxcb-glx0"),
    *("libxcb-cursor0", "libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1", "libxcb-randr0"),
    *("libxcb-render0", "libxcb-render-util0", "libxcb-shape0", "libxcb-shm0", "libxcb-sync1"),
    *("libxcb-util1", "libxcb-xfixes0", "libxcb-xkb1"),
    *("libwayland-client0", "libwayland-cursor0", "libwayland-egl1", "libgssapi-krb5-2"),
    "ca-certificates",  # To set up a Python for a model.
)

_LAUNCHER = f"""\
#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/runtime/bin/python{PYTHON}" -I -m trepan_gui "$@"
"""


def pack(staged: Path, *, quick: bool) -> list[Path]:
    """Make the .deb and the .tar.gz from a staged folder, and return them."""
    write(staged / NAME, _LAUNCHER, executable=True)
    # pyAgrum looks for OpenMP only beside itself and in the system, which may have none.
    openmp = staged / "runtime" / LINUX.site_packages / "pyagrum" / "libgomp.so.1"
    openmp.symlink_to(f"../../../{openmp.name}")
    root = emptied(staged.with_name("deb"))
    link_tree(staged, root / HOME)
    _add_to_desktop(root / "usr", staged)
    write(root / "DEBIAN" / "control", _control(kilobytes(root)))
    run("dpkg-deb", "--root-owner-group", "-Zzstd", f"-z{9 if quick else 12}", "--build", root, DEB)
    with tarfile.open(ARCHIVE, "w:gz", compresslevel=1 if quick else 6) as archive:
        archive.add(staged, ARCHIVE_FOLDER, filter=_ownerless)
    return [DEB, ARCHIVE]


def _add_to_desktop(usr: Path, staged: Path) -> None:
    (usr / "bin").mkdir(parents=True)
    (usr / "bin" / NAME).symlink_to(f"/{HOME}/{NAME}")
    for target, source in {
        f"applications/{NAME}.desktop": TEMPLATES / f"{NAME}.desktop",
        f"mime/packages/{NAME}.xml": TEMPLATES / f"{NAME}.xml",
        f"icons/hicolor/scalable/apps/{NAME}.svg": ICON,
        f"doc/{NAME}/copyright": staged / "licences" / "Trepan.txt",
    }.items():
        write(usr / "share" / target, source.read_bytes())
    (usr / f"share/doc/{NAME}/licences").symlink_to(f"/{HOME}/licences")
    for size in (16, 32, 48, 256):
        write(usr / f"share/icons/hicolor/{size}x{size}/apps/{NAME}.png", icons.png(size))


def _control(installed_size: int) -> str:
    return f"""\
Package: {NAME}
Version: {VERSION}
Architecture: amd64
Maintainer: {AUTHORS} <{ADDRESS}>
Installed-Size: {installed_size}
Depends: {", ".join(DEPENDS)}
Recommends: hicolor-icon-theme, shared-mime-info
Suggests: fonts-noto-cjk
Section: science
Priority: optional
Description: explain a model with a small decision tree
 {SUMMARY}
 The package brings its own Python and libraries, in /{HOME}.
"""


def _ownerless(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member
