"""A script's steps as Anthropic's Messages and OpenAI's Responses put them on the wire."""

import json
from uuid import uuid4

from tests.fakes.model_script import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Call,
    PlanLimit,
    Refuse,
    Run,
    Say,
)

_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}


def error(step):
    """The status, headers and body, in a form that both APIs' clients read."""
    if isinstance(step, PlanLimit):
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": step.resets_at,
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "x-codex-primary-used-percent": 100,
            "x-codex-primary-window-minutes": 300,
            "x-codex-primary-reset-at": step.resets_at,
        }
        detail = {"type": "usage_limit_reached", "message": "Limit", "resets_at": step.resets_at}
        return 429, headers, {"type": "error", "error": detail}
    detail = {"type": _ERRORS.get(step.status, "api_error"), "message": step.message}
    return step.status, {"x-should-retry": "false"}, {"type": "error", "error": detail}


def messages(step, body):
    if isinstance(step, Say | Refuse):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": getattr(step, "text", "I will not.")}
        stop = step.stop if isinstance(step, Say) else "refusal"
    else:
        name, arguments = _messages_call(step, body["tools"])
        block = {"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stop = "tool_use"
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": {**message, "model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": stop, "stop_sequence": None},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        },
        {"type": "message_stop"},
    ]


def _messages_call(step, tools):
    """Harnesses spell the same tools differently, so this goes by what the request offers."""
    if isinstance(step, Call):
        return step.name, step.arguments
    wanted = "bash" if isinstance(step, Run) else "write"
    tool = next(tool for tool in tools if tool["name"].lower() == wanted)
    if isinstance(step, Run):
        known = {"command": step.command, "description": "Run the scripted command"}
    else:
        known = {"file_path": step.path, "filePath": step.path, "content": step.content}
    return tool["name"], {k: v for k, v in known.items() if k in tool["input_schema"]["properties"]}


def responses(step, body):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    else:
        item = {**_responses_call(step, body), "call_id": _id("call")}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    response = {"id": _id("resp"), "model": body["model"]}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _responses_call(step, body):
    if isinstance(step, Run):
        name, given = "exec_command", {"cmd": step.command}
    else:
        added = "".join(f"+{line}\n" for line in step.content.splitlines())
        name = "apply_patch"
        given = f"*** Begin Patch\n*** Add File: {step.path}\n{added}*** End Patch"
    if not body.get("tools"):
        # Codex's newer models reach every tool through JavaScript.
        name, given = "exec", f"text(await tools.{name}({json.dumps(given)}))"
    if isinstance(given, str):
        return {"type": "custom_tool_call", "name": name, "input": given}
    return {"type": "function_call", "name": name, "arguments": json.dumps(given)}


def _id(prefix):
    return f"{prefix}_{uuid4().hex}"
