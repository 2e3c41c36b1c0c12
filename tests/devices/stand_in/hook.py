"""Puts the stand-ins in place of Tobii's native modules, here and in every child process.

Looking for a real Tobii broadcasts on the network, so no test may ever load the real ones by accident.
This module imports nothing heavy, because every child process runs it as it starts.
"""

import json
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path

NATIVE = ("tobiiresearch.interop.python3.tobii_research_interop", "TittaPy_v1", "TittaPy_v2")
SITE = Path(__file__).resolve().parent / "site"
DEVICE_VARIABLE = "FOVEAL_STAND_IN_TOBII"


def has_only_loopback():
    interfaces = import_module("psutil").net_if_stats()
    return [name for name, interface in interfaces.items() if interface.isup] == ["lo"]


class StandInFinder:
    device_made = False

    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self) if name in NATIVE or (name == "pylsl" and not has_only_loopback()) else None

    def create_module(self, spec):
        if spec.name == "pylsl":
            raise ImportError("It multicasts, so tests load it only where there is no network.")
        world = import_module("tests.devices.stand_in.device")
        if DEVICE_VARIABLE in os.environ and not self.device_made:
            self.device_made = True
            world.DEVICES.append(world.Device(**json.loads(os.environ[DEVICE_VARIABLE])))
        _let_the_observer_see(world.DEVICES)
        if spec.name.startswith("TittaPy"):
            return import_module("tests.devices.stand_in.titta").build_module(spec.name)
        return import_module("tests.devices.stand_in.interop")

    def exec_module(self, module):
        pass


def _let_the_observer_see(devices):
    def show(tracker, scene):
        for device in devices:
            device.show(scene, tracker._screen)

    import_module("tracker.devices.tobii.tracker").TobiiTracker.show = show


def install():
    if not any(type(finder).__name__ == "StandInFinder" for finder in sys.meta_path):
        assert not any(name in sys.modules for name in NATIVE), "a real Tobii module is already loaded"
        sys.meta_path.insert(0, StandInFinder())
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if str(SITE) not in paths:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SITE), *paths]))


def stand_in_environment(**device):
    """Variables that give a child process one stand-in Tobii. The keywords are the fields of `Device`."""
    install()
    return {"PYTHONPATH": os.environ["PYTHONPATH"], DEVICE_VARIABLE: json.dumps(device)}
