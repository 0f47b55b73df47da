"""What an administrator sets, in BYROTE_* environment variables."""

from typing import Annotated

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from byrote.errors import SetupError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BYROTE_", env_ignore_empty=True, allow_inf_nan=False)

    api_key: SecretStr | None = None
    requests_per_second: float = Field(500, gt=0)  # for each key
    max_body_bytes: int = Field(10_000_000, gt=0)
    max_queued: int = Field(20_000, gt=0)
    worker_sessions: int = Field(8, gt=0)  # for each app
    approval_hours: float = Field(24, gt=0)
    keep_days: float = Field(30, gt=0)
    public_url: str = ""  # where people reach the service, for the link in a notice
    callback_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    callback_secret: SecretStr | None = None
    git_url: SecretStr | None = None  # it may hold a password
    git_branch: str = Field("main", pattern=r"^\w[\w./+-]*$")
    git_folder: str = Field("", pattern=r"^(/?\.?\w[\w. -]*)*/?$")
    git_every_seconds: float = Field(60, gt=0)
    git_timeout_seconds: float = Field(60, gt=0)

    @field_validator("callback_hosts", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @classmethod
    def read(cls) -> "Settings":
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            name = f"BYROTE_{problem['loc'][0]}".upper()
            raise SetupError("BAD_SETTING", f"{name} is not valid. {problem['msg']}.") from None
