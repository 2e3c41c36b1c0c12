"""About how long a visit takes."""

from collections import Counter

from tracker.study.model.design import TrialsBlock
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.slides import Slide
from tracker.study.planning.plan import Plan

# Rough allowances for the self-paced parts.
_READING_S = 90
_CALIBRATION_S = 90
_BREAK_S = 30
_QUESTION_S = 2.4
_QUESTIONNAIRE_ITEM_S = 5
_ENDING_S = {"time": 1.0, "key": 1.0, "click": 2.0, "gaze": 0.6}


def expected_seconds(protocol: ProtocolSettings, plan: Plan, calibrates: bool = True, first: int = 0) -> float:
    """From the plan's trial `first` on, self-paced pages included."""
    total_s = _READING_S + calibrates * _CALIBRATION_S * (1 + protocol.calibration.guided_practice / 2)
    counts = Counter(trial.block for trial in plan.trials[first:])
    breaks = 0
    for block in plan.blocks:
        if block.kind == "break":
            breaks += 1
        elif block.kind == "form" and block.form != "demographics":
            total_s += _QUESTIONNAIRE_ITEM_S * len(plan.design.forms[block.form].questions)
        elif isinstance(block, TrialsBlock) and (count := counts[block.name]):
            total_s += block.lead_in_s + count * sum(_slide_seconds(plan, slide) for slide in block.slides)
            breaks += (count - 1) // (block.break_every or count)
    return total_s + breaks * max(_BREAK_S, protocol.break_min_s)


def _slide_seconds(plan: Plan, slide: Slide) -> float:
    form = plan.design.forms.get(slide.form)
    usual_s = _QUESTION_S * len(form.questions) if form else _ENDING_S.get(slide.ends, _QUESTION_S)
    if slide.seconds is None:
        return usual_s
    return slide.seconds + slide.jitter_s / 2 if slide.ends == "time" else min(usual_s, slide.seconds)
