import json
import subprocess

import pytest
from servers import LOOPBACK, free_ports

pytest.importorskip("distributed", reason="needs the cluster extra")

LOCAL = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]


def finish(process):
    lines = [json.loads(line) for line in process.stdout]
    assert process.wait() == 0
    return lines


@pytest.fixture
def cluster(processes, tmp_path):
    """A scheduler's address and process, and its two worker processes."""
    (port,) = free_ports(1)
    address = f"tcp://{LOOPBACK}:{port}"
    scheduler = processes.python("-m", "distributed.cli.dask_scheduler", "--port", port, *LOCAL)
    logs = [tmp_path / f"worker-{number}.log" for number in range(2)]
    workers = []
    for log in logs:
        with log.open("w") as file:
            command = ["distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", 1]
            workers.append(processes.python("-m", *command, *LOCAL, stderr=file, cwd=tmp_path))
    processes.wait_until(lambda: all("Registered to" in log.read_text() for log in logs))
    return address, scheduler, workers


def test_a_killed_worker_loses_nothing(cluster, album, out, processes, protect, contents):
    (address, _, workers), folder = cluster, album(150)
    process = processes.protect(folder, "-o", out, "--cluster", address)
    lines = [json.loads(next(process.stdout)) for _ in range(10)]
    workers[0].kill()
    before = {path: path.stat().st_ino for path in out.glob("*.jpg")}
    lines += finish(process)

    assert len(before) < 150
    assert sorted(line["input"] for line in lines) == sorted(map(str, folder.iterdir()))
    assert all(path.stat().st_ino == inode for path, inode in before.items()), "written twice"
    protect([folder], out.with_name("threads"))
    assert contents(out) == contents(out.with_name("threads"))


def test_a_lost_scheduler_stops_the_run(cluster, album, out, processes):
    address, scheduler, _ = cluster
    process = processes.protect(album(150), "-o", out, "--cluster", address, stderr=subprocess.PIPE)
    next(process.stdout)
    scheduler.kill()
    _, errors = process.communicate(timeout=90)
    assert process.returncode == 1
    assert "the connection to the cluster was lost" in errors
    assert "the same command continues" in errors
    assert "Traceback" not in errors


def test_a_scheduler_without_the_package_is_named(album, out, processes, tmp_path):
    (port,) = free_ports(1)
    start = "import sys; sys.modules['briarpatch'] = None; from dask.__main__ import main; main()"
    processes.python("-c", start, "scheduler", "--port", port, *LOCAL, stderr=subprocess.DEVNULL)
    address = f"tcp://{LOOPBACK}:{port}"
    processes.python(
        "-m", "distributed.cli.dask_worker", address, "--no-nanny", *LOCAL, cwd=tmp_path
    )
    process = processes.protect(album(1), "-o", out, "--cluster", address, stderr=subprocess.PIPE)
    _, errors = process.communicate(timeout=90)
    assert process.returncode == 2
    assert "BriarPatch for the scheduler" in errors
    assert "Traceback" not in errors


def test_any_fsspec_url_will_do(album, out, protect, contents):
    folder, there = album(3), f"memory://{out.parent.name}"
    protect([folder], there)
    assert {result.status for result in protect([folder], there)} == {"already_done"}
    protect([there, f"{there}/0.jpg"], out, second_disc=True)
    assert contents(out).keys() == contents(folder).keys()


def test_a_remote_name_may_hold_colons_and_brackets(tmp_path, out, write_photos, protect, contents):
    write_photos(*(tmp_path / "in" / name for name in ("a::b.jpg", "[1]/c[2].jpg", "::/d.jpg")))
    there = f"memory://{tmp_path.name}/x::y[0]"
    for status in "written", "already_done":
        assert [result.status for result in protect([tmp_path / "in"], there)] == [status] * 3
    protect([there, f"{there}/a::b.jpg"], out, second_disc=True)
    assert contents(out).keys() == contents(tmp_path / "in").keys()
