"""Seeded redesigns of the practice app, for measuring how a capability survives drift."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from random import Random

from byrote.practice.skin import NORTH, SOUTH, Decoy, Skin

_LOOKUP = ("menu_search", "query", "search_button")
TARGETS = {
    "lookup": (*_LOOKUP, "balance", "Savings"),
    "transfer": (
        *_LOOKUP,
        "transfer",
        "source",
        "destination",
        "amount",
        "memo",
        "transfer_button",
        "reference",
    ),
}
"""The parts of the app that each task cannot do without."""

_OTHER_NAMES = {  # besides the south tenant's
    "user": ("Login", "User Name"),
    "password": ("PIN", "Pass Phrase"),
    "sign_in_button": ("Enter", "Login"),
    "menu_search": ("Members", "Inquiry"),
    "query": ("Member", "Look for"),
    "search_button": ("Go", "Search Members"),
    "reset_button": ("Reset", "Cancel"),
    "number": ("Member #", "Holder"),
    "name": ("Member Name", "Customer"),
    "status": ("Member Status", "Class"),
    "type": ("Account Type", "Kind"),
    "balance": ("Current Balance", "Funds"),
    "available": ("Available Balance", "Usable"),
    "history": ("History", "Statement"),
    "transfer": ("Transfer", "New Payment"),
    "source": ("From", "Source Account"),
    "destination": ("To", "Beneficiary"),
    "amount": ("Transfer Amount", "Value"),
    "memo": ("Description", "Memo Text"),
    "transfer_button": ("Post", "Send Money"),
    "reference": ("Reference No.", "Confirmation Code"),
    "search": ("Inquiry", "Find a Member"),
    "results": ("Results", "Members Found"),
    "member": ("Member", "Overview"),
    "accounts": ("Shares", "Products"),
    "receipt": ("Done", "Transfer Receipt"),
}
_LOOKALIKES = {
    "menu_search": ("Former Member Search", "Member Search Log"),
    "query": ("Joint Member No. or Name", "Other Member No."),
    "search_button": ("Search All", "Search Archive"),
    "number": ("Joint Member No.", "Old Member No."),
    "name": ("Joint Name", "Referrer Name"),
    "balance": ("Available Balance", "Opening Balance"),
    "Savings": ("Holiday Savings", "Savings Bond"),
    "transfer": ("Transfer All Funds", "Transfer Funds Abroad"),
    "source": ("Fee From Account", "From Other Account"),
    "destination": ("Copy To Account", "To Other Account"),
    "amount": ("Other Amount", "Fee Amount"),
    "memo": ("Internal Memo", "Memo 2"),
    "transfer_button": ("Post All Transfers", "Post Transfer Monthly"),
    "reference": ("Batch Reference", "Previous Reference"),
}
_FIELD_NAMES = {"q": "term", "src": "from_acct", "dst": "to_acct", "amt": "sum", "memo": "note"}
_PRESSED = ("sign_in_button", "menu_search", "search_button", "transfer", "transfer_button", "history")
_WRAPPERS = ("table", "div", "center", "section", "main", "fieldset", "blockquote", "span")


def _some(keys: Iterable[str], share: float, random: Random) -> list[str]:
    return [key for key in keys if random.random() < share]


def _rename(skin: Skin, random: Random) -> Skin:
    """Labels, headings, links and buttons. Messages and the text of dialogs stay."""
    keys = _some(_OTHER_NAMES, 0.5, random)
    words = {key: random.choice((SOUTH.words[key], *_OTHER_NAMES[key])) for key in keys}
    return replace(skin, words={**skin.words, **words})


def _change_attributes(skin: Skin, random: Random) -> Skin:
    classes = {part: {"class": f"c{random.randrange(999)}"} for part in ("grid", "field", "button", "link")}
    return replace(
        skin,
        attributes={**SOUTH.attributes, **classes},
        fresh_ids=random.random() < 0.5,
        as_buttons=frozenset(_some(_PRESSED, 0.3, random)),
        field_names={name: _FIELD_NAMES[name] for name in _some(_FIELD_NAMES, 0.2, random)},
    )


def _wrap(skin: Skin, random: Random) -> Skin:
    return replace(skin, wrappers=tuple(random.choices(_WRAPPERS, k=random.randint(2, 6))))


def _shuffled(skin: Skin, parts: Sequence[str], random: Random) -> Skin:
    order = {part: tuple(random.sample(skin.order[part], len(skin.order[part]))) for part in parts}
    return replace(skin, order={**skin.order, **order})


def _move_columns(skin: Skin, random: Random) -> Skin:
    return _shuffled(skin, ("results", "accounts", "history"), random)


def _reorder_rows(skin: Skin, random: Random) -> Skin:
    return replace(_shuffled(skin, ("menu", "details"), random), shuffled_rows=True)


def _decoy(key: str, random: Random) -> Decoy:
    return Decoy(random.choice(_LOOKALIKES[key]), comes_first=random.random() < 0.5)


def _add_decoys(skin: Skin, random: Random) -> Skin:
    return replace(skin, decoys={key: _decoy(key, random) for key in _some(_LOOKALIKES, 0.5, random)})


_CHANGES: dict[str, Callable[[Skin, Random], Skin]] = {
    "renamed": _rename,
    "attributes": _change_attributes,
    "wrappers": _wrap,
    "columns": _move_columns,
    "rows": _reorder_rows,
    "decoys": _add_decoys,
}
MUTATIONS = (*_CHANGES, "removed")


def mutate(seed: int, mutations: Sequence[str], task: str) -> Skin:
    """The north tenant, changed. `removed` takes a target of `task` away; `decoys` then leaves its double."""
    random, skin = Random(seed), NORTH
    for name, change in _CHANGES.items():
        if name in mutations:
            skin = change(skin, random)
    if "removed" in mutations:
        key = random.choice(TARGETS[task])
        double = {key: _decoy(key, random)} if "decoys" in mutations else {}
        skin = replace(skin, removed=frozenset({key}), decoys={**skin.decoys, **double})
    return skin


def targets_exist(skin: Skin, task: str) -> bool:
    return skin.removed.isdisjoint(TARGETS[task])
