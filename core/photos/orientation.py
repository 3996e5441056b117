"""Between the upright photo and its pixels as the file stores them."""

from typing import NamedTuple

from PIL import Image

_Turn = Image.Transpose


class Orientation(NamedTuple):
    """An EXIF orientation, and the turn or flip that makes the stored pixels upright."""

    tag: int
    turn: Image.Transpose | None

    @classmethod
    def from_tag(cls, tag: object) -> "Orientation":
        """Viewers show a photo as it is stored when its tag makes no sense."""
        return next((known for known in _ORIENTATIONS if known.tag == tag), UPRIGHT)

    @property
    def is_sideways(self) -> bool:
        return self.tag >= 5

    def upright_size(self, stored: tuple[int, int]) -> tuple[int, int]:
        return stored[::-1] if self.is_sideways else stored

    def to_upright(self, image: Image.Image) -> Image.Image:
        return image if self.turn is None else image.transpose(self.turn)


UPRIGHT = Orientation(1, None)

_ORIENTATIONS = (
    Orientation(2, _Turn.FLIP_LEFT_RIGHT),
    Orientation(3, _Turn.ROTATE_180),
    Orientation(4, _Turn.FLIP_TOP_BOTTOM),
    Orientation(5, _Turn.TRANSPOSE),
    Orientation(6, _Turn.ROTATE_270),
    Orientation(7, _Turn.TRANSVERSE),
    Orientation(8, _Turn.ROTATE_90),
)
