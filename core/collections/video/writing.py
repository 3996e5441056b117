"""Write a clip like the one that was read: its container, codec, timing, colours and sound."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from briarpatch.collections.video.frames import Frame
from briarpatch.collections.video.reading import Clip, Packet, explained
from briarpatch.collections.video.showing import Screen, planar_format
from briarpatch.collections.video.sound import Sound


class VideoEncoder(NamedTuple):
    title: str
    library: str
    options: dict[str, str]


# Constant quality, a little above each library's default, so that the disc's detail survives.
ENCODERS = {
    "h264": VideoEncoder("H.264", "libx264", {"crf": "18", "preset": "fast"}),
    "hevc": VideoEncoder(
        "HEVC", "libx265", {"crf": "18", "preset": "fast", "x265-params": "log-level=none"}
    ),
    "vp9": VideoEncoder("VP9", "libvpx-vp9", {"crf": "20", "cpu-used": "4", "row-mt": "1"}),
}
FEWEST_TO_REORDER = 3
"""Fewer frames are decoded as they are shown. x265 leaves their decoding times uninitialised."""
UNWRITABLE = "cannot be written"


class Writer:
    """Make one with `write_like`. It takes the frames that its `screen` shows."""

    def __init__(
        self, clip: Clip, source: InputContainer, output: OutputContainer, keep_metadata: bool
    ) -> None:
        self._clip, self._output, self._frames = clip, output, 0
        self._notes: set[str | None] = set()
        video = clip.video_of(source)
        self._video, self.screen = self._add_video(video)
        self._sounds = {
            each.index: Sound(clip, each, output)
            for each in source.streams.audio
            if each.codec_context
        }
        self._notes.update(sound.note for sound in self._sounds.values())
        tracks = {video.index: self._video} | {n: s.track for n, s in self._sounds.items()}
        for stream in source.streams:
            if track := tracks.get(stream.index):
                track.disposition = stream.disposition
                track.metadata.update(_kept_tags(stream.metadata, keep_metadata))
            else:
                self._notes.add(_why_left_out(stream.type, keep_metadata))
        if keep_metadata:
            output.metadata.update(source.metadata)
        output.start_encoding()
        self._clocks = {
            track.index: _Clock(track, source.streams[n]) for n, track in tracks.items()
        }

    @property
    def notes(self) -> list[str]:
        """What has changed besides the disc and the metadata, in words that follow a count."""
        return sorted(note for note in self._notes | self.screen.notes if note)

    def encode(self, frame: Frame) -> None:
        self._frames += 1
        self._clocks[self._video.index].stamp(frame.stored)
        self._write_video(frame.stored)

    def carry(self, packet: Packet) -> None:
        if sound := self._sounds.get(packet.stream.index):
            self._write_sound(sound, packet)

    def finish(self) -> None:
        self._write_video(None)
        for sound in self._sounds.values():
            self._write_sound(sound, None)

    def _write_video(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            if self._frames < FEWEST_TO_REORDER:
                packet.dts = packet.pts
            self._output.mux(packet)

    def _write_sound(self, sound: Sound, read: "Packet | None") -> None:
        with explained(self._clip.name, UNWRITABLE):
            for packet in sound.packets(read):
                self._clocks[sound.track.index].stamp(packet)
                packet.dts, packet.stream = packet.pts, sound.track
                self._output.mux(packet)

    def _add_video(self, source: av.VideoStream) -> tuple[av.VideoStream, Screen]:
        clip, codec = self._clip, source.codec.canonical_name
        encoder = ENCODERS.get(codec)
        if encoder is None:
            encoder = ENCODERS["vp9" if clip.format == "webm" else "h264"]
            self._notes.add(f"converted from {codec} to {encoder.title}")
        screen = Screen(clip, clip.size, _pixel_format(clip, encoder))
        if screen.pixel_format != clip.first.format.name:
            self._notes.add(
                f"converted from {clip.first.format.name} to {screen.pixel_format} pixels"
            )
        video = self._output.add_stream(
            encoder.library,
            _frame_rate(clip, source),
            dict(encoder.options),
            width=clip.size[0],
            height=clip.size[1],
            time_base=source.time_base,
            pix_fmt=screen.pixel_format,
            thread_type="AUTO",
        )
        assert isinstance(video, av.VideoStream)
        for tag, value in screen.colours.items():
            setattr(video.codec_context, tag, value)
        if shape := source.sample_aspect_ratio:
            video.codec_context.sample_aspect_ratio = 1 / shape if clip.turn[1] else shape
        if codec == "hevc" and clip.format in ("mp4", "mov"):
            video.codec_context.codec_tag = "hvc1"  # Apple's players take no other
        return video, screen


class _Clock:
    """Recorders repeat a time or leave it out. A track takes only times that rise."""

    def __init__(self, *tracks: Stream) -> None:
        self._tick = max(track.time_base for track in tracks if track.time_base)
        self._earliest: Fraction | None = None
        self._due = Fraction(0)

    def stamp(self, item: "av.VideoFrame | Packet") -> None:
        unit = item.time_base or self._tick
        pts = round(self._due / unit) if item.pts is None else item.pts
        item.pts = pts if self._earliest is None else max(pts, math.ceil(self._earliest / unit))
        self._earliest = item.pts * unit + self._tick
        self._due = (item.pts + (item.duration or 0)) * unit


class _FailsOnce:
    """FFmpeg goes on after a stream's error, and PyAV would print all but the last."""

    def __init__(self, target: BinaryIO) -> None:
        self.write, self.seek = self._once(target.write), self._once(target.seek)
        self.tell, self._failed = target.tell, False

    def _once(self, action: Callable[..., int]) -> Callable[..., int | None]:
        def guarded(*arguments: object) -> int | None:
            try:
                return None if self._failed else action(*arguments)
            except OSError:
                self._failed = True
                raise

        return guarded


@contextmanager
def write_like(
    clip: Clip, source: InputContainer, target: BinaryIO, keep_metadata: bool
) -> Iterator[Writer]:
    # Without "bitexact", Matroska gets random identifiers, and a seed would not repeat a file.
    options = {"fflags": "+bitexact", "avoid_negative_ts": "disabled"}
    if keep_metadata and clip.format in ("mp4", "mov"):
        options["movflags"] = "use_metadata_tags"
    output = av.open(_FailsOnce(target), "w", clip.format, container_options=options)
    with explained(clip.name, UNWRITABLE):
        try:
            writer = Writer(clip, source, output, keep_metadata)
            yield writer
            writer.finish()
            output.close()
        finally:
            with suppress(av.FFmpegError, OSError):  # which would bury the first error
                output.close()


def _frame_rate(clip: Clip, video: av.VideoStream) -> Fraction | None:
    """Encoders spend less on a brief frame. Where FFmpeg finds no rate, it gives the clock's."""
    rate = video.average_rate or video.guessed_rate
    if rate and rate < 1000:
        return rate
    return Fraction(math.ceil(clip.frames / clip.seconds)) if clip.seconds > 0 else None


def _pixel_format(clip: Clip, encoder: VideoEncoder) -> str:
    if encoder.library != "libvpx-vp9" and any(side % 2 for side in clip.size):
        return "yuv444p"
    own, taken = planar_format(clip.first), av.Codec(encoder.library, "w").video_formats or ()
    return own if own in [format.name for format in taken] else "yuv420p"


def _kept_tags(tags: dict[str, str], keep_metadata: bool) -> dict[str, str]:
    return {
        key: value
        for key, value in tags.items()
        if key == "language" or (keep_metadata and key.lower() != "alpha_mode")
    }


def _why_left_out(kind: str, keep_metadata: bool) -> str | None:
    """Further pictures would go out without a disc, and subtitles may hold a drone's position."""
    return {
        "video": "written without their cover picture or further video tracks",
        "audio": "written without a sound track of an unknown kind",
        "subtitle": "written without their subtitles",
    }.get(kind, "written without their data tracks" if keep_metadata else None)
