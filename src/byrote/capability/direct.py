"""Where a capability has been shown to run the same without a browser. It is stored beside the version."""

from functools import cached_property

from pydantic import Field

from byrote.capability.files import as_data, digest_of
from byrote.capability.profile import Profile
from byrote.capability.schema import Capability, Slug
from byrote.locate.target import Strict


class Standing(Strict):
    """The verdict for one tenant."""

    why_not: str | None = None
    pages: tuple[str, ...] = Field((), description="Fingerprints of each page's scripts and styles.")
    marks: tuple[str, ...] = Field((), description="Hashes of the markup around each node that was used.")
    fields: dict[str, str] = Field({}, description="Hidden fields that the sign-in page's script sets.")

    @cached_property
    def seen(self) -> frozenset[str]:
        return frozenset((*self.pages, *self.marks))


class Verdicts(Strict):
    content: str = Field(description="The capability and sign-in that they were reached for.")
    tenants: dict[Slug, Standing]


def content_of(capability: Capability, profile: Profile) -> str:
    content = [as_data(capability), [as_data(step) for step in profile.sign_in]]
    return digest_of(content)
