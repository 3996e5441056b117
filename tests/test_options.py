import argparse
import pickle
from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

from briarpatch import BriarPatchError
from briarpatch.cli.flags import add_flags, options_from
from briarpatch.cli.wording import with_flags
from briarpatch.disc.boxes import checked_box
from briarpatch.disc.geometry import Box
from briarpatch.options import REQUIRED, Options, option, takes_options
from briarpatch.progress import announce


class Sample(Options):
    names: tuple[str, ...] = option(REQUIRED, "who", flag="--name")
    count: int = option(3, "how many", low=1, high=9)
    share: float | None = option(None, "up to 100%", high=1)
    sizes: tuple[int, ...] = option((1, 2), "which", commas=True)
    tint: Literal["red", "blue"] = option("red", "of what")
    folder: Path | None = option(None, "where")
    careful: bool = option(True, "slowly")
    clear: tuple[Box, ...] = option((), "not there", check=checked_box)
    kinds: Mapping[str, str] | None = option(None, "each one's")
    model: object = None


@takes_options
def work(subject, *, options: Sample):
    announce(subject)
    return options


@pytest.fixture
def parser():
    parser = argparse.ArgumentParser()
    add_flags(parser, Sample)
    return parser


def test_flags_and_keywords_give_the_same_options(parser):
    typed = "--name a --count 4 --share 1 --sizes 5,6 --tint blue --folder f --no-careful"
    typed += " --clear 0,0,2,2 --kinds a=b"
    from_flags = options_from(parser.parse_args(typed.split()), Sample)
    keywords = {"names": "a", "count": np.int64(4), "share": 1, "sizes": np.array([5, 6])}
    keywords |= {"tint": "blue", "folder": "f", "careful": False, "kinds": {"a": "b"}}
    from_python = work("x", clear=[(0, 0, 2, 2)], **keywords)
    assert repr(from_flags) == repr(from_python) == repr(work("x", **vars(from_flags)))
    assert pickle.loads(pickle.dumps(from_flags)) == from_flags


def test_none_stands_for_the_default(parser):
    usual = options_from(parser.parse_args(["--name", "a"]), Sample)
    assert work("x", names="a", count=None, sizes=None, careful=None) == usual
    assert (usual.count, usual.sizes, usual.careful) == (3, (1, 2), True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("count", bad) for bad in (0, 10, 2.0, "3", True, [1])),
        *(("share", bad) for bad in (np.nan, np.inf, -0.1, "half")),
        *(("names", bad) for bad in ([], None, [["a"]], b"a")),
        *(("folder", bad) for bad in (3, "", "a\0")),
        *(("clear", [bad]) for bad in ((0, 0, np.nan, 1), (0, 0, 0, 1), (1, 2), 5)),
        ("tint", np.array(["red", "blue"])),
        ("careful", "no"),
        ("kinds", "a=b"),
        ("progress", True),
        ("unheard_of", 1),
    ],
)
def test_a_bad_argument_is_refused_by_name(name, value):
    with pytest.raises(BriarPatchError, match=name):
        work("x", **{"names": "a", name: value})


def test_both_helps_show_the_declaration(parser):
    assert "how many (default: 3)" in parser.format_help()
    assert "--model" not in parser.format_help()
    assert "count: how many" in work.__doc__
    assert signature(work).parameters["count"].default == 3


def test_a_message_names_the_flag(parser):
    assert (
        with_flags("`names=...`, `count=2`, `careful=False`") == "--name, --count 2, --no-careful"
    )


def test_progress_reaches_the_caller():
    heard = []
    work("news", names="a", progress=heard.append)
    assert [progress.note for progress in heard] == ["news"]
