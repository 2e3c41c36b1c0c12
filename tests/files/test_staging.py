"""Sets of files appear whole or not at all."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tracker.errors import FovealError
from tracker.files import list_folder, make_folder, refuse_foreign_file, write_text
from tracker.staging import clear_leftovers, staged

OLD = {"a.csv": "old", "b.csv": "old", "figures/gone.svg": "old", "mine.txt": "mine"}
NEW = {"a.csv": "new", "b.csv": "new", "figures/c.svg": "new", "mine.txt": "mine"}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and rights")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def results(tmp_path):
    for name, text in OLD.items():
        write_text(tmp_path / "results" / name, text)
    return tmp_path / "results"


def rewrite(results, study=None):
    with staged(results, study or results.parent) as staging:
        staging.obsolete.append(results / "figures/gone.svg")
        for name in ("a.csv", "b.csv", "figures/c.svg"):
            write_text(staging.path / name, "new")


def rewrite_and_die(results, study, number, step):
    """In another process, which gets the signal just before its `step`th rename."""
    code = f"""
import os, pathlib
from tests.files.test_staging import rewrite
steps, rename = iter(range(99)), pathlib.Path.rename
def dying(*arguments):
    if next(steps) == {step}:
        os.kill(os.getpid(), {int(number)})
    return rename(*arguments)
pathlib.Path.rename = dying
rewrite(pathlib.Path({str(results)!r}), pathlib.Path({str(study)!r}))
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode


def test_files_are_replaced_together_and_others_stay(results):
    rewrite(results)
    assert contents(results) == NEW
    assert list_folder(results.parent) == [results]


@pytest.mark.parametrize("step", range(7))
def test_a_file_that_is_open_elsewhere_changes_nothing(results, monkeypatch, step):
    steps = iter(range(99))
    rename = Path.rename

    def refusing(source, target):
        if next(steps) == step:
            raise PermissionError(errno.EACCES, "Sharing violation", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", refusing)
    with pytest.raises(FovealError, match="open in another program") as caught:
        rewrite(results)
    assert str(results) in str(caught.value) and ".staging" not in str(caught.value)
    assert contents(results) == OLD
    assert list_folder(results.parent) == [results]


def test_a_full_disk_names_the_users_file(results, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(FovealError) as caught:
        rewrite(results)
    assert str(caught.value).startswith(f"{results / 'a.csv'} cannot be written: the disk is full")
    assert contents(results) == OLD


@posix
@pytest.mark.parametrize(("step", "expected"), [(0, OLD), (2, OLD), (3, OLD), (4, NEW), (6, NEW)])
def test_a_kill_is_finished_or_undone(results, step, expected):
    rewrite_and_die(results, results.parent, signal.SIGKILL, step)
    clear_leftovers(results.parent)
    assert contents(results) == expected
    assert not list_folder(results.parent, ".staging*")


@posix
def test_a_request_to_stop_waits_for_the_last_file(results):
    rewrite_and_die(results, results.parent, signal.SIGTERM, 5)
    assert contents(results) == NEW
    assert list_folder(results.parent) == [results]


@posix
def test_a_study_clears_what_its_killed_export_left_elsewhere(tmp_path):
    study = tmp_path / "study"
    published = tmp_path / "public" / "data"
    make_folder(study)
    make_folder(published)
    rewrite_and_die(published, study, signal.SIGKILL, 0)
    assert not list_folder(published)
    clear_leftovers(study)
    assert not any(contents(tmp_path).values())


@posix
def test_a_moved_study_writes_nothing_outside_itself(tmp_path):
    study = tmp_path / "study"
    make_folder(study)
    rewrite_and_die(study / "results", study, signal.SIGKILL, 0)
    (hidden,) = list_folder(study, ".staging*")
    (hidden / "new").rename(hidden / "ready")
    (hidden / "target").write_text("../published")  # As where an export's own disk has no room beside it.
    clear_leftovers(study.rename(tmp_path / "moved"))
    assert not any(contents(tmp_path).values())


def test_a_writer_at_work_is_left_alone(results):
    with staged(results, results.parent) as staging:
        write_text(staging.path / "a.csv", "new")
        clear_leftovers(results.parent)
    assert contents(results)["a.csv"] == "new"


@posix
@pytest.mark.parametrize(("study", "file", "private"), [(0o775, 0o660, 0o770), (0o755, 0o600, 0o700)])
def test_those_who_may_change_a_study_may_use_its_new_files(tmp_path, study, file, private):
    tmp_path.chmod(study)
    before = os.umask(0o077)
    try:
        rewrite(tmp_path / "results")
        make_folder(tmp_path / "private", private=True)
    finally:
        os.umask(before)
    assert (tmp_path / "results/figures/c.svg").stat().st_mode & 0o777 == file
    assert (tmp_path / "private").stat().st_mode & 0o777 == private


def test_an_unreadable_folder_is_not_an_empty_one(tmp_path, monkeypatch):
    assert list_folder(tmp_path / "absent") == []

    def refusing(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, "iterdir", refusing)
    with pytest.raises(FovealError, match="cannot be read: Permission denied"):
        list_folder(tmp_path)


def test_only_foveals_own_output_is_written_over(results):
    refuse_foreign_file(results / "a.csv", b"ol")
    refuse_foreign_file(results / "absent.csv", b"ol")
    with pytest.raises(FovealError, match="did not write it"):
        refuse_foreign_file(results / "mine.txt", b"ol")
