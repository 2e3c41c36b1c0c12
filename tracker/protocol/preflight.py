"""What an experimenter wants to know before the participant sits down."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from tracker.devices.drivers import DEFAULT_DRIVER, DRIVERS
from tracker.errors import FovealError
from tracker.participants.booking import consent_problem
from tracker.progress import Progress, no_progress
from tracker.session.disk import space_problem
from tracker.session.info import SessionInfo, Source
from tracker.study.folder import Study
from tracker.study.geometry import session_screen
from tracker.study.manifest import Manifest, Picture
from tracker.study.plan import Planned, expected_seconds, make_plan, shortest_run, split_practice
from tracker.study.screen import Screen, place_picture
from tracker.study.stimuli import check_pictures

_FASTEST_HZ = 1200


class Check(NamedTuple):
    name: str
    level: Literal["ok", "warning", "problem"]  # A problem keeps the session from starting.
    message: str


def needs_exact_screen(manifest: Manifest, info: SessionInfo) -> bool:
    """Whether somebody's results will depend on degrees."""
    in_degrees = DRIVERS[info.source].needs_exact_screen or manifest.protocol.picture_width_deg is not None
    return info.kind in ("real", "pilot") and in_degrees


def pictures_to_check(manifest: Manifest, plan: list[Planned]) -> list[Picture]:
    """All of them, unless each participant sees only a part of a larger set."""
    if manifest.protocol.pictures_per_participant is None:
        return manifest.pictures
    planned = {trial.picture for trial in plan}
    return [picture for picture in manifest.pictures if picture.name in planned]


def preflight(
    study: Study,
    source: Source = DEFAULT_DRIVER.name,
    pilot: bool = False,
    rate_hz: float | None = None,
    progress: Progress = no_progress,
) -> list[Check]:
    """The checks that open neither the tracker nor the monitor. It decodes every picture, so it can take a while."""
    manifest, info = study.manifest, SessionInfo(participant="anybody", source=source, pilot=pilot)

    def pictures() -> str:
        wanted = pictures_to_check(manifest, make_plan(manifest, 0))
        return f"{len(check_pictures(study, wanted, progress=progress))} pictures open, and match their hashes."

    def screen() -> str:
        found, assumed = session_screen(study, {}, None, needs_exact_screen(manifest, info))
        size = f"{found.width_px}x{found.height_px} pixels, {found.width_mm:g}x{found.height_mm:g} mm"
        return "Not set, which will do for this tracker." if assumed else f"{size}, at {found.distance_mm:g} mm."

    def disk() -> str:
        study.require_recordable()
        duration_s = expected_seconds(manifest.protocol, make_plan(manifest, 0)) if manifest.pictures else 0
        gaze_hz = (rate_hz or _FASTEST_HZ) if DRIVERS[source].streams_gaze else 0
        if problem := space_problem(study.sessions_dir, duration_s, gaze_hz):
            raise FovealError(problem)
        return f"There is room for a session of about {max(1, round(duration_s / 60))} minutes."

    if not consent_problem(study):
        consent = Check("Consent", "ok", "The study has its own consent text.")
    elif info.kind == "real":
        consent = Check("Consent", "problem", consent_problem(study))
    else:
        consent = Check("Consent", "warning", "The text is the placeholder, which will not do for real participants.")
    checks = [consent, _attempt("Pictures", pictures), _attempt("Screen", screen), _attempt("Disk", disk)]
    if DRIVERS[source].sdk_check:
        checks.insert(0, _attempt("Tracker", DRIVERS[source].describe_sdk))
    return checks + [Check("Design", "warning", warning) for warning in design_warnings(manifest, manifest.screen)]


def _attempt(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", check())
    except FovealError as error:
        return Check(name, "problem", str(error))


def design_warnings(manifest: Manifest, screen: Screen | None) -> list[str]:
    """Where a session will differ from what the settings seem to ask for."""
    protocol, warnings = manifest.protocol, []
    practice, pictures = split_practice(manifest)
    if practice and not practice[0].practice:
        names = ", ".join(picture.name for picture in practice)
        warnings.append(f"No picture is marked for practice, so these are used for it and not analysed: {names}.")
    run = shortest_run(Counter(manifest.valence_class(picture) for picture in pictures))
    if protocol.max_class_run is not None and run > protocol.max_class_run:
        warnings.append(f"One valence class outnumbers the rest, so up to {run} of its pictures come in a row.")
    if protocol.repeats > min(len(pictures), protocol.pictures_per_participant or len(pictures)) > 0:
        warnings.append("There are more repeats than pictures. Each picture is repeated once.")
    if screen is not None:
        width_deg, shrunk = protocol.picture_width_deg, 0
        for size in filter(None, map(manifest.size_of, pictures)):
            wanted_px = size[0] if width_deg is None else screen.extent_px(width_deg)
            shrunk += place_picture(screen, *size, width_deg).width_px < wanted_px - 1
        if shrunk:
            warnings.append(f"{shrunk} of the pictures would not fit on the screen, and are scaled down until they do.")
    return warnings
