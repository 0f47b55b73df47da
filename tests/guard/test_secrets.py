import asyncio
from functools import partial
from types import SimpleNamespace

import keyring
import keyring.backends.fail
import pyotp
import pytest

from byrote.errors import SetupError
from byrote.guard import secrets
from byrote.guard.secrets import Secrets
from byrote.session.account import Account

SEED = "JBSWY3DPEHPK3PXP" * 2


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 0

    def __init__(self):
        self.entries = {}

    def get_password(self, service, username):
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.entries[service, username] = password


def test_environment_comes_before_the_keyring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", MemoryKeyring())
    keyring.set_password("byrote", "north_pw", "stored")
    tenant = Secrets({"pw": "north_pw"})
    assert tenant.get("pw") == "stored"
    monkeypatch.setenv("BYROTE_SECRET_NORTH_PW", "exported")
    assert tenant.get("pw") == "exported"
    assert not tenant.is_code("pw")


def test_without_a_keyring_errors_name_the_variable(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", keyring.backends.fail.Keyring())
    with pytest.raises(SetupError, match="BYROTE_SECRET_ABSENT"):
        Secrets().get("absent")


async def test_codes_are_fresh_and_never_repeat(monkeypatch, tmp_path):
    clock = SimpleNamespace(now=3028.0)

    async def sleep(seconds):
        clock.now += seconds
        await asyncio.sleep(0)

    monkeypatch.setattr(secrets, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(secrets, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setenv("BYROTE_SECRET_OTP", f"otpauth://totp/app?secret={SEED}")
    assert Secrets().is_code("otp")
    codes = [await Secrets().code("otp", partial(Account().take_code, tmp_path)) for _ in range(3)]
    assert codes == [pyotp.TOTP(SEED).at(moment) for moment in (3030, 3060, 3090)]


@pytest.mark.parametrize("value", ["plain", "otpauth://totp/app?secret=1", f"otpauth://hotp/a?secret={SEED}"])
async def test_a_bad_code_secret_is_a_setup_error(monkeypatch, tmp_path, value):
    monkeypatch.setenv("BYROTE_SECRET_OTP", value)
    with pytest.raises(SetupError, match="one-time codes"):
        await Secrets().code("otp", partial(Account().take_code, tmp_path))
