"""Encrypts what is stored. One data key seals it all, so that changing the user's key rewrites one row."""

import hashlib
import hmac
import json
import os
import secrets
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, select

from byrote.errors import SetupError
from byrote.guard.private import write_private
from byrote.store.tables import data_key

VARIABLE = "BYROTE_ENCRYPTION_KEY"
_SHORTEST = 32  # characters
_NONCE = 12  # bytes


class Vault:
    def __init__(self, key: bytes) -> None:
        self._key = key

    @classmethod
    def of(cls, connection: Connection, key_file: Path) -> "Vault":
        """The database's vault, made if it has none. The caller keeps other processes out."""
        wrapped = connection.scalar(select(data_key.c.wrapped))
        given = _user_keys(key_file, may_make=wrapped is None)
        outer = [cls(hashlib.sha256(key.encode()).digest()) for key in given]
        if wrapped is None:
            key = os.urandom(32)
            connection.execute(data_key.insert(), {"id": 1, "wrapped": outer[0].seal(key, "data key")})
            return cls(key)
        for each in outer:
            with suppress(SetupError):
                key = each.open(wrapped, "data key")
                if each is not outer[0]:
                    connection.execute(data_key.update(), {"wrapped": outer[0].seal(key, "data key")})
                return cls(key)
        raise SetupError(
            "ENCRYPTION_KEY",
            f"This database is encrypted with another key. Set {VARIABLE} to that key, or restore "
            f"{key_file} from the machine that first used the database.",
        )

    def seal(self, content: bytes, place: str) -> bytes:
        """It opens only for the same `place`, so that one row cannot stand in for another."""
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher(place).encrypt(nonce, zlib.compress(content, 1), None)

    def open(self, sealed: bytes, place: str) -> bytes:
        try:
            return zlib.decompress(self._cipher(place).decrypt(sealed[:_NONCE], sealed[_NONCE:], None))
        except InvalidTag:
            raise SetupError("DATABASE", f"The stored {place} is damaged. Restore a backup.") from None

    def seal_json(self, value: object, place: str) -> bytes:
        return self.seal(json.dumps(value).encode(), place)

    def open_json(self, sealed: bytes, place: str) -> Any:
        return json.loads(self.open(sealed, place))

    def fingerprint(self, *parts: object) -> str:
        """A keyed hash, since values such as account numbers are few enough to guess from a plain one."""
        return hmac.new(
            self._key, b"hash " + json.dumps(parts, sort_keys=True).encode(), "sha256"
        ).hexdigest()

    def _cipher(self, place: str) -> AESGCM:
        """A key for each place, so that none comes near the limit on random nonces."""
        return AESGCM(hmac.digest(self._key, b"seal " + place.encode(), "sha256"))


def _user_keys(key_file: Path, may_make: bool) -> list[str]:
    """The key in use, then those that it replaces."""
    keys = [key.strip() for key in os.environ.get(VARIABLE, "").split(",") if key.strip()]
    if any(len(key) < _SHORTEST for key in keys):
        raise SetupError("ENCRYPTION_KEY", f"{VARIABLE} is too short. Make one with `openssl rand -hex 32`.")
    if may_make and not keys and not key_file.exists():
        write_private(key_file, secrets.token_hex(32).encode())
        with key_file.open("r+b") as file:
            os.fsync(file)
    return [*keys, key_file.read_text().strip()] if key_file.exists() else keys
