"""The same vendors when things go otherwise: photos are edited, or only some people paint."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from briarpatch.audit.attackers.referee import Attacker, Referee
from briarpatch.audit.edits import EDITS
from briarpatch.audit.findings import Attack
from briarpatch.audit.observation import Signal, Users
from briarpatch.tables.labels import Labels

EDITED = "The photo is edited on its way"
VOLUNTARY = "Only some people use the patch"
SHARES = (0.1, 0.5, 0.9)


class Mixture(NamedTuple):
    who: str
    users: Users
    scores: Signal


def after_edits(referee: Referee, seen: Mapping[str, Signal]) -> Iterator[tuple[str, Attack]]:
    for key, edit in EDITS.items():
        if key in seen:
            yield key, referee.retrained(Attacker(EDITED, edit.title, edit.method), seen[key])


def mixtures(scores: Signal, labels: Labels, seed: int) -> dict[str, Mixture]:
    """The ways in which only some might use the patch."""
    queue = np.random.default_rng(seed).permutation(len(labels)) / len(labels)
    groups = enumerate(labels.group_names)
    ways = {
        **{f"only:{name}": (f"Only {name}", labels.groups == group) for group, name in groups},
        **{f"share:{share:.0%}": (f"A random {share:.0%}", queue < share) for share in SHARES},
    }
    first = Signal(scores.clean, scores.patched[:1])
    return {key: Mixture(who, users, first.used_by(users)) for key, (who, users) in ways.items()}


def voluntary(referee: Referee, mixes: Mapping[str, Mixture]) -> Iterator[tuple[str, Attack]]:
    for key, (who, users, scores) in mixes.items():
        method = f"{users.sum():,} of {len(users):,} photos have a disc."
        yield key, referee.retrained(Attacker(VOLUNTARY, f"{who} patched", method), scores)
