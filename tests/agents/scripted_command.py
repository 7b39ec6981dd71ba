"""A small agent for the `command` harness. It obeys the scripted model, as the real ones do."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

TOOLS = [
    {"name": "bash", "input_schema": {"properties": {"command": {}}}},
    {"name": "write", "input_schema": {"properties": {"file_path": {}, "content": {}}}},
]


def ask(messages):
    body = json.dumps({"model": "scripted", "tools": TOOLS, "messages": messages}).encode()
    url = os.environ["MODEL_BASE_URL"] + "/v1/messages"
    try:
        with urlopen(Request(url, body, {"x-api-key": os.environ["SCRIPTED_MODEL_KEY"]})) as answer:
            events = [json.loads(line[5:]) for line in answer if line.startswith(b"data:")]
    except HTTPError as error:
        sys.exit(f"{error.code} {error.read().decode()}")
    return events[2]["delta"]


messages = [sys.stdin.read()]
while "text" not in (step := ask(messages)):
    given = json.loads(step["partial_json"])
    if "command" in given:
        done = subprocess.run(given["command"], shell=True, capture_output=True, text=True)
        messages.append(done.stdout + done.stderr)
    else:
        Path(given["file_path"]).write_text(given["content"])
print(step["text"])
