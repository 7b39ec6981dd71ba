import tempfile

from bot import temporary


def test_a_later_bot_finds_what_its_forerunner_left_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(temporary, "_prefix", "landdesk-")
    tokens = iter([b"aa", b"bb", b"cc"])
    monkeypatch.setattr("os.urandom", lambda _: next(tokens))
    folders = [temporary.new_folder()]  # A shell's.
    for state in ("theirs", "ours", "ours"):
        temporary.name_after(tmp_path / state)
        folders.append(temporary.new_folder())
    assert temporary.left_by_earlier_bots(tmp_path / "ours") == [folders[2]]
