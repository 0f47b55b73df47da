"""Which model to ask, at what address, and with which key."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from dotenv import dotenv_values
from yarl import URL

from byrote.errors import SetupError, UsageError

BASE_URLS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "deepseek": "https://api.deepseek.com",
    "ollama": "http://127.0.0.1:11434/v1",
    "vllm": "http://127.0.0.1:8000/v1",
}
SELF_HOSTED = ("ollama", "vllm")


@dataclass(frozen=True)
class Model:
    provider: str
    name: str
    base_url: str
    key: str | None = field(repr=False)

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"


def connect(spec: str | None, env_file: Path) -> Model:
    """The model named by `PROVIDER:ID` or BYROTE_MODEL. The environment outranks the file. Sends nothing."""
    process = _filled(os.environ)
    file = _read(env_file)
    settings = file | process
    provider, name = _split(spec or settings.get("BYROTE_MODEL"))
    key_variable, url_variable = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
    base_url = settings.get(url_variable, BASE_URLS[provider])
    url = _address(base_url, url_variable)
    key = settings.get(key_variable)
    if not is_local(url):
        # The file may have come with a cloned folder, so it cannot choose where the user's own key goes.
        chosen_by_file = url_variable not in process and url.host != URL(BASE_URLS[provider]).host
        if chosen_by_file and key_variable in process:
            key = file.get(key_variable)
            if key is None:
                raise SetupError(
                    "MODEL_KEY",
                    f"{env_file} points {url_variable} at {url.host}, but {key_variable} comes from the "
                    "environment. Set both in the same place if the key is meant for that host.",
                )
        if key is None and provider not in SELF_HOSTED:
            raise SetupError("MODEL_KEY", f"Set {key_variable} in the environment or in {env_file}.")
        if key is not None and url.scheme == "http":
            raise SetupError(
                "MODEL_KEY",
                f"{key_variable} would travel to {url.host} unencrypted. "
                f"Use https in {url_variable}, or unset the key.",
            )
    if key is not None and not (key.isascii() and key.isprintable()):
        raise SetupError("MODEL_KEY", f"{key_variable} holds a character that no key has. Copy it again.")
    return Model(provider, name, base_url, key)


def is_local(url: URL) -> bool:
    try:
        return ip_address(url.host or "").is_loopback
    except ValueError:
        return url.host == "localhost"


def _filled(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in variables.items() if value and value.strip()}


def _read(env_file: Path) -> dict[str, str]:
    try:
        # With interpolation, `${OPENAI_API_KEY}` would pull a key out of the environment.
        return _filled(dotenv_values(env_file, interpolate=False, encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError):
        raise SetupError("ENV_FILE", f"Cannot read {env_file}. Make it a readable UTF-8 file.") from None


def _split(spec: str | None) -> tuple[str, str]:
    if not spec:
        raise UsageError("NO_MODEL", "No model is named. Pass --model PROVIDER:ID, or set BYROTE_MODEL.")
    provider, _, name = spec.partition(":")
    if provider not in BASE_URLS or not name:
        raise UsageError(
            "BAD_MODEL",
            f"Name the model as PROVIDER:ID, where PROVIDER is one of {', '.join(BASE_URLS)}. "
            "For another OpenAI-compatible API, use openai:ID and set OPENAI_BASE_URL.",
        )
    return provider, name


def _address(base_url: str, variable: str) -> URL:
    try:
        url = URL(base_url)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or "@" in base_url or url.query_string:
        raise SetupError(
            "MODEL_URL", f"Set {variable} to an http or https address with no user name, password or query."
        )
    return url
