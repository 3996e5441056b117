"""The library's messages, as someone who typed a command should read them."""

import re

FLAGS = {"tasks": "--task", "columns": "--column", "logits": "--logit", "types": "--type"}
"""Each keyword's flag. `add_flags` fills it."""

_OPTION = re.compile(r"""`([a-z_]+)=(?:True|(False)|\.\.\.|"([^`"]*)"|([^`]+))`""")


def with_flags(message: str) -> str:
    """`max_side=9` becomes --max-side 9, `head=...` --head, and `avoid_faces=False` --no-…"""

    def flag(match: re.Match[str]) -> str:
        name, negated, text, number = match.groups()
        spelt = FLAGS.get(name, f"--{name.replace('_', '-')}")
        return f"--no-{spelt[2:]}" if negated else f"{spelt} {text or number or ''}".rstrip()

    return _OPTION.sub(flag, message)
