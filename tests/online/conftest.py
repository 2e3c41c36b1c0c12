import threading
from contextlib import closing

import pytest

from app.web.server import address_of, link_of, listen, server_of
from tests.online.bench import make_study
from tracker.online.reception import Reception
from tracker.online.serving import announce, sole_server
from tracker.study.folder import open_study


class Served:
    """A server on a thread of this process, which starts far sooner than one of its own."""

    def __init__(self, study, pilot, port):
        self.said = []
        self.reception = Reception(open_study(study.folder), pilot, self.said.append)
        self.reception.recall()
        listener = listen("127.0.0.1", port)
        self.port = listener.getsockname()[1]
        self.link = link_of(self.reception, address_of(listener))
        self._server = server_of(self.reception)
        self._announced = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[study, listener])
        self._thread.start()
        assert self._announced.wait(120)

    def _run(self, study, listener):
        with sole_server(study, self.reception.kind), closing(self.reception), listener:
            announce(study, self.reception.kind, self.link)
            self._announced.set()
            self._server.run([listener])

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def serve():
    servers = []

    def start(study, pilot=False, port=0):
        servers.append(Served(study, pilot, port))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def study(tmp_path):
    """Six pictures, of which each rater gets three."""
    return make_study(tmp_path, 6, pictures_per_participant=3)
