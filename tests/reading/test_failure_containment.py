import importlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from inkgrade.common.time_limit import call_with_timeout, wait_for_result
from inkgrade.document import Page
from inkgrade.messages import translate_message
from inkgrade.reading.executors.local import InProcessExecutor, PoolExecutor
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import Scan

# Worker processes import this module by name. The file name selects the fault.
FAULTY_READER = """
import os, time
from pathlib import Path
from inkgrade.document import Page

def read_page(image, source, page_number, options):
    fault = Path(source).stem
    if fault == "exception":
        raise RecursionError("too deep")
    if fault == "crash":
        os._exit(1)
    if fault == "block":
        time.sleep(600)
    while fault == "loop":
        pass
    return Page(source, page_number, 1, 1, "Latn", 1.0, ())
"""


@pytest.fixture
def run_jobs(tmp_path, monkeypatch):
    (tmp_path / "faulty_reader.py").write_text(FAULTY_READER)
    monkeypatch.syspath_prepend(tmp_path)
    read_page = importlib.import_module("faulty_reader").read_page
    monkeypatch.setattr("inkgrade.reading.executors.jobs.read_page", read_page)

    def run(executor, names):
        files = [tmp_path / f"{name}.png" for name in names]
        for file in files:
            Image.new("L", (4, 4)).save(file)
        results = list(executor.run_jobs(((Scan(file), 1) for file in files), ReadOptions()))
        assert [result.source for result in results] == list(map(str, files))
        return results

    return run


def get_outcomes(results):
    return ["read" if isinstance(result, Page) else result.message.code for result in results]


def test_in_process_faults_fail_only_their_pages_off_the_main_thread(run_jobs):
    names = ["a", "exception", "loop", "block", "b"]
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(run_jobs, InProcessExecutor(timeout_seconds=1), names).result()
    assert get_outcomes(results) == ["read", "reading.page_error", *["reading.page_timed_out"] * 2, "read"]
    assert str(results[1]).endswith("exception.png, page 1: could not be read (RecursionError: too deep)")
    assert "పేజీ 1: చదవడం కుదరలేదు" in translate_message(results[1].format_message(), "te")


def test_worker_crash_fails_only_its_page(run_jobs):
    results = run_jobs(PoolExecutor(2), ["a", "crash", "exception", "b"])
    assert get_outcomes(results) == ["read", "reading.page_crashed", "reading.page_error", "read"]


def test_hung_worker_is_killed_and_fails_only_its_page(run_jobs, monkeypatch):
    timeouts = iter([60, 0.5, 60])  # Only the hung page gets a short one, so slow start-up cannot matter.
    monkeypatch.setattr(
        "inkgrade.reading.executors.local.wait_for_result",
        lambda future, _: wait_for_result(future, next(timeouts)),
    )
    assert get_outcomes(run_jobs(PoolExecutor(1), ["a", "block", "b"])) == [
        "read",
        "reading.page_timed_out",
        "read",
    ]


def test_timeout_cancels_the_running_call():
    has_stopped = threading.Event()

    def loop_forever():
        try:
            while True:
                time.sleep(0.001)
        finally:
            has_stopped.set()

    with pytest.raises(TimeoutError):
        call_with_timeout(loop_forever, 0.2)
    assert has_stopped.wait(30)
