"""Open a clip, refuse what cannot be protected, and hand over its frames and its sound."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from briarpatch.collections.video import containers
from briarpatch.collections.video.cropping import Edges, shown_part
from briarpatch.errors import PhotoError
from briarpatch.photos.formats import HEAD_LENGTH
from briarpatch.photos.reading import check_size

Packet: TypeAlias = "av.Packet[Any]"

MOST_PIXELS, LONGEST_SIDE = 8192 * 4352, 16384
"""Of a frame: the most that H.264 and HEVC define a level for, and that x264 takes."""
SLACK_SECONDS = 0.25
"""How much earlier than its header says a whole clip may end."""
DAMAGED = "is damaged or cut short"

# FFmpeg's own decoders for these skip the transparency that Matroska stores beside each frame.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


class Clip:
    """What a quick pass over a file's packets and key frames tells. `source` must stay open."""

    def __init__(self, source: BinaryIO, name: str) -> None:
        source.seek(0)
        format = containers.identify(source.read(HEAD_LENGTH))
        if format is None:
            raise PhotoError(f"{name}: is not an MP4, MOV, MKV or WebM video")
        self._source, self.format, self.name = source, format, name
        self.frames = 0
        self.hidden_seconds: dict[int, float] = defaultdict(float)
        """For each track, how much it stores that an edit list tells players to skip."""
        with self.open() as container, explained(name, DAMAGED):
            video = self.video_of(container)
            track = container.streams.video.index(video)
            self.seconds = (container.duration or 0) / av.time_base
            if video.width:
                self._check_size(video.width, video.height)
            self.first, largest = self._survey(container, video)
        self._stored = self.first.width, self.first.height
        try:
            self._crop = shown_part(source, format, track, self._stored)
        except ValueError as error:
            raise PhotoError(f"{name}: is damaged: {error}") from error
        self.turn = self._find_turn()
        """The top left 2×2 of the display matrix, by rows."""
        self.size = self.shown_size(*largest)
        """Of its largest frames, cropped and upright."""
        check_size(self.size, name)

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
        """For one pass from start to end."""
        self._source.seek(0)
        with explained(self.name, DAMAGED):
            # With the format named, FFmpeg cannot take a file for a playlist and open others.
            container = av.open(self._source, "r", self.format, metadata_errors="replace")
        with container:
            yield container

    def video_of(self, container: InputContainer) -> av.VideoStream:
        for stream in container.streams.video:
            if stream.codec_context and not stream.disposition & Disposition.attached_pic:
                return stream
        raise PhotoError(f"{self.name}: has no video that can be decoded")

    def decode(
        self, container: InputContainer, carry: Callable[[Packet], object] = lambda _: None
    ) -> Iterator[av.VideoFrame]:
        """The frames as they are stored. The other tracks' packets go to `carry` as they come."""
        video = self.video_of(container)
        decoder = self._decoder(video)
        decoder.thread_type = "AUTO"
        with explained(self.name, DAMAGED):
            for packet in container.demux():
                if packet.stream.index == video.index:
                    for frame in decoder.decode(packet):
                        self._check_size(frame.width, frame.height)
                        frame.time_base = self.first.time_base
                        yield frame
                elif packet.size:
                    carry(packet)

    def crop(self, width: int, height: int) -> Edges:
        """What players show of a stored frame of this size."""
        scale = np.tile(np.divide((width, height), self._stored), 2)
        left, top, right, bottom = np.rint(self._crop * scale).astype(int).tolist()
        return left, top, right, bottom

    def shown_size(self, width: int, height: int) -> tuple[int, int]:
        left, top, right, bottom = self.crop(width, height)
        return (bottom - top, right - left) if self.turn[1] else (right - left, bottom - top)

    def _survey(
        self, container: InputContainer, video: av.VideoStream
    ) -> tuple[av.VideoFrame, tuple[int, int]]:
        """The first frame, and the size of the largest key frame."""
        first, sizes, reached = None, [], 0.0
        for packet in container.demux():
            if packet.is_corrupt:
                raise PhotoError(f"{self.name}: {DAMAGED}")
            seconds = float((packet.duration or 0) * (packet.time_base or 0))
            reached = max(reached, float((packet.pts or 0) * (packet.time_base or 0)) + seconds)
            self.hidden_seconds[packet.stream.index] += seconds * packet.is_discard
            if packet.stream.index != video.index:
                continue
            self.frames += packet.size > 0 and not packet.is_discard
            if first is None or packet.is_keyframe or not packet.size:
                for frame in video.decode(packet):
                    self._check_size(frame.width, frame.height)
                    first = first or frame
                    sizes.append((frame.width, frame.height))
        # FFmpeg takes the end of a truncated file for the end of the clip.
        if reached < self.seconds - SLACK_SECONDS:
            raise PhotoError(
                f"{self.name}: is cut short: it ends after {reached:.1f} of {self.seconds:.1f} s"
            )
        if first is None:
            raise PhotoError(f"{self.name}: has no frames")
        return first, max(sizes, key=lambda size: size[0] * size[1])

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
            raise PhotoError(
                f"{self.name}: is too large at {width}×{height}: the limit for a clip is "
                f"{MOST_PIXELS / 10**6:.1f} megapixels a frame, and {LONGEST_SIDE:,} pixels a side"
            )

    def _decoder(self, video: av.VideoStream) -> av.VideoCodecContext:
        if {key.lower(): value for key, value in video.metadata.items()}.get("alpha_mode") != "1":
            return video.codec_context
        library = _ALPHA_DECODERS.get(video.codec.canonical_name)
        if library is None:
            raise PhotoError(f"{self.name}: has transparency of a kind that cannot be read")
        decoder = av.CodecContext.create(library, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        return decoder

    def _find_turn(self) -> tuple[int, int, int, int]:
        matrix = self.first.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return 1, 0, 0, 1
        a, b, _, c, d, *_ = np.sign(np.frombuffer(bytes(matrix), np.int32)).tolist()
        if (abs(a), abs(b), abs(c), abs(d)) not in ((1, 0, 0, 1), (0, 1, 1, 0)):
            raise PhotoError(f"{self.name}: is shown turned by other than a right angle")
        return a, b, c, d


@contextmanager
def explained(name: str, failure: str) -> Iterator[None]:
    """Inside, whatever FFmpeg cannot do becomes a `PhotoError`."""
    try:
        yield
    except av.FFmpegError as error:
        raise PhotoError(f"{name}: {failure}: {error.strerror}") from error
