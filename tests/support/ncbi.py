"""A stand-in for NCBI's server, on loopback, with faults to order."""

import gzip
import hashlib
import re
import threading
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEEKLY = "xml/weekly_release/ClinVarVCVRelease_00-latest_weekly.xml.gz"
MONTHLY = "xml/ClinVarVCVRelease_00-latest.xml.gz"
SUBMISSIONS = "tab_delimited/submission_summary.txt.gz"
VARIANTS = "tab_delimited/variant_summary.txt.gz"
_ROOT = "/pub/clinvar/"


class Ncbi(ThreadingHTTPServer):
    """`faults[path]` holds what befalls the next requests for it.

    Each is an HTTP status; "cut" or "stall", halfway through the body; "corrupt"; "trickle", a byte at a time;
    or a function, which is called halfway, before the connection is cut.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{_ROOT}"
        self.files, self.faults, self.requests = {}, defaultdict(list), []
        self.ranges = "honoured"  # or "ignored", or "unconditional" to ignore only If-Range
        self.closing, self.stalled = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def publish(self, path, content, modified=date(2099, 1, 1), checksum=True):
        content = content if isinstance(content, bytes) else content.read_bytes()
        content = content if content.startswith(b"\x1f\x8b") else gzip.compress(content, mtime=0)
        stamp = modified and format_datetime(datetime(*modified.timetuple()[:3], 9, tzinfo=UTC), usegmt=True)
        self.files[path] = content, stamp
        if checksum:
            digest = hashlib.md5(content).hexdigest() if checksum is True else checksum
            self.files[f"{path}.md5"] = f"{digest}  /made/up/{path}\n".encode(), stamp

    def asked(self):
        """The paths asked for since the last call."""
        requests, self.requests = self.requests, []
        return [path for path, _, _ in requests]

    def ranges_asked(self, path):
        return [headers.get("range") for asked, headers, _ in self.requests if asked == path]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _head(self, status, length, **headers):
        self.send_response(status)
        for name, value in {"content_length": length, **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def _start(self, stamp):
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("range", ""))
        current = self.headers.get("if-range", stamp) == stamp or self.server.ranges == "unconditional"
        return int(asked[1]) if asked and current and self.server.ranges != "ignored" else 0

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server, path = self.server, self.path.removeprefix(_ROOT)
        server.requests.append((path, self.headers, self.client_address))
        fault = server.faults[path].pop(0) if server.faults[path] else None
        if isinstance(fault, int) or path not in server.files:
            return self._head(fault or 404, 0)
        content, stamp = server.files[path]
        start = self._start(stamp)
        if not (body := content[start:]):
            return self._head(416, 0)
        span = f"bytes {start}-{len(content) - 1}/{len(content)}" if start else None
        self._head(206 if start else 200, len(body), last_modified=stamp, content_range=span)
        if fault in (None, "corrupt"):
            return self.wfile.write(body[::-1] if fault else body)
        if fault == "trickle":
            for place in range(len(body)):
                self.wfile.write(body[place : place + 1])
                if server.closing.wait(0.05):
                    break
            return None
        self.wfile.write(body[: len(body) // 2])
        self.close_connection = True
        if fault == "stall":
            server.stalled.set()
            server.closing.wait(60)
        return fault() if callable(fault) else None
