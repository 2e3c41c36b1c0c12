"""Python runs this as it starts, whenever this folder is on PYTHONPATH."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[4]))
import_module("tests.devices.stand_in.hook").install()
