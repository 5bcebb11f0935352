"""Settings of digests and their delivery."""

from typing import Self

from pydantic import Field, field_validator

from vuswatch_core.settings import Environment
from vuswatch_core.store.sql import Connection


class AlertSettings(Environment):
    public_url: str = Field(default="http://127.0.0.1:8000", pattern=r"^https?://[^\s<>()]+$")
    """Where people open the review app."""
    delivery_timeout: float = Field(default=10, gt=0)
    """Seconds to wait for a channel at each step of a delivery."""

    @field_validator("public_url")
    @classmethod
    def _without_slash(cls, url: str) -> str:
        return url.rstrip("/")

    @classmethod
    def of_store(cls, connection: Connection) -> Self:
        """Unless a public URL is set, links lead to where the store's app was last served."""
        settings, served = cls(), connection.execute("select url from served_at").fetchone()
        return cls(public_url=served["url"]) if served and "public_url" not in settings.model_fields_set else settings


def record_served_url(connection: Connection, url: str) -> None:
    connection.execute(
        "insert into served_at (url) values (%s) on conflict (single) do update set url = excluded.url", [url]
    )
