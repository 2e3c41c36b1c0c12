"""The page on which participants place their own heads."""

from tracker.devices.positioning import Hint, head_hint
from tracker.protocol.sitting import LOOK_EVERY_US, Sitting
from tracker.protocol.views import Option, Positioning
from tracker.study.model.names import fill

_HINT_HOLDS_US = 400_000  # Longer than a blink, so that hints do not flicker.
_ONE_EYE_AFTER_US = 2_000_000
_GO_ON_ANYWAY_US = 10_000_000  # Some people cannot reach the ideal place. Validation will tell if it matters.


def one_eye_option(sitting: Sitting, eye: str) -> Option:
    return Option(eye, fill(sitting.text.one_eye, {"eye": getattr(sitting.text, eye)}))


def use_one_eye(sitting: Sitting, eye: str) -> None:
    sitting.set_info(eyes=eye)
    sitting.notice("one_eye", f"Only the {eye} eye is calibrated and judged from here on.")


def seat_participant(sitting: Sitting) -> None:
    text = sitting.text
    now_us = sitting.rig.now_us
    sitting.state.activity = "Head position"
    shown: Hint = "no_eyes"
    latest = shown
    since_us = now_us()
    ready = False
    lone_eye = ""

    def page() -> Positioning:
        options = (*([one_eye_option(sitting, lone_eye)] if lone_eye else []), Option("on", text.proceed, ready))
        body = getattr(text, f"hint_{shown}")
        return Positioning(
            "positioning", text.positioning_title, body, options, "on", head=sitting.status.head, hint=shown
        )

    start_us = sitting.show(page())
    while (choice := sitting.choice(now_us() + LOOK_EVERY_US)) is None:
        head = sitting.status.head
        if (hint := head_hint(head, sitting.info.eyes)) != latest:
            latest = hint
            since_us = now_us()
        if now_us() - since_us >= _HINT_HOLDS_US or (shown == "no_eyes" and hint != "one_eye"):
            shown = hint
        if hint == "good":
            lone_eye = ""
        elif hint == "one_eye" and now_us() - since_us >= _ONE_EYE_AFTER_US:
            lone_eye = "left" if head.left else "right"
        ready = ready or shown == "good" or now_us() - start_us >= _GO_ON_ANYWAY_US
        sitting.update(page())
    if choice != "on":
        use_one_eye(sitting, choice)
