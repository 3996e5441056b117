import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from briarpatch.errors import PhotoError
from briarpatch.photos import Photo
from briarpatch.photos.profiles import wide_gamut_profile

DISPLAY_P3 = 12


def as_displayed(image):
    profile = io.BytesIO(image.info["icc_profile"])
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB")


def linear_grey_profile():
    header = struct.pack(">I4xI4s4s4s12x4s28x", 160, 0x02100000, b"mntr", b"GRAY", b"XYZ ", b"acsp")
    white = struct.pack(">3I", 0xF6D6, 0x10000, 0xD32D)
    table = struct.pack(">I4sII", 1, b"kTRC", 144, 14)
    return (header + white).ljust(128, b"\0") + table + struct.pack(">4s4xIH2x", b"curv", 1, 256)


@pytest.mark.parametrize(
    ("mode", "format"), [("1", "PNG"), ("L", "PNG"), ("P", "PNG"), ("P", "BMP"), ("CMYK", "TIFF")]
)
def test_other_modes_look_the_same_and_take_a_coloured_disc(mode, format, portrait, saved, brush):
    source = portrait.convert(mode)
    pixels = np.asarray(brush.reopen(saved(source, format)))
    assert (pixels == source.convert("RGB"))[brush.outside].all()
    assert (pixels[brush.inside] == brush.colour).all()


@pytest.mark.parametrize("mode", ["L", "CMYK"])
def test_grey_and_cmyk_jpegs_keep_their_tables(mode, portrait, saved, brush):
    content = saved(portrait.convert(mode), "JPEG", quality=90)
    source, written = Image.open(io.BytesIO(content)), brush.reopen(content)
    pixels = np.asarray(written, int)
    assert written.quantization == source.quantization
    assert np.abs(pixels - source.convert("RGB"))[brush.outside].mean() < 4
    assert np.abs(pixels[brush.inside] - brush.colour).mean() < 4


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_sixteen_bits_are_scaled_and_not_clipped(mode, suffix, portrait):
    source = portrait.convert(mode)
    deep = np.asarray(source, np.uint16) * 257
    _, content = cv2.imencode(suffix, deep[..., ::-1] if mode == "RGB" else deep)
    photo = Photo.decode(content.tobytes(), "deep")
    assert np.array_equal(photo.to_image(), source.convert("RGB"))
    assert photo.changes() == ("reduced to 8 bits a channel",)


@pytest.mark.parametrize(("mode", "format"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP")])
def test_the_disc_is_opaque_over_transparent_pixels(mode, format, portrait, saved, brush):
    portrait.putalpha(Image.fromarray(np.tile(np.arange(-30, 90).clip(0), (150, 1)).astype("u1")))
    source = portrait.convert(mode)
    pixels = np.asarray(brush.reopen(saved(source, format, lossless=True, exact=True)))
    assert (pixels == source.convert("RGBA"))[brush.outside].all()
    assert (pixels[brush.inside] == (*brush.colour, 255)).all()


def test_a_transparent_palette_entry_stays_transparent(portrait, saved, brush):
    source = portrait.quantize(4)
    alpha = np.asarray(brush.reopen(saved(source, "PNG", transparency=0)).getchannel("A"))
    assert ((alpha == 0) == (np.asarray(source) == 0))[brush.outside].all()
    assert (alpha[brush.inside] == 255).all()


def test_transparency_becomes_white_in_a_jpeg(portrait, saved, brush):
    portrait.putalpha(0)
    assert np.asarray(brush.reopen(saved(portrait, "PNG"), "jpeg"))[-1, -1].min() > 250


def test_the_display_p3_profile_has_the_published_red():
    red = Image.new("RGB", (1, 1), (234, 51, 35))  # sRGB's red in Display P3, by CSS Color 4
    red.info["icc_profile"] = wide_gamut_profile(DISPLAY_P3)
    assert as_displayed(red).getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=3)


def test_a_wide_gamut_photo_is_seen_and_painted_as_loaders_read_it(
    portrait, saved, brush, preprocessing
):
    """They apply no colour profile."""
    profile = wide_gamut_profile(DISPLAY_P3)
    content = saved(portrait, "PNG", icc_profile=profile)
    written = brush.reopen(content)
    stored, shown = np.asarray(written, int), np.asarray(as_displayed(written), int)
    assert written.info["icc_profile"] == profile
    assert (stored == portrait)[brush.outside].all()
    assert np.abs(stored[brush.inside] - brush.colour).max() <= 1
    assert (
        Photo.decode(content, "photo").view(preprocessing) == preprocessing.view(portrait)
    ).all()
    converted = np.asarray(brush.reopen(content, "bmp"), int)
    assert np.abs(converted - shown)[brush.outside].max() <= 1
    assert np.abs(converted[brush.inside] - brush.colour).max() <= 1


def test_an_avif_may_name_its_gamut_by_a_code(portrait, saved, brush):
    content = saved(portrait, "AVIF")
    assert "icc_profile" not in brush.reopen(content).info
    wide = content.replace(b"nclx\0\x01", b"nclx\0" + bytes([DISPLAY_P3]))
    assert brush.reopen(wide).info["icc_profile"] == wide_gamut_profile(DISPLAY_P3)


def test_hdr_is_refused_and_not_washed_out(portrait, saved):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, 16, 0, 1]))
    with pytest.raises(PhotoError, match=r"hdr\.png: .*HDR"):
        Photo.decode(saved(portrait, "PNG", pnginfo=chunks), "hdr.png")


def test_a_grey_profile_is_applied_before_it_is_dropped(saved, brush):
    half_light = Image.new("L", (120, 150), 128)
    written = brush.reopen(saved(half_light, "PNG", icc_profile=linear_grey_profile()))
    assert "icc_profile" not in written.info
    assert written.getpixel((100, 100)) == pytest.approx((188, 188, 188), abs=1)


def test_a_broken_profile_is_ignored(portrait, saved, brush):
    pixels = np.asarray(brush.reopen(saved(portrait, "PNG", icc_profile=b"nonsense")))
    assert (pixels == portrait)[brush.outside].all()


def test_a_png_keeps_its_gamma(portrait, saved, brush):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 70_000))
    assert brush.reopen(saved(portrait, "PNG", pnginfo=chunks)).info["gamma"] == 0.7
