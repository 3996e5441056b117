"""What a user can ask to have planted, and how it is scored."""

from collections.abc import Mapping
from pathlib import Path

from briarpatch.arguments import MOST_SEED
from briarpatch.options import REQUIRED, Options, option

POST_WEIGHTS = (5, 10, 15, 20, 50)
_CANARIES = "the canaries of each column"


class TypeOptions(Options):
    types: Mapping[str, str] | None = option(
        None,
        "number, date, category or text, or a layout such as date:%m/%d/%Y; may repeat "
        "(default: found from the cells)",
        flag="--type",
        metavar="COLUMN=TYPE",
    )


class CanaryOptions(TypeOptions):
    """What to plant in each of `columns`. A size that is None grows with the table."""

    columns: tuple[str, ...] = option(
        REQUIRED, "where to plant the secrets; may repeat", flag="--column"
    )
    person: tuple[str, ...] = option(
        (),
        "the columns that tell who a row is about, as A,B (default: the whole row)",
        metavar="COLUMNS",
    )
    seed: int = option(0, "decides the canaries", high=MOST_SEED)
    secrets: tuple[str, ...] = option(
        (),
        "the frequent secrets (default: drawn in the column's format)",
        metavar="A,B",
        commas=True,
        group=_CANARIES,
    )
    weights: tuple[float, ...] = option(
        (),
        f"their shares (default: {','.join(map(str, POST_WEIGHTS))}, "
        "or equal if not five are named)",
        metavar="X,Y",
        commas=True,
        low=1e-9,
        group=_CANARIES,
    )
    fraction: float = option(
        0.01, "their rows together, as a share of the table", high=1, group=_CANARIES
    )
    copies: tuple[int, ...] = option(
        (2, 5, 10),
        "of the rare secrets, besides the coins' 1",
        metavar="N,M",
        commas=True,
        low=2,
        high=1000,
        group=_CANARIES,
    )
    rare: int | None = option(
        None,
        "secrets for each number of copies, and tied to a person (default: 3 to 10)",
        low=1,
        high=100,
        group=_CANARIES,
    )
    coins: int | None = option(
        None,
        "secrets, and canary rows, that a coin flip plants once or keeps as controls "
        "(default: 60 to 400)",
        low=20,
        high=5000,
        group=_CANARIES,
    )


class PlantOptions(CanaryOptions):
    output: Path = option(REQUIRED, "the folder to write to", flag="-o --out", metavar="DIR")
    holdout: float | None = option(
        None,
        "keep back this share of the rows, or of the people with --person, as controls for "
        "the attacks that need no exact replay (recommended: 0.2)",
        metavar="FRACTION",
        high=0.8,
    )


class ScoreOptions(TypeOptions):
    output: Path | None = option(
        None,
        "where to write the report (default: the plan's folder)",
        flag="-o --out",
        metavar="DIR",
    )
    rare_only: bool = option(
        False, "let frequent secrets and repeated rows come back, as a faithful model's do"
    )
    show_rows: bool = option(
        False, "put the ten real rows that came back most nearly in the report; then guard it"
    )
