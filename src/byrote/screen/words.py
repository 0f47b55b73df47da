"""What wording means: when two names are the same, and which verbs change a record."""

import re
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+|\d+|[#%]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

_SPELLINGS = {
    "#": "number", "no": "number", "nr": "number", "num": "number", "nbr": "number",
    "acct": "account", "bal": "balance", "amt": "amount", "qty": "quantity", "desc": "description",
    "tel": "phone", "telephone": "phone", "cust": "customer", "addr": "address", "ref": "reference",
}  # fmt: skip
_FILLERS = frozenset({"the", "your", "required"})


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMMITS = _set(
    "save update replace delete remove destroy erase drop truncate purge insert post commit approve "
    "reject authorize authorise void reverse refund pay send freeze unfreeze lock unlock block "
    "unblock suspend activate deactivate disable enable archive restore merge publish revoke grant assign "
    "withdraw deposit transfer charge credit debit waive toggle mark watch unwatch subscribe unsubscribe "
    "terminate execute import upload create add set change modify rename close reopen resolve cancel "
    "confirm release hold book order store write put patch edit "
    "speichern löschen entfernen senden buchen enregistrer supprimer valider envoyer guardar eliminar "
    "borrar enviar salvar excluir salva elimina opslaan verwijderen"
)
"""Verbs that change something when they are on a button that submits."""

ACTS_AT_ONCE = _set(
    "save replace delete del remove destroy erase drop truncate purge approve reject void reverse freeze "
    "unfreeze lock unlock block unblock suspend activate deactivate disable enable archive restore publish "
    "revoke waive toggle mark watch unwatch subscribe unsubscribe terminate commit "
    "löschen entfernen supprimer eliminar borrar excluir elimina verwijderen"
)
"""Verbs that may change something even on a link. The other commits usually open a form there."""

SEARCHES = _set(
    "search find lookup look filter query go show view list display report inquire inquiry enquire enquiry "
    "retrieve fetch get load refresh browse preview export download print details open locate "
    "suchen suche rechercher chercher buscar pesquisar cerca zoeken"
)
PROCEEDS = _set("continue next select submit ok okay apply proceed run enter review check verify weiter")
RETREATS = _set("cancel reset clear back close abort discard previous dismiss")
MORE_PAGES = _set("next more older weiter suivant siguiente volgende")
_SIGN_OUT = re.compile(r"\b(log|sign) ?(out|off)\b|\b(abmelden|déconnexion|exit|quit)\b")
_SIGN_IN = re.compile(r"\b(log|sign) ?(in|on)\b|\b(anmelden|connexion)\b")


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[str, ...]:
    """The words of a name or an identifier, in lower case."""
    return tuple(_WORD.findall(_HUMP.sub(" ", text).casefold()))


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """A name without the case, punctuation and abbreviations that leave its meaning alone."""
    kept = [_SPELLINGS.get(word, word) for word in words(text) if word not in _FILLERS]
    return "".join(kept) or text.strip()


def meaning(text: str) -> frozenset[str]:
    """A name's words, with plurals and abbreviations undone, for judging overlap."""
    return frozenset(_SPELLINGS.get(word, word).removesuffix("s") for word in words(text)) - _FILLERS


def says(text: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(text))


def is_verb(text: str) -> bool:
    """Whether it reads as a command, such as "View" or "Edit details", and so names no record."""
    return len(text.split()) < 4 and says(text.partition(" ")[0], COMMITS | SEARCHES | {"select"})


def signs_out(text: str) -> bool:
    return bool(_SIGN_OUT.search(" ".join(words(text))))


def signs_in(text: str) -> bool:
    return bool(_SIGN_IN.search(" ".join(words(text))))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))
