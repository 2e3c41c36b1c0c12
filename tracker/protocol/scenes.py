"""What is on the screen, in the terms that a simulated observer needs."""

from tracker.colour import relative_luminance
from tracker.devices.base import Scene
from tracker.protocol.views import Page, Positioning, Rating, Stimulus, Target, View
from tracker.study.screen import Screen

_PAGE_LUMINANCE = 0.03


def scene_of(view: View, time_us: int, screen: Screen) -> Scene:
    if isinstance(view, Page):
        if isinstance(view, Positioning):
            return Scene("positioning", time_us, luminance=_PAGE_LUMINANCE)
        return Scene("rating" if isinstance(view, Rating) else "text", time_us, luminance=_PAGE_LUMINANCE)
    luminance = relative_luminance(view.colour)
    if isinstance(view, Stimulus):
        return Scene("picture", time_us, None, luminance, view.path, view.placement, view.norms)
    if isinstance(view, Target):
        return Scene("target", time_us, view.point, luminance)
    return Scene("blank", time_us, (screen.width_px / 2, screen.height_px / 2) if view.cross else None, luminance)
