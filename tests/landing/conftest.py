import pytest

from tests.tasks.conftest import office  # noqa: F401

RENAME = {"lib/sum.sh": "sum_up() { :; }\n", "use/old.sh": "sum_up\n"}
CALL = {"use/new.sh": "total\n"}


class Shop:
    """Its check calls every script in use/, and counts its own runs."""

    def __init__(self, office):  # noqa: F811
        self.office, self._tally = office, office.folder / "runs"
        self._tally.touch()
        office.repo.commit({"lib/sum.sh": "total() { :; }\n", "use/old.sh": "total\n"})
        self.configure()

    def configure(self, first=":", script="", top=None, **settings):
        calls = 'for f in lib/* use/*; do . "./$f" 2>&- || { echo "$f broke"; exit 1; }; done'
        checks = {"test": f"echo >> {self._tally}; {first}; {calls}"} | settings.pop("checks", {})
        self.office.configure(script, top, checks=checks, **settings)

    def together(self, *options):
        return self.office.landdesk.json("check", "--together", *options)

    @property
    def runs(self):
        return self._tally.read_text().count("\n")


@pytest.fixture
def shop(office):  # noqa: F811
    return Shop(office)
