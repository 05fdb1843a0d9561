"""Checks the installer under wine."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from installers import windows
from installers.checks import using, wine
from installers.checks.screen import virtual_screen
from installers.checks.wine import Wine
from installers.project import ROOT, VERSION
from installers.sources import install_wheels
from installers.systems import WINDOWS
from installers.tools import expect, run, step, write

TOOLS = (*using.TOOLS, *wine.TOOLS, *windows.TOOLS)

_MOST_MEGABYTES = 150
_EXIT_IN_USE = 3
_GUI_PROGRAM = "(Windows GUI)"


class _Machine:
    def __init__(self, scratch: Path, display: str) -> None:
        self.wine, self.display = Wine(scratch / "wine", display), display
        self.user = self.wine.drive / "users" / wine.USER
        self.home = self.user / "AppData/Local/Programs/Trepan"
        self.shortcut = self.user / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"
        self.shortcut /= "Trepan.lnk"
        self.documents = self.user / using.FOLDER

    def install(self) -> None:
        self.wine.run(windows.INSTALLER, "/S")
        self.wine.add_icu(self.home / "runtime" / WINDOWS.site_packages / "PySide6/Qt6Core.dll")


@contextmanager
def _fresh_machine(scratch: Path) -> Iterator[_Machine]:
    using.check_package(windows.INSTALLER, "windows", _MOST_MEGABYTES)
    with virtual_screen() as display:
        machine = _Machine(scratch, display)
        try:
            with step("Making a clean Windows under wine"):
                machine.wine.boot()
            yield machine
        finally:
            machine.wine.end_programs()


def verify(scratch: Path) -> None:
    """Install, use and remove the Windows package, under a wine in `scratch`."""
    with _fresh_machine(scratch) as machine:
        using.write_examples(machine.documents)
        before = using.files_under(machine.user)
        with step("Installing silently over an earlier version"):
            own = _check_upgrade(machine, scratch)
        with step("Checking its Start menu entry, registry and licences"):
            _check_entries(machine)
            using.check_licences(machine.home / "licences")

        launcher = machine.wine.path(machine.home / "trepan-gui.cmd")
        command = machine.wine.command("cmd", "/c", "call", launcher, folder=machine.documents)
        trepan = using.Installed(command, machine.documents, using.pictures_folder("windows"))
        using.import_everything(machine.wine.command(machine.home / "runtime" / "python.exe"))
        using.grow_the_sample(trepan)
        using.open_each_model(trepan)
        using.explain_sequences(trepan)
        with step("Growing a tree in the window, which the installer then leaves alone"):
            _check_window(machine, trepan.pictures / "window.png")
        with step("Opening a project as a double-click does"):
            _check_double_click(machine, trepan.pictures / "project.png")
        with step("Uninstalling"):
            _check_removal(machine, before, own)


def run_tests(scratch: Path, arguments: Sequence[str]) -> None:
    """The checkout's tests, with the installed Python and its pruned libraries."""
    with _fresh_machine(scratch) as machine:
        with step("Installing Trepan and the test tools"):
            machine.install()
            runtime = machine.home / "runtime"
            pins = ROOT / "requirements-dev.txt"
            install_wheels(WINDOWS, runtime / WINDOWS.site_packages, "-r", pins)
        words = ("-m", "pytest", "-p", "no:cacheprovider", *arguments)
        # Under wine, Python starts only if its output is a pipe or a terminal.
        with subprocess.Popen(
            machine.wine.command(runtime / "python.exe", *words, folder=ROOT),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as tests:
            for line in tests.stdout or ():
                print(line, end="", flush=True)
        expect(tests.returncode == 0, "Some tests fail under wine.")


def _check_upgrade(machine: _Machine, scratch: Path) -> Path:
    """Returns a file of the user's that lies among Trepan's own."""
    staged, earlier = scratch / "earlier" / "staged", scratch / "earlier.exe"
    write(staged / "runtime" / "dropped.py", "")
    windows.make_installer(staged, earlier, "0.0.1", quick=True)
    machine.wine.run(earlier, "/S")
    dropped, own = machine.home / "runtime" / "dropped.py", machine.home / "runtime" / "notes.txt"
    expect(dropped.exists(), f"The earlier version was not installed in {machine.home}.")
    write(own, "The user's own")
    machine.install()
    expect(not dropped.exists(), "The upgrade left a file of the earlier version.")
    expect(own.exists(), "The upgrade removed a file of the user's.")
    return own


def _check_entries(machine: _Machine) -> None:
    expect(machine.shortcut.exists(), "There is no Start menu entry.")
    expect(b"pythonw.exe" in machine.shortcut.read_bytes(), "The entry does not start pythonw.")
    header = run("objdump", "-p", machine.home / "runtime" / "pythonw.exe")
    expect(_GUI_PROGRAM in header, "pythonw.exe would open a console.")
    registry = machine.wine.registry("user")
    expect(f'"DisplayVersion"="{VERSION}"' in registry, "The list of apps lacks this version.")
    expect("\\\\.trepan]" in registry, "Project files are not associated with Trepan.")
    for_everybody = machine.wine.registry("system")
    expect("trepan" not in for_everybody.lower(), "It wrote where only an administrator may.")


def _check_window(machine: _Machine, screenshot: Path) -> None:
    def try_to_install() -> None:
        installed = using.files_under(machine.home)
        code = machine.wine.exit_code(windows.INSTALLER, "/S")
        expect(code == _EXIT_IN_USE, f"Installing over an open Trepan gave exit code {code}.")
        using.expect_same_files(using.files_under(machine.home), installed)

    words = (machine.home / "runtime/pythonw.exe", "-I", "-m", "trepan_gui", using.SMALL)
    using.see_a_tree(
        machine.wine.command(*words, using.ONNX_MODEL, using.TABLE, folder=machine.documents),
        machine.display,
        screenshot,
        grow=True,
        meanwhile=try_to_install,
        end=machine.wine.end_programs,
    )


def _check_double_click(machine: _Machine, screenshot: Path) -> None:
    # Windows looks for a file's type among the user's own, and wine only among the machine's.
    machine.wine.run("reg", "copy", r"HKCU\Software\Classes", r"HKLM\Software\Classes", "/s", "/f")
    command = machine.wine.command("start", machine.wine.path(machine.documents / using.PROJECT))
    end = machine.wine.end_programs
    using.see_a_tree(command, machine.display, screenshot, grow=False, end=end)


def _check_removal(machine: _Machine, before: set[Path], own: Path) -> None:
    made = {path for path in using.files_under(machine.user) if _is_the_users(path)}
    machine.wine.run(machine.home / "uninstall.exe", "/S")
    expect("trepan" not in machine.wine.registry("user").lower(), "The registry names Trepan.")
    kept = own.relative_to(machine.user)
    wanted = before | made | {kept, *kept.parents[:-1]}
    # No program can delete itself, so every NSIS uninstaller runs from a copy in the temp folder.
    found = {path for path in using.files_under(machine.user) if "/Temp/~nsu" not in f"/{path}"}
    using.expect_same_files(found, wanted)


def _is_the_users(path: Path) -> bool:
    """Their documents, their preferences and their log."""
    return path.parts[0] == using.FOLDER or "trepan-gui" in path.parts
