"""Shards are read back by the libraries that teams train with."""

import gzip
import io

import pytest
from PIL import Image
from tars import read_tar, write_tar

import briarpatch
from briarpatch.collections.screening import FieldRules
from briarpatch.collections.shards import open_shard

pa = pytest.importorskip("pyarrow", reason="needs the shards extra")
pq = pytest.importorskip("pyarrow.parquet")


def as_png(photo):
    Image.open(io.BytesIO(photo)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


@pytest.mark.parametrize("name", ["train-000.tar", "train-000.tar.gz"])
def test_webdataset_reads_the_same_samples(name, photos, painted, tmp_path, out, protect):
    webdataset = pytest.importorskip("webdataset")
    shard = tmp_path / name
    with webdataset.TarWriter(str(shard)) as writer:
        for number, photo in enumerate(photos):
            key = f"{'long/' * 30}é{9 - number}"
            writer.write({"__key__": key, "jpg": photo, "cls": number, "meta.json": {"n": number}})
    (result,) = protect([shard], out)

    before, after = (
        [sample | {"__url__": "", "__local_path__": ""} for sample in dataset]
        for path in (shard, out / name)
        for dataset in [webdataset.WebDataset(str(path), shardshuffle=False)]
    )
    assert after == [old | {"jpg": new} for old, new in zip(before, painted, strict=True)]
    assert (result.photos, protect([shard], out)[0].status) == (6, "already_done")


def test_datasets_reads_the_same_rows(photos, painted, tmp_path, out, protect):
    datasets = pytest.importorskip("datasets")
    image = datasets.Image(decode=False)
    features = {"image": image, "views": [image], "label": datasets.ClassLabel(names=["a", "b"])}
    features |= {"blob": datasets.Value("binary")}

    def columns(contents):
        cells = [{"bytes": each, "path": f"{row}.jpg"} for row, each in enumerate(contents)]
        views = [cells[: row % 3] for row in range(6)]
        return {"image": [None, *cells[1:]], "views": views, "label": [0, 1] * 3} | blobs

    blobs = {"blob": [b"%d" % row for row in range(6)]}
    original = datasets.Dataset.from_dict(columns(photos), datasets.Features(features))
    original.to_parquet(tmp_path / "train.parquet", batch_size=4)
    protect([tmp_path / "train.parquet"], out)

    result = datasets.Dataset.from_parquet(str(out / "train.parquet"), cache_dir=tmp_path / "cache")
    assert result.features == original.features
    assert result.to_dict() == columns(painted)
    assert pq.ParquetFile(out / "train.parquet").num_row_groups == 2


def test_a_failed_photo_takes_its_sample_out(photos, painted, tmp_path, out, tiny_patch):
    members = {"0.jpg": photos[0], "0.txt": b"zero", "1.txt": b"one", "1.jpg": photos[1][:700]}
    members |= {"2.a.jpg": photos[2], "2.b.jpg": b"", "3.jpg.gz": gzip.compress(photos[3])}
    members |= {"\udcff.jpg": b"?", "5.bin": photos[5]}
    shard = write_tar(tmp_path / "a.tar", members)
    for _ in "written", "already done":
        report = briarpatch.protect_files(shard, out, patch=tiny_patch, seed=0)
        assert report.failed == 4
        named = [each.input.removeprefix(f"{shard}:") for each in report.results[0].left_out]
        assert named == ["1.jpg", "2.b.jpg", "3.jpg.gz", "\\udcff.jpg"]
    assert read_tar(out / "a.tar") == {"0.jpg": painted[0], "0.txt": b"zero", "5.bin": painted[5]}


def test_a_failed_photo_takes_its_row_out(photos, painted, tmp_path, out, protect):
    cells = [{"bytes": photo, "path": None} for photo in photos[:4]]
    cells[1]["bytes"], cells[2] = b"not a photo", {"bytes": None, "path": "elsewhere.jpg"}
    table = pa.table({"image": cells, "jpg": photos[:4], "row": pa.array(range(4), pa.int8())})
    pq.write_table(table, tmp_path / "a.parquet", compression="zstd")
    (result,) = protect([tmp_path / "a.parquet"], out)

    written = pq.read_table(out / "a.parquet")
    assert written.schema == table.schema
    assert written.to_pylist() == [
        {"image": {"bytes": painted[row], "path": None}, "jpg": painted[row], "row": row}
        for row in (0, 3)
    ]
    assert "row 1 of image: is not in a format" in result.left_out[0].error
    assert "holds the path of a photo, and not the photo" in result.left_out[1].error
    assert pq.read_metadata(out / "a.parquet").row_group(0).column(0).compression == "ZSTD"


def test_a_field_with_photos_holds_nothing_else(photos, tmp_path, out, protect):
    cells = [{"photo": each, "hash": b"1234"} for each in (b"of an unknown format", photos[0])]
    pq.write_table(pa.table({"item": cells}), tmp_path / "a.parquet", row_group_size=1)
    (result,) = protect([tmp_path / "a.parquet"], out)
    (kept,) = pq.read_table(out / "a.parquet")["item"].to_pylist()
    assert (result.photos, len(result.left_out), kept["hash"]) == (1, 1, b"1234")


def test_masks_can_be_left_as_they_are(photos, painted, tmp_path, out, protect, tiny_patch):
    mask, fields = as_png(photos[1]), {"leave_fields": ["mask.png", "mask"]}
    (tmp_path / "in").mkdir()
    write_tar(tmp_path / "in/a.tar", {"0.jpg": photos[0], "0.mask.png": mask})
    pq.write_table(pa.table({"jpg": photos[:1], "mask": [mask]}), tmp_path / "in/a.parquet")
    assert [result.photos for result in protect([tmp_path / "in"], out)] == [2, 2]
    assert [result.photos for result in protect([tmp_path / "in"], out, **fields)] == [1, 1]
    assert read_tar(out / "a.tar") == {"0.jpg": painted[0], "0.mask.png": mask}
    assert pq.read_table(out / "a.parquet").to_pylist() == [{"jpg": painted[0], "mask": mask}]
    assert briarpatch.check_files(out, patch=tiny_patch).without_disc == 2
    assert briarpatch.check_files(out, patch=tiny_patch, **fields).without_disc == 0


def test_a_converted_photo_stays_in_its_sample(photos, tmp_path, out, protect):
    members = {"0.png": as_png(photos[0]), "1.png": as_png(photos[1]), "1.jpg": photos[2]}
    protect([write_tar(tmp_path / "a.tar", members)], out, format="jpeg")
    assert list(read_tar(out / "a.tar")) == ["0.jpg", "1.png.jpg", "1.jpg"]


def test_nothing_is_unpacked(photos, tmp_path, out, protect):
    members = {"../up.jpg": photos[0], f"{tmp_path}/absolute.jpg": photos[1]}
    shard = write_tar(tmp_path / "a.tar", members)
    before = set(tmp_path.rglob("*.jpg"))
    protect([shard], out)
    assert set(tmp_path.rglob("*.jpg")) == before
    assert list(read_tar(out / "a.tar")) == list(members)


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.parquet"])
def test_a_damaged_shard_fails_and_leaves_nothing(name, photos, tmp_path, out, protect, contents):
    shard = tmp_path / name
    if name.endswith("parquet"):
        pq.write_table(pa.table({"jpg": photos}), shard)
    else:
        write_tar(shard, {f"{number}.jpg": photo for number, photo in enumerate(photos)})
    whole = shard.read_bytes()
    between_members = whole.find(b"3.jpg\0")
    for length in {len(whole) // 2, max(between_members, 100)}:
        shard.write_bytes(whole[:length])
        assert "damaged or truncated" in protect([shard], out)[0].error
        assert not contents(out)


def test_a_shard_without_photos_is_not_copied(album, out, protect, contents):
    folder = album(1)
    pq.write_table(pa.table({"text": ["words"]}), folder / "a.parquet")
    write_tar(folder / "b.tar", {"0.txt": b"words"})
    protect([folder], out, copy_others=True)
    assert contents(out).keys() == {"0.jpg"}
    assert "holds no photos" in protect([folder / "b.tar"], out)[0].error


@pytest.mark.parametrize("name", ["a.tar", "a.parquet"])
def test_writing_keeps_up_with_reading(name, photos, tmp_path):
    contents = [photos[0] + row.to_bytes(2) + bytes(2**17) for row in range(320)]
    if name == "a.tar":
        write_tar(tmp_path / name, {f"{row}.jpg": each for row, each in enumerate(contents)})
    else:
        options = {"compression": "none", "use_dictionary": False, "write_batch_size": 8}
        pq.write_table(pa.table({"jpg": contents}), tmp_path / name, **options)
    target, held = io.BytesIO(), []
    with (tmp_path / name).open("rb") as source:
        shard = open_shard(source, name, FieldRules())
        samples = (held.append(source.tell() - target.tell()) or each for each in shard.samples())
        shard.write(samples, target)
    assert len(held) == 320
    assert max(held) < (tmp_path / name).stat().st_size / 2


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
def test_joined_archives_are_read_to_their_end(name, photos, painted, tmp_path, out, protect):
    parts = [write_tar(tmp_path / name, {f"{n}.jpg": photos[n]}).read_bytes() for n in range(3)]
    (tmp_path / name).write_bytes(b"".join(parts))
    protect([tmp_path / name], out)
    assert list(read_tar(out / name).values()) == painted[:3]


def test_the_gate_sees_an_archive_that_was_appended(photos, painted, tmp_path, tiny_patch):
    shard = tmp_path / "a.tar"
    parts = [write_tar(shard, {"0.jpg": each[0]}).read_bytes() for each in (painted, photos)]
    shard.write_bytes(b"".join(parts))
    report = briarpatch.check_files(shard, patch=tiny_patch)
    assert (report.with_disc, report.without_disc) == (1, 1)


def test_one_archive_may_be_gzipped_in_pieces(photos, painted, tmp_path, out, protect):
    whole = write_tar(tmp_path / "a.tar", {"0.jpg": photos[0], "1.jpg": photos[1]}).read_bytes()
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(whole[:700]) + gzip.compress(whole[700:]))
    protect([tmp_path / "a.tar.gz"], out)
    assert list(read_tar(out / "a.tar.gz").values()) == painted[:2]


@pytest.mark.parametrize("damage", ["no header", "no sector", "garbled", "a tail", "a wrong label"])
def test_damage_within_a_tar_file_fails_it(damage, photos, tmp_path, out, protect, contents):
    members = {"0.jpg": photos[0], "1.cls": b"yes", "1.jpg": photos[1], "2.jpg": photos[2]}
    whole = write_tar(shard := tmp_path / "a.tar", members).read_bytes()
    start = whole.find(b"1.cls")
    shard.write_bytes(
        {
            "no header": whole[:start] + bytes(512) + whole[start + 512 :],
            "no sector": whole[:start] + bytes(2048) + whole[start + 2048 :],
            "garbled": whole.replace(b"1.cls", b"7.cls"),
            "a tail": whole + photos[3],
            "a wrong label": gzip.compress(whole, 0).replace(b"yes", b"no!"),
        }[damage]
    )
    assert "damaged or truncated" in protect([shard], out)[0].error
    assert not contents(out)
