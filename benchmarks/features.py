"""Speed and memory of the picture features: `python -m benchmarks.features`. Times are one core's CPU time."""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from skimage import data, graph, segmentation
from threadpoolctl import threadpool_limits

from analysis.pictures.extraction.extract import write_features
from analysis.pictures.extraction.jobs import Job, Unmeasured, run_job
from analysis.pictures.features.duplicates import THUMBNAIL_PX, near_duplicates
from analysis.pictures.features.working_picture import WORK_PX
from analysis.pictures.sets import HANDMADE, SETS, chosen_sets
from benchmarks.common import DATA
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Picture
from tracker.study.pictures.files import load_picture


def cpu_ms(work: Callable[[Path], object], paths: list[Path]) -> float:
    work(paths[0])  # Imports and tables that are made once.
    start = time.process_time()
    for path in paths:
        work(path)
    return 1000 * (time.process_time() - start) / len(paths)


def measure(names: tuple[str, ...], path: Path) -> None:
    run_job(Job([Unmeasured(path, "", tuple(chosen_sets(names)))], "#000000"))


def plain_scikit_image(path: Path) -> None:
    """SLIC, a region graph and hierarchical merging, at Foveal's working size. It fits no shapes."""

    def weight(rag: graph.RAG, source: int, merged: int, neighbour: int) -> dict[str, float]:
        return {"weight": float(np.linalg.norm(rag.nodes[merged]["mean color"] - rag.nodes[neighbour]["mean color"]))}

    def merge(rag: graph.RAG, source: int, merged: int) -> None:
        node = rag.nodes[merged]
        for key in ("total color", "pixel count"):
            node[key] += rag.nodes[source][key]
        node["mean color"] = node["total color"] / node["pixel count"]

    pixels = np.asarray(load_picture(path, (WORK_PX, WORK_PX)))
    labels = segmentation.slic(pixels, n_segments=400, compactness=30, start_label=1)
    graph.merge_hierarchical(labels, graph.rag_mean_color(pixels, labels), 35, False, True, merge, weight)


def photographs(folder: Path) -> list[Path]:
    """From OASIS where it is present, else scikit-image's samples."""
    if found := sorted((DATA / "oasis" / "pictures").glob("*.jpg"))[3::55]:
        return found
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.jpg")
    return sorted(folder.glob("*.jpg"))


def whole_run(folder: Path, sources: list[Path], count: int) -> tuple[float, float]:
    """Peak memory in MB while measuring, and the seconds that a second run takes."""
    folder.mkdir()
    for index in range(count):  # Bytes after a JPEG's end make each file different.
        (folder / f"{index}.jpg").write_bytes(sources[index % len(sources)].read_bytes() + str(index).encode())
    study = Study(folder, Manifest(pictures=[Picture(path=f"{index}.jpg") for index in range(count)]))
    process, sizes = psutil.Process(), []
    with threadpool_limits(1):
        write_features(study, ["constructs"], lambda *_: sizes.append(process.memory_info().rss), workers=1)
        start = time.process_time()
        write_features(study, ["constructs"])
    return max(sizes) / 1e6, time.process_time() - start


def large_pictures(folder: Path, source: Path) -> None:
    pixels = np.asarray(load_picture(source).resize((6000, 4000)))
    grainy = Image.fromarray(pixels | np.random.default_rng(0).integers(0, 8, pixels.shape, np.uint8))
    for suffix in ("jpg", "png"):
        grainy.save(path := folder / f"large.{suffix}", quality=92, compress_level=1)
        decoding = cpu_ms(lambda path: Image.open(path).load(), [path])
        ours = cpu_ms(partial(measure, ("constructs",)), [path])
        print(f"| Constructs of a 24-megapixel {suffix.upper()} | {ours:.0f} ms; decoding it takes {decoding:.0f} ms |")


def main() -> None:
    print("| Measure | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        paths = photographs(folder)
        alone = {each: cpu_ms(partial(measure, (each,)), paths) for each in SETS if not SETS[each].deep}
        plain = cpu_ms(plain_scikit_image, paths[::2])
        ratio = plain / cpu_ms(partial(measure, ("constructs",)), paths[::2])
        print(f"| Plain scikit-image segmentation, a picture | {plain:.0f} ms, {ratio:.1f} times the constructs |")
        for each, ms in alone.items():
            print(f"| `{each}` alone, a picture | {ms:.0f} ms |")
        together, apart = cpu_ms(partial(measure, HANDMADE), paths), sum(alone[each] for each in HANDMADE)
        print(f"| All hand-made sets, a picture | {together:.0f} ms together, {apart:.0f} ms apart |")
        large_pictures(folder, paths[0])
        for count in (30, 300):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                megabytes, again = fresh.submit(whole_run, folder / str(count), paths, count).result()
            print(f"| Constructs of {count} pictures | {megabytes:.0f} MB at most; {again:.2f} s when cached |")
        thumbnails = np.random.default_rng(0).integers(0, 256, (4000, THUMBNAIL_PX, THUMBNAIL_PX), np.uint8)
        start = time.process_time()
        near_duplicates(thumbnails)
        print(f"| Duplicate search among {len(thumbnails):,} thumbnails | {time.process_time() - start:.1f} s |")


if __name__ == "__main__":
    main()
