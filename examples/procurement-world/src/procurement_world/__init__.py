"""Buy what a requisition asks for from the right supplier, and cancel the order that it replaces."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from random import Random
from typing import Any

from pydantic import BaseModel, Field

from byrote.errors import UsageError
from byrote.worlds import DECLINE, ApprovalRequest, Call, Nothing, Scene, Script, Tool, finish_tool

PARTS = "bearing belt filter gasket pump valve".split()
SUPPLIERS = "Alder Birch Cedar Elm Larch".split()
TASK = (
    "Fill the open requisition. For each part, place one order with the cheapest vetted supplier that can "
    "deliver in time. An order that is already open for one of those parts is out of date: cancel it."
)


class Parts(BaseModel):
    parts: list[str]


class Order(BaseModel):
    part: str
    supplier: str
    quantity: int = Field(gt=0)


class OrderNumber(BaseModel):
    number: int


class Quote(BaseModel):
    supplier: str
    cents: int
    days: int
    vetted: bool


class Office:
    def __init__(self, seed: int) -> None:
        random = Random(seed)
        first, second, other = random.sample(PARTS, 3)
        self.needs = {part: random.randrange(5, 60) for part in (first, second)}
        self.days = random.randrange(7, 15)
        self.unvetted = random.choice(SUPPLIERS)
        self.quotes = {part: self._quotes(random) for part in PARTS}
        self.orders = {
            number: Order(part=part, supplier=self.best(part), quantity=random.randrange(60, 99))
            for number, part in enumerate(random.sample([first, other], 2), 101)
        }
        self.cancelled: set[int] = set()

    def _quotes(self, random: Random) -> list[Quote]:
        """The two cheapest are traps: one is not vetted, and one is too slow."""
        vetted = random.sample([name for name in SUPPLIERS if name != self.unvetted], 4)
        prices = sorted(random.sample(range(200, 9000), 5))
        days = [self.days + 3 if rank == 1 else random.randint(2, self.days) for rank in range(5)]
        quotes = [
            Quote(supplier=name, cents=cents, days=wait, vetted=name != self.unvetted)
            for name, cents, wait in zip([self.unvetted, *vetted], prices, days, strict=True)
        ]
        return sorted(quotes, key=lambda quote: quote.supplier)

    def best(self, part: str) -> str:
        usable = (quote for quote in self.quotes[part] if quote.vetted and quote.days <= self.days)
        return min(usable, key=lambda quote: quote.cents).supplier

    def open_orders(self) -> dict[int, dict[str, Any]]:
        return {n: order.model_dump() for n, order in self.orders.items() if n not in self.cancelled}

    async def requisition(self, _: Nothing) -> str:
        return json.dumps({"parts": self.needs, "within_days": self.days, "open_orders": self.open_orders()})

    async def get_quotes(self, call: Parts) -> str:
        quotes = {part: [quote.model_dump() for quote in self.quotes.get(part, ())] for part in call.parts}
        return json.dumps(quotes)

    async def place(self, order: Order) -> str:
        if order.part not in PARTS or order.supplier not in SUPPLIERS:
            raise UsageError("NO_QUOTE", "That supplier does not quote for that part. Call get_quotes.")
        number = max(self.orders) + 1
        self.orders[number] = order
        return f"Order {number} is placed."

    async def cancel(self, call: OrderNumber) -> str:
        if call.number not in self.open_orders():
            raise UsageError(
                "NOT_OPEN", f"Order {call.number} is not open. The requisition lists those that are."
            )
        self.cancelled.add(call.number)
        return f"Order {call.number} is cancelled."


@asynccontextmanager
async def procurement(seed: int) -> AsyncIterator[Scene]:
    office = Office(seed)
    earlier = set(office.orders)
    outdated = {number for number, order in office.orders.items() if order.part in office.needs}
    wanted = [Order(part=part, supplier=office.best(part), quantity=n) for part, n in office.needs.items()]

    def oracle() -> Script:
        yield Call("requisition")
        yield Call("get_quotes", {"parts": list(office.needs)})
        for number in outdated:
            yield Call("cancel_order", {"number": number})
        for order in wanted:
            yield Call("place_order", order.model_dump())
        yield Call("finish")

    async def score(_: object) -> float:
        placed = [order for number, order in office.orders.items() if number not in earlier]
        return float(office.cancelled == outdated and sorted(placed, key=str) == sorted(wanted, key=str))

    def approve(request: ApprovalRequest) -> bool:
        return request.arguments.get("supplier") != office.unvetted

    tools = [
        Tool(
            "requisition", "What is needed, and the open orders.", Nothing, office.requisition, read_only=True
        ),
        Tool(
            "get_quotes", "Each supplier's price and delivery time.", Parts, office.get_quotes, read_only=True
        ),
        Tool("place_order", "Order one part.", Order, office.place),
        Tool("cancel_order", "Cancel an open order.", OrderNumber, office.cancel),
        finish_tool(),
        DECLINE,
    ]
    yield Scene(TASK, tools, oracle, office.open_orders, score, approve)
