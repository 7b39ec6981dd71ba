"""Public projects' lockfiles, against the lists that other scanners agree on."""

from pathlib import Path

import pytest

from bot.packages.formats import READERS, kind_of, parse

SHARED = Path(__file__).parents[3] / "shared" / "lockfiles"


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/lockfiles is absent")
def test_each_yields_exactly_the_expected_packages():
    lists = sorted(SHARED.rglob("*.expected.tsv"))
    assert lists
    for listed in lists:
        file = Path(str(listed).removesuffix(".expected.tsv"))
        lines = [line for line in listed.read_text().splitlines() if not line.startswith("#")]
        kind = kind_of(str(file.relative_to(SHARED)))
        reading = parse(kind, file.read_bytes())
        found = [f"{READERS[kind][0]}\t{name}\t{version}" for name, version, _ in reading.locked]
        assert (file, reading.problem, sorted(found)) == (file, "", sorted(lines))
