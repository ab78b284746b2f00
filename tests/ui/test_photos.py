from io import BytesIO

from PIL import ExifTags, Image

from woo_assist.ui.inbox.photos import reduced


def saved(picture, kind, **options):
    picture.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def test_a_phones_photo_is_made_small_and_upright():
    (turned := Image.Exif())[ExifTags.Base.Orientation] = 6
    photo = saved(Image.new("L", (6000, 4500)), "JPEG", exif=turned)
    assert Image.open(BytesIO(reduced(photo))).size == (563, 750)


def test_what_is_broken_huge_or_no_photo_is_not_drawn():
    small, huge = (saved(Image.new("1", (side, side)), "PNG") for side in (50, 5001))
    assert reduced(small)
    for content in (small[:45], huge, b"<svg onload=alert(1)>", saved(Image.new("1", (9, 9)), "TIFF")):
        assert reduced(content) is None
