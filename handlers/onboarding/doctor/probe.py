"""Runs probes side by side, so that one which hangs or breaks costs only its own lines."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.errors import LanddeskError
from handlers.onboarding.results import Result, from_error

SECONDS = 60


@dataclass(frozen=True)
class Probe:
    part: str
    run: Callable[[], Iterable[Result]]
    fix: str
    """For an error that names no remedy."""
    seconds: float = SECONDS


def side_by_side(probes: Sequence[Probe]) -> Iterator[Result]:
    """In the order given."""
    began = time.monotonic()
    started = [(probe, *_start(probe)) for probe in probes]
    for probe, thread, results in started:
        thread.join(max(began + probe.seconds - time.monotonic(), 0))
        is_late = thread.is_alive()
        yield from list(results)
        if is_late:
            what = "The rest of it" if results else "It"
            detail = f"{what} gave no answer in {probe.seconds:g} seconds."
            yield Result(probe.part, "unknown", detail, "Check the network, and try again.")


def _start(probe: Probe) -> tuple[threading.Thread, list[Result]]:
    results: list[Result] = []

    def attempt() -> None:
        try:
            for result in probe.run():
                results.append(result)  # What came before a hang is shown.
        except (LanddeskError, OSError) as error:
            results.append(from_error(probe.part, error, probe.fix))
        except Exception as error:
            detail = f"Trying it went wrong: {error!r}."
            results.append(Result(probe.part, "unknown", detail, "Try again, then report this."))

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    return thread, results
