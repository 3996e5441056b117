import io
import zlib

import pytest
from PIL import Image

from briarpatch.errors import PhotoError
from briarpatch.photos import Photo


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGB", "RGBA", "I;16"])
def test_a_png_with_fewer_rows_than_its_header_says_is_damaged(mode):
    Image.effect_noise((43, 40), 50).convert(mode).save(file := io.BytesIO(), "PNG")
    content = bytearray(file.getvalue())
    assert Photo.decode(bytes(content), "whole.png").size == (43, 40)
    content[20:24] = (41).to_bytes(4)
    content[29:33] = zlib.crc32(content[12:29]).to_bytes(4)
    with pytest.raises(PhotoError, match=r"short\.png: is a damaged or truncated"):
        Photo.decode(bytes(content), "short.png")
