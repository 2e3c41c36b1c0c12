from pathlib import Path

import pytest

from tracker.devices.base import TrackerSpec
from tracker.devices.drivers import DRIVERS, parse_tracker
from tracker.devices.registry import make_tracker
from tracker.errors import FovealError
from tracker.session.tables import blank_rows


@pytest.mark.parametrize("name", DRIVERS)
def test_the_table_agrees_with_each_tracker(name, screen):
    tracker = make_tracker(TrackerSpec(name, replay=blank_rows("gaze", 1)), screen)
    assert (tracker.source, tracker.calibrates) == (name, DRIVERS[name].calibrates)


def test_a_file_follows_the_name_of_a_tracker_that_takes_one():
    assert parse_tracker("replay:C:/gaze.csv") == (DRIVERS["replay"], Path("C:/gaze.csv"))
    for wrong in ("replay", "mouse:gaze.csv", "eyelink"):
        with pytest.raises(FovealError, match="Choose from tobii, simulated, mouse, replay:FILE, none"):
            parse_tracker(wrong)
