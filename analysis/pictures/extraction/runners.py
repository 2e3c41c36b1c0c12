"""Where jobs run: in this process, on this machine's cores, or on a Dask cluster."""

import asyncio
import tempfile
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from joblib import cpu_count

from analysis.pictures.extraction.deep import release_network
from analysis.pictures.extraction.jobs import Job, Outcome, run_job
from tracker import VERSION
from tracker.errors import FovealError
from tracker.parallel import on_cores

Results = Generator[list[Outcome], None, None]

CLUSTER_TIMEOUT_S = 10
WORKERS_TIMEOUT_S = 60
_USUAL_JOB_S = 0.15
_CARRY_ON = "What was measured is kept, so run it again to carry on."


def run_locally(jobs: list[Job], workers: int | None = None) -> Results:
    """A network spreads over the cores by itself, and is too large to load once a core."""
    workers = 1 if jobs[0].weights else workers or cpu_count(only_physical_cores=True)
    try:
        yield from on_cores(run_job, jobs, workers, _USUAL_JOB_S * len(jobs))
    except FovealError as error:
        if isinstance(error.__cause__, BrokenExecutor):
            raise FovealError(f"{error} {_CARRY_ON} --jobs 1 needs less memory.") from error
        raise
    finally:
        release_network()


def run_on_cluster(jobs: list[Job], address: str) -> Results:
    """The pictures travel with their jobs, a few at a time, so the workers need no shared disk."""
    with _connected(address) as client:
        from distributed import as_completed

        waiting = iter(jobs)
        running = as_completed(loop=client.loop)
        while True:
            room = 2 * max(1, sum(client.nthreads().values())) - running.count()
            for job in islice(waiting, max(0, room)):
                files = [_bytes_or_none(picture.path) for picture in job.pictures]
                running.add(client.submit(_run_sent, job, files, pure=False))
            if running.is_empty():
                return
            yield next(running).result()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise FovealError(
            'A cluster needs the `cluster` extra. In the folder of Foveal, run `python -m pip install ".[cluster]"`.'
        ) from error
    try:
        client = Client(address, timeout=CLUSTER_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FovealError(
            f"No Dask scheduler answers at {address}. Give its address as tcp://HOST:PORT, or leave out --cluster."
        ) from error
    with closing(client):
        try:
            client.wait_for_workers(1, timeout=WORKERS_TIMEOUT_S)
            versions = set(client.run(_version).values())
        except ImportError:
            versions = set()
        except (OSError, asyncio.TimeoutError) as error:
            raise FovealError(f"The cluster at {address} has no workers. Start one with `dask worker`.") from error
        if versions != {VERSION}:
            raise FovealError(f"Not every worker at {address} has Foveal {VERSION}. Install it on each of them.")
        try:
            yield client
        except (KilledWorker, CommClosedError, CancelledError) as error:
            raise FovealError(f"The cluster at {address} stopped working. {_CARRY_ON}") from error


def _version() -> str:
    return VERSION


def _bytes_or_none(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None  # The worker then reports it as missing.


def _run_sent(job: Job, files: list[bytes | None]) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        copies = {picture.content: Path(folder) / f"{index}.picture" for index, picture in enumerate(job.pictures)}
        for copy, data in zip(copies.values(), files, strict=True):
            if data is not None:
                copy.write_bytes(data)
        outcomes = run_job(
            job._replace(pictures=[picture._replace(path=copies[picture.content]) for picture in job.pictures])
        )
    paths = {picture.content: str(picture.path) for picture in job.pictures}
    return [
        outcome._replace(problem=outcome.problem.replace(str(copies[outcome.content]), paths[outcome.content]))
        for outcome in outcomes
    ]
