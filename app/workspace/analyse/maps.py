"""A picture with its heat map, for the galleries. Called off the UI thread."""

from collections.abc import Collection

from PySide6.QtGui import QImage

from analysis.dataset.dataset import Dataset
from analysis.gaze.maps import picture_map
from app.workspace.review.backdrop import load_backdrop
from app.workspace.widgets.heat import blended, heat_image, map_shape

OVERLAYS = {"heat": "Heat map", "spotlight": "Spotlight", "plain": "Picture only"}


def mapped_picture(
    dataset: Dataset, overlay: str, name: str, fit: tuple[int, int], participants: Collection[str] | None = None
) -> QImage:
    picture = load_backdrop(dataset.study, name, fit=fit).image
    geometry = dataset.geometry(name) if name in dataset.pictures.index else None
    if geometry is None or overlay == "plain" or name not in dataset.mapped_rows:
        return picture or QImage()
    density = picture_map(dataset, name, participants, map_shape(geometry[0], min(fit[0] // 2, 200)))
    return blended(picture, geometry[0], fit, [heat_image(density, overlay == "spotlight")])
