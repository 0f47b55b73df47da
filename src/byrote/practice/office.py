"""One tenant's routes: signing in, looking members up, and the two writes."""

import asyncio
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from aiohttp import web

from byrote.practice.bank import Account, Bank, Member
from byrote.practice.faults import Faults
from byrote.practice.pages import Pages
from byrote.practice.skin import DECOY, Skin

USER = "teller"
PASSWORD = "practice-pass"

_COOKIE = "CUSESSION"
_AMOUNT = re.compile(r"\$?([0-9]{1,9}|[0-9]{1,3}(,[0-9]{3}){1,2})(\.[0-9]{1,2})?")
_FRAME_ROUTES = ("", "login", "logout", "banner", "menu", "home", "rates", "help")
_WRITE_ROUTES = ("transfer", "freeze")
_TASK_ROUTES = ("search", "member", "history", *_WRITE_ROUTES)

Fields = Mapping[str, str]


@dataclass(slots=True)
class Session:
    key: str
    token: str  # good for the whole session, so nothing here stops a form from being posted twice
    at_notice: bool = False


@dataclass(frozen=True, slots=True)
class Write:
    """A write that has passed every check."""

    commit: Callable[[], str]  # returns the reference number
    facts: Mapping[str, object]  # for the receipt


class Office:
    def __init__(self, tenant: str, skin: Skin, bank: Bank, faults: Faults) -> None:
        self.bank = bank
        self._path = f"/{tenant}/"
        self._words = skin.words
        self._usual_names = {own: usual for usual, own in skin.field_names.items()}
        self._page = Pages(skin)
        self._strikes = faults.strikes
        self._sessions: dict[str, Session] = {}
        self._sign_in_token = secrets.token_hex(16)

    async def handle(self, request: web.Request) -> web.Response:
        route, posted = request.match_info["route"], request.method == "POST"
        if route not in _FRAME_ROUTES + _TASK_ROUTES:
            raise web.HTTPNotFound
        sent = await request.post() if posted else request.query
        fields = {self._usual_names.get(name, name): str(value) for name, value in sent.items()}
        self.bank.decoys_used += [name for name, value in fields.items() if value and name.startswith(DECOY)]
        if route == "login" and posted:
            return self._sign_in(fields)
        key = request.cookies.get(_COOKIE, "")
        session = self._sessions.get(key)
        if session is None:
            return self._expire(key) if key else self._page("sign_in", self._sign_in_token, "")
        if (posted or route == "logout") and fields.get("tok") != session.token:
            return self._refuse("bad_token", 403)
        if route in _FRAME_ROUTES:
            return self._frame(route, session)
        if self._strikes("expired"):
            return self._expire(key)
        if posted and route in _WRITE_ROUTES:
            return await self._write(request, route, session, fields)
        interruption = await self._interruption(request.method, route, session, fields)
        return self._read(route, session, fields) if interruption is None else interruption

    def _sign_in(self, fields: Fields) -> web.Response:
        if fields.get("tok") != self._sign_in_token:
            return self._refuse("bad_token", 403)
        accepted = (fields.get("uid"), fields.get("pwd")) == (USER, PASSWORD)
        self.bank.sign_ins.append(accepted)
        if not accepted:
            return self._page("sign_in", self._sign_in_token, self._words["bad_sign_in"])
        session = Session(secrets.token_hex(16), secrets.token_hex(16))
        self._sessions[session.key] = session
        response = self._to_start()
        response.set_cookie(_COOKIE, session.key, path=self._path, httponly=True)
        return response

    def _expire(self, key: str) -> web.Response:
        return self._end_session(key, self._page("sign_in", self._sign_in_token, self._words["expired"]))

    def _end_session(self, key: str, response: web.Response) -> web.Response:
        self._sessions.pop(key, None)
        response.del_cookie(_COOKIE, path=self._path)
        return response

    def _to_start(self) -> web.Response:
        return web.Response(status=302, headers={"Location": self._path})

    def _refuse(self, reason: str, status: int = 200) -> web.Response:
        return self._page("refusal", self._words[reason], status=status)

    def _crash(self) -> web.Response:
        return self._page("plain", "error", status=500)

    def _frame(self, route: str, session: Session) -> web.Response:
        match route:
            case "":
                return self._page("frameset")
            case "banner":
                return self._page("banner")
            case "menu":
                return self._page("menu", session.token)
            case "login":
                return self._to_start()
            case "logout":
                return self._end_session(session.key, self._to_start())
        return self._page("plain", route)

    async def _interruption(
        self, method: str, route: str, session: Session, fields: Fields
    ) -> web.Response | None:
        if fault := self._strikes("slow"):
            await asyncio.sleep(fault.seconds)
        if self._strikes("error"):
            return self._crash()
        session.at_notice = not session.at_notice and bool(self._strikes("notice"))
        return self._page("notice", method, route, fields) if session.at_notice else None

    def _read(self, route: str, session: Session, fields: Fields) -> web.Response:
        if route == "search":
            return self._search(session, fields)
        member = self._member(fields)
        if not isinstance(member, Member):
            return member
        if route == "member":
            return self._page("detail", member, _sorted(map(_account_row, member.accounts.values()), fields))
        if route == "history":
            return self._page("history", member, _sorted(map(asdict, reversed(member.history)), fields))
        if self._strikes("wrong_record"):
            member = next(other for other in self.bank.members.values() if other is not member)
        return self._page(route, member, session.token, {})

    def _search(self, session: Session, fields: Fields) -> web.Response:
        if "q" not in fields:
            return self._page("search", session.token)
        query = fields["q"].strip()
        if not query:
            problem = "no_query"
        elif self._strikes("validation"):
            problem = "invalid"
        elif found := sorted(self.bank.search(query), key=lambda member: member.name):
            rows = ({"number": each.number, "name": each.name, "status": each.status} for each in found)
            return self._page("results", query, _sorted(rows, fields))
        else:
            problem = "not_found"
        return self._page("search", session.token, query, self._words[problem])

    def _member(self, fields: Fields) -> Member | web.Response:
        member = self.bank.members.get(fields.get("no", ""))
        if member is None:
            return self._refuse("not_found")
        return self._refuse("denied") if member.restricted else member

    async def _write(
        self, request: web.Request, route: str, session: Session, fields: Fields
    ) -> web.Response:
        member = self._member(fields)
        if not isinstance(member, Member):
            return member
        if fault := self._strikes("slow_commit"):
            await asyncio.sleep(fault.seconds)
        check = self.check_transfer if route == "transfer" else self._check_freeze
        write = "invalid" if self._strikes("validation") else check(member, fields)
        if isinstance(write, str):
            return self._page(route, member, session.token, fields, self._words[write])
        if self._strikes("error_before_commit"):
            return self._crash()
        reference = self.bank.next_reference() if self._strikes("false_success") else write.commit()
        if self._strikes("commit_then_error"):
            return self._crash()
        if self._strikes("commit_then_expired"):
            return self._expire(session.key)
        if self._strikes("commit_then_drop") and request.transport:
            request.transport.abort()
        return self._page(
            "receipt", self._words[f"{route}_done"], member, {"reference": reference, **write.facts}
        )

    def check_transfer(self, member: Member, fields: Fields) -> Write | str:
        """The write, or the key of the words that refuse it."""
        source, destination = _account(member, fields.get("src")), _account(member, fields.get("dst"))
        typed, memo = fields.get("amt", "").strip(), fields.get("memo", "")
        if source is None or destination is None:
            return "no_account"
        if source is destination:
            return "same_account"
        if not _AMOUNT.fullmatch(typed) or not (amount := Decimal(re.sub("[$,]", "", typed))):
            return "bad_amount"
        if source.frozen or destination.frozen:
            return "frozen"
        if amount > source.available:
            return "insufficient"

        def commit() -> str:
            saved = amount / 2 if self._strikes("partial_commit") else amount
            return self.bank.transfer(member, source, destination, round(saved, 2), memo)

        return Write(
            commit, {"source": source.type, "destination": destination.type, "amount": amount, "memo": memo}
        )

    def _check_freeze(self, member: Member, fields: Fields) -> Write | str:
        account = _account(member, fields.get("acct"))
        if account is None:
            return "no_account"
        if account.frozen:
            return "frozen"
        return Write(lambda: self.bank.freeze(member, account), {"freeze_account": account.type})


def _account(member: Member, number: str | None) -> Account | None:
    return next((account for account in member.accounts.values() if account.number == number), None)


def _account_row(account: Account) -> dict[str, Any]:
    return {
        "type": account.type,
        "account": account.number,
        "balance": account.balance,
        "available": account.available,
        "standing": "Frozen" if account.frozen else "Open",
    }


def _sorted(rows: Iterable[dict[str, Any]], fields: Fields) -> list[dict[str, Any]]:
    column = fields.get("sort", "")
    return sorted(rows, key=lambda row: row.get(column, 0))
