"""The demo's sample repository, and the shell script that stands in for a model."""

import json
import os
import shlex
import sys
from pathlib import Path

from bot.git.program import Git

REQUESTS = (
    "round tax half up",
    "free shipping over 50",
    "free shipping for members",
    "search customers by name",
)

_FILES = {
    "tax.py": "def tax(cents):\n    return int(cents * 0.19)\n",
    "cart.py": "def shipping(cents, member=False):\n    return 499\n",
    "test_shop.py": """\
import unittest

from cart import shipping
from tax import tax


class Shop(unittest.TestCase):
    def test_tax(self):
        self.assertEqual(tax(1000), 190)

    def test_shipping(self):
        self.assertEqual(shipping(1000), 499)
""",
    ".gitignore": "__pycache__/\n",
}

_AGENT = r"""
prompt=$(cat)
case "$prompt" in
*"Finding F"*)
  id=$(printf '%s\n' "$prompt" | sed -n 's/^Finding \(F[0-9]*\),.*/\1/p')
  echo "$id: not real, because only staff can type a name here." ;;
*"check is red"*)
  printf 'def tax(cents):\n    return (cents * 19 + 50) // 100\n' > tax.py
  echo "Tax now rounds half up. My first try had the wrong rate." ;;
*"round tax"*)
  printf 'def tax(cents):\n    return (cents * 91 + 50) // 100\n' > tax.py ;;
*"over 50"*)
  printf 'def shipping(cents, member=False):\n    return 0 if cents > 5000 else 499\n' > cart.py
  echo "Orders over 50 now ship free." ;;
*"for members"*)
  printf 'def shipping(cents, member=False):\n    return 0 if member else 499\n' > cart.py
  echo "Members now ship free." ;;
*"search customers"*)
  cat > search.py <<'END'
def search(db, name):
    return db.execute(f"SELECT * FROM customers WHERE name = '{name}'")
END
  ;;
*) echo "I am a script, and know only the demo's four requests." ;;
esac
"""


def build(folder: Path, sandbox: str) -> Path:
    """Returns its config file."""
    shop = folder / "shop"
    shop.mkdir()
    for name, text in _FILES.items():
        (shop / name).write_text(text)
    git = Git(shop, {"GIT_CONFIG_GLOBAL": os.devnull})
    git.raw("init", "-q", "-b", "main", "--template=")
    git.raw("add", ".")
    git.raw("-c", "user.name=Demo", "-c", "user.email=demo@localhost", "commit", "-qm", "Open")
    check = f"{shlex.quote(os.path.realpath(sys.executable))} -m unittest"
    config = folder / "config.toml"
    config.write_text(
        f'sandbox = "{sandbox}"\ndigest = "off"\nlook_seconds = 2\nmax_agents = 1\n'
        f'[projects.shop]\nrepo = "shop"\nmounts = [{_toml(sys.base_prefix)}]\n'
        f"checks = {{ test = {_toml(check)} }}\n"
        f'[agents.scripted]\nharness = "command"\ncommand = ["sh", "-c", {_toml(_AGENT)}]\n',
        encoding="utf-8",
    )
    return config


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
