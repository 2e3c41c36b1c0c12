"""The display self-test: is vertical sync real, and how closely are deadlines met?"""

from contextlib import closing

import numpy as np

from app.participant.canvas import Renderer
from app.participant.monitors import choose_monitor, monitor_px, start_unscaled_qt
from app.participant.stage import WindowStage
from tracker.channel import raise_priority
from tracker.devices.base import local_us
from tracker.errors import FovealError
from tracker.protocol.views import Item, Stimulus
from tracker.study.geometry import TYPICAL_SCREEN
from tracker.study.manifest import Manifest
from tracker.study.model.layout import place_element
from tracker.study.model.slides import SLOTS, Element

_GREYS = "#707070", "#787878"  # Too alike to be a risk to anyone who is sensitive to flicker.
_SCREEN_US = 150_000
_ALLOWED_WITHOUT_VSYNC_MS = 10.0


def run_display_test(monitor: int | None = None, renderer: Renderer = "auto", changes: int = 30) -> dict:
    """Fills a monitor for about five seconds, changing the screen as a session does."""
    start_unscaled_qt()
    chosen = choose_monitor(monitor)
    width_px, height_px = monitor_px(chosen)
    screen = TYPICAL_SCREEN.model_copy(update={"width_px": width_px, "height_px": height_px})
    cross = Item("cross", place_element(screen, SLOTS["centre"], Element(kind="cross"), None, None))
    views = [Stimulus(grey, (cross,)) for grey in _GREYS]
    with closing(WindowStage(Manifest(), screen, chosen, local_us, renderer=renderer)) as stage:
        raise_priority()
        onsets_us = [stage.present(views[0])]
        for change in range(1, changes + 1):
            due_us = onsets_us[-1] + _SCREEN_US
            while local_us() < due_us - stage.lead_us:
                if (event := stage.wait(due_us - stage.lead_us)) and event.kind in ("escape", "close"):
                    raise FovealError("The display test was stopped. Run it again, and let it finish.")
            onsets_us.append(stage.present(views[change % 2], due_us))
    errors_ms = np.abs(np.diff(onsets_us) - _SCREEN_US) / 1000
    allowed_ms = stage.frame_us / 1000 if stage.vsync else _ALLOWED_WITHOUT_VSYNC_MS
    return stage.facts | {
        "width_px": width_px,
        "height_px": height_px,
        "changes": changes,
        "median_error_ms": round(float(np.median(errors_ms)), 2),
        "worst_error_ms": round(float(errors_ms.max()), 2),
        "allowed_error_ms": round(allowed_ms, 2),
        "passed": bool(errors_ms.max() <= allowed_ms),
    }


def describe(result: dict) -> str:
    sync = (
        "Vertical sync is real, so times snap to frames."
        if result["vsync"]
        else "Swaps do not wait for vertical sync, so times follow deadlines and a change may tear."
    )
    verdict = "Passed." if result["passed"] else "Failed. Close other programs, plug a laptop in, and try again."
    return (
        "Monitor {monitor!r}: {width_px}x{height_px} pixels at {refresh_hz:.0f} Hz, drawn with {renderer}.\n"
        "{sync}\n"
        "Over {changes} changes of screen, the median error was {median_error_ms} ms and the worst "
        "{worst_error_ms} ms ({allowed_error_ms:g} ms is allowed).\n{verdict}"
    ).format(sync=sync, verdict=verdict, **result)
