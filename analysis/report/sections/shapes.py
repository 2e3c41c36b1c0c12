"""Charts of pictures by their valence class, which several sections share."""

import numpy as np
import pandas as pd

from analysis.report.content import Chart, Series
from analysis.results.descriptives import by_class


def class_boxes(pictures: pd.DataFrame, column: str, title: str, y_label: str, caption: str = "") -> Chart:
    """A box for each valence class, of one value a picture."""
    parts = by_class(pictures.dropna(subset=column))
    series = [
        Series("box", name, np.full(len(part), place), part[column].to_numpy(float), pictures=list(part.index))
        for place, (name, part) in enumerate(parts.items())
    ]
    return Chart(title, "Valence class", y_label, series, list(parts), caption=caption)


def class_points(pictures: pd.DataFrame, x: str, y: str) -> list[Series]:
    """A point for each picture, coloured by its class."""
    if x not in pictures or y not in pictures:
        return []
    known = pictures.dropna(subset=[x, y])
    parts = by_class(known) | {"no class": known[known["valence_class"].isna()]}
    return [
        Series("points", name, part[x].to_numpy(float), part[y].to_numpy(float), pictures=list(part.index))
        for name, part in parts.items()
        if len(part)
    ]
