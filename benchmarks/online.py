"""200 raters at once on a study of 43,837 pictures, with the server killed halfway: `python -m benchmarks.online`.

Each rater makes the page's requests over a connection of their own, and all arrive within the time of one trial.
"""

import argparse
import http.client
import json
import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from analysis.norms import save_norms
from tests.online.bench import Caller, Server, report_of
from tracker.files import sha256_of
from tracker.participants.identity import read_register
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Picture

_SIZE = (1024, 768)
_DIFFERENT_FILES = 50
_LOAD_AHEAD = 3  # As the page does.


def large_study(folder: Path, pictures: int, trials: int) -> Study:
    """Its files are links to a few. They are upright JPEGs with EXIF data, as from a photo site."""
    rng = np.random.default_rng(0)
    exif = Image.Exif()
    exif[270] = "A title"
    hashes = []
    listed = []
    for number in range(pictures):
        path = folder / f"{number}.jpg"
        if number < _DIFFERENT_FILES:
            patches = Image.fromarray(rng.integers(0, 256, (72, 96, 3), np.uint8))
            patches.resize(_SIZE, Image.Resampling.BICUBIC).save(path, quality=85, exif=exif)
            hashes.append(sha256_of(path))
        else:
            os.link(folder / f"{number % _DIFFERENT_FILES}.jpg", path)
        tags = {"word": f"word {number % 558}", "attribution": f'"{number}" by Ann is licensed under CC BY 2.0.'}
        sha256 = hashes[number % _DIFFERENT_FILES]
        listed.append(Picture(path=f"../{path.name}", sha256=sha256, width_px=_SIZE[0], height_px=_SIZE[1], tags=tags))
    protocol = {"name": "sam", "pictures_per_participant": trials}
    study = Study(folder / "study", Manifest(pictures=listed, protocol=protocol, text={"consent": "A benchmark."}))
    study.save()
    return study


class Rater(Caller):
    def __init__(self, link: str, number: int, times: dict[str, list[tuple[float, float]]]) -> None:
        super().__init__(link, f"?id=rater{number}")
        self.rng = random.Random(number)
        self.times = times
        self.acknowledged: list[float] = []
        self.connection = http.client.HTTPConnection(self.link.hostname, self.link.port, timeout=120)

    def timed(self, kind: str, path: str, body: object = None) -> bytes:
        """Tried until it is answered."""
        data = None if body is None else json.dumps(body).encode()
        while True:
            start_s = time.perf_counter()
            try:
                self.connection.request("POST" if data else "GET", self.link.path + path, data, {"X-Rater": self.token})
                response = self.connection.getresponse()
                answer = response.read()
            except (OSError, http.client.HTTPException):
                self.connection.close()
                time.sleep(self.rng.uniform(0.5, 4))
                continue
            assert response.status == 200, (path, response.status, answer)
            self.times[kind].append((start_s, time.perf_counter()))
            return answer

    def load(self, number: int) -> dict:
        step = json.loads(self.timed("step", f"steps/{number}"))
        if step["kind"] == "trial":
            self.timed("picture", f"steps/{number}/0/0")
        return step

    def visit(self, trial_s: float) -> None:
        time.sleep(trial_s * self.rng.random())
        standing = json.loads(self.timed("consent", f"rater{self.query}", {}))
        self.id = standing["participant"]
        loaded: list[dict] = []
        for number in range(standing["steps"]):
            loaded += map(self.load, range(len(loaded), min(number + _LOAD_AHEAD, standing["steps"])))
            step = loaded[number]
            time.sleep(trial_s * self.rng.uniform(0.75, 1.25))
            if "slides" in step:
                valence = self.rng.randrange(4, 37) / 4
                report = report_of(step, 100_000 * number, valence=str(valence), age="30")
                form = report["shown"][-1]
                self.timed("form check", f"steps/{number}/{form['at']}/missing", {"answers": form["answers"]})
                self.timed("answer", f"steps/{number}", report)
                self.acknowledged += [valence] * (step["kind"] == "trial")
        assert json.loads(self.timed("end", "end", {}))["complete"]
        self.connection.close()


def check_sessions(study: Study, raters: list[Rater]) -> None:
    stored = defaultdict(list)
    shown: Counter[bytes] = Counter()
    for person in read_register(study).people:
        for session in person.originals:
            responses = session.table("responses")
            stored[person.id] += responses["value"][responses["question"] == b"valence"].tolist()
            shown.update(session.trials["picture"].tolist())
    differing = sum(stored[rater.id] != rater.acknowledged for rater in raters)
    print(
        f"Ratings acknowledged: {sum(len(rater.acknowledged) for rater in raters):,}. "
        f"Stored: {sum(map(len, stored.values())):,}. Raters whose stored ratings differ: {differing}. "
        f"Most raters of one picture: {max(shown.values())}."
    )
    if differing:
        raise SystemExit("Ratings were lost.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--pictures", type=int, default=43_837)
    parser.add_argument("--trials", type=int, default=10, help="of each rater")
    parser.add_argument("--trial-s", type=float, default=10, help="6 s of viewing, and 4 s to answer")
    options = parser.parse_args()
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        study = large_study(Path(folder), options.pictures, options.trials)
        start_s = time.perf_counter()
        server = Server(study.folder)
        print(f"The link came after {time.perf_counter() - start_s:.1f} s.")
        try:
            raters = [Rater(server.link, number, times) for number in range(options.raters)]
            with ThreadPoolExecutor(len(raters)) as pool:
                visits = [pool.submit(rater.visit, options.trial_s) for rater in raters]
                time.sleep(options.trial_s * (options.trials + 2) / 2)
                process = psutil.Process(server.process.pid)
                cpu_s = sum(process.cpu_times()[:2])
                print(f"Until the kill: {cpu_s:.0f} s of CPU, and {process.memory_info().rss / 1e6:.0f} MB.")
                killed_s = time.perf_counter()
                server.kill()
                server.start()
                Caller(server.link).ask("study")
                back_s = time.perf_counter()
                for visit in visits:
                    visit.result()
        finally:
            server.stop()
        print(f"It answered again {back_s - killed_s:.1f} s after the kill. Requests made meanwhile are not timed.\n")
        print("| Request | Count | Median, ms | 95th percentile, ms | Worst, ms |\n|---|--:|--:|--:|--:|")
        times["all"] = [span for spans in times.values() for span in spans]
        for kind, spans in times.items():
            waits_ms = [1000 * (end - start) for start, end in spans if end < killed_s or start > back_s]
            figures = " | ".join(f"{each:.0f}" for each in np.percentile(waits_ms, [50, 95, 100]))
            print(f"| {kind} | {len(waits_ms):,} | {figures} |")
        print()
        check_sessions(study, raters)
        start_s = time.perf_counter()
        save_norms(study, Path(folder, "norms.csv"))
        print(f"Saving norms took {time.perf_counter() - start_s:.1f} s.")


if __name__ == "__main__":
    main()
