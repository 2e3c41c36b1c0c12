"""Presets: functions from the protocol's few settings to a design. Nothing after them knows which one it was."""

from collections.abc import Callable

from tracker.study.design import (
    PICTURES,
    Block,
    BreakBlock,
    CalibrationBlock,
    Design,
    FormBlock,
    TrialsBlock,
    TrialTable,
    Visit,
)
from tracker.study.forms import Form
from tracker.study.manifest import Manifest
from tracker.study.settings import ProtocolSettings
from tracker.study.slides import Element, Slide
from tracker.study.standard_forms import demographics_form, sam_form


def design_of(manifest: Manifest) -> Design:
    """The study's own design, or else its preset's."""
    return manifest.design or PRESETS[manifest.protocol.name](manifest)


def one_visit(
    manifest: Manifest,
    blocks: list[Block],
    tables: dict[str, TrialTable] | None = None,
    forms: dict[str, Form] | None = None,
) -> Design:
    """Demographics, a calibration and then the blocks."""
    protocol = manifest.protocol
    opening: list[Block] = [CalibrationBlock(name="calibration")]
    forms = dict(forms or {})
    if protocol.demographics:
        opening.insert(0, FormBlock(name="demographics", form="demographics"))
        forms["demographics"] = demographics_form(manifest.text, protocol.demographics)
    tables = tables or {PICTURES: TrialTable(per_participant=protocol.pictures_per_participant)}
    return Design(visits=[Visit(blocks=[*opening, *blocks])], tables=tables, forms=forms)


def order_rules(protocol: ProtocolSettings) -> dict:
    """The settings that every preset's blocks of trials share."""
    return {
        "max_run": protocol.max_class_run,
        "practice_trials": protocol.practice_trials,
        "break_every": protocol.break_every,
    }


def picture_slides(protocol: ProtocolSettings, duration_s: float, rest_colour: str) -> list[Slide]:
    """The picture, after its pupil baseline and fixation cross if the settings ask for them."""
    slides = []
    colour = protocol.mask_colour if protocol.baseline_s else rest_colour
    if protocol.baseline_s:
        slides.append(Slide(name="baseline", background=colour, duration_s=protocol.baseline_s))
    if protocol.cross_s or protocol.cross_jitter_s:
        timing = {"duration_s": protocol.cross_s, "jitter_s": protocol.cross_jitter_s}
        slides.append(Slide(name="cross", elements=[Element(kind="cross")], background=colour, **timing))
    picture = Element(content="{picture}", role="picture")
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


def sam_block(manifest: Manifest) -> TrialsBlock:
    protocol = manifest.protocol
    slides = picture_slides(protocol, protocol.sam_picture_s, protocol.background)
    return TrialsBlock(
        name="sam",
        title=manifest.text.sam_title,
        text=manifest.text.sam,
        slides=[*slides, Slide(name="rating", form="sam", duration_s=protocol.rating_limit_s)],
        lead_in_s=protocol.sam_lead_in_s,
        **order_rules(protocol),
    )


def _free_viewing(manifest: Manifest) -> Design:
    return one_visit(manifest, [free_viewing_block(manifest)])


def _sam(manifest: Manifest) -> Design:
    return one_visit(manifest, [sam_block(manifest)], forms={"sam": sam_form(manifest.text)})


def _combined(manifest: Manifest) -> Design:
    blocks: list[Block] = [free_viewing_block(manifest), BreakBlock(name="break"), sam_block(manifest)]
    return one_visit(manifest, blocks, forms={"sam": sam_form(manifest.text)})


PRESETS: dict[str, Callable[[Manifest], Design]] = {"free-viewing": _free_viewing, "sam": _sam, "combined": _combined}
