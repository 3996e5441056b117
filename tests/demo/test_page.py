import base64
import io
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from browser import browser  # noqa: F401
from PIL import Image

import briarpatch
from briarpatch.photos import example_path

expect = pytest.importorskip("playwright.sync_api", reason="needs the test extra").expect
expect.set_options(timeout=30_000)

PASTE = """content => {
  const clipboardData = new DataTransfer();
  const bytes = Uint8Array.from(atob(content), letter => letter.charCodeAt(0));
  clipboardData.items.add(new File([bytes], "pasted.png", {type: "image/png"}));
  document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
}"""


@pytest.fixture
def visit(browser, server):  # noqa: F811
    """Opens the page as a new visitor. It may ask nothing of any other server."""
    contexts, requests = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(server.url)
        expect(page.get_by_role("button", name="Try the example")).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert [url for url in requests if not url.startswith((server.url, "blob:", "data:"))] == []


def download(page, button="Download"):
    with page.expect_download() as started:
        page.get_by_role("button", name=button, exact=True).click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def upload(page, area, *paths):
    page.locator(f"{area} input[type=file]").first.set_input_files(paths)


def test_the_protect_tab(visit, protected, tmp_path):
    page = visit()
    readings = page.locator("#readings")
    page.get_by_role("button", name="Try the example").click()
    expect(readings).to_contain_text("After cropping")
    assert not re.search(r"\b(protected|safe|private)\b", page.inner_text("body"), re.I)

    # The download is what the command on the page writes.
    wanted = protected(*shlex.split(readings.locator("pre").inner_text())[2:])
    assert download(page) == (wanted.name, wanted.read_bytes())

    # A click takes the disc to the nearest corner.
    box = page.locator("#photo img").first.bounding_box()
    for across, down in (1, 1), (-1, -1):
        shown = page.locator("#photo img").first.get_attribute("src")
        page.mouse.click(
            box["x"] + box["width"] / 2 + 60 * across, box["y"] + box["height"] / 2 + 60 * down
        )
        expect(page.locator("#photo img").first).not_to_have_attribute("src", shown)
        image = Image.open(io.BytesIO(download(page)[1]))
        disc = briarpatch.check(image).disc
        assert (disc.x - image.width / 2) * across > 100
        assert (disc.y - image.height / 2) * down > 100

    page.get_by_label("Noise disc").click()
    expect(readings).to_contain_text("untrained noise")
    assert briarpatch.check(Image.open(io.BytesIO(download(page)[1]))).disc is None

    page.get_by_label("The paper's patch").click()
    page.get_by_role("button", name="Move at random").click()
    expect(readings).to_contain_text("--patch universal")

    # A bad file leaves nothing of the last photo to download.
    (tmp_path / "notes.jpg").write_text("not a photo")
    page.get_by_role("button", name="Remove Image").first.click()
    expect(readings).to_contain_text("Add a photo")
    upload(page, "#photo", tmp_path / "notes.jpg")
    expect(readings.get_by_role("alert")).to_contain_text("notes.jpg: is not in a format")
    expect(page.get_by_role("button", name="Download", exact=True)).to_be_disabled()

    content = io.BytesIO()
    Image.open(example_path()).reduce(3).save(content, "PNG")
    page.evaluate(PASTE, base64.b64encode(content.getvalue()).decode())
    expect(readings).to_contain_text("The download is pasted.png")


def test_a_photo_from_the_webcam_gets_a_disc(visit):
    page = visit()
    page.get_by_label("Capture from camera").click()
    page.get_by_text("Click to Access Webcam").click()
    page.wait_for_function("document.querySelector('#photo video').currentTime > 0")
    page.get_by_label("capture photo").click()
    expect(page.locator("#readings")).to_contain_text("The download is image.png")
    assert briarpatch.check(Image.open(io.BytesIO(download(page)[1]))).disc


def test_two_visitors_share_nothing_and_leave_nothing(visit, server, own_patch, tmp_path):
    photo, notes = tmp_path / "same.png", tmp_path / "notes.txt"
    Image.open(example_path()).reduce(2).save(photo)
    notes.write_text("not a photo")
    earlier = server.files()

    first, second = visit(), visit(viewport={"width": 360, "height": 800}, color_scheme="dark")
    for page in first, second:
        upload(page, "#photo", photo)
        expect(page.locator("#readings")).to_contain_text("The download is same.png")
    assert second.evaluate("document.documentElement.scrollWidth") == 360

    first.get_by_role("tab", name="Batch").click()
    upload(first, "#photos", photo, notes)
    expect(first.locator("#photos")).to_contain_text("11.0 B")
    first.get_by_role("button", name="Paint the discs").click()
    expect(first.locator("#outcome")).to_contain_text("notes.txt: is not in a format")
    _, content = download(first, "Download the zip")
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["same.png"]

    # The shipped audit is not passed off as that of a visitor's patch, whose names stay text.
    first.get_by_role("tab", name="Evidence").click()
    evidence = first.locator("#evidence")
    expect(evidence).to_contain_text("Every attack")
    upload(first, "#loading", notes)
    expect(first.get_by_text("notes.txt: is not a patch file")).to_be_visible()
    upload(first, "#loading", own_patch)
    expect(evidence).to_contain_text("no audit of mine.safetensors")
    expect(evidence).to_contain_text("still tells <b>hat</b> ${6*7} {{x}}")
    expect(evidence).to_contain_text("0.77")
    expect(evidence).not_to_contain_text("Every attack")
    first.get_by_role("tab", name="Protect").click()
    expect(first.locator("#readings")).to_contain_text("--patch mine.safetensors")

    # The second visitor has neither that patch nor those files, and keeps the same upload.
    first_only = {
        p for p in server.files() if p.suffix in (".zip", ".txt", ".safetensors")
    } - earlier
    assert len(first_only) == 3
    first.close()
    server.wait_until_deleted(first_only)
    expect(second.get_by_label("Your patch")).to_have_count(0)
    second.get_by_label("Noise disc").click()
    expect(second.locator("#readings")).to_contain_text("untrained noise")
    assert "guess of gender" in second.inner_text("#readings")

    theirs = server.files() - earlier
    assert photo.name in {path.name for path in theirs}
    second.close()
    server.wait_until_deleted(theirs)
