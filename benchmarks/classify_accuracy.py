"""Accuracy on the public data sets, by the default scheme and by the papers' own.

The picture rows need the `deep` extra, and a few minutes the first time. Give a folder to keep the studies and
their measured features between runs: `python -m benchmarks.classify_accuracy FOLDER`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from analysis.learning.classify import classify
from analysis.learning.experiments import make_evaluation
from analysis.learning.inference import Score, score_votes
from analysis.learning.inputs import Inputs
from analysis.learning.request import Request
from analysis.readers.importing.importer import import_files
from analysis.readers.norms.reader import read_norms
from analysis.report.classifiers.tables import interval_text
from analysis.report.wording import percent
from benchmarks.common import DATA
from tracker.errors import FovealError
from tracker.study.folder import Study, open_study
from tracker.study.new import create_study

ROWS = [
    ("emod", Request(features=["gaze"])),
    ("emod", Request(features=["gaze"], scheme="tavakoli")),
    ("emod", Request(features=["density"], scheme="tavakoli")),
    ("oasis", Request(features=["clip"], group_by="theme")),
    ("oasis", Request(features=["vgg16"], group_by="theme")),
    ("oasis", Request(features=["vgg16"], group_by="theme", scheme="tavakoli")),
]


def public_study(name: str, parent: Path) -> Study:
    folder, data = parent / name, DATA / name
    if folder.exists():
        return open_study(folder)
    if name == "oasis":
        return create_study(folder, pictures=data / "pictures", norms=read_norms(data / "norms.csv", (1, 7)))[0]
    norms = read_norms(data / "norms.csv", (1, 9))
    study, _ = create_study(folder, pictures=None, norms=norms, picture_px=(1024, 768), px_per_degree=26)
    import_files(study, [data / "fixations.csv"])
    return open_study(folder)


def unseen_third(study: Study) -> Score:
    """Train on the two thirds of EMOd on which the `gaze` set was developed, and test once on the rest."""
    inputs, request = Inputs(study), Request(features=["gaze"])
    evaluation = make_evaluation(inputs, request, "valence", ["gaze"], inputs.labelled(request, "valence"))
    count = len(evaluation.pictures)
    developed, unseen = np.split(np.random.default_rng(0).permutation(count), [count * 2 // 3])
    member = evaluation.trainer.train(("gaze",), developed, evaluation.labelling.take(developed), [0])
    predicted = member.fit.machine.scores(evaluation.trainer.vectors(member.states, unseen)).argmax(axis=1)
    return score_votes(evaluation.labelling.take(unseen), np.eye(3)[predicted], 1)


def cell(score: Score | None) -> str:
    return f"{percent(score.mean_accuracy)} ({interval_text(score)})" if score else ""


def main() -> None:
    print("| Data | Features | Scheme | Accuracy (95% interval) | Themes held out |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        parent = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        print(f"| emod, unseen third | gaze | default | {cell(unseen_third(public_study('emod', parent)))} | |")
        for name, request in ROWS:
            try:
                row = classify(public_study(name, parent), request).experiments[0]
                scores = f"{cell(row.usual)} | {cell(row.grouped)}"
            except FovealError as error:
                scores = f"{error} |"
            print(f"| {name} | {request.features[0]} | {request.scheme} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
