import base64
import io
import re
import shlex
import zipfile
from contextlib import contextmanager
from pathlib import Path

import clips
import pytest
from browser import browser  # noqa: F401
from PIL import Image

import briarpatch
from briarpatch.cli.main import main
from briarpatch.demo.audits import evidence_for
from briarpatch.patch import SHIPPED, Patch
from briarpatch.photos import example_path

expect = pytest.importorskip("playwright.sync_api", reason="needs the test extra").expect
expect.set_options(timeout=30_000)

PASTE = """content => {
  const clipboardData = new DataTransfer();
  const bytes = Uint8Array.from(atob(content), letter => letter.charCodeAt(0));
  clipboardData.items.add(new File([bytes], "pasted.png", {type: "image/png"}));
  document.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
}"""
DROP_WITHOUT_A_TYPE = """content => {
  const dataTransfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(content), letter => letter.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], "IMG.HEIC"));
  const target = document.querySelector("#photo input[type=file]").parentElement;
  target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def visit(browser, server):  # noqa: F811
    """Opens the page as a new visitor. It may ask nothing of any other server."""
    contexts, requests = [], []

    def open_page(tab="Protect", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(server.url)
        page.get_by_role("tab", name=tab).click()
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


def press(page, name):
    """Tab to the control of this name, and press it."""
    target = page.get_by_role("button", name=name, exact=True)
    expect(target).to_be_enabled()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("button => button === document.activeElement"):
            return page.keyboard.press("Enter")
    return pytest.fail(f"the keyboard does not reach {name}")


@contextmanager
def busy_server(page):
    """The page's events reach the server only when the block ends, in their order."""
    held = []
    page.route("**/queue/join*", lambda route: held.append(route))
    yield
    while held:
        route = held.pop(0)
        route.fulfill(response=route.fetch())
    page.unroute("**/queue/join*")


def choose(page, *titles):
    """Tick these models and no others, on the tab that shows."""
    for box in page.locator(".picker:visible label").all():
        box.locator("input").set_checked(any(title in box.inner_text() for title in titles))


def test_the_first_screen_is_plain_and_a_keyboard_leads_to_a_download(visit, tmp_path):
    page = visit("Overview", viewport={"width": 360, "height": 700}, color_scheme="dark")
    for part in "#overview", "#onward":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert not re.search("encoder|embedding|AUC", page.inner_text("#overview"))
    linear = evidence_for(Patch.load()).attackers["linear"]
    picture = page.locator("#population img").first
    assert f"{linear.patched.value:.2f} with it" in picture.get_attribute("alt")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    colour = page.evaluate("getComputedStyle(document.querySelector('#population h2')).color")
    assert min(map(int, re.findall(r"\d+", colour))) > 200

    page.evaluate("scrollTo(0, 300)")
    press(page, "Try it on a photo")
    expect(page.locator("#protect .picker")).to_be_in_viewport(ratio=1)
    assert "common." not in page.locator("#protect").aria_snapshot()
    press(page, "Try the example")
    with page.expect_download() as started:
        press(page, "Download")
    started.value.save_as(tmp_path / "photo.jpg")
    assert main(["check", str(tmp_path / "photo.jpg"), "--require-disc"]) == 0
    assert page.locator(".picker:visible input").count() == len(SHIPPED)


def test_the_protect_tab(visit, protected, tmp_path):
    page = visit()
    readings = page.locator("#readings")
    page.get_by_role("button", name="Try the example").click()
    expect(readings).to_contain_text("no guess about her")
    assert not re.search(r"\b(protected|safe|private)\b", page.inner_text("body"), re.I)
    assert "male" not in readings.inner_text().lower()

    # The download is what the command on the page writes.
    expect(readings).to_contain_text("blue box around")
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

    page.get_by_label("Paint noise").check()
    expect(readings).to_contain_text("untrained noise")
    name, content = download(page)
    assert (name, briarpatch.check(content).disc) == ("grace_hopper-noise-only.jpg", None)

    page.get_by_label("Paint noise").uncheck()
    choose(page, "universal")
    expect(readings).not_to_contain_text("untrained noise")
    page.get_by_role("button", name="Move at random").click()
    expect(readings).to_contain_text("--patch universal")

    # A bad file leaves nothing of the last photo to download.
    (tmp_path / "notes.jpg").write_text("not a photo")
    page.get_by_role("button", name="Remove Image").first.click()
    expect(readings).to_contain_text("Add a photo to see")
    upload(page, "#photo", tmp_path / "notes.jpg")
    expect(page.locator("#problem")).to_contain_text("notes.jpg: is not in a format")
    expect(page.locator("#problem")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Download", exact=True)).to_be_disabled()

    content = io.BytesIO()
    Image.radial_gradient("L").save(content, "PNG")
    page.evaluate(PASTE, base64.b64encode(content.getvalue()).decode())
    expect(readings).to_contain_text("The download is pasted.png")
    expect(readings).to_contain_text("so its guess means little")
    expect(readings).to_contain_text("After cropping")
    expect(readings).to_contain_text("No face was found")


def test_a_late_answer_neither_drops_the_next_photo_nor_brings_back_the_last(visit, tmp_path):
    page = visit()
    readings, picture = page.locator("#readings"), page.locator("#photo img")
    remove = page.get_by_role("button", name="Remove Image").first
    Image.radial_gradient("L").save(tmp_path / "next.png")
    page.get_by_role("button", name="Try the example").click()
    expect(readings).to_contain_text("no guess about her")

    with busy_server(page):
        remove.click()
        upload(page, "#photo", tmp_path / "next.png")
        expect(picture).to_have_attribute("src", re.compile("next.png"))
    expect(readings).to_contain_text("The download is next.png")

    with busy_server(page):
        with page.expect_request("**/queue/join*"):
            page.get_by_role("button", name="Move at random").click()
        remove.click()
    expect(readings).to_contain_text("Add a photo to see")
    expect(picture).to_have_count(0)


def test_no_earlier_result_can_be_downloaded_and_the_choice_carries_across_tabs(visit, tmp_path):
    page, photo = visit(), tmp_path / ".hidden.jpg"
    photo.write_bytes(example_path().read_bytes())
    button = page.get_by_role("button", name="Download", exact=True)
    page.get_by_role("button", name="Try the example").click()
    for change in lambda: choose(page, "DINOv2", "adaptive"), lambda: upload(page, "#photo", photo):
        expect(button).to_be_enabled()
        with busy_server(page), page.expect_request("**/queue/join*"):
            change()
            expect(button).to_be_disabled()
    name, content = download(page)
    assert "hidden" in name
    assert briarpatch.check(content, patch=["carrier", "adaptive"]).holds

    page.get_by_role("tab", name="Batch").click()
    expect(page.locator("#batch").get_by_label("adaptive")).to_be_checked()
    upload(page, "#batch-files", photo)
    expect(page.locator("#batch-files")).to_contain_text("KB")
    remove = page.locator("#batch-files").get_by_label("Clear")
    for change in lambda: choose(page, "DINOv2"), remove.click:
        page.get_by_role("button", name="Paint the discs").click()
        expect(page.get_by_text("Wrote 1 photo")).to_be_visible()
        change()
        expect(page.get_by_text("Wrote 1 photo")).to_be_hidden()
        expect(page.get_by_role("button", name="Download the zip")).to_be_disabled()


def test_a_dropped_file_needs_no_type_and_a_failed_download_says_so(visit):
    page = visit()
    expect(page.locator("#photo input[type=file]")).to_be_attached()
    page.evaluate(DROP_WITHOUT_A_TYPE, base64.b64encode(example_path().read_bytes()).decode())
    expect(page.locator("#readings")).to_contain_text("The download is IMG")
    page.route(re.compile("/file="), lambda route: route.fulfill(status=404))
    page.get_by_role("button", name="Download", exact=True).click()
    expect(page.locator("#protect").get_by_text("The connection was lost")).to_be_visible()


def test_a_clip_comes_back_with_a_disc_on_every_frame(visit, tmp_path):
    page, clip = visit("Video"), tmp_path / "a #1 clip.webm"
    outcome = page.locator("#video-outcome")
    clips.write(clip, clips.panning(6), "libvpx-vp9")
    choose(page, "adaptive")
    upload(page, "#video-files", clip)
    expect(page.locator("#video-files")).to_contain_text("KB")
    page.get_by_role("button", name="Paint every frame").click()
    expect(outcome).to_contain_text("Wrote 1 clip")
    page.wait_for_function("document.querySelector('#video-outcome video').videoWidth === 256")
    name, content = download(page, "Download the clip")
    (tmp_path / "download.webm").write_bytes(content)
    assert name.endswith("clip.webm")
    assert main(["check", str(tmp_path / "download.webm"), "--require-disc"]) == 0


def test_a_carrier_shows_what_a_vendor_of_the_embedding_reads(visit, tiny_carrier, tiny_labels):
    page = visit("Evidence")
    upload(page, "#loading", tiny_carrier)
    expect(page.locator("#evidence")).to_contain_text("patch tokens")
    page.get_by_role("tab", name="Protect").click()
    upload(page, "#photo", tiny_labels.parent / "images" / "1.jpg")
    readings = page.locator("#readings")
    expect(readings).to_contain_text("What a vendor of the embedding can still read")
    expect(readings).to_contain_text("Without the disc it guesses")
    assert briarpatch.check(Image.open(io.BytesIO(download(page)[1])), patch=tiny_carrier).disc


def test_a_photo_on_its_way_outlives_a_change_of_patch(visit, tmp_path):
    page, held, answers = visit(), [], []
    Image.open(example_path()).reduce(2).save(tmp_path / "slow.png")
    page.route("**/upload?*", lambda route: held.append(route))
    with page.expect_request("**/upload?*"):
        upload(page, "#photo", tmp_path / "slow.png")

    def relay(route):  # the browser keeps no body of a stream that the page has closed
        answer = route.fetch()
        answers.append(answer.text())
        route.fulfill(response=answer)

    page.route("**/queue/data?*", relay, times=1)
    with page.expect_response("**/queue/data?*"):
        page.get_by_label("Paint noise").click()
    assert "process_completed" in answers[0]
    held[0].continue_()
    expect(page.locator("#readings")).to_contain_text("untrained noise")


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
    upload(first, "#batch-files", photo, notes)
    expect(first.locator("#batch-files")).to_contain_text("11.0 B")
    first.get_by_role("button", name="Paint the discs").click()
    expect(first.locator("#batch-outcome")).to_contain_text("notes.txt: is not in a format")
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
    second.get_by_label("Paint noise").click()
    expect(second.locator("#readings")).to_contain_text("untrained noise")
    assert "guess of gender" in second.inner_text("#readings")

    theirs = server.files() - earlier
    assert photo.name in {path.name for path in theirs}
    second.close()
    server.wait_until_deleted(theirs)
