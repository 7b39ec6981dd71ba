"""What Discord refuses in a request, and how it shows a message's markdown."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

SPEC = Path(__file__).resolve().parents[3] / "shared" / "specs" / "discord-openapi.json"
ROW, BUTTON, TEXT, GALLERY, FILE = 1, 2, 10, 12, 13
HAS_THREAD, EPHEMERAL, LOADING, LAYOUT = 1 << 5, 1 << 6, 1 << 7, 1 << 15


class ApiError(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.code = status, code


def require(condition, problem):
    if not condition:
        raise ApiError(400, 50035, f"Invalid Form Body: {problem}")


@cache
def _spec():
    return json.loads(SPEC.read_text()) if SPEC.exists() else None


def _with_ids_as_text(value, name=""):
    """discord.py sends ids and file numbers as numbers, where the schema has strings."""
    if isinstance(value, list):
        return [_with_ids_as_text(entry, name) for entry in value]
    if isinstance(value, dict):
        file_number = {"id": str(value["id"])} if name == "attachments" else {}
        return {key: _with_ids_as_text(entry, key) for key, entry in value.items()} | file_number
    return str(value) if isinstance(value, int) and value > 2**53 else value


def check_against_spec(method, path, body):
    if spec := _spec():
        content = spec["paths"][path][method.lower()]["requestBody"]["content"]
        schema = content["application/json"]["schema"] | {"components": spec["components"]}
        error = best_match(Draft202012Validator(schema).iter_errors(_with_ids_as_text(body)))
        require(error is None, error and f"{error.json_path}: {error.message[:200]}")


def flattened(components):
    for component in components:
        yield component
        yield from flattened(component.get("components", ()))


def of_type(components, kind):
    return [component for component in flattened(components) if component["type"] == kind]


def _length(text):
    require(not re.search("[\ud800-\udfff]", text), "text is not Unicode")
    return len(text.encode("utf-16-le")) // 2


def media(components):
    pictures = [item["media"] for one in of_type(components, GALLERY) for item in one["items"]]
    return [one["url"] for one in (*(f["file"] for f in of_type(components, FILE)), *pictures)]


def check_message(body, files):
    components = body.get("components") or []
    everything = list(flattened(components))
    if not (components or body.get("content") or files):
        raise ApiError(400, 50006, "Cannot send an empty message")
    if any(len(content) > 10 * 1024 * 1024 for content in files.values()):
        raise ApiError(413, 40005, "Request entity too large")
    require(_length(body.get("content") or "") <= 2000, "content is over 2000")
    require(len(str(body.get("nonce", ""))) <= 25, "nonce is over 25")
    if body.get("flags", 0) & LAYOUT:
        require(not (body.get("content") or body.get("embeds")), "content beside a layout")
        require(len(everything) <= 40, "over 40 components")
    else:
        require(len(components) <= 5, "over 5 rows")
        require(all(one["type"] == ROW for one in components), "a layout without its flag")
    texts = [text["content"] for text in of_type(components, TEXT)]
    require(all(text.strip() for text in texts), "empty text")
    require(sum(map(_length, texts)) <= 4000, "text is over 4000")
    require(all(1 <= len(row["components"]) <= 5 for row in of_type(components, ROW)), "row size")
    buttons = of_type(components, BUTTON)
    require(all(1 <= _length(button["label"]) <= 80 for button in buttons), "label length")
    require(all(1 <= _length(button["custom_id"]) <= 100 for button in buttons), "custom_id length")
    require(len({button["custom_id"] for button in buttons}) == len(buttons), "custom_id repeats")
    ids = [one["id"] for one in everything if one.get("id")]
    require(len(set(ids)) == len(ids) and all(one < 2**31 for one in ids), "component ids")
    for url in media(components):
        named = re.fullmatch(r"attachment://([A-Za-z0-9._-]+)", url)
        require(named and named[1] in files, "a file component names no attachment")


def check_commands(commands):
    def check_names(entries):
        names = [entry["name"] for entry in entries]
        require(len(set(names)) == len(names), "a name repeats")
        for entry in entries:
            name = entry["name"]
            require(re.fullmatch(r"[-\w]{1,32}", name) and name == name.lower(), f"name {name}")
            require(1 <= len(entry["description"]) <= 100, f"description of {name}")

    require(len(commands) <= 100, "over 100 commands")
    check_names(commands)
    for command in commands:
        options = command.get("options", [])
        check_names(options)
        required = [option.get("required", False) for option in options]
        require(len(options) <= 25, "over 25 options")
        require(required == sorted(required, reverse=True), "required options must come first")
        require(all(len(option.get("choices", ())) <= 25 for option in options), "over 25 choices")


def pinged(markdown, allowed):
    """Errs towards pinging: neither a backslash nor code is trusted to disarm a mention."""
    allowed = {"parse": ["users", "roles", "everyone"]} if allowed is None else allowed
    parsed = allowed.get("parse", ())
    found = set(re.findall("@(everyone|here)", markdown)) if "everyone" in parsed else set()
    for kind, pattern in (("users", r"<@!?(\d+)\\?>"), ("roles", r"<@&(\d+)\\?>")):
        listed = [str(one) for one in allowed.get(kind, ())]
        found |= {one for one in re.findall(pattern, markdown) if kind in parsed or one in listed}
    return found


_INSIDE = r"(?:\\.|[^\\])+?"
_MARKDOWN = re.compile(
    r"```(?:\w*\n)?(?P<fenced>.+?)\n?```"
    r"|\\(?P<escaped>[^0-9A-Za-z\s])"
    r"|(?P<ticks>``?)(?P<code>.*?[^`])(?P=ticks)(?!`)"
    r"|\[(?P<label>(?:\\.|[^\\\]])+)\]\(https?://[^\s)]+\)"
    r"|<@[!&]?(?P<mention>\d+)>"
    rf"|(?P<pair>\*\*|__|~~|\|\||\*|_)(?P<styled>{_INSIDE})(?P=pair)"
    r"|<(?:#|t:|a?:\w+:)\d+>|:[a-z_]+:|^ *(?:#{1,3}|-#|>|>>>|[-*]|\d+\.) ",
    re.DOTALL | re.MULTILINE,
)


def as_read(markdown, names):
    """The characters a person sees. Whatever Discord would take for markup is gone."""

    def shown(match):
        if inner := match["label"] or match["styled"]:
            return as_read(inner, names)
        if match["mention"]:
            return "@" + names.get(match["mention"], "unknown-user")
        return match["fenced"] or match["escaped"] or match["code"] or ""

    return _MARKDOWN.sub(shown, markdown).replace("\u200b", "")
