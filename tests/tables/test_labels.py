import numpy as np
import pytest

from briarpatch import BriarPatchError
from briarpatch.tables.labels import read_labels
from briarpatch.tables.reading import read_table

COUNT = 24
ROWS = [[f"{row}.jpg", ["Female", "Male"][row % 2], str(row // 2 % 2)] for row in range(COUNT)]
HEADER = ["file", "gender", "old"]


def text_of(rows, header=HEADER, delimiter=","):
    return "".join(delimiter.join(cells) + "\n" for cells in [header, *rows])


CLEAN = text_of(ROWS)


@pytest.fixture
def read(tmp_path):
    for row in range(COUNT):
        (tmp_path / f"{row}.jpg").touch()

    def read(text, sensitive="gender", task="old", encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.csv", sensitive, [task])

    return read


def with_task(no, yes):
    return text_of([[file, group, [no, yes][int(task)]] for file, group, task in ROWS])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        text_of(ROWS, delimiter=";"),
        text_of(ROWS, delimiter="\t"),
        text_of(ROWS, delimiter=" , "),
        "sep=;\n" + text_of(ROWS, delimiter=";"),
        "Faces,,\n\n" + CLEAN + ",,\n\n",
        text_of(ROWS, header=["image_id", "Gender", "OLD"]),
        text_of([cells[::-1] for cells in ROWS], header=HEADER[::-1]),
        text_of([["b.jpg", *cells[::-1]] for cells in ROWS], ["was", "old", "gender", "name"]),
        CLEAN.replace("Male", "MALE", 1),
        CLEAN.replace("Male", "\uff2dale", 1),
        CLEAN + "absent.jpg,,1\nabsent.jpg,NA,0\n",
        with_task("-1", "1"),
        with_task("FALSE", "True"),
        with_task("0.0", "1.0"),
    ],
)
def test_files_as_people_save_them(read, text):
    labels = read(text)
    assert [photo.name for photo in labels.photos] == [cells[0] for cells in ROWS]
    assert labels.group_names == ["Female", "Male"]
    assert labels.groups.tolist() == [0, 1] * 12
    assert labels.tasks[:, 0].tolist() == [0, 0, 1, 1] * 6


def test_markdown_fences_are_not_rows(tmp_path):
    (tmp_path / "pasted.csv").write_text(f"```csv\n{CLEAN}```\n", encoding="utf-8")
    table = read_table(tmp_path / "pasted.csv")
    assert (table.header, [row.cells for row in table.rows]) == (HEADER, ROWS)


def test_celeba_as_published(read):
    lines = [f"{row}.jpg {[-1, 1][row % 2]:2} {[-1, 1][row // 2 % 2]:2}" for row in range(COUNT)]
    labels = read("\r\n".join([str(COUNT), "Male Young ", *lines, ""]), "Male", "Young")
    assert labels.group_names == ["-1", "1"]
    assert labels.tasks[:, 0].tolist() == [0, 0, 1, 1] * 6


def test_a_task_picked_by_value_with_a_blank(read):
    ages = ["", "20-29", "40-49", "more than 70"] * 6
    text = text_of([[*cells[:2], age] for cells, age in zip(ROWS, ages, strict=True)])
    labels = read(text, task="old=40-49,more than 70")
    np.testing.assert_array_equal(labels.tasks[:, 0], [np.nan, 0, 1, 1] * 6)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"sensitive": "sex"}, "no column 'sex'. Its columns are: file, gender, old"),
        (CLEAN, {"task": "old=2"}, "no value '2'. Its values are: 0, 1"),
        (with_task("young", "old"), {}, "not yes/no: line 2 has 'young'"),
        (with_task("0", "0"), {}, "0 yes and 24 no"),
        (CLEAN.replace("Female", "Male"), {}, "only one group, 'Male'"),
        (text_of(ROWS[:8]), {}, "too few rows"),
        (CLEAN.replace("\n3.jpg", "\nabsent.jpg"), {}, r"1 of 24 photos are missing.*line 5"),
        (CLEAN.replace("\n3.jpg", "\n" + "long" * 99), {}, "1 of 24 photos are missing"),
        (CLEAN + "1.jpg,Male,1,extra\n", {}, "line 26: 4 cells, but the header has 3"),
        (CLEAN + '"1.jpg,Male,1\n', {}, "not valid CSV"),
        (text_of(ROWS, header=["file", "gender", "gender"]), {}, "more than one column"),
        (CLEAN, {"encoding": "utf-16"}, "not UTF-8"),
        ("", {}, "no rows"),
    ],
)
def test_a_bad_file_is_explained(read, text, options, message):
    with pytest.raises(BriarPatchError, match=rf"labels\.csv.*{message}"):
        read(text, **options)


def test_a_split_shares_out_every_group_and_label(read):
    part, rest = read(CLEAN).split(1 / 3, np.random.default_rng(0))
    assert len(set(part.photos) | set(rest.photos)) == len(part) + len(rest) == COUNT
    assert np.bincount(2 * part.groups + part.tasks[:, 0].astype(int)).tolist() == [2, 2, 2, 2]
    assert part.table.column("file") == [photo.name for photo in part.photos]
