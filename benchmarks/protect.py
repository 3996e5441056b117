"""Times `briarpatch protect` beside its peers: python benchmarks/protect.py [--patch FILE].

Every run is a fresh process on two cores (Linux only). The photos come from BRIARPATCH_DATA.
"""

import argparse
import itertools
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shared import SHARED, skip_without_data
from timing import duration, print_header, print_row

CORES = 2
FEWEST_PHOTOS = 160
"""Photos are reported in batches, so a rate over fewer would mean little."""
WARM_UP = 0.2
"""The share of a run's photos that its rate leaves out, along with start-up."""

BRIARPATCH = str(Path(sys.executable).with_name("briarpatch"))
PEERS = [sys.executable, str(Path(__file__).with_name("protect_peers.py"))]
DATA = SHARED / "data"


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float
    line_times: list[float]

    @property
    def rate(self) -> float:
        """Photos a second. Several are reported at once, so it is the slope through them all."""
        times = self.line_times[int(WARM_UP * len(self.line_times)) :]
        return 1 / statistics.linear_regression(range(len(times)), times).slope


def measure(command: Sequence[str | Path]) -> Run:
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
        line_times = [time.perf_counter() for _ in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}")
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6, line_times)


class Bench:
    def __init__(self, scratch: Path, patch: str | None, scale: float, rounds: int) -> None:
        self.scratch, self.scale, self.rounds = scratch, scale, rounds
        self.patch = ["--patch", patch] if patch else []

    def album(self, photos: Sequence[Path], count: int) -> Path:
        """A folder of `count` links that cycle through `photos`."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        count = max(int(count * self.scale), min(count, FEWEST_PHOTOS))
        for number, photo in zip(range(count), itertools.cycle(photos)):
            (folder / f"{number:06}.jpg").symlink_to(photo.resolve())
        return folder

    def run(self, tool: str, album: Path) -> Run:
        out = self.scratch / "out"
        if tool == "protect":
            run = measure([BRIARPATCH, "protect", album, "-o", out, "--json", *self.patch])
        else:
            run = measure([*PEERS, tool, album, out])
        assert len(run.line_times) == (len(list(album.iterdir())) if album.is_dir() else 1)
        shutil.rmtree(out)
        return run

    def race(self, album: Path, *tools: str) -> list[list[Run]]:
        """Each tool's runs. They take turns, so that a change in load falls on all alike."""
        rounds = [[self.run(tool, album) for tool in tools] for _ in range(self.rounds)]
        return [list(runs) for runs in zip(*rounds, strict=True)]


def save_twelve_megapixel_jpeg(path: Path) -> None:
    from briarpatch.photos import Photo

    path.write_bytes(Photo.open(DATA / "formats/phones/iphone_13_pro_max.HEIC").encode("jpeg"))


def verdict(target: str, met: bool) -> str:
    return f"{target}, {'met' if met else 'MISSED'}"


def print_rates(photos: str, ours: list[Run], peer: str, theirs: list[Run], least: float) -> None:
    rates = [statistics.median(run.rate for run in runs) for runs in (ours, theirs)]
    ratio = rates[0] / rates[1]
    cells = f"{rates[0]:.1f}", peer, f"{rates[1]:.1f}", f"{ratio:.2f}×"
    core_hours = f"{CORES * 1e6 / rates[0] / 3600:.1f}"
    print_row(photos, *cells, verdict(f"≥ {least:g}×", ratio >= least), core_hours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patch", help="a patch for the reference encoder (default: shipped)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of photos")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    skip_without_data()
    portraits = sorted((DATA / "fairface/images").rglob("*.jpg"))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.patch, args.scale, args.rounds)
        large = bench.scratch / "large.jpg"
        # In another process, because Linux counts a parent's memory into its children's peaks.
        maker = multiprocessing.Process(target=save_twelve_megapixel_jpeg, args=[large])
        maker.start()
        maker.join()
        bench.run("protect", portraits[0])  # downloads the encoder if need be

        print_header(
            *("Photos", "protect, a second", "Peer", "Peer, a second", "Ratio", "Target"),
            "Core-hours a million",
        )
        ours, script = bench.race(bench.album(portraits, 400), "protect", "script")
        print_rates("256 px", ours, "the script", script, 2)
        on_large, script, recode = bench.race(
            bench.album([large], 40), "protect", "script", "recode"
        )
        print_rates("12 megapixels", on_large, "the script", script, 1.6)
        print_rates("12 megapixels", on_large, "decode and encode", recode, 0.6)

        print_header("From a cold process", "Time", "Target")
        one_photo = [bench.run("protect", portraits[0]) for _ in range(2 * args.rounds - 1)]
        helps = [measure([BRIARPATCH, "--help"]) for _ in one_photo]
        for work, runs, most in ("One photo", one_photo, 1.5), ("`--help`", helps, 0.3):
            seconds = statistics.median(run.seconds for run in runs)
            print_row(work, duration(seconds), verdict(f"< {most} s", seconds < most))

        print_header("Photos", "Peak memory", "Target")
        few, many = (bench.run("protect", bench.album(portraits, n)) for n in (2_000, 20_000))
        growth = many.peak_megabytes / few.peak_megabytes - 1
        flat = verdict(f"{growth:+.1%}, within 10%", abs(growth) <= 0.1)
        for run, target in (few, ""), (many, flat):
            print_row(f"{len(run.line_times):,} of 256 px", f"{run.peak_megabytes:.0f} MB", target)
        peak = max(run.peak_megabytes for run in on_large)
        print_row("12 megapixels", f"{peak:.0f} MB", verdict("< 1,500 MB", peak < 1500))


if __name__ == "__main__":
    main()
