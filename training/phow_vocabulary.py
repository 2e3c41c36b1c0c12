"""Makes PHOW's vocabulary: `python -m training.phow_vocabulary`. Raise the set's version afterwards.

It is fitted to scikit-image's freely usable sample photographs, cropped, turned and recoloured.
"""

import numpy as np
from PIL import Image
from skimage import data
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from analysis.pictures.features.phow import VOCABULARY_PATH, WORDS, dense_sift
from analysis.pictures.features.working_picture import WorkingPicture

# How many views of each are taken.
PHOTOGRAPHS = {"astronaut": 20, "coffee": 16, "chelsea": 12, "rocket": 10, "camera": 10, "coins": 3}
PHOTOGRAPHS |= {"grass": 2, "gravel": 2, "brick": 2, "hubble_deep_field": 2}
DESCRIPTORS_PER_VIEW = 1600
COMPONENTS = 64


def random_view(photograph: Image.Image, rng: np.random.Generator) -> WorkingPicture:
    side = min(photograph.size) * rng.uniform(0.6, 1)
    left, top = (rng.uniform(0, extent - side) for extent in photograph.size)
    pixels = np.asarray(photograph.crop((left, top, left + side, top + side)))
    pixels = np.rot90(pixels[:, :: rng.choice([1, -1])], int(rng.integers(4)))[..., rng.permutation(3)]
    return WorkingPicture(Image.fromarray(pixels))


def main() -> None:
    rng = np.random.default_rng(0)
    samples = []
    for name, views in PHOTOGRAPHS.items():
        photograph = Image.fromarray(getattr(data, name)()).convert("RGB")
        for _ in range(views):
            descriptors = np.concatenate([rows for rows, _ in dense_sift(random_view(photograph, rng).rgb)])
            samples.append(rng.permutation(descriptors)[:DESCRIPTORS_PER_VIEW])
    sample = np.concatenate(samples)
    projection = PCA(COMPONENTS, random_state=0).fit(sample).components_.T
    words = KMeans(WORDS - 1, init="random", n_init=1, max_iter=12, random_state=0).fit(sample @ projection)
    np.savez(VOCABULARY_PATH, projection=projection.astype(np.float16), words=words.cluster_centers_.astype(np.float16))


if __name__ == "__main__":
    main()
