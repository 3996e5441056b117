from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from briarpatch import BriarPatchError
from briarpatch.canary.tables.columns import Column, ColumnType, data_rows_of, find_types
from briarpatch.tables.reading import read_table

quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.fixture
def table_of(write_csv, tmp_path):
    return lambda *rows: read_table(write_csv(tmp_path / "t.csv", rows))


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ("{n}", "number"),
        ("${n},000.50", "number"),
        ("{n},5", "number"),
        ("123456{n:02}", "number"),
        ("198703{n:02}", "date"),
        ("{n:02}071960", "date"),
        ("{n}071960", "date"),
        ("07{n:02}2001", "date"),
        ("{n:02}401960", "number"),
        ("{n:02}-Mar-1987", "date"),
        ("March {n}, 1987 5:30 PM", "date"),
        ("10:{n:02}", "text"),
        ("A-{n}", "text"),
        ("May", "category"),
    ],
)
def test_a_type_is_found_despite_blanks(cell, kind, table_of):
    rows = [[cell.format(n=n), "x"] for n in range(1, 29)] + [["NA", "x"], ["", "x"]]
    assert find_types(table_of(["a", "b"], *rows), {})[0].type == kind


@pytest.mark.parametrize(
    ("real", "rewritten", "other"),
    [
        ("4321.57", "4321.56982421875", "4321.58"),
        ("4321.57", "4.321,57", "4321,5"),
        ("1 234,5", "1234.50", "12345"),
        ("-$1,234.50", "-1.2345e3", "1234.5"),
        ("42.5", "\uff14\uff12\uff0e\uff15", "42"),
        ("0042", "41.8", "41.2"),
        ("0", "-0.2", "1"),
        ("4111111111111111111", "4111111111111111111.0", "4111111111111111112"),
    ],
)
def test_numbers_are_compared_at_the_real_precision(real, rewritten, other):
    column = Column.of("", [real], ColumnType.NUMBER)
    style = column.numbers.as_rewritten([rewritten])
    assert column.value(real) == style.read(rewritten) != style.read(other)


@quickly
@given(
    st.dates(date(1969, 1, 1), date(2068, 12, 31)),
    st.sampled_from(
        ["%Y-%m-%d 18:30", "%d/%m/%y", "%m/%d/%Y", "%Y/%m/%d", "%b %d, %Y", "%Y%m%d.0"]
    ),
)
def test_a_date_in_another_layout_is_the_same_date(day, layout):
    column = Column.of("", [f"{day:%d-%b-%Y}"], ColumnType.DATE)
    style = column.dates.as_rewritten([f"{day.replace(day=25):{layout}}"])
    assert not style.order_is_guessed
    assert style.read(f"{day:{layout}}") == column.read(f"{day:%d-%b-%Y}") is not None


def test_a_type_can_be_overridden(table_of):
    table = table_of(["zip", "day"], *([f"{n:05}", f"03/{n:02}/2020"] for n in range(1, 13)))
    assert find_types(table, {})[1].dates.order_is_guessed
    code, day = find_types(table, {"ZIP": "text", "day": "date:%m/%d/%Y"})
    assert (code.type, day.dates.order_is_guessed) == ("text", False)
    assert day.value("03/04/2020") == day.value("2020-03-04")
    for overrides, message in [
        ({"zip": "date"}, "'zip' cannot be read as date: it holds '00001'"),
        ({"day": "date:%Y-%m"}, "cannot be read as date:%Y-%m"),
        ({"zip": "integer"}, "is not one of number, date, category, text"),
    ]:
        with pytest.raises(BriarPatchError, match=message):
            find_types(table, overrides)


@pytest.mark.parametrize(
    ("first", "is_units"),
    [
        (["", "kg", "years"], True),
        (["name", "[kg]", ""], True),
        (["", "-", "-"], True),
        (["Ann", "unknown", "unknown"], False),
        (["Zed", "unknown", "41"], False),
        (["Zed", "NA", ""], False),
    ],
)
def test_a_row_of_units_is_named_and_is_not_data(first, is_units, table_of):
    rows = [["Ann", 60.5 + n, 20 + n] for n in range(30)]
    table, warnings = data_rows_of(table_of(["name", "weight", "age"], first, *rows))
    assert len(table.rows) == 31 - is_units
    assert ["line 2: is a row of units" in warning for warning in warnings] == [True] * is_units


def test_a_last_row_of_totals_is_not_data_unless_it_is_one_of_many(table_of):
    rows = [["Ann", 60], ["Bo", 70], ["Total", 130]]
    table, (warning,) = data_rows_of(table_of(["name", "weight"], *rows))
    assert table.column("name") == ["Ann", "Bo"]
    assert "line 4: is a row of totals" in warning
    assert data_rows_of(table_of(["name", "weight"], *rows, *rows))[1] == []
