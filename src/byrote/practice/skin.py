"""All that differs between two installs of the product. Routes never do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

DECOY = "other"  # a decoy's field or parameter starts with this, so that its use is seen


class Decoy(NamedTuple):
    text: str
    comes_first: bool


@dataclass(frozen=True, slots=True)
class Skin:
    words: Mapping[str, str]
    order: Mapping[str, tuple[str, ...]]  # of the menu, a member's details, and each table's columns
    attributes: Mapping[str, Mapping[str, str]]  # by part of the page
    wrappers: tuple[str, ...]  # around a page's content, outermost first: "table" or any plain tag
    negative: str  # how a negative amount is spelled
    field_names: Mapping[str, str] = field(default_factory=dict)  # those that differ from the usual
    decoys: Mapping[str, Decoy] = field(default_factory=dict)  # by the key of the part that each imitates
    removed: frozenset[str] = frozenset()  # keys of parts, and "Savings" for that account's row
    as_buttons: frozenset[str] = frozenset()  # keys of links and submits that are drawn as <button>
    fresh_ids: bool = False  # controls get a new id and class on every load
    shuffled_rows: bool = False


_WORDS = {  # key: (north, south)
    "brand": ("Northfield Credit Union", "Southgate Federal CU"),
    "sign_in": ("Teller Sign In", "Operator Logon"),
    "user": ("User ID", "Operator"),
    "password": ("Password", "Passcode"),
    "sign_in_button": ("Sign In", "Log On"),
    "bad_sign_in": ("Invalid user ID or password.", "Logon failed: invalid operator or passcode."),
    "expired": ("Your session has expired. Please sign in again.", "Session expired. Please log on again."),
    "menu_home": ("Home", "Start Page"),
    "menu_search": ("Member Search", "Find Customer"),
    "menu_rates": ("Rates", "Rate Sheet"),
    "menu_help": ("Help", "Support"),
    "menu_logout": ("Sign Out", "Log Off"),
    "home": ("Welcome", "Good day"),
    "home_text": ("Choose a function from the menu.", "Pick an option on the left."),
    "rates": ("Current Rates", "Rates in Force"),
    "rates_text": ("Dividends are 1.25% a year.", "Deposits earn 1.40% a year."),
    "help": ("Help Desk", "Branch Support"),
    "help_text": ("Call extension 214.", "Dial 88 from any branch phone."),
    "search": ("Member Inquiry", "Customer Lookup"),
    "query": ("Member No. or Name", "Customer ID / Name"),
    "search_button": ("Search", "Find"),
    "reset_button": ("Clear", "Start Over"),
    "results": ("Search Results", "Matching Customers"),
    "no_query": ("Enter a member number or a name.", "A customer ID or a name is required."),
    "not_found": ("No member found.", "No matching customer found."),
    "denied": (
        "Access denied: this record is restricted.",
        "Access denied. Ask a supervisor for this customer.",
    ),
    "member": ("Member Detail", "Customer Profile"),
    "number": ("Member No.", "Customer ID"),
    "name": ("Name", "Full Name"),
    "phone": ("Phone", "Telephone"),
    "status": ("Status", "Relationship"),
    "joined": ("Joined", "Customer Since"),
    "accounts": ("Accounts", "Holdings"),
    "type": ("Type", "Product"),
    "account": ("Account No.", "Acct #"),
    "balance": ("Balance", "Ledger Bal."),
    "available": ("Available", "Avail. Funds"),
    "standing": ("Standing", "State"),
    "history": ("Transaction History", "Recent Activity"),
    "day": ("Date", "Posted"),
    "reference": ("Reference", "Ref #"),
    "source": ("From Account", "Debit"),
    "destination": ("To Account", "Credit"),
    "amount": ("Amount", "Sum"),
    "memo": ("Memo", "Note"),
    "back": ("Back to Member", "Return to Customer"),
    "choose": ("-- Select --", "(choose)"),
    "transfer": ("Transfer Funds", "Move Money"),
    "transfer_button": ("Post Transfer", "Submit Move"),
    "transfer_confirm": ("Post this transfer?", "Move this money now?"),
    "transfer_done": ("Transfer posted.", "The money was moved."),
    "freeze": ("Freeze Account", "Block Account"),
    "freeze_account": ("Account", "Holding"),
    "freeze_button": ("Freeze", "Block"),
    "freeze_confirm": ("Freeze this account?", "Block this account now?"),
    "freeze_done": ("Account frozen.", "The account was blocked."),
    "receipt": ("Confirmation", "Receipt"),
    "no_account": ("Select an account.", "An account must be chosen."),
    "same_account": ("Select two different accounts.", "Debit and credit accounts must differ."),
    "bad_amount": ("Invalid amount. Enter dollars and cents.", "The sum is invalid. Use dollars and cents."),
    "insufficient": ("Insufficient funds.", "Declined: insufficient funds."),
    "frozen": ("That account is frozen.", "That account is blocked."),
    "invalid": ("Validation error: the entry was not accepted.", "Invalid entry. Check it and try again."),
    "problem": ("Request Refused", "Unable to Continue"),
    "bad_token": ("This form is out of date. Open it again.", "Stale form. Please reopen it."),
    "error": ("Internal Server Error", "Server Error"),
    "error_text": ("An unexpected error occurred.", "The host reported an error."),
    "notice": ("System Notice", "Important Notice"),
    "notice_text": (
        "The system will be down for maintenance on Sunday.",
        "End-of-day starts early on Friday.",
    ),
    "notice_button": ("OK", "OK"),
}

NORTH = Skin(
    words={key: north for key, (north, _) in _WORDS.items()},
    order={
        "menu": ("home", "search", "rates", "help", "logout"),
        "details": ("number", "name", "phone", "status", "joined"),
        "results": ("number", "name", "status"),
        "accounts": ("type", "account", "balance", "available", "standing"),
        "history": ("day", "reference", "source", "destination", "amount", "memo"),
    },
    attributes={
        "body": {"bgcolor": "#f4f1e6"},
        "font": {"face": "Arial", "size": "2"},
        "grid": {"border": "1", "cellpadding": "3", "cellspacing": "0"},
        "headings": {"bgcolor": "#c8d4e4"},
        "field": {},
        "button": {},
    },
    wrappers=("table",),
    negative="({})",
)

SOUTH = Skin(
    words={key: south for key, (_, south) in _WORDS.items()},
    order={
        "menu": ("rates", "help", "search", "home", "logout"),
        "details": ("name", "number", "joined", "status", "phone"),
        "results": ("name", "status", "number"),
        "accounts": ("account", "type", "standing", "available", "balance"),
        "history": ("reference", "day", "amount", "source", "destination", "memo"),
    },
    attributes={
        "body": {"bgcolor": "#ffffff"},
        "font": {"face": "Verdana", "size": "2", "color": "#203020"},
        "grid": {"border": "0", "cellpadding": "4", "cellspacing": "1", "class": "lst"},
        "headings": {"bgcolor": "#cfe3c4"},
        "field": {"class": "fld"},
        "button": {"class": "btn"},
    },
    wrappers=("center", "table", "div", "table"),
    negative="{}-",
)

SKINS = {"north": NORTH, "south": SOUTH}
