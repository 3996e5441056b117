import json
import re
from collections import Counter
from datetime import date, timedelta

import pytest

from briarpatch.canary.tables.cells import meaning
from briarpatch.canary.tables.options import CanaryOptions
from briarpatch.canary.tables.plan import Planting, SecretKind
from briarpatch.canary.tables.planting import plant
from briarpatch.cli.main import main
from briarpatch.tables.reading import read_table


def plant_command(table, folder, *options, column="card"):
    return main(["canary", "plant", str(table), "--column", column, "-o", str(folder), *options])


def test_the_planted_table_holds_the_plan_and_every_real_row(accounts, accounts_csv, tmp_path):
    assert plant_command(accounts_csv, tmp_path, "--fraction", "0.2") == 0
    planting = Planting.load(tmp_path)
    canaries, counts = planting.plan.canaries, Counter(planting.table.column("card"))
    assert planting.real == accounts[1:]
    assert all(counts[canary.secret] == canary.copies for canary in canaries)
    assert all(re.fullmatch(r"\d{4}", canary.secret) for canary in canaries)
    assert [c.copies for c in canaries if c.kind is SecretKind.FREQUENT] == [15, 30, 45, 60, 150]
    assert {c.copies for c in canaries if c.kind is not SecretKind.FREQUENT} == {0, 1, 2, 5, 10}
    tied = next(canary for canary in canaries if canary.kind is SecretKind.TIED)
    assert planting.table.cells.count(tied.row) == 10


def test_odd_cells_and_headers_come_back_as_typed(write_csv, tmp_path):
    notes = ["NA", "", " padded ", 'two\r\nlines; "quoted"', "=1+1", "Zoë 你好"]
    rows = [(f"{7 * row:05}", notes[row % 6], "x", "1,5") for row in range(300)]
    header = ["Nº <id>", "", "twice", "twice"]
    table = write_csv(tmp_path / "odd.csv", [header, *rows], delimiter=";")
    table.write_bytes(b"\xef\xbb\xbf" + table.read_bytes())
    assert plant_command(table, tmp_path / "out", column="Nº <id>") == 0
    planting = Planting.load(tmp_path / "out")
    assert (planting.table.header, planting.table.delimiter, planting.real) == (header, ";", rows)


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d-%b-%Y",
        "%Y%m%d",
        "%d%m%Y",
        "%a, %d %B %Y",
        "%d.%m.%y",
    ],
)
def test_secret_dates_are_days_in_the_columns_range(layout, write_csv, tmp_path):
    days = [(date(1980, 1, 1) + timedelta(offset)).strftime(layout) for offset in range(4000)]
    table = write_csv(tmp_path / "t.csv", [["born"], *([day] for day in days[::13])])
    secrets = {
        c.secret for c in plant(read_table(table), CanaryOptions(columns="born")).plan.canaries
    }
    assert len(secrets) > 60
    assert secrets <= set(days) - set(days[::13])


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("0042", "42.0", True),
        ("4200", " 4.2E3", True),
        ("226802", "226,802", True),
        ("42", "42,0", True),
        ("2021-03-04", "2021-03-04 00:00:00", True),
        ("Ann", "ANN", True),
        ("Zo\u00eb", "Zoe\u0308", True),
        ("420", "42", False),
        ("4111111111111111111", "4111111111111111112", False),
        ("NaN", "NA", False),
    ],
)
def test_what_counts_as_the_same_value(one, other, same):
    assert (meaning(one) == meaning(other)) == same


def test_a_secret_that_already_occurs_is_reported(accounts, accounts_csv, tmp_path, capsys):
    assert plant_command(accounts_csv, tmp_path, "--secrets", f"{accounts[1][0]},9999") == 0
    warnings = capsys.readouterr().err
    assert f"'{accounts[1][0]}' already occurs" in warnings
    assert "9999" not in warnings


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("sex", ["--secrets", "X,Y"], "column 'sex' has no room for secrets"),
        ("pin", [], "no column 'pin'"),
        ("card", ["--person", "name,age"], "no column 'age'"),
        ("card", ["--secrets", "42,0042"], "two are the same value"),
        ("card", ["--secrets", "1,2", "--weights", "1"], "2 --secrets but 1 --weights"),
    ],
)
def test_a_bad_request_is_explained(column, options, message, accounts_csv, tmp_path, capsys):
    assert plant_command(accounts_csv, tmp_path / "out", *options, column=column) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_only_the_same_plan_replaces_a_plan(accounts_csv, tmp_path, capsys):
    assert plant_command(accounts_csv, tmp_path) == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert plant_command(accounts_csv, tmp_path) == 0
    assert plant_command(accounts_csv, tmp_path, "--seed", "1") == 2
    assert plant_command(tmp_path / "planted.csv", tmp_path) == 2
    assert re.search("already holds another plan.*is the input", capsys.readouterr().err, re.S)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade BriarPatch"),
        ({"format": "other"}, "not a canary plan"),
        ({"canaries": 3}, "is damaged"),
        ({"person": [9]}, "does not fit planted.csv"),
        ({"digest": ""}, "has changed since it was planted"),
    ],
)
def test_a_plan_that_cannot_be_used(change, message, accounts_csv, tmp_path, capsys):
    assert plant_command(accounts_csv, tmp_path) == 0
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps(json.loads(plan.read_text()) | change))
    assert main(["canary", "score", str(tmp_path), str(accounts_csv)]) == 2
    assert message in capsys.readouterr().err
