from pathlib import Path

import pytest

from tracker.devices.base import TrackerSpec
from tracker.devices.drivers import DRIVERS, parse_tracker
from tracker.devices.registry import make_tracker
from tracker.devices.tobii import sdks
from tracker.errors import FovealError
from tracker.protocol.preflight import preflight
from tracker.session.tables import blank_rows
from tracker.study.new import create_study


@pytest.mark.parametrize("name", DRIVERS)
def test_the_table_agrees_with_each_tracker(name, screen):
    tracker = make_tracker(TrackerSpec(name, replay=blank_rows("gaze", 1)), screen)
    driver = DRIVERS[name]
    assert (tracker.source, tracker.calibrates, tracker.streams_gaze) == (name, driver.calibrates, driver.streams_gaze)


def test_a_file_follows_the_name_of_a_tracker_that_takes_one():
    assert parse_tracker("replay:C:/gaze.csv") == (DRIVERS["replay"], Path("C:/gaze.csv"))
    for wrong in ("replay", "mouse:gaze.csv", "eyelink"):
        with pytest.raises(FovealError, match="Choose from tobii, simulated, mouse, replay:FILE, none"):
            parse_tracker(wrong)


def test_a_missing_sdk_keeps_only_a_tobii_from_starting(tmp_path, screen, monkeypatch):
    study = create_study(tmp_path / "study", screen=screen)[0]

    def verdicts(source):
        return [check.level for check in preflight(study, source) if check.name == "Tracker"]

    assert verdicts("tobii") == ["ok"]
    monkeypatch.setattr(sdks, "installed_sdks", list)
    assert (verdicts("tobii"), verdicts("mouse")) == (["problem"], [])
