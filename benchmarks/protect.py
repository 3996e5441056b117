"""Times `briarpatch protect` beside its peers: python benchmarks/protect.py [--only PART...].

Every run is a fresh process on two cores (Linux only). The photos come from BRIARPATCH_DATA.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from processes import BRIARPATCH, CORES, Run, keep_to_two_cores, link_album, measure
from shared import FAIRFACE, SHARED, skip_without_data
from timing import print_header, print_row

PEERS = [sys.executable, str(Path(__file__).with_name("protect_peers.py"))]
PHONE_PHOTO = SHARED / "data/formats/phones/iphone_13_pro_max.HEIC"
# It runs in a process of its own, to keep this one small.
SAVE_AS_JPEG = """
import sys, PIL.Image, pi_heif
pi_heif.register_heif_opener()
folder, side, *paths = sys.argv[1:]
for number, image in enumerate(map(PIL.Image.open, paths)):
    size = (int(side),) * 2 if int(side) else image.size
    image.resize(size).save(f"{folder}/{number}.jpg", quality=92)
"""


class Tool(NamedTuple):
    title: str
    patches: tuple[str, ...] = ()
    """Empty for a peer."""
    options: tuple[str, ...] = ()
    share: float = 1
    """Of the photos, since a slow peer's rate shows on fewer."""


def ours(*patches: str, faces: bool = False) -> Tool:
    title = " + ".join(f"`{name}`" for name in patches) + ", avoiding faces" * faces
    return Tool(title, patches, () if faces else ("--no-avoid-faces",))


def script(name: str, encoder: str, share: float) -> Tool:
    return Tool(f"The {name} script", (), (encoder,), share)


CARRIER, FACES = ours("carrier"), ours("carrier", faces=True)
RACES = {
    "256 px": [
        (CARRIER, script("DINOv2", "hf:facebook/dinov2-small", 0.25)),
        (ours("adaptive"), script("ResNet", "timm:resnet18.a1_in1k", 0.5)),
        (FACES, CARRIER),
    ],
    "448 px": [  # the least that siglip and clip take
        (ours("siglip"), script("SigLIP", "hf:google/siglip-base-patch16-224", 0.16)),
        (ours("carrier", "siglip", "clip"), CARRIER),
    ],
    "12 megapixels": [(CARRIER, Tool("Only decoding and encoding")), (FACES, CARRIER)],
}


def run(tool: Tool, photos: list[Path], count: int, scratch: Path) -> Run:
    count = round(tool.share * count)
    album, out = link_album(scratch, photos, count), scratch / "out"
    patches = [f"--patch={name}" for name in tool.patches]
    command = [BRIARPATCH, "protect", album, "-o", out, "--json", *patches]
    timed = measure([*(command if patches else [*PEERS, album, out]), *tool.options])
    assert len(timed.line_times) == count
    shutil.rmtree(out)
    return timed


def race(size: str, photos: list[Path], count: int, rounds: int, scratch: Path) -> None:
    """The tools take turns, so that a change in load falls on all alike."""
    runs: dict[Tool, list[Run]] = {tool: [] for pair in RACES[size] for tool in pair}
    for tool in [*runs] * rounds:
        runs[tool].append(run(tool, photos, count, scratch))
    for tool, peer in RACES[size]:
        rate = statistics.median(each.rate for each in runs[tool])
        ratios = [one.rate / other.rate for one, other in zip(runs[tool], runs[peer], strict=True)]
        ratio = f"{statistics.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
        peak = max(each.peak_megabytes for each in runs[tool])
        cells = f"{rate:.1f}", peer.title, ratio, f"{peak:.0f} MB"
        print_row(tool.title, size, *cells, f"{CORES * 1e6 / rate / 3600:.1f}")


def as_jpegs(paths: list[Path], side: int, scratch: Path) -> list[Path]:
    folder = tempfile.mkdtemp(dir=scratch)
    subprocess.run([sys.executable, "-c", SAVE_AS_JPEG, folder, str(side), *paths], check=True)
    return sorted(Path(folder).iterdir())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=400, help="a tenth as many are large")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=[*RACES, "memory"], default=[*RACES, "memory"])
    args = parser.parse_args()
    skip_without_data()
    portraits = sorted((FAIRFACE / "images").rglob("*.jpg"))[: args.photos]
    keep_to_two_cores()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        albums = {
            "256 px": (portraits, args.photos),
            "448 px": (as_jpegs(portraits, 448, scratch), args.photos),
            "12 megapixels": (as_jpegs([PHONE_PHOTO], 0, scratch), args.photos // 10),
        }
        titles = "Patch", "JPEGs", "A second", "Peer", "Ratio", "Peak memory"
        print_header(*titles, "Core-hours a million")
        for size in RACES:
            if size in args.only:
                race(size, *albums[size], args.rounds, scratch)
        if "memory" in args.only:
            print_header("Photos of 256 px", "Peak memory")
            for count in args.photos, 10 * args.photos:
                peak = run(CARRIER, portraits, count, scratch).peak_megabytes
                print_row(f"{count:,}", f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
