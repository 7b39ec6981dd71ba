"""Times pull requests on the desk against asking a real Gitea for the same facts.

Usage: python -m benchmarks.forges GITEA_PROGRAM COUNT...
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import LANDDESK, seconds
from tests import gitea
from tests.conformance.team import toml
from tests.hosted import Project
from tests.repos import Repo

# What a team would write instead: the list, then each one's CI and reviews, over one connection.
SCRIPT = """
import http.client, itertools, json, os, sys
connection = http.client.HTTPConnection(sys.argv[1])
def get(path):
    login = {"Authorization": "token " + os.environ["GITEA_TOKEN"]}
    connection.request("GET", f"/api/v1/repos/ana/{sys.argv[2]}{path}", headers=login)
    return json.load(connection.getresponse())
pages = (get(f"/pulls?limit=50&page={number}") for number in itertools.count(1))
for pull in itertools.chain.from_iterable(itertools.takewhile(bool, pages)):
    ci = get(f"/commits/{pull['head']['sha']}/status")
    print(pull["title"], ci["state"], len(get(f"/pulls/{pull['number']}/reviews")))
"""


def measure(server, count, folder):
    forge = server.project()
    shop = Project(forge, Repo.create(folder / "shop"), folder)
    heads = {f"b{n}": shop.colleague.branch(f"b{n}", {f"f{n}.py": "1\n"}) for n in range(count)}
    shop.colleague.git("push", "-q", "origin", *heads)
    for branch, head in heads.items():
        forge.until("/branches?limit=1", bool)
        forge.open_pull(branch)
        forge.set_ci(head, "test", "passed")
    project = {"repo": str(shop.repo.path), "forge": forge.settings}
    (folder / "config.toml").write_text(toml({"projects": {"shop": project}}))
    env = {"PATH": os.environ["PATH"], "HOME": folder, "LANDDESK_HOME": folder, **forge.env}

    def timed(*command):
        def run(_):
            return subprocess.run(command, env=env, cwd=folder, check=True, capture_output=True)

        run(None)
        return seconds(run)[0]

    theirs = timed(sys.executable, "-c", SCRIPT, server.url.removeprefix("http://"), forge.name)
    ours = [timed(LANDDESK, *words.split()) for words in ("refresh", "desk", "watch look ci")]
    compared = (f"{taken:.2f} ({theirs / taken:.1f}×)" for taken in ours[:2])
    print(f"| {count} | {theirs:.2f} | {' | '.join(compared)} | {ours[2]:.2f} |", flush=True)


if __name__ == "__main__":
    print("| Pull requests | Script | `refresh` | `desk` | `watch look ci` |\n" + "|---" * 5 + "|")
    with ExitStack() as cleanup:
        server = gitea.Gitea(Path(sys.argv[1]).absolute(), cleanup, page_size=50)
        for given in sys.argv[2:]:
            with TemporaryDirectory() as scratch:
                measure(server, int(given), Path(scratch))
