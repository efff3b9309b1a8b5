"""Time and memory of one call in this process. All that depends on the platform is here."""

import ctypes
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from numba.core import event

_LINUX = sys.platform == "linux"
_LIBC = ctypes.CDLL(None)


def volunteer_for_oom_killer() -> None:
    """If memory runs out between two polls, the kernel should take this process, not the run."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


@dataclass
class Usage:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_mb: float | None = None
    disturbed: bool = False
    """Whether the call compiled or imported anything."""


class Meter(event.Listener):  # type: ignore[misc]
    """Measures calls, less numba's compilation. `announce` hears when that starts or ends."""

    def __init__(self, announce: Callable[[bool], None]) -> None:
        self._announce = announce
        self._pid = os.getpid()
        self._depth = 0
        self._usage = Usage()

    def on_start(self, event: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._compiling(True)

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._compiling(False)

    def _compiling(self, started: bool) -> None:
        self._usage.disturbed = True
        self._tally(1 if started else -1)
        if os.getpid() == self._pid:
            self._announce(started)

    def _tally(self, sign: int) -> None:
        cpu = _cpu_seconds() if sign < 0 else 0.0
        self._usage.seconds += sign * time.perf_counter()
        self._usage.cpu_seconds += sign * (cpu or _cpu_seconds())

    @contextmanager
    def measure(self) -> Iterator[Usage]:
        usage = self._usage = Usage()
        modules, before = len(sys.modules), _reset_peak()
        # The compiler lock also covers loading a kernel from the disk cache.
        with event.install_listener("numba:compiler_lock", self):
            self._tally(-1)
            yield usage
            self._tally(1)
        usage.peak_mb = None if before is None else max(_peak_mb() - before, 0.0)
        usage.disturbed |= len(sys.modules) > modules


def _cpu_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = time.process_time() + ended.ru_utime + ended.ru_stime
    # Listing processes is slow, so first ask whether there is any child at all.
    with suppress(ChildProcessError, AttributeError, psutil.Error):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        total += sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(True))
    return total


def _reset_peak() -> float | None:
    if not _LINUX:
        return None
    # Memory that malloc kept from earlier trials would hide this one's rise.
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_bytes(b"5")
    except OSError:
        return None
    return _peak_mb()


def _peak_mb() -> float:
    kilobytes = Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split(None, 1)[0]
    return int(kilobytes) * 1024 / 1e6
