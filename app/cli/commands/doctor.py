import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.commands.display_test import Monitor
from app.cli.options import AsJson
from tracker.devices.drivers import DEFAULT_DRIVER, DRIVERS
from tracker.errors import FovealError

if TYPE_CHECKING:
    from tracker.devices.checkup import Finding
    from tracker.study.screen import Screen

CHECKABLE = [driver.name for driver in DRIVERS.values() if driver.calibrates]
TrackingMode = Annotated[
    str | None,
    typer.Option("--mode", metavar="NAME", help="A Tobii's tracking mode. Default: the one for adult people."),
]


def command(
    study: Annotated[Path | None, typer.Argument(metavar="STUDY", help="Check this study's screen and disk.")] = None,
    tracker: Annotated[
        str | None, typer.Option(metavar="|".join(CHECKABLE), help="Connect to this tracker. Default: look for none.")
    ] = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="Set this sampling rate first.")] = None,
    device: Annotated[str | None, typer.Option(metavar="SERIAL|ADDRESS", help="Which Tobii, of several.")] = None,
    licence: Annotated[Path | None, typer.Option(metavar="FILE", help="The Tobii's licence file.")] = None,
    sdk: Annotated[str | None, typer.Option(metavar="NAME", help="tobii-research, titta-v2 or titta-v1.")] = None,
    mode: TrackingMode = None,
    calibration: Annotated[
        bool, typer.Option("--calibration", help="Rehearse a calibration first. It replaces the tracker's own.")
    ] = False,
    seconds: Annotated[float, typer.Option(min=0.5, max=600, metavar="S", help="How long to listen.")] = 10,
    monitor: Monitor = None,
    display: Annotated[bool, typer.Option(help="Fill the monitor for five seconds to test its timing.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check the SDK, tracker, rate, clock, display and disk, in words fit for a bug report."""
    from tracker.devices import doctor
    from tracker.devices.base import TrackerSpec
    from tracker.devices.checkup import Finding
    from tracker.study.folder import open_study

    if tracker is not None and tracker not in CHECKABLE:
        raise FovealError(f"The doctor cannot check a tracker called {tracker!r}. Choose {' or '.join(CHECKABLE)}.")
    for option, value in {"device": device, "licence": licence, "sdk": sdk, "mode": mode}.items():
        if value and (tracker is None or option not in DRIVERS[tracker].options):
            raise FovealError(f"--{option} is for a real tracker. Add --tracker {DEFAULT_DRIVER.name}.")
    if calibration and tracker is None:
        raise FovealError(f"--calibration needs a tracker. Add --tracker {DEFAULT_DRIVER.name}.")
    screen = None if study is None else open_study(study).manifest.screen
    spec = None if tracker is None else TrackerSpec(DRIVERS[tracker].name, rate, device, licence, sdk, mode)

    findings = [doctor.check_system(), doctor.check_sdk(spec)]
    if spec is None:
        findings.append(
            Finding("device", "skipped", f"Add --tracker {DEFAULT_DRIVER.name} to look for one and check it.")
        )
    elif findings[-1].level != "problem":
        typer.echo(f"Sit in front of the tracker and look at the middle of the screen for {seconds:g} s…", err=True)
        findings += doctor.check_tracker(spec, screen, seconds, calibration)
    findings.append(_check_display(monitor, screen) if display else Finding("display", "skipped", "Not asked for."))
    findings.append(doctor.check_disk(study or Path.cwd()))

    healthy = all(finding.level != "problem" for finding in findings)
    if as_json:
        typer.echo(json.dumps({"ok": healthy, "findings": [finding._asdict() for finding in findings]}))
    else:
        for name, level, detail in findings:
            typer.echo(f"{level.upper() if level == 'problem' else level:8} {name:13} {detail}")
    raise typer.Exit(0 if healthy else 1)


def _check_display(monitor: int | None, screen: "Screen | None") -> "Finding":
    from app.qt import check_qt, has_display
    from tracker.devices.checkup import Finding
    from tracker.devices.doctor import without_personal_details

    no_display = Finding("display", "skipped", "There is no display. Run this from the lab computer's desktop.")
    if not has_display():
        return no_display
    try:
        check_qt()
        from PySide6.QtGui import QGuiApplication

        from app.participant import display_test, monitors

        monitors.start_unscaled_qt()
        if monitors.is_offscreen():
            return no_display
        chosen = monitors.choose_monitor(monitor, screen)
        result = display_test.run_display_test(QGuiApplication.screens().index(chosen) + 1)
    except FovealError as error:
        return Finding("display", "problem", without_personal_details(str(error)))
    detail = " ".join(display_test.describe(result).splitlines())
    if screen is not None and monitors.monitor_px(chosen, screen) != (screen.width_px, screen.height_px):
        size = f"{screen.width_px}x{screen.height_px}"
        return Finding("display", "problem", f"The study needs {size} pixels: choose another --monitor. {detail}")
    return Finding("display", "ok" if result["passed"] and result["vsync"] else "warning", detail)
