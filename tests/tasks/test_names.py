import pytest

from bot.tasks.store import slug


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("upgrade content-type, as upstream does", "upgrade-content-type"),
        ("search customers by name", "search-customers-by-name"),
        ("fix it", "fix-it"),
        ("with", "with"),
    ],
)
def test_a_name_does_not_end_in_mid_phrase(words, name):
    assert slug(words) == name
