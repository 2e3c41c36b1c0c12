"""A pseudo-terminal in place of a trigger box."""

import os
import select
import threading
import time


class PseudoBox:
    """`name` is a link, as udev makes, so that the box can be unplugged and come back under the same name."""

    def __init__(self, folder):
        self.name = folder / "box"
        self.received = []  # Each byte, with its time on `time.perf_counter` in microseconds.
        self._reader = None

    def plug_in(self):
        import tty

        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        self.name.symlink_to(os.ttyname(self._theirs))
        self._stopping = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        return self

    def unplug(self):
        if self._reader is not None:
            self._stopping.set()
            self._reader.join()
            self._reader = None
            self.name.unlink()
            os.close(self._ours)
            os.close(self._theirs)

    def hang(self):
        """Take no more bytes."""
        import termios

        termios.tcflow(self._theirs, termios.TCOOFF)

    @property
    def data(self):
        return bytes(byte for byte, _ in self.received)

    def _read(self):
        while (ready := select.select([self._ours], [], [], 0.02)[0]) or not self._stopping.is_set():
            if ready:
                data = os.read(self._ours, 4096)
                now_us = time.perf_counter_ns() // 1000
                self.received += [(byte, now_us) for byte in data]
