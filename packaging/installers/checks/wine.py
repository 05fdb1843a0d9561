"""A fresh Windows 10 under wine, with what wine lacks and Windows has."""

import re
import shutil
import subprocess
from pathlib import Path

from installers.sources import conda_environment, python_environment
from installers.systems import WINDOWS
from installers.tools import Word, run, write

TOOLS = ("wine", "objdump", "ld")
USER = "Zoé Müller"

_OVERRIDES = "mscoree,mshtml=;winemenubuilder.exe=;winedbg.exe=;ucrtbase=n,b;_wmi.pyd="


class Wine:
    """A wine prefix, whose windows open on an X display."""

    def __init__(self, prefix: Path, display: str) -> None:
        self.drive = prefix / "drive_c"
        self._system32 = self.drive / "windows" / "system32"
        self._settings = (
            *(f"WINEPREFIX={prefix}", f"WINEDLLOVERRIDES={_OVERRIDES}", "WINEDEBUG=-all"),
            *(f"DISPLAY={display}", "LC_ALL=C.UTF-8", f"USER={USER}", "ORT_DISABLE_TELEMETRY=1"),
        )

    def boot(self) -> None:
        """Make the prefix."""
        self.drive.mkdir(parents=True)
        self.run("wineboot", "--init")
        self.run("winecfg", "-v", "win10")
        self.wait()
        # numpy calls crealf, which wine's own C library lacks.
        shutil.copy(python_environment(WINDOWS) / "ucrtbase.dll", self._system32)
        # Code written in Rust, as the Excel reader is, takes its random numbers from here.
        self._add_forwarder("bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"})

    def add_icu(self, qt_core: Path) -> None:
        """Qt imports Windows' icuuc.dll. This one forwards each call to conda-forge's ICU."""
        libraries = conda_environment("icu", WINDOWS, "icu") / "Library" / "bin"
        for library in libraries.glob("icu[ud][ct][0-9]*.dll"):
            shutil.copy(library, self._system32)
        icu = next(libraries.glob("icuuc[0-9]*.dll")).stem
        names = imported_names(run("objdump", "-p", qt_core), "icuuc.dll")
        version = icu.removeprefix("icuuc")
        self._add_forwarder("icuuc.dll", {name: f"{icu}.{name}_{version}" for name in names})

    def _add_forwarder(self, library: str, targets: dict[str, str]) -> None:
        definition = self.drive.with_name("forwarder.def")
        exports = "".join(f"{name} = {target}\n" for name, target in targets.items())
        write(definition, f"LIBRARY {library}\nEXPORTS\n{exports}")
        run(
            "ld", "-m", "i386pep", "--shared", "-e", "0", definition, "-o", self._system32 / library
        )

    def command(self, *words: Word, folder: Path | None = None) -> list[Word]:
        """Return the command that runs a Windows program in `folder`, or else in C:."""
        return ["env", f"--chdir={folder or self.drive}", *self._settings, "wine", *words]

    def run(self, *words: Word) -> str:
        """Run a Windows program, which must succeed, and return its output."""
        return run(*self.command(*words))

    def exit_code(self, *words: Word) -> int:
        """Run a Windows program, and return its exit code."""
        return subprocess.call(self.command(*words))

    def wait(self) -> None:
        """Until every program has ended, also one that was started by another."""
        run("env", *self._settings, "wineserver", "--wait")

    def end_programs(self) -> None:
        """Those of this prefix alone."""
        subprocess.call(["env", *self._settings, "wineserver", "--kill"])
        self.wait()

    def path(self, path: Path) -> str:
        """Return a file on the drive as Windows names it."""
        return "C:\\" + "\\".join(path.relative_to(self.drive).parts)

    def registry(self, name: str) -> str:
        """The user's or the system's whole registry, which wine writes once it is idle."""
        self.wait()
        return self.drive.with_name(f"{name}.reg").read_text("utf-8")


def imported_names(dump: str, library: str) -> list[str]:
    """The functions that `objdump -p` lists as imported from a library."""
    table = dump.partition(f"DLL Name: {library}\n")[2].partition("\n\n")[0]
    return [line.split()[-1] for line in table.splitlines() if re.match(r"\s+[0-9a-f]+\s", line)]
