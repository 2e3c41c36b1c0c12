"""A pipe between two of Foveal's processes on which neither side ever waits for the other."""

import ctypes
import multiprocessing
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import Empty, Queue, SimpleQueue
from typing import Any

import psutil

Message = tuple[Any, ...]  # A name, then its arguments.
_MAX_BACKLOG = 500


class Channel:
    def __init__(self, connection: Connection) -> None:
        self.open = True  # False once the other process has gone, however it went.
        self._connection = connection
        self._outbox: SimpleQueue[Message | None] = SimpleQueue()
        self._inbox: Queue[Message | None] = Queue()  # A SimpleQueue's `get` can overrun its limit and wait for ever.
        self._sender = threading.Thread(target=self._send_all, daemon=True)
        self._receiver = threading.Thread(target=self._receive_all, daemon=True)
        self._sender.start()
        self._receiver.start()

    def send(self, *message: Any, droppable: bool = False) -> None:
        """Live views are `droppable`: they are left out while the other side is far behind."""
        if self.open and not (droppable and self._outbox.qsize() > _MAX_BACKLOG):
            self._outbox.put(message)

    def receive(self, wait_s: float = 0.0) -> list[Message]:
        """Whatever has arrived, waiting up to `wait_s` for the first message."""
        messages: list[Message] = []
        with suppress(Empty):
            while self.open:
                message = self._inbox.get(timeout=0 if messages else wait_s)
                if message is None:
                    self.open = False
                else:
                    messages.append(message)
        return messages

    def finish_sending(self, wait_s: float = 2.0) -> None:
        self._outbox.put(None)
        self._sender.join(wait_s)

    def close(self) -> None:
        """Call once the other process has ended. Its last messages can still be received."""
        self.finish_sending()
        self._receiver.join(2.0)
        self._connection.close()

    def _send_all(self) -> None:
        with suppress(OSError):
            while (message := self._outbox.get()) is not None:
                self._connection.send(message)

    def _receive_all(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._inbox.put(self._connection.recv())
        self._inbox.put(None)


def start_process(target: Callable[..., None], *arguments: object) -> tuple[BaseProcess, Channel]:
    """Run `target(connection, *arguments)` in a fresh interpreter, as Windows and macOS must, on every system."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=target, args=(theirs, *arguments))
    process.start()
    theirs.close()
    return process, Channel(ours)


def stop_process(process: BaseProcess, channel: Channel, wait_s: float) -> None:
    process.join(wait_s)
    if process.is_alive():
        process.kill()
        process.join()
    channel.close()


def raise_priority() -> None:
    """For this process, where the system allows it."""
    if sys.platform == "win32":  # Otherwise its timed waits, and its threads' turns, come in steps of 16 ms.
        ctypes.windll.winmm.timeBeginPeriod(1)
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "HIGH_PRIORITY_CLASS", -5))
