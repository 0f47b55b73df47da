"""Whether a field holds what was entered, and which option a value means."""

import re
from dataclasses import replace
from datetime import date

from byrote.capability.bindings import bind
from byrote.capability.dates import find_dates
from byrote.capability.formats import Formats
from byrote.locate.template import Binding, Context, has_token, names_in
from byrote.screen.model import Node
from byrote.screen.tree import Screen

_NUMBER = re.compile(r"[^\w.,-]*(-?)[^\w.,-]*(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d*))?[^\w.,-]*")


def is_on(text: str) -> bool:
    return text.casefold() not in ("false", "no", "off", "0")


def same_element(node: Node, screen: Screen, or_its_name: bool = False) -> Node | None:
    """A field on a later screen. `or_its_name` follows it through a page that was drawn again."""
    pages = [page for page in screen.pages if page.document.frame == node.page.document.frame]
    fields = [other for page in pages for other in page.controls if other.role == node.role]
    for other in fields:
        if (other.page.document.id, other.handle) == (node.page.document.id, node.handle):
            return other
    namesakes = [n for n in fields if (n.name, n.attrs.get("name")) == (node.name, node.attrs.get("name"))]
    return namesakes[0] if or_its_name and len(namesakes) == 1 else None


def _days_in(text: str) -> list[date]:
    return list(dict.fromkeys(find_dates(text).get((0, len(text)), {}).values()))


def days_meant(template: str, context: Context) -> list[date]:
    """The days that an entry may name: none unless it is a date, and two for text such as 03/04/2031."""
    whole = context.values.get(template[1:-1]) if names_in(template) else None
    readings = filter(None, map(_days_in, whole.spellings if whole else [context.fill(template)]))
    return min(readings, key=len, default=[])


def with_date_format(template: str, pattern: str | None, context: Context) -> Context:
    """The context in which the template's date is spelled by this pattern."""
    days = days_meant(template, context) if pattern else []
    if len(days) != 1:
        return context
    spelled = bind("date", days[0].isoformat(), Formats(date=pattern))
    return replace(context, values=context.values | dict.fromkeys(names_in(template), spelled))


def also_spelled(binding: Binding, other: Binding) -> Binding:
    """A value that is typed as before, and now recognised in another spelling too."""
    spellings = tuple(dict.fromkeys((*binding.spellings, *other.spellings)))
    return Binding(binding.text, spellings, lambda shown: shown == other.text or binding.means(shown))


def options_for(template: str, node: Node, context: Context) -> list[str]:
    """The options that a taught choice means. Punctuation counts if it can, as between < and <=."""
    options = list(dict.fromkeys(node.options))
    exact = [option for option in options if option == context.fill(template)]
    return exact or [option for option in options if context.matches(template, option)]


def options_holding(text: str, node: Node) -> list[str]:
    """The options that a teacher may mean by this text: the one that is it, else those that hold it."""
    wanted = Binding.of(text)
    options = list(dict.fromkeys(node.options))
    same = [option for option in options if option == text] or list(filter(wanted.means, options))
    return same or [option for option in options if text and has_token(option, wanted)]


def holds_entry(verb: str, template: str, node: Node, context: Context) -> bool:
    """Whether the field still means what was entered, however the app has formatted it."""
    shown = node.attrs.get("@value", "")
    if verb == "check":
        return is_on(node.value or "") == is_on(context.fill(template))
    if node.is_password or not all(name in context.values for name in names_in(template)):
        return bool(shown)  # a secret is never read back
    if verb == "select":
        return any(option in shown.split("\n") for option in options_for(template, node, context))
    if "{" in template and context.matches(template, shown):
        return True
    return verb == "fill" and _reformatted(context.fill(template), shown)


def _reformatted(typed: str, shown: str) -> bool:
    if typed.casefold().split() == shown.casefold().split():
        return True
    if days := _days_in(typed.strip()):
        same_digits = list(map(int, re.findall(r"\d+", typed))) == list(map(int, re.findall(r"\d+", shown)))
        return (
            same_digits
            or (len(days) == 1 and days == _days_in(shown.strip()))
            or _bare(typed) == _bare(shown)
        )
    first, second = _NUMBER.fullmatch(typed), _NUMBER.fullmatch(shown)
    if first and second:
        return _amount(first) == _amount(second)
    # A mask may add or drop hyphens and brackets, but a decimal mark or a sign changes the meaning.
    if any(re.search(r"\d[.,]\d|^\W*-|-\W*$|^\(.*\)$", text) for text in (typed, shown)):
        return False
    return _bare(typed) == _bare(shown) != ""


def _amount(match: re.Match[str]) -> tuple[str, str, str]:
    return match[1], match[2].replace(",", ""), (match[3] or "").rstrip("0")


def _bare(text: str) -> str:
    return re.sub(r"[\s()./-]", "", text.casefold())
