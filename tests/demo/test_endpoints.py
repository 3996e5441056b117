import json
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from briarpatch.cli.main import main
from briarpatch.demo import limits
from briarpatch.photos import example_path

gradio_client = pytest.importorskip("gradio_client", reason="needs the demo extra")
httpx = pytest.importorskip("httpx")
AppError, handle_file = gradio_client.exceptions.AppError, gradio_client.handle_file


def connect(server, folder):
    return gradio_client.Client(
        server.url, verbose=False, analytics_enabled=False, download_files=folder
    )


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    client = connect(server, tmp_path_factory.mktemp("downloads"))
    yield client
    client.close()


@pytest.fixture(params=["rotated.jpg", "alpha.png", "iphone_13_pro_max.HEIC"])
def awkward_photo(request, tmp_path):
    if request.param.endswith("HEIC"):
        return request.getfixturevalue("shared") / "data/formats/phones" / request.param
    image, exif = Image.open(example_path()), Image.Exif()
    if request.param == "alpha.png":
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    else:
        exif[ExifTags.Base.Orientation] = 6
    image.save(tmp_path / request.param, exif=exif)
    return tmp_path / request.param


def test_only_the_documented_endpoints_are_offered(client):
    offered = client.view_api(return_format="dict")["named_endpoints"]
    assert {
        name: [p["parameter_name"] for p in e["parameters"]] for name, e in offered.items()
    } == {
        "/protect": ["photo", "patch", "seed"],
        "/check": ["photo", "patch", "seed"],
        "/batch": ["photos", "patch", "seed"],
    }


def test_protect_returns_the_commands_file(client, awkward_photo, protected):
    got = Path(client.predict(handle_file(awkward_photo), seed=5, api_name="/protect"))
    wanted = protected(awkward_photo, "--seed", 5)
    assert (got.name, got.read_bytes()) == (wanted.name, wanted.read_bytes())


def test_check_agrees_with_the_command(client, capsys):
    got = client.predict(handle_file(example_path()), "universal", 1, api_name="/check")
    assert main(["check", "--example", "--patch", "universal", "--seed", "1", "--json"]) == 0
    wanted = json.loads(capsys.readouterr().out)
    assert got["disc"] is None
    for reading in "now", "with_disc":
        assert got[reading]["scores"] == pytest.approx(wanted[reading]["scores"], abs=1e-3)


def test_batch_zips_what_it_can_and_names_the_rest(client, protected, tmp_path):
    wanted = protected("--example", "--seed", 2)
    (tmp_path / "notes.txt").write_text("not a photo")
    photos = [example_path(), tmp_path / "notes.txt", shutil.copy(wanted, tmp_path / "done.jpg")]
    archive, failures = client.predict(list(map(handle_file, photos)), seed=2, api_name="/batch")
    with zipfile.ZipFile(archive) as files:
        assert {name: files.read(name) for name in files.namelist()} == {
            wanted.name: wanted.read_bytes()
        }
    assert failures[0] == "done.jpg: already has a disc of carrier. Protect the original."
    assert failures[1].startswith("notes.txt: is not in a format that can be read")


def test_a_labels_file_cannot_fetch_photos_from_the_server(client, tmp_path):
    tables = [tmp_path / "plain.csv", tmp_path / "posing.csv"]
    for table, column in zip(tables, ["note", "GIF89a"], strict=True):
        table.write_text(f"{column},file\n1,{example_path()}\n")
    archive, failures = client.predict(list(map(handle_file, tables)), api_name="/batch")
    assert archive is None
    assert [failure.partition(":")[0] for failure in failures] == ["plain.csv", "posing.csv"]


def test_a_bad_photo_gets_a_sentence_without_the_servers_paths(client, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(example_path().read_bytes()[:5000])
    with pytest.raises(AppError, match=r"^cut\.jpg: is a damaged or truncated JPEG file"):
        client.predict(handle_file(tmp_path / "cut.jpg"), api_name="/protect")


def test_too_many_photos_are_refused(server):
    count = limits.PHOTOS_IN_A_BATCH + 1
    files = [("files", (f"{number}.jpg", b"x")) for number in range(count)]
    paths = httpx.post(f"{server.url}gradio_api/upload", files=files).json()
    photos = [{"path": path, "meta": {"_type": "gradio.FileData"}} for path in paths]
    call = f"{server.url}gradio_api/call/batch"
    event = httpx.post(call, json={"data": [photos, "adaptive", None]}).json()["event_id"]
    assert f"photos at a time, not {count}" in httpx.get(f"{call}/{event}").text


def test_the_server_refuses_a_large_upload(server, tmp_path):
    with (tmp_path / "large.jpg").open("w+b") as large:
        large.truncate(limits.UPLOAD_MEGABYTES * 2**20 + 1)
        reply = httpx.post(f"{server.url}gradio_api/upload", files={"files": large}, timeout=60)
    assert reply.status_code == 413
    assert not [path for path in server.files() if path.stat().st_size > 50 * 2**20]


def test_a_url_is_never_fetched(server):
    url = f"{server.url}favicon.ico"
    replies = [
        httpx.get(f"{server.url}gradio_api/file={url}"),
        httpx.post(
            f"{server.url}gradio_api/call/protect",
            json={"data": [handle_file(url), "adaptive", None]},
        ),
    ]
    assert all("fetches nothing from a URL" in reply.text for reply in replies)


def test_a_given_patch_is_the_default_and_stopping_deletes_everything(
    start_server, own_patch, tmp_path
):
    with start_server("--patch", own_patch) as server:
        client = connect(server, tmp_path)
        offered = client.view_api(return_format="dict")["named_endpoints"]["/protect"]
        assert offered["parameters"][1]["parameter_default"] == "own"
        client.predict(handle_file(example_path()), api_name="/protect")
        assert server.files()
    client.close()
    assert server.process.returncode == 0
    left = {path.relative_to(server.temp).as_posix() for path in server.temp.rglob("*")}
    assert left <= {"gradio", "gradio/vibe_edit_history"}  # two empty folders that Gradio makes


def test_the_manuals_snippet_protects_a_photo(server, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/demo.md").read_text("utf-8")
    snippet = page.partition("```python")[2].partition("```")[0]
    monkeypatch.chdir(tmp_path)
    shutil.copy(example_path(), "photo.jpg")
    exec(snippet.replace("http://127.0.0.1:7860", server.url), names := {})
    names["client"].close()
    assert main(["check", names["path"], "--require-disc"]) == 0
