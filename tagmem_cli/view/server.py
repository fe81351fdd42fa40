"""The viewer's server. It listens on loopback, answers only GET, and shows nothing to another site."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from tagmem_cli.view.page import Page
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory

# A page elsewhere can point its own name at 127.0.0.1. Any port will do, as a tunnel may change it.
_THIS_MACHINE = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_IMAGE = re.compile(r"/images/(\d{1,18})\.jpg")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # what is forgotten must not live on in a browser's cache
}

logger = logging.getLogger(__name__)


class Viewer(ThreadingHTTPServer):
    def __init__(self, memory: Memory, port: int) -> None:
        """Raises TagmemError if the port cannot be had."""
        self.memory = memory
        self.page = Page(memory)
        # The store keeps a connection for each thread that reads it, so requests share a few threads.
        self.readers = ThreadPoolExecutor(2, "tagmem view")
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise TagmemError(f"cannot listen on port {port}: {error}; --port chooses another") from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"

    def server_close(self) -> None:
        super().server_close()
        self.readers.shutdown(cancel_futures=True)


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 30

    def do_GET(self) -> None:
        with suppress(ConnectionError):
            if not _THIS_MACHINE.fullmatch(self.headers.get("Host", "")):
                self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.url}")
                return
            try:
                kind, body = self.server.readers.submit(self._content).result()
            except TagmemError as error:
                self.send_error(HTTPStatus.BAD_REQUEST, explain=str(error))
                return
            if body is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def _content(self) -> tuple[str, bytes | None]:
        path, _, query = self.path.partition("?")
        if image := _IMAGE.fullmatch(path):
            return "image/jpeg", self.server.memory.archive.image(int(image[1]))
        page = self.server.page.render(dict(parse_qsl(query))).encode() if path == "/" else None
        return "text/html; charset=utf-8", page

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *values: Any) -> None:
        logger.debug(format, *values)
