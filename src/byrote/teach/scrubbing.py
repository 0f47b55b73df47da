"""Keep secrets, example inputs and the host's name out of what is saved for git."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from byrote.capability.files import Model, as_data
from byrote.errors import UsageError
from byrote.guard.policy import origin_of
from byrote.guard.redact import Redactor
from byrote.locate.template import fill
from byrote.screen.words import words
from byrote.teach.drive import Drive
from byrote.teach.journal import Journal

_OURS = frozenset("tenants secrets policy do role type effect kind where app output pace start".split())
"""Keys whose values never come from a page."""
_TYPED = ("value", "reply")
_STRUCTURAL = ("name", "id", "class", "href")


def without_secrets(model: Model, drive: Drive) -> Model:
    """Put `{*}` wherever a page echoed a secret into something that was described."""
    by_name, by_wildcard = Redactor(), Redactor()
    own_words = _words_of_the_app(drive.journal)
    for name in drive.journal.secrets:
        secret = drive.session.site.secrets.get(name)
        if secret.casefold() not in own_words:
            by_name.add_secret(name, secret)
            by_wildcard.add_secret("*", secret)
    data = as_data(model)
    clean = _scrubbed(data, "", lambda key, text: (by_name if key in _TYPED else by_wildcard).secrets(text))
    return type(model).model_validate(clean | {"name": data["name"]})


def _scrubbed(value: Any, key: str, mask: Callable[[str, str], str]) -> Any:
    if key in _OURS:
        return value
    if isinstance(value, dict):
        return {name: _scrubbed(item, name, mask) for name, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, key, mask) for item in value]
    return mask(key, value) if isinstance(value, str) else value


def _words_of_the_app(journal: Journal) -> set[str]:
    """Those in its address and its sign-in page's code. As a password, such a word is met by chance."""
    nodes = journal.first_screen.nodes if journal.first_screen else []
    code = (node.attrs.get(key, "") for node in nodes for key in _STRUCTURAL)
    return set(words(" ".join([journal.url, *journal.secrets, *code])))


def require_no_secret_in_url(drive: Drive) -> None:
    for name in drive.journal.secrets:
        secret, redactor = drive.session.site.secrets.get(name), Redactor()
        redactor.add_secret(name, secret, password=not secret.isalpha())
        if redactor.outputs(drive.journal.url) != drive.journal.url:
            raise UsageError(
                "BAD_URL", f"The first page's address holds the secret {name!r}. Start from one without it."
            )


def in_general(text: str, journal: Journal) -> str:
    """A teacher's own words, with `{name}` for each example input and no address of the app."""
    host = re.escape(urlsplit(origin_of(journal.url)).hostname or "")
    text = re.sub(rf"\w+://{host}\b\S*|\b{host}:\d+\S*", "the app", text, flags=re.IGNORECASE)
    return fill(journal.context.only(journal.inputs).generalise(text), lambda _: None)
