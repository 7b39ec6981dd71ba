"""Runs inside a room's own network, and carries its connections to the bot's proxy."""

import os
import socket
import time
from _thread import start_new_thread
from contextlib import suppress


def open_doors(unix_socket: str, addresses: list[tuple[str, int]]) -> dict[str, str]:
    """Gives the proxy variables to set. Without a socket, the sandbox has set them already."""
    for host, port in addresses:
        _listen(host, port, unix_socket, f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    env = {"no_proxy": "localhost,127.0.0.1,::1"}
    if unix_socket:
        port = _listen("127.0.0.1", 0, unix_socket, "")
        env |= dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{port}")
    else:
        _wait_for_the_sandboxs_proxy()
    return env | {name.upper(): value for name, value in env.items()} | {"NODE_USE_ENV_PROXY": "1"}


def _wait_for_the_sandboxs_proxy() -> None:
    """sandbox-runtime starts it in the background, and a quick program would get there first."""
    for _ in range(1000):
        with suppress(ConnectionRefusedError), _proxy(""):
            return
        time.sleep(0.01)
    raise ConnectionError("sandbox-runtime's proxy did not start")


def _listen(host: str, port: int, unix_socket: str, target: str) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    door = socket.create_server((host, port), family=family)

    def accept() -> None:
        while True:
            start_new_thread(_carry, (door.accept()[0], unix_socket, target))

    start_new_thread(accept, ())
    return int(door.getsockname()[1])


def _carry(near: socket.socket, unix_socket: str, target: str) -> None:
    with near, suppress(OSError), _proxy(unix_socket) as far:
        if not target or _tunnel(far, target):
            start_new_thread(_pour, (near, far))
            _pour(far, near)


def _proxy(unix_socket: str) -> socket.socket:
    if not unix_socket:
        port = os.environ["HTTP_PROXY"].rstrip("/").rpartition(":")[2]
        return socket.create_connection(("127.0.0.1", int(port)))
    far = socket.socket(socket.AF_UNIX)
    far.connect(unix_socket)
    return far


def _tunnel(far: socket.socket, target: str) -> bool:
    far.sendall(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := far.recv(1)):
        head += byte
    return head.startswith(b"HTTP/1.1 200")


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
