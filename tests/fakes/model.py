"""A loopback model server that follows a script, for the real harnesses to talk to.

with ModelServer() as model:
    model.script(Run("echo 1 > a.txt"), Say("Done."))
"""

import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.fakes import model_wire
from tests.fakes.model_script import (
    Call,
    Fail,
    Hang,
    PlanLimit,
    Refuse,
    Request,
    Run,
    Say,
    Write,
    server_sent,
)

__all__ = ["Call", "Fail", "Hang", "ModelServer", "PlanLimit", "Refuse", "Run", "Say", "Write"]

_APIS = {"messages": model_wire.messages, "responses": model_wire.responses}


class ModelServer:
    def __init__(self):
        self.requests = []
        """Those that took a step, in order."""
        self.always = None
        """A function from a Request to a step, which answers in place of the script."""
        self.renewals, self.new_tokens = [], {}
        """What /oauth/token was sent, and what it answers."""
        self.hanging = threading.Event()
        self._steps = deque()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        """Replaces what is left. A step may be a function from the Request to a step."""
        with self._lock:
            self._steps = deque(steps)
            self.hanging.clear()

    @property
    def steps_left(self):
        return len(self._steps)

    def step_for(self, request):
        if self.always:
            self.requests.append(request)
            return self.always(request)
        if request.is_aside:
            return Say("A scripted title")
        with self._lock:
            self.requests.append(request)
            step = self._steps.popleft() if self._steps else Fail(400, "The script has ended.")
            if isinstance(step, Fail | PlanLimit):
                self._steps.appendleft(step)
        return step(request) if callable(step) else step

    def hang(self):
        self.hanging.set()
        self._closed.wait()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = urlsplit(self.path).path
        if path == "/oauth/token":
            return self._renew(sent)
        api = _APIS.get(path.rpartition("/")[2])
        if not api:
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(path, headers, json.loads(sent))
        step = self.server.model.step_for(request)
        if isinstance(step, Hang):
            return self.server.model.hang()
        if isinstance(step, Fail | PlanLimit):
            return self._fail(step)
        events = server_sent(api(step, request.body))
        return self._send(200, {"content-type": "text/event-stream"}, events)

    def do_GET(self):
        self._fail(Fail(404, "There is no such endpoint."))

    def _renew(self, sent):
        self.server.model.renewals.append(sent.decode())
        tokens = json.dumps(self.server.model.new_tokens).encode()
        self._send(200, {"content-type": "application/json"}, tokens)

    def _fail(self, step):
        status, headers, body = model_wire.error(step)
        headers["content-type"] = "application/json"
        self._send(status, headers, json.dumps(body).encode())

    def _send(self, status, headers, body):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**headers, "content-length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
