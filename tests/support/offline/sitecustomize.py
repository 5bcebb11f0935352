"""Keeps the tests off the network, but for loopback, Unix sockets and the model hub.

The commands that tests start load this file at start-up, through PYTHONPATH. It sees Python's sockets, and not
those that libpq, gRPC or the browser open for themselves.
"""

import ipaddress
import os
import socket
import sys
from urllib.parse import urlsplit

HUB_DOMAINS = (".huggingface.co", ".hf.co")

_getaddrinfo = socket.getaddrinfo
_hub_addresses = set()


class BlockedError(RuntimeError):
    """It is no OSError, so that the code under test can't take it for an outage and carry on."""


def is_hub(host):
    """Hugging Face, or the mirror or proxy through which the environment reaches it."""
    urls = filter(None, map(os.environ.get, ("HF_ENDPOINT", "HTTPS_PROXY", "https_proxy")))
    configured = {urlsplit(url if "//" in url else f"//{url}").hostname for url in urls}
    return f".{host}".endswith(HUB_DOMAINS) or host in configured or host in _hub_addresses


def is_local(host):
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in (None, "", "localhost")
    return address.is_loopback or address.is_unspecified


def _check(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
        if host == socket.gethostname():
            return
    elif event in ("socket.connect", "socket.sendto") and arguments[0].family in (socket.AF_INET, socket.AF_INET6):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if not (is_local(host) or is_hub(host)):
        raise BlockedError(f"a test may not reach {host}: give it a stand-in on loopback")


def _resolve(host, *arguments, **options):
    """A connection names only an address, so the hub's are noted as they are looked up."""
    found = _getaddrinfo(host, *arguments, **options)
    if host and is_hub(host):
        _hub_addresses.update(address[0] for *_, address in found)
    return found


socket.getaddrinfo = _resolve
sys.addaudithook(_check)
