from dataclasses import replace

import numpy as np

from briarpatch.patch import Patch
from briarpatch.protecting.familiarity import fit_familiarity, is_unfamiliar


def test_few_photos_of_the_same_kind_are_unfamiliar_and_all_of_another():
    rng = np.random.default_rng(0)
    clean, patched, other = (rng.normal(kind, 1, (2000, 64)) for kind in rng.normal(size=(3, 64)))
    familiarity = fit_familiarity(clean[:1000], patched[:1000])

    def share(rows):
        return np.mean([is_unfamiliar(familiarity, 3 * row) for row in rows[1000:]])

    assert 0.005 < share(clean) < 0.04
    assert 0.005 < share(patched) < 0.04
    assert share(other) == 1
    assert not is_unfamiliar(None, other[0])


def test_it_is_stored_without_changing_which_patch_this_is():
    patch = Patch.from_bytes(Patch.load().to_bytes(), "a copy")
    assert patch.familiarity.weight.shape == (2, 384)
    assert patch.digest == replace(patch, familiarity=None).digest
