import msgspec
import pytest

from briarpatch.json_text import DEEPEST, parse_json


def test_nesting_is_taken_up_to_the_limit():
    assert parse_json(b"[" * DEEPEST + b"]" * DEEPEST)
    with pytest.raises(msgspec.DecodeError, match=f"limit of {DEEPEST}"):
        parse_json(b'{"a":' + b"[" * 5000 + b"]" * 5000 + b"}")


def test_brackets_in_a_string_or_side_by_side_are_no_nesting():
    value = ['\\"' + "[" * 500, *[[]] * 500]
    assert parse_json(b"\xef\xbb\xbf" + msgspec.json.encode(value), list) == value


@pytest.mark.parametrize("content", [b"", b'"\xff"', b'["' + b'\\"[' * 100_000], ids=len)
def test_every_fault_is_a_decode_error(content):
    with pytest.raises(msgspec.DecodeError):
        parse_json(content)
