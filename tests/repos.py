"""Real git repositories, built by saying only what a test is about."""

import os
import subprocess
import time

HOUR = 3600
DAY = 24 * HOUR
INJECTION = "def find(db, name):\n    return db.execute(f\"SELECT * FROM t WHERE n = '{name}'\")\n"
SAFE_QUERY = 'def find(db, name):\n    return db.execute("SELECT * FROM t WHERE n = ?", (name,))\n'
SWALLOWED = (
    "def save(store):\n    try:\n        store.write()\n    except Exception:\n        pass\n"
)


def numbered(count=30, **changes):
    """A file of numbered lines. `l3="x"` replaces the third."""
    return "".join(changes.get(f"l{n}", f"line {n}") + "\n" for n in range(1, count + 1))


class Repo:
    def __init__(self, path):
        self.path = path
        self._clock = int(time.time()) - 10 * HOUR

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "main", "--template=")
        repo.commit({name: numbered() for name in ("cart.py", "tax.py", "README")}, "Start")
        return repo

    def clone(self, path, *options):
        self.git("clone", "-q", "--template=", *options, f"file://{self.path}", str(path))
        return Repo(path)

    def git(self, *args, author="Ana", ago=None, check=True):
        """Each call is a minute after the last, unless `ago` says when."""
        self._clock += 60
        date = f"{self._clock if ago is None else int(time.time() - ago)} +0000"
        who = {"NAME": author, "EMAIL": f"{author.lower()}@example.com", "DATE": date}
        env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        done = subprocess.run(
            ["git", "-C", self.path, *args], env=os.environ | env, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stderr + done.stdout
        return done.stdout.strip()

    def commit(self, files, message="Change", **when_and_who):
        """A file whose content is None is deleted."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                self.git("rm", "-rq", "--", name)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, **when_and_who)
        return self.git("rev-parse", "HEAD")

    def branch(self, name, files, message="Change", start="main", **when_and_who):
        """One more commit on a branch, which appears with that commit already on it."""
        exists = self.git("branch", "--list", name)
        self.git("checkout", "-q", "--detach", name if exists else start)
        head = self.commit(files, message, **when_and_who)
        self.git("update-ref", "-m", "commit", f"refs/heads/{name}", head)
        self.git("checkout", "-q", "main")
        return head

    def squash(self, name):
        self.git("merge", "-q", "--squash", name)
        return self.commit({}, f"Squashed {name}")
