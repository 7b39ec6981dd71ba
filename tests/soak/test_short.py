import subprocess
import sys

import pytest

from tests.conformance.team import ROOT
from tests.runner.needs import slow
from tests.soak.kills import MOMENTS


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="The soak needs prlimit and a subreaper")
@pytest.mark.timeout(1200)
def test_every_fault_and_every_kind_of_kill_once():
    options = ("--seed", "1", "--kills", str(len(MOMENTS)), "--steady", "0", "--verbose")
    soak = [sys.executable, "-m", "tests.soak", *options]
    done = subprocess.run(soak, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    assert all(f"{moment} 1" in done.stdout for moment in MOMENTS), done.stdout
