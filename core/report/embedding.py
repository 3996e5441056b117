"""Put a file's bytes into the page itself."""

import base64
import io

from PIL import Image, ImageOps

PICTURE_SIDE = 320


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def embed_picture(image: Image.Image) -> str:
    """A small copy, for the `src` of an `img`."""
    small, content = ImageOps.contain(image, (PICTURE_SIDE, PICTURE_SIDE)), io.BytesIO()
    small.convert("RGB").save(
        content, "JPEG", quality=88, icc_profile=image.info.get("icc_profile")
    )
    return data_uri(content.getvalue(), "image/jpeg")
