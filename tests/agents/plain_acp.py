"""An ACP agent unlike OpenCode: it asks permission, replays its history and prints junk."""

import json
import sys
from pathlib import Path

turns = Path.home() / "turns"
model = {"models": {"currentModelId": "first"}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    params = {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


def say(*pieces):
    for piece in pieces:
        update("agent_message_chunk", content={"type": "text", "text": piece})


def prompt(blocks):
    with turns.open("a") as file:
        file.write("x")
    print('Warming up\n[1]\n{"jsonrpc": "2.0", "id": [], "result": 1}', flush=True)
    options = [{"kind": f"{word}_once", "optionId": word} for word in ("reject", "allow")]
    send(id="ask", method="session/request_permission", params={"options": options})
    choice = json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"]
    for name, status in (("a.py", "completed"), ("b.py", "failed"), ("../c.py", "completed")):
        update("tool_call", toolCallId=name, kind="edit", locations=[{"path": name}])
        update("tool_call_update", toolCallId=name, status=status)
    say(choice, *(f" {block['text']}" for block in blocks))
    if "--no-usage" in sys.argv:
        return {"stopReason": "end_turn"}
    update("usage_update", cost={"amount": len(turns.read_text()) * 0.25, "currency": "USD"})
    return {"stopReason": "end_turn", "usage": {"inputTokens": 100, "outputTokens": 10}}


while line := sys.stdin.readline():
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
        case "session/new":
            result = {"sessionId": "s", **model}
        case "session/load":
            say("This was said long ago.")
            result = model
        case "session/set_model":
            result = {}
        case "session/prompt":
            result = prompt(request["params"]["prompt"])
    send(id=request["id"], result=result)
