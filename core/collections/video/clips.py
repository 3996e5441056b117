"""Protect or check one clip, from a seekable stream."""

import hashlib
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, BinaryIO

from briarpatch.disc.geometry import Box, Placement
from briarpatch.errors import PhotoError, missing_extra
from briarpatch.progress import Progress, report
from briarpatch.protecting.faces import COVERS_A_BOX, find_faces
from briarpatch.protecting.kit import Kit
from briarpatch.protecting.sighting import Count

if TYPE_CHECKING:
    from av import VideoFrame

    from briarpatch.collections.video.reading import Clip

LOOKS_A_SECOND, MOST_LOOKS = 4, 240
"""How often faces are looked for."""
TELLING_BYTES = 2**20


@dataclass(frozen=True)
class ProtectedClip:
    placements: tuple[Placement, ...]
    frames: int
    covered: float
    """The largest share of a face or a box to avoid that lies under the disc, from 0 to 1."""
    notes: tuple[str, ...]
    """What changed besides the disc, in words that follow a count."""


def require_pyav() -> None:
    if find_spec("av") is None:
        raise PhotoError(missing_extra("a video", "PyAV", "video"))


def protect_clip(
    source: BinaryIO,
    target: BinaryIO,
    name: str,
    kit: Kit,
    *,
    seed: int | None = None,
    keep_clear: Sequence[Box] = (),
    avoid: Sequence[Box] = (),
    avoid_faces: bool = True,
    second_disc: bool = False,
    keep_metadata: bool = False,
) -> ProtectedClip:
    """Write `source` to `target` with discs on each frame. After an error, discard `target`."""
    require_pyav()
    from briarpatch.collections.video.reading import Clip
    from briarpatch.collections.video.steadying import SteadyDiscs
    from briarpatch.collections.video.writing import write_like

    clip = Clip(source, name)
    seed = None if seed is None else _seed_of_its_own(source, seed)
    avoid = [*avoid, *(_faces_in(clip) if avoid_faces else ())]
    with clip.open() as opened, write_like(clip, opened, target, keep_metadata) as writer:
        frames = writer.screen.frames(_tracked(clip.decode(opened, writer.carry), name, clip))
        frame = next(frames)
        glance = frame.glance(kit.patches[0].card.preprocessing)
        discs = kit.protect(
            frame, seed=seed, keep_clear=keep_clear, avoid=avoid, second_disc=second_disc
        )
        steady = SteadyDiscs(kit, seed, discs, glance, frame.time)
        writer.encode(frame)
        count = 1
        for frame in frames:
            steady.paint(frame)
            writer.encode(frame)
            count += 1
    covered = max(disc.covered for disc in discs)
    notes = writer.notes + [COVERS_A_BOX] * (covered > 0)
    return ProtectedClip(tuple(disc.placement for disc in discs), count, covered, tuple(notes))


def check_clip(source: BinaryIO, name: str, kit: Kit, *, any_of: bool = False) -> Count:
    """Look for the discs on every frame. With `any_of`, those that show first are followed."""
    require_pyav()
    from briarpatch.collections.video.reading import Clip
    from briarpatch.collections.video.showing import Screen

    clip, count = Clip(source, name), Count()
    with clip.open() as opened:
        for frame in Screen(clip).frames(_tracked(clip.decode(opened), name, clip)):
            count.add(sightings := kit.find(frame, any_of=any_of))
            if any_of and sightings[0].placement:
                kit, any_of = kit.only(each.patch for each in sightings), False
    return count


def _seed_of_its_own(source: BinaryIO, seed: int) -> int:
    """Draws depend on a seed and a frame, and many clips open on the same black frame or logo."""
    size = source.seek(0, os.SEEK_END)
    source.seek(max(size - TELLING_BYTES, 0) // 2)
    return int.from_bytes(hashlib.sha256(b"%d " % seed + source.read(TELLING_BYTES)).digest())


def _faces_in(clip: "Clip") -> Iterator[Box]:
    """From all through the clip, since the disc keeps one place."""
    from briarpatch.collections.video.showing import Screen

    def now_and_then(frames: Iterator["VideoFrame"]) -> Iterator["VideoFrame"]:
        pause, due = max(1 / LOOKS_A_SECOND, clip.seconds / MOST_LOOKS), -math.inf
        for frame in frames:
            if (frame.time or 0) >= due:
                due = (frame.time or 0) + pause
                yield frame

    with clip.open() as opened:
        decoded = _tracked(clip.decode(opened), f"Finding faces in {clip.name}", clip)
        for frame in Screen(clip, clip.size).frames(now_and_then(decoded)):
            yield from find_faces(frame)


def _tracked(frames: Iterator["VideoFrame"], stage: str, clip: "Clip") -> Iterator["VideoFrame"]:
    """As `progress.track`, for a total that may turn out a little too high or too low."""
    done = 0
    for frame in frames:
        report(Progress(stage, done, max(clip.frames, done + 1), "frames"))
        yield frame
        done += 1
    report(Progress(stage, done, done, "frames"))
