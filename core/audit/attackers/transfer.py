"""An encoder that no patch brings: a second one to attack with, or the owner's own."""

import threading

import torch

from briarpatch.arrays import Floats, Pixels
from briarpatch.encoders.loading import load_encoder


class OtherEncoder:
    def __init__(self, spec: str) -> None:
        self._encoder = load_encoder(spec)
        self.preprocessing = self._encoder.preprocessing
        self.width = self._encoder.classifier.in_features
        # One photo at a time, since PyTorch may spread each over all of the caller's threads.
        self._turn = threading.Lock()

    def __call__(self, view: Pixels) -> Floats:
        """Its features."""
        with self._turn, torch.inference_mode():
            features: Floats = self._encoder.backbone(
                self._encoder.normalise(torch.tensor(view)[None])
            ).numpy()
        return features.ravel()
