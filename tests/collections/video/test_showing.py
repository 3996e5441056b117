"""The output holds what a player shows and plays, and nothing that it hides."""

import struct

import av
import clips
import numpy as np
import pytest

from briarpatch import PhotoError
from briarpatch.collections.video import hdr
from briarpatch.disc.geometry import Box

TOP = [Box(0, 0, 4000, 80)]
CAPTION = b"\xb5\x001GA94\x03\x43\xff" + b"\xfcAL\xfcIC\xfcE!" + b"\xff"


def difference(picture, other):
    """Of the top, which `TOP` keeps clear."""
    return np.abs(picture[:80, :, :3].astype(int) - other[:80, :, :3]).mean()


def with_aperture(path, *fractions):
    """Add a `clap` box to a MOV whose index comes last."""
    content = bytearray(clips.remux(path, path.with_stem("remuxed")).read_bytes())
    box, at = struct.pack(">I4s8i", 40, b"clap", *fractions), content.rindex(b"moov")
    for kind in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
        at = content.index(kind, at)
        content[at - 4 : at] = (int.from_bytes(content[at - 4 : at]) + len(box)).to_bytes(4)
    content[at + 82 : at + 82] = box
    path.write_bytes(content)
    return path


def sound_of(path, **options):
    with av.open(path, options=options) as clip:
        to_floats = av.AudioResampler("flt")
        frames = (each for frame in clip.decode(audio=0) for each in to_floats.resample(frame))
        return np.hstack([frame.to_ndarray()[0] for frame in frames])


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("clip.webm", "libvpx-vp9", "yuva420p"),
        ("clip.mov", "qtrle", "argb"),
        ("clip.mov", "prores_ks", "yuva444p10le"),
    ],
)
def test_what_lies_under_transparent_pixels_is_gone(name, codec, pixels, tmp_path, protect_one):
    (picture,) = clips.panning(1)
    alpha = np.broadcast_to(np.repeat([0, 128, 255, 255], 64)[:, None], (192, 256, 1))
    rgba = np.dstack([picture, alpha]).astype(np.uint8)
    path = clips.write(tmp_path / name, [rgba] * 2, codec, pix_fmt=pixels)
    copy, result = protect_one(path, keep_clear=TOP, keep_metadata=True)
    assert "flattened on black" in result.notes
    for frame in clips.read(copy):
        assert frame[:80, :56].max() < 8
        assert difference(frame, picture * (alpha / 255)) < 4
    assert b"alpha_mode" not in copy.read_bytes().lower()


@pytest.mark.parametrize("suffix", [".mov", ".mkv"])
def test_what_was_cropped_away_stays_away(suffix, tmp_path, protect_one):
    (picture,) = clips.panning(1, (320, 240))
    path = with_aperture(clips.write(tmp_path / "a.mov", [picture]), 200, 1, 180, 1, 20, 1, -10, 1)
    if suffix != path.suffix:
        path = clips.remux(path, path.with_suffix(suffix))
    (frame,) = clips.read(protect_one(path, keep_clear=TOP)[0])
    assert frame.shape == (180, 200, 3)
    assert difference(frame, clips.read(path)[0][20:200, 80:280]) < 4


@pytest.mark.parametrize("fractions", [(200, 0) * 4, (400, 1, 100, 1, 0, 1, 0, 1), (0, 1) * 4])
def test_a_crop_that_makes_no_sense_is_refused(fractions, tmp_path, protect_one):
    path = with_aperture(clips.write(tmp_path / "a.mov", clips.panning(1)), *fractions)
    with pytest.raises(PhotoError, match=r"a\.mov: is damaged"):
        protect_one(path)


def test_captions_inside_the_video_are_left_out(tmp_path, protect_one):
    def captioned(packets):
        message = b"\x06\x04" + bytes([len(CAPTION)]) + CAPTION + b"\x80"
        for old in packets:
            new = av.Packet(len(message).to_bytes(4) + message + bytes(old))
            for name in "stream", "time_base", "pts", "dts", "duration", "is_keyframe":
                setattr(new, name, getattr(old, name))
            yield new

    def has_captions(path):
        with av.open(path) as clip:
            return any("A53_CC" in frame.side_data for frame in clip.decode(video=0))

    plain = clips.write(tmp_path / "plain.mp4", clips.panning(3))
    path = clips.remux(plain, tmp_path / "clip.mp4", captioned)
    assert has_captions(path)
    assert not has_captions(protect_one(path, keep_metadata=True)[0])


@pytest.mark.parametrize(("suffix", "sound"), [("mp4", "aac"), ("mov", "pcm_s16le")])
def test_what_an_edit_list_trims_is_left_out(suffix, sound, tmp_path, protect_one):
    path = tmp_path / f"clip.{suffix}"
    clips.write(path, clips.panning(4), times=range(-500, 501, 250), sound=sound)
    copy, result = protect_one(path)
    hidden_too = {"ignore_editlist": "1"}
    assert sound_of(path, **hidden_too).max() > 0.7
    assert sound_of(copy, **hidden_too).max() < 0.5
    assert len(sound_of(copy)) == pytest.approx(24000, abs=1024)
    assert result.frames == 2
    assert "trimmed" in result.notes[0]


def test_sound_that_the_container_cannot_take_is_converted(tmp_path, protect_one):
    quicktime = clips.write(tmp_path / "clip.mov", clips.panning(5), sound="pcm_mulaw")
    (path := tmp_path / "clip.mp4").write_bytes(quicktime.read_bytes().replace(b"qt  ", b"isom"))
    copy, result = protect_one(path)
    assert result.notes == ("written with their sound converted from pcm_mulaw to aac",)
    old, new = sound_of(path), sound_of(copy)
    assert np.abs(new[: len(old)] - old).mean() < 0.01


@pytest.mark.parametrize("kind", ["video", "audio"])
def test_a_repeated_time_loses_nothing(kind, tmp_path, protect_one):
    def repeating(packets):
        *_, earlier, later, _ = (packet for packet in packets if packet.stream.type == kind)
        later.pts, later.dts = earlier.pts, earlier.dts
        return packets

    plain = clips.write(tmp_path / "plain.mkv", clips.panning(5), sound="aac", max_b_frames=0)
    copy, _ = protect_one(clips.remux(plain, tmp_path / "clip.mkv", repeating))
    with av.open(copy) as clip:
        times = [packet.pts for packet in clip.demux(**{kind: 0}) if packet.size]
    assert len(set(times)) == len(times)
    assert (len(clips.read(copy)), len(sound_of(copy))) == (5, len(sound_of(plain)))


def test_a_size_that_changes_keeps_its_detail_and_its_shape(tmp_path, protect_one, check_one):
    (wide,), (tall,) = clips.panning(1, (128, 96)), clips.panning(1, (256, 320))
    first = clips.write(tmp_path / "first.webm", [wide], "libvpx")
    later = clips.write(tmp_path / "later.webm", [tall], "libvpx", times=[40, 80])
    with av.open(later) as rest:
        path = clips.remux(first, tmp_path / "clip.webm", lambda ps: [*ps, next(rest.demux())])
    copy, _ = protect_one(path, keep_clear=TOP)
    enlarged, kept = clips.read(copy)
    assert difference(kept, clips.read(later)[0]) < 4
    assert enlarged[:56].max() < 8
    assert np.abs(enlarged[64:80:2, ::2].astype(int) - wide[:8]).mean() < 10
    assert check_one(copy).states["holds"] == 2


def test_interlaced_frames_lose_their_combs(tmp_path, protect_one):
    fields = clips.panning(6, step=6)
    woven = [
        np.where(np.arange(192)[:, None, None] % 2, b, a)
        for a, b in zip(fields[::2], fields[1::2], strict=True)
    ]
    interlaced = av.codec.context.Flags.interlaced_dct
    path = clips.write(
        tmp_path / "clip.mp4", woven, flags=interlaced | av.codec.context.Flags.global_header
    )
    copy, result = protect_one(path, keep_clear=TOP)
    assert (result.frames, result.notes) == (3, ("deinterlaced",))
    with av.open(copy) as clip:
        assert [(f.interlaced_frame, f.time) for f in clip.decode(video=0)] == [
            (False, t) for t in (0, 0.04, 0.08)
        ]
    old, new = (difference(f[1:], f[:-1]) for f in (clips.read(p)[1] for p in (path, copy)))
    assert new < old / 2


# By ITU-R BT.2408: black, an 18% grey card and white paper, at 0, 26 and 203 nits.
@pytest.mark.parametrize(("transfer", "signals"), [(16, [0, 0.38, 0.58]), (18, [0, 0.38, 0.75])])
def test_hdr_becomes_standard_range(transfer, signals, tmp_path, protect_one):
    greys = np.repeat(np.rint(255 * np.array([*signals, 1])), 64).astype(np.uint8)
    picture = np.broadcast_to(greys[:, None], (192, 256, 3)).copy()
    tags = {"color_trc": transfer, "color_primaries": 9, "colorspace": 9}
    path = clips.write(tmp_path / "a.mov", [picture], "libx265", pix_fmt="yuv420p10le", **tags)
    copy, result = protect_one(path, keep_clear=TOP)
    assert f"converted from HDR ({hdr.CURVES[transfer]}) to standard range" in result.notes
    with av.open(copy) as clip:
        (frame,) = clip.decode(video=0)
    assert [getattr(frame, tag) for tag in tags] == [1, 1, 1]
    assert frame.to_ndarray(format="rgb24")[40, 32::64, 1] == pytest.approx(
        [0, 100, 228, 255], abs=4
    )


def test_hdr_colours_leave_their_wide_gamut():
    red_light = np.array([0.6274, 0.0691, 0.0164]) * 0.2 * hdr.WHITE / hdr.PEAK  # by BT.2087
    hlg = np.sqrt(3 * red_light ** (1 / 1.2))
    pixel = hdr.to_standard_range(np.uint16([[hlg * 65535]]), 18, 9)[0, 0]
    assert pixel == pytest.approx([124, 0, 0], abs=2)
