"""The `foveal` command in processes of its own, where systems differ most. `.ci/wine` runs these on Windows too."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from app.cli.main import expand_wildcards
from tests.protocol.bench import make_study
from tracker.files import sync_descriptor
from tracker.session.journal import read_journal
from tracker.session.reader import Session

FOVEAL = [sys.executable, "-m", "app"]


def run(*arguments):
    done = subprocess.run([*FOVEAL, *map(str, arguments)], stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode("utf-8")


def wait_until_trials_have_begun(study, process):
    """Until the journal shows a second trial, so that the first is whole."""
    while process.poll() is None:
        for journal in study.sessions_dir.glob("*.journal"):
            if len(list(read_journal(journal, ["trials"]))) >= 3:
                return
        time.sleep(0.05)
    pytest.fail("the session ended before it could be killed")


def test_a_recording_that_is_killed_keeps_its_gaze_and_is_resumed(tmp_path):
    study = make_study(tmp_path / "étude η & co", 8, picture_s=0.4, mask_s=0.1, demographics=[])
    record = ["record", str(study.folder), "--participant", "Zoë", "--tracker", "mouse", "--autopilot"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([*FOVEAL, *record], **quiet) as process:
        wait_until_trials_have_begun(study, process)
        family = [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]
        for action in ("suspend", "kill"):  # None may see another go, and close the session in good order.
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    getattr(member, action)()
    psutil.wait_procs(family, 1 if sys.platform == "linux" else 30)

    stored_in = run(*record).rpartition("Stored in ")[2].strip()

    first, second = sorted(map(Session, study.session_paths()), key=lambda session: session.info.sitting)
    assert stored_in == str(second.path)
    assert first.info.recovered and not first.info.complete and second.info.complete
    shown = np.concatenate([first.trials, second.trials])
    assert sorted(shown["picture"].tolist()) == [f"p{number}.png".encode() for number in range(8)]
    assert first.gaze()["time_us"][-1] > first.trials["onset_us"][0]
    assert not list(study.sessions_dir.glob("*.journal"))


@pytest.mark.skipif(sys.platform != "win32", reason="a shell expands them here")
def test_a_wildcard_names_several_files(tmp_path):
    folder = tmp_path / "[pilot] η"
    folder.mkdir()
    for name in "ab":
        rows = "".join(f"{time_ms},500,400\n" for time_ms in range(0, 1000, 4))
        (folder / f"{name}.csv").write_text(f"time_ms,x,y\n{rows}")
    screen = "--screen-px", "1920x1080", "--screen-mm", "528x297", "--distance-mm", 650
    run("events", folder / "*.csv", "--out", tmp_path / "events.csv", *screen)
    assert {line.split(",")[0].strip('"') for line in (tmp_path / "events.csv").read_text().split()[1:]} == {"a", "b"}
    assert json.loads(run("check", folder / "a.cs?", "--json"))["samples"] == 250


def test_only_what_matches_files_is_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("[b].h5", "a.h5", "-x"):
        (tmp_path / name).touch()
    kept = ["cue*valence class", "%PATH%", "~", "-?"]
    assert expand_wildcards(["*.h5", "[b].*", *kept]) == ["[b].h5", "a.h5", "[b].h5", *kept]


def test_on_macos_a_sync_reaches_past_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    with monkeypatch.context() as patch, (tmp_path / "journal").open("wb") as file:
        patch.setitem(sys.modules, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda *call: asked.append(call)))
        patch.setattr(sys, "platform", "darwin")
        sync_descriptor(file.fileno())
        assert asked == [(file.fileno(), 51)]
