"""Block Kit as Slack checks it and as a person reads it. Shares no code with the renderer."""

import re
from dataclasses import dataclass, field

from tests.fakes.slack_workspace import GROUP, NAMES, SlackError

MOST_CHARACTERS = 13_000
EVERYONE = ("here", "channel", "everyone")


@dataclass
class Reading:
    text: str = ""
    buttons: list[dict] = field(default_factory=list)
    pinged: set[str] = field(default_factory=set)


def read_message(arguments):
    text = arguments.get("text", "")
    if not text and not arguments.get("blocks"):
        raise SlackError("no_text")
    if len(text) > 4000:
        raise SlackError("msg_too_long")
    fallback = Reading()
    verbatim = not arguments.get("link_names") and arguments.get("parse") != "full"
    fallback.text = _mrkdwn(text, verbatim, fallback)
    if not arguments.get("blocks"):
        return fallback
    reading = read_blocks(arguments["blocks"], 50)
    reading.pinged |= fallback.pinged
    if len(reading.text) > MOST_CHARACTERS:
        raise SlackError("msg_blocks_too_long")
    return reading


def read_blocks(blocks, most):
    _require(len(blocks) <= most, f"no more than {most} blocks")
    reading = Reading()
    reading.text = "\n".join(text for block in blocks if (text := _block(block, reading)))
    return reading


def as_sent(typed):
    """What Slack makes of a person's typing: escapes, then automatic links."""

    def link(match):
        if match["url"]:
            return f"<{match[0]}>"
        return f"<{'mailto:' if '@' in match[0] else 'http://'}{match[0]}|{match[0]}>"

    escaped = typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    domain = r"(?<![\w/.-])(?:[\w.]+@)?[\w-]+\.(?:com|org|io|py|sh|md|rs)\b"
    return re.sub(rf"(?P<url>https?://\S+)|{domain}", link, escaped)


def _require(holds, rule):
    if not holds:
        raise SlackError("invalid_blocks", errors=[rule])


def _block(block, reading):
    match block:
        case {"type": "header", "text": {"type": "plain_text"} as text}:
            return _text_object(text, 150, reading)
        case {"type": "section", "text": text}:
            if "accessory" in block:
                _buttons([block["accessory"]], reading)
            return _text_object(text, 3000, reading)
        case {"type": "actions", "elements": elements}:
            _buttons(elements, reading)
            return ""
        case {"type": "rich_text", "elements": [_, *_] as parts}:
            return "\n".join(_rich_part(part, reading) for part in parts)
    raise SlackError("invalid_blocks", errors=[f"unsupported block {block}"])


def _buttons(elements, reading):
    _require(1 <= len(elements) <= 25, "1 to 25 elements")
    ids = [element["action_id"] for element in elements]
    _require(len(set(ids)) == len(ids), "action ids are unique in a block")
    for element in elements:
        _require(element["type"] == "button", "only buttons are supported")
        _require(element["text"]["type"] == "plain_text", "a label is plain text")
        _require(len(element["action_id"]) <= 255, "an action id has at most 255 characters")
        _require(1 <= len(element["value"]) <= 2000, "a value has 1 to 2,000 characters")
        _text_object(element["text"], 75, reading)
        reading.buttons.append(element)


def _text_object(text, most, reading):
    _require(1 <= len(text["text"]) <= most, f"text has 1 to {most} characters")
    if text["type"] == "mrkdwn":
        return _mrkdwn(text["text"], text.get("verbatim", False), reading)
    return _unescaped(_emoji(text["text"]) if text.get("emoji", True) else text["text"])


def _rich_part(part, reading):
    _require(part["type"] in ("rich_text_section", "rich_text_preformatted"), "unsupported part")
    _require(part["elements"], "a part has elements")
    return "".join(_rich_element(element, reading) for element in part["elements"])


def _rich_element(element, reading):
    match element:
        case {"type": "text", "text": text} | {"type": "link", "url": _, "text": text}:
            _require(text, "text is not empty")
            _require(len(element.get("url", "")) <= 3000, "a URL has at most 3,000 characters")
            return text
        case (
            {"type": "user", "user_id": who}
            | {"type": "usergroup", "usergroup_id": who}
            | {"type": "broadcast", "range": who}
        ):
            return _ping(who, reading)
    raise SlackError("invalid_blocks", errors=[f"unsupported element {element}"])


def _ping(who, reading):
    reading.pinged.add(who)
    return "@" + {**NAMES, GROUP: "reviewers"}.get(who, who)


def _mrkdwn(text, verbatim, reading):
    def bracketed(match):
        target, _, label = match[1].partition("|")
        if target.startswith(("@", "!")):
            return _ping(target[1:].removeprefix("subteam^"), reading)
        return label or target

    if not verbatim:
        reading.pinged.update(re.findall(rf"@({'|'.join(EVERYONE)})\b", text))
    text = re.sub(r"<([^<>]+)>", bracketed, re.sub(r"(?m)^&gt; ?", "", text))
    # Odd pieces are code, where markers and emoji are left alone.
    pieces = re.split(r"`([^`\n]+)`", text)
    marked = r"(?<![^\W_])([*_~])(\S(?:.*?\S)??)\1(?![^\W_])"
    pieces[::2] = [_emoji(re.sub(marked, r"\2", piece)) for piece in pieces[::2]]
    return _unescaped("".join(pieces))


def _emoji(text):
    return re.sub(r":[a-z_+-][\w+-]*:", "🙂", text)


def _unescaped(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
