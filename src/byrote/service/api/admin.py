"""API keys."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from byrote.capability.schema import Slug
from byrote.service.api.access import Name, Who
from byrote.service.callers.keys import Caller, Key, Keys, Rights

router = APIRouter(prefix="/v1", tags=["keys"])


async def _keys(request: Request, caller: Who) -> Keys:
    caller.require("admin")
    keys: Keys = request.app.state.keys
    return keys


Admin = Annotated[Keys, Depends(_keys)]


class NewKey(Rights):
    name: Slug


class Issued(BaseModel):
    name: str
    key: str = Field(description="Shown this once.")


class KeyList(BaseModel):
    keys: list[Key]


@router.get("/me")
async def get_own_rights(caller: Who) -> Caller:
    return caller


@router.get("/keys")
def list_keys(keys: Admin) -> KeyList:
    return KeyList(keys=keys.all())


@router.post("/keys", status_code=201)
def add_key(new: NewKey, keys: Admin) -> Issued:
    return Issued(name=new.name, key=keys.add(new.name, Rights(**new.model_dump(exclude={"name"}))))


@router.post("/keys/{name}/rotate")
def rotate_key(
    name: Name, keys: Admin, grace_seconds: Annotated[float, Query(ge=0, le=2_592_000)] = 0
) -> Issued:
    """The old key works for `grace_seconds` more."""
    return Issued(name=name, key=keys.rotate(name, grace_seconds))


@router.delete("/keys/{name}", status_code=204)
def revoke_key(name: Name, keys: Admin) -> None:
    keys.revoke(name)
