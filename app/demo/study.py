"""The demo's manifest and picture files. Its norms are made up."""

import csv
from importlib.resources import files
from pathlib import Path

import numpy as np

from app.demo.drawing import PALETTES, SIZE_PX, draw_scene
from tracker.files import make_folder, sha256_of
from tracker.models import validated
from tracker.progress import Progress
from tracker.study.folder import Study
from tracker.study.geometry import TYPICAL_SCREEN
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.texts import Texts
from tracker.study.pictures.files import picture_size

PAPERS = "combined"  # The protocol of the two papers.
CONSENT = (
    "This is Foveal's demo study. You will see drawn shapes and a few photographs, and rate how they make you feel. "
    "If you agree, your gaze and ratings are stored on this computer, to show how Foveal works. "
    "You may stop at any time."
)
_TIMES = {"pairs": 2, "array": 4, "dot-probe": 4}  # Each picture in each place.
# The planted effect: valence and the range of shape counts. Round and sparse is pleasant, sharp and cluttered is not.
SHAPES = {"disc": (7.3, (2, 5)), "block": (5.0, (5, 10)), "blade": (2.7, (12, 22))}
# Public-domain and CC0 photographs that come with scikit-image: its file, valence, arousal.
PHOTOGRAPHS = {
    "astronaut.png": (6.8, 4.6),
    "chelsea.png": (7.4, 3.9),
    "coffee.png": (6.6, 3.2),
    "gravel.png": (4.7, 2.1),
    "hubble_deep_field.jpg": (5.8, 4.4),
    "rocket.jpg": (5.7, 5.6),
}


def demo_title(protocol: str) -> str:
    name = "demo" if protocol == PAPERS else f"{protocol} demo"
    return f"Foveal {name} (simulated observers, made-up norms)"


def demo_manifest(protocol: str = PAPERS) -> Manifest:
    """Without hashes, which depend on the encoder and are filled in once the files exist."""
    rng = np.random.default_rng(2017)

    def norms(valence: float, arousal: float) -> Norms:
        gap = rng.normal(0, 0.25)
        values = {"valence": valence, "arousal": arousal, "valence_men": valence + gap, "valence_women": valence - gap}
        return Norms(**{name: round(float(value), 2) for name, value in values.items()})

    pictures = []
    for shape, (valence, counts) in SHAPES.items():
        for number, palette in enumerate([*PALETTES] * 2, start=1):
            count = int(rng.integers(*counts))
            picture = Picture(
                path=f"pictures/{shape}s_{number:02}.jpg",
                width_px=SIZE_PX[0],
                height_px=SIZE_PX[1],
                norms=norms(valence + rng.uniform(-0.8, 0.8), 2.8 + 0.2 * count + rng.uniform(-0.6, 0.6)),
                tags={"category": "drawing", "theme": palette, "shape": shape, "shapes": count},
            )
            pictures.append(picture)
    for name, ratings in PHOTOGRAPHS.items():
        tags: dict[str, str | float] = {"category": "photograph", "theme": Path(name).stem}
        pictures.append(Picture(path=f"pictures/{name}", norms=norms(*ratings), tags=tags))
    return Manifest(
        title=demo_title(protocol),
        screen=TYPICAL_SCREEN.model_copy(),
        pictures_shareable=True,
        protocol=validated(ProtocolSettings, {"name": protocol, "times": _TIMES.get(protocol, 1)}, "The protocol"),
        text=Texts(consent=CONSENT),
        pictures=pictures,
    )


def write_demo_study(folder: Path, protocol: str, progress: Progress) -> Study:
    study = Study(folder, demo_manifest(protocol))
    study.save()  # First, so that a demo that was stopped half-way is known for one.
    make_folder(folder / "pictures")
    for index, picture in enumerate(study.manifest.pictures):
        progress("Drawing pictures", index, len(study.manifest.pictures))
        path = folder / picture.path
        tags = picture.tags
        if picture.name in PHOTOGRAPHS:
            path.write_bytes((files("skimage") / "data" / picture.name).read_bytes())
        else:
            scene = draw_scene(str(tags["shape"]), int(tags["shapes"]), str(tags["theme"]), seed=index)
            scene.save(path, quality=92, subsampling=0)
        picture.sha256 = sha256_of(path)
        picture.width_px, picture.height_px = picture_size(path)
    _write_norms(study.manifest, folder / "norms.csv")
    study.save()
    return study


def _write_norms(manifest: Manifest, path: Path) -> None:
    """An example of a norms table, from which the tutorial makes a study."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [
            {"picture": picture.name} | picture.norms.model_dump(exclude_none=True) | picture.tags
            for picture in manifest.pictures
        ]
        writer = csv.DictWriter(file, [name for name in rows[0] if not name.startswith("shape")], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
