"""What screening finds in OASIS (Kurdi, Lozano and Banaji 2017): `python -m benchmarks.screening [CACHE]`.

It uses the image-text model if the `deep` extra is installed, and then also predicts the norms.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance, ImageOps

from analysis.learning.norms_model import TARGETS, fit
from analysis.pictures.extraction.cache import open_cache
from analysis.pictures.extraction.deep import deep_available
from analysis.pictures.extraction.store import FeatureStore
from analysis.pictures.screening.flags import screen_store
from analysis.pictures.sets import SETS
from benchmarks.common import DATA
from tracker.study.pictures.files import load_picture

COPIES = 10
EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "shrunk to 40%": lambda image: image.resize((200, 160)),
    "brightened by 30%": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "mirrored": ImageOps.mirror,
    "cropped by 10% all round": lambda image: image.crop((50, 40, 450, 360)),
    "cropped by 18% at one side": lambda image: image.crop((90, 0, 500, 400)),
}


def main(cache: Path | None = None) -> None:
    if not (DATA / "oasis").is_dir():
        raise SystemExit("OASIS is absent. Set FOVEAL_DATA to the folder of the public data sets.")
    norms = pd.read_csv(DATA / "oasis" / "norms.csv", index_col="picture")
    paths = {name: DATA / "oasis" / "pictures" / name for name in norms.index}
    with tempfile.TemporaryDirectory() as folder, open_cache(cache) as opened:
        for offset, (edit, change) in enumerate(EDITS.items()):
            for name in norms.index[5 + 9 * offset :: 53][:COPIES]:
                paths[f"{edit}/{name}"] = path = Path(folder) / f"{offset} {name}"
                change(load_picture(paths[name])).save(path, quality=40)
        store = FeatureStore(opened, paths)
        flags = pd.DataFrame(screen_store(store).flags)
        if deep_available():
            store.measure([SETS["clip"]])
            embeddings = store.table(SETS["clip"], list(norms.index)).to_numpy(float)
            for name, groups in ("Themes", pd.factorize(norms["theme"])[0]), ("Pictures", np.arange(len(norms))):
                print(f"{name} held out: {fit(embeddings, norms[list(TARGETS)], groups)[0]}\n")
    own, copies = flags[flags["picture"].isin(norms.index)], flags[flags["kind"] == "duplicate"]
    print("| Case | Flagged |\n|---|---|")
    for edit in EDITS:
        found = sum(
            row.picture == f"{edit}/{row.original}" or row.original == f"{edit}/{row.picture}"
            for row in copies.itertuples()
        )
        print(f"| Copies {edit}, at JPEG quality 40 | {found} of {COPIES} |")
    among = own[own["original"].isin(norms.index)]
    print(f"| Duplicates within OASIS | {'; '.join(among['picture'] + ' and ' + among['original'])} |")
    groups = {'whose theme has "face"': norms["theme"].str.contains("face")}
    groups["of objects and scenes"] = norms["category"].isin(["Object", "Scenery"])
    groups["of animals"] = norms["category"] == "Animal"
    groups["of other people"] = (norms["category"] == "Person") & ~norms["theme"].str.contains("face")
    for kind in ("face", "text", "explicit"):
        flagged = norms.index.isin(own.loc[own["kind"] == kind, "picture"])
        for group, chosen in groups.items():
            print(f"| `{kind}`, in pictures {group} | {flagged[chosen].sum()} of {chosen.sum()} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
