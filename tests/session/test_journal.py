import errno

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.session.counting import INFO, each_once_in_order, numbered_gaze
from tracker.errors import FovealError
from tracker.session import recovery
from tracker.session.journal import MAGIC, JournalWriter, read_journal
from tracker.session.reader import Session
from tracker.session.store import Store
from tracker.session.tables import make_row
from tracker.session.writer import SessionWriter
from tracker.study.manifest import Manifest
from tracker.study.session_files import journal_path, session_paths

payloads = st.lists(st.binary(max_size=60) | st.just(MAGIC * 12), min_size=1, max_size=8)


def write_journal(path, records):
    writer, ends = JournalWriter(path), []
    for payload in records:
        writer.append("gaze", payload)
        ends.append(path.stat().st_size)
    writer.close()
    return ends


@given(payloads, st.data(), st.sampled_from([b"", b"\0" * 100]))
def test_a_torn_tail_keeps_every_whole_record(tmp_path_factory, records, data, filler):
    records = [payload + b"\1" for payload in records]
    path = tmp_path_factory.mktemp("journal") / "j"
    ends = write_journal(path, records)
    cut = data.draw(st.integers(0, ends[-1]))
    path.write_bytes(path.read_bytes()[:cut] + filler)
    assert [payload for _, payload in read_journal(path)] == records[: sum(end <= cut for end in ends)]


@given(payloads, st.data())
def test_a_flipped_byte_costs_only_its_own_record(tmp_path_factory, records, data):
    path = tmp_path_factory.mktemp("journal") / "j"
    ends = write_journal(path, records)
    content, at = bytearray(path.read_bytes()), data.draw(st.integers(0, ends[-1] - 1))
    content[at] ^= 0xFF
    path.write_bytes(content)
    hit = sum(end <= at for end in ends)
    assert [payload for _, payload in read_journal(path)] == records[:hit] + records[hit + 1 :]


@pytest.fixture
def live(tmp_path):
    writer = SessionWriter(tmp_path / "p01.h5", INFO, Manifest(title="As it stood"))
    writer.append("trials", make_row("trials", picture="a.jpg", onset_us=10, offset_us=10, planned_duration_us=10**7))
    writer.append("responses", make_row("responses", value=3.0))
    for start in range(0, 5000, 100):
        writer.append("gaze", numbered_gaze(range(start, start + 100)))
    writer.flush()
    yield writer
    writer.close()


@pytest.fixture
def crashed(live, tmp_path):
    """The journal as a power cut leaves it, with its last record torn."""
    path = tmp_path / "crashed" / "p01.h5"
    path.parent.mkdir()
    journal_path(path).write_bytes(journal_path(live.path).read_bytes()[:-7])
    return path


@pytest.mark.parametrize("ruin", [None, b"", b"\0" * 4096, b"\x89HDF\r\n\x1a\n" + bytes(range(256))])
def test_a_power_cut_loses_only_the_torn_record(crashed, ruin):
    if ruin is not None:
        crashed.write_bytes(ruin)
    assert session_paths(crashed.parent) == [crashed]
    session = Session(crashed)
    assert (session.info.recovered, session.info.complete, session.live) == (True, False, False)
    assert session.sample_count == 4900 and each_once_in_order(session.gaze())
    assert session.table("responses")["value"].tolist() == [3.0]
    assert session.trials[["offset_us", "completed"]].tolist() == [(4_899_000, False)]
    assert session.manifest.title == "As it stood"
    assert list(crashed.parent.iterdir()) == [crashed]
    with h5py.File(crashed) as file:
        assert len(file["gaze"]) == 4900


def test_a_crashed_session_is_read_from_its_journal_while_the_disk_is_full(crashed, monkeypatch):
    monkeypatch.setattr(recovery, "free_bytes", lambda folder: 0)
    session = Session(crashed)
    assert session.sample_count == 4900 and session.info.recovered
    assert journal_path(crashed).exists()


def test_a_journal_with_nothing_in_it_never_replaces_the_session(live):
    live.close()
    journal_path(live.path).write_bytes(b"\0" * 50)
    assert Session(live.path).sample_count == 5000


def test_a_live_session_opens_and_the_recording_goes_on(live):
    early, late = Session(live.path), Session(live.path)
    assert early.live and early.sample_count == 5000
    live.append("gaze", numbered_gaze(range(5000, 6000)))
    live.close()
    assert late.sample_count == 6000
    closed = Session(live.path)
    assert not closed.live and not closed.info.recovered and each_once_in_order(closed.gaze())
    assert list(live.path.parent.iterdir()) == [live.path]


def test_after_an_hdf5_write_error_the_journal_gives_everything(live, monkeypatch):
    def fail(store):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "flush", fail)
        live.flush()
    live.append("gaze", numbered_gaze(range(5000, 6000)))
    live.close()
    assert np.array_equal(Session(live.path).gaze()["device_time_us"], np.arange(6000))


def test_no_session_is_ever_overwritten(live):
    with pytest.raises(FovealError, match="never overwrites"):
        SessionWriter(live.path, INFO, Manifest())
    assert Session(live.path).sample_count == 5000


def test_a_journal_that_cannot_be_deleted_does_no_harm(live, monkeypatch):
    """As on Windows, while another program has it open."""

    def refuse(path, missing_ok=False):
        raise PermissionError(errno.EACCES, "The file is in use")

    live.set_info(INFO.model_copy(update={"complete": True, "end_reason": "finished"}))
    with monkeypatch.context() as patch:
        patch.setattr(type(live.path), "unlink", refuse)
        live.close()
    session = Session(live.path)
    assert (session.info.complete, session.info.end_reason, session.sample_count) == (True, "finished", 5000)
    assert not journal_path(live.path).exists()


@pytest.mark.parametrize("read_only", [False, True])
def test_a_journal_that_a_backup_kept_from_mid_session_never_replaces_the_finished_file(live, monkeypatch, read_only):
    def refuse(session):
        raise OSError(errno.EROFS, "Read-only file system")

    early = journal_path(live.path).read_bytes()
    live.append("gaze", numbered_gaze(range(5000, 6000)))
    live.set_info(INFO.model_copy(update={"complete": True, "end_reason": "finished"}))
    live.close()
    finished = live.path.read_bytes()
    journal_path(live.path).write_bytes(early)
    if read_only:
        monkeypatch.setattr(recovery, "try_lock", refuse)
    session = Session(live.path)
    assert (session.sample_count, session.info.complete, live.path.read_bytes()) == (6000, True, finished)
