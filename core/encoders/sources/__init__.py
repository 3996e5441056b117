"""The libraries that an encoder's name can point to, one file for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PIL import Image
from torch import Tensor, nn

from briarpatch.patch.hub_weights import HubWeights
from briarpatch.photos.preprocessing import Preprocessing


@dataclass(frozen=True)
class Model:
    module: nn.Module
    """Normalised N×3×S×S images to a row for each."""
    preprocessing: Preprocessing
    output_names: Sequence[str] = ()
    hub_weights: HubWeights | None = None
    processor: Callable[[Image.Image], Tensor] | None = None
    """How the model's own library prepares a photo, which `preprocessing` must agree with."""
    is_embedding: bool = False
    """If not, a last linear layer is taken to be a classifier."""
