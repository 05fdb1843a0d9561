"""The script that the child process starts with. It uses the standard library alone."""

import importlib
import importlib.util
import io
import os
import sys
from contextlib import suppress
from pathlib import Path

_MEMORY_SHARE = 0.75
_F_SETPIPE_SZ = 1031  # fcntl names it only from Python 3.10.


def _limit_memory() -> None:
    """Make a greedy model fail before the machine swaps or the kernel ends the application."""
    if sys.platform == "linux":
        import resource

        limit = int(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * _MEMORY_SHARE)
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > limit:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def _widen(pipe: int) -> None:
    """At the usual 64 kB, the two processes take turns sixty times over one big batch."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, _F_SETPIPE_SZ, 2**20)


def _settle_in(prefix: Path) -> None:
    """Do what activating the environment would have done."""
    if sys.platform == "win32" and (prefix / "conda-meta").is_dir():
        os.environ["PATH"] = f"{prefix / 'Library' / 'bin'};{os.environ.get('PATH', '')}"
    if (prefix / "trepan.json").exists():
        # In a Python that Trepan set up, the user's own packages would hide the chosen releases.
        sys.path[:] = [entry for entry in sys.path if prefix in Path(entry).parents]


def _main() -> None:
    # Models print and prompt, also from native code, so the pipes leave descriptors 0 and 1.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.version_info < (3, 8):
        sys.exit("Python 3.8 or later is needed, and this is " + sys.version.split()[0])
    for stream in (sys.stdout, sys.stderr):
        # In a Windows code page, a model would fail by printing a name. -I ignores the variables
        # that could set this.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _settle_in(Path(sys.prefix))
    _limit_memory()
    _widen(requests.fileno())

    # The folder is imported under a private name, so that it hides none of the model's modules.
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = importlib.util.spec_from_file_location("_trepan_child", folder / "__init__.py")
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module("_trepan_child.serving").serve(requests, replies)


if __name__ == "__main__":
    _main()
