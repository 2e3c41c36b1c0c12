"""Presets: functions from the protocol's few settings to a design. Nothing after them knows which one it was."""

from collections.abc import Callable

from tracker.study.manifest import Manifest
from tracker.study.model.design import (
    Block,
    BreakBlock,
    Design,
    TrialsBlock,
)
from tracker.study.model.slides import Slide
from tracker.study.presets import templates
from tracker.study.presets.parts import free_viewing_block, one_visit, order_rules, picture_slides
from tracker.study.presets.standard_forms import sam_form


def design_of(manifest: Manifest) -> Design:
    """The study's own design, or else its preset's."""
    return manifest.design or PRESETS[manifest.protocol.name](manifest)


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


PRESETS: dict[str, Callable[[Manifest], Design]] = {
    "free-viewing": _free_viewing,
    "sam": _sam,
    "combined": _combined,
    "pairs": templates.pairs,
    "array": templates.array,
    "dot-probe": templates.dot_probe,
    "regulation": templates.regulation,
    "recognition": templates.recognition,
}
