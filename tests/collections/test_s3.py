import json
import os
import secrets
import shutil
import tarfile
from collections import Counter

import pytest
from servers import LOOPBACK, seaweedfs

import briarpatch
from briarpatch.collections.folders import NameTakenError, open_folder, remote
from briarpatch.errors import BriarPatchError

s3fs = pytest.importorskip("s3fs", reason="needs the cluster extra")
pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS's `weed`")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture
def s3(environment, monkeypatch):
    """The owner's client. The bucket `photos` exists."""
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "FSSPEC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    client = s3fs.S3FileSystem(use_listings_cache=False)
    client.makedirs("photos", exist_ok=True)
    yield client
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def url(s3):
    return f"s3://photos/{secrets.token_hex(4)}"


@pytest.fixture
def requests(s3, monkeypatch):
    """Counts what goes over the wire, by S3's names for it."""
    from aiobotocore.httpsession import AIOHTTPSession

    counts, send = Counter(), AIOHTTPSession.send

    async def counting(session, request):
        assert request.url.startswith(f"http://{LOOPBACK}:")
        counts["LIST" if "list-type=" in request.url else request.method] += 1
        return await send(session, request)

    monkeypatch.setattr(AIOHTTPSession, "send", counting)
    return counts


def test_photos_clips_and_shards_on_an_embedded_cluster(
    s3, url, environment, album, out, processes, protect, contents, write_photos, tiny_patch
):
    clips, pa = pytest.importorskip("clips"), pytest.importorskip("pyarrow")
    folder = album(4)
    photos = sorted(folder.iterdir())
    write_photos(folder / "a b" / "写真.png")
    clips.write(folder / "clip.mp4", clips.panning(3))
    table = pa.table({"jpg": [photo.read_bytes() for photo in photos]})
    pytest.importorskip("pyarrow.parquet").write_table(table, folder / "rows.parquet")
    with tarfile.open(folder / "samples.tar", "w") as archive:
        for photo in photos:
            archive.add(photo, photo.name)
    s3.put(f"{folder}/", f"{url}/", recursive=True)

    processes.environment |= environment
    process = processes.protect(url, "-o", f"{url}/out", "--videos", "--cluster", "local")
    assert [json.loads(line)["status"] for line in process.stdout] == ["written"] * 8
    again = protect([url], f"{url}/out", videos=True)
    assert {each.status for each in again} == {"already_done"}

    s3.get(f"{url}/out/", f"{out}/", recursive=True)
    protect([folder], out.with_name("threads"), videos=True)
    assert contents(out) == contents(out.with_name("threads"))
    names = "0.jpg", "a b/写真.png", "clip.mp4", "samples.tar"
    types = [s3.info(f"{url}/out/{name}")["ContentType"] for name in names]
    assert types == ["image/jpeg", "image/png", "video/mp4", "application/x-tar"]
    there, here = (briarpatch.check_files(each, patch=tiny_patch) for each in (f"{url}/out", out))
    assert there.counts == here.counts
    assert here.counts.total() == 14


def test_the_requests_are_those_in_the_docs(s3, url, requests, album, protect):
    def count(photos, **options):
        requests.clear()
        protect([f"{url}/{photos}"], f"{url}/out-{photos}", **options)
        return requests.copy()

    for photos in 1, 2:
        s3.put(f"{album(photos)}/", f"{url}/{photos}/", recursive=True)
    assert count(2) - count(1) == {"GET": 2, "PUT": 2}
    assert count(2) - count(1) == {"GET": 3}
    assert count(2, seed=1) - count(1, seed=1) == {"GET": 4, "PUT": 2}


def test_a_large_file_streams_in_parts_and_appears_whole_or_not_at_all(s3, url, monkeypatch):
    monkeypatch.setattr(remote, "BLOCK_BYTES", 5 * 2**20)
    folder, content = open_folder(url), os.urandom(6 * 2**20)
    folder.prepare(overwrite=False)
    with folder.draft("abandoned.tar", new=True) as draft:
        draft.file.write(content)
    with folder.draft("a.tar", new=True) as draft:
        draft.file.write(content)
        draft.file.write(b"end")
        assert folder.read("a.tar") is None
        draft.publish()
    assert folder.read("abandoned.tar") is None
    assert not s3.list_multipart_uploads("photos")

    for rival in b"small", content:
        with folder.draft("a.tar", new=True) as draft:
            draft.file.write(rival)
            with pytest.raises(NameTakenError):
                draft.publish()
    with pytest.raises(NameTakenError):
        folder.write("a.tar", b"another run's", new=True)
    assert folder.read("a.tar") == content + b"end"


def test_a_write_that_meets_another_is_tried_again(s3, url, album, protect, monkeypatch):
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    call, met = s3fs.S3FileSystem._call_s3, set()

    async def conflict_once(store, method, *arguments, **options):
        if "IfNoneMatch" in options and options["Key"] not in met:
            met.add(options["Key"])
            answer = {"Error": {"Code": "ConditionalRequestConflict"}}
            answer["ResponseMetadata"] = {"HTTPStatusCode": 409}
            raise translate_boto_error(ClientError(answer, "PutObject"))
        return await call(store, method, *arguments, **options)

    monkeypatch.setattr(s3fs.S3FileSystem, "_call_s3", conflict_once)
    folder = album(1)
    for status in "written", "already_done":
        assert [each.status for each in protect([folder], f"{url}/a::b[1]")] == [status]
    assert len(met) == 3


def test_the_missing_right_to_list_is_named_once(s3, url, album, out, protect, monkeypatch):
    s3.put(f"{album(2)}/", f"{url}/", recursive=True)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "cannot-list")
    s3fs.S3FileSystem.clear_instance_cache()
    with pytest.raises(BriarPatchError, match="s3:ListBucket"):
        protect([url], out)

    read = s3fs.S3FileSystem._cat_file

    async def read_as_on_amazon(*arguments, **options):
        """SeaweedFS tells anyone that a key is missing."""
        try:
            return await read(*arguments, **options)
        except FileNotFoundError:
            raise PermissionError("Access Denied") from None

    monkeypatch.setattr(s3fs.S3FileSystem, "_cat_file", read_as_on_amazon)
    s3fs.S3FileSystem.clear_instance_cache()
    with pytest.raises(BriarPatchError, match="s3:ListBucket"):
        protect([album(2)], f"{url}/out")
    assert {each.status for each in protect([album(2)], f"{url}/out", overwrite=True)} == {
        "written"
    }
