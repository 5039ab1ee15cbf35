import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fewshot_lib.cli import main
from fewshot_lib.errors import UserError
from fewshot_lib.storage import atomic, cache_dir, clear_drafts

RUN = ["run", "constant", "--corpus", "reuters-single", "--profile", "smoke"]
WRITER = """
import sys
from fewshot_lib.storage import atomic, cache_dir
with atomic(cache_dir("vectors") / "table.npy") as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("folder", ["checkpoints", "records"])
def test_a_full_disk_is_named_and_finished_runs_are_kept(cache, capsys, monkeypatch, folder):
    assert main(RUN) == 0
    before = {path: path.read_bytes() for path in cache.glob("[cr]*/*")}
    real_open = Path.open

    def open_on_a_full_disk(path, mode="r", *arguments, **keywords):
        file = real_open(path, mode, *arguments, **keywords)
        if "w" in mode and path.parent.name == folder:
            file.close()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))  # A failed write names no file.
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_on_a_full_disk)
        assert main([*RUN, "--seed", "1"]) == 2
        assert f"no space left for {cache / folder}; finished runs are kept" in capsys.readouterr().err
        assert main(RUN) == 0
    assert {path: path.read_bytes() for path in before} == before
    assert not list(cache.glob("*/.*"))
    assert main([*RUN, "--seed", "1"]) == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has a device that is always full")
def test_an_array_that_finds_no_room_leaves_the_old_file(tmp_path):
    path = tmp_path / "table.npy"
    path.write_text("old")
    with pytest.raises(UserError, match=f"no space left for {tmp_path}; free some"), atomic(path) as draft:
        draft.unlink()
        draft.symlink_to("/dev/full")
        np.save(draft, np.ones(10**5))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_draft_is_kept_while_its_writer_lives_and_cleared_once_it_is_killed(cache):
    with subprocess.Popen(
        [sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as writer:
        writer.stdout.readline()
        [draft] = cache_dir("vectors").iterdir()
        assert main(RUN) == 0
        assert draft.exists()
        writer.kill()
    assert main(RUN) == 0
    assert not draft.exists()


def test_another_machines_draft_is_given_a_day_and_other_files_are_left_alone(tmp_path):
    recent, old, folder = (tmp_path / f".draft_{'0' * 16}_1_{name}" for name in ("recent", "old", "folder"))
    users = tmp_path / ".draft_of_my_thesis"
    folder.mkdir()
    for file in (recent, old, users, folder / "page.html"):
        file.touch()
    for path in (old, users, folder):
        os.utime(path, (0, 0))
    clear_drafts(tmp_path)
    assert set(tmp_path.iterdir()) == {recent, users}


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_a_link_stays_a_link(tmp_path, mode):
    file, link = tmp_path / "report.html", tmp_path / "latest.html"
    file.write_text("old")
    file.chmod(mode)
    link.symlink_to(file.name)
    with atomic(link) as draft:
        draft.write_text("new")
        assert draft.stat().st_mode & 0o777 & ~mode == 0  # The draft is never more open than the file.
    assert link.is_symlink() and file.read_text() == "new" and file.stat().st_mode & 0o777 == mode
