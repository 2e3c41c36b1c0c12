"""A real Dask scheduler and worker, on the loopback interface."""

import socket

import pytest

from analysis.pictures.extraction import runners
from analysis.pictures.extraction.extract import cached_features, file_features, picture_paths

distributed = pytest.importorskip("distributed", reason="needs the `cluster` extra")


@pytest.fixture
def cluster():
    # Each node has a status server even with no dashboard, and by default it listens on every interface.
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": distributed.Scheduler, "options": private | {"port": 0}}
    worker = {"cls": distributed.Worker, "options": private | {"nthreads": 1}}
    with distributed.SpecCluster(scheduler=scheduler, worker=worker) as made:
        yield made


def test_a_cluster_gives_the_same_values_and_names_the_users_files(foveal, shapes_study, cluster, monkeypatch):
    arguments = "features", shapes_study.folder, "--sets", "constructs", "--no-report"
    arguments += "--cluster", cluster.scheduler_address
    with monkeypatch.context() as patch:
        patch.setattr(runners, "WORKERS_TIMEOUT_S", 0.2)
        assert "has no workers" in foveal(*arguments).err
    cluster.scale(1)
    paths = picture_paths(shapes_study)
    paths["bar.png"].write_bytes(b"damaged")
    result = foveal(*arguments)
    assert result.status == 0
    assert str(paths["bar.png"]) in result.err
    assert cluster.scheduler.n_tasks == 2
    alone = file_features(paths, ["constructs"])["constructs"]
    assert cached_features(shapes_study, "constructs")[list(alone)].equals(alone)


def test_a_silent_address_is_named(foveal, shapes_study, monkeypatch):
    monkeypatch.setattr(runners, "CLUSTER_TIMEOUT_S", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            f"No Dask scheduler answers at {address}"
            in foveal("features", shapes_study.folder, "--cluster", address).err
        )
