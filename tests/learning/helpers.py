"""Small made-up data with known answers."""

import numpy as np
import pandas as pd
from PIL import Image

from analysis.learning.labelling import Labelling
from analysis.learning.viewing import Viewing
from analysis.readers.importing.importer import import_files
from tracker.study.folder import Study, open_study
from tracker.study.manifest import VALENCE_CLASSES, Manifest, Norms, Picture


def even_labelling(count, groups=None):
    labels = np.arange(count) % 3
    return Labelling(VALENCE_CLASSES, (4.0, 6.0), labels, 2.5 + 2.5 * labels, groups)


def viewing_of(paths, duration_ms=250.0):
    """`paths` has a list of (x, y) for each observer, on an 800 × 600 picture."""
    observer = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    x, y = np.concatenate(paths).astype(float).T
    same, every = observer[1:] == observer[:-1], np.ones(len(x), bool)
    dx, dy = np.diff(x)[same], np.diff(y)[same]
    durations = np.broadcast_to(duration_ms, x.shape).astype(float)
    slopes = np.degrees(np.arctan2(-dy, dx)) % 180
    return Viewing(
        (800, 600), 24, observer, x, y, durations, every, every, observer[1:][same], np.hypot(dx, dy), slopes
    )


def random_viewing(rng, observers=4, fixations=6, duration_ms=250):
    paths = [rng.uniform(0, (800, 600), (fixations, 2)) for _ in range(observers)]
    return viewing_of(paths, duration_ms * rng.lognormal(0, 0.2, observers * fixations))


def save_grey(path, level, rng):
    Image.fromarray((level + rng.integers(0, 20, (30, 40, 3))).astype(np.uint8)).save(path)


def make_study(folder, count=36, observers=4):
    """Pleasant pictures are brighter and get longer fixations. `theme` cuts across the classes; `kind` does not."""
    rng, pictures, rows = np.random.default_rng(0), [], []
    (folder / "pictures").mkdir(parents=True)
    for index in range(count):
        name, label = f"p{index:02}.png", index % 3
        save_grey(folder / "pictures" / name, 40 + 80 * label, rng)
        valence = 2.5 + 2.5 * label
        pictures.append(
            Picture(
                path=f"pictures/{name}",
                norms=Norms(valence=valence, arousal=5),
                tags={"theme": f"theme {index // 3 % 6}", "kind": VALENCE_CLASSES[label]},
            )
        )
        for observer in range(observers):
            durations = (180 + 90 * label) * rng.lognormal(0, 0.2, 8)
            rows += [(f"s{observer}", name, *rng.uniform(0, (40, 30)), duration) for duration in durations]
    Study(folder, Manifest(pictures=pictures, picture_px=(40, 30), px_per_degree=2)).save()
    if observers:
        table = folder.parent / f"{folder.name}-fixations.csv"
        pd.DataFrame(rows, columns=["participant", "picture", "x", "y", "duration_ms"]).to_csv(table, index=False)
        import_files(open_study(folder), [table])
    return open_study(folder)
