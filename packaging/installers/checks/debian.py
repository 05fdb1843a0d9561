"""A clean Debian system in a folder, with one ordinary user."""

import os
import shutil
from pathlib import Path

from installers.project import BUILD
from installers.tools import Word, download, expect, run

TOOLS = ("debootstrap", "unshare")
HOME = "/home/Zoé Müller"

_SUITE = "bookworm"
_USER = 1000
_PATH = "PATH=/usr/sbin:/usr/bin"
_APT = (
    *("DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-oAcquire::Retries=3"),
    *("-oDpkg::Use-Pty=0", "-oDpkg::Options::=--force-unsafe-io", "--no-install-recommends"),
)


class Debian:
    """A minimal system, which is set up in a new folder. That needs root."""

    def __init__(self, root: Path) -> None:
        expect(os.geteuid() == 0, "Making a clean Debian system needs root. Run this with sudo.")
        self.root, self.home = root, root / HOME.lstrip("/")
        kept = BUILD / "linux" / f"{_SUITE}.tar"
        root.mkdir(mode=0o755)
        if kept.exists():
            run("tar", "-xf", kept, "-C", root)
        else:
            download("unshare", "--mount", "debootstrap", "--variant=minbase", _SUITE, root)
            kept.parent.mkdir(parents=True, exist_ok=True)
            run("tar", "-cf", kept.with_suffix(".part"), "-C", root, ".")
            kept.with_suffix(".part").replace(kept)
        for name in ("etc/hosts", "etc/resolv.conf"):
            shutil.copyfile(Path("/", name), root / name)
        run(*self.as_root("useradd", f"--uid={_USER}", "--create-home", "--home-dir", HOME, "zoe"))
        self.apt("update")

    def apt(self, *words: Word) -> None:
        """Run apt-get inside it with these arguments."""
        download(*self.as_root(*_APT, *words))

    def give_home_to_user(self) -> None:
        """Make the user the owner of all that was put in their home from outside."""
        run("chown", "-R", f"{_USER}:{_USER}", self.home)

    def as_root(self, *words: Word) -> list[Word]:
        """Return the command that runs a program inside it as root."""
        return [*self._entering(0), "env", "-i", _PATH, *words]

    def as_user(self, folder: str, *words: Word) -> list[Word]:
        """Return the command that runs a program inside it as the user, in `folder`."""
        settings = (_PATH, f"HOME={HOME}", "LANG=C.UTF-8", "ORT_DISABLE_TELEMETRY=1")
        return [*self._entering(_USER), "env", "-i", f"--chdir={folder}", *settings, *words]

    def _entering(self, user: int) -> list[Word]:
        # In namespaces of its own, no process and no mount outlives the command.
        return [
            *("unshare", "--pid", "--kill-child", "--mount-proc", f"--root={self.root}"),
            *(
                "setpriv",
                f"--reuid={user}",
                f"--regid={user}",
                "--clear-groups",
                "--pdeathsig=keep",
            ),
        ]
