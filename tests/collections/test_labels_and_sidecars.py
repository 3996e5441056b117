import csv

import pytest

import briarpatch


def rows_of(path, delimiter=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture
def data(tmp_path, write_photos):
    names = "images/a.jpg", "images/b.gif", "images/unlisted.jpg", "../outside.jpg"
    (tmp_path / "data").mkdir()
    write_photos(*(tmp_path / "data" / name for name in names))
    return tmp_path / "data"


def test_the_table_comes_back_with_the_new_names(data, out, protect, contents, tiny_patch):
    names = "images/a.jpg", "images\\b.gif", "images/gone.jpg", "../outside.jpg", "images/a.jpg"
    lines = [f'00{row};{name};"é; ""x"""' for row, name in enumerate(names)]
    (data / "labels.csv").write_text("\n".join(["id;file;note", *lines]), "utf-8-sig")
    report = briarpatch.protect_files(data / "labels.csv", out, patch=tiny_patch, seed=0)

    assert contents(out).keys() == {"images/a.jpg", "images/b.png", "outside.jpg", "labels.csv"}
    assert rows_of(out / "labels.csv", ";") == [
        ["id", "file", "note"],
        ["000", "images/a.jpg", 'é; "x"'],
        ["001", "images/b.png", 'é; "x"'],
        ["003", "outside.jpg", 'é; "x"'],
        ["004", "images/a.jpg", 'é; "x"'],
    ]
    assert ["gone.jpg" in result.input for result in report.results if result.error] == [True]
    columns, rows = report.warnings
    assert ("keeps the columns id, note." in columns, "lacks 1 row" in rows) == (True, True)
    again = briarpatch.protect_files(data / "labels.csv", out, patch=tiny_patch, seed=0)
    assert not again.written
    assert briarpatch.check_files(out / "labels.csv", patch=tiny_patch).counts.total() == 4


def test_the_table_loses_the_attribute_and_its_formulas(data, out, protect, write_photos):
    write_photos(data / "=b.jpg")
    lines = [
        "file,Colour,url,note",
        "images/a.jpg,warm,https://a.org/a.jpg,=2+2",
        "=b.jpg,cool,,-1",
    ]
    (data / "labels.csv").write_text("\n".join(lines))
    assert not any(result.error for result in protect([data / "labels.csv"], out))
    expected = [["file", "note"], ["images/a.jpg", "'=2+2"], ["./=b.jpg", "-1"]]
    assert rows_of(out / "labels.csv") == expected
    protect([data / "labels.csv"], out, leave_fields="Colour", drop_fields="note")
    assert rows_of(out / "labels.csv")[:2] == [["file", "Colour"], ["images/a.jpg", "warm"]]


def test_every_photo_column_is_protected_wherever_it_is(data, out, protect, contents):
    lines = ["text,was,left,right", "x,old.jpg,images/a.jpg,images/b.gif"]
    lines += ["y,old.jpg,images/a.jpg,", "z,old.jpg,images/a.jpg,gone.jpg"]
    (data / "pairs.csv").write_text("\n".join(lines))
    protect([data / "pairs.csv"], out)
    assert contents(out).keys() == {"images/a.jpg", "images/b.png", "pairs.csv"}
    assert rows_of(out / "pairs.csv")[1:] == [
        ["x", "old.jpg", "images/a.jpg", "images/b.png"],
        ["y", "old.jpg", "images/a.jpg", ""],
    ]


def test_a_table_may_grow_but_another_does_not_replace_it(data, out, protect):
    for names in ["a.jpg"], ["a.jpg", "b.gif"]:
        (data / "images/labels.csv").write_text("\n".join(["file", *names]))
        assert protect([data / "images/labels.csv"], out)[-1].status == "written"
    (data / "labels.csv").write_text("file\nimages/unlisted.jpg")
    assert "`keep_both=True`" in protect([data / "labels.csv"], out)[-1].error


def test_the_photos_may_lie_in_another_folder(data, out, protect):
    (data / "labels.tsv").write_text("photo\tgroup\na.jpg\tx\n")
    assert "`images=...`" in protect([data / "labels.tsv"], out)[0].error
    protect([data / "labels.tsv"], out, images=data / "images")
    assert rows_of(out / "labels.tsv", "\t") == [["photo", "group"], ["a.jpg", "x"]]


def test_an_accent_may_be_stored_either_way(data, out, protect, write_photos):
    write_photos(data / "e\u0301.jpg")
    (data / "labels.csv").write_text("file\n\xe9.jpg\n", "utf-8")
    assert [result.status for result in protect([data / "labels.csv"], out)] == ["written"] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("images/a.jpg,x\nimages/b.gif,y\n", "needs a header"),
        ("card,name\n1234,Ann\n", "none of its columns names photos"),
        ("file,group\n", "has no rows"),
    ],
)
def test_a_table_that_is_no_labels_file_fails(text, cause, data, out, protect, contents):
    (data / "labels.csv").write_text(text)
    (result,) = protect([data / "labels.csv"], out)
    assert cause in result.error
    assert not contents(out)


def test_the_table_never_replaces_itself(data, protect):
    (data / "labels.csv").write_text(text := "file,group\nimages/b.gif,x\n")
    results = protect([data / "labels.csv"], data, overwrite=True)
    assert "would replace the input" in results[-1].error
    assert (data / "labels.csv").read_text() == text


def test_others_are_copied_unless_they_may_hold_pictures(album, out, protect, contents):
    folder = album(1)
    for name in "0.txt", "0.jpg.xmp", "more.zip", "old.avi", "scan.pdf", "raw.cr3", ".DS_Store":
        (folder / name).write_text(name)
    protect([folder], out)
    assert contents(out).keys() == {"0.jpg"}
    protect([folder], out, copy_others=True)
    assert contents(out).keys() == {"0.jpg", "0.txt", "0.jpg.xmp"}
    assert contents(out)["0.txt"] == b"0.txt"
    assert "copied" not in {result.status for result in protect([folder], out, copy_others=True)}


def test_a_labelled_photo_brings_its_own_sidecars(data, out, protect, contents):
    (data / "labels.csv").write_text("file,group\nimages/a.jpg,x\n")
    for name in "a.txt", "a.jpg.json", "unlisted.txt", "a.b.txt":
        (data / "images" / name).write_text(name)
    protect([data / "labels.csv"], out, copy_others=True)
    expected = {"labels.csv", "images/a.jpg", "images/a.txt", "images/a.jpg.json"}
    assert contents(out).keys() == expected


def test_a_caption_follows_its_renamed_photo(tmp_path, out, write_photos, protect, contents):
    write_photos(tmp_path / "a/x.jpg", tmp_path / "b/x.jpg")
    for name in "b/x.txt", "b/x.jpg.xmp":
        (tmp_path / name).write_text(name)
    protect([tmp_path / "a", tmp_path / "b"], out, copy_others=True)
    assert contents(out).keys() == {"x.jpg", "x-2.jpg", "x-2.txt", "x-2.jpg.xmp"}
