"""Where on the screen a slide's elements stand."""

from tracker.study.model.slides import FROM_FILE, Element, Slot
from tracker.study.screen import Placement, Screen, place_picture

CROSS_DEG = 0.8


def place_element(
    screen: Screen, slot: Slot, element: Element, size_px: tuple[int, int] | None, width_deg: float | None
) -> Placement:
    """`size_px` is a picture's own size, and `width_deg` the width of pictures whose element gives none."""
    centre_px = slot.x * screen.width_px, slot.y * screen.height_px
    # A slot at the edge ends where the screen does.
    width_px = min(slot.width, 2 * slot.x, 2 * (1 - slot.x)) * screen.width_px
    height_px = min(slot.height, 2 * slot.y, 2 * (1 - slot.y)) * screen.height_px
    if element.kind in FROM_FILE and size_px is not None:
        own_deg = element.width_deg if isinstance(element.width_deg, float) else width_deg
        return place_picture(screen, *size_px, own_deg, centre_px, (width_px, height_px))
    if element.kind in ("cross", "probe"):
        width_px = height_px = 2 * round(screen.extent_px(CROSS_DEG) / 2)
    left_px = round(centre_px[0] - width_px / 2)
    top_px = round(centre_px[1] - height_px / 2)
    return Placement(left_px, top_px, round(width_px), round(height_px), 0, 0)
