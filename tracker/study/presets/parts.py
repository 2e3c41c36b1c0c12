"""The blocks and slides that several presets share."""

from tracker.study.manifest import Manifest
from tracker.study.model.design import (
    PICTURES,
    Block,
    CalibrationBlock,
    Design,
    FormBlock,
    TrialsBlock,
    TrialTable,
    Visit,
)
from tracker.study.model.forms import Form
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.slides import Element, Slide, Slot
from tracker.study.presets.standard_forms import demographics_form


def one_visit(
    manifest: Manifest,
    blocks: list[Block],
    tables: dict[str, TrialTable] | None = None,
    forms: dict[str, Form] | None = None,
    slots: dict[str, Slot] | None = None,
) -> Design:
    """Demographics, a calibration and then the blocks."""
    protocol = manifest.protocol
    opening: list[Block] = [CalibrationBlock(name="calibration")]
    forms = dict(forms or {})
    if protocol.demographics:
        opening.insert(0, FormBlock(name="demographics", form="demographics"))
        forms["demographics"] = demographics_form(manifest.text, protocol.demographics)
    tables = tables or {PICTURES: TrialTable(per_participant=protocol.pictures_per_participant)}
    return Design(visits=[Visit(blocks=[*opening, *blocks])], tables=tables, forms=forms, slots=slots or {})


def order_rules(protocol: ProtocolSettings) -> dict:
    """The settings that every preset's blocks of trials share."""
    return {
        "max_run": protocol.max_class_run,
        "practice_trials": protocol.practice_trials,
        "break_every": protocol.break_every,
    }


def baseline_slides(protocol: ProtocolSettings, pictures: list[Element], plain: str) -> list[Slide]:
    """The pupil baseline, if the settings ask for one: a plain colour, or copies of the pictures that follow."""
    if not protocol.baseline_s:
        return []
    if protocol.baseline == "plain":
        return [Slide(name="baseline", background=plain, duration_s=protocol.baseline_s)]
    copies = [picture.model_copy(update={"kind": protocol.baseline}) for picture in pictures]
    return [Slide(name="baseline", elements=copies, duration_s=protocol.baseline_s)]


def picture_slides(protocol: ProtocolSettings, duration_s: float, rest_colour: str) -> list[Slide]:
    """The picture, after its pupil baseline and fixation cross if the settings ask for them."""
    picture = Element(content="{picture}", role="picture")
    slides = baseline_slides(protocol, [picture], protocol.mask_colour)
    if protocol.cross_s or protocol.cross_jitter_s:
        under = slides[0] if slides else Slide(name="rest", background=rest_colour, duration_s=0)
        timing = {"duration_s": protocol.cross_s, "jitter_s": protocol.cross_jitter_s}
        elements = [*under.elements, Element(kind="cross")]
        slides.append(Slide(name="cross", elements=elements, background=under.background, **timing))
    return [*slides, Slide(name="picture", elements=[picture], duration_s=duration_s)]


def free_viewing_block(manifest: Manifest) -> TrialsBlock:
    protocol = manifest.protocol
    rest_colour = protocol.mask_colour if protocol.mask_s else protocol.background
    slides = picture_slides(protocol, protocol.picture_s, rest_colour)
    if protocol.mask_s:
        slides.append(Slide(name="mask", background=protocol.mask_colour, duration_s=protocol.mask_s))
    return TrialsBlock(
        name="free-viewing",
        title=manifest.text.free_viewing_title,
        text=manifest.text.free_viewing,
        slides=slides,
        repeats=protocol.repeats,
        lead_in_s=protocol.mask_s,
        rest_colour=rest_colour,
        **order_rules(protocol),
    )
