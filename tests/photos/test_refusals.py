import struct

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from briarpatch.errors import PhotoError
from briarpatch.photos import Photo, formats


def claiming_size(jpeg, width, height):
    start = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:start] + struct.pack(">HH", height, width) + jpeg[start + 4 :]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_several_frames_are_refused_by_name(format, portrait, saved):
    content = saved(portrait, format, save_all=True, append_images=[portrait.rotate(180)])
    cause = "has 2 pages" if format == "TIFF" else "is an animation"
    with pytest.raises(PhotoError, match=f"^moving: {cause}"):
        Photo.decode(content, "moving")


def test_the_preview_in_a_raw_file_is_not_taken_for_the_photo(portrait, saved):
    with pytest.raises(PhotoError, match="camera raw"):
        Photo.decode(saved(portrait, "TIFF", tiffinfo={Base.NewSubfileType: 1}), "a.nef")


@pytest.mark.parametrize("format", formats.WRITABLE)
def test_a_truncated_photo_is_refused(format, portrait, saved):
    content = saved(portrait, format)
    with pytest.raises(PhotoError, match=f"^cut: is a damaged or truncated {format} file"):
        Photo.decode(content[: len(content) * 3 // 4], "cut")


def test_a_tiny_photo_is_refused(portrait, saved):
    with pytest.raises(PhotoError, match="too small at 31×150"):
        Photo.decode(saved(portrait.resize((31, 150)), "PNG"), "icon")


def test_the_pixel_limit_is_checked_on_the_header(portrait, saved):
    with pytest.raises(PhotoError, match="too large at 20000×20000: the limit is 250 megapixels"):
        Photo.decode(claiming_size(saved(portrait, "JPEG"), 20_000, 20_000), "bomb")


def test_pillows_lower_limit_does_not_apply(portrait, saved, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert Photo.decode(saved(portrait, "JPEG"), "phone").size == portrait.size


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"BMW owners' club, minutes", "is not in a format")]
)
def test_other_files_are_refused(content, cause):
    with pytest.raises(PhotoError, match=f"^a.jpg: {cause}"):
        Photo.decode(content, "a.jpg")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PhotoError, match=r"gone\.jpg: cannot be read: No such file"):
        Photo.open(tmp_path / "gone.jpg")


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("format", formats.WRITABLE)
def test_damaged_headers_raise_nothing_but_photo_errors(format, portrait, saved, brush):
    exif = Image.Exif()
    exif.update({Base.Orientation: 6, Base.Artist: "Ada", Base.GPSInfo: {1: "N"}})
    content = saved(portrait.resize((40, 50)), format, exif=exif.tobytes(), dpi=(72, 72))
    rng, refusals = np.random.default_rng(0), []
    for _ in range(60):
        damaged = bytearray(content)
        damaged[rng.integers(300)] ^= 1 << rng.integers(4)
        try:
            brush.protect(bytes(damaged), keep_metadata=True)
        except PhotoError as error:
            refusals.append(str(error))
    assert refusals
    assert all(refusal.startswith("photo: ") for refusal in refusals)
