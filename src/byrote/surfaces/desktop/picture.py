"""The front window and its popups as a JPEG."""

from collections.abc import Iterable
from io import BytesIO

from PIL import Image, ImageDraw

from byrote.surfaces.desktop.display import SCREEN, Box

_BACKDROP, _MASK, _MARK = "#50565e", "#222222", "#d6006c"


def jpeg(
    pixels: bytes, windows: Iterable[Box], covered: Iterable[Box] = (), labels: Iterable[tuple[Box, str]] = ()
) -> bytes:
    """Windows further back are left out, since nobody has looked for what is private on them."""
    screen = Image.frombytes("RGB", SCREEN[2:], pixels, "raw", "BGRX")
    picture = Image.new("RGB", screen.size, _BACKDROP)
    for box in windows:
        picture.paste(screen.crop(_corners(box)), box[:2])
    pen = ImageDraw.Draw(picture)
    for box in covered:
        if box.width and box.height:
            pen.rectangle(_corners(box), fill=_MASK)
    for box, label in labels:
        if box.width and box.height:
            pen.rectangle(_corners(box), outline=_MARK)
            pen.rectangle(pen.textbbox(box[:2], label), fill=_MARK)
            pen.text(box[:2], label, fill="white")
    file = BytesIO()
    picture.save(file, "JPEG", quality=75)
    return file.getvalue()


def _corners(box: Box) -> tuple[int, int, int, int]:
    return box.x, box.y, box.right, box.bottom
