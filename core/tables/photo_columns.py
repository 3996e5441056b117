"""Which of a table's columns name photos."""

from briarpatch.photos.formats import PHOTO_SUFFIXES
from briarpatch.tables.reading import Table

_SUFFIXES = tuple(PHOTO_SUFFIXES)


def photo_columns(table: Table) -> list[int]:
    """`file`, then each column whose names mostly end as photos' do. With neither, the first."""
    called_file = [table.index("file")] if table.has("file") else []
    by_suffix = [index for index in range(len(table.header)) if _names_photos(table, index)]
    return list(dict.fromkeys(called_file + by_suffix)) or [0]


def _names_photos(table: Table, column: int) -> bool:
    names = [name for row in table.rows if (name := row.cells[column].strip())]
    return 2 * sum(name.lower().endswith(_SUFFIXES) for name in names) > len(names)
