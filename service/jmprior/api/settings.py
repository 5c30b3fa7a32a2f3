"""Settings, read from JMPRIOR_* environment variables."""

import os
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, FilePath, StringConstraints, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from jmprior.core.wording import suggestion
from jmprior.schemas import limits

PREFIX = "JMPRIOR_"
# The clients read these two, and often share an environment with the service.
_CLIENT_VARIABLES = ("JMPRIOR_URL", "JMPRIOR_API_KEY")
_SHORTEST_KEY = 16
_USUAL_PORT = 8000


def _comma_separated(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _own_port(value: object) -> object:
    # For a Service that is named jmprior, Kubernetes sets JMPRIOR_PORT to its address, which is not a setting.
    return _USUAL_PORT if isinstance(value, str) and value.startswith("tcp://") else value


Origin = Annotated[str, StringConstraints(pattern=r"^https?://[A-Za-z0-9.:\[\]-]+$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True, hide_input_in_errors=True)

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535), BeforeValidator(_own_port)] = _USUAL_PORT
    workers: Annotated[int, Field(ge=1, le=256)] = 1
    root_path: Annotated[str, Field(pattern=r"^(/[A-Za-z0-9._~-]+)*$")] = ""
    api_keys: Annotated[list[str] | None, NoDecode, BeforeValidator(_comma_separated), Field(repr=False)] = None
    api_keys_file: FilePath | None = None
    cors_origins: Annotated[list[Origin], NoDecode, BeforeValidator(_comma_separated)] = []
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    metrics: bool = False
    max_body_bytes: Annotated[int, Field(ge=1024)] = limits.BODY_BYTES
    max_work: Annotated[int, Field(ge=100_000)] = limits.WORK
    heavy_processes: Annotated[int, Field(ge=1, le=64)] = 2
    max_queue: Annotated[int, Field(ge=0)] = 128
    queue_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 10.0
    timeout_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 60.0

    @property
    def keys(self) -> list[bytes]:
        from_file = self.api_keys_file.read_text(encoding="utf-8-sig").split() if self.api_keys_file else []
        return [key.encode() for key in (self.api_keys or []) + from_file]

    @model_validator(mode="after")
    def _check_names_and_keys(self) -> Self:
        # A misspelled or empty key setting would otherwise leave the service open.
        known = [PREFIX + name.upper() for name in type(self).model_fields]
        for name in map(str.upper, os.environ):
            # Kubernetes adds such variables for a Service that is named jmprior.
            linked = name.startswith((PREFIX + "SERVICE_", PREFIX + "PORT_"))
            if name.startswith(PREFIX) and name not in (*known, *_CLIENT_VARIABLES) and not linked:
                raise ValueError(f"{name} is not a setting. {suggestion(name, known)}")
        if self.api_keys is not None or self.api_keys_file is not None:
            if not (keys := self.keys):
                raise ValueError("API keys are configured, but there are none. Give one, or unset the variable.")
            if min(map(len, keys)) < _SHORTEST_KEY:
                raise ValueError(f"Each API key must have at least {_SHORTEST_KEY} characters.")
        return self
