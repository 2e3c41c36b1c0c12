"""What a new block, slide or question starts as."""

from tracker.study.model.design import (
    Block,
    BreakBlock,
    CalibrationBlock,
    Design,
    InstructionsBlock,
    TrialsBlock,
    Visit,
)
from tracker.study.model.forms import Form, Question
from tracker.study.model.slides import Element, Slide

_PICTURE = Element(content="{picture}", role="picture")
_WORDS = Element(kind="text", content="Your words")
ELEMENTS = {
    "Picture": _PICTURE,
    "Text": _WORDS,
    "Cross": Element(kind="cross"),
    "Probe": Element(kind="probe"),
    "Scrambled picture": Element(kind="scrambled", content="{picture}"),
    "Mean-luminance patch": Element(kind="mean-luminance", content="{picture}"),
}
SLIDES = {
    "Picture": Slide(name="picture", elements=[_PICTURE], duration_s=3),
    "Two pictures": Slide(
        name="pair",
        elements=[Element(content="{picture}", slot="left"), Element(content="{partner}", slot="right")],
        duration_s=3,
    ),
    "Cross": Slide(name="cross", elements=[ELEMENTS["Cross"]], duration_s=0.5),
    "Cross until looked at": Slide(name="cross", elements=[ELEMENTS["Cross"]], ends="gaze", duration_s=5),
    "Text": Slide(name="text", elements=[_WORDS], duration_s=2),
    "Question with keys": Slide(name="response", elements=[_WORDS], ends="key", keys={"F": "yes", "J": "no"}),
    "Plain screen": Slide(name="gap", duration_s=1),
}
BLOCKS: dict[str, Block] = {
    "Trials": TrialsBlock(name="trials", slides=[SLIDES["Picture"]]),
    "Instructions": InstructionsBlock(name="instructions"),
    "Calibration": CalibrationBlock(name="calibration"),
    "Break": BreakBlock(name="break"),
}
QUESTIONS = {
    "Scale with buttons": Question(name="item", low=1, high=5, required=True),
    "Slider": Question(name="item", style="slider", low=0, high=100, required=True),
    "Valence manikin": Question(name="valence", style="valence", ends=["Unhappy", "Happy"], required=True),
    "Arousal manikin": Question(name="arousal", style="arousal", ends=["Calm", "Excited"], required=True),
    "One choice": Question(name="choice", kind="choice", choices=["Yes", "No"]),
    "Several choices": Question(name="ticks", kind="ticks", choices=["First", "Second"]),
    "Number": Question(name="number", kind="number"),
    "Typed text": Question(name="comment", kind="text"),
}
FORM = Form(questions=[QUESTIONS["Scale with buttons"]])
DESIGN = Design(visits=[Visit(blocks=[BLOCKS["Calibration"], BLOCKS["Trials"]])])
