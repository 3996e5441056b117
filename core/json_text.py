"""The one way to parse JSON that somebody else may have written."""

import codecs
import re
from itertools import accumulate
from typing import Any

import msgspec

DEEPEST = 100

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_OTHER_BYTES = bytes(set(range(256)) - set(_STEPS))


def parse_json(content: bytes, type: Any = Any) -> Any:
    """As `msgspec.json.decode`, but every fault is a `msgspec.DecodeError`, deep nesting too."""
    if content.count(b"[") + content.count(b"{") > DEEPEST:
        brackets = _STRING.sub(b"", content).translate(None, _OTHER_BYTES)
        if max(accumulate(map(_STEPS.__getitem__, brackets)), default=0) > DEEPEST:
            raise msgspec.DecodeError(f"JSON is nested deeper than the limit of {DEEPEST} levels")
    try:
        return msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8), type=type)
    except UnicodeDecodeError as error:
        raise msgspec.DecodeError("JSON is not UTF-8 text") from error
