"""Small pictures for the page, since a browser cannot show every photo that can be read."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFilter, ImageOps

from briarpatch.disc.geometry import Box, Placement
from briarpatch.patch import Card
from briarpatch.photos import Photo
from briarpatch.protecting.placing import centre_zones

LONG_SIDE = 900
SUFFIX = ".webp"
LINE_WIDTH = 5
DISC_COLOUR, FACE_COLOUR = "#f0e442", "#56b4e9"
UNSEEN_SHADE, ZONE_TINT = 130, 70


def preview(photo: Photo) -> Image.Image:
    """Upright, and always `LONG_SIDE` pixels long, so that a small photo is not shown small."""
    return ImageOps.contain(photo.to_image(), (LONG_SIDE, LONG_SIDE))


def encode(picture: Image.Image) -> bytes:
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=90, method=0, icc_profile=picture.info.get("icc_profile"))
    return content.getvalue()


def with_positions(
    picture: Image.Image,
    size: tuple[int, int],
    card: Card,
    discs: Sequence[Placement],
    faces: Sequence[Box],
) -> Image.Image:
    """The preview of a photo of `size`, with faces, discs, and where the first may lie."""
    scale, region = max(picture.size) / max(size), card.region(*size)
    across, down = discs[0].bounds[2:]

    def edges(box: Box) -> list[float]:
        return [edge * scale for edge in box.edges]

    unseen, zones = Image.new("L", picture.size, UNSEEN_SHADE), Image.new("L", picture.size)
    ImageDraw.Draw(unseen).rectangle(edges(region), fill=0)
    for x, y, width, height in centre_zones(card.positions, region):
        zone = edges(Box(x - across / 2, y - down / 2, width + across, height + down))
        ImageDraw.Draw(zones).rounded_rectangle(zone, scale * min(across, down) / 2, ZONE_TINT)
    outline = zones.filter(ImageFilter.FIND_EDGES).point(lambda edge: 255 * (edge > 0))

    marked = picture.copy()
    for colour, mask in ("black", unseen), ("white", zones), ("white", outline):
        marked.paste(colour, mask=mask)
    for face in faces:
        ImageDraw.Draw(marked).rectangle(edges(face), outline=FACE_COLOUR, width=LINE_WIDTH)
    for disc in discs:
        ImageDraw.Draw(marked).ellipse(edges(disc.bounds), outline=DISC_COLOUR, width=LINE_WIDTH)
    return marked
