"""A real X server with a session on it, worked by real key and mouse events."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from PIL import ImageGrab

from tests.needs import missing

ROOT = Path(__file__).resolve().parents[2]
READING_S = 0.45
# With these, glibc spoils memory as it is freed, so a use after that crashes every time and not once in fifty.
STRICT_MEMORY = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


@contextmanager
def x_server(size):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        missing("Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", f"{size}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


class Desk:
    def __init__(self, process, environment):
        self.process, self._environment = process, environment
        self.screen, self.output = {}, []

    def wait_for(self, *names):
        for line in self.process.stdout:
            if not line.startswith("SCREEN "):
                self.output.append(line)
            elif (screen := json.loads(line.removeprefix("SCREEN ")))["name"] in names:
                self.screen = screen
                if "places" in screen:
                    time.sleep(READING_S)
                return screen["name"]
        raise AssertionError(f"The session ended before {names}: {''.join(self.output)}")

    def do(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self._environment, check=True)

    def keys(self, *keys):
        self.do("key", *keys)

    def click(self, control):
        self.do("mousemove", *self.screen["places"][control], "click", 1)

    def drag(self, start, end):
        places = self.screen["places"]
        self.do("mousemove", *places[start], "mousedown", 1, "mousemove", *places[end], "mouseup", 1)

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self._environment["DISPLAY"])

    def finish(self):
        """The exit status, and what the program printed."""
        self.output += [line for line in self.process.stdout if not line.startswith("SCREEN ")]
        return self.process.wait(60), "".join(self.output)


@contextmanager
def sit_down(*arguments, size="1366x768", **variables):
    with x_server(size) as display:
        environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"} | STRICT_MEMORY | variables
        command = [sys.executable, "-m", "tests.participant.observed", "record", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
            try:
                yield Desk(process, environment)
            finally:
                process.kill()
