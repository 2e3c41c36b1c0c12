"""The stand-ins against the real packages. Nothing here looks for a device."""

import json
import os
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pytest

from tests.devices.stand_in import titta

ROOT = Path(__file__).resolve().parents[2]
# Only reads names: the real module is loaded, and none of its functions is called.
DESCRIBE = """
import importlib, json, sys
try:
    module = importlib.import_module(sys.argv[1])
except ImportError as error:
    sys.exit(print(json.dumps(str(error))))
names = {name: dir(getattr(module, name)) for name in dir(module)}
print(json.dumps({**names, "streams": list(module.EyeTracker.stream.__members__)}))
"""


def python(code, *arguments, **variables):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=os.environ | variables, cwd=ROOT, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


@pytest.mark.parametrize("name", ["TittaPy_v1", "TittaPy_v2"])
def test_every_name_that_the_fake_offers_the_adapter_is_in_the_real_tittapy(name):
    try:
        version("tittapy")
    except PackageNotFoundError:
        pytest.skip("tittapy is not installed")
    real, fake = python(DESCRIBE, name, PYTHONPATH=""), titta.build_module(name)
    if isinstance(real, str):
        pytest.skip(f"{name} cannot be loaded here: {real}")
    assert public(fake) <= set(real)
    assert public(fake.EyeTracker) <= set(real["EyeTracker"])
    assert set(titta.STREAMS) <= set(real["streams"])
    for enum, members in titta.ENUMS.items():
        assert set(members.split()) <= set(real[enum])


def test_child_processes_get_the_stand_ins_too():
    code = "import json, TittaPy_v2; print(json.dumps(TittaPy_v2.get_SDK_version()))"
    assert python(code) == "2.0.stand-in"


def test_no_sdk_is_loaded_until_a_tobii_is_connected():
    code = """
import json, sys
from app.cli.main import build_app
from tracker.devices import base, doctor, registry
build_app(), doctor.check_sdk(None), registry.make_tracker(base.TrackerSpec("tobii"), None)
print(json.dumps([name for name in sys.modules if name.lower().startswith(("tobii", "titta"))]))
"""
    assert python(code) == []
