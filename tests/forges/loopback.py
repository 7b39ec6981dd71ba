"""A threaded HTTP server on loopback that hands each request to one function."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object = field(repr=False)
    body: object
    status: int = 0
    """What it was answered."""


@dataclass
class Answer:
    body: object = b""
    """Bytes, an iterator of them, or anything that JSON can hold."""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Loopback:
    def __init__(self, answer):
        self.requests, self.answer = [], answer
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._closing = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing = True
        with suppress(OSError):
            socket.create_connection(self._server.server_address).close()
        self._thread.join()
        self._server.server_close()

    def _serve(self):
        while not self._closing:
            self._server.handle_request()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def _handle(self):
        path, _, query = self.path.partition("?")
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command, path, dict(parse_qsl(query)), self.headers, json.loads(sent or "null")
        )
        self.server.owner.requests.append(request)
        answer = self.server.owner.answer(request)
        request.status, body = answer.status, answer.body
        if not hasattr(body, "__next__"):
            body = [body if isinstance(body, bytes) else json.dumps(body).encode()]
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in answer.headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            for chunk in body:
                self.wfile.write(chunk)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _handle

    def log_message(self, *_):
        pass
