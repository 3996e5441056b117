"""A clip comes out as it went in, but for the disc and the metadata."""

from fractions import Fraction

import av
import clips
import numpy as np
import pytest
from PIL import Image

from briarpatch.disc.geometry import Box
from briarpatch.photos import Photo
from briarpatch.protecting.one_photo import shared_kit
from briarpatch.protecting.protector import Protector, Settled

UNEVEN_TIMES = [0, 33, 67, 200, 216, 500, 1300]
KINDS = [
    ("mp4", "libx264", "aac"),
    ("mp4", "libx265", "aac"),
    ("mp4", "libvpx-vp9", "libopus"),
    ("mov", "libx264", "pcm_s16le"),
    ("mov", "libx265", "aac"),
    ("mkv", "libx264", "flac"),
    ("mkv", "libx265", "aac"),
    ("mkv", "libvpx-vp9", "libopus"),
    ("webm", "libvpx-vp9", "libopus"),
]
COLOUR_TAGS = "color_range", "colorspace", "color_primaries", "color_trc"


@pytest.fixture
def assert_painted_as_a_photo(monkeypatch):
    """With a smooth disc, which a codec keeps, and which looks different in every orientation."""
    down, across = np.mgrid[0.2:0.8:32j, 0.2:0.8:32j].astype(np.float32)
    fed = []

    def generate(self, scores, noise):
        fed.append(scores)
        return np.stack([across, down, down * across])

    def compare(original, written, placement):
        photo = Photo.from_image(Image.fromarray(original))
        shared_kit(["adaptive"]).protectors[0].protect(photo, settled=Settled(placement))
        error = written - np.asarray(photo.to_image(), np.float32)
        assert np.abs(error)[distance_from_rim(original, placement) < -3].mean() < 3
        np.testing.assert_allclose(*fed, atol=0.5)

    monkeypatch.setattr(Protector, "generate", generate)
    return compare


def facts(path):
    with av.open(path) as clip:
        sound = [(bytes(p), p.pts * p.time_base) for p in clip.demux(audio=0) if p.size]
        language = clip.streams.audio[0].metadata["language"]
    with av.open(path) as clip:
        video, frames = clip.streams.video[0], list(clip.decode(video=0))
        return {
            "kind": (clip.format.name, clip.metadata.get("major_brand"), video.codec.name),
            "seconds": clip.duration / av.time_base,
            "times": [frame.pts * frame.time_base for frame in frames],
            "pixels": (video.width, video.height, video.pix_fmt, video.sample_aspect_ratio),
            "colours": [getattr(frames[0], tag) for tag in COLOUR_TAGS],
            "sound": (sound, language),
        }


def distance_from_rim(picture, disc):
    rows, columns = np.indices(picture.shape[:2]) + 0.5
    return np.hypot(columns - disc.x, rows - disc.y) - disc.radius


@pytest.mark.parametrize(("suffix", "codec", "sound"), KINDS)
def test_timing_colours_and_sound_are_kept(suffix, codec, sound, tmp_path, protect_one, check_one):
    tags = dict.fromkeys(COLOUR_TAGS, 1)
    path = tmp_path / f"clip.{suffix}"
    clips.write(path, clips.panning(6), codec, times=UNEVEN_TIMES, sound=sound, **tags)
    copy, result = protect_one(path)

    before, after = facts(path), facts(copy)
    assert after == before | {"seconds": pytest.approx(before["seconds"], abs=0.03)}
    assert np.diff(after["times"]).tolist() == [Fraction(n, 1000) for n in (33, 34, 133, 16, 284)]
    assert (result.frames, result.notes) == (6, ())
    assert (check_one(path).states["holds"], check_one(copy).states["holds"]) == (0, 6)
    for old, new in zip(clips.read(path), clips.read(copy), strict=True):
        outside = distance_from_rim(old, result.placements[0]) > 4
        assert np.abs(old - new.astype(int))[outside].mean() < 3


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv"])
def test_place_and_device_go_unless_they_are_asked_for(suffix, tmp_path, protect_one):
    path = clips.write(tmp_path / f"clip.{suffix}", clips.panning(2), sound="aac")
    for keep in False, True:
        content = protect_one(path, keep_metadata=keep)[0].read_bytes()
        assert (clips.PLACE.encode() in content, b"Pocketcam" in content) == (keep, keep)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_turned_clip_is_stored_upright(
    degrees, mirrored, tmp_path, protect_one, assert_painted_as_a_photo
):
    (upright,) = clips.panning(1)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90).copy()
    pixels = "yuv422p" if mirrored else "yuv420p"
    path = clips.write(tmp_path / "clip.mp4", [stored], turn=(degrees, mirrored), pix_fmt=pixels)
    copy, result = protect_one(path, keep_clear=[Box(0, 0, 256, 96)])
    with av.open(copy) as clip:
        assert "DISPLAYMATRIX" not in next(clip.decode(video=0)).side_data
    (written,) = clips.read(copy)
    shown = np.rot90(clips.read(path)[0], degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(written - shown.astype(int))[:96].mean() < 5
    assert_painted_as_a_photo(shown, written, result.placements[0])


@pytest.mark.parametrize(
    "settings",
    [
        {"colorspace": 1, "color_range": 1},
        {"colorspace": 6, "color_range": 2, "pix_fmt": "yuv422p"},
        {"colorspace": 1, "color_range": 1, "pix_fmt": "yuv420p10le"},
        {"pix_fmt": "yuv444p", "sample_aspect_ratio": Fraction(4, 3)},
    ],
    ids=["BT.709", "full range", "10 bits", "wide pixels"],
)
def test_the_disc_has_its_true_colours(settings, tmp_path, protect_one, assert_painted_as_a_photo):
    path = clips.write(tmp_path / "clip.mkv", clips.panning(1), sound="aac", **settings)
    copy, result = protect_one(path)
    for fact in "pixels", "colours":
        assert facts(copy)[fact] == facts(path)[fact]
    assert_painted_as_a_photo(clips.read(path)[0], clips.read(copy)[0], result.placements[0])


@pytest.mark.parametrize(("codec", "pixels"), [("libx264rgb", "rgb24"), ("png", "gray")])
def test_pixels_that_are_not_yuv_keep_their_colours(
    codec, pixels, tmp_path, protect_one, assert_painted_as_a_photo
):
    path = clips.write(tmp_path / "clip.mov", clips.panning(1), codec, pix_fmt=pixels)
    copy, result = protect_one(path)
    (old,), (new,) = clips.read(path), clips.read(copy)
    assert (
        np.abs(old - new.astype(int))[distance_from_rim(old, result.placements[0]) > 4].mean() < 4
    )
    assert_painted_as_a_photo(old, new, result.placements[0])


def test_another_codec_is_converted_and_says_so(tmp_path, protect_one):
    copy, result = protect_one(clips.write(tmp_path / "clip.mov", clips.panning(2), "mpeg4"))
    assert result.notes == ("converted from mpeg4 to H.264",)
    assert len(clips.read(copy)) == 2


@pytest.mark.parametrize("codec", ["libvpx-vp9", "mpeg4"])
def test_an_odd_size_is_kept(codec, tmp_path, protect_one, check_one):
    copy, _ = protect_one(clips.write(tmp_path / "a.mkv", clips.panning(2, (191, 193)), codec))
    assert clips.read(copy)[0].shape == (193, 191, 3)
    assert check_one(copy).states["holds"] == 2


def test_a_seed_repeats_the_file(tmp_path, protect_one):
    path = clips.write(tmp_path / "clip.mkv", clips.panning(3), sound="aac")
    first, again, other = (protect_one(path, seed=seed)[0].read_bytes() for seed in (1, 1, 2))
    assert first == again != other
