"""A visitor to the exported page, in any browser."""

import contextlib
import io
import json

import numpy as np
from browser import StaticFiles, serve
from PIL import ExifTags, Image, ImageOps

from briarpatch.cli.main import main
from briarpatch.photos import example_path

PATIENCE_MS = 60_000
DONE = "article[aria-busy=false]"


@contextlib.contextmanager
def visiting(browser, folder, script="", handler=StaticFiles):
    """The loaded page of a folder, which is not served from the root, at a phone's width."""
    root = folder.parents[1]
    with serve(root, handler) as address, contextlib.closing(browser.new_page()) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.set_viewport_size({"width": 320, "height": 640})
        page.add_init_script(script)
        page.requests, page.errors = [], []
        page.on("request", lambda request: page.requests.append(request))
        page.on("pageerror", lambda error: page.errors.append(error))
        page.goto(f"{address}{folder.relative_to(root).as_posix()}/")
        page.locator("#status:not(:empty)").wait_for()
        page.locator("#progress").wait_for(state="hidden")
        yield page
        assert not page.errors


def pick(page, *files):
    payloads = [
        {"name": name, "mimeType": type, "buffer": content} for name, type, content in files
    ]
    page.set_input_files("#picker", payloads)
    page.locator(DONE).nth(len(files) - 1).wait_for()


def download(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").press("Enter")
    return started.value


def disc_is_found(path, *options):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(["check", str(path), "--json", *map(str, options)]) == 0
    return json.loads(printed.getvalue())["disc_found"]


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def turned_photo():
    """12 megapixels upright, and their JPEG as a phone saves it: on its side, with a position."""
    upright = np.array(ImageOps.fit(Image.open(example_path()), (3000, 4000)), np.int16)
    grain = np.random.default_rng(0).integers(-50, 51, (4000, 3000, 1), np.int16)
    upright = (upright + grain).clip(0, 255).astype(np.uint8)  # only antialiasing removes grain
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "a name to lose"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 51.0, 24.0)
    return upright, saved(Image.fromarray(np.rot90(upright)), "JPEG", exif=exif, quality=95)


def assert_has_the_disc_and_nothing_else(path, upright):
    assert disc_is_found(path)
    with Image.open(path) as image:
        assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (3000, 4000), {})
        change = np.abs(np.array(image)[::10, ::10] - upright[::10, ::10].astype(int)).max(2)
    assert 0.06 < (change > 20).mean() < 0.08
    assert b"a name to lose" not in path.read_bytes()


_JPEG, _PORTRAIT = example_path().read_bytes(), Image.open(example_path())
_PNG = saved(_PORTRAIT.reduce(4), "PNG")
BAD_FILES = {
    "empty": ("empty.jpg", "image/jpeg", b""),
    "not a photo": ("notes.jpg", "image/jpeg", b"not a photo"),
    "JPEG file is damaged": ("cut.jpg", "image/jpeg", _JPEG[: len(_JPEG) // 2]),
    "damaged or cut": ("half.jpg", "image/jpeg", _JPEG[: len(_JPEG) // 2] + b"\xff\xd9"),
    "PNG file is damaged": ("cut.png", "image/png", _PNG[: len(_PNG) // 2]),
    "WebP file is damaged": ("cut.webp", "image/webp", saved(_PORTRAIT, "WEBP")[:9000]),
    "GIF file is damaged": ("cut.gif", "image/gif", saved(_PORTRAIT.reduce(4), "GIF")[:5000]),
    "HEIC": ("phone.heic", "image/heic", b"\0\0\0\x18ftypheic" + bytes(64)),
    "a video": ("clip.mp4", "video/mp4", b"\0\0\0\x18ftypisom" + bytes(64)),
    "a PDF": ("scan.pdf", "application/pdf", b"%PDF-1.7"),
    "limit": ("strip.png", "image/png", saved(Image.new("L", (40000, 2)), "PNG")),
    "too small": ("dot.png", "image/png", saved(Image.new("L", (1, 1)), "PNG")),
    "512 × 600": ("good.jpg", "image/jpeg", _JPEG),
    "256 × 300": ("no-end.jpg", "image/jpeg", saved(_PORTRAIT.reduce(2), "JPEG")[:-2]),
}
"""By what the page must say of each. The last two can be protected."""


def causes_given(details):
    """The keys of BAD_FILES, or what the page said instead."""
    return [key if key in said else said for key, said in zip(BAD_FILES, details, strict=True)]
