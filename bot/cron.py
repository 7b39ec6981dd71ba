"""Cron lines as cron reads them, daylight saving included."""

from datetime import UTC, datetime, tzinfo

from bot.errors import BadInput

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_after(line: str, zone: tzinfo, moment: float) -> datetime | None:
    from cronsim import CronSim

    times = CronSim(_NICKNAMES.get(line.casefold(), line), datetime.fromtimestamp(moment, zone))
    # In the hour that autumn repeats, a later time on the clock may have passed already.
    return next((time for time in times if time.timestamp() > moment), None)


def in_words(line: str) -> str:
    from cronsim import CronSim

    words: str = CronSim(_NICKNAMES.get(line.casefold(), line), datetime.now(UTC)).explain()
    return words


def check(line: str, what: str) -> None:
    from cronsim import CronSimError

    try:
        fault = "" if next_after(line, UTC, datetime.now(UTC).timestamp()) else "It never comes"
    except CronSimError as error:
        fault = {
            "Bad day-of-week": "Its day of the week should be 0 to 7, or such as MON",
            "Bad day-of-month": "Its day of the month is wrong. In a shell, put the line in quotes",
            "Wrong number of fields": f"It takes five fields, or one of {', '.join(_NICKNAMES)}",
        }.get(str(error), str(error))
    if fault:
        raise BadInput(f'{what} a cron line such as "0 9 * * 1-5": {fault}.')
