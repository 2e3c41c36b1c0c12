"""From a planned trial to the screens that show it."""

from collections.abc import Mapping

from tracker.protocol.sitting import Sitting
from tracker.protocol.views import Item, Stimulus
from tracker.study.model.layout import place_element
from tracker.study.model.slides import FROM_FILE, Element, Slide
from tracker.study.planning.plan import Trial
from tracker.study.stimuli import Checked


def compose(sitting: Sitting, trial: Trial, pictures: Mapping[str, Checked]) -> list[tuple[Slide, Stimulus]]:
    """Each slide with its columns filled in, and how it looks. A form's look is only the screen behind it."""
    plan = sitting.booking.plan
    composed = []
    for template, slide in zip(plan.block_of(trial).slides, plan.slides_of(trial), strict=True):
        items = []
        for written, element in zip(template.elements, slide.elements, strict=True):
            if element.kind in FROM_FILE and element.content:
                items.append(_item(sitting, element, pictures[element.content]))
            elif element.content or element.kind in ("cross", "probe"):
                words = sitting.language.say(written.content, trial.values)
                items.append(_item(sitting, element, None)._replace(words=words))
        composed.append((slide, Stimulus(slide.background or sitting.protocol.background, tuple(items), slide)))
    return composed


def _item(sitting: Sitting, element: Element, picture: Checked | None) -> Item:
    slot = sitting.booking.plan.design.slot(element.slot)
    size_px = picture.size if picture else None
    placement = place_element(sitting.screen, slot, element, size_px, sitting.protocol.picture_width_deg)
    item = Item(element.kind, placement, element.slot, element.role or element.slot, element.content)
    return item._replace(path=picture.path, sha256=picture.sha256, norms=picture.norms) if picture else item
