import threading
from importlib.util import find_spec

import pytest

from tests.devices.stand_in import device as world
from tracker.devices.base import TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.devices.tobii import sdks
from tracker.devices.tobii import tracker as tobii_tracker


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive(), thread.name


@pytest.fixture(params=["tobii-research", "titta-v2"])
def sdk(request):
    if request.param == "tobii-research" and find_spec("tobii_research") is None:
        pytest.skip("tobii-research is not installed; it exists only for Python 3.10")
    return request.param


@pytest.fixture
def plug_in(monkeypatch):
    """Make a stand-in Tobii in this process."""
    monkeypatch.setattr(sdks, "SEARCH_AGAIN_S", 0)
    for limit in ("FIRST_SAMPLE_LIMIT_S", "FIRST_OPENNESS_LIMIT_S"):  # The computer may be busy.
        monkeypatch.setattr(tobii_tracker, limit, 30)

    def plug(**fields):
        world.DEVICES.append(world.Device(**{"quick": True, **fields}))
        return world.DEVICES[-1]

    yield plug
    while world.DEVICES:
        world.DEVICES.pop().switch_off()
    world.SEARCHES.clear()


@pytest.fixture
def tobii(sdk, plug_in, screen):
    """Make a Tobii tracker that is not yet connected."""
    made = []

    def make(**fields):
        made.append(make_tracker(TrackerSpec("tobii", **{"sdk": sdk, **fields}), screen))
        return made[-1]

    yield make
    for device in world.DEVICES:
        for hold in device.holds.values():
            hold.set()
    for tracker in made:
        tracker.close()
