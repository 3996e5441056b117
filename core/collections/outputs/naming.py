"""Give every input names in the output folder that no other input can take.

Names are settled before any file is read, so they do not depend on which worker comes first.
"""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from posixpath import splitext

from briarpatch.photos import formats


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names as they are, but with a second `a.jpg` as `a-2.jpg`."""
    wanted = set(map(_folded, names))
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[_folded(name)] += 1
        if (count := seen[_folded(name)]) > 1:
            name = _claim(_numbered(*_split(name), start=count), wanted)
        distinct.append(name)
    return distinct


def converted_stems(names: Sequence[str]) -> list[str]:
    """For each distinct name, a stem that is free with any photo suffix.

    `a.heic` gets `a`, unless there is another photo such as `a.jpg`: then it gets `a.heic`.
    """
    stems = Counter(_folded(splitext(name)[0]) for name in names if has_photo_suffix(name))
    taken = set(stems)
    return [
        stem
        if has_photo_suffix(name) and stems[_folded(stem := splitext(name)[0])] == 1
        else _claim(itertools.chain([name], _numbered(name, "", start=2)), taken)
        for name in names
    ]


def output_name(
    name: str, converted_stem: str, source_format: str, wanted_format: str | None
) -> str:
    format = formats.written_as(source_format, wanted_format)
    suffixes = formats.SUFFIXES[format]
    untouched = wanted_format is None and format == source_format
    return name if untouched or name.lower().endswith(suffixes) else converted_stem + suffixes[0]


def possible_names(name: str, converted_stem: str, wanted_format: str | None) -> list[str]:
    """Whatever `output_name` may return, once the file's true format is known."""
    targets = {formats.written_as(source, wanted_format) for source in formats.STAND_INS}
    return [name, *(converted_stem + formats.SUFFIXES[target][0] for target in targets)]


def name_beside(name: str, content_hash: str) -> str:
    """For a file whose name is taken. It depends on the content alone, so a rerun finds it."""
    stem, suffix = _split(name)
    return f"{stem}-{content_hash[:8]}{suffix}"


def is_renamed(input_name: str, name: str) -> bool:
    """Whether `name` differs from the input's by more than a photo's suffix."""
    return splitext(name)[0] not in (splitext(input_name)[0], _unless_photo(input_name))


def has_photo_suffix(name: str) -> bool:
    return splitext(name)[1].lower() in formats.PHOTO_SUFFIXES


def passes_for_photo(name: str) -> bool:
    """On other systems' disks, macOS leaves a `._a.jpg` with attributes beside each `a.jpg`."""
    return has_photo_suffix(name) and not name.rpartition("/")[2].startswith("._")


def _unless_photo(name: str) -> str | None:
    """A converted photo with no photo's suffix keeps its whole name as its stem."""
    return None if has_photo_suffix(name) else name


def _split(name: str) -> tuple[str, str]:
    return (name[:-7], name[-7:]) if name.lower().endswith(".tar.gz") else splitext(name)


def _folded(name: str) -> str:
    """macOS, Windows and memory cards take names that differ only in these ways for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _numbered(stem: str, suffix: str, start: int) -> Iterator[str]:
    return (f"{stem}-{number}{suffix}" for number in itertools.count(start))


def _claim(candidates: Iterable[str], taken: set[str]) -> str:
    name = next(name for name in candidates if _folded(name) not in taken)
    taken.add(_folded(name))
    return name
