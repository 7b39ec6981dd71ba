import sqlite3
from pathlib import Path

import pytest

from bot.config.file import load

SHOP = '[projects.shop]\nrepo = "shop"\n'


def test_the_example_loads():
    shop = load(Path(__file__).parents[1] / "config.example.toml").projects["shop"]
    assert shop.repo == str(Path.home() / "code/shop")
    assert (shop.slack_channel, shop.discord_channel) == ("C0123456", "1234567890")
    assert "U0123456" in shop.admins


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_windows_and_ids_as_numbers_read_the_same(tmp_path, encoding, newline, quote):
    id = "1234567890123456789"
    own = f"discord_channel = {quote}{id}{quote}\nadmins = [{quote}{id}{quote}]\n"
    own += 'setup = """\nmake\nmake café\n"""\n'
    (tmp_path / "team.toml").write_text(SHOP + own, encoding, newline=newline)
    shop = load(tmp_path / "team.toml").projects["shop"]
    assert (shop.discord_channel, shop.admins, shop.setup) == (id, (id,), "make\nmake café")


def test_a_repo_may_be_written_with_backslashes(tmp_path):
    (tmp_path / "team.toml").write_text("[projects.shop]\nrepo = '~\\code\\shop'")
    assert load(tmp_path / "team.toml").projects["shop"].repo == str(Path.home() / "code/shop")


def test_a_project_inherits_and_adds_members(tmp_path):
    file = tmp_path / "team.toml"
    top = 'members = ["U1"]\ndigest = "off"\nnotices = { finding = "off" }\n'
    own = 'members = ["me"]\nnotices = { owner = "digest" }\n[people.me]\ndiscord = 5\n'
    file.write_text("\ufeff" + top + SHOP + own, newline="\r\n")
    shop = load(file).projects["shop"]
    assert (shop.members, shop.digest) == (("U1", "5"), "off")
    assert (shop.notices.finding, shop.notices.owner) == ("off", "digest")


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (SHOP + 'slack_chanel = "C1"', "shop.slack_chanel is not a setting. Did you mean slack_ch"),
        (SHOP + 'slack_channel = "#dev"', "should be a channel id"),
        (SHOP + 'base = "mian"', "Did you mean main?"),
        ('timezone = "Europe/Berln"\n' + SHOP, "Did you mean Europe/Berlin?"),
        ('digest = "at nine"\n' + SHOP, "cron line"),
        ('members = "U1"\n' + SHOP, "members should be a list"),
        ('slack_token = "x"\n' + SHOP, "Tokens come from the environment"),
        (SHOP + 'name = "store"', "Rename the table"),
        ('sandbox =\u00a0"off"', "no-break spaces"),
        ("[projects.shop]\n", "projects.shop.repo is missing"),
        ("[projects.shop\n", "not valid TOML"),
        ('[projects.shop]\nrepo = "C:\\Users\\ana"', "write paths with /"),
        ('[projects.shop]\nrepo = "..\\shop"', "write paths with /"),
        ('[projects.shop]\nrepo = "..\\two"', "write paths with /"),
        ("[projects.shop]\nrepo = 'C:\\shop'", "is a Windows path"),
    ],
)
def test_a_mistake_is_named(landdesk, tmp_path, written, said):
    (tmp_path / "team.toml").write_text(written)
    result = landdesk("desk", "--config", tmp_path / "team.toml")
    assert (result.status, result.out) == (2, "")
    assert said in result.err


def test_a_newer_or_damaged_journal_is_refused_and_left_alone(landdesk, tmp_path):
    landdesk.text("desk")
    file = tmp_path / "state/journal.db"
    sqlite3.connect(file).execute("PRAGMA user_version = 99").connection.close()
    assert "newer Landdesk" in landdesk("desk").err
    (tmp_path / "state").rename(tmp_path / "aside")
    file.parent.mkdir()
    file.write_text("not a database, but somebody's")
    assert landdesk("desk").status == 1
    assert file.read_text() == "not a database, but somebody's"
