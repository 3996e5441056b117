"""Both ends of a training step as native PyTorch operators, on CPU and CUDA."""

from briarpatch.ops._mmd import mmd_loss
from briarpatch.ops._overpaint import overpaint

__all__ = ["mmd_loss", "overpaint"]
