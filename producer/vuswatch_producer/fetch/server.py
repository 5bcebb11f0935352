"""Requests to the server: one connection, and retries with back-off."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import httpx
import structlog
from pydantic import Field, SecretStr
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from vuswatch_core.errors import OutageError
from vuswatch_core.logs import redact
from vuswatch_core.remote import USER_AGENT, TransientError, base_url, failure, wait_asked
from vuswatch_core.settings import Environment

T = TypeVar("T")
_LONGEST_WAIT = 300
SLOWEST_BYTES_PER_SECOND = 1000
"""Anything slower is a stall: at this rate a release takes ten weeks."""
_log = structlog.get_logger(__name__)


class FetchSettings(Environment):
    clinvar_url: SecretStr = SecretStr("https://ftp.ncbi.nlm.nih.gov/pub/clinvar/")
    contact: str | None = Field(default=None, pattern=r"^[!-~][ -~]*$")
    """An email address for the User-Agent, so that NCBI can write before it blocks."""
    fetch_tries: int = Field(default=8, gt=0)
    fetch_wait_seconds: float = Field(default=1, ge=0)
    """Before the first retry. It doubles each time."""
    fetch_timeout_seconds: float = Field(default=60, gt=0)

    def checked_url(self) -> httpx.URL:
        return base_url(self.clinvar_url, "VUSWATCH_CLINVAR_URL")


class NotFoundError(OutageError):
    pass


class _Tries:
    """Counts failed tries, from the last one that took a download further than ever, and at a fair speed."""

    def __init__(self, position: Callable[[], int]) -> None:
        self._position, self._furthest, self._since = position, position(), time.monotonic()
        self.count = 0

    def note_failure(self, _: RetryCallState) -> None:
        gained, now = self._position() - self._furthest, time.monotonic()
        self.count = 1 if gained > SLOWEST_BYTES_PER_SECOND * (now - self._since) else self.count + 1
        self._furthest, self._since = self._furthest + max(gained, 0), now


@dataclass(frozen=True)
class Server:
    client: httpx.Client
    settings: FetchSettings

    @property
    def name(self) -> str:
        return redact(str(self.client.base_url))

    @contextmanager
    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Iterator[httpx.Response]:
        """The reply, with its body still to be read. Whatever is worth another try is a TransientError."""
        try:
            with self.client.stream("GET", path, headers=headers) as response:
                status = response.status_code
                if status in (404, 410):
                    raise NotFoundError(f"{path} is not on {self.name}")
                if status in (408, 429) or status >= 500:
                    raise TransientError.of_status(response)
                if status not in (200, 206, 416):
                    raise OutageError(f"{self.name} refused {path}: HTTP {status}")
                yield response
        except httpx.TimeoutException as error:
            raise TransientError(f"nothing came for {self.settings.fetch_timeout_seconds:g} s") from error
        except httpx.RequestError as error:
            raise TransientError(redact(str(error)) or type(error).__name__) from error

    def unless_stalled(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """A reply's body. The client's timeout notices only silence, and this notices a trickle."""
        since, received = time.monotonic(), 0
        for chunk in chunks:
            yield chunk
            received += len(chunk)
            if (seconds := time.monotonic() - since) >= self.settings.fetch_timeout_seconds:
                if received < SLOWEST_BYTES_PER_SECOND * seconds:
                    raise TransientError(f"it stalled: only {received:,} bytes came in {seconds:.0f} s")
                since, received = time.monotonic(), 0

    def retrying(self, path: str, attempt: Callable[[], T], position: Callable[[], int] = lambda: 0) -> T:
        """Try until it works, or has failed too often in a row. `position` says how far a download has come."""
        tries = _Tries(position)
        retry = Retrying(
            retry=retry_if_exception_type(TransientError),
            after=tries.note_failure,
            stop=lambda _: tries.count >= self.settings.fetch_tries,
            wait=lambda state: self.wait_after(tries.count, wait_asked(state)),
            before_sleep=lambda last: _log.warning(
                "fetch retried", path=path, cause=str(failure(last)), tries=tries.count
            ),
            reraise=True,
        )
        try:
            return retry(attempt)
        except TransientError as error:
            raise OutageError(f"could not fetch {path} from {self.name} in {tries.count} tries: {error}") from error

    def wait_after(self, tries: int, asked: float = 0) -> float:
        """It doubles with each try, and is at least what the server asked for."""
        return min(max(self.settings.fetch_wait_seconds * 2.0 ** (tries - 1), asked), _LONGEST_WAIT)

    def checksum(self, path: str) -> str:
        def attempt() -> str:
            with self.get(f"{path}.md5") as response:
                text = b"".join(self.unless_stalled(response.iter_bytes())).decode("latin-1")
            if not (found := re.search(r"\b[0-9a-f]{32}\b", text.lower())):  # it may be half written
                raise TransientError("it holds no MD5 checksum")
            return found[0]

        return self.retrying(f"{path}.md5", attempt)


@contextmanager
def connect() -> Iterator[Server]:
    settings = FetchSettings()
    contact = f" ({settings.contact})" if settings.contact else ""
    with httpx.Client(
        base_url=settings.checked_url(),
        # Byte ranges and the checksum are those of the file as it is stored.
        headers={"user-agent": USER_AGENT + contact, "accept-encoding": "identity"},
        timeout=settings.fetch_timeout_seconds,
        follow_redirects=True,
    ) as client:
        yield Server(client, settings)
