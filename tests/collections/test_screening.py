"""Only what is known to be harmless travels with the photos."""

import base64
import io
import json
import pickle
import tarfile
import wave
import zipfile

import numpy as np
import pytest
from PIL import Image
from tars import read_tar, write_tar

import briarpatch
from briarpatch.errors import BriarPatchError

pa = pytest.importorskip("pyarrow", reason="needs the shards extra")
pq = pytest.importorskip("pyarrow.parquet")


def saved(save):
    save(content := io.BytesIO())
    return content.getvalue()


def picture(format):
    return saved(lambda file: Image.new("RGB", (40, 40), "grey").save(file, format))


def write_sound(file):
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(range(200)))


def write_zip(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.png", picture("PNG"))


VECTOR = np.linspace(0.1, 0.9, 96)
DOUBTFUL = {
    "binary PNM": picture("PPM"),
    "plain PNM": b"P2\n# grey\n2 2\n255\n1 2 3 4\n",
    "JPEG 2000": picture("JPEG2000"),
    "PDF": picture("PDF"),
    "SVG": b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>',
    "zip": saved(write_zip),
    "AVI": b"RIFF\x10\0\0\0AVI LIST",
    "array": saved(lambda file: np.save(file, VECTOR)),
    "pickle": pickle.dumps(VECTOR),
    "pickle as text": pickle.dumps(VECTOR.tolist(), 0),
    "vector as text": saved(lambda file: np.savetxt(file, VECTOR)),
    "vector in JSON": json.dumps({"clip": VECTOR.tolist()}).encode(),
    "base64": base64.encodebytes(picture("JPEG")),
    "deep JSON": b"[" * 2000 + b"]" * 2000,
    "cover art": b"ID3\3\0\0\0\0\0\x20APIC\0\0\0\0image/png\0" + picture("PNG"),
}
ABOUT = {
    "caption": "a face",
    "URL": "https://example.org/SECRET.jpg",
    "sha256": "SECRET",
    "exif": json.dumps({"GPS GPSLatitude": "SECRET"}),
    "source": {"image_url": "SECRET", "license_url": "https://example.org/by", "Colour": "SECRET"},
}
ABOUT_KEPT = {"caption": "a face", "source": {"license_url": "https://example.org/by"}}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_a_doubtful_member_stops_its_shard(kind, photos, tmp_path, out, protect, contents):
    shard = write_tar(tmp_path / "a.tar", {"0.jpg": photos[0], "0.extra": DOUBTFUL[kind]})
    error = protect([shard], out)[0].error
    assert '`drop_fields="extra' in error
    assert '`leave_fields="extra' in error
    assert not contents(out)
    protect([shard], out, leave_fields="extra")
    assert read_tar(out / "a.tar")["0.extra"] == DOUBTFUL[kind]
    protect([shard], out, drop_fields="extra")
    assert list(read_tar(out / "a.tar")) == ["0.jpg"]


def test_the_gate_passes_nothing_that_it_has_not_looked_into(painted, out, tiny_patch):
    out.mkdir()
    write_tar(out / "a.tar", {"0.jpg": painted[0], "0.extra": DOUBTFUL["array"]})
    for name, content in (DOUBTFUL | {"words": "é".encode(), "sound": saved(write_sound)}).items():
        (out / f"{name}.extra").write_bytes(content)
    report = briarpatch.check_files(out, patch=tiny_patch, require_disc=True)
    assert (report.failed, report.not_photos) == (len(DOUBTFUL) + 1, 2)
    report = briarpatch.check_files(out, patch=tiny_patch, require_disc=True, leave_fields="extra")
    assert not report.failed


def test_text_numbers_and_sound_are_copied(photos, painted, tmp_path, out, protect):
    others = {"0.txt": "[é] P1 is 3.5".encode(), "0.cls": b"3", "0.wav": saved(write_sound)}
    others |= {"0.json": b'{"box":  [0.5, 0.5, 9.5, 9.5], "similarity": NaN}', "0.empty": b""}
    protect([write_tar(tmp_path / "a.tar", {"0.jpg": photos[0]} | others)], out)
    assert read_tar(out / "a.tar") == {"0.jpg": painted[0]} | others


@pytest.mark.parametrize(
    "column",
    [
        pa.array([VECTOR]),
        pa.array([VECTOR], pa.list_(pa.float32(), 96)),
        pa.FixedShapeTensorArray.from_numpy_ndarray(VECTOR.reshape(1, 8, 12)),
        pa.array([[[[1, 2, 3]] * 4] * 4]),
        pa.array([{"label": 1, "inner": VECTOR}]),
        pa.array([VECTOR.tobytes()], pa.binary(VECTOR.nbytes)),
        pa.array([DOUBTFUL["base64"].decode()]),
    ],
    ids=lambda column: str(column.type)[:20],
)
def test_a_doubtful_column_stops_its_shard(column, photos, tmp_path, out, protect):
    pq.write_table(pa.table({"jpg": photos[:1], "extra": column}), shard := tmp_path / "a.parquet")
    assert "its field extra" in protect([shard], out)[0].error
    protect([shard], out, leave_fields="extra")
    assert pq.read_table(out / "a.parquet")["extra"] == pq.read_table(shard)["extra"]
    protect([shard], out, drop_fields="extra")
    assert pq.read_schema(out / "a.parquet").names == ["jpg"]


def test_a_photo_in_a_column_of_fixed_width_gets_its_disc(
    photos, tmp_path, out, protect, tiny_patch
):
    column = pa.array([photos[0].ljust(9000, b"\0")], pa.binary(9000))
    pq.write_table(pa.table({"thumbnail": column}), tmp_path / "a.parquet")
    protect([tmp_path / "a.parquet"], out)
    assert briarpatch.check_files(out, patch=tiny_patch).with_disc == 1


def test_a_nested_field_can_be_left_or_dropped(photos, painted, tmp_path, out, protect):
    items = [[{"photo": photos[0], "mask": photos[1], "vector": VECTOR}]]
    pq.write_table(pa.table({"items": items}), tmp_path / "a.parquet")
    protect([tmp_path / "a.parquet"], out, leave_fields="mask", drop_fields="items.vector")
    (row,) = pq.read_table(out / "a.parquet").to_pylist()
    assert row == {"items": [{"photo": painted[0], "mask": photos[1]}]}


@pytest.mark.parametrize("keyword", ["leave_fields", "drop_fields"])
def test_a_name_that_matches_nothing_is_an_error(keyword, photos, tmp_path, out, protect):
    shard = write_tar(tmp_path / "a.tar", {"0.jpg": photos[0], "0.mask.png": photos[1]})
    with pytest.raises(BriarPatchError, match=r'"msak"` matches no field.*jpg, mask\.png'):
        protect([shard], out, **{keyword: ["mask", "msak"]})
    assert not out.exists()


def test_a_tar_file_tells_nothing_of_the_original(photos, tmp_path, out, protect):
    members = {"._0.jpg": b"\0\5\x16\7SECRET", "0.jpg": photos[0], "0.url": b"SECRET"}
    members |= {"0.json": json.dumps(ABOUT).encode(), "0.meta": b"<x:xmpmeta>SECRET"}
    owner = {"uname": "SECRET", "uid": 501, "mtime": 9, "pax_headers": {"SCHILY.xattr.a": "SECRET"}}
    shard = write_tar(tmp_path / "a.tar", members, **owner)
    (result,) = protect([shard], out)
    assert b"SECRET" not in (out / "a.tar").read_bytes()
    assert json.loads(read_tar(out / "a.tar")["0.json"]) == ABOUT_KEPT
    with tarfile.open(out / "a.tar") as archive:
        assert [(each.uid, each.mtime) for each in archive] == [(0, 0)] * 2
    assert list(result.photo_notes.values()) == [1, 1]

    protect([shard], out, keep_metadata=True, leave_fields="Colour")
    assert read_tar(out / "a.tar")["0.json"] == members["0.json"]


def test_a_parquet_file_tells_nothing_of_the_original(photos, painted, tmp_path, out, protect):
    row = ABOUT | {"image": {"bytes": photos[0], "path": "C:\\SECRET\\0.jpg"}}
    row |= {"more": json.dumps(ABOUT)}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet", compression="none")
    protect([tmp_path / "a.parquet"], out)
    assert b"SECRET" not in (out / "a.parquet").read_bytes()
    assert pq.read_table(out / "a.parquet").to_pylist() == [
        ABOUT_KEPT
        | {"image": {"bytes": painted[0], "path": "0.jpg"}, "more": json.dumps(ABOUT_KEPT)}
    ]


def test_sidecars_are_screened_like_a_shards_members(album, out, protect, contents):
    folder = album(1)
    (folder / "0.json").write_text(json.dumps(ABOUT))
    (folder / "0.jpg.xmp").write_text("<x:xmpmeta>SECRET")
    (folder / "0.npy").write_bytes(DOUBTFUL["array"])
    (folder / "all.csv").write_text("file,colour\n0.jpg,SECRET\n")
    protect([folder], out, copy_others=True)
    assert contents(out).keys() == {"0.jpg", "0.json"}
    assert json.loads(contents(out)["0.json"]) == ABOUT_KEPT
    protect([folder], out, copy_others=True, leave_fields="npy")
    assert contents(out)["0.npy"] == DOUBTFUL["array"]
