import contextlib
import functools
import json
import shutil
import threading

import numpy as np
import pytest
from browser import StaticFiles, browser, serve  # noqa: F401
from PIL import ExifTags, Image
from scipy import stats
from webpage import (
    BAD_FILES,
    DONE,
    assert_has_the_disc_and_nothing_else,
    causes_given,
    disc_is_found,
    download,
    pick,
    saved,
    turned_photo,
    visiting,
)

from briarpatch import export_patch
from briarpatch.disc.geometry import Placement
from briarpatch.disc.painting import paint_disc
from briarpatch.patch import Patch
from briarpatch.photos import example_path

SEEDED = "crypto.getRandomValues = (numbers) => numbers.fill(0.3 * 2 ** 32)"
AS_FILE = "new File([new Uint8Array(bytes)], name, { type })"
NOISE_THAT_THE_MODEL_GETS = """async () => {
  const { InferenceSession: { prototype } } = await import("./ort.wasm.bundle.min.js");
  const { run } = prototype, given = [];
  const { loadProtector } = await import("./briarpatch.js");
  const { protect, example } = await loadProtector({ backend: "wasm" });
  prototype.run = function (inputs) {
    given.push([...inputs.noise.data]);
    return run.call(this, inputs);
  };
  for (let photos = 0; photos < 12; photos++) await protect(example);
  return given;
}"""


@pytest.fixture(scope="module")
def visit(browser):  # noqa: F811
    return functools.partial(visiting, browser)


@pytest.fixture(scope="module")
def loaded(visit, site):
    with visit(site, SEEDED) as page:
        page.loading = list(page.requests)
        yield page


@pytest.fixture
def page(loaded):
    """The loaded page with no photo on it. Whatever a test does there must make no request."""
    yield loaded
    later = [request.url for request in loaded.requests[len(loaded.loading) :]]
    assert [url for url in later if not url.startswith("blob:")] == []
    for button in reversed(loaded.get_by_role("button", name="Remove").all()):
        button.dispatch_event("click")
    assert loaded.locator("article").count() == 0


def test_a_turned_12_megapixel_photo_comes_back_upright_with_the_disc(page, tmp_path):
    upright, original = turned_photo()
    pick(page, ("IMG 1.JPG", "image/jpeg", original))
    result = download(page)
    assert result.suggested_filename == "IMG 1-protected.jpg"
    result.save_as(path := tmp_path / result.suggested_filename)

    assert_has_the_disc_and_nothing_else(path, upright)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_visitor_downloads_under_45_mb_from_one_host(page, site):
    assert all(request.url.startswith(page.url) for request in page.loading)
    fetched = sum(request.sizes()["responseBodySize"] for request in page.loading)
    runtimes = json.loads((site / "patch.json").read_text())["runtimes"]
    wasm, webgpu = (
        runtimes[backend]["binary"]["bytes"] + (site / runtimes[backend]["script"]).stat().st_size
        for backend in ("wasm", "webgpu")
    )
    assert wasm < fetched < fetched - wasm + webgpu < 45e6
    assert "nothing against other models" in page.inner_text(".notice")


def test_the_keyboard_reaches_the_picker_and_the_example(page):
    # Playwright starts to intercept choosers in the background, and a key press can overtake that.
    page.on("filechooser", lambda _: None)
    page.locator("#choose").click(trial=True)
    page.locator("#choose").focus()
    with page.expect_file_chooser() as opened:
        page.keyboard.press("Enter")
    assert opened.value.is_multiple()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    page.locator(DONE).wait_for()
    page.keyboard.press("Tab")
    assert page.locator(":focus").get_attribute("download") == "example-protected.jpg"


@pytest.mark.parametrize(
    ("event", "format"),
    [
        ("DragEvent('drop', { dataTransfer: data })", "png"),
        ("ClipboardEvent('paste', { clipboardData: data })", "webp"),
    ],
)
def test_dropped_and_pasted_photos_keep_their_format_and_transparency(page, event, format):
    photo = Image.new("RGBA", (150, 100), (200, 90, 20, 0))
    page.evaluate(
        f"""([bytes, name, type]) => {{
          const data = new DataTransfer();
          data.items.add({AS_FILE});
          document.dispatchEvent(new {event});
        }}""",
        [list(saved(photo, format)), f"<b>clear.{format}", f"image/{format}"],
    )
    assert page.locator(f"{DONE} h2").inner_text() == f"<b>clear.{format}"
    with Image.open(download(page).path()) as result:
        assert (result.format.lower(), result.size) == (format, photo.size)
        assert 0.05 < np.mean(np.array(result.getchannel("A")) == 255) < 0.08


def test_a_webp_with_an_orientation_tag_comes_back_upright(page):
    exif, upright = Image.Exif(), Image.open(example_path()).reduce(2)
    exif[ExifTags.Base.Orientation] = 6
    stored = upright.transpose(Image.Transpose.ROTATE_90)
    pick(page, ("turned.webp", "image/webp", saved(stored, "WEBP", exif=exif)))
    with Image.open(download(page).path()) as result:
        assert result.size == upright.size
        assert np.median(np.abs(np.array(result.convert("RGB"), int) - upright)) < 5


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
def test_an_animation_gets_a_note(page, format):
    first, second = (Image.new("RGB", (90, 90), colour) for colour in ("red", "blue"))
    content = saved(first, format, save_all=True, append_images=[second])
    pick(page, (f"moving.{format}", f"image/{format.lower()}", content))
    assert "first frame" in page.inner_text(".detail")


def test_bad_files_are_explained_and_do_not_stop_the_rest(page):
    pick(page, *BAD_FILES.values())
    assert causes_given(page.locator(".detail").all_inner_texts()) == list(BAD_FILES)
    assert page.get_by_role("link", name="Download").count() == 2
    assert f"2 of {len(BAD_FILES)}" in page.inner_text("#status")


def test_a_file_is_saved_as_what_it_holds_and_not_as_what_it_is_called(page):
    pick(page, ("clear.jpg", "image/jpeg", saved(Image.new("RGBA", (90, 60)), "PNG")))
    result = download(page)
    assert result.suggested_filename == "clear-protected.png"
    assert Image.open(result.path()).format == "PNG"


@pytest.mark.parametrize("placement", [(30.2, 21.7, 19.4, 2.1), (3, 44, 9.5, -0.4, 1.7)])
def test_the_page_paints_as_the_kernel_does(page, placement):
    disc = np.random.default_rng(0).random((3, 7, 7), np.float32)
    painted = page.evaluate(
        """async ([disc, placement]) => {
          const { paintDisc } = await import("./paint.js");
          const canvas = new OffscreenCanvas(64, 48), context = canvas.getContext("2d");
          context.fillRect(0, 0, 64, 48);
          paintDisc(canvas, new Float32Array(disc), placement);
          return [...context.getImageData(0, 0, 64, 48).data];
        }""",
        [disc.ravel().tolist(), Placement(*placement)._asdict()],
    )
    expected = np.zeros((48, 64, 3), np.uint8)
    paint_disc(expected, disc, Placement(*placement))
    assert np.abs(np.reshape(painted, (48, 64, 4))[..., :3] - expected).max() <= 1


def test_an_app_imports_the_module_without_the_page(browser, tiny_site, tiny_patch):  # noqa: F811
    draws = [[0.1, 0.9, 0.3], [0.8, 0.2, 0.6]]
    with serve(tiny_site.parent) as address, contextlib.closing(browser.new_page()) as app:
        app.goto(address)
        placements, large, (done, total) = app.evaluate(
            """async (draws) => {
              const { loadProtector } = await import("./site/briarpatch.js");
              let progress;
              const onProgress = (...bytes) => (progress = bytes);
              const { protect, example } = await loadProtector({ folder: "site", onProgress });
              const results = await Promise.all(draws.map((draw) => protect(example, { draw })));
              const canvas = new OffscreenCanvas(1602, 801);
              canvas.getContext("2d");
              const large = await protect(await canvas.convertToBlob(), { draw: draws[0] });
              const numbers = ({ placement }) => Object.values(placement).slice(0, 4);
              return [results.map(numbers), numbers(large), progress];
            }""",
            draws,
        )
    card = Patch.load(tiny_patch).card
    expected = card.positions.place(np.array(draws), card.preprocessing.region(512, 600))
    np.testing.assert_allclose(placements, expected, atol=0.01)
    assert done == total
    # Plain halving would move the crop of a photo of this size by 2 pixels.
    (expected,) = card.positions.place(np.array(draws[:1]), card.preprocessing.region(1602, 801))
    np.testing.assert_allclose(large, expected, atol=0.1)


def test_a_carrier_gets_new_standard_normal_noise_for_every_photo(
    visit, carrier_site, tiny_carrier, tiny_labels, tmp_path
):
    photo = ("photo.jpg", "image/jpeg", (tiny_labels.parent / "images" / "1.jpg").read_bytes())
    with visit(carrier_site) as page:
        pick(page, photo)
        download(page).save_as(tmp_path / "photo.jpg")
        noise = page.evaluate(NOISE_THAT_THE_MODEL_GETS)
    assert disc_is_found(tmp_path / "photo.jpg", "--patch", tiny_carrier)
    assert np.shape(noise) == (12, Patch.load(tiny_carrier).card.noise)
    assert len(np.unique(noise)) > 0.99 * np.size(noise)
    assert stats.kstest(np.ravel(noise), "norm").pvalue > 1e-6


def test_one_page_paints_the_carrier_and_another_disc(visit, runtime, tmp_path):
    names = ["carrier", "adaptive"]
    export = export_patch("web", tmp_path / "a" / "site", patch=names, runtime=runtime)
    with visit(export.path) as page:
        fetched = sum(request.sizes()["responseBodySize"] for request in page.requests)
        assert fetched == pytest.approx(export.size_bytes, rel=0.01)
        assert fetched < 60e6
        small = ("small.png", "image/png", saved(Image.open(example_path()).reduce(4), "PNG"))
        pick(page, ("photo.jpg", "image/jpeg", turned_photo()[1]), small)
        download(page).save_as(tmp_path / "photo.jpg")
        assert "too small for a disc" in page.inner_text(".detail.failure")
    assert disc_is_found(tmp_path / "photo.jpg", *(f"--patch={name}" for name in names))


@pytest.mark.parametrize(
    ("device", "is_tried"), [("Promise.reject(new Error())", False), ("({ destroy() {} })", True)]
)
def test_a_gpu_that_fails_gives_way_to_wasm(visit, tiny_site, device, is_tried):
    answers_once = f"""const adapters = [{{ requestDevice: async () => {device} }}];
      navigator.gpu.requestAdapter = async () => adapters.pop() ?? null;"""
    with visit(tiny_site, answers_once) as page:
        assert any(request.url.endswith("asyncify.wasm") for request in page.requests) == is_tried
        assert page.inner_text("#status").endswith("with WebAssembly.")
        assert "<i>$colour</i>" in page.inner_text("header")
        page.click("#example")
        page.get_by_role("link", name="Download").wait_for()


def test_a_model_that_gives_wrong_answers_is_not_used(visit, tiny_site, tmp_path):
    folder = shutil.copytree(tiny_site, tmp_path / "a" / "b")
    manifest = json.loads((folder / "patch.json").read_text())
    scores = manifest["answers"][0]
    scores["values"] = [value + 2 * scores["tolerance"] for value in scores["values"]]
    (folder / "patch.json").write_text(json.dumps(manifest))
    with visit(folder) as page:
        assert "wrong scores" in page.inner_text("#status")
        assert page.locator("#choose").is_disabled()
        assert not page.get_by_text("Try again").is_visible()


def test_a_load_that_is_cut_off_shows_how_far_it_got_and_can_be_tried_again(visit, tiny_site):
    runtime = json.loads((tiny_site / "patch.json").read_text())["runtimes"]["wasm"]
    script, binary, released = runtime["script"], runtime["binary"]["name"], threading.Event()
    faults = [("patch.json", "missing"), ("patch.json", "sign-in")]
    faults += [(script, "cut"), (script, "stalled"), ("model.onnx", "missing")]
    faults += [("model.onnx", "cut"), ("model.onnx", "short"), (binary, "stalled")]
    pending = [*faults, (None, None)]

    class Unreliable(StaticFiles):
        def do_GET(self):  # noqa: N802
            name = self.path.partition("?")[0].rpartition("/")[2]
            spoiled, fault = pending[0]
            if name != spoiled:
                return super().do_GET()
            if fault == "missing":
                return self.send_error(404)
            content = (tiny_site / ("index.html" if fault == "sign-in" else name)).read_bytes()
            self.send_response(200)
            self.send_header("Content-Type", self.guess_type(name))
            if fault not in ("short", "sign-in"):
                self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2])
            return released.wait(60) if fault == "stalled" else None

    with visit(tiny_site, handler=Unreliable) as page:
        page.clock.install()
        name, type, content = "waiting.jpg", "image/jpeg", example_path().read_bytes()
        page.set_input_files("#picker", {"name": name, "mimeType": type, "buffer": content})
        for name, fault in faults:
            if fault == "stalled":
                if name == binary:
                    page.wait_for_function("() => Math.abs(progress.value - 0.5) < 0.02")
                    assert "Loading the model, 1" in page.inner_text("#status")
                while not page.locator("#retry").is_visible():
                    page.clock.fast_forward(31_000)
                assert "30 seconds" in page.inner_text("#status")
                released.set()
                released.clear()
            page.locator("#retry").wait_for()
            assert f"{name} could not be downloaded" in page.inner_text("#status")
            assert page.locator("#retry").bounding_box()["y"] < 600
            pending.pop(0)
            page.locator("#retry").press("Enter")
        assert download(page).suggested_filename == "waiting-protected.jpg"


def test_a_script_that_does_not_arrive_is_not_blamed_on_a_file(visit, tiny_site):
    missing = ["paint.js"]

    class CutOnce(StaticFiles):
        def do_GET(self):  # noqa: N802
            if not any(map(self.path.endswith, missing)):
                super().do_GET()

    with visit(tiny_site, handler=CutOnce) as page:
        assert "scripts could not be downloaded" in page.inner_text("#status")
        missing.clear()
        page.click("#retry")
        page.get_by_text("Ready.").wait_for()


# What Safari does in silence, and what any browser may do when its memory runs out.
FAILING_CANVAS = """
  const context = OffscreenCanvasRenderingContext2D.prototype;
  for (const name of ["drawImage", "fillRect", "putImageData"]) {
    const draw = context[name];
    context[name] = function (...values) {
      if (this.canvas.width * this.canvas.height <= 1e6) draw.apply(this, values);
    };
  }
  const save = OffscreenCanvas.prototype.convertToBlob;
  OffscreenCanvas.prototype.convertToBlob = function ({ type, quality }) {
    if (type === "image/webp") type = "image/png";
    const blank = new OffscreenCanvas(this.width, this.height);
    blank.getContext("2d");
    return save.call(this.width === 333 ? blank : this, { type, quality });
  };
"""


def test_a_browser_that_fails_in_silence_yields_no_blank_or_mislabelled_file(visit, tiny_site):
    portrait = Image.open(example_path())
    with visit(tiny_site, FAILING_CANVAS) as page:
        pick(
            page,
            ("large.png", "image/png", saved(Image.new("L", (1200, 1000), 90), "PNG")),
            ("blank.jpg", "image/jpeg", saved(portrait.resize((333, 400)), "JPEG")),
            ("blank.png", "image/png", saved(portrait.resize((333, 400)), "PNG")),
            ("photo.webp", "image/webp", saved(portrait, "WEBP")),
        )
        large, *blank, webp = page.locator(".detail").all_inner_texts()
        assert "cannot hold a photo of 1200 × 1000 pixels" in large
        assert all("could not save" in detail for detail in blank)
        assert "cannot write WebP, so the photo was saved as JPEG" in webp
        result = download(page)  # the only link
        assert result.suggested_filename == "photo-protected.jpg"
        assert Image.open(result.path()).format == "JPEG"


def test_the_page_follows_dark_mode_and_stays_readable(page):
    def lightness(style):
        colour = page.evaluate(f"getComputedStyle(document.body).{style}")
        return np.mean(json.loads(f"[{colour[4:-1]}]")) / 255

    for scheme, paper, ink in ("dark", 0.1, 0.9), ("light", 1, 0.1):
        page.emulate_media(color_scheme=scheme)
        found = lightness("backgroundColor"), lightness("color")
        assert found == pytest.approx((paper, ink), abs=0.1)
