"""Checks the .deb and the .tar.gz in a clean Debian system, as an ordinary user."""

import re
import shutil
from pathlib import Path

from installers import linux
from installers.checks import debian, using
from installers.checks.debian import HOME, Debian
from installers.checks.screen import virtual_screen
from installers.project import VERSION
from installers.systems import PYTHON
from installers.tools import expect, run, step

TOOLS = (*using.TOOLS, *debian.TOOLS, "desktop-file-validate")

_MOST_MEGABYTES = 220
_CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"
_DOCUMENTS = f"{HOME}/{using.FOLDER}"
# Qt uses these only where GTK or CUPS is installed anyway.
_OPTIONAL_PLUGINS = ("libqgtk3.so", "libcupsprintersupport.so")


def verify(scratch: Path) -> None:
    """Install, use and remove the Linux packages, in a clean Debian in `scratch`."""
    using.check_package(linux.DEB, "linux", _MOST_MEGABYTES)
    using.check_package(linux.ARCHIVE, "linux")
    with step("Making a clean Debian system"):
        system = Debian(scratch / "root")
    documents, pictures = system.home / using.FOLDER, using.pictures_folder("linux")
    using.write_examples(documents)
    system.give_home_to_user()

    with step("Installing the .deb with apt"):
        copy = shutil.copyfile(linux.DEB, system.root / "tmp" / "package.deb")
        system.apt("install", "/tmp/package.deb")
        copy.unlink()
    with step("Checking its dependencies, desktop entry and licences"):
        _check_libraries(system)
        _check_desktop(system)
        using.check_licences(system.root / linux.HOME / "licences")

    trepan = using.Installed(system.as_user(_DOCUMENTS, linux.NAME), documents, pictures)
    using.import_everything(system.as_user(HOME, f"/{linux.HOME}/runtime/bin/python{PYTHON}"))
    using.grow_the_sample(trepan)
    using.open_each_model(trepan)
    using.explain_sequences(trepan)
    # The clean system is on this machine's network, so it trusts what this machine trusts.
    shutil.copyfile(f"/{_CERTIFICATES}", system.root / _CERTIFICATES)
    using.set_up_a_python(trepan)
    with step("Growing a tree in the window"), virtual_screen() as display:
        words = (f"DISPLAY={display}", linux.NAME, using.ONNX_MODEL, using.TABLE, using.SMALL)
        command = system.as_user(_DOCUMENTS, *words)
        using.see_a_tree(command, display, pictures / "window.png", grow=True)
    with step("Opening a project as the desktop entry does"), virtual_screen() as display:
        command = system.as_user(HOME, f"DISPLAY={display}", *_desktop_command(system))
        using.see_a_tree(command, display, pictures / "project.png", grow=False)

    with step("Removing the .deb"):
        _check_removal(system)
    with step("Running the .tar.gz from a folder that was moved"):
        _check_archive(system)


def _check_libraries(system: Debian) -> None:
    home = system.root / linux.HOME
    binaries = [file for file in home.rglob("*.so*") if using.starts_with(file, b"\x7fELF")]
    carried = {file.name for file in binaries}
    inside = [
        f"/{file.relative_to(system.root)}"
        for file in binaries
        if file.name not in _OPTIONAL_PLUGINS
    ]
    missing = set(re.findall(r"(\S+) => not found", run(*system.as_root("ldd", *inside))))
    # What the package carries is found through the module that loads it, which ldd cannot know.
    expect(
        missing <= carried,
        f"Nothing that the .deb depends on holds {sorted(missing - carried)}. "
        "Add to DEPENDS in packaging/installers/linux.py.",
    )


def _check_desktop(system: Debian) -> None:
    share = system.root / "usr" / "share"
    run("desktop-file-validate", share / "applications" / f"{linux.NAME}.desktop")
    for name in ("mime/packages/{}.xml", "icons/hicolor/48x48/apps/{}.png"):
        expect((share / name.format(linux.NAME)).is_file(), f"{name.format(linux.NAME)} is absent.")


def _desktop_command(system: Debian) -> list[str]:
    entry = (system.root / f"usr/share/applications/{linux.NAME}.desktop").read_text("utf-8")
    words = entry.partition("\nExec=")[2].partition("\n")[0].split()
    return [word.replace("%f", f"{_DOCUMENTS}/{using.PROJECT}") for word in words]


def _check_removal(system: Debian) -> None:
    own = using.files_under(system.home)
    system.apt("remove", linux.NAME)
    using.expect_same_files(using.files_under(system.home), own)
    named = {path for path in using.files_under(system.root) if "trepan" in path.name.lower()}
    left = {path for path in named if not (system.root / path).is_relative_to(system.home)}
    using.expect_same_files(left, set())


def _check_archive(system: Debian) -> None:
    """The libraries that apt fetched for the .deb stand for those of a desktop."""
    shutil.copyfile(linux.ARCHIVE, system.home / "package.tar.gz")
    run(*system.as_user(HOME, "tar", "-xf", "package.tar.gz"))
    moved = (system.home / linux.ARCHIVE_FOLDER).rename(system.home / "Mes outils é")
    before = using.files_under(moved)
    command = system.as_user(_DOCUMENTS, f"{HOME}/{moved.name}/{linux.NAME}")
    version = run(*command, "--version")
    expect(version.split() == [linux.NAME, VERSION], f"It calls itself {version}")
    run(*command, using.ONNX_MODEL, using.TABLE, using.SMALL, "--save=fleurs.png")
    using.expect_same_files(using.files_under(moved), before)
