"""Write and read small clips with PyAV alone."""

from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
from PIL import Image, ImageOps

from briarpatch.photos import example_path

PLACE = "+48.8577+002.2950/"
TICK = Fraction(1, 1000)
_QUICK = {
    "libx264": {"preset": "superfast", "crf": "16"},
    "libx265": {"preset": "ultrafast", "crf": "16", "x265-params": "log-level=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "10"},
}


def panning(count, size=(256, 192), step=2):
    """RGB frames of the example portrait, drifting sideways."""
    portrait = np.array(ImageOps.fit(Image.open(example_path()).convert("RGB"), size))
    return [np.roll(portrait, step * number, axis=1) for number in range(count)]


def write(path, pictures, codec="libx264", *, times=None, sound=None, turn=None, **settings):
    """`times` are the frames' starts and the last one's end, in ms. `settings` are the codec's.

    Sound runs from the first time. An edit list hides whatever comes before 0.
    """
    times = times or range(0, 40 * len(pictures) + 1, 40)
    height, width, _ = pictures[0].shape
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "use_metadata_tags+faststart"}
    with av.open(path, "w", container_options=options) as clip:
        clip.metadata.update(location=PLACE, model="Pocketcam 9")
        video = clip.add_stream(codec, 25, dict(_QUICK.get(codec, {})), time_base=TICK)
        video.metadata["handler_name"] = "Pocketcam 9"
        context = video.codec_context
        for name, value in ({"width": width, "height": height} | settings).items():
            setattr(context, name, value)
        if turn:
            video.set_display_rotation(*turn)
        packets = _tone(clip, sound, times[0] / 1000, times[-1] / 1000) if sound else []
        for picture, time in zip(pictures, times, strict=False):
            frame = av.VideoFrame.from_ndarray(
                picture, "rgba" if picture.shape[2] == 4 else "rgb24"
            ).reformat(
                format=context.pix_fmt,
                dst_colorspace={1: "ITU709", 9: "BT2020"}.get(context.colorspace, "ITU601"),
                dst_color_range=context.color_range or 1,
            )
            frame.pts, frame.time_base = time, TICK
            packets += video.encode(frame)
        ends = dict(pairwise(times))
        for packet in [*packets, *video.encode()]:
            if packet.stream.type == "video":
                packet.duration = ends[packet.pts] - packet.pts
                if len(pictures) < 3:  # x265 leaves it uninitialised
                    packet.dts = packet.pts
            clip.mux(packet)
    return path


def read(path):
    """The frames in RGB, as they are stored, whatever the rotation tag says."""
    with av.open(path) as clip:
        return [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]


def remux(path, target, change=lambda packets: packets):
    """`change` gets the list of packets."""
    with av.open(path) as clip, av.open(target, "w") as copy:
        tracks = [copy.add_stream_from_template(track, opaque=True) for track in clip.streams]
        for packet in change([packet for packet in clip.demux() if packet.size]):
            packet.stream = tracks[packet.stream.index]
            copy.mux(packet)
    return target


def _tone(clip, codec, start, end):
    """Louder before 0 than after."""
    track = clip.add_stream(codec, 48000, layout="mono")
    track.metadata.update(language="fra", handler_name="Pocketcam 9")
    samples = np.arange(int(48000 * start), int(48000 * end), dtype=np.float32)[None]
    wave = np.sin(samples / 20) / np.where(samples < 0, 1.25, 4).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(wave, "flt", "mono")
    frame.rate, frame.pts = 48000, int(48000 * start)
    return track.encode(frame) + track.encode()
