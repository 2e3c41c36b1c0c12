import os
import subprocess
import sys

import pytest

from app.qt import missing_library_message
from tests.session.counting import INFO, numbered_gaze
from tracker.session.writer import whole_session

REPORT_IMPORTS = """
import sys
from app.cli.main import run
status = run(sys.argv[1:])
print("loaded:", *sorted({"PySide6", "pyqtgraph", "sklearn", "matplotlib", "tobii_research"} & set(sys.modules)))
sys.exit(status)
"""


@pytest.fixture
def session(tmp_path):
    with whole_session(tmp_path / "p.h5", INFO.model_copy(update={"participant": "Žofie"})) as store:
        store.append("gaze", numbered_gaze(range(100)))
    return tmp_path / "p.h5"


def test_help_and_check_load_nothing_heavy(session):
    for arguments in (["--help"], ["check", session]):
        done = subprocess.run([sys.executable, "-c", REPORT_IMPORTS, *arguments], capture_output=True, check=True)
        assert done.stdout.strip().endswith(b"loaded:")


def test_a_terminal_that_lacks_a_letter_still_gets_its_answer(session):
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = subprocess.run([sys.executable, "-m", "app", "check", session], capture_output=True, env=environment)
    assert done.returncode == 0 and b"ofie" in done.stdout


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libEGL.so.1", "libegl1"),
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_a_missing_system_library_names_its_package(library, package):
    message = missing_library_message(f"{library}: cannot open shared object file: No such file or directory")
    assert message.endswith(f"apt install {package}")
