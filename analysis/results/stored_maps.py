"""Density maps as a file for other programs."""

from pathlib import Path

import h5py
import numpy as np

from analysis.dataset.dataset import Dataset
from analysis.gaze.maps import picture_map
from tracker import VERSION
from tracker.progress import Progress
from tracker.session.disk import require_room

STORED_SHAPE = (48, 64)


def write_maps(dataset: Dataset, groups: dict[str, str], path: Path, progress: Progress) -> None:
    """Every picture's map in one new HDF5 file, and each group's. No file if there is no map."""
    names = [name for name in dataset.mapped_rows if dataset.geometry(name)]
    if not names:
        return
    members = {group: [who for who in groups if groups[who] == group] for group in sorted(set(groups.values()))}
    require_room(path, 4 * len(names) * (1 + len(members)) * STORED_SHAPE[0] * STORED_SHAPE[1])
    with h5py.File(path, "x") as file:
        file.attrs.update(
            description="Fixation density on a grid over each picture, row 0 at the top. Each map sums to 1.",
            foveal=VERSION,
            simulated=dataset.simulated,
            weight=dataset.settings.weight,
        )
        file["pictures"] = np.array(names, h5py.string_dtype())
        everyone = np.empty((len(names), *STORED_SHAPE), "f4")
        if members:
            file["groups"] = np.array(list(members), h5py.string_dtype())
            file.create_dataset("group_maps", (len(names), len(members), *STORED_SHAPE), "f4")
        for index, name in enumerate(names):
            progress("Writing density maps", index, len(names))
            everyone[index] = picture_map(dataset, name, shape=STORED_SHAPE)
            for place, own in enumerate(members.values()):
                file["group_maps"][index, place] = picture_map(dataset, name, own, STORED_SHAPE)
        file["maps"] = everyone
