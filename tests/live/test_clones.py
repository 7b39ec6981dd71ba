"""A task's snapshot, taken in its sandbox."""

from contextlib import aclosing

from bot.runner.clone_snapshots import kept_in
from tests.runner.conftest import act, runner, state, workspace  # noqa: F401


async def test_private_files_and_set_up_stay_in_and_a_planted_program_stays_inside(
    repo,
    workspace,  # noqa: F811
    act,  # noqa: F811
    tmp_path,
):
    start = repo.commit({".gitignore": ".env\n"})
    (repo.path / ".env").write_text("private\n")
    clone = workspace(copy=(".env",), setup="echo set up | tee -a README >> tax.py")
    await clone.prepare(start)
    folder, escaped = clone.room.folder.parent, tmp_path / "escaped"
    plant = (
        f"git config filter.x.clean 'touch {escaped}; cat'; echo '* filter=x' >.git/info/attributes"
    )
    await act(clone.room, f"{plant}; git add -f .env; echo mine | tee new >> tax.py")
    async with aclosing(await clone.snapshots()) as snapshots:
        await snapshots.keep(await snapshots.take())
        assert kept_in(folder).paths == {"new", "tax.py"}
        assert not escaped.exists()

        await act(clone.room, "git -c core.hooksPath=/dev/null commit -qm Leak; touch more")
        await snapshots.keep(await snapshots.take())
        assert "hold .env" in kept_in(folder).problem
        assert not kept_in(folder).pack

        await act(clone.room, "mkdir many; cd many; seq 2001 | xargs touch")
        assert "over 2,000 files" in (await snapshots.take()).problem
