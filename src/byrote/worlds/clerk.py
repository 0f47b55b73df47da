"""Scripts that work the practice app through the teaching tools, finding refs in the text a model gets."""

import re

from byrote.errors import Stop
from byrote.harness import Call
from byrote.practice import USER, Skin
from byrote.worlds.branch import SECRET
from byrote.worlds.world import Script


class Clerk:
    """A `key` is one of the skin's, so the same script works in any wording."""

    def __init__(self, skin: Skin, member: str, first_screen: str) -> None:
        self._skin = skin
        self._member = member
        self._seen = first_screen

    def act(self, action: str, ref: str, value: str | None = None) -> Script:
        arguments = {"action": action, "ref": ref, "value": value, "intent": f"{action} the next control"}
        self._seen += "\n" + (yield Call("act", arguments))

    def use(self, action: str, key: str, value: str | None = None) -> Script:
        return self.act(action, self._latest(rf'\[(e\d+) \w+ "{self._word(key)}"'), value)

    def read(self, output: str, ref: str, type: str = "string") -> Script:
        yield Call("read", {"output": output, "ref": ref, "type": type})

    def text(self, key: str) -> str:
        return self._latest(rf"\[(e\d+)[^]]*\] {self._word(key)}")

    def value(self, key: str) -> str:
        return self._latest(rf"\] {self._word(key)}:? \[(e\d+)")

    def cell(self, table: str, row: str, column: str) -> str:
        line = self._latest(rf"(?m)^\|.*\] {re.escape(row)} \|.*$")
        refs: list[str] = re.findall(r"\[(e\d+)", line)
        return refs[self._skin.order[table].index(column)]

    def sign_in(self) -> Script:
        yield from self.use("fill", "user", USER)
        yield from self.use("fill", "password", f"{{{SECRET}}}")
        yield from self.use("click", "sign_in_button")

    def search(self, query: str = "{member_id}") -> Script:
        yield from self.use("click", "menu_search")
        yield from self.use("fill", "query", query)
        yield from self.use("click", "search_button")

    def open_member(self) -> Script:
        yield from self.search()
        yield from self.open_result()

    def open_result(self) -> Script:
        return self.act("click", self.cell("results", self._member, "name"))

    def submit(self, key: str) -> Script:
        yield from self.use("click", key)
        yield from self.use("click", "OK")

    def _word(self, key: str) -> str:
        return re.escape(self._skin.words.get(key, key))

    def _latest(self, pattern: str) -> str:
        """Results hold only what has changed, so the last mention is the one that counts."""
        found: list[str] = re.findall(pattern, self._seen)
        if not found:
            raise Stop("SCRIPT_LOST", f"The script found nothing like {pattern} in what it was shown.")
        return found[-1]


def get_stuck(clerk: Clerk, seed: int) -> Script:
    """Sign in, then keep to one of five ruts."""
    yield from clerk.sign_in()
    for turn in range(20):
        match seed % 5:
            case 0:  # the same link, again and again
                yield from clerk.use("click", "menu_home")
            case 1:  # to and fro between two pages
                yield from clerk.use("click", ("menu_rates", "menu_help")[turn % 2])
            case 2:  # round and round a search that finds nobody
                yield from clerk.search("nobody")
            case 3:  # refs that are not there
                yield from clerk.act("click", f"e{9000 + turn}")
            case _:  # a new hopeless search each time, so that no screen is quite the same
                yield from clerk.search(f"nobody {turn}")
