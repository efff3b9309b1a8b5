"""Timing whole commands, as a user would meet them."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    """Of the command's own process, or of the largest child that it waited for."""


def executable(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def run_command(line: str, folder: Path, **variables: str) -> Cost:
    """Run words separated by spaces. The first names a program of this environment."""
    program, *arguments = line.split()
    start = time.perf_counter()
    process = subprocess.Popen(
        [executable(program), *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1000)
