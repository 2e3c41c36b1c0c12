"""What is on the screen, in the terms that the recorder and a simulated observer need."""

from tracker.colour import relative_luminance
from tracker.devices.base import Scene, SeenPicture
from tracker.protocol.views import FormPage, Page, Positioning, Stimulus, Target, View
from tracker.study.model.slides import FROM_FILE
from tracker.study.screen import Point

_PAGE_LUMINANCE = 0.03


def scene_of(view: View, time_us: int) -> Scene:
    if isinstance(view, FormPage):
        private = view.form.reveals_private_answers
        return Scene("text", time_us, luminance=_PAGE_LUMINANCE, private=private)
    if isinstance(view, Page):
        return Scene("positioning" if isinstance(view, Positioning) else "text", time_us, luminance=_PAGE_LUMINANCE)
    luminance = relative_luminance(view.colour)
    if isinstance(view, Target):
        return Scene("target", time_us, view.point, luminance)
    if not isinstance(view, Stimulus):
        return Scene("blank", time_us, None, luminance)
    gated = view.slide is not None and view.slide.ends == "gaze"
    pictures = tuple(
        SeenPicture(item.path, item.placement, item.norms if item.kind == "picture" else {}, item.role)
        for item in view.items
        if item.kind in FROM_FILE
    )
    return Scene("picture" if pictures else "blank", time_us, _draws_the_eye(view), luminance, pictures, gated=gated)


def _draws_the_eye(view: Stimulus) -> Point | None:
    """The element that a participant would hold their gaze on, if any."""
    held = [item for item in view.items if item.kind not in FROM_FILE and not view.pictures]
    if view.slide is not None and view.slide.ends == "gaze":
        held = [item for item in view.items if item.slot == view.slide.gaze_slot]
    return held[0].placement.centre_px if held else None
