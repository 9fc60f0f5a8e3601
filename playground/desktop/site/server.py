"""Serves a built site on the loopback address."""

import contextlib
import json
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playground.core.errors import InvalidInputError
from playground.desktop.site import releases
from playground.desktop.site.build import Site
from playground.desktop.site.cache import digest
from playground.desktop.site.tools import BuildError
from playground.engines import LIBRARIES

# A route takes the request's JSON and gives the file to answer with. It refuses by raising
# InvalidInputError or BuildError, whose message is sent as plain text.
POST_ROUTES: dict[str, Callable[[Any], Path]] = {
    f"{key}/fetch": partial(releases.fetch_route, library) for key, library in LIBRARIES.items()
}

_MAX_REQUEST_BYTES = 4096
_LOCAL_NAMES = ("127.0.0.1", "localhost")
# Not `mimetypes`, which follows the machine's settings and can get scripts wrong.
_CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, site: Site, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.site = site
        self.address = f"http://127.0.0.1:{self.server_port}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A page that is closed while it loads is no error.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextlib.contextmanager
def serving(site: Site) -> Iterator[str]:
    """Serve in the background on a free port, and yield the address."""
    with SiteServer(site) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.address
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: SiteServer

    def do_GET(self) -> None:
        name = self._name()
        file = self.server.site.get(name) or self.server.site.get(f"{name}index.html")
        if not self._is_local():
            self._refuse(HTTPStatus.FORBIDDEN, "This server answers to 127.0.0.1 and localhost.")
        elif file is None or not file.is_file():
            self._refuse(HTTPStatus.NOT_FOUND, "No such file.")
        elif self.headers["If-None-Match"] == _entity_tag(file):
            self.send_response(HTTPStatus.NOT_MODIFIED)
            self.end_headers()
        else:
            self._send_file(file)

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        route = POST_ROUTES.get(self._name())
        if not self._is_local() or self.headers["Origin"] != f"http://{self.headers['Host']}":
            self._refuse(HTTPStatus.FORBIDDEN, "Only the playground's own page may ask for this.")
        elif route is None:
            self._refuse(HTTPStatus.NOT_FOUND, "No such route.")
        else:
            try:
                self._send_file(route(self._read_json()))
            except InvalidInputError as error:
                self._refuse(HTTPStatus.BAD_REQUEST, error.message)
            except BuildError as error:
                self._refuse(HTTPStatus.BAD_GATEWAY, str(error))

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _name(self) -> str:
        return unquote(urlsplit(self.path).path).removeprefix("/")

    def _is_local(self) -> bool:
        """Any other name means that someone else's domain was pointed at this machine."""
        return self.headers.get("Host", "").partition(":")[0].lower() in _LOCAL_NAMES

    def _read_json(self) -> Any:
        try:
            length = int(self.headers.get("Content-Length", ""))
            if 0 <= length <= _MAX_REQUEST_BYTES:
                return json.loads(self.rfile.read(length))
        except (ValueError, RecursionError):
            pass
        raise InvalidInputError(f"The request must be JSON of at most {_MAX_REQUEST_BYTES} bytes.")

    def _send_file(self, file: Path) -> None:
        content_type = _CONTENT_TYPES.get(file.suffix, "application/octet-stream")
        self._send_headers(HTTPStatus.OK, content_type, file.stat().st_size, _entity_tag(file))
        if self.command != "HEAD":
            with file.open("rb") as source:
                shutil.copyfileobj(source, self.wfile)

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        body = message.encode()
        self._send_headers(status, "text/plain; charset=utf-8", len(body))
        if self.command != "HEAD":
            self.wfile.write(body)

    def _send_headers(
        self, status: HTTPStatus, content_type: str, length: int, tag: str | None = None
    ) -> None:
        self.send_response(status)
        if tag:
            self.send_header("ETag", tag)
            self.send_header("Cache-Control", "no-cache")
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(length))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()


def _entity_tag(file: Path) -> str:
    status = file.stat()
    return f'"{digest([str(file), str(status.st_mtime_ns), str(status.st_size)])}"'
