"""The same office on a green screen. Enter both searches and posts, and F8 turns the page."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from decimal import Decimal

from byrote.practice.bank import BUSINESS_DAY, Member
from byrote.practice.faults import Faults
from byrote.practice.office import PASSWORD, USER, Office
from byrote.practice.skin import Skin
from byrote.practice.tn3270 import COLUMNS, Panel, Terminal

ROWS_A_PAGE = 12
_CELLS = {"number": "11", "name": "20", "status": "12", "type": "12", "account": "11", "standing": "8"}
_CELLS |= {"day": "10", "reference": "9", "source": "12", "destination": "12", "memo": "14.14"}
_CELLS |= {"balance": ">12", "available": ">12", "amount": ">10"}

Row = Mapping[str, object]


class _Leave(Exception):
    """Unwinds to the menu or the sign-in, which then shows this message."""

    def __init__(self, message: str = "", signed_out: bool = False) -> None:
        self.message, self.signed_out = message, signed_out


async def serve(
    tenants: Mapping[str, tuple[Skin, Office]],
    faults: Faults,
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    """One terminal's connection. The logical unit's name picks the tenant."""
    with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError, asyncio.CancelledError):
        terminal = Terminal(reader, writer)
        if tenant := tenants.get((await terminal.negotiate()).lower() or next(iter(tenants))):
            await _Session(terminal, *tenant, faults).run()


class _Session:
    def __init__(self, terminal: Terminal, skin: Skin, office: Office, faults: Faults) -> None:
        self._terminal, self._skin, self._words = terminal, skin, skin.words
        self._office, self._bank, self._strikes = office, office.bank, faults.strikes

    def _panel(self, title: str, keys: str, message: str = "") -> Panel:
        panel, title = Panel(), self._words.get(title, title).upper()
        panel.text(0, 1, self._words["brand"])
        panel.text(0, (COLUMNS - len(title)) // 2, title, bright=True)
        panel.text(0, 69, f"{BUSINESS_DAY:%m/%d/%Y}")
        panel.text(21, 1, self._words.get(message, message), bright=True)
        panel.text(23, 1, keys)
        return panel

    def _label(self, panel: Panel, row: int, key: str) -> None:
        panel.text(row, 2, f"{self._words.get(key, key)} ".ljust(22, ".") + ":")

    def _facts(self, panel: Panel, top: int, facts: Row) -> None:
        for row, (key, value) in enumerate(facts.items(), top):
            self._label(panel, row, key)
            panel.text(row, 27, self._spelled(value))

    def _spelled(self, value: object) -> str:
        if isinstance(value, Decimal):
            return f"{value:,.2f} " if value >= 0 else f"{-value:,.2f}-"
        return str(value)

    def _table(self, panel: Panel, top: int, left: int, name: str, rows: Sequence[Row]) -> None:
        def line(cells: Row) -> str:
            return "  ".join(format(self._spelled(cells[key]), _CELLS[key]) for key in self._skin.order[name])

        panel.text(top, left, line(self._words), bright=True)
        for row, cells in enumerate(rows, top + 1):
            panel.text(row, left, line(cells))

    async def _ask(self, panel: Panel) -> tuple[str, dict[str, str]]:
        """Show a task's screen, unless a fault comes first."""
        if fault := self._strikes("slow"):
            await asyncio.sleep(fault.seconds)
        if self._strikes("expired"):
            raise _Leave("expired", signed_out=True)
        if self._strikes("error"):
            raise _Leave("error_text")
        if self._strikes("notice"):
            notice = self._panel("notice", "", "Press Enter to continue.")
            notice.text(5, 2, self._words["notice_text"])
            await self._terminal.ask(notice)
        key, sent = await self._terminal.ask(panel)
        if key == "F3":
            raise _Leave
        return key, sent

    async def run(self) -> None:
        message = ""
        while True:
            panel = self._panel("sign_in", "F3=Exit", message)
            for row, name in enumerate(("user", "password"), 5):
                self._label(panel, row, name)
                panel.entry(row, 27, name, 20, hidden=name == "password")
            key, sent = await self._terminal.ask(panel)
            if key == "F3":
                return
            if key == "Enter":
                accepted = (sent.get("user"), sent.get("password")) == (USER, PASSWORD)
                self._bank.sign_ins.append(accepted)
                message = await self._menu() if accepted else "bad_sign_in"

    async def _menu(self) -> str:
        message = ""
        while True:
            panel = self._panel("Main menu", f"F3={self._words['menu_logout']}", message)
            items = [key for key in self._skin.order["menu"] if key in ("search", "rates", "help")]
            for number, item in enumerate(items, 1):
                panel.text(3 + number, 8, f"{number}. {self._words[f'menu_{item}']}")
            panel.text(19, 2, "Option ===>")
            panel.entry(19, 14, "option", 2)
            key, sent = await self._terminal.ask(panel)
            chosen = {str(number): item for number, item in enumerate(items, 1)}.get(sent.get("option", ""))
            if key == "F3":
                return ""
            message = f"{chosen}_text" if chosen else "home_text"
            try:
                if chosen == "search":
                    await self._search()
            except _Leave as leave:
                if leave.signed_out:
                    return leave.message
                message = leave.message

    async def _search(self) -> None:
        query, message, start = "", "", 0
        while True:
            found = sorted(self._bank.search(query), key=lambda member: member.name) if query else []
            shown = found[start : start + ROWS_A_PAGE]
            has_more = start + ROWS_A_PAGE < len(found)
            keys = "F3=Menu" + "  F7=Backward" * bool(start) + "  F8=Forward" * has_more
            panel = self._panel("search", keys, message or "not_found" * bool(query and not found))
            self._label(panel, 2, "query")
            panel.entry(2, 27, "query", 24, query)
            if shown:
                panel.text(4, 2, "S=Select")
                panel.text(6, 2, "Opt", bright=True)
                self._table(panel, 6, 7, "results", [_summary(member) for member in shown])
                panel.text(19, 70, "More..." if has_more else "Bottom")
            for row, member in enumerate(shown, 7):
                panel.entry(row, 3, member.number, 1)
            key, sent = await self._ask(panel)
            picked, message = (
                next((each for each in shown if sent.get(each.number, "").upper() == "S"), None),
                "",
            )
            if key in ("F7", "F8"):
                start = max(0, start - ROWS_A_PAGE) if key == "F7" else start + ROWS_A_PAGE * has_more
            elif picked and picked.restricted:
                message = "denied"
            elif picked:
                await self._member(picked)
            else:
                query, start = sent.get("query", ""), 0
                message = "no_query" * (not query)

    async def _member(self, member: Member) -> None:
        while True:
            panel = self._panel("member", "F3=Menu  F5=Transfer  F6=History  F12=Back")
            facts = {**_summary(member), "phone": member.phone, "joined": f"{member.joined:%m/%d/%Y}"}
            self._facts(panel, 2, {key: facts[key] for key in self._skin.order["details"]})
            panel.text(8, 2, f"TAX-ID-{member.number}", hidden=True)  # hosts keep their state in such fields
            accounts = [
                {
                    "type": each.type,
                    "account": each.number,
                    "balance": each.balance,
                    "available": each.available,
                }
                | {"standing": "Frozen" if each.frozen else "Open"}
                for each in member.accounts.values()
            ]
            self._table(panel, 10, 2, "accounts", accounts)
            key, _ = await self._ask(panel)
            if key == "F12":
                return
            if key == "F6":
                await self._history(member)
            elif key == "F5" and self._strikes("wrong_record"):
                await self._transfer(
                    next(other for other in self._bank.members.values() if other is not member)
                )
            elif key == "F5":
                await self._transfer(member)

    async def _history(self, member: Member) -> None:
        panel = self._panel("history", "F3=Menu  F12=Back")
        self._facts(panel, 2, {"number": member.number, "name": member.name})
        rows = [
            {key: getattr(each, key) for key in self._skin.order["history"]} | {"day": f"{each.day:%m/%d/%Y}"}
            for each in member.history[: -ROWS_A_PAGE - 1 : -1]
        ]
        self._table(panel, 5, 1, "history", rows)
        while (await self._ask(panel))[0] != "F12":
            pass

    async def _transfer(self, member: Member) -> None:
        sent: dict[str, str] = {}
        message = ""
        while True:
            panel = self._panel("transfer", "F3=Menu  F12=Cancel", message)
            self._facts(panel, 2, {"number": member.number, "name": member.name})
            for row, name in enumerate(("source", "destination", "amount", "memo"), 5):
                self._label(panel, row, name)
                panel.entry(row, 27, name, 14, sent.get(name, ""))
            key, sent = await self._ask(panel)
            if key == "F12":
                return
            if key == "Enter" and not (message := await self._post(member, sent)):
                return

    async def _post(self, member: Member, sent: Mapping[str, str]) -> str:
        """The key of the words that refuse it, if any do."""
        numbers = {kind.casefold(): account.number for kind, account in member.accounts.items()}
        source, destination = (numbers.get(sent.get(n, "").casefold(), "") for n in ("source", "destination"))
        fields = {
            "src": source,
            "dst": destination,
            "amt": sent.get("amount", ""),
            "memo": sent.get("memo", ""),
        }
        if fault := self._strikes("slow_commit"):
            await asyncio.sleep(fault.seconds)
        write = "invalid" if self._strikes("validation") else self._office.check_transfer(member, fields)
        if isinstance(write, str):
            return write
        if self._strikes("error_before_commit"):
            raise _Leave("error_text")
        reference = self._bank.next_reference() if self._strikes("false_success") else write.commit()
        if self._strikes("commit_then_error"):
            raise _Leave("error_text")
        if self._strikes("commit_then_expired"):
            raise _Leave("expired", signed_out=True)
        if self._strikes("commit_then_drop"):
            raise ConnectionAbortedError
        panel = self._panel("receipt", "F3=Menu  F12=Back", "transfer_done")
        self._facts(panel, 2, {"number": member.number, "reference": reference, **write.facts})
        while (key := (await self._terminal.ask(panel))[0]) != "F12":
            if key == "F3":
                raise _Leave
        return ""


def _summary(member: Member) -> dict[str, object]:
    return {"number": member.number, "name": member.name, "status": member.status}
