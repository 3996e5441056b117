from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from briarpatch import BriarPatchError, _native
from briarpatch.encoders.loading import load_encoder
from briarpatch.encoders.reader import LIGHT_READER, is_light_reader, light_readers
from briarpatch.patch import Patch
from briarpatch.patch.affine import AffineMap
from briarpatch.patch.backends.light_reader import LightReader
from briarpatch.patch.backends.onnx_runtime import CPU, Session
from briarpatch.photos.example import example_path
from briarpatch.protecting.feeding import Feeder

PATCH = Patch.load("carrier")


@pytest.fixture(scope="module")
def views():
    """Parts of a portrait, and two flat colours, whose tokens are all alike."""
    photo, rng = Image.open(example_path()).convert("RGB"), np.random.default_rng(0)
    boxes = (rng.uniform([0, 0, 0.6, 0.6], [0.4, 0.4, 1, 1], (14, 4)) * (photo.size * 2)).tolist()
    parts = [photo.resize((112, 112), box=box) for box in boxes]
    return np.stack([*parts, *(Image.new("RGB", (112, 112), name) for name in ("black", "white"))])


@pytest.fixture(scope="module")
def reader():
    return LightReader(PATCH)


def test_its_scores_are_those_of_the_graph(reader, views):
    (exact,) = Session(PATCH.feeder, PATCH.weights(PATCH.feeder))(views, "scores")
    assert np.sqrt(np.square(reader(views) - exact).mean()) < 0.2 * exact.std()


def test_a_views_scores_depend_neither_on_its_neighbours_nor_on_other_threads(reader, views):
    with ThreadPoolExecutor(3) as pool:
        alone = np.concatenate(list(pool.map(reader, views[:, None])))
    np.testing.assert_array_equal(reader(views), alone)


@pytest.mark.parametrize("name", ["siglip", "clip"])
def test_the_shipped_carriers_hold_one_head_for_one_graph(name):
    other = Patch.load(name)
    assert other.reader == PATCH.reader
    np.testing.assert_equal(vars(other.reader_head), vars(PATCH.reader_head))


def test_it_feeds_only_where_it_is_fastest_and_int8_will_do(monkeypatch):
    def provider(is_fastest, **changes):
        monkeypatch.setattr(LightReader, "is_fastest", is_fastest)
        return Feeder(replace(PATCH, **changes), 1, "onnxruntime").provider

    monkeypatch.setattr("briarpatch.protecting.feeding.gpu_providers", list)
    assert provider(True) == LightReader.provider
    assert provider(False) == provider(True, reader_head=None) == CPU
    assert provider(True, fast_encoder=None) == CPU


def test_training_stores_a_head_for_the_light_reader_alone():
    assert all(map(is_light_reader, light_readers()))
    assert not is_light_reader(load_encoder(LIGHT_READER))


def test_the_head_does_not_change_who_the_patch_is():
    assert Patch.from_bytes(replace(PATCH, reader_head=None).to_bytes(), "").digest == PATCH.digest


@pytest.mark.parametrize("shape", [(2, 768), (1, 500)])
def test_a_head_that_does_not_fit_is_refused(shape):
    content = replace(PATCH, reader_head=AffineMap(np.ones(shape), np.ones(shape[0]))).to_bytes()
    with pytest.raises(BriarPatchError, match=r"^mine: .*is damaged"):
        LightReader(Patch.from_bytes(content, "mine"))


@pytest.mark.parametrize("sides", [(1, 1, 1), (5, 3, 16), (11, 40, 17), (0, 2, 3)], ids=str)
def test_the_float_product_is_numpys(sides):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=sides[:2]), rng.normal(size=sides[1:])
    np.testing.assert_allclose(_native.product(left, right), left @ right, atol=1e-5)
