"""A frozen image model, split where the data owner's scores are read off."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from briarpatch.encoders.transformer import Transformer
from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import Preprocessing


@dataclass(frozen=True)
class Encoder:
    """`backbone` gives features, and `classifier` turns them into the model's own outputs."""

    spec: str
    backbone: nn.Module
    classifier: nn.Linear
    has_classifier: bool
    """Without one, `classifier` is the identity."""
    output_names: list[str]
    preprocessing: Preprocessing
    hub_weights: HubWeights | None
    transformer: Transformer | None
    """The backbone again, if it has an adapter."""
    why_no_transformer: str = ""

    def normalise(self, views: Tensor) -> Tensor:
        """uint8 N×S×S×3 to the backbone's input."""
        mean, std = torch.tensor(self.preprocessing.mean), torch.tensor(self.preprocessing.std)
        return ((views.float() / 255 - mean) / std).permute(0, 3, 1, 2)

    @cached_property
    def digest(self) -> str:
        """Changes with its weights, and with nothing else."""
        if self.hub_weights:
            return self.hub_weights.sha256
        digest = hashlib.sha256()
        for module in (self.backbone, self.classifier):
            for tensor in module.state_dict().values():
                digest.update(tensor.numpy().tobytes())
        return digest.hexdigest()
