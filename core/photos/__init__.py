"""Read a photo, show it to the encoder, paint a disc on it and write it back."""

from briarpatch.photos.example import example_path
from briarpatch.photos.photo import Photo

__all__ = ["Photo", "example_path"]
