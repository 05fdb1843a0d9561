"""The application's end of the child process: starting it, asking it, and ending it.

The child, and whatever it starts, is tied to the application so as to end with it. It cannot see to
that itself, since a model that is stuck in native code runs no Python.
"""

import os
import re
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

from trepan.errors import TrepanError
from trepan.models.child.wire import Cells, receive, send
from trepan.models.model import ModelStopped

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _KILL_ON_JOB_CLOSE = 0x2000
    _EXTENDED_LIMIT_INFORMATION = 9
    _SET_QUOTA_AND_TERMINATE = 0x0101

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that stay zero run together."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("process_limit", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    def tie_to_application(pid: int) -> Callable[[], None]:
        """Put the child in a job that Windows ends when its handle closes, at our death too."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        child = wintypes.HANDLE(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        tied = kernel.SetInformationJobObject(
            job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        ) and kernel.AssignProcessToJobObject(job, child)
        error = ctypes.get_last_error()
        kernel.CloseHandle(child)

        def cut() -> None:
            kernel.CloseHandle(job)

        if not tied:
            cut()
            raise ctypes.WinError(error)
        return cut

else:

    def tie_to_application(pid: int) -> Callable[[], None]:
        """Start a shell that ends the child's process group once our pipe to it speaks or closes.

        Linux's PR_SET_PDEATHSIG would fire when the thread that opened the model ends.
        """
        guard = subprocess.Popen(
            ["/bin/sh", "-c", 'read line; kill -s KILL -- "-$0"', str(pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

        def cut() -> None:
            guard.communicate(b"\n")

        return cut


Reply = tuple[dict[str, Any], list[Cells]]

_START = Path(__file__).with_name("child") / "start.py"
_POLL_SECONDS = 0.05
_OUTPUT_BYTES = 16_000
_CLOSED = "The model has been closed. Open it again to go on."


class ChildProcess:
    """Answers one request at a time. Any fault in an exchange ends it for good."""

    def __init__(self, python: str | os.PathLike[str] | None) -> None:
        try:
            self._process = _start(python)
            cut_lifeline = tie_to_application(self._process.pid)
        except OSError as error:
            raise TrepanError(
                f"The Python at {python or sys.executable} cannot be started: {error.strerror}. "
                "Choose the python program of the environment that the model was made in."
            ) from error
        self._output = bytearray()
        self._drain = threading.Thread(
            target=_drain,
            args=(self._process.stderr, self._output),
            name="model output",
            daemon=True,
        )
        self._drain.start()
        self._turn = threading.Lock()
        self._ending = threading.Lock()
        self._why_ended = ""
        self._end = weakref.finalize(self, _end, self._process, cut_lifeline, self._drain)

    @property
    def output(self) -> str:
        """The last of what the child has printed."""
        return self._output.copy().decode(errors="replace")

    def ask(
        self,
        request: dict[str, Any] | None,
        columns: Sequence[Cells] = (),
        *,
        patience: float,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> Reply:
        """Send a request, if any, and wait for the reply. `while_waiting` cancels by raising."""
        with self._turn:
            if self._why_ended:
                raise ModelStopped(self._why_ended, self.output)
            reply: Future[Reply] = Future()
            # Pipes cannot be polled on Windows, so a thread does the blocking.
            threading.Thread(
                target=self._exchange,
                args=(request, columns, reply),
                name="model pipe",
                daemon=True,
            ).start()
            try:
                self._await(reply, patience, while_waiting)
            except BaseException:
                self.close()
                raise
            if reply.done() and reply.exception() is None:
                return reply.result()
            if not self._why_ended:
                self.close(self._cause_of_death())
            raise ModelStopped(self._why_ended, self.output)

    def close(self, why: str = _CLOSED) -> None:
        """End the process. Later requests raise `ModelStopped` with the first `why` given."""
        with self._ending:
            self._why_ended = self._why_ended or why
            self._end()

    def _await(
        self, reply: Future[Reply], patience: float, while_waiting: Callable[[], None]
    ) -> None:
        # Counted in polls, so that a laptop's sleep is not taken for a hang.
        for _ in range(int(patience / _POLL_SECONDS)):
            if wait([reply], _POLL_SECONDS).done or self._process.poll() is not None:
                return
            while_waiting()
        self.close(
            f"The model gave no answer for {patience:,.0f} seconds, so it was stopped. "
            "Reload it to try again."
        )

    def _exchange(
        self, request: dict[str, Any] | None, columns: Sequence[Cells], reply: Future[Reply]
    ) -> None:
        try:
            if request is not None:
                send(cast(BufferedIOBase, self._process.stdin), request, columns)
            reply.set_result(receive(cast(BufferedIOBase, self._process.stdout)))
        except Exception as error:
            reply.set_exception(error)

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code = self._process.returncode
        if code is None:
            cause = "sent something that is not an answer"
        elif code == -9:
            cause = "was ended by the system, most likely for using too much memory"
        else:
            cause = f"crashed ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})"
        return f"The model {cause}. Reload it to try again."


def _start(python: str | os.PathLike[str] | None) -> subprocess.Popen[bytes]:
    # The path is not resolved: a virtual environment's python is a link, and its packages are
    # found from where the link is.
    command = [_with_console(python or sys.executable), "-X", "faulthandler", "-u"]
    if python is None and sys.flags.isolated:
        command.append("-I")
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    # Warnings that the application's own environment makes errors would fail a sound model.
    environment.pop("PYTHONWARNINGS", None)
    if python is not None:
        environment.pop("PYTHONHOME", None)
    return subprocess.Popen(
        [*command, str(_START)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _with_console(python: str | os.PathLike[str]) -> str:
    """pythonw has no hidden console to pass on, so each program a model starts would flash one."""
    return re.sub(r"(?i)(\bpython)w(\.exe)$", r"\1\2", os.fspath(python))


def _drain(pipe: BufferedIOBase, output: bytearray) -> None:
    """A model that prints would block for ever once the pipe was full."""
    with pipe:
        while chunk := pipe.read1(65_536):
            output += chunk
            del output[:-_OUTPUT_BYTES]


def _end(
    process: subprocess.Popen[bytes], cut_lifeline: Callable[[], None], drain: threading.Thread
) -> None:
    cut_lifeline()
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            cast(BufferedIOBase, pipe).close()
    if drain is not threading.current_thread():
        drain.join(1)
