"""Whether the change in light as a picture appears would swamp what emotion does to the pupil."""

import math
from statistics import median

from tracker.colour import relative_luminance
from tracker.study.editing.changes import free_name, replaced, with_fields
from tracker.study.manifest import Manifest
from tracker.study.model.design import TrialsBlock
from tracker.study.model.slides import Slide

LUMINANCE_RATIO = 1.5  # A rule of thumb for a step in light that moves the pupil as far as emotion does.
_VEILING = 0.01  # The light of a black screen and the room, as a share of white.
_BASELINE_S = 2.0


def light_step(manifest: Manifest, block: TrialsBlock) -> float | None:
    """By what factor the screen's light typically changes as a picture appears, if that would swamp a pupil effect."""
    main = block.slides[block.main_index]
    before = block.slides[block.main_index - 1]
    pictures = [picture for picture in manifest.pictures if picture.luminance is not None]
    is_long_look = [each.kind for each in main.elements] == ["picture"] and (main.seconds or 0) >= 1
    has_copy = before is not main and any(each.kind in ("scrambled", "mean-luminance") for each in before.elements)
    colours = [_colour(manifest, slide) for slide in (before, main)]
    if not pictures or not is_long_look or has_copy or any("{" in colour for colour in colours):
        return None
    earlier, around = map(relative_luminance, colours)
    steps = []
    for picture in pictures:
        share = _share_of_screen(manifest, manifest.size_of(picture))
        light = share * (picture.luminance or 0) + (1 - share) * around
        steps.append(abs(math.log((light + _VEILING) / (earlier + _VEILING))))
    step = math.exp(median(steps))
    return step if step >= LUMINANCE_RATIO else None


def _colour(manifest: Manifest, slide: Slide) -> str:
    return slide.background or manifest.protocol.background


def _share_of_screen(manifest: Manifest, size: tuple[int, int] | None) -> float:
    screen = manifest.screen
    if size is None:
        return 1
    width, height = (screen.width_px, screen.height_px) if screen else (1920, 1080)
    wanted_deg = manifest.protocol.picture_width_deg
    scale = screen.extent_px(wanted_deg) / size[0] if screen and wanted_deg else 1
    return min(scale, width / size[0], height / size[1]) ** 2 * size[0] * size[1] / (width * height)


def with_baseline(manifest: Manifest, kind: str, visit: int, block: int) -> Manifest:
    """With the picture's scrambled or mean-luminance copy before it, so that its onset brings no change in light."""
    if manifest.design is None:
        seconds = max(manifest.protocol.baseline_s, _BASELINE_S)
        return manifest.model_copy(
            update={"protocol": with_fields(manifest.protocol, baseline=kind, baseline_s=seconds)}
        )
    trials = manifest.design.visits[visit].blocks[block]
    assert isinstance(trials, TrialsBlock)
    slides = list(trials.slides)
    main = slides[trials.main_index]
    copies = [with_fields(element, kind=kind) for element in main.elements]
    name = free_name("baseline", [slide.name for slide in slides])
    baseline = Slide(name=name, elements=copies, background=main.background, duration_s=_BASELINE_S)
    slides.insert(trials.main_index, baseline)
    design = replaced(manifest.design, ("visits", visit, "blocks", block, "slides"), slides)
    return manifest.model_copy(update={"design": design})
