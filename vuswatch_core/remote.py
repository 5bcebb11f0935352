"""What the clients of NCBI and of Europe PMC share."""

from contextlib import suppress
from importlib.metadata import version
from typing import Self

import httpx
from pydantic import SecretStr
from tenacity import RetryCallState

from vuswatch_core.errors import UserError

USER_AGENT = f"vuswatch/{version('vuswatch')}"


class TransientError(Exception):
    """A failure that is worth another try, after at least `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait

    @classmethod
    def of_status(cls, response: httpx.Response) -> Self:
        after = response.headers.get("retry-after", "")
        return cls(f"HTTP {response.status_code}", int(after) if after.isdecimal() else 0)


def failure(state: RetryCallState) -> BaseException | None:
    """What the last try raised."""
    return state.outcome.exception() if state.outcome else None


def wait_asked(state: RetryCallState) -> float:
    return error.wait if isinstance(error := failure(state), TransientError) else 0


def base_url(setting: SecretStr, variable: str) -> httpx.URL:
    """It can hold a password, so the error names only its environment variable."""
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(setting.get_secret_value().strip())).scheme in ("http", "https") and url.host:
            return url
    raise UserError(f"{variable} must be an http:// or https:// URL")
