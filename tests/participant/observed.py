"""`foveal`, but each screen is also reported on standard output, with where its controls are.

It only looks. Every key and click still has to come from the X server.
"""

import json
import sys

from app.cli.main import main
from app.participant.fields import Slider
from app.participant.stage import WindowStage
from tracker.protocol.views import Page, Stimulus


def places(widget):
    controls = dict(widget.buttons)
    points = {}
    for name, field in getattr(widget, "fields", {}).items():
        controls[name] = field
        controls |= {f"{name} {option}": chip for option, chip in getattr(field, "buttons", {}).items()}
        if isinstance(field, Slider):
            points |= {f"{name} {n}": field.mapToGlobal(field.position(n).toPoint()) for n in range(1, 10)}
    points |= {name: control.mapToGlobal(control.rect().center()) for name, control in controls.items()}
    return {name: point.toTuple() for name, point in points.items()}


def report(stage, view):
    if isinstance(view, Page):
        ready = all(option.enabled for option in view.options)
        seen = {"name": view.name if ready else f"{view.name}, waiting", "places": places(stage.window.page)}
    else:
        seen = {"name": type(view).__name__.lower()}
    if isinstance(view, Stimulus):
        seen["name"] = view.slide.name if view.slide else "reshow"
        seen["pictures"] = [(str(item.path), item.placement) for item in view.pictures]
    print("SCREEN", json.dumps(seen), flush=True)


def observe():
    present, update = WindowStage.present, WindowStage.update

    def present_and_report(stage, view, at_us=None):
        onset_us = present(stage, view, at_us)
        report(stage, view)
        return onset_us

    def update_and_report(stage, page):
        before = stage.window.page.page.options
        update(stage, page)
        if stage.window.page.page.options != before:
            report(stage, page)

    WindowStage.present, WindowStage.update = present_and_report, update_and_report


if __name__ == "__main__":
    sys.argv[0] = "foveal"
    observe()
    main()
