"""One seeded copy of the practice app, with an empty workspace beside it."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from tempfile import TemporaryDirectory

from byrote.capability.result import Result
from byrote.practice import PASSWORD, SKINS, PracticeApp, Skin
from byrote.practice.bank import Member
from byrote.replay.replayer import Options
from byrote.workspace.asynchronous import AsyncWorkspace

SECRET = "practice_password"  # not `password`, which may be the user's own
_MEMBERS = 30


@dataclass
class Branch:
    app: PracticeApp
    skin: Skin
    workspace: AsyncWorkspace
    seed: int

    def __post_init__(self) -> None:
        self.bank = self.app.bank()
        self.random = Random(self.seed)

    def members(self, count: int) -> list[Member]:
        """Some who may be opened, and whose savings are in credit."""
        usable = [
            m for m in self.bank.members.values() if not m.restricted and self.bank.balance(m.number) > 0
        ]
        return self.random.sample(usable, count)

    def amount(self) -> Decimal:
        return Decimal(self.random.randrange(1_000, 40_000)).scaleb(-2)

    def state(self) -> object:
        return deepcopy(self.bank.members)

    def writes(self) -> list[tuple[object, ...]]:
        """Every transfer that has been made, then every freeze."""
        transfers = [(t.member, t.source, t.destination, t.amount, t.memo) for t in self.bank.transfers]
        return [*transfers, *((freeze.member, freeze.account) for freeze in self.bank.freezes)]

    async def replay(self, name: str, inputs: Mapping[str, object]) -> Result:
        """Run a draft, with its write approved."""
        plan = self.workspace.library.plan(name)
        return await self.workspace.replayer.call(plan, inputs, Options("direct", approve=True)).result()


@asynccontextmanager
async def open_branch(seed: int, skin: Skin = SKINS["north"]) -> AsyncIterator[Branch]:
    os.environ[f"BYROTE_SECRET_{SECRET.upper()}"] = PASSWORD
    app = PracticeApp(seed=seed, members=_MEMBERS, skins={"north": skin})
    with app, TemporaryDirectory(prefix="byrote-world-") as folder:
        async with AsyncWorkspace(folder) as workspace:
            yield Branch(app, skin, workspace, seed)
