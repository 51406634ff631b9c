"""The death of a parent process, a cluster's last worker or its scheduler."""

import json
import subprocess
import sys
import time

import pytest
from PIL import Image

from inkgrade.errors import InkgradeError
from inkgrade.reading.executors import cluster
from inkgrade.reading.executors.dispatch import read_pages
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import Scan

POOL_SCRIPT = """
import os, time
from inkgrade.reading.executors.local import _open_pool
with _open_pool(1) as pool:
    print(pool.submit(os.getpid).result(), flush=True)
    time.sleep(600)
"""
BLOCK_INKGRADE = "import sys; sys.modules['inkgrade'] = None"


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def start_dask(tmp_path):
    """Start a scheduler or a worker on loopback, after running the code `preamble` in its process."""
    processes, scheduler_file = [], tmp_path / "scheduler.json"

    def start_process(role, preamble=""):
        options = ["--port=0"] if role == "scheduler" else ["--no-nanny", "--nthreads=1"]
        options += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-c", f"{preamble}\nfrom dask.__main__ import main; main()", role]
        process = subprocess.Popen([*command, *options, f"--scheduler-file={scheduler_file}"], cwd=tmp_path)
        processes.append(process)
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}"))
        process.address = json.loads(scheduler_file.read_text())["address"]
        return process

    yield start_process
    for process in processes:
        process.kill()
        process.wait()


def test_pool_workers_exit_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", POOL_SCRIPT], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        parent.communicate(timeout=30)  # the worker shares the pipe, which closes only when it exits


def test_each_cluster_failure_is_named(tmp_path, start_dask, monkeypatch):
    Image.new("L", (200, 200), "white").save(tmp_path / "page.png")
    scheduler = start_dask("scheduler", BLOCK_INKGRADE)

    def start_reading():
        return read_pages(
            [(Scan(tmp_path / "page.png"), 1)] * 20, ReadOptions("en"), scheduler=scheduler.address
        )

    worker = start_dask("worker", BLOCK_INKGRADE)
    with pytest.raises(InkgradeError, match=r"cannot run inkgrade \(ModuleNotFoundError"):
        list(start_reading())
    worker.kill()

    worker, results = start_dask("worker"), start_reading()
    next(results)
    worker.kill()
    with monkeypatch.context() as patch, pytest.raises(InkgradeError, match="No worker"):
        patch.setattr(cluster, "_POLL_SECONDS", 0.05)
        list(results)

    start_dask("worker")
    results = start_reading()
    next(results)
    scheduler.kill()
    monkeypatch.setattr(cluster, "_POLL_SECONDS", 0.05)
    with pytest.raises(InkgradeError, match=r"scheduler at .* stopped responding"):
        list(results)
