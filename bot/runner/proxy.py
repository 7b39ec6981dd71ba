"""The HTTP proxy that is a room's only way out when its hosts are listed."""

import asyncio
import base64
import re
import urllib.request
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from bot.runner.room import CannotStart

Address = tuple[str, int]
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_END_OF_HEAD = b"\r\n\r\n"
_FOR_THE_PROXY = ("proxy-", "connection:", "host:")


def loopback_addresses(hosts: Sequence[str]) -> list[Address]:
    """One for each address that a room must listen on."""
    listed = [(host, port) for host, port in map(_parse, hosts) if port and _is_loopback(host)]
    return list({(h.replace("localhost", "127.0.0.1"), p): (h, p) for h, p in listed}.values())


def allows(hosts: Sequence[str] | None, host: str, port: int) -> bool:
    return hosts is None or any(
        (host == name or (name.startswith("*.") and host.endswith(name[1:])))
        and only_port in (None, port)
        for name, only_port in map(_parse, hosts)
    )


@asynccontextmanager
async def serving(hosts: Sequence[str] | None, socket: Path | None) -> AsyncIterator[int]:
    """Listens on the Unix socket, or else on a loopback port, which it gives."""
    visits: set[asyncio.Task[None]] = set()

    def welcome(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visits.add(visit := asyncio.create_task(_serve(hosts, reader, writer)))
        visit.add_done_callback(visits.discard)

    if socket:
        server = await asyncio.start_unix_server(welcome, socket)
    else:
        server = await asyncio.start_server(welcome, "127.0.0.1", 0)
    try:
        yield 0 if socket else server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for visit in visits:
            visit.cancel()


def _parse(entry: str) -> tuple[str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(f"//{entry}")
        if parts.hostname and parts.netloc == entry:
            return parts.hostname, parts.port
    raise CannotStart(f"“{entry}” in `hosts` is not a HOST or a HOST:PORT.")


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or bool(re.fullmatch(r"127(\.\d+){3}", host))


async def _serve(
    hosts: Sequence[str] | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with closing(writer), suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
        request, *headers = (await reader.readuntil(_END_OF_HEAD)).decode("latin-1").split("\r\n")
        method, target, version = request.split(" ")
        tunnel = method == "CONNECT"
        url = urlsplit(f"//{target}" if tunnel else target)
        host, port = url.hostname or "", url.port or 80
        if not allows(hosts, host, port):
            writer.write(_refusal("403 Forbidden", f"{host}:{port} is not in Landdesk's `hosts`."))
            return
        try:
            far_reader, far_writer = await _connect(host, port, "https" if tunnel else "http")
        except OSError as error:
            writer.write(_refusal("502 Bad Gateway", f"Cannot reach {host}:{port}: {error}"))
            return
        with closing(far_writer):
            if tunnel:
                writer.write(b"HTTP/1.1 200 OK" + _END_OF_HEAD)
            else:
                far_writer.write(_forwarded(method, url, version, headers))
            await asyncio.gather(_pour(reader, far_writer), _pour(far_reader, writer))


async def _connect(host: str, port: int, scheme: str) -> Streams:
    """Through the user's own proxy, if any. Always as a tunnel, which can reach one host only."""
    onward = urllib.request.getproxies_environment().get(scheme)
    if not onward or _is_loopback(host) or urllib.request.proxy_bypass(host):
        return await asyncio.open_connection(host, port)
    proxy = urlsplit(onward if "://" in onward else f"//{onward}")
    secure = proxy.scheme == "https"
    reader, writer = await asyncio.open_connection(
        proxy.hostname, proxy.port or (443 if secure else 80), ssl=secure
    )
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    lines = [f"CONNECT {address} HTTP/1.1", f"Host: {address}"]
    if proxy.username:
        login = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
    writer.write("\r\n".join(lines).encode() + _END_OF_HEAD)
    if (await reader.readuntil(_END_OF_HEAD)).split()[1:2] != [b"200"]:
        writer.close()
        raise ConnectionError("this machine's proxy refused")
    return reader, writer


def _forwarded(method: str, url: SplitResult, version: str, headers: list[str]) -> bytes:
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [line for line in headers if line and not line.lower().startswith(_FOR_THE_PROXY)]
    lines = [f"{method} {path} {version}", f"Host: {url.netloc}", "Connection: close", *kept]
    return "\r\n".join(lines).encode("latin-1") + _END_OF_HEAD


def _refusal(status: str, reason: str) -> bytes:
    return f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{reason}\n".encode()


async def _pour(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        while chunk := await source.read(65536):
            sink.write(chunk)
            await sink.drain()
        if sink.can_write_eof():
            sink.write_eof()
    except OSError:
        sink.close()
