"""Making sure that a child, and whatever it starts, ends with the application.

The child cannot see to that itself, since a model that is stuck in native code runs no Python.
"""

import subprocess
import sys
from collections.abc import Callable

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

    def tie(pid: int) -> Callable[[], None]:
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

    def tie(pid: int) -> Callable[[], None]:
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
