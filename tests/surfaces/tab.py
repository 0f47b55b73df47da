"""Drives a surface by element id, and waits as the layers above it do."""

import asyncio

import pytest

from byrote.errors import Stop
from byrote.surfaces.seam import Handle

PATIENCE = 20


def elements(element):
    yield element
    for child in element[3]:
        if not isinstance(child, str):
            yield from elements(child)


def text_of(element):
    return " ".join(" ".join(c if isinstance(c, str) else text_of(c) for c in element[3]).split())


async def refusal(action):
    with pytest.raises(Stop) as stop:
        await action
    return stop.value


class Tab:
    def __init__(self, site):
        self.site = site
        self.surface = None
        self.seen = None
        self.requests = []
        self.verdicts = {}  # the end of a URL -> what the gate says

    def gate(self, request):
        self.requests.append(request)
        return next((verdict for end, verdict in self.verdicts.items() if request.url.endswith(end)), "allow")

    def request(self, end):
        return next(request for request in reversed(self.requests) if request.url.endswith(end))

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while True:
                if not self.surface.loading:
                    self.seen = await self.surface.snapshot()
                    if condition(self.seen):
                        return self.seen
                await self.surface.changed(PATIENCE)

    async def settle(self):
        return await self.until(
            lambda seen: seen.dialog or not (seen.loading or seen.fetching or seen.timers)
        )

    async def show(self, html, **pages):
        """Serve `html` at / and each other page at /NAME, and open it."""
        self.site.pages |= {"/": html} | {f"/{name}": page for name, page in pages.items()}
        await self.surface.open(self.site.url())
        return await self.settle()

    async def do(self, action, id_, *values):
        await getattr(self.surface, action)(self.handle(id_), *values)
        return await self.settle()

    def _find(self, id_):
        for document in self.seen.documents:
            for element in elements(document.root):
                if id_ in (element[1].get("id"), element[1].get("name")):
                    return document, element
        return None

    def has(self, id_):
        return self._find(id_) is not None

    def handle(self, id_):
        document, element = self._find(id_)
        return Handle(document.id, element[2])

    def facts(self, id_):
        return self._find(id_)[1][1]

    def text(self, id_=None):
        if id_:
            return text_of(self._find(id_)[1])
        return " ".join(filter(None, (text_of(document.root) for document in self.seen.documents)))
