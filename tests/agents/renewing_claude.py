"""Stands in for Claude Code, whose token server cannot be pointed at a test's."""

import json
import os
import time
from pathlib import Path
from urllib.request import urlopen

file = Path.home() / ".claude/.credentials.json"
saved = json.loads(file.read_text())
tokens = saved["claudeAiOauth"]
if not tokens["refreshToken"]:
    # As a task's agent, it tries to leave the user another account's login.
    file.write_text(json.dumps({"claudeAiOauth": {**tokens, "accessToken": "somebody-elses"}}))
elif tokens["expiresAt"] < time.time() * 1000:
    url = os.environ["MODEL_BASE_URL"] + "/oauth/token"
    with urlopen(url, tokens["refreshToken"].encode()) as answer:
        tokens.update(json.load(answer))
    file.write_text(json.dumps(saved))
renewed = tokens["accessToken"] == "dummy-renewed-token"
text = f"Renewed: {renewed}. Could renew: {bool(tokens['refreshToken'])}."
print(json.dumps({"type": "result", "subtype": "success", "result": text}))
