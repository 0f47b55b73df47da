"""Debian's HomeBank on a freshly seeded file. As a script: python -m tests.desktop.homebank FOLDER"""

import shlex
import sys
import time
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import psutil

LOOK_ALIKES = ["Payroll", "Payroll 2", "Payroll reserve", "Old payroll", 'Café "Zoë" & Co']
ACCOUNTS = [
    "Operating",
    *LOOK_ALIKES,
    *(f"Branch {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"),
    "Rainy day",
]


class HomeBank:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.file = folder / "office.xhb"
        self.url = "desktop:" + shlex.join(["env", f"HOME={folder}", "homebank", str(self.file)])
        root = ElementTree.Element("homebank", v="1.4", d="050602")

        def add(tag, **facts):
            ElementTree.SubElement(root, tag, {name: str(value) for name, value in facts.items()})

        add("properties", title="Office", curr=1)
        add("cur", key=1, iso="USD", name="US Dollar", symb="$", syprf=1, dchar=".", gchar=",", frac=2)
        for key, name in enumerate(ACCOUNTS, 1):
            add(
                "account",
                key=key,
                pos=key,
                type=1,
                curr=1,
                name=name,
                initial=(key * 7919 % 5000 - 900) * 1.25,
            )
        for key in range(1, len(ACCOUNTS) + 1):
            for days, memo in enumerate(["postage", "window cleaning"], 1):
                day = date.today() - timedelta(days * 3)
                add("ope", date=day.toordinal(), amount=-key * days * 2.5, account=key, wording=memo)
        ElementTree.indent(root, "")
        self.file.write_bytes(b'<?xml version="1.0"?>\n' + ElementTree.tostring(root, "utf-8"))

    def transactions(self):
        """(account, amount, memo), from the file as HomeBank last saved it."""
        root = ElementTree.parse(self.file).getroot()
        names = {account.get("key"): account.get("name") for account in root.iter("account")}
        return [
            (names[t.get("account")], _cents(t.get("amount")), t.get("wording")) for t in root.iter("ope")
        ]

    def balance(self, name):
        accounts = ElementTree.parse(self.file).getroot().iter("account")
        initial = next(_cents(each.get("initial")) for each in accounts if each.get("name") == name)
        return str(initial + sum(amount for account, amount, _ in self.transactions() if account == name))


def outlasting(argument):
    """The processes with this argument that are still there after a generous wait."""
    for _ in range(600):
        if not (
            found := [p for p in psutil.process_iter(["cmdline"]) if argument in (p.info["cmdline"] or ())]
        ):
            break
        time.sleep(0.05)
    return found


def _cents(text):
    return Decimal(text).quantize(Decimal("0.01"))


if __name__ == "__main__":
    print(HomeBank(Path(sys.argv[1]).resolve()).url)
