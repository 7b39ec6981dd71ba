"""Times `landdesk deps` against other scanners, each as a whole process on the same checkout.

Usage: python -m benchmarks.deps CHECKOUT...

Those of osv-scanner, trivy and syft that are on PATH are run, with their network features off.
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from json import loads
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import LANDDESK, seconds

RUNS = 5
# Each is told to read lockfiles alone, where it can be.
SCANNERS = {
    "osv-scanner": "scan source -r --offline --no-resolve --no-call-analysis=all --all-packages"
    " --experimental-plugins lockfile -f json",
    "trivy": "fs -q --offline-scan --skip-db-update --skip-java-db-update --skip-version-check"
    " --disable-telemetry --include-dev-deps -f cyclonedx",
    "syft": "scan -q -o syft-json --override-default-catalogers python-package-cataloger,"
    "javascript-lock-cataloger,rust-cargo-lock-cataloger,go-module-file-cataloger",
}
SETTINGS = {
    "SYFT_CHECK_FOR_APP_UPDATE": "false",
    "SYFT_JAVASCRIPT_INCLUDE_DEV_DEPENDENCIES": "true",
    "SYFT_GOLANG_USE_PACKAGES_LIB": "false",
    "GOPROXY": "off",
}


def run(command, home):
    env = {"PATH": os.environ["PATH"], "HOME": home, "LANDDESK_HOME": home, **SETTINGS}
    # Offline, osv-scanner lists the packages and then fails for want of its database.
    done = subprocess.run(command, env=env, capture_output=True)
    if not done.stdout.startswith(b"{"):
        sys.exit(f"{command[0]} failed: {done.stderr.decode()[-500:]}")
    return done.stdout


def measure(path, scanners):
    deps = partial(run, [LANDDESK, "deps", "--json", "--repo", path])
    others = [partial(run, [name, *SCANNERS[name].split(), path]) for name in scanners]
    with TemporaryDirectory() as home:
        packages = loads(deps(home))["packages"]
        # They take turns, so that other load on the machine weighs on all alike.
        works = [deps, lambda _: deps(home), *others]
        rounds = [[seconds(work, runs=1)[0] for work in works] for _ in range(RUNS)]
    cold, warm, *theirs = map(median, zip(*rounds, strict=True))
    cells = [Path(path).name, f"{len(packages):,}", f"{cold:.2f}", f"{warm:.2f}"]
    cells += [f"{taken:.2f} ({taken / cold:.1f}×)" for taken in theirs]
    print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    found = [name for name in SCANNERS if shutil.which(name)]
    columns = ["Repository", "Packages", "`deps`, cold", "`deps`, warm", *found]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for given in sys.argv[1:]:
        measure(str(Path(given).resolve()), found)
