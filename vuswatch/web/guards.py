"""What stands before every route: the Host check, limits on size and rate, security headers and timing."""

import time
from urllib.parse import urlsplit

from fastapi import FastAPI
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vuswatch.web.settings import WebSettings
from vuswatch_core.metrics.instruments import HTTP_SECONDS

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # A panel's name and the variants that it looks at are not told to PubMed or gnomAD.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, requests_per_minute: int, max_upload_mb: int) -> None:
        self.app = app
        self.max_upload_mb = max_upload_mb
        self.rate = RateLimitItemPerMinute(requests_per_minute)
        self.limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        try:
            return await (self._refusal(Request(scope)) or self.app)(scope, receive, send_guarded)
        finally:
            route = getattr(scope.get("route"), "path", "unmatched")
            HTTP_SECONDS.labels(route, f"{status // 100}xx").observe(time.perf_counter() - started)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        # A body that states no length is cut off as it is read, by the middleware behind this one.
        if int(request.headers.get("content-length", 0)) > self.max_upload_mb * 2**20:
            message = f"A request can hold {self.max_upload_mb} MB. Give a larger list to `vuswatch panel` instead."
            return PlainTextResponse(message, 413)
        client = request.client.host if request.client else ""
        if request.scope["path"] == "/healthz" or self.limiter.hit(self.rate, client):
            return None
        wait = max(round(self.limiter.get_window_stats(self.rate, client).reset_time - time.time()), 1)
        message = f"Too many requests: the limit is {self.rate.amount:,} a minute. Try again in {wait} s."
        return PlainTextResponse(message, 429, {"Retry-After": str(wait)})


def install(app: FastAPI, settings: WebSettings) -> None:
    public = urlsplit(settings.public_url).hostname
    named = [host.strip() for host in settings.allowed_hosts.split(",")]
    hosts = ["localhost", "127.0.0.1", "[::1]", *filter(None, [public, *named])]
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.max_upload_mb * 2**20)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    app.add_middleware(Guard, requests_per_minute=settings.requests_per_minute, max_upload_mb=settings.max_upload_mb)
