"""Agreement of event detectors with human coders, on their recordings and on copies as a cheap tracker would give."""

import json
import sys
from collections.abc import Callable
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.events.detect import DETECTORS, detect_events
from analysis.events.runs import true_runs
from benchmarks.common import DATA
from benchmarks.events_peers import Spans, Trace, installed_peers
from tracker.study.screen import Screen

CODES = {"fixation": 1, "saccade": 2}
NOISES_DEG = (None, 0.25, 0.5)
FAST_NOISE_DEG = 0.2
COPIES = 3
CHEAP_HZ, JITTER_MS, LOST_SHARE, LONGEST_BURST = 60, 2, 0.05, 6


class Coded(NamedTuple):
    trace: Trace
    codes: np.ndarray
    """One row a coder, one column a sample."""


def read_coded(folder: Path) -> list[Coded]:
    given = json.loads((folder / "screen.json").read_text(encoding="utf-8"))
    sizes = {f"{side}_{unit}": given[unit][i] for i, side in enumerate(("width", "height")) for unit in ("px", "mm")}
    screen = Screen(**sizes, distance_mm=given["distance_mm"])
    tables = [pd.read_csv(path) for path in sorted(folder.glob("*.csv"))]
    return [
        Coded(Trace(*table[["time_ms", "x", "y"]].to_numpy().T, screen), table.filter(like="coder").to_numpy().T)
        for table in tables
    ]


def degraded(coded: Coded, noise_deg: float, rng: np.random.Generator) -> Coded:
    """The nearest samples to an unsteady 60 Hz clock, with white noise and bursts of loss."""
    trace, period_ms = coded.trace, 1000 / CHEAP_HZ
    ticks = trace.time_ms[0] + period_ms * (0.5 + np.arange(np.ptp(trace.time_ms) // period_ms))
    ticks = (ticks + rng.normal(0, JITTER_MS, len(ticks)).clip(-3 * JITTER_MS, 3 * JITTER_MS)).round(3)
    rows = np.searchsorted((trace.time_ms[1:] + trace.time_ms[:-1]) / 2, ticks)
    points = np.array([trace.x[rows], trace.y[rows]])
    points += rng.normal(0, noise_deg * trace.screen.px_per_degree, points.shape)
    for start in rng.integers(len(rows), size=round(LOST_SHARE * len(rows) * 2 / (1 + LONGEST_BURST))):
        points[:, start : start + rng.integers(LONGEST_BURST) + 1] = np.nan
    return Coded(Trace(ticks, *points, trace.screen), coded.codes[:, rows])


def fast_and_noisy(coded: Coded, rng: np.random.Generator) -> Coded:
    """Straight lines between the samples, read at 1000 Hz, with white noise."""
    trace = coded.trace
    ticks = np.arange(trace.time_ms[0], trace.time_ms[-1])
    rows = np.searchsorted((trace.time_ms[1:] + trace.time_ms[:-1]) / 2, ticks)
    points = np.array([np.interp(ticks, trace.time_ms, axis) for axis in (trace.x, trace.y)])
    points += rng.normal(0, FAST_NOISE_DEG * trace.screen.px_per_degree, points.shape)
    return Coded(Trace(ticks, *points, trace.screen), coded.codes[:, rows])


def conditions(data: Path) -> dict[str, list[Coded]]:
    found, rng = {}, np.random.default_rng(2027)
    for name in ("Lund", "Hooge"):
        found[name] = clean = read_coded(data / "coded" / name.lower())
        for noise_deg in NOISES_DEG[1:]:
            found[f"{name}, 60 Hz, {noise_deg}°"] = [degraded(one, noise_deg, rng) for one in clean * COPIES]
    found[f"Lund, 1000 Hz, {FAST_NOISE_DEG}°"] = [fast_and_noisy(one, rng) for one in found["Lund"]]
    return found


def foveal_spans(trace: Trace, detector: str = "default") -> Spans:
    events = detect_events(trace.gaze(), trace.screen, detector)
    rows = np.searchsorted(trace.time_ms, events[["start_ms", "end_ms"]].to_numpy().T - 0.002)
    return list(zip(events["type"], *rows, strict=True))


def coded_spans(codes: np.ndarray) -> Spans:
    return [(kind, *run) for kind, code in CODES.items() for run in zip(*true_runs(codes == code), strict=True)]


def _kappa(first: np.ndarray, second: np.ndarray) -> float:
    expected_misses = first.mean() + second.mean() - 2 * first.mean() * second.mean()
    return float(1 - np.mean(first != second) / expected_misses) if first.any() and second.any() else np.nan


def agreement(truths: list[np.ndarray], found: list[Spans]) -> np.ndarray:
    """Cohen's kappa for fixation and for saccade over all samples, and F1 of fixations that overlap by half."""
    marked, matched, total = [], 0, 0
    for truth, spans in zip(truths, found, strict=True):
        marked.append(np.zeros(len(truth), int))
        for kind, start, stop in spans:
            marked[-1][start:stop] = CODES.get(kind, 0)
        own = np.array([span[1:] for span in spans if span[0] == "fixation"]).reshape(-1, 2)
        for start, stop in zip(*true_runs(truth == CODES["fixation"]), strict=True):
            shared = np.minimum(own[:, 1], stop) - np.maximum(own[:, 0], start)
            matched += bool((3 * shared >= own[:, 1] - own[:, 0] + stop - start).any())
            total += 1
        total += len(own)
    truth, labels = np.concatenate(truths), np.concatenate(marked)
    return np.array([*(_kappa(truth == code, labels == code) for code in CODES.values()), 2 * matched / total])


def score(recordings: list[Coded], detect: Callable[[Trace], Spans]) -> tuple[np.ndarray, int]:
    """The mean agreement over the coders, and the number of recordings on which the detector failed."""
    found, failures = [], 0
    for one in recordings:
        try:
            found.append(detect(one.trace))
        except Exception:
            found.append([])
            failures += 1
    coders = range(len(recordings[0].codes))
    return np.mean([agreement([one.codes[coder] for one in recordings], found) for coder in coders], axis=0), failures


def _cell(scores: np.ndarray, failures: int = 0) -> str:
    text = " / ".join("–" if np.isnan(value) else f"{value:.2f}".replace("0.", ".") for value in scores)
    return text + f" ({failures} failed)" * bool(failures)


def main() -> None:
    if not (DATA / "coded").is_dir():
        print("The coded recordings are absent. Set FOVEAL_DATA to the folder that holds `coded`.")
        return
    detectors = {f"Foveal {name}": partial(foveal_spans, detector=name) for name in DETECTORS} | installed_peers()
    detectors.pop("pymovements I-VT with measures", None)
    if "--all" not in sys.argv:
        detectors.pop("I2MC", None)  # It takes minutes.
    data = conditions(DATA)
    print("Fixation kappa / saccade kappa / fixation F1\n")
    print(f"| Detector | {' | '.join(data)} |\n|---|{'---|' * len(data)}")
    for name, detect in detectors.items():
        print(f"| {name} | {' | '.join(_cell(*score(recordings, detect)) for recordings in data.values())} |")
    between = [
        agreement([one.codes[first] for one in data["Lund"]], [coded_spans(one.codes[second]) for one in data["Lund"]])
        for first, second in permutations(range(2))
    ]
    print(f"| One coder against the other | {_cell(np.mean(between, axis=0))} |{' |' * (len(data) - 1)}")


if __name__ == "__main__":
    main()
