"""How often the canary test is right about synthesizers that copy, and ones that do not.

docs/results.md sums it up. No figure is a timing, so the machine may be busy.
"""

import argparse
import json
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import synthesizers
from shared import SHARED, skip_without_data
from timing import print_header, print_row

from briarpatch import plant_canaries
from briarpatch.canary.tables.plan import Planting
from briarpatch.canary.tables.scoring import Examination

TABLES = {"adult": ("fnlwgt", []), "cards": ("cc_num", ["first", "last"])}
"""The column for the secrets, and those that tell who a row is about."""
OPTIONS = ("recommended", "no options")
FRESH = "Fresh real rows"
LEAKING = {
    "Copies": synthesizers.copies,
    "Copies with noise in every number": synthesizers.noisy_copies,
    "Copies with two cells of each row redrawn": synthesizers.two_cells_redrawn,
    "A bootstrap of 200 rows": synthesizers.bootstrap_of_200,
    "Neighbours mixed, as by SMOTE": synthesizers.mixed_neighbours,
    "Real values, each column resampled alone": synthesizers.resampled_columns,
}
HONEST = {
    "Independent columns": synthesizers.independent_columns,
    "A Gaussian copula": synthesizers.gaussian_copula,
}
ROWS_OF_A_LEAK = 4000
"""Few rows make a leak harder to find, and many make a false alarm likelier. So a leaking
synthesizer works from only this many of the planted rows, and an honest one from them all."""
TITLES = (*LEAKING, *HONEST, FRESH)
VERDICTS = ("leak", "inconclusive", "no leak found")


def trials(name: str, options: str, seed: int) -> dict[str, Any]:
    """For each synthesizer, the verdict and the first attack that found a leak."""
    table = pd.read_csv(SHARED / "data" / "tables" / f"{name}.csv", dtype=str)
    column, person = TABLES[name]
    extra = {"holdout": 0.2, "person": person} if options == "recommended" else {}
    rng = np.random.default_rng([seed, 1000])  # unrelated to the coins

    def plant(rows: pd.DataFrame) -> tuple[Planting, pd.DataFrame]:
        with tempfile.TemporaryDirectory() as folder:
            planted = plant_canaries(rows, columns=column, output=folder, seed=seed, **extra)
            return Planting.load(planted.folder), pd.read_csv(planted.table, keep_default_na=False)

    def score(planting: Planting, synthetic: pd.DataFrame) -> list[str | None]:
        """What `canary score` decides, without the rest of its report."""
        examination = Examination(planting, [synthetic])
        return [examination.verdict, next(examination.leaks(), None)]

    half = table.sample(frac=0.5, random_state=rng)
    whole, planted = plant(table)
    some = planted.sample(ROWS_OF_A_LEAK, random_state=rng).reset_index(drop=True)
    return (
        {title: score(whole, make(some, rng)) for title, make in LEAKING.items()}
        | {title: score(whole, make(planted, rng)) for title, make in HONEST.items()}
        | {FRESH: score(plant(half)[0], table.drop(half.index))}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for results, to continue from")
    args = parser.parse_args()
    skip_without_data()

    columns = list(product(TABLES, OPTIONS))
    verdicts, finders = Counter[tuple[Any, ...]](), Counter[tuple[Any, ...]]()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := args.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for seed, column in product(range(args.first_seed, args.first_seed + args.seeds), columns):
            kept = folder / f"{seed} {' '.join(column)}.json"
            if not kept.exists():
                kept.write_text(json.dumps(trials(*column, seed)))
            for title, (verdict, attack) in json.loads(kept.read_text()).items():
                verdicts[title, column, verdict] += 1
                finders.update([(title, column, attack)] if attack else [])

    print(f"Runs out of {args.seeds}: {' / '.join(VERDICTS)}")
    print_header("Synthesizer", *map(", ".join, columns))
    for title in TITLES:
        cells = (" / ".join(str(verdicts[title, c, v]) for v in VERDICTS) for c in columns)
        print_row(title, *cells)
    print_header("First found by", *map(", ".join, columns))
    for title in TITLES:
        found = (
            [f"{k[2]} {n}" for k, n in finders.items() if k[:2] == (title, c)] for c in columns
        )
        print_row(title, *map(", ".join, found))


if __name__ == "__main__":
    main()
