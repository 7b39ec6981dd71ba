from bot.forges.forge import Job
from bot.forges.logs import MOST_CHARACTERS, actions_failure, explained, gitlab_failure

JOB = Job("test", "red", "failure")
LOG = """\
01 ##[group]Run flaky
02 ##[error]Allowed to fail
03 ##[group]Run pytest
03 ##[endgroup]
04 10%\r100%
05 ##[error]Process completed with exit code 1.
09 ##[group]Run upload
09 ##[error]No report to upload
10 Post job cleanup.
11 ##[error]Could not save the cache
"""


def failure(name, second):
    log = "".join(f"2026-06-01T10:00:{line[:2]}.5Z{line[2:]}\r\n" for line in LOG.split("\n")[:-1])
    step = {
        "name": name,
        "conclusion": "failure",
        "completed_at": f"2026-06-01T12:00:{second}+02:00",
    }
    return explained(JOB, lambda: actions_failure([step], log))


def test_an_actions_log_is_cut_to_the_step_that_failed():
    expected = "Run pytest\n\n100%\n##[error]Process completed with exit code 1."
    assert failure("Tests", "05").log == expected
    assert failure("Post Cache", "11").log.endswith("Could not save the cache")


def test_a_trace_loses_its_timestamps():
    trace = "2026-06-01T10:00:01.000000Z 01O $ make\n2026-06-01T10:00:02.000000Z 01E boom\n"
    assert gitlab_failure(trace) == ("make", "$ make\nboom")


def test_a_long_log_keeps_its_end_and_the_cut_exposes_no_secret():
    ending = "\n" + "x" * (MOST_CHARACTERS - 20)
    log = explained(JOB, lambda: ("", "noise\n" * 9000 + "ghp_" + "a1B2" * 9 + ending)).log
    assert len(log) == MOST_CHARACTERS and log.endswith("[masked]" + ending)
