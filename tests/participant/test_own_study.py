"""A study that no preset foresaw, from its manifest alone: recorded in a real window, killed, resumed and exported."""

import json

import pandas as pd
import psutil
from PIL import Image

from tests.participant.desk import sit_down

ROWS = [
    {"cue": cue, "first": f"{2 * row}.png", "second": f"{2 * row + 1}.png"}
    for row, cue in enumerate(["brighter", "darker", "brighter"])
]
CHOICE = {
    "kind": "trials",
    "name": "choice",
    "table": "pairs",
    "order": "table",
    "lead_in_s": 0.1,
    "slides": [
        {"name": "cue", "elements": [{"kind": "text", "content": "Which is {cue}?"}], "duration_s": 0.2},
        {
            "name": "pick",
            "elements": [
                {"content": "{first}", "slot": "left", "role": "first"},
                {"content": "{second}", "slot": "right", "role": "second"},
            ],
            "ends": "key",
            "keys": {"F": "first", "J": "second"},
            "correct": "second",
        },
        {"name": "sure", "form": "sure"},
    ],
}
MANIFEST = {
    "version": 2,
    "screen": {"width_px": 1366, "height_px": 768, "width_mm": 528, "height_mm": 297, "distance_mm": 650},
    "pictures": [{"path": f"{number}.png"} for number in range(6)],
    "design": {
        "tables": {"pairs": {"rows": ROWS, "conditions": [{"name": "cue"}]}},
        "forms": {
            "sure": {"questions": [{"name": "confidence", "text": "How sure?", "high": 4, "required": True}]},
            "mood": {
                "questions": [{"name": name, "text": name, "high": 5} for name in ("calm", "tense")],
                "scores": [{"name": "ease", "items": ["calm", "tense"], "reversed": ["tense"]}],
            },
        },
        "visits": [{"blocks": [CHOICE]}, {"blocks": [{"kind": "form", "name": "mood", "form": "mood"}, CHOICE]}],
    },
}


def begin(desk, *questionnaire):
    desk.wait_for("consent")
    desk.click("agree")
    if questionnaire:
        desk.wait_for("mood")
        desk.keys(*questionnaire, "Return")
    desk.wait_for("instructions")
    desk.keys("space")


def answer(desk, *trials):
    for key, confidence in trials:
        desk.wait_for("pick")
        desk.keys(key)
        desk.wait_for("sure")
        desk.keys(confidence, "Return")


def leave(desk):
    desk.wait_for("debrief")
    desk.keys("space")
    status, output = desk.finish()
    assert status == 0, output


def test_every_presentation_and_answer_reaches_the_tables_and_bids(tmp_path, foveal):
    study = tmp_path / "study"
    study.mkdir()
    for number in range(6):
        Image.new("RGB", (200, 150), (40 * number, 90, 160)).save(study / f"{number}.png")
    (study / "stimuli_manifest.json").write_text(json.dumps(MANIFEST))
    flags = study, "--participant", "P01", "--tracker", "mouse"
    with sit_down(*flags) as desk:
        begin(desk)
        answer(desk, ("j", "4"))
        desk.wait_for("pick")
        desk.keys("f")
        desk.wait_for("sure")
        desk.keys("2")
        desk.keys("Escape")
        desk.wait_for("paused")
        for process in [*psutil.Process(desk.process.pid).children(), desk.process]:
            process.kill()
        desk.finish()
    with sit_down(*flags) as desk:
        begin(desk)
        answer(desk, ("j", "3"))
        leave(desk)
    with sit_down(*flags, "--visit", 2) as desk:
        begin(desk, "4", "2")
        answer(desk, ("f", "1"), ("f", "1"), ("j", "2"))
        leave(desk)
    picks = ["second", "first", "second", "first", "first", "second"]
    confidences = ["4", "2", "3", "1", "1", "2"]
    pictures = [f"{number}.png" for number in range(6)] * 2

    assert foveal("analyze", study).status == 0
    shown = pd.read_csv(study / "results" / "presentations.csv")
    assert (shown["picture"].tolist(), shown["role"].tolist()) == (pictures, ["first", "second"] * 6)
    assert (shown["participant"].unique().tolist(), shown["visit"].tolist()) == (["P01"], [1] * 6 + [2] * 6)
    assert pd.read_csv(study / "results" / "trials.csv")["cue"].tolist() == [row["cue"] for row in ROWS] * 2
    responses = pd.read_csv(study / "results" / "responses.csv", dtype={"answer": str})
    answers = responses.groupby("question")["answer"].agg(list).to_dict()
    assert answers == {"pick": picks, "confidence": confidences, "calm": ["4"], "tense": ["2"], "ease": ["8"]}
    assert responses.query("question == 'pick'")["correct"].tolist() == [pick == "second" for pick in picks]

    exported = foveal("export", study, "--bids", tmp_path / "bids")
    assert exported.status == 0, exported.err
    paths = sorted((tmp_path / "bids").rglob("*_events.tsv"))
    events = pd.concat([pd.read_csv(path, sep="\t", dtype=str) for path in paths])
    assert events["picture"].dropna().tolist() == pictures
    assert events["text"].dropna().tolist() == [f"Which is {row['cue']}?" for row in ROWS] * 2
    assert events.query("event == 'trial'")[["pick", "confidence"]].T.values.tolist() == [picks, confidences]
    assert events.query("slide == 'mood'")["answer"].tolist() == ["4", "2", "8"]
