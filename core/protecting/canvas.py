"""What a disc can be painted on, such as a photo or a frame."""

from typing import Protocol

from briarpatch.arrays import Floats, Pixels
from briarpatch.disc.geometry import Placement
from briarpatch.photos.preprocessing import Preprocessing


class Canvas(Protocol):
    """It is seen upright, with the RGB values that a loader gets: no colour profile is applied."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> tuple[int, int]: ...

    def view(self, preprocessing: Preprocessing) -> Pixels:
        """From `preprocessing.view`, which takes the whole picture at any size."""

    def quick_view(self, preprocessing: Preprocessing) -> Pixels:
        """For what does not depend on a loader's last bits."""

    def paint(self, disc: Floats, placement: Placement) -> None: ...
