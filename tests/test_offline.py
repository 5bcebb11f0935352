"""The guard on sockets. An outside host appears only in an audit event that the test raises: nothing is sent to one."""

import socket
import subprocess
import sys
import warnings

import pytest

from tests.support.offline import sitecustomize as offline


def announce_connection(address):
    with socket.socket() as unused:
        sys.audit("socket.connect", unused, (address, 443))


@pytest.mark.parametrize("host", ["clinvar.example", "nothuggingface.co", "huggingface.co.example", "192.0.2.1"])
def test_an_outside_host_is_refused(host):
    with pytest.raises(offline.BlockedError):
        sys.audit("socket.getaddrinfo", host, 443, 0, 0, 0)
    with pytest.raises(offline.BlockedError):
        announce_connection(host)


def test_real_connections_pass_through_the_guard(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
        monkeypatch.setattr(offline, "is_local", lambda host: False)
        monkeypatch.setattr(offline, "is_hub", lambda host: False)
        with socket.socket() as client, pytest.raises(offline.BlockedError):
            client.connect(server.getsockname())
        with socket.socket(socket.AF_UNIX) as unix_server, socket.socket(socket.AF_UNIX) as client:
            unix_server.bind("")
            unix_server.listen()
            client.connect(unix_server.getsockname())


@pytest.mark.parametrize("host", ["huggingface.co", "cdn.hf.co", "mirror.example"])
def test_the_hub_is_allowed_at_the_address_that_it_resolves_to(host, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "https://mirror.example:8443")
    monkeypatch.setattr(offline, "_hub_addresses", set())
    monkeypatch.setattr(offline, "_getaddrinfo", lambda *_: [(0, 0, 0, "", ("192.0.2.1", 443))])
    sys.audit("socket.getaddrinfo", host, 443, 0, 0, 0)
    socket.getaddrinfo(host, 443)
    announce_connection("192.0.2.1")
    with pytest.raises(offline.BlockedError):
        announce_connection("192.0.2.2")


def test_a_process_that_a_test_starts_is_guarded_too():
    script = "import sys; sys.audit('socket.getaddrinfo', 'clinvar.example', 443, 0, 0, 0)"
    assert "BlockedError" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


def test_a_warning_is_an_error():
    with pytest.raises(DeprecationWarning):
        warnings.warn("old", DeprecationWarning, stacklevel=1)
