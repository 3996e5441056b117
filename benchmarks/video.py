"""Measures protecting clips: python benchmarks/video.py [speed | memory | vendors | cuts].

The photos come from BRIARPATCH_DATA.
"""

import argparse
import io
import os
import subprocess
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from filming import RATE, SOURCE_ENCODERS, film, frames_of, hand_held, protected
from outside_vendor import OutsideVendor, portraits
from PIL import Image
from shared import FAIRFACE, skip_without_data
from timing import median_seconds, print_header, print_row

import briarpatch
from briarpatch.arrays import Floats
from briarpatch.collections.video.writing import ENCODERS
from briarpatch.patch import Patch
from briarpatch.protecting.protector import Protector

FULL_HD_FRAMES = 2 * RATE
MAIN = "from briarpatch.cli.main import main; raise SystemExit(main())"


class Redrawing(Protector):
    """Overrules the product's choice of when a carrier gets new random numbers."""

    def __init__(self, patch: Patch, frames_a_draw: int) -> None:
        super().__init__(patch, threads=1)
        self._frames_a_draw, self._frames = frames_a_draw, 0

    def generate(self, scores: Floats, noise: Floats) -> Floats:
        rng = np.random.default_rng(self._frames // self._frames_a_draw)
        self._frames += 1
        return super().generate(scores, self.draw_noise(rng))


def seen_by(vendor: OutsideVendor, clips: Iterable[bytes], frames: Iterable[int]) -> np.ndarray:
    """The embeddings of some frames of each clip: clips × frames × features."""
    with TemporaryDirectory() as folder:
        paths = []
        for decoded in map(frames_of, clips):
            for number in frames:
                paths.append(Path(folder, f"{len(paths)}.bmp"))
                decoded[number].to_image().save(paths[-1])
        embeddings = vendor.embed(paths)
    return embeddings.reshape(len(vendor.photos), -1, embeddings.shape[1])


def print_figures(title: str, figures: Iterable[float]) -> None:
    print_row(title, *(f"{figure:.3f}" for figure in figures))


def vendors(args: argparse.Namespace) -> None:
    """What an independent scorer reads from the frames of written clips."""
    looks = np.linspace(0, RATE - 1, args.frames).round().astype(int)
    for name in args.patch:
        patch, vendor = Patch.load(name), OutsideVendor(name, args.labels, args.clips)
        print_header(f"{name}, {len(vendor.photos)} people", *vendor.figures)
        with TemporaryDirectory() as out:
            briarpatch.protect_files(vendor.photos, out, patch=patch, seed=0, workers=1)
            photos = vendor.embed([Path(out, path.name) for path in vendor.photos])
        print_figures("Photos", vendor.measure(photos))

        shots = (hand_held(Image.open(p), RATE, seed) for seed, p in enumerate(vendor.photos))
        clips = [film(shot, args.codec) for shot in shots]
        protectors = {"Clips": Protector(patch, threads=1)}
        if patch.card.noise:
            protectors["Clips with a draw for each frame"] = Redrawing(patch, frames_a_draw=1)
        for title, protector in protectors.items():
            seen = seen_by(vendor, (protected(clip, protector) for clip in clips), looks)
            each = [vendor.measure(frame) for frame in seen.swapaxes(0, 1)]
            print_figures(f"{title}: one frame", np.mean(each, 0))
            print_figures(f"{title}: the mean of {args.frames}", vendor.measure(seen.mean(1)))


def cuts(args: argparse.Namespace) -> None:
    """A vendor who subtracts a title card's embedding from that of the portrait after it."""
    for name in args.patch:
        patch, vendor = Patch.load(name), OutsideVendor(name, args.labels, args.clips)
        print_header(f"{name}, {len(vendor.photos)} people", *vendor.figures)
        pixels = (np.asarray(Image.open(path)) for path in vendor.photos)
        clips = [film([np.zeros_like(portrait), portrait]) for portrait in pixels]
        for title, protector in (
            ("A draw for each shot", Protector(patch, threads=1)),
            ("One draw for both", Redrawing(patch, frames_a_draw=2)),
        ):
            seen = seen_by(vendor, (protected(clip, protector) for clip in clips), (0, 1))
            print_figures(title, vendor.measure(seen[:, 1] - seen[:, 0]))


def full_hd_clip(args: argparse.Namespace) -> bytes:
    """A wall of portraits, filmed at 1920×1080."""
    wall = Image.new("RGB", (1920, 1080))
    for number, path in enumerate(portraits(args.labels)[:8]):
        wall.paste(Image.open(path).resize((480, 540)), (number % 4 * 480, number // 4 * 540))
    return film(hand_held(wall, FULL_HD_FRAMES, seed=0), args.codec)


def transcode(clip: bytes, codec: str) -> None:
    """PyAV alone, with the product's encoder and settings."""
    with av.open(io.BytesIO(clip)) as source, av.open(io.BytesIO(), "w", "mp4") as copy:
        video, encoder = source.streams.video[0], ENCODERS[codec]
        written = copy.add_stream(encoder.library, RATE, dict(encoder.options))
        written.width, written.height = video.width, video.height
        video.thread_type = written.thread_type = "AUTO"
        for frame in source.decode(video):
            frame.pict_type = av.video.frame.PictureType.NONE
            copy.mux(written.encode(frame))
        copy.mux(written.encode())


def speed(args: argparse.Namespace) -> None:
    clip = full_hd_clip(args)
    protectors = (Protector(Patch.load(name), threads=1) for name in args.patch)
    rivals = (partial(protected, clip, protector) for protector in protectors)
    times = median_seconds(partial(transcode, clip, args.codec), *rivals, rounds=args.rounds)
    print_header(f"1080p {ENCODERS[args.codec].title}", "Frames a second", "Ratio of speeds")
    for title, seconds in zip(["PyAV alone", *args.patch], times, strict=True):
        print_row(title, f"{FULL_HD_FRAMES / seconds:.1f}", f"{times[0] / seconds:.2f}×")


def write_looped(clip: bytes, loops: int, path: Path) -> None:
    with av.open(path, "w") as copy:
        for loop in range(loops):
            with av.open(io.BytesIO(clip)) as source:
                video = source.streams.video[0]
                track = copy.streams[0] if loop else copy.add_stream_from_template(video)
                for packet in filter(lambda packet: packet.size, source.demux(video)):
                    packet.pts += loop * video.duration
                    packet.dts += loop * video.duration
                    packet.stream = track
                    copy.mux(packet)


def memory(args: argparse.Namespace) -> None:
    """The peak of the whole command, for a clip and for one five times as long."""
    clip = full_hd_clip(args)
    print_header(f"1080p frames, {args.patch[0]}", "Peak memory")
    for loops in 2, 10:
        with TemporaryDirectory() as folder:
            write_looped(clip, loops, Path(folder, "clip.mp4"))
            arguments = ["protect", "clip.mp4", "-o", "out", "--patch", args.patch[0]]
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            command = subprocess.Popen(
                [sys.executable, "-c", MAIN, *arguments], cwd=folder, **quiet
            )
            _, status, usage = os.wait4(command.pid, 0)
        assert status == 0
        print_row(loops * FULL_HD_FRAMES, f"{usage.ru_maxrss / 1024:.0f} MiB")


def main() -> None:
    parts = {part.__name__: part for part in (speed, memory, vendors, cuts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="speed")
    parser.add_argument("--labels", type=Path, default=FAIRFACE / "test.csv")
    parser.add_argument("--patch", nargs="+", default=["adaptive", "carrier"])
    parser.add_argument("--codec", choices=SOURCE_ENCODERS, default="h264")
    parser.add_argument("--clips", type=int, help="how many people (default: all)")
    parser.add_argument("--frames", type=int, default=4, help="how many a vendor looks at")
    parser.add_argument("--rounds", type=int, default=3, help="of timing")
    args = parser.parse_args()
    skip_without_data()
    parts[args.part](args)


if __name__ == "__main__":
    main()
