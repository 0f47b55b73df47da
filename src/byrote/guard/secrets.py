"""Secrets by name, from the environment or the system keyring."""

import asyncio
import hashlib
import os
import re
import time
import warnings
from collections.abc import Callable, Mapping

from byrote.errors import SetupError

_SERVICE = "byrote"
_SECONDS_TO_TYPE = 3


class Secrets:
    def __init__(self, names: Mapping[str, str] = {}) -> None:
        """`names` maps a secret's name to the name it is stored under, as for one tenant."""
        self._names = dict(names)

    def get(self, name: str) -> str:
        stored = self._names.get(name, name)
        value = os.environ.get(_variable(stored)) or _from_keyring(stored)
        if not value:
            raise SetupError(
                "MISSING_SECRET",
                f"The secret {stored!r} is not set. Set {_variable(stored)} in the environment, "
                f"or run `keyring set {_SERVICE} {stored}`.",
            )
        return value

    def is_code(self, name: str) -> bool:
        return self.get(name).startswith("otpauth://")

    async def code(self, name: str, take: Callable[[str, int], bool]) -> str:
        """A one-time code with time left to type it. `take` says whether a seed's period is still unused."""
        import pyotp

        try:
            with warnings.catch_warnings(action="ignore"):  # the app chose the seed's length, not the user
                generator = pyotp.parse_uri(self.get(name))
            seed = generator.byte_secret()
        except ValueError:
            generator = None
        if not isinstance(generator, pyotp.TOTP) or generator.interval <= _SECONDS_TO_TYPE:
            advice = "Store the otpauth://totp/ address that the app's QR code holds."
            raise SetupError("BAD_SECRET", f"The secret {name!r} cannot make one-time codes. {advice}")
        while True:
            period, elapsed = divmod(time.time(), generator.interval)
            left = generator.interval - elapsed
            if left >= _SECONDS_TO_TYPE and take(hashlib.sha256(seed).hexdigest()[:16], int(period)):
                return generator.generate_otp(int(period))
            await asyncio.sleep(left)


def _variable(name: str) -> str:
    return "BYROTE_SECRET_" + re.sub(r"\W", "_", name).upper()


def _from_keyring(name: str) -> str | None:
    import keyring.errors

    try:
        return keyring.get_password(_SERVICE, name)
    except keyring.errors.KeyringError:  # servers seldom have a keyring
        return None
