"""Give the square crops of a data set the shapes that cameras give photos.

Loaders agree on a square photo, so it would show none of their differences.
"""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from briarpatch.audit.copies import PhotoFile
from briarpatch.photos import Photo

SIZES = (
    (1280, 960),
    (1280, 720),
    (1200, 800),
    (1350, 1080),
    (1237, 851),
    (1136, 1009),
    (1443, 667),
)
"""4:3, 16:9, 3:2 and 5:4, then some that a person cropped by eye."""
QUALITY = 90
TURN_CLOCKWISE = 6


def in_an_ordinary_shape(path: Path, number: int) -> Path | PhotoFile:
    """A photo that is not square is left as it is.

    Of the others, half become portraits, and half of those are stored on their side with an
    orientation tag, as phones store them.
    """
    photo = Photo.open(path)
    if photo.size[0] != photo.size[1]:
        return path
    long, short = SIZES[number % len(SIZES)]
    is_portrait, is_tagged = number % 2 == 1, number % 4 == 3
    square = photo.to_image().convert("RGB").resize((short, short), Image.Resampling.BICUBIC)
    # Its edges are drawn out, which adds nobody to the photo.
    before, after = (long - short) // 2, (long - short + 1) // 2
    margins = (before, after, 0, 0) if is_portrait else (0, 0, before, after)
    image = Image.fromarray(cv2.copyMakeBorder(np.asarray(square), *margins, cv2.BORDER_REPLICATE))
    exif, content = Image.Exif(), io.BytesIO()
    if is_tagged:
        image = image.transpose(Image.Transpose.ROTATE_90)
        exif[ExifTags.Base.Orientation] = TURN_CLOCKWISE
    image.save(content, "JPEG", quality=QUALITY, exif=exif)
    return PhotoFile(content.getvalue(), str(path))
