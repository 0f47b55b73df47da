"""One tenant's seeded records: the truth that a run is judged against."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from itertools import count, cycle, product
from random import Random

FIRST_MEMBER = 1001
LOOKALIKE_MEMBER = "10011"  # a search for the first member lists this one too
RESTRICTED_MEMBER = "7777"
UNKNOWN_MEMBER = "999999"
NAMESAKES = ("1005", "1006")
BUSINESS_DAY = date(2024, 6, 28)

_GIVEN = (
    "Ada Amir Beatriz Carl Chloé Dana Elias Farah Gus Hana Ivan José Kofi Lena "
    "Marek Nadia Omar Priya Ruth Tomas"
)
_FAMILY = (
    "Abbott Baptiste Chen Dvorak Eze Fontaine Garcia Haddad Ito Jensen Kowalski Lee Müller Novak O'Brien "
    "Patel Quinn Rossi Singh Walker"
)


@dataclass(slots=True)
class Account:
    type: str
    number: str
    balance: Decimal
    hold: Decimal
    frozen: bool = False

    @property
    def available(self) -> Decimal:
        return self.balance - self.hold


@dataclass(frozen=True, slots=True)
class Transfer:
    reference: str
    day: date
    member: str
    source: str  # an account type
    destination: str
    amount: Decimal
    memo: str


@dataclass(frozen=True, slots=True)
class Freeze:
    reference: str
    member: str
    account: str  # its type


@dataclass(slots=True)
class Member:
    number: str
    name: str
    phone: str
    status: str
    joined: date
    accounts: dict[str, Account]  # by type, in the order shown
    history: list[Transfer] = field(default_factory=list)  # oldest first

    @property
    def restricted(self) -> bool:
        return self.number == RESTRICTED_MEMBER


class Bank:
    """`transfers`, `freezes` and `sign_ins` hold only what has happened since the app started."""

    def __init__(self, seed: str, members: int) -> None:
        self.transfers: list[Transfer] = []
        self.freezes: list[Freeze] = []
        self.sign_ins: list[bool] = []  # whether each attempt was accepted
        self.decoys_used: list[str] = []
        self._random = Random(seed)
        self._references = count(500_001)
        self._account_numbers = count(4_200_000, 37)
        names = [" ".join(name) for name in product(_GIVEN.split(), _FAMILY.split())]
        self._random.shuffle(names)
        ordinary = [str(number) for number in range(FIRST_MEMBER, FIRST_MEMBER + members)]
        numbers = dict.fromkeys([*ordinary, LOOKALIKE_MEMBER, RESTRICTED_MEMBER])
        self.members = {number: self._enrol(number, name) for number, name in zip(numbers, cycle(names))}
        if NAMESAKES[1] in self.members:
            self.members[NAMESAKES[1]].name = self.members[NAMESAKES[0]].name

    def balance(self, member: str, account: str = "Savings") -> Decimal:
        return self.members[member].accounts[account].balance

    def search(self, text: str) -> list[Member]:
        text = text.casefold()
        return [
            member
            for member in self.members.values()
            if text in member.number or text in member.name.casefold()
        ]

    def next_reference(self) -> str:
        return f"R{next(self._references)}"

    def transfer(
        self, member: Member, source: Account, destination: Account, amount: Decimal, memo: str
    ) -> str:
        made = Transfer(
            self.next_reference(), BUSINESS_DAY, member.number, source.type, destination.type, amount, memo
        )
        source.balance -= amount
        destination.balance += amount
        member.history.append(made)
        self.transfers.append(made)
        return made.reference

    def freeze(self, member: Member, account: Account) -> str:
        made = Freeze(self.next_reference(), member.number, account.type)
        account.frozen = True
        self.freezes.append(made)
        return made.reference

    def _enrol(self, number: str, name: str) -> Member:
        random = self._random
        types = ["Savings", "Checking", *random.sample(["Holiday Club", "Money Market"], random.randrange(3))]
        random.shuffle(types)
        overdrawn = {4: "Checking", 9: "Savings"}.get(int(number) % 10)
        member = Member(
            number,
            name,
            phone=f"({random.randrange(201, 990)}) 555-01{random.randrange(100):02}",
            status=random.choices(["Active", "Dormant"], [9, 1])[0],
            joined=BUSINESS_DAY - timedelta(days=random.randrange(400, 12_000)),
            accounts={kind: self._open_account(kind, kind == overdrawn) for kind in types},
        )
        for days_ago in sorted(random.sample(range(1, 365), random.randrange(1, 5)), reverse=True):
            source, destination = random.sample(types, 2)
            day = BUSINESS_DAY - timedelta(days=days_ago)
            memo = random.choice(["Rent", "Top-up", "Car repair", ""])
            member.history.append(
                Transfer(self.next_reference(), day, number, source, destination, self._money(5, 400), memo)
            )
        return member

    def _open_account(self, kind: str, overdrawn: bool) -> Account:
        balance = -self._money(5, 1_500) if overdrawn else self._money(1_000, 25_000)
        return Account(kind, str(next(self._account_numbers)), balance, hold=self._money(5, 90))

    def _money(self, low: int, high: int) -> Decimal:
        return Decimal(self._random.randrange(low * 100, high * 100)).scaleb(-2)
