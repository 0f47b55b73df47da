"""Draw the pages of `pages.html` in one skin. Every value is escaped."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial
from random import Random
from string import ascii_lowercase
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from byrote.practice.skin import DECOY, Skin

_TEMPLATES = Environment(
    loader=PackageLoader("byrote.practice", ""), autoescape=True, trim_blocks=True, undefined=StrictUndefined
)
_NEXT_DIGIT = str.maketrans("0123456789", "1234567890")


class Pages:
    def __init__(self, skin: Skin) -> None:
        template = _TEMPLATES.get_template("pages.html")
        random = Random(0)
        helpers = {
            "spell": partial(_spell, skin),
            "drawn": partial(_drawn, skin),
            "marks": partial(_marks, skin, random),
            "listed": partial(_listed, skin, random),
        }
        self._macros = template.make_module({"skin": skin, "other": DECOY, "unlike": _unlike, **helpers})

    def __call__(self, name: str, *values: object, status: int = 200) -> web.Response:
        html = str(getattr(self._macros, name)(*values))
        return web.Response(
            text=html, status=status, content_type="text/html", headers={"Cache-Control": "no-store"}
        )


def _drawn(skin: Skin, key: str) -> Iterator[tuple[str, bool]]:
    """The wording of a part and of its decoy, in their order, and which of them is real."""
    decoy = skin.decoys.get(key)
    if decoy and decoy.comes_first:
        yield decoy.text, False
    if key not in skin.removed:
        yield skin.words.get(key, key), True
    if decoy and not decoy.comes_first:
        yield decoy.text, False


def _marks(skin: Skin, random: Random, part: str) -> dict[str, str]:
    names = ("id", "class") if skin.fresh_ids else ()
    fresh = {name: "".join(random.choices(ascii_lowercase, k=7)) for name in names}
    return {**skin.attributes.get(part, {}), **fresh}


def _listed(skin: Skin, random: Random, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    shown = []
    for row in rows:
        if "type" not in row:
            shown.append(row)
            continue
        for text, real in _drawn(skin, row["type"]):
            shown.append(row if real else {**{key: _unlike(row[key]) for key in row}, "type": text})
    return random.sample(shown, len(shown)) if skin.shuffled_rows else shown


def _unlike(value: object) -> object:
    """What a decoy shows: a value of the same kind that is not the true one."""
    return value + 100 if isinstance(value, Decimal) else str(value).translate(_NEXT_DIGIT)


def _spell(skin: Skin, value: object) -> object:
    if isinstance(value, Decimal):
        dollars = f"${abs(value):,.2f}"
        return skin.negative.format(dollars) if value < 0 else dollars
    return f"{value:%d-%b-%Y}" if isinstance(value, date) else value
