import numpy as np
import pytest

from analysis.pictures.extraction import deep
from analysis.pictures.screening.content import SUBJECTS, subject_embeddings
from tests.pictures import scenes
from tracker.files import sha256_of
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Norms, Picture


@pytest.fixture(autouse=True)
def no_download(request, monkeypatch):
    """Only a test that is marked `deep` uses a real model, wherever PyTorch happens to be installed."""
    if not request.node.get_closest_marker("deep"):
        monkeypatch.setattr(deep, "deep_available", lambda: False)


@pytest.fixture
def colour_model(monkeypatch):
    """A stand-in for the image-text model: red is nude, green is a face, and blue is a landscape."""

    subjects = ["a naked woman", "a close-up of a human face", "a landscape"]
    texts = subject_embeddings()[[SUBJECTS.index(subject) for subject in subjects]]

    def embed_pictures(images, names, weights):
        mixed = np.array([np.asarray(image).mean(axis=(0, 1)) for image in images], np.float32) @ texts
        return dict.fromkeys(names, mixed / np.linalg.norm(mixed, axis=1, keepdims=True))

    monkeypatch.setattr(deep, "deep_available", lambda: True)
    monkeypatch.setattr(deep, "run_network", embed_pictures)


@pytest.fixture
def make_study(tmp_path):
    """`make_study({name: image or bytes}, valence={name: 1-9})`."""

    def make(pictures, valence=None):
        folder, entries = tmp_path / "study", []
        (folder / "pictures").mkdir(parents=True)
        for name, content in pictures.items():
            path = folder / "pictures" / name
            path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
            norms = Norms(valence=(valence or {}).get(name))
            entries.append(Picture(path=f"pictures/{name}", sha256=sha256_of(path), norms=norms))
        study = Study(folder, Manifest(pictures=entries))
        study.save()
        return study

    return make


@pytest.fixture
def shapes_study(make_study):
    """Six shapes, of which the rounder are the more pleasant."""
    valence = {"disc": 8.5, "hexagon": 7, "square": 5.5, "triangle": 4, "blade": 1.5, "bar": 2}
    pictures = {f"{kind}.png": scenes.one(kind, size=(240, 180)) for kind in valence}
    return make_study(pictures, {f"{kind}.png": value for kind, value in valence.items()})
