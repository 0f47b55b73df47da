"""API keys, and what each may do. Only a key's hash is stored."""

import hashlib
import hmac
import secrets
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, Table, and_, or_, true

from byrote.capability.schema import Slug, checked_slug
from byrote.errors import Stop, UsageError
from byrote.store.database import Database
from byrote.store.tables import api_keys

Scope = Literal["call", "approve", "operate", "admin"]
DEFAULT = "default"


class Rights(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scopes: list[Scope] = Field(["call"], min_length=1)
    capabilities: list[Slug] | None = Field(None, min_length=1, description="If set, only these.")
    tenants: list[Slug] | None = Field(None, min_length=1, description="If set, only these.")


class Caller(Rights):
    """A name stays the same when its key is rotated."""

    name: str

    def require(self, *any_of: Scope) -> None:
        if not set(any_of) & set(self.scopes):
            raise Stop("FORBIDDEN", f"This needs a key with the scope {' or '.join(any_of)}. Ask for one.")

    def covers(self, capability: str, tenant: str | None = None) -> bool:
        in_tenant = tenant is None or self.tenants is None or tenant in self.tenants
        return in_tenant and (self.capabilities is None or capability in self.capabilities)

    def covering(self, table: Table) -> ColumnElement[bool]:
        """`covers`, for the rows of a table."""
        limits = ((table.c.capability, self.capabilities), (table.c.tenant, self.tenants))
        return and_(true(), *(column.in_(names) for column, names in limits if names is not None))

    @property
    def is_limited(self) -> bool:
        return self.capabilities is not None or self.tenants is not None

    @property
    def oversees(self) -> bool:
        """Whether it sees other callers' runs."""
        return "approve" in self.scopes or "operate" in self.scopes


# Not admin: whoever can make keys could make one to approve their own writes with.
_DEFAULT_RIGHTS = Rights(scopes=["call", "approve", "operate"])


class Key(Caller):
    created_at: datetime
    expires_at: datetime | None = Field(description="Set on a key that has been rotated.")


class Keys:
    def __init__(self, database: Database, given: str | None = None) -> None:
        """`given` is the default key. A person may have chosen it, so not even its hash is stored."""
        self._database, self._given = database, given
        self._is_valid = or_(api_keys.c.expires.is_(None), api_keys.c.expires > database.now)

    def caller(self, secret: str) -> Caller | None:
        if self._given and hmac.compare_digest(_hash(secret), _hash(self._given)):
            return Caller(name=DEFAULT, **dict(_DEFAULT_RIGHTS))
        query = api_keys.select().where(api_keys.c.hash == _hash(secret), self._is_valid)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return Caller(name=row.name, **row.rights) if row else None

    def first(self) -> str | None:
        """A new default key, if there would otherwise be no key at all."""
        return None if self._given or self.all() else self.add(DEFAULT, _DEFAULT_RIGHTS)

    def add(self, name: str, rights: Rights) -> str:
        if "admin" in rights.scopes and (rights.capabilities or rights.tenants):
            raise UsageError("BAD_USAGE", "An admin key can make any other key, so it cannot be limited.")
        with self._database.transaction() as connection:
            known = connection.execute(
                api_keys.select().where(api_keys.c.name == checked_slug(name, "a key"))
            )
            if known.first() or (name == DEFAULT and self._given):
                raise Stop(
                    "NAME_TAKEN", f"There is a key named {name} already. Rotate it, or use another name."
                )
            return self._issue(connection, name, rights.model_dump())

    def rotate(self, name: str, grace_seconds: float) -> str:
        """A new key with the same name and rights. The old ones work for `grace_seconds` more, at most."""
        until = self._database.now + grace_seconds
        named = api_keys.c.name == name
        with self._database.transaction() as connection:
            if (row := connection.execute(api_keys.select().where(named).with_for_update()).first()) is None:
                raise _unknown(name)
            later = or_(api_keys.c.expires.is_(None), api_keys.c.expires > until)
            connection.execute(api_keys.update().where(named, later).values(expires=until))
            connection.execute(api_keys.delete().where(~self._is_valid))
            return self._issue(connection, name, row.rights)

    def revoke(self, name: str) -> None:
        with self._database.transaction() as connection:
            if not connection.execute(api_keys.delete().where(api_keys.c.name == name)).rowcount:
                raise _unknown(name)

    def all(self) -> list[Key]:
        query = api_keys.select().where(self._is_valid).order_by(api_keys.c.name, api_keys.c.created)
        with self._database.reading() as connection:
            return [
                Key(name=row.name, created_at=row.created, expires_at=row.expires, **row.rights)
                for row in connection.execute(query)
            ]

    def _issue(self, connection: Connection, name: str, rights: object) -> str:
        secret = f"byr_{secrets.token_hex(32)}"
        row = {"hash": _hash(secret), "name": name, "rights": rights, "created": self._database.now}
        connection.execute(api_keys.insert().values(row))
        return secret


def _hash(secret: str) -> str:
    """Plain and quick, since a key is 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _unknown(name: str) -> UsageError:
    return UsageError("UNKNOWN_KEY", f"No stored key is named {name!r}. List the keys to see their names.")
