"""One person over several sittings, and a study that several logins use."""

import errno
import os
import sys
from pathlib import Path

import pytest

from tests.lab.people import gaze_file, mentions
from tracker.participants.summary import quality_summary
from tracker.protocol.preflight import preflight
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.session.tables import make_row
from tracker.session.writer import SessionWriter, whole_session


def test_the_summary_counts_every_sitting(study):
    sessions = []
    for sitting, flags in enumerate([("completed", "skipped"), ("vsync",), ("completed", "completed")], 1):
        info = SessionInfo(participant="p", source="none", sitting=sitting, planned_trials=5, end_reason="finished")
        with whole_session(study.sessions_dir / f"{sitting}.h5", info) as store:
            for trial, flag in enumerate(flags):
                store.append("trials", make_row("trials", trial=trial, **{flag: True}))
        sessions.append(Session(study.sessions_dir / f"{sitting}.h5"))
    assert quality_summary(sessions[-1], sessions[:-1]).splitlines()[:2] == [
        "p: finished, over 3 sittings.",
        "Trials: 3 whole, 1 skipped, 1 cut short, of 5 planned.",
    ]


def test_a_login_that_could_not_store_private_answers_records_nobody(study, foveal, monkeypatch):
    study.private_dir.mkdir()
    touch = Path.touch

    def closed(path, *arguments):
        if path.parent == study.private_dir:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        touch(path, *arguments)

    monkeypatch.setattr(Path, "touch", closed)
    refused = foveal("record", study.folder, "--participant", "p", "--tracker", "simulated", "--autopilot")
    assert refused.status and f"{study.private_dir} cannot be written" in refused.err
    assert not study.session_paths()
    assert {check.name: check.level for check in preflight(study, "simulated")}["Disk"] == "problem"


@pytest.mark.skipif(sys.platform == "win32", reason="rights are inherited there")
def test_a_live_session_is_open_to_those_who_share_the_study(study):
    study.folder.chmod(0o775)
    before = os.umask(0o077)
    try:
        writer = SessionWriter(study.sessions_dir / "p.h5", SessionInfo(participant="p", source="none"), study.manifest)
    finally:
        os.umask(before)
    rights = [path.stat().st_mode & 0o070 for path in [study.sessions_dir, *study.sessions_dir.iterdir()]]
    writer.close()
    assert rights == [0o070, 0o060, 0o060, 0o060]


def test_a_replayed_files_name_stays_out_of_the_study(study, tmp_path):
    from app.participant.record import Request, _with_replay
    from tracker.devices.base import TrackerSpec

    request = Request("P01", TrackerSpec("replay"), gaze_file(tmp_path / "Ann Example 1999.csv", 900))
    _, info = _with_replay(study, request, SessionInfo(participant="P01", source="replay"), print)
    with whole_session(study.sessions_dir / "P01.h5", info):
        pass
    assert mentions(study.folder, "Ann Example") == []
