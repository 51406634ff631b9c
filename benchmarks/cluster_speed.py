"""A cluster's CPU time per page, with a projection: `python benchmarks/cluster_speed.py DATA`."""

import tempfile
import time
from pathlib import Path

import typer
from distributed import Client, LocalCluster

import inkgrade

PROJECTED_PAGES = 1_000_000


def main(data_directory: Path) -> None:
    key, booklets = data_directory / "exam/key.csv", sorted(data_directory.glob("exam/booklets/*.pdf"))
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client, tempfile.TemporaryDirectory() as directory:

        def get_cpu_seconds() -> tuple[float, float]:
            """Return the CPU time of this process, which also runs the scheduler, and of all workers."""
            return time.process_time(), sum(client.run(time.process_time).values())

        inkgrade.grade(key, booklets[0], out=Path(directory, "warm-up"), scheduler=cluster.scheduler_address)
        before = get_cpu_seconds()
        page_count = inkgrade.grade(
            key, *booklets, out=Path(directory, "exam"), scheduler=cluster.scheduler_address
        ).pages
        coordinator_seconds, worker_seconds = (
            (end - start) / page_count for start, end in zip(before, get_cpu_seconds(), strict=True)
        )
    print(
        f"A page costs a worker {worker_seconds:.3f} s "
        f"and the coordinator {coordinator_seconds:.3f} s ({page_count} pages)."
    )
    for core_count in (2, 16, 64):
        # At worst none of the coordinator's work overlaps the workers'.
        hours = PROJECTED_PAGES * (worker_seconds / core_count + coordinator_seconds) / 3600
        print(f"Projected for {PROJECTED_PAGES:,} pages on {core_count} cores: {hours:.0f} hours")


if __name__ == "__main__":
    typer.run(main)
