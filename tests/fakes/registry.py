"""A Python package index on loopback. Its wheels are real, so pip and uv can install them."""

import hashlib
import io
import json
import threading
import time
import zipfile
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from packaging.utils import canonicalize_name


def days_ago(days):
    return datetime.fromtimestamp(time.time() - days * 86400, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, text in files.items():
            opened.writestr(name, text)
    return archive.getvalue()


class Server(ThreadingHTTPServer):
    """Serves `pages`, a content type and a body by path."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.url = self.root = f"http://127.0.0.1:{self.server_port}"
        self.down = False
        self.pages = {}
        self.asked = []
        """Each request's path and Authorization header."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def serve(self, path, body, kind="application/octet-stream"):
        self.pages[path] = kind, body.encode() if isinstance(body, str) else body


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        page = self.server.pages.get(unquote(self.path))
        kind, body = page if page and not self.server.down else ("text/plain", b"")
        self.send_response(503 if self.server.down else 200 if page else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Registry(Server):
    """`url` is the index's address, as --index-url takes it."""

    def __init__(self):
        super().__init__()
        self.url += "/simple"
        self._files = {}

    def release(self, name, version, age_days=30, yanked=False, python="", requires=(), code=""):
        """Its one module holds VERSION and `code`. An age of None gives no date."""
        name = canonicalize_name(name)
        module = name.replace("-", "_")
        info = f"{module}-{version}.dist-info"
        headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        headers += [f"Requires-Dist: {requirement}" for requirement in requires]
        files = {
            f"{module}.py": f"VERSION = {version!r}\n{code}",
            f"{info}/METADATA": "\n".join(headers) + "\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        record = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
        wheel = zipped(files | {f"{info}/RECORD": record})
        filename = f"{module}-{version}-py3-none-any.whl"
        self.serve(f"/files/{filename}", wheel)
        entry = {
            "filename": filename,
            "url": f"{self.root}/files/{filename}",
            "hashes": {"sha256": hashlib.sha256(wheel).hexdigest()},
            "requires-python": python or None,
            "yanked": yanked,
        }
        if age_days is not None:
            entry["upload-time"] = days_ago(age_days)
        self._files.setdefault(name, {})[version] = entry
        listing = {"name": name, "files": list(self._files[name].values())}
        self.serve(
            f"/simple/{name}/",
            json.dumps({"meta": {"api-version": "1.0"}, **listing}),
            "application/vnd.pypi.simple.v1+json",
        )
