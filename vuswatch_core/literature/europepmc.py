"""Europe PMC's search and full texts: paced, retried, and cached on disk."""

import gzip
import hashlib
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx
from lxml import etree
from pydantic import AliasPath, BaseModel, Field, field_validator
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from vuswatch_core.errors import OutageError
from vuswatch_core.files.output import draft_of
from vuswatch_core.literature import jats
from vuswatch_core.literature.settings import LiteratureSettings
from vuswatch_core.logs import redact
from vuswatch_core.remote import USER_AGENT, TransientError, base_url, wait_asked
from vuswatch_core.settings import Settings
from vuswatch_core.text.clean import clean

T = TypeVar("T")

INTERVAL = 0.125
"""Seconds between requests: 8 a second and 480 a minute, under the limits of 10 and 500."""
PAGE_SIZE = 1000
SEARCH_KEPT, TEXT_KEPT, REFUSAL_KEPT = 20 * 3600, 180 * 86400, 3600
"""Seconds that the cache holds a page of hits, a full text, and the refusal of a full text."""
MAX_REPLY_BYTES = 30_000_000
_LONGEST_WAIT = 60
_ERROR_MESSAGE = re.compile(rb'errMsg(?:>|"\s*:\s*")([^<"]{0,200})')


class Hit(BaseModel, frozen=True):
    pmid: str | None = Field(default=None, pattern=r"^[0-9]+$")
    pmcid: str | None = Field(default=None, pattern=r"^PMC[0-9]+$")
    title: str = ""
    journal: str | None = Field(default=None, alias="journalTitle")
    year: str | None = Field(default=None, alias="pubYear")
    first_author: str | None = Field(default=None, alias="authorString")
    """The surname alone."""

    @field_validator("first_author")
    @classmethod
    def _surname(cls, authors: str | None) -> str | None:
        """From "van der Lind AB, Okafor C."."""
        return authors and re.sub(r" [A-Z]{1,4}(?: \w{2,3})?\.?$", "", authors.partition(",")[0])


class _Page(BaseModel):
    hits: list[Hit] = Field(validation_alias=AliasPath("resultList", "result"))
    next_cursor: str | None = Field(default=None, alias="nextCursorMark")


class DeadlineError(Exception):
    """The client's time is up. What it fetched is cached, so the next attempt gets further."""


class NotServedError(OutageError):
    """Europe PMC is up, but answers 500 for this full text, as it does for some that its search lists as open."""


@dataclass
class EuropePMC:
    http: httpx.Client
    cache: Path
    tries: int
    deadline: float
    """On `time.monotonic`."""
    _next_request: float = 0

    def search(self, query: str) -> Iterator[Hit]:
        """The hits that have a full text, most relevant first. A page is fetched only once it is needed."""
        cursor: str | None = "*"
        seen = set()
        while cursor and cursor not in seen:
            seen.add(cursor)
            parameters = {"query": query, "format": "json", "pageSize": str(PAGE_SIZE), "cursorMark": cursor}
            page = self._get(httpx.URL("search", params=parameters), _Page.model_validate_json, SEARCH_KEPT)
            if page is None:
                raise OutageError("there is no Europe PMC search at VUSWATCH_EUROPEPMC_URL: HTTP 404")
            yield from (hit.model_copy(update={"title": clean(hit.title)}) for hit in page.hits if hit.pmcid)
            cursor = page.next_cursor if page.hits else None

    def article(self, hit: Hit) -> etree._Element | None:
        """None if the full text is not open."""
        # Remembered, so that a job that ran out of time doesn't spend its next turn on the same refusals.
        refusal = self._cached(f"{hit.pmcid} refused")
        if _is_fresh(refusal, REFUSAL_KEPT):
            raise NotServedError(hit.pmcid)
        try:
            return self._get(httpx.URL(f"{hit.pmcid}/fullTextXML"), _article, TEXT_KEPT)
        except NotServedError:
            _keep(refusal, b"")
            raise

    def _cached(self, name: object) -> Path:
        return self.cache / hashlib.sha256(f"{self.http.base_url}{name}".encode()).hexdigest()

    def _get(self, url: httpx.URL, read: Callable[[bytes], T], kept: float) -> T | None:
        """`read` checks a reply before it is cached, so that an error is never kept as a result."""
        path = self._cached(url)
        with suppress(OSError, EOFError, zlib.error):
            if _is_fresh(path, kept):
                return read(gzip.decompress(path.read_bytes()))

        def attempt() -> T | None:
            if (body := self._fetch(url)) is None:
                return None
            try:
                reply = read(body)
            except (ValueError, etree.XMLSyntaxError) as error:
                raise TransientError("an unreadable reply") from error
            _keep(path, body)
            return reply

        retrying = Retrying(retry=retry_if_exception_type(TransientError), wait=_wait, stop=self._give_up, reraise=True)
        try:
            return retrying(attempt)
        except TransientError as error:
            raise OutageError(f"Europe PMC at {redact(str(self.http.base_url))} failed: {error}") from None

    def _give_up(self, state: RetryCallState) -> bool:
        longest_wait = min(_LONGEST_WAIT, self.deadline - time.monotonic())
        return state.attempt_number >= self.tries or _wait(state) > longest_wait

    def _fetch(self, url: httpx.URL) -> bytes | None:
        if time.monotonic() > self.deadline:
            raise DeadlineError
        time.sleep(max(self._next_request - time.monotonic(), 0))
        started = time.monotonic()
        self._next_request = started + INTERVAL
        body = bytearray()
        try:
            with self.http.stream("GET", url) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() - started > 2 * (self.http.timeout.read or 0):
                        raise TransientError("its reply is too long, or too slow")
        except httpx.RequestError as error:
            raise TransientError(redact(str(error)) or type(error).__name__) from error
        message = _ERROR_MESSAGE.search(body, 0, 300)
        if response.status_code in (404, 410) or (message and b"not open access" in message[1]):
            return None
        if response.status_code == 500 and url.path.endswith("/fullTextXML"):
            raise NotServedError(f"Europe PMC does not serve {url}")
        if message:
            raise TransientError(clean(message[1].decode(errors="replace")))
        if response.status_code != 200:
            raise TransientError.of_status(response)
        return bytes(body)


def _wait(state: RetryCallState) -> float:
    """Four times as long after each failure, or as long as the server asked."""
    return max(wait_asked(state), INTERVAL * 4.0**state.attempt_number)


def _is_fresh(path: Path, seconds: float) -> bool:
    with suppress(OSError):
        return time.time() - path.stat().st_mtime < seconds
    return False


def _article(body: bytes) -> etree._Element:
    root = jats.parse(body)
    if root.tag != "article":
        raise ValueError("not JATS")
    return root


def _keep(path: Path, body: bytes) -> None:
    # A cache that can't be written costs only time.
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with draft_of(path) as draft:
            draft.write_bytes(gzip.compress(body, 3))


@contextmanager
def connect(tries: int = 4, seconds: float = float("inf")) -> Iterator[EuropePMC]:
    settings = LiteratureSettings()
    url, cache = base_url(settings.europepmc_url, "VUSWATCH_EUROPEPMC_URL"), Settings().home / "europepmc"
    with httpx.Client(
        base_url=url, headers={"user-agent": USER_AGENT}, timeout=settings.literature_timeout_seconds
    ) as http:
        yield EuropePMC(http=http, cache=cache, tries=tries, deadline=time.monotonic() + seconds)
