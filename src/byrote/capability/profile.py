"""An app profile: what the capabilities of one app share."""

from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field

from byrote.capability.budget import Budget
from byrote.capability.formats import Formats
from byrote.capability.schema import Name, Slug
from byrote.capability.steps import Act, Verb
from byrote.capability.steps import KnownScreen as KnownScreen
from byrote.capability.steps import ScreenKind as ScreenKind
from byrote.locate.target import Strict

DEFAULT_TENANT = "default"


class Limit(Strict):
    min: Decimal | None = None
    max: Decimal | None = None
    one_of: tuple[str, ...] | None = None


class Restrictions(Strict):
    """Rules that only ever forbid. A tenant's apply on top of the app's."""

    routes: tuple[str, ...] | None = Field(None, description='If set, only these, as in "GET /members/*".')
    deny_routes: tuple[str, ...] = ()
    actions: tuple[Verb, ...] | None = Field(None, description="If set, only these.")
    never_touch: tuple[str, ...] = Field((), description="Names of controls; * is any text.")
    limits: dict[Name, Limit] = Field({}, description="By input name.")


class Policy(Restrictions):
    origins: tuple[str, ...] = Field((), description="Allowed besides the tenant's own.")
    sign_in_origins: tuple[str, ...] = Field((), description="Allowed too, and may be given secrets.")
    standing_approvals: dict[Slug, dict[Name, Limit]] = Field(
        {}, description="Capabilities that may write unasked, with the limits within which they may."
    )
    duplicate_hours: float = Field(24, gt=0, description="How long a keyless repeat of a write is refused.")


class Network(Strict):
    basic_user: str | None = None
    basic_secret: Name | None = Field(None, description="The secret that holds the basic-auth password.")
    ca_file: Path | None = None
    client_certificate: Path | None = None
    proxy: str | None = None
    locale: str = "en-US"
    time_zone: str = "UTC"


class Tenant(Strict):
    url: str
    secrets: dict[Name, str] = Field({}, description="The name under which each secret is stored.")
    wording: dict[str, str] = Field({}, description="Taught text, and what this tenant shows instead.")
    formats: Formats = Formats()
    network: Network = Network()
    policy: Restrictions = Restrictions()


class Pace(Strict):
    """How hard a process, or a service with all its workers, may work the app. Legacy apps are fragile."""

    sessions: int = Field(4, ge=1, le=64, description="Runs at once, for each tenant.")
    runs_per_second: float | None = Field(None, gt=0, description="For each tenant.")
    total_sessions: int | None = Field(None, ge=1, description="In a service, for all tenants together.")
    total_runs_per_second: float | None = Field(None, gt=0, description="Likewise.")


class Profile(Strict):
    format: Literal[1]
    name: Slug
    secrets: tuple[Name, ...] = ()
    sign_in: tuple[Act, ...] = ()
    sign_out: tuple[Act, ...] = Field((), description="If set, runs on one account queue, and sign out.")
    screens: tuple[KnownScreen, ...] = ()
    formats: Formats = Formats()
    policy: Policy = Policy()
    budget: Budget = Budget()
    pace: Pace = Pace()
    tenants: dict[Slug, Tenant] = Field(min_length=1)
