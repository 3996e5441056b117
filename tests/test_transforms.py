import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from released import frozen
from torchvision import tv_tensors
from torchvision.transforms import v2

import briarpatch
from briarpatch.transforms import Protect

PATCH = Path(__file__).with_name("released") / "files" / "adaptive.safetensors"

LOADER = """
import os, sys, torch, briarpatch
from briarpatch.protecting.protector import Protector

opened, open_protector = [], Protector.__init__
Protector.__init__ = lambda *given, **named: opened.append(open_protector(*given, **named))

class Photos(torch.utils.data.Dataset):
    def __init__(self, transform):
        self.transform = transform
    def __len__(self):
        return 6
    def __getitem__(self, index):
        photo = torch.full((3, 64, 64), 100 + index, dtype=torch.uint8)
        return self.transform(photo), os.getpid(), len(opened)

if __name__ == "__main__":
    photos = Photos(briarpatch.transforms.Protect(sys.argv[1], seed=1))
    def load(start):
        loader = torch.utils.data.DataLoader(photos, num_workers=2, multiprocessing_context=start)
        painted, workers, loads = map(torch.cat, zip(*loader))
        assert len(workers.unique()) == 2 and (loads == 1).all(), (workers, loads)
        assert all(torch.equal(painted[index], photos[index][0]) for index in range(6))
    load("spawn")
    if sys.platform == "linux":  # after this process has loaded the encoder
        load("fork")
"""


@pytest.fixture
def photo():
    return frozen.photo("wide").resize((80, 64))


@pytest.fixture
def expected(photo):
    painted = briarpatch.protect(photo, patch=PATCH, seed=1).array
    assert (painted != np.asarray(photo)).any()
    return painted


def test_each_type_comes_back_with_the_same_disc(photo, expected):
    transform, array = Protect(PATCH, seed=1), np.array(photo)
    tensor = torch.from_numpy(array).permute(2, 0, 1)
    for given in photo, array, tensor, tv_tensors.Image(tensor):
        painted = transform(given)
        assert type(painted) is type(given)
        pixels = painted.permute(1, 2, 0) if torch.is_tensor(painted) else painted
        assert np.array_equal(np.asarray(pixels), expected)
    assert np.array_equal(array, np.asarray(photo)), "the input was painted on"


def test_each_picture_of_a_batch_gets_its_own_disc(photo):
    transform, first = Protect(PATCH, seed=1), v2.functional.pil_to_tensor(photo)
    batch = torch.stack([first, first + 9])
    assert torch.equal(transform(batch), torch.stack([transform(one) for one in batch]))
    assert transform(batch[:, :1]).shape == batch.shape


def test_without_a_seed_copies_of_the_transform_draw_differently(photo):
    content = pickle.dumps(Protect(PATCH))
    assert len({pickle.loads(content)(photo).tobytes() for _ in range(4)}) > 1


def test_it_works_in_a_compose(photo, expected):
    steps = v2.Compose(
        [v2.ToImage(), Protect(PATCH, seed=1), v2.ToDtype(torch.float32, scale=True)]
    )
    np.testing.assert_allclose(255 * steps(photo).permute(1, 2, 0).numpy(), expected, atol=1e-3)


def test_each_worker_of_a_data_loader_loads_the_encoder_once(tmp_path):
    (tmp_path / "loader.py").write_text(LOADER)
    subprocess.run([sys.executable, tmp_path / "loader.py", PATCH], check=True, timeout=300)


def test_datasets_maps_it_and_notices_a_retrained_patch(photo, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    datasets.Dataset.from_dict({"image": [photo]}).save_to_disk(tmp_path / "set")

    def mapped(patch):
        transform = Protect(shutil.copy(patch, tmp_path / "patch"), seed=1, weak_patch=True)
        rows = datasets.load_from_disk(tmp_path / "set")
        return rows.map(lambda row: {"image": transform(row["image"])})[0]["image"]

    assert np.array_equal(np.asarray(mapped(PATCH)), expected)
    assert not np.array_equal(np.asarray(mapped(PATCH.with_stem("universal"))), expected)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (torch.zeros(3, 64, 64), "Put Protect before ToTensor"),
        (torch.zeros(64, 64, 3, dtype=torch.uint8), "must be 3×H×W uint8"),
        (np.zeros((64, 64, 3)), "must be H×W×3 uint8"),
        (Image.new("RGB", (8, 8)), "too small"),
        ("a.jpg", "not str"),
    ],
)
def test_anything_else_is_refused(given, cause):
    with pytest.raises(briarpatch.PhotoError, match=cause):
        Protect(PATCH)(given)


def test_a_wrong_patch_is_named_before_any_worker_starts():
    with pytest.raises(briarpatch.BriarPatchError, match="absent: cannot be read"):
        Protect("absent")
