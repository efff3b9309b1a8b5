"""Small suites, and real `mrfbench` processes, for the tests of the runner."""

import subprocess
import sys
import time

import psutil

MRFBENCH = [sys.executable, "-m", "mrfbench"]
NUMBERS = ["trial", "status", "data_hash", "rel_error", "l1_error", "kl", "excess_loss"]

NOISY_LEARNER = """
import itertools, os, time
import numpy as np
import mrfbench as mb

calls = itertools.count()

def fit(samples, rng, *, pause=0.0):
    stalled = next(calls) > float(os.environ.get("STALL_AFTER", "inf"))
    time.sleep(100 if stalled else pause)
    weight = samples[:, 0].mean() + rng.normal() + np.random.normal()
    return mb.MRF(samples.shape[1], {(0, 1): weight})
"""


def tiny_suite(learners, **settings):
    problem = {"n": 4, "beta": 1, "samples": 50, "sampler": "exact"} | settings.pop("problem", {})
    return {"replicates": 2, "problems": {"sk": problem}, "learners": learners} | settings


def command(*arguments, **keywords):
    return subprocess.run(
        [*MRFBENCH, *map(str, arguments)], capture_output=True, text=True, **keywords
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stored_rows(folder):
    return sum(path.read_bytes().count(b"\n") for path in folder.glob("rows/*.jsonl"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
