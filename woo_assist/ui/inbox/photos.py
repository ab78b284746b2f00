"""A customer's photo, at a size that is cheap to draw."""

from io import BytesIO

from PIL import Image, ImageOps

MAX_PIXELS = 25_000_000
"""To decode. A small file can hold a huge picture, and only a JPEG can be decoded at a lower size."""
_SIZE = 1000, 1000


def reduced(content: bytes) -> bytes | None:
    """An upright JPEG. None for a file that is broken, too large, or of another kind."""
    try:
        with Image.open(BytesIO(content), formats=("JPEG", "PNG", "GIF", "WEBP")) as photo:
            photo.draft("RGB", (_SIZE[0] // 2, _SIZE[1] // 2))
            if photo.width * photo.height > MAX_PIXELS:
                return None
            photo.thumbnail(_SIZE)
            upright, saved = ImageOps.exif_transpose(photo).convert("RGBA"), BytesIO()
        Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB").save(saved, "JPEG")
    except Exception:  # Pillow raises many kinds for a broken file.
        return None
    return saved.getvalue()
