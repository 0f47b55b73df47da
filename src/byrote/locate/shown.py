"""Whose record is on screen: where a page shows an input, and whether it shows this run's."""

from typing import Literal

from pydantic import Field

from byrote.locate.evidence import heading_of
from byrote.locate.example import Example
from byrote.locate.find import pages_in
from byrote.locate.links import Address, address, likeness, shape_of
from byrote.locate.target import Strict
from byrote.locate.template import ANY, Context, anyones, has_token, hole, names_in
from byrote.screen.labels import is_labelled_value
from byrote.screen.model import Node, Page
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit, meaning

OPENED = "opened"  # stands for the name of the keyed link that was last followed


class Shown(Strict):
    """Something that the screen must show."""

    text: str
    where: Literal["label", "column", "heading", "text", "field", "title", "url"] = "text"
    label: str | None = Field(None, description="The label, column heading or form name that it goes by.")
    frame: str = ""

    def __str__(self) -> str:
        text = self.text.replace(ANY, "…").replace(hole(OPENED), "the name that was clicked")
        if self.label:
            return f'"{self.label}" shows {text}'
        return f'the {"page" if self.where == "text" else self.where} shows "{text}"'


def holds(shown: Shown, screen: Screen, context: Context) -> bool | None:
    """True if it is shown, False if something else stands in its place, None if its place is missing."""
    renumbered = has_digit(shown.frame) and not names_in(shown.text)  # "#1" changes as frames are added
    pages = screen.pages if renumbered else pages_in(screen, shown.frame)
    if shown.where == "url":
        found = (address(page.document.url, "", context.base_url) for page in pages)
        shape = shown.text
        if not names_in(path := shape.partition("?")[0]):  # one search box may lead to several addresses
            shape, found = "?" + shape.removeprefix(path + "?"), (Address((), each.query) for each in found)
        kinds = {likeness(shape, each, context) for each in found}
        return True if kinds & {"same", "close"} else False if "sibling" in kinds else None
    if shown.where == "title":
        return any(context.matches(shown.text, page.document.title) for page in pages) or None
    nodes = [node for page in pages for node in page.nodes]
    if shown.label:
        places = [node for node in nodes if _goes_by(node, shown, context)]
        if places:
            return any(context.matches(shown.text, node.text) for node in places)
        # The label may have been renamed, but the key alone under another label is still the key.
        is_field = shown.where == "field"
        labelled = (n for n in nodes if (n.value is not None) == is_field and (n.label or n.row))
        return any(context.matches(shown.text, node.text) for node in labelled) or None
    nodes = [n for n in nodes if n.value is None and (shown.where == "text" or n.role == "heading")]
    if any(context.matches(shown.text, node.name) for node in nodes):
        return True
    names = names_in(shown.text)
    others = anyones(shown.text)
    if names and meaning(others) and any(context.matches(others, node.name) for node in nodes):
        return False
    if names and shown.where == "heading" and all(name in context.values for name in names):
        return any(context.matches(_key_alone(shown.text), node.name) for node in nodes) or None
    return None


def _key_alone(pattern: str) -> str:
    return " ".join([ANY, *(word for word in pattern.split() if names_in(word)), ANY])


def _goes_by(node: Node, shown: Shown, context: Context) -> bool:
    if shown.where == "field":
        return node.value is not None and shown.label in (node.attrs.get("name"), node.name)
    if shown.where == "column":
        return (
            node.role == "cell"
            and node.row is not None
            and context.matches(shown.label or "", heading_of(node))
        )
    return bool(node.label) and node.value is None and context.matches(shown.label or "", node.label)


def where_shown(name: str, page: Page, example: Example, typed: frozenset[Node]) -> Shown | None:
    """The surest place in which this page shows a value. The fields it was `typed` into prove nothing."""
    context = example.context.only([name])
    narrowed = Example(context, True, example.record_words)
    binding = context.values[name]
    ranked: list[tuple[tuple[int, bool, int], Shown]] = []
    for node in page.nodes:
        if node in typed or not (binding.means(node.text) or has_token(node.text, binding)):
            continue
        if place := _place(node, narrowed):
            rank, shown = place
            alike = meaning(name) & meaning(shown.label or shown.text.replace(hole(name), ""))
            if alike or len(binding.text) > 2 or shown.where in ("heading", "label"):
                unsure = not alike and len(binding.text) <= 2 and shown.where == "label"
                ranked.append(((rank + 9 * unsure, not alike, node.index), shown))
    document = page.document
    here = address(document.url, "", context.base_url)
    others = frozenset(pair for pair in here.query if not binding.means(pair[1]))  # free to vary
    url = shape_of(here, context, has_digit, others)
    if names_in(url):
        ranked.append(((6, False, 0), Shown(text=url, where="url")))
    if title := narrowed.key_pattern(document.title):
        ranked.append(((4, False, 0), Shown(text=_key_alone(title), where="title")))
    best = min(ranked, key=lambda pair: pair[0], default=None)
    return best[1].model_copy(update={"frame": document.frame}) if best else None


def _place(node: Node, example: Example) -> tuple[int, Shown] | None:
    key = example.key_pattern(node.text)
    if key is None:
        return None
    if node.value is not None:
        return 3, Shown(text=key, where="field", label=node.attrs.get("name") or node.name)
    if node.row:
        single = node.role == "cell" and len(node.row.table.rows) == 1 and heading_of(node)
        return (2, Shown(text=key, where="column", label=heading_of(node))) if single else None
    if is_labelled_value(node) and not has_digit(node.label):
        return 0, Shown(text=key, where="label", label=node.label)
    if node.role == "link":
        return None  # lists of recent records link to every key
    text = example.key_pattern(node.name, lead=0 if key.removeprefix(ANY + " ")[0] == "#" else 2) or key
    return (1, Shown(text=text, where="heading")) if node.role == "heading" else (5, Shown(text=text))
