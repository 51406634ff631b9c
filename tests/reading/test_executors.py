import multiprocessing
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.marking.question_types import QUESTION_TYPES
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.reading.executors import cluster
from inkgrade.reading.executors.dispatch import read_pages
from inkgrade.reading.executors.jobs import ReadFailure
from inkgrade.reading.options import ReadOptions
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page

TELUGU_OPTIONS = ReadOptions("te")


@pytest.fixture(scope="module")
def jobs(example, tmp_path_factory):
    directory, pdf = tmp_path_factory.mktemp("scans"), Scan(example / "booklets" / "kiran.pdf")
    first, second = (Image.fromarray(load_page(pdf, page)[:700]) for page in (1, 2))
    first.save(directory / "a.tif", save_all=True, append_images=[second])
    second.save(directory / "b.jpg")
    (directory / "broken.pdf").write_bytes(b"%PDF-1.4")
    tiff, photo, broken = (Scan(directory / name) for name in ("a.tif", "b.jpg", "broken.pdf"))
    return [(pdf, 2), (tiff, 2), (broken, 1), (pdf, 1), (tiff, 1)] + [(photo, 1)] * 7


@pytest.fixture(scope="module")
def expected_results(jobs):
    results = list(read_pages(jobs, TELUGU_OPTIONS))
    assert [isinstance(result, ReadFailure) for result in results] == [False, False, True] + [False] * 9
    return results


@pytest.fixture(scope="module")
def scheduler_address():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as local:
        yield local.scheduler_address


@pytest.fixture(scope="module")
def cluster_workers(scheduler_address, tmp_path_factory):
    from distributed import Client

    options = [
        "--no-nanny",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        "--nthreads=1",
        "--host=127.0.0.1",
    ]
    command = [sys.executable, "-m", "dask", "worker", scheduler_address, *options]
    processes = [subprocess.Popen(command, cwd=tmp_path_factory.mktemp("worker")) for _ in range(2)]
    try:
        with Client(scheduler_address) as client:
            client.wait_for_workers(2, timeout=120)
        yield processes
    finally:
        for worker in processes:
            worker.kill()
            worker.wait()


def test_killed_local_worker_loses_no_page(jobs, expected_results):
    results = read_pages(jobs, TELUGU_OPTIONS, workers=2)
    first = next(results)
    multiprocessing.active_children()[0].kill()
    assert [first, *results] == expected_results


def test_cluster_that_loses_a_worker_gives_the_local_results(
    jobs, expected_results, scheduler_address, cluster_workers
):
    results = read_pages(jobs, TELUGU_OPTIONS, scheduler=scheduler_address)
    first = next(results)
    cluster_workers[0].kill()
    assert [first, *results] == expected_results


@pytest.mark.parametrize(
    "model", [SHIPPED_MODELS_DIRECTORY / "telugu", Path(__file__).with_name("classical-version-1")]
)
def test_custom_model_is_sent_to_the_cluster(jobs, scheduler_address, cluster_workers, tmp_path, model):
    options = ReadOptions(model=shutil.copytree(model, tmp_path / "model"))
    assert list(read_pages(jobs[:1], options, scheduler=scheduler_address)) == list(
        read_pages(jobs[:1], options)
    )


def test_worker_with_another_version_is_refused(jobs, scheduler_address, cluster_workers, monkeypatch):
    monkeypatch.setattr(cluster, "_compute_code_digest", lambda: "another")
    with pytest.raises(InkgradeError, match="another version"):
        list(read_pages(jobs[:1], TELUGU_OPTIONS, scheduler=scheduler_address))


def test_unresponsive_scheduler_raises_an_error(jobs, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unresponsive_socket:
        unresponsive_socket.bind(("127.0.0.1", 0))
        with pytest.raises(InkgradeError, match="No cluster"):
            list(
                read_pages(
                    jobs, TELUGU_OPTIONS, scheduler=f"tcp://127.0.0.1:{unresponsive_socket.getsockname()[1]}"
                )
            )


def test_exam_is_extracted_and_scored_on_the_cluster(
    example, scheduler_address, cluster_workers, tmp_path, monkeypatch
):
    arguments = example / "key.csv", *sorted((example / "booklets").iterdir())[:2]
    inkgrade.grade(*arguments, out=tmp_path / "local", lang="te")
    # The workers are other processes, so only the coordinator would fail.
    monkeypatch.setattr("inkgrade.extraction.extractor.extract_answers", None)
    monkeypatch.setitem(QUESTION_TYPES, "text", replace(QUESTION_TYPES["text"], score_answers=None))
    summary = inkgrade.grade(*arguments, out=tmp_path / "cluster", lang="te", scheduler=scheduler_address)
    assert not summary.failures and summary.statuses["auto"]
    assert (tmp_path / "cluster/answers.csv").read_bytes() == (tmp_path / "local/answers.csv").read_bytes()
