"""The viewer's server. It listens on loopback, and gives nothing to another site or another user."""

import email
import logging
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.policy import HTTP
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from tagmem_cli.view.replies import MAX_UPLOAD, RefusalError, Reply, error_page
from tagmem_cli.view.site import Site
from tagmem_ros.errors import TagmemError

MAX_FORM = 65_536  # bytes

# A page elsewhere can point its own name at 127.0.0.1. Any port will do, as a tunnel may change it.
_THIS_MACHINE = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'; "
    "script-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # what is forgotten must not live on in a browser's cache
}

logger = logging.getLogger(__name__)


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, site: Site, port: int) -> None:
        """Raises TagmemError if the port cannot be had."""
        self.site = site
        self.token = secrets.token_urlsafe(24)
        # Requests take turns, so that none is reading when the site opens its store anew.
        self.worker = ThreadPoolExecutor(1, "tagmem view")
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise TagmemError(f"cannot listen on port {port}: {error}; --port chooses another") from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/?token={self.token}"

    @property
    def cookie(self) -> str:
        """A browser has one set of cookies for all of a host's ports."""
        return f"tagmem-{self.server_port}={self.token}"

    def server_close(self) -> None:
        super().server_close()
        self.worker.shutdown(cancel_futures=True)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30
    _is_admitted = False

    def do_GET(self) -> None:
        try:
            self._send(self._reply())
        except RefusalError as refusal:
            self._send(error_page(refusal.status, str(refusal))._replace(location=refusal.location))
        except TagmemError as error:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except Exception:
            logger.exception("cannot answer %r", self.path.partition("?")[0])
            self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, "The terminal of tagmem view has the details.")

    def do_POST(self) -> None:
        self.do_GET()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        self._send(error_page(HTTPStatus(code), message or ""))

    def log_message(self, format: str, *values: Any) -> None:
        """A request's line may hold the token."""

    def _reply(self) -> Reply:
        site, host = self.server.site, self.headers.get("Host", "")
        path, _, query = self.path.partition("?")
        body = (
            self._body(path) if self.command == "POST" else None
        )  # if left unread, it would cut a refusal off
        if not _THIS_MACHINE.fullmatch(host):
            raise RefusalError(HTTPStatus.FORBIDDEN, "Open the address that tagmem view printed instead.")
        fields = _fields(query)
        self._admit(fields.pop("token", ""))
        if body is None:
            return self.server.worker.submit(site.get, path, fields).result()
        if self.headers.get("Origin") != f"http://{host}":
            raise RefusalError(HTTPStatus.FORBIDDEN, "Only the viewer's own page may edit the memory.")
        return self.server.worker.submit(
            site.post, path, *_form(self.headers.get("Content-Type", ""), body)
        ).result()

    def _admit(self, token: str) -> None:
        """The printed address has the token, and the browser keeps it for the page's links."""
        cookies = [each.strip() for each in self.headers.get("Cookie", "").split(";")]
        offers = [(token, self.server.token), *((cookie, self.server.cookie) for cookie in cookies)]
        self._is_admitted = any(secrets.compare_digest(a.encode(), b.encode()) for a, b in offers)
        if not self._is_admitted:
            advice = "Open the address that tagmem view printed, with its token. It is new at each start."
            raise RefusalError(HTTPStatus.FORBIDDEN, advice, "/" if self.command == "POST" else "")

    def _body(self, path: str) -> bytes:
        length, most = self.headers.get("Content-Length", "0"), MAX_FORM + MAX_UPLOAD * (path == "/teach")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > most:
            raise RefusalError(HTTPStatus.BAD_REQUEST, f"A form may have up to {most:,} bytes.")
        return self.rfile.read(int(length))

    def _send(self, reply: Reply) -> None:
        headers = {"Content-Type": reply.kind, "Content-Length": str(len(reply.body))}
        with suppress(ConnectionError, TimeoutError):
            self.send_response(reply.status)
            for name, value in (_HEADERS | headers).items():
                self.send_header(name, value)
            if self._is_admitted:
                self.send_header("Set-Cookie", f"{self.server.cookie}; Path=/; HttpOnly; SameSite=Strict")
            if reply.status == HTTPStatus.SEE_OTHER:
                self.send_header("Location", reply.location)
            elif reply.location:
                self.send_header("Refresh", f"0; url={reply.location}")
            self.end_headers()
            self.wfile.write(reply.body)


def _form(kind: str, body: bytes) -> tuple[dict[str, str], list[bytes]]:
    """Its fields, and its files."""
    if not kind.startswith("multipart/"):
        return _fields(body.decode(errors="replace")), []
    fields, files = {}, []
    for part in email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + body, policy=HTTP).walk():
        if isinstance(content := part.get_payload(decode=True), bytes):
            if (file_name := part.get_filename()) is None:
                fields[str(part.get_param("name", "", "Content-Disposition"))] = content.decode(
                    errors="replace"
                )
            elif file_name:
                files.append(content)
    return fields, files


def _fields(encoded: str) -> dict[str, str]:
    return dict(parse_qsl(encoded, keep_blank_values=True))
