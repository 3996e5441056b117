"""Add canaries to a table: secrets in copies of real rows, and rows about made-up people."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from briarpatch.canary.tables.candidates import unseen_values
from briarpatch.canary.tables.columns import Column, ColumnType, by_value, data_rows_of, find_types
from briarpatch.canary.tables.holdout import FEWEST_FLIPS, divide
from briarpatch.canary.tables.options import POST_WEIGHTS, CanaryOptions
from briarpatch.canary.tables.plan import (
    Canary,
    CanaryRow,
    Plan,
    Planting,
    SecretKind,
    digest_of,
)
from briarpatch.errors import BriarPatchError
from briarpatch.files import same_file
from briarpatch.progress import stage
from briarpatch.stats.one_run_audit import guesses_for
from briarpatch.tables.reading import (
    DATA_FRAME,
    Cells,
    Row,
    Table,
    TableSource,
    columns_of,
    read_table,
)

MIN_ROWS = 20
TIED_COPIES = 10
FEWEST_COINS, MOST_COINS, ROWS_PER_COIN, ROWS_PER_CANARY_ROW = 60, 400, 10, 50
FEWEST_RARE, MOST_RARE, ROWS_PER_RARE = 3, 10, 500
DRAWS_PER_CANARY_ROW = 20
RIVALS = 10
"""At least this many candidates are left over, for a secret to be ranked among."""


class NoRoomError(BriarPatchError):
    """A column has too few unseen values to draw secrets from."""


def read_real_table(source: TableSource, outputs: Iterable[Path]) -> tuple[Table, list[str]]:
    """The table's data and any warnings, once it is certain that no output would replace it."""
    with stage("Reading the table"):
        table = read_table(source)
        for output in outputs:
            if table.path is not DATA_FRAME and same_file(output, table.path):
                raise BriarPatchError(f"{output}: is the input. Choose another folder.")
        return data_rows_of(table)


def plant(
    table: Table,
    options: CanaryOptions,
    *,
    holdout: float | None = None,
    secrets_only: bool = False,
) -> Planting:
    """With `secrets_only`, no canary rows are added, and every chosen column must hold secrets."""
    chosen = dict.fromkeys(map(table.index, options.columns))
    person = [table.index(name) for names in options.person for name in _split(table, names)]
    if len(table.rows) < MIN_ROWS:
        raise BriarPatchError(
            f"{table.path}: has {len(table.rows)} rows, and canaries need {MIN_ROWS} to hide among"
        )
    types = find_types(table, options.types or {})
    rng = np.random.default_rng(options.seed)
    holdout_rng, rows_rng = rng.spawn(2)
    division = divide(table, types, person, holdout, holdout_rng)
    dealer = _Dealer(table, types, division.lenders, options, rng)

    needs_secrets = secrets_only or bool(options.secrets)
    canaries, without_secrets = list[Canary](), list[int]()
    for column in chosen:
        try:
            # A category that nobody has is no valid value, and a synthesizer would drop it.
            if needs_secrets or types[column].type is not ColumnType.CATEGORY:
                canaries += dealer.secrets(column)
        except NoRoomError:
            if needs_secrets:
                raise
        if not canaries or canaries[-1].column != column:
            without_secrets.append(column)
    canary_rows = [] if secrets_only else dealer.canary_rows(without_secrets, rows_rng)
    if not canaries and not canary_rows:
        raise BriarPatchError(
            f"{table.path}: column {table.header[without_secrets[0]]!r} has no room for secrets, "
            "and too few combinations of the table's values are unseen to make canary rows. "
            "Choose a column such as an account number or a name."
        )

    added = [
        canary.row or dealer.carrier(canary.column, canary.secret)
        for canary in canaries
        for _ in range(canary.copies)
    ] + [canary.row for canary in canary_rows if canary.planted]
    # The real rows keep their order, and the added ones fall anywhere among them.
    size = len(division.trained) + len(added)
    places = dict(zip(rng.permutation(size).tolist(), added, strict=False))
    real = iter(division.trained)
    rows = [Row(place + 2, list(places.get(place) or next(real))) for place in range(size)]
    planted = replace(table, rows=rows)
    plan = Plan(
        source=table.path.name,
        seed=options.seed,
        person=person,
        guesses=guesses_for(sum(canary.kind is SecretKind.COIN for canary in canaries)),
        digest=digest_of(planted.cells),
        added_rows=sorted(places),
        canaries=canaries,
        types=types,
        without_secrets=without_secrets,
        canary_rows=canary_rows,
        holdout=division.holdout,
    )
    return Planting(planted, plan)


def with_secret(row: Cells, column: int, secret: str) -> Cells:
    return (*row[:column], secret, *row[column + 1 :])


@dataclass(frozen=True)
class _Dealer:
    """Deals canaries and controls from one shuffled deck, so only planting tells them apart."""

    table: Table
    types: list[Column]
    lenders: list[Cells]
    options: CanaryOptions
    rng: np.random.Generator

    def secrets(self, index: int) -> Iterator[Canary]:
        table, options, column = self.table, self.options, self.types[index]
        size, cells = len(table.rows), [row[index] for row in table.cells]
        weights = _weights(options, column)
        rare = options.rare or int(np.clip(size // ROWS_PER_RARE, FEWEST_RARE, MOST_RARE))
        tied = rare if len(table.header) > 1 else 0
        coins = self._coins(ROWS_PER_COIN)
        others = len(weights) + rare * len(options.copies) + tied + RIVALS

        named = set(column.values(options.secrets))
        unseen = unseen_values(column, cells, coins + others, self.rng)
        deck = [cell for cell in unseen if column.value(cell) not in named]
        if len(deck) < (needed := (options.coins or FEWEST_COINS) + others):
            raise NoRoomError(
                f"{table.path}: column {column.name!r} has no room for secrets: its format "
                f"leaves {len(deck):,} unseen values, and {needed:,} are needed. Choose a column "
                "such as an account number or a name, or lower `coins=...` and `rare=...`."
            )
        coins = min(coins, len(deck) - others)

        occurring = Counter(column.values(cells))
        secrets = options.secrets or [deck.pop() for _ in weights]
        for secret, weight in zip(secrets, weights, strict=True):
            copies = max(1, round(options.fraction * size * weight / sum(weights)))
            yield Canary(
                index, secret, SecretKind.FREQUENT, copies, None, occurring[column.value(secret)]
            )
        for copies in options.copies:
            yield from (Canary(index, deck.pop(), SecretKind.RARE, copies) for _ in range(rare))
        flips = [(SecretKind.COIN, heads) for heads in self.rng.integers(2, size=coins).tolist()]
        for kind, copies in [(SecretKind.TIED, TIED_COPIES)] * tied + flips:
            secret = deck.pop()
            yield Canary(index, secret, kind, copies, self.carrier(index, secret))

    def carrier(self, column: int, secret: str) -> Cells:
        return with_secret(self.lenders[self.rng.integers(len(self.lenders))], column, secret)

    def canary_rows(self, evenly: Sequence[int], rng: np.random.Generator) -> list[CanaryRow]:
        """Each cell comes from another person. In the columns `evenly`, rare values are as likely
        as common ones."""
        wanted = self._coins(ROWS_PER_CANARY_ROW)
        if evenly and not self.options.coins:  # with no secrets, the verdict may rest on them
            wanted *= 2
        columns = []
        for index, cells in enumerate(columns_of(self.lenders)):
            choices = sorted(set(cells)) if index in evenly else cells
            picks = rng.integers(len(choices), size=DRAWS_PER_CANARY_ROW * wanted)
            columns.append([choices[pick] for pick in picks])
        drawn = [row for row in zip(*columns, strict=True) if any(map(str.strip, row))]
        seen = set(by_value(self.types, self.table.cells))
        different = dict(zip(by_value(self.types, drawn), drawn, strict=True))
        rows = [row for values, row in different.items() if values not in seen][:wanted]
        if len(rows) < FEWEST_FLIPS:
            return []
        return list(map(CanaryRow, rows, (rng.random(len(rows)) < 0.5).tolist()))

    def _coins(self, rows_per_coin: int) -> int:
        usual = np.clip(len(self.table.rows) // rows_per_coin, FEWEST_COINS, MOST_COINS)
        return int(self.options.coins or usual)


def _weights(options: CanaryOptions, column: Column) -> tuple[float, ...]:
    secrets = options.secrets
    if len(set(column.values(secrets)) - {""}) < len(secrets):
        raise BriarPatchError("`secrets=...`: one is empty, or two are the same value")
    usual = POST_WEIGHTS if len(secrets) in (0, len(POST_WEIGHTS)) else (1.0,) * len(secrets)
    weights = options.weights or usual
    if secrets and len(weights) != len(secrets):
        raise BriarPatchError(
            f"There are {len(secrets)} `secrets=...` but {len(weights)} `weights=...`"
        )
    return weights


def _split(table: Table, names: str) -> list[str]:
    return [names] if table.has(names) else [name.strip() for name in names.split(",")]
