"""The parts of a request that people write loosely: a time, an amount, and a template's blanks."""

import re
from datetime import datetime, timedelta

from bot.errors import BadInput
from bot.wording import listed

_FROM_NOW = re.compile(r"(?:in |\+)?(\d{1,5}) ?(s|m|h|d)(?:ec|in|ours?|r|ays?)?(?:ond|ute)?s?")
_CLOCK = re.compile(r"(today |tomorrow )?(?:at )?(\d\d?)(?:[:.](\d\d))? ?(am|pm)?")
_AMOUNT = re.compile(r"\$?(\d{1,6}(?:[.,]\d\d?)?)\$?")
_BLANK = re.compile(r"\{(\w+)\}")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def time_in(typed: str, now: datetime) -> float:
    """A time of day is its next occurrence in `now`'s zone."""
    text = " ".join(typed.casefold().split())
    try:
        if found := _FROM_NOW.fullmatch(text):
            return now.timestamp() + int(found[1]) * _SECONDS[found[2]]
        if (found := _CLOCK.fullmatch(text)) and (found[3] or found[4]):
            day, hour, minute, half = found.groups()
            hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
            when = now.replace(hour=hour, minute=int(minute or 0), second=0, microsecond=0)
            when += timedelta(days=day == "tomorrow " or (not day and when <= now))
        else:
            when = datetime.fromisoformat(typed.upper())
    except ValueError:
        raise BadInput(
            f'{typed} is not a time. Try 18:30, 9am, "tomorrow 9:00", 2h or 2030-01-31T09:00.'
        ) from None
    when = when if when.tzinfo else when.replace(tzinfo=now.tzinfo)
    if when < now - timedelta(minutes=1):
        raise BadInput(f"{typed} has passed.")
    return when.timestamp()


def amount_in(typed: str) -> float:
    if not typed:
        return 0
    if not (found := _AMOUNT.fullmatch(typed)) or not (value := float(found[1].replace(",", "."))):
        raise BadInput(f"{typed} is not an amount such as 5 or 2.50.")
    return value


def filled(name: str, template: str, words: str) -> str:
    """Blanks are given as NAME=WORDS. A template with one blank takes the words as they are."""
    blanks = list(dict.fromkeys(_BLANK.findall(template)))
    extra, *pairs = re.split(rf"(?:^|\s)({'|'.join(blanks) or '(?!)'})=", words)
    values = {
        blank: re.sub(r"""^["“'‘](.*)["”'’]$""", r"\1", value.strip(), flags=re.S)
        for blank, value in zip(pairs[::2], pairs[1::2], strict=True)
    }
    if len(blanks) == 1 and not values:
        values, extra = {blanks[0]: extra.strip()}, ""
    if missing := [f"{blank}=…" for blank in blanks if not values.get(blank)]:
        raise BadInput(f"The template {name} needs {listed(missing, 10)}")
    return f"{_BLANK.sub(lambda blank: values[blank[1]], template)}\n\n{extra}".strip()
