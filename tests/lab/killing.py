"""Running a command in a process that dies without warning, in the midst of changing files."""

import contextlib
import io
import multiprocessing
import os
import signal
import sys

from app.cli.main import run

# A server that has loaded these forks each victim, which saves seconds a kill.
_LOADED = [
    __name__,
    "analysis.analyze",
    "analysis.withdrawal",
    "analysis.readers.importing.importer",
    "analysis.exports.bids",
    "tracker.simulation.simulate",
]
_KILLED = 9


def run_and_kill(arguments, folder, step, politely=False):
    """It dies just before its `step`th rename or deletion in `folder`. False if it had fewer, and finished."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(_LOADED)
    process = context.Process(target=_run, args=([str(each) for each in arguments], str(folder), step, politely))
    process.start()
    process.join()
    assert process.exitcode in (0, _KILLED, -signal.SIGTERM, 128 + signal.SIGTERM)
    return process.exitcode != 0


def _run(arguments, folder, step, politely):
    steps = iter(range(1_000_000))

    def die(event, details):
        if event in ("os.rename", "os.remove") and str(details[0]).startswith(folder) and next(steps) == step:
            signal.raise_signal(signal.SIGTERM) if politely else os._exit(_KILLED)

    sys.addaudithook(die)
    with contextlib.redirect_stdout(io.StringIO()):
        sys.exit(run(arguments))
