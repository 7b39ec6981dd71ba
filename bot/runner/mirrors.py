"""The user's package mirrors, proxy and certificates, with every login taken out.

Their files also hold tokens, so a room gets chosen settings and never the files.
"""

import configparser
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bot.secrets import mask

_PROXIES = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)
_MIRRORS = re.compile(
    r"PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST|PROXY|NO_INDEX|(DEFAULT_)?TIMEOUT)"
    r"|UV_(INDEX|INDEX_URL|DEFAULT_INDEX|EXTRA_INDEX_URL|NATIVE_TLS|PYTHON_INSTALL_MIRROR)"
    r"|npm_config_((@[\w.-]+:)?registry|proxy|https_proxy|noproxy|strict_ssl)"
    r"|YARN_(REGISTRY|NPM_REGISTRY_SERVER)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)"
    r"|GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE)|RUSTUP_DIST_SERVER|CARGO_REGISTRIES_\w+_INDEX",
    re.IGNORECASE,
)
_FILES = re.compile(
    r"SSL_CERT_(FILE|DIR)|(REQUESTS|CURL|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO"
    r"|CARGO_HTTP_CAINFO|npm_config_cafile|PIP_(CERT|FIND_LINKS|CONSTRAINT)|UV_FIND_LINKS",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@|^[^/\s]*:[^/\s]*@|\?\S*")


def variables() -> dict[str, str]:
    found = {}
    for name, value in (*_pip(), *_npm(), *_uv(), *_go(), *os.environ.items()):
        wanted = any(kind.fullmatch(name) for kind in (_PROXIES, _MIRRORS, _FILES))
        if wanted and (harmless := without_login(value)):
            found[name.lower() if name.startswith("NPM_") else name] = harmless
    return found


def named_files(env: Mapping[str, str]) -> Iterator[Path]:
    for name, value in env.items():
        if _FILES.fullmatch(name):
            yield from (Path(word) for word in (value, *value.split()) if word.startswith("/"))


def is_proxy(name: str) -> bool:
    return name.lower().endswith("proxy") and not name.startswith("GO")


def home_files() -> dict[str, str]:
    """Cargo takes a mirror only from a file."""
    cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    lines = [
        f"source.{json.dumps(name)}.{key} = {json.dumps(harmless)}\n"
        for name, source in _toml(cargo / "config.toml").get("source", {}).items()
        for key in ("registry", "replace-with")
        if (harmless := without_login(source.get(key, "")))
    ]
    return {".cargo/config.toml": "".join(lines)} if lines else {}


def without_login(value: str) -> str:
    """Empty when a token remains, as in a URL's path."""
    bare = _LOGIN.sub("", value)
    return bare if mask(bare) == bare else ""


def _pip() -> Iterator[tuple[str, str]]:
    files = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", Path.home() / ".pip/pip.conf"]
    files += [_settings() / "pip/pip.conf", os.environ.get("PIP_CONFIG_FILE", "")]
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, UnicodeError):
        parser.read(map(str, files))
    for section in filter(parser.has_section, ("global", "install")):
        for key, value in parser.items(section):
            yield "PIP_" + key.upper().replace("-", "_"), " ".join(value.split())


def _npm() -> Iterator[tuple[str, str]]:
    for file in (Path("/etc/npmrc"), Path.home() / ".npmrc"):
        for key, value in _assignments(file):
            yield "npm_config_" + (key if key.startswith("@") else key.replace("-", "_")), value


def _uv() -> Iterator[tuple[str, str]]:
    settings = _toml(Path("/etc/uv/uv.toml")) | _toml(_settings() / "uv/uv.toml")
    indexes = [index for index in settings.get("index", []) if not index.get("explicit")]
    default = [index.get("url", "") for index in indexes if index.get("default")]
    yield "UV_DEFAULT_INDEX", default[0] if default else settings.get("index-url", "")
    yield "UV_INDEX", " ".join(i.get("url", "") for i in indexes if not i.get("default"))
    yield "UV_NATIVE_TLS", "true" if settings.get("native-tls") else ""


def _go() -> Iterator[tuple[str, str]]:
    return _assignments(_settings() / "go/env")


def _settings() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _assignments(file: Path) -> Iterator[tuple[str, str]]:
    with suppress(OSError):
        for line in file.read_text(errors="replace").splitlines():
            key, _, value = line.partition("=")
            yield key.strip(), value.strip().strip("\"'")


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text())
    except (OSError, ValueError):
        return {}
