"""A sound track of the clip that is written: copied if it can be, and encoded again if not."""

from typing import Any

import av
from av.container import OutputContainer

from briarpatch.collections.video.reading import Clip, Packet, explained

LEAD_IN = 0.125
"""Seconds that an encoder may put before the sound, and that an edit list then hides."""
BITS_A_SAMPLE = 2
"""96 kbit/s for each channel at 48 kHz."""


class Sound:
    def __init__(self, clip: Clip, source: av.AudioStream, output: OutputContainer) -> None:
        self._name, self._source, codec = clip.name, source, source.codec
        fits = codec.name in output.supported_codecs
        self.note: str | None = None
        """Why it is not copied, in words that follow a count."""
        if fits and clip.hidden_seconds[source.index] <= LEAD_IN:
            self.track = output.add_stream_from_template(source)
            return
        if fits and codec.name.startswith(("pcm_", "flac", "alac")):
            encoder = av.Codec(codec.name, "w")
        else:
            encoder = av.Codec("libopus" if clip.format == "webm" else "aac", "w")
        self.note = (
            "written without the sound that was trimmed off, and with the rest encoded again"
            if fits
            else f"written with their sound converted from {codec.canonical_name} "
            f"to {encoder.canonical_name}"
        )
        rate = source.rate if source.rate in (encoder.audio_rates or [source.rate]) else 48000
        track: Any = output.add_stream(
            encoder.name,
            rate,
            layout=f"{source.channels}c",
            bit_rate=BITS_A_SAMPLE * rate * source.channels,
        )
        self.track = track
        if source.format.name in [format.name for format in encoder.audio_formats or ()]:
            self.track.format = source.format

    def packets(self, packet: "Packet | None") -> list[Packet]:
        """What to write for a packet that was read. None ends the track."""
        if self.note is None:
            return [] if packet is None else [packet]
        with explained(self._name, "its sound cannot be converted"):
            frames = [*self._source.decode(packet), *[None] * (packet is None)]
            return [written for frame in frames for written in self.track.encode(frame)]
