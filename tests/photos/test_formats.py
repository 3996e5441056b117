import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.JpegImagePlugin import get_sampling

from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.errors import PhotoError
from briarpatch.photos import Photo, formats


@pytest.mark.parametrize("format", formats.WRITABLE)
def test_a_photo_comes_back_in_its_own_format_whatever_its_name(format, portrait, saved):
    photo = Photo.decode(saved(portrait, format), "untrue.GIF")
    written = Image.open(io.BytesIO(photo.encode()))
    assert (written.format, written.size) == (format, portrait.size)
    assert Image.registered_extensions()[photo.suffix()] == format
    assert photo.changes() == ()


@pytest.mark.parametrize("format", formats.WRITABLE)
def test_conversion_keeps_the_picture_and_the_disc(format, portrait, saved, brush):
    written = brush.reopen(saved(portrait, "PNG"), format.lower())
    pixels = np.asarray(written, int)
    assert written.format == format
    assert np.abs(pixels - portrait)[brush.outside].mean() < 5
    assert np.abs(pixels[brush.inside] - brush.colour).mean() < 5


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("PNG", {}),
        ("BMP", {}),
        ("TIFF", {}),
        ("TIFF", {"compression": "tiff_lzw"}),
        ("WEBP", {"lossless": True}),
    ],
)
def test_a_lossless_file_changes_only_under_the_disc(format, options, portrait, saved, brush):
    pixels = np.asarray(brush.reopen(saved(portrait, format, **options)))
    assert (pixels == portrait)[brush.outside].all()
    assert (pixels[brush.inside] == brush.colour).all()


@pytest.mark.parametrize("subsampling", [0, 1, 2])
@pytest.mark.parametrize(
    "options",
    [
        {"quality": 30, "optimize": True},
        {"quality": 97, "progressive": True},
        {"qtables": "web_low"},
    ],
)
def test_a_jpeg_keeps_its_tables_and_size(subsampling, options, portrait, saved, brush):
    content = saved(portrait, "JPEG", subsampling=subsampling, **options)
    output = brush.protect(content)
    before, after = (Image.open(io.BytesIO(each)) for each in (content, output))
    assert after.quantization == before.quantization
    assert get_sampling(after) == subsampling
    assert len(output) <= 1.2 * len(content)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_every_orientation_is_seen_and_painted_upright(tag, format, portrait, saved, preprocessing):
    exif = Image.Exif()
    exif[274] = tag
    content = (
        saved(portrait, format, exif=exif, quality=95)
        if format != "TIFF"
        else saved(portrait, format, exif=exif)
    )
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    photo = Photo.decode(content, "photo")
    assert photo.size == upright.size
    assert np.abs(photo.view(preprocessing).astype(int) - preprocessing.view(upright)).mean() < 0.5

    disc = np.random.default_rng(0).random((3, 3, 3), np.float32)
    placement, expected = Placement(12.5, 90.25, 20, 1.0), np.array(upright)
    paint_disc(expected, disc, placement)
    photo.paint(disc, placement)
    assert np.abs(np.asarray(photo.to_image(), int) - expected).max() <= 1
    for target in (None, "bmp"):
        shown = ImageOps.exif_transpose(Image.open(io.BytesIO(photo.encode(target))))
        assert np.abs(np.asarray(shown, int) - expected).mean() < 4


def test_an_ordinary_view_is_the_preprocessing_of_the_image(portrait, saved, preprocessing):
    photo = Photo.decode(saved(portrait, "PNG"), "photo")
    assert np.array_equal(photo.view(preprocessing), preprocessing.view(portrait))


@pytest.mark.parametrize("size", [(40, 33), (448, 600), (3001, 2002), (20_000, 40)], ids=str)
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_quick_view_is_nearly_the_view(portrait, preprocessing, size, mode):
    photo = Photo.from_image(portrait.resize(size).convert(mode))
    before = photo.quick_view(preprocessing).astype(int)
    assert np.abs(before - photo.view(preprocessing)).mean() < 0.6
    photo.paint(np.zeros((3, 1, 1), np.float32), Placement(size[0] / 2, size[1] / 2, 9e3, 0))
    assert not photo.quick_view(preprocessing).any()


def test_the_callers_image_is_left_alone(portrait, brush):
    portrait.getexif()[274] = 6
    portrait.info["comment"] = b"mine"
    before = portrait.tobytes()
    photo = Photo.from_image(portrait)
    photo.paint(brush.disc, brush.placement)
    assert photo.size == (150, 120)
    assert (portrait.tobytes(), portrait.info["comment"]) == (before, b"mine")


def test_a_still_gif_becomes_png(portrait, saved):
    photo = Photo.decode(saved(portrait, "GIF"), "still.gif")
    assert (photo.suffix(), photo.changes()) == (".png", ("converted from GIF to PNG",))


def test_heic_becomes_an_upright_jpeg_with_its_profile(shared):
    photo = Photo.open(shared / "data/formats/phones/iphone_13_pro_max.HEIC")
    written = Image.open(io.BytesIO(photo.encode(keep_metadata=True)))
    assert photo.changes() == ("converted from HEIC to JPEG",)
    assert (written.format, ImageOps.exif_transpose(written).size) == ("JPEG", (3024, 4032))
    assert written.info["icc_profile"]


def test_the_sample_files_look_as_they_did(shared):
    paths = [
        path
        for folder in ("libavif", "pillow", "pngsuite")
        for path in (shared / "data/formats" / folder).glob("*.*")
    ]
    refused = {}
    for path in paths:
        try:
            photo = Photo.open(path)
        except PhotoError as error:
            refused[path.name] = str(error)
            continue
        again = Photo.decode(photo.encode(keep_metadata=True), path.name)
        difference = np.abs(np.asarray(again.to_image(), int) - photo.to_image()).mean()
        assert difference <= (0 if path.suffix == ".png" else 4), path
    assert "animation" in refused.pop("iss634.webp")
    assert all("too small" in cause for cause in refused.values())
    assert len(refused) < len(paths) / 5
