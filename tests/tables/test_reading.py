import datetime as dt
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from briarpatch import BriarPatchError
from briarpatch.tables import limits, parquet
from briarpatch.tables.photo_columns import photo_columns
from briarpatch.tables.reading import read_table
from briarpatch.tables.writing import csv_for_people


def test_a_dataframe_is_read_as_text_from_the_working_folder():
    frame = pd.DataFrame(
        {
            "file": [Path("a.jpg"), Path("b.jpg")],
            "group": pd.Categorical(["x", None]),
            "share": pd.array([0.1, None], "float32"),
            7: [True, False],
        }
    )
    for source in (frame, frame.set_index("file")):
        table = read_table(source)
        assert table.header == ["file", "group", "share", "7"]
        assert table.cells == [("a.jpg", "x", "0.1", "True"), ("b.jpg", "", "", "False")]
        assert table.path.parent.resolve() == Path.cwd()


def test_parquet_is_written_back_with_its_types(tmp_path):
    moment = dt.datetime(2020, 1, 2, 3, 4, 5)
    original = pa.table(
        {
            "int": pa.array([1, None], pa.int16()),
            "float": pa.array([0.1, 4321.57], pa.float32()),
            "money": [Decimal("1.50"), Decimal("20.00")],
            "day": [moment.date(), None],
            "moment": pa.array([moment, moment], pa.timestamp("ns", "Europe/Paris")),
            "time": [moment.time(), None],
            "span": [dt.timedelta(1), None],
            "flag": [True, False],
            "category": pa.array(["a", None]).dictionary_encode(),
            "text": ["", "é"],
            "nothing": [None, None],
        }
    )
    pq.write_table(original, tmp_path / "in.parquet")
    table = read_table(str(tmp_path / "in.parquet"))
    assert table.cells[0][:4] == ("1", "0.1", "1.50", "2020-01-02")
    (tmp_path / "out.parquet").write_bytes(parquet.encode(tmp_path, table.cells, table.layout))
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(tmp_path / "in.parquet"))


def test_a_long_cell_is_read(tmp_path):
    (tmp_path / "t.csv").write_text(f"id,essay\n1,{'a' * 200_000}")
    assert read_table(tmp_path / "t.csv").column("essay") == ["a" * 200_000]


def test_what_cannot_be_read_is_explained(tmp_path):
    pq.write_table(pa.table({"tags": [[1, 2]]}), tmp_path / "lists.parquet")
    (tmp_path / "text.parquet").write_text("a,b\n1,2\n")
    for source, message in [
        (tmp_path / "lists.parquet", "lists.parquet: column 'tags' holds list"),
        (tmp_path / "text.parquet", "text.parquet: cannot be read as Parquet"),
        (tmp_path / "absent.parquet", "absent.parquet: cannot be read as Parquet: No such file"),
        (pd.DataFrame({"a": []}), "DataFrame: has no rows"),
        ({"a": [1]}, "a path or a pandas DataFrame, not dict"),
    ]:
        with pytest.raises(BriarPatchError, match=message):
            read_table(source)


def test_a_formula_stays_text_and_a_number_stays_a_number():
    cells = ["=1+1", " @x", "-1+A1", "+cmd", "a=b", "-1", "+1.5e-3", "-"]
    lines = csv_for_people(["=title"], ([cell] for cell in cells)).decode().splitlines()
    assert lines == ["'=title", "'=1+1", "' @x", "'-1+A1", "'+cmd", *cells[4:]]


@pytest.mark.parametrize("odd", ["a;b.jpg", "a|b.jpg", "a\tb.jpg"])
@pytest.mark.parametrize("place", range(3))
def test_a_delimiter_in_one_name_does_not_make_titles_of_the_others(odd, place, tmp_path):
    names = ["1.jpg", "2.jpg"]
    names.insert(place, odd)
    (tmp_path / "t.csv").write_text("\n".join(["file", *names]))
    assert read_table(tmp_path / "t.csv").column("file") == names


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"text": ["a face"], "file_name": ["a.JPG"]}, [1]),
        ({"image": ["a.jpg"], "note": [""], "padded": ["b.png"]}, [0, 2]),
        ({"mask": ["a.png"], "File": ["a"]}, [1, 0]),
        ({"id": ["a"], "group": ["x"]}, [0]),
    ],
)
def test_photo_columns_are_found_wherever_they_are(columns, expected):
    assert photo_columns(read_table(pd.DataFrame(columns))) == expected


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize(
    ("unit", "most"), [("rows", 999), ("columns", 1), ("cells", 1999), ("bytes", 100_000)]
)
def test_a_table_past_a_limit_is_refused(unit, most, suffix, tmp_path, monkeypatch):
    """Parquet stores the long cell once, so only reading it shows how large the table is."""
    frame, path = pd.DataFrame({"a": ["x" * 200] * 1000, "b": 1}), tmp_path / f"t{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)
    monkeypatch.setitem(limits.MOST, unit, most)
    with pytest.raises(BriarPatchError, match=f"t{suffix}: has more than {most:,} {unit}"):
        read_table(path)
    monkeypatch.setitem(limits.MOST, unit, 300_000 if unit == "bytes" else most + 1)
    assert len(read_table(path).rows) == 1000
