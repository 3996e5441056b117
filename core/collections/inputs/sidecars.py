"""Captions and other files that go with a photo: `a.txt` or `a.jpg.xmp` beside `a.jpg`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from posixpath import join, split, splitext

from briarpatch.collections import shards, video
from briarpatch.collections.folders import Entry, open_folder
from briarpatch.collections.inputs.files import InputFile
from briarpatch.collections.inputs.labels_file import SUFFIXES
from briarpatch.collections.outputs import naming
from briarpatch.collections.screening import FieldRules, Member, Screen, contents
from briarpatch.collections.screening.rules import field_of_file
from briarpatch.photos import formats

LARGEST_SIDECAR = 2**30

_MAY_HOLD_PICTURES = (
    *video.CLIP_SUFFIXES,
    *(".avi", ".flv", ".m2ts", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".wmv"),
    *(".7z", ".arrow", ".bz2", ".gz", ".rar", ".tfrecord", ".xz", ".zip", ".zst"),
    *(".dcm", ".docx", ".exr", ".ico", ".pdf", ".pptx", ".svg", ".xcf"),
)


def is_sidecar(name: str) -> bool:
    return not (naming.has_photo_suffix(name) or shards.has_shard_suffix(name))


def screen_file(source: InputFile, rules: FieldRules) -> tuple[Screen, Member | None]:
    """For a file that is no photo, clip or shard: what it holds, and what may be copied."""
    name, screen = source.entry.name, Screen(rules)
    screen.fields.add(field := field_of_file(name))
    if source.size > LARGEST_SIDECAR:
        screen.doubts[field] = "over 1 GiB, the limit for a file that is no photo, clip or shard"
    elif not rules.leaves(field) and (
        name.lower().endswith(_MAY_HOLD_PICTURES)
        or not contents.may_be_harmless(source.read(formats.HEAD_LENGTH))
    ):
        screen.doubts[field] = contents.UNKNOWN
    elif member := screen.file(Member(name, name, source.read())):
        if name.lower().endswith(SUFFIXES) and not rules.leaves(field):
            header = member.content.partition(b"\n")[0].decode("utf-8-sig", "replace")
            for title in re.findall(r"\w[\w -]*", header):
                if rules.why_removed((title.strip(),)):
                    screen.doubts[field] = f"a table with the column {title}"
        return screen, None if screen.doubts else member
    return screen, None


def with_sidecars(sources: Iterable[InputFile]) -> Iterator[InputFile]:
    """A folder brings its sidecars along. This adds those of photos that were named one by one."""
    sidecars_in = cache(_sidecars_by_stem)
    for source in sources:
        yield source
        if source.named and not source.entry.problem and naming.has_photo_suffix(source.entry.name):
            parent, name = split(source.entry.name)
            beside = sidecars_in(source.folder.address(parent))
            for entry in (*beside[splitext(name)[0]], *beside[name]):
                yield InputFile(source.folder, entry._replace(name=join(parent, entry.name)), False)


def named_after_their_photos(sources: Sequence[InputFile], names: Sequence[str]) -> list[str]:
    """Where `a.jpg` has become `a-2.jpg`, its `a.txt` must not pass for the other photo's."""
    new_stems: dict[str, str] = {}
    for source, name in zip(sources, names, strict=True):
        if name != source.entry.name and naming.has_photo_suffix(name):
            new_stems |= {source.address: name, splitext(source.address)[0]: splitext(name)[0]}
    followed = []
    for source, name in zip(sources, names, strict=True):
        stem, suffix = splitext(source.address)
        follows = stem in new_stems and _may_follow(name)
        followed.append(new_stems[stem] + suffix if follows else name)
    return naming.distinct_names(followed)


def _may_follow(name: str) -> bool:
    return is_sidecar(name) and not name.lower().endswith(_MAY_HOLD_PICTURES)


def _sidecars_by_stem(folder: str) -> defaultdict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in open_folder(folder).walk(lambda _: False, include_hidden=False):
        if _may_follow(entry.name) and not entry.hidden and not entry.problem:
            found[splitext(entry.name)[0]].append(entry)
    return found
