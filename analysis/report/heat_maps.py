"""Every picture with its heat map, as files."""

from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw

from analysis.dataset.dataset import Dataset
from analysis.gaze.maps import picture_map
from analysis.report.maps import map_image
from tracker.errors import FovealError
from tracker.files import safe_stem
from tracker.parallel import in_threads
from tracker.progress import Progress
from tracker.staging import staged
from tracker.study.pictures.files import load_picture

FOLDER_NAME = "heat maps"
_MAX_SIDE_PX = 1600
_MAP_CELLS = 256
_NO_PICTURE = "#70757d"


def write_heat_maps(dataset: Dataset, parent: Path, progress: Progress) -> list[Path]:
    """A PNG for each picture, in a new folder inside `parent`. They appear all together or not at all."""
    names = [name for name in dataset.mapped_rows if dataset.geometry(name)]
    if not names:
        raise FovealError("No picture has a heat map: none has both analysed fixations and a known size and scale.")
    numbered = (parent / (FOLDER_NAME if number == 1 else f"{FOLDER_NAME} {number}") for number in count(1))
    folder = next(path for path in numbered if not path.exists())
    files = _file_names(names)
    with staged(folder, dataset.study.folder, dataset.register.require_current) as staging:

        def write(name: str) -> None:
            _heat_map(dataset, name).save(staging.path / files[name], compress_level=3)

        in_threads(write, names, "Drawing heat maps", progress)
    return [folder / file for file in files.values()]


def _file_names(names: list[str]) -> dict[str, str]:
    files = {}
    used = set()
    for name in names:
        stem = safe_stem(name.rpartition(".")[0] or name)
        stems = (stem if number == 1 else f"{stem} {number}" for number in count(1))
        files[name] = next(f"{each}.png" for each in stems if f"{each}.png".casefold() not in used)
        used.add(files[name].casefold())
    return files


def _heat_map(dataset: Dataset, name: str) -> Image.Image:
    width, height = dataset.pictures.loc[name, ["width_px", "height_px"]]

    def within(side: int) -> tuple[int, int]:
        scale = min(1, side / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    study = dataset.study
    listed = next((picture for picture in study.manifest.pictures if picture.name == name), None)
    # A file that has changed is not what these people looked at.
    if listed and dataset.pictures.at[name, "file"] in ("same", "none") and study.picture_path(listed).is_file():
        picture = load_picture(study.picture_path(listed), within(_MAX_SIDE_PX))
    else:
        picture = Image.new("RGB", within(_MAX_SIDE_PX), _NO_PICTURE)
    image = map_image(picture_map(dataset, name, shape=within(_MAP_CELLS)[::-1]), picture)
    if dataset.kind != "real":
        mark = f"{dataset.kind.capitalize()} data"
        ImageDraw.Draw(image).text((8, 6), mark, "white", font_size=18, stroke_width=2, stroke_fill="black")
    return image
