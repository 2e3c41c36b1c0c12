"""Density maps as pictures for the eye, and as a file for other programs."""

from pathlib import Path

import h5py
import numpy as np
from PIL import Image

from analysis.dataset.dataset import Dataset
from analysis.dataset.settings import HAND_GROUPS
from analysis.gaze.maps import picture_map
from analysis.report.content import COLOUR_SCALE
from analysis.results.effects import compared_groups
from tracker import VERSION
from tracker.files import replacing
from tracker.progress import Progress
from tracker.session.disk import require_room

STORED_SHAPE = (48, 64)


def map_layer(density: np.ndarray) -> np.ndarray:
    """A map as RGBA bytes, scaled to its own peak and sheer where few looked."""
    from matplotlib import colormaps

    density = np.nan_to_num(density)
    level = (density / (density.max() or 1)) ** 0.6  # Or one strong peak would hide all else.
    layer = colormaps[COLOUR_SCALE](level, bytes=True)
    layer[..., 3] = 200 * np.minimum(1, 2.2 * level)
    return layer


def map_image(density: np.ndarray, picture: Image.Image | None = None) -> Image.Image:
    """A map in colour, alone or over its picture."""
    layer = Image.fromarray(map_layer(density))
    if picture is None:
        return layer.convert("RGB")
    layer = layer.resize(picture.size, Image.Resampling.BILINEAR)
    return Image.alpha_composite(picture.convert("RGBA"), layer).convert("RGB")


def write_maps(dataset: Dataset, path: Path, progress: Progress) -> None:
    """Every picture's map in one HDF5 file, or no file if there is no map."""
    names = [name for name in dataset.mapped_rows if dataset.geometry(name)]
    if not names:
        path.unlink(missing_ok=True)
        return
    # Beside fixations.csv, a group's maps would show who is in it. So those by demographics stay in the window.
    groups = compared_groups(dataset) if dataset.settings.group_by == HAND_GROUPS else {}
    members = {group: [who for who in groups if groups[who] == group] for group in sorted(set(groups.values()))}
    require_room(path, 4 * len(names) * (1 + len(members)) * STORED_SHAPE[0] * STORED_SHAPE[1])
    with replacing(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs.update(
            description="Fixation density on a grid over each picture, row 0 at the top. Each map sums to 1.",
            foveal=VERSION,
            simulated=dataset.simulated,
            weight=dataset.settings.weight,
        )
        file["pictures"] = np.array(names, h5py.string_dtype())
        everyone = file.create_dataset("maps", (len(names), *STORED_SHAPE), "f4")
        if members:
            file["groups"] = np.array(list(members), h5py.string_dtype())
            file.create_dataset("group_maps", (len(names), len(members), *STORED_SHAPE), "f4")
        for index, name in enumerate(names):
            progress("Writing density maps", index, len(names))
            everyone[index] = picture_map(dataset, name, shape=STORED_SHAPE)
            for place, own in enumerate(members.values()):
                file["group_maps"][index, place] = picture_map(dataset, name, own, STORED_SHAPE)
