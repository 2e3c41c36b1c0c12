"""The unit of work: a few pictures, each decoded once for all the sets that it lacks."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.pictures.extraction import deep
from analysis.pictures.sets import FeatureSet
from tracker.errors import FovealError


class Unmeasured(NamedTuple):
    path: Path
    content: str
    sets: tuple[FeatureSet, ...]


class Job(NamedTuple):
    pictures: list[Unmeasured]
    background: str
    weights: str | None = None  # For deep sets, the one model that serves them all.


class Outcome(NamedTuple):
    content: str
    values: dict[str, np.ndarray]
    problem: str = ""


def run_job(job: Job) -> list[Outcome]:
    return list(_run_deep(job, job.weights) if job.weights else _run_handmade(job))


def _run_handmade(job: Job) -> Iterator[Outcome]:
    from analysis.pictures.features.working_picture import load_working_picture

    for picture in job.pictures:
        try:
            working = load_working_picture(picture.path, job.background)
        except FovealError as error:
            yield Outcome(picture.content, {}, str(error))
            continue
        values = {}
        for feature_set in picture.sets:
            measured = feature_set.module.measure(working)
            if isinstance(measured, dict):
                measured = np.array([measured[column] for column in feature_set.module.COLUMNS], dtype=float)
            values[feature_set.name] = measured
        yield Outcome(picture.content, values)


def _run_deep(job: Job, weights: str) -> Iterator[Outcome]:
    images = {}
    for picture in job.pictures:
        try:
            images[picture.content] = deep.decode(picture.path, job.background)
        except FovealError as error:
            yield Outcome(picture.content, {}, str(error))
    if images:
        names = tuple(dict.fromkeys(feature_set.name for picture in job.pictures for feature_set in picture.sets))
        values = deep.run_network(list(images.values()), names, weights)
        for row, content in enumerate(images):
            yield Outcome(content, {name: values[name][row] for name in names})
