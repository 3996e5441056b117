import csv

import numpy as np
import pytest

NAMES = ["Ann", "Bo", "Cyd", "Dee", "Eli", "Flo", "Gus", "NA", "Ida", "Jo", "Kit", "Lou"]


@pytest.fixture(scope="session")
def write_csv():
    def write(path, rows, **dialect):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows(rows)
        return path

    return write


@pytest.fixture(scope="session")
def accounts():
    """A header and 1,500 rows about 60 people. Many card numbers begin with a zero."""
    rng = np.random.default_rng(0)
    cards = rng.choice(3000, 60, replace=False)
    people = [(f"{card:04}", NAMES[i % 12], "FM"[i % 2]) for i, card in enumerate(cards)]
    return [("card", "name", "sex"), *(people[i] for i in rng.integers(60, size=1500))]


@pytest.fixture(scope="session")
def accounts_csv(accounts, write_csv, tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("table") / "accounts.csv", accounts)
