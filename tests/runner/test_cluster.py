import os
import signal
import threading

import pandas as pd
import pytest

import mrfbench as mb
from runs import NOISY_LEARNER, NUMBERS, command, stored_rows, tiny_suite, wait_until

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_and_lacks_the_file_gives_the_local_numbers(tmp_path):
    plugin, out = tmp_path / "mine.py", tmp_path / "out"
    plugin.write_text(NOISY_LEARNER)
    learners = {"mine": {"use": f"{plugin}:fit", "pause": 0.05}, "zero": {}}
    suite = tiny_suite(learners, replicates=12, problem={"samples": [50, 100]})
    local = mb.run(suite, tmp_path / "local")

    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, rows_at_kill = min(client.run(os.getpid).values()), []

        def disrupt():
            wait_until(lambda: stored_rows(out) >= 6)
            # The replacement worker then has only the source that travels with its task.
            plugin.unlink()
            os.kill(victim, signal.SIGKILL)
            rows_at_kill.append(stored_rows(out))

        thread = threading.Thread(target=disrupt)
        thread.start()
        remote = mb.run(suite, out, client=client)
        thread.join()
        assert rows_at_kill[0] < stored_rows(out) == len(local)
        pd.testing.assert_frame_equal(remote[NUMBERS], local[NUMBERS])

        (tmp_path / "other.py").write_text(NOISY_LEARNER)
        arguments = ["sk", "--n", 4, "--replicates", 1, "-l", "other.py:fit"]
        run = command("run", *arguments, "--dask", cluster.scheduler_address, cwd=tmp_path)
        assert run.returncode == 0 and "other.py:fit" in run.stdout
