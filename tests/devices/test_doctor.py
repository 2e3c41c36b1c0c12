import json
from contextlib import closing
from pathlib import Path

import pytest

from app.cli.commands.doctor import _check_display
from tests.devices.driving import simulator
from tests.devices.stand_in.device import SPARK
from tests.devices.stand_in.hook import stand_in_environment
from tracker.devices import doctor
from tracker.devices.base import TrackerSpec
from tracker.devices.checkup import listen, rehearse_calibration
from tracker.devices.simulated.settings import Faults
from tracker.devices.tobii import sdks
from tracker.devices.tobii.tracker import TobiiTracker
from tracker.session import disk


@pytest.fixture
def run_doctor(foveal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, device=None):
        for name, value in ({} if device is None else stand_in_environment(**device)).items():
            monkeypatch.setenv(name, value)
        done = foveal("doctor", "--json", "--no-display", "--seconds", 0.5, *arguments)
        report = json.loads(done.out)
        assert done.status == (0 if report["ok"] else 1) and not list(tmp_path.glob("*"))
        return {finding["name"]: finding for finding in report["findings"]}

    return run


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({}, {}),
        ({"faults": Faults(burst_ms=200)}, {}),
        ({"faults": Faults(omitted=0.05)}, {"rate": "warning"}),
        ({"faults": Faults(silent_s=((2, 99),))}, {"rate": "problem"}),
        ({"faults": Faults(silent_s=((0, 99),))}, {"rate": "problem"}),
        ({"faults": Faults(late_ms=200)}, {"clock": "warning"}),
        ({"faults": Faults(late_ms=-200)}, {"clock": "problem"}),
        ({"profile": "left-eye"}, {"eyes": "warning"}),
    ],
)
def test_each_fault_is_found_and_nothing_else(screen, spec, expected):
    tracker, clock = simulator(screen, **spec)
    findings = listen(tracker, tracker.connect(), screen, 4, clock.sleep)
    assert {finding.name: finding.level for finding in findings if finding.level != "ok"} == expected


def test_it_looks_for_no_tobii_unasked(run_doctor, monkeypatch):
    monkeypatch.delattr(doctor, "check_tracker")
    findings = run_doctor()
    assert findings["device"]["level"] == "skipped" and {"system", "sdk", "disk"} <= set(findings)


def test_a_tobii_is_checked_without_its_serial_being_told(run_doctor, sdk):
    findings = run_doctor("--tracker", "tobii", "--sdk", sdk, "--rate", 600, "--seconds", 1, device={})
    assert "Stand-in Spectrum" in findings["device"]["detail"] and "600 Hz set" in findings["rate"]["detail"]
    assert findings["streams"]["detail"] == "Received: gaze, time sync, eye openness, external signal."
    assert "TPSP1" not in json.dumps(findings)


def test_a_rehearsal_shows_a_rate_that_calibrating_changes(run_doctor):
    findings = run_doctor("--tracker", "tobii", "--calibration", device=SPARK | {"quick": True})
    assert "changed the rate to 33 Hz. It was put back" in findings["calibration"]["detail"]


def test_a_rate_that_stays_changed_does_not_pass(plug_in, screen):
    plug_in(**SPARK, keeps_rate="fallen")
    with closing(TobiiTracker(TrackerSpec("tobii"), screen)) as tracker:
        device = tracker.connect()
        rehearse_calibration(tracker, screen)
        assert {finding.name: finding.level for finding in listen(tracker, device, screen, 0.5)}["rate"] != "ok"


@pytest.mark.parametrize(
    ("faults", "level"), [({}, "ok"), ({"missed_collects": (0,)}, "warning"), ({"failed_calibrations": 1}, "problem")]
)
def test_a_rehearsal_is_judged(screen, faults, level):
    tracker, clock = simulator(screen, faults=Faults(**faults))
    assert rehearse_calibration(tracker, screen, clock.sleep).level == level


def test_a_check_up_leaves_the_calibration_alone(sdk, plug_in, screen):
    device = plug_in(calibration=b"someone's")
    tracker = TobiiTracker(TrackerSpec("tobii", sdk=sdk, keeps_calibration=True), screen)
    tracker.connect()
    tracker.close()
    assert device.calibration == b"someone's"


def test_failures_are_findings_with_no_personal_details(run_doctor, tmp_path):
    found = run_doctor("--tracker", "tobii", "--sdk", "titta-v2", "--device", "TP-9", device={})["device"]
    assert found["level"] == "problem" and "No Tobii has the serial" in found["detail"] and "TP" not in found["detail"]
    found = run_doctor("--tracker", "tobii", "--licence", tmp_path / "Ann Lee" / "key")["device"]
    assert found["detail"].startswith("The licence file [hidden] cannot be read")


@pytest.mark.parametrize(
    ("vsync", "width_px", "level"), [(True, 1920, "ok"), (False, 1920, "warning"), (True, 800, "problem")]
)
def test_the_display_test_is_judged(qapp, screen, monkeypatch, vsync, width_px, level):
    from app.participant import display_test, monitors

    monkeypatch.setattr(monitors, "is_offscreen", lambda: True)
    assert _check_display(None, screen).level == "skipped"
    monkeypatch.setattr(monitors, "is_offscreen", lambda: False)
    monkeypatch.setattr(monitors, "monitor_px", lambda *_: (width_px, 1080))
    monkeypatch.setattr(display_test, "run_display_test", lambda _: {"passed": True, "vsync": vsync})
    monkeypatch.setattr(display_test, "describe", str)
    assert _check_display(None, screen).level == level
    assert "There is no monitor 9" in _check_display(9, screen).detail


def test_a_missing_sdk_is_a_problem_only_for_a_tobii(run_doctor, monkeypatch):
    monkeypatch.setattr(sdks, "installed_sdks", list)
    assert run_doctor()["sdk"]["level"] == "warning"
    assert run_doctor("--tracker", "tobii")["sdk"]["level"] == "problem"


def test_a_process_that_does_not_answer_is_a_finding(monkeypatch):
    monkeypatch.setattr(doctor, "CONNECT_LIMIT_S", -600)
    monkeypatch.setattr(doctor, "_EXIT_LIMIT_S", 0)
    (finding,) = doctor.check_tracker(TrackerSpec("simulated"), None, 600)
    assert finding.level == "problem" and "does not answer" in finding.detail


@pytest.mark.parametrize(("free_mb", "level"), [(10, "problem"), (200, "warning")])
def test_a_filling_disk_is_found(tmp_path, monkeypatch, free_mb, level):
    monkeypatch.setattr(disk, "free_bytes", lambda _: free_mb * 10**6)
    assert doctor.check_disk(tmp_path).level == level
    assert doctor.check_disk(tmp_path / "missing").level == "problem"


@pytest.mark.parametrize(
    "private",
    [
        r"C:\Users\ann\x.dll",
        "/home/ann/lib.so",
        r"\\server\ann",
        "tet-tcp://10.0.0.7",
        "my key",
        str(Path.home() / "a"),
    ],
)
def test_paths_and_addresses_are_hidden(private):
    text = doctor.without_personal_details(f"Cannot load {private}: 3/4 done", "my key", None)
    assert text.replace("[address]", "[hidden]:") == "Cannot load [hidden]: 3/4 done"
