"""Draw the pages of `pages.html` in one skin. Every value is escaped."""

from datetime import date
from decimal import Decimal
from functools import partial

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from byrote.practice.skin import Skin

_TEMPLATES = Environment(
    loader=PackageLoader("byrote.practice", ""), autoescape=True, trim_blocks=True, undefined=StrictUndefined
)


class Pages:
    def __init__(self, skin: Skin) -> None:
        template = _TEMPLATES.get_template("pages.html")
        self._macros = template.make_module({"skin": skin, "spell": partial(_spell, skin)})

    def __call__(self, name: str, *values: object, status: int = 200) -> web.Response:
        html = str(getattr(self._macros, name)(*values))
        return web.Response(
            text=html, status=status, content_type="text/html", headers={"Cache-Control": "no-store"}
        )


def _spell(skin: Skin, value: object) -> object:
    if isinstance(value, Decimal):
        dollars = f"${abs(value):,.2f}"
        return skin.negative.format(dollars) if value < 0 else dollars
    return f"{value:%d-%b-%Y}" if isinstance(value, date) else value
