"""Marks outside text in a prompt."""

import hashlib


def evidence(text: str) -> str:
    """The tag depends on the text, so the text cannot close it."""
    tag = "evidence-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
    return f"<{tag}>\n{text.rstrip()}\n</{tag}>"
