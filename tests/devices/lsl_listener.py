"""Runs a `foveal` command beside real LSL inlets, and prints what they got.

LSL multicasts and listens on every interface, so this runs only in a network namespace with nothing but loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import distributions
from pathlib import Path

from tests.devices.stand_in.hook import has_only_loopback

ROOT = Path(__file__).resolve().parents[2]
APART = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
# Without multicast, streams of two processes are both found only if each port is asked, as for a known peer.
SETTINGS = """[multicast]
ResolveScope = machine
[lab]
KnownPeers = {127.0.0.1}
[ports]
IPv6 = disable
[tuning]
MulticastMinRTT = 0.05
UnicastMinRTT = 0.1
"""


def can_listen():
    installed = any(distributions(name="pylsl")) and bool(shutil.which("unshare"))
    return installed and subprocess.run([*APART, "true"], capture_output=True).returncode == 0


def listen_to(*arguments):
    """The command's `status` and `output`, and by type each stream's `values`, `stamps_us` and `arrivals_us`."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "lsl_api.cfg")
        settings.write_text(SETTINGS)
        command = [*APART, sys.executable, "-m", "tests.devices.lsl_listener", *map(str, arguments)]
        environment = os.environ | {"LSLAPICFG": str(settings)}
        done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def _read(pylsl, info, stream, process):
    inlet = pylsl.StreamInlet(info)
    inlet.open_stream(30)
    stream["description"] = inlet.info(30).as_xml()
    offset_s = min((-pylsl.local_clock() + time.perf_counter()) for _ in range(100))
    while (sample := inlet.pull_sample(0.5))[0] is not None or process.poll() is None:
        if sample[0] is not None:
            stream["arrivals_us"].append(time.perf_counter() * 1e6)
            stream["values"].append(sample[0])
            stream["stamps_us"].append((sample[1] + offset_s) * 1e6)


def main():
    assert has_only_loopback() and Path(os.environ["LSLAPICFG"]).read_text() == SETTINGS
    from concurrent.futures import ThreadPoolExecutor

    import pylsl

    streams = {}
    readers = []
    with tempfile.TemporaryFile("w+") as output, ThreadPoolExecutor() as pool:
        process = subprocess.Popen([sys.executable, "-m", "app", *sys.argv[1:]], stdout=output, stderr=output)
        while process.poll() is None:
            for info in pylsl.resolve_streams(0.5):
                if info.type() not in streams:
                    streams[info.type()] = {"values": [], "stamps_us": [], "arrivals_us": []}
                    readers.append(pool.submit(_read, pylsl, info, streams[info.type()], process))
        for reader in readers:
            reader.result()
        output.seek(0)
        print(json.dumps({"status": process.returncode, "output": output.read(), "streams": streams}))


if __name__ == "__main__":
    main()
