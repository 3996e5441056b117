import pytest
from browser import firefox, serve  # noqa: F401
from webpage import (
    BAD_FILES,
    DONE,
    PATIENCE_MS,
    assert_has_the_disc_and_nothing_else,
    causes_given,
    turned_photo,
)

wait = pytest.importorskip("selenium.webdriver.support.wait", reason="needs the test extra")


def test_firefox_protects_a_photo_and_explains_the_files_that_it_cannot(firefox, site, tmp_path):  # noqa: F811
    def find(selector):
        return firefox.find_elements("css selector", selector)

    until = wait.WebDriverWait(firefox, PATIENCE_MS / 1000, poll_frequency=0.1).until
    upright, original = turned_photo()
    files = {"IMG 1.JPG": original} | {name: content for name, _, content in BAD_FILES.values()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    with serve(site) as address:
        firefox.get(address)
        until(lambda _: find("#status")[0].text.startswith("Ready."))

    find("#picker")[0].send_keys("\n".join(str(tmp_path / name) for name in files))
    until(lambda _: len(find(DONE)) == len(files))
    assert causes_given([detail.text for detail in find(".detail")[1:]]) == list(BAD_FILES)
    assert len(find("a[download]")) == 3

    find("a[download]")[0].click()
    result = tmp_path / "IMG 1-protected.jpg"
    until(lambda _: result.exists() and result.stat().st_size and not any(tmp_path.glob("*.part")))
    assert_has_the_disc_and_nothing_else(result, upright)
