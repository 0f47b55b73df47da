"""Draw a screen from its view, so that what is hidden cannot be in the picture."""

from collections.abc import Iterable
from functools import cache
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from byrote.screen.elements import descendants
from byrote.surfaces.terminal.reading import Reading

WIDTH, HEIGHT = 12, 24  # of a character
_PLAIN, _BRIGHT, _FIELD, _MASK, _MARK = "#3ddc6a", "#f2f2f2", "#17402a", "#555555", "#d6006c"


@cache
def _glyph(character: str) -> Image.Image:
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont
    try:
        font = ImageFont.truetype("DejaVuSansMono.ttf", 20)
    except OSError:
        font = ImageFont.load_default(17)
    mask = Image.new("L", (WIDTH, HEIGHT))
    ImageDraw.Draw(mask).text((WIDTH / 2, 19), character, fill=255, font=font, anchor="ms")
    return mask


def _box(x: int, y: int, width: int) -> tuple[int, int, int, int]:
    return x * WIDTH, y * HEIGHT, (x + width) * WIDTH - 1, (y + 1) * HEIGHT - 1


def jpeg(reading: Reading, covered: Iterable[int] = (), labels: Iterable[tuple[int, str, str]] = ()) -> bytes:
    view = reading.view
    picture = Image.new("RGB", (view.columns * WIDTH, view.rows * HEIGHT))
    pen = ImageDraw.Draw(picture)
    items = view.menu.items if view.menu else ()
    for x, y, text, _ in items[view.menu.chosen :][:1] if view.menu else ():
        pen.rectangle(_box(x, y, len(text)), fill=_FIELD)
    for field in view.fields:
        pen.rectangle(_box(*field[:3]), fill=_FIELD)
    values = ((field.x, field.y, field.value, True) for field in view.fields)
    for x, y, text, bold in (
        *view.frames,
        *view.runs,
        *view.buttons,
        *items,
        *values,
        *filter(None, [view.title]),
    ):
        for column, character in enumerate(text, x):
            if character != " ":
                picture.paste(_BRIGHT if bold else _PLAIN, (column * WIDTH, y * HEIGHT), _glyph(character))
    left, _, right, bottom = _box(*view.cursor, 1)
    pen.rectangle((left, bottom - 2, right, bottom), fill=_BRIGHT)
    elements = {element[2]: element for element in descendants(reading.root)}

    def boxes(handle: int) -> list[tuple[int, int, int, int]]:
        inner = [handle, *(part[2] for part in descendants(elements[handle]))] if handle in elements else []
        return [_box(p.x, p.y, p.width) for each in inner if (p := reading.pieces.get(each))]

    for box in (box for handle in covered for box in boxes(handle)):
        pen.rectangle(box, fill=_MASK)
    for handle, label, _ in labels:
        for box in boxes(handle)[:1]:
            pen.rectangle(box, outline=_MARK)
            corner = box[0], max(0, box[1] - 6)
            pen.rectangle(pen.textbbox(corner, label), fill=_MARK)
            pen.text(corner, label, fill="white")
    file = BytesIO()
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()
