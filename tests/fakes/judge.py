"""A scripted judge for the loopback model server. It proves plumbing, not judgement.

model.always = scripted_judge({"os.system(": "shell-injection"})
"""

import json
import re

from tests.fakes.model_script import Say

_CHANGED = re.compile(r"[-+](\d+)\|(.*)")


def scripted_judge(flags, confirm=lambda request: True, probability=0.9):
    """For each text: question in `flags`, raises it on every changed line holding the text."""

    def answer(request):
        if is_second_pass(request):
            return second_answer(confirmed=bool(confirm(request)), probability=probability)
        findings, notes = [], {}
        for path, line, code in changed_lines(request):
            place = {"path": path, "line": line, "quote": code}
            notes.setdefault(path, place)
            for text, question in flags.items():
                if text in code:
                    # Of a very long line, a model quotes only what matters.
                    place = place | {"quote": code if len(code) < 200 else text}
                    findings.append(place | {"question": question, "reason": "It looks wrong."})
                    # Questions on the whole change may see no more than the notes.
                    if question in ("missing-test", "not-as-asked"):
                        notes[path] = place
        return first_answer(findings, [n | {"summary": "It changes."} for n in notes.values()])

    return answer


def is_second_pass(request):
    schema = request.body.get("output_config", {}).get("format", {}).get("schema", {})
    return "confirmed" in schema.get("properties", {})


def changed_lines(request):
    """The path, number and code of each added or removed line that it is asked to read."""
    path = None
    for line in request.body["messages"][0]["content"][-1]["text"].split("\n"):
        if line.startswith("=== "):
            path = line.removeprefix("=== ")
        elif changed := _CHANGED.fullmatch(line):
            yield path, int(changed[1]), changed[2]


def first_answer(findings=(), notes=()):
    return Say(json.dumps({"findings": list(findings), "notes": list(notes)}))


def second_answer(**fields):
    usual = {"case_against": "None.", "confirmed": True, "probability": 0.9, "severity": "high"}
    return Say(json.dumps(usual | {"reason": "The scripted judge confirms it."} | fields))
