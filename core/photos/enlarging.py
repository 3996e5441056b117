"""Data sets hold small crops, on which some discs cannot work, of photos on which they could."""

from PIL import Image, ImageOps

from briarpatch.photos.photo import Photo

ROOM = 1.5


def large_enough(photo: Photo, least_side: int) -> Photo:
    """For measuring only. A photo that is too small comes back enlarged, as a JPEG."""
    if min(photo.size) >= least_side:
        return photo
    side = round(ROOM * least_side)
    large = ImageOps.cover(photo.to_image().convert("RGB"), (side, side), Image.Resampling.BICUBIC)
    return Photo.decode(Photo.from_image(large).encode("jpeg"), photo.name)
