"""What an experimenter wants to know before the participant sits down."""

from collections import Counter
from collections.abc import Callable, Sequence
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
from tracker.study.model.design import TrialsBlock
from tracker.study.model.layout import place_element
from tracker.study.model.names import fill
from tracker.study.model.slides import SLOTS
from tracker.study.planning.duration import expected_seconds
from tracker.study.planning.orders import shortest_run
from tracker.study.planning.plan import Plan, check_trials, make_plan
from tracker.study.presets.designs import design_of
from tracker.study.rows import is_practice, split_practice, table_rows
from tracker.study.screen import Screen
from tracker.study.stimuli import check_pictures
from tracker.wording import counted

_FASTEST_HZ = 1200


class Check(NamedTuple):
    name: str
    level: Literal["ok", "warning", "problem"]  # A problem keeps the session from starting.
    message: str


def needs_exact_screen(manifest: Manifest, info: SessionInfo) -> bool:
    """Whether somebody's results will depend on degrees."""
    in_degrees = DRIVERS[info.source].needs_exact_screen or manifest.protocol.picture_width_deg is not None
    blocks = [block for visit in design_of(manifest).visits for block in visit.trial_blocks.values()]
    in_degrees |= any(element.width_deg for block in blocks for slide in block.slides for element in slide.elements)
    return info.kind in ("real", "pilot") and in_degrees


def pictures_to_check(manifest: Manifest, plans: Sequence[Plan], first: int = 0) -> list[Picture]:
    """All of them, unless each participant sees only a part of a larger set."""
    if not any(plan.subsets for plan in plans):
        return manifest.pictures
    planned = {name for plan in plans for trial in plan.trials[first:] for name in plan.pictures_of(trial)}
    return [picture for picture in manifest.pictures if picture.name in planned]


def _sample_plans(manifest: Manifest) -> list[Plan]:
    """The first participant's, for each visit."""
    return [make_plan(manifest, 0, visit=visit + 1) for visit in range(len(design_of(manifest).visits))]


def preflight(
    study: Study,
    source: Source = DEFAULT_DRIVER.name,
    pilot: bool = False,
    rate_hz: float | None = None,
    progress: Progress = no_progress,
) -> list[Check]:
    """The checks that open neither the tracker nor the monitor. It decodes every picture, so it can take a while."""
    manifest = study.manifest
    info = SessionInfo(participant="anybody", source=source, pilot=pilot)

    def pictures() -> str:
        plans = _sample_plans(manifest)
        for plan in plans:
            check_trials(manifest, plan)
        wanted = pictures_to_check(manifest, plans)
        return f"{len(check_pictures(study, wanted, progress=progress))} pictures open, and match their hashes."

    def screen() -> str:
        if manifest.screen is None and needs_exact_screen(manifest, info):
            raise FovealError("Degrees need the screen's size and distance. Measure them.")
        found, assumed = session_screen(study, {}, None, needs_exact_screen(manifest, info))
        size = f"{found.width_px}x{found.height_px} pixels, {found.width_mm:g}x{found.height_mm:g} mm"
        return "Not set, which will do for this tracker." if assumed else f"{size}, at {found.distance_mm:g} mm."

    def disk() -> str:
        study.require_recordable()
        duration_s = expected_seconds(manifest.protocol, make_plan(manifest, 0)) if manifest.pictures else 0
        gaze_hz = (rate_hz or _FASTEST_HZ) if DRIVERS[source].streams_gaze else 0
        if problem := space_problem(study.sessions_dir, duration_s, gaze_hz):
            raise FovealError(problem)
        return f"There is room for a session of about {counted(max(1, round(duration_s / 60)), 'minute')}."

    if not consent_problem(study):
        consent = Check("Consent", "ok", "The study has its own consent text.")
    elif info.kind == "real":
        consent = Check("Consent", "problem", "The text is the placeholder. Write your own, or record a pilot.")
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
    try:
        plans = _sample_plans(manifest)
    except FovealError:  # That is a problem of its own, and is reported as one.
        return []
    warnings = []
    for plan in plans:
        for block in plan.blocks:
            if block.kind == "trials":
                warnings += _order_warnings(manifest, plan, block)
    if screen is not None and (shrunk := {name for plan in plans for name in _shrunk(manifest, plan, screen)}):
        warnings.append(f"{len(shrunk)} of the pictures would not fit, and are scaled down until they do.")
    return list(dict.fromkeys(warnings))


def _order_warnings(manifest: Manifest, plan: Plan, block: TrialsBlock) -> list[str]:
    warnings = []
    rows = table_rows(manifest, plan.design, block.table)
    practice, _ = split_practice(manifest, plan.design, block.table, rows)
    if practice and not is_practice(rows[practice[0]]):
        names = ", ".join(rows[number].get("picture") or f"row {number + 1}" for number in practice)
        warnings.append(f"Nothing is marked for practice, so these are used for it and not analysed: {names}.")
    trials = [trial for trial in plan.trials if trial.block == block.name and not trial.practice]
    values = [(rows[trial.row] | trial.values).get(block.run_column) or None for trial in trials]
    run = shortest_run(Counter(values))
    if block.order == "random" and block.max_run is not None and block.max_run < run:
        warnings.append(f"One {block.run_column} outnumbers the rest, so up to {run} of its trials come in a row.")
    if block.repeats > len({trial.row for trial in trials}):
        warnings.append("There are more repeats than pictures. Each picture is repeated once.")
    return warnings


def _shrunk(manifest: Manifest, plan: Plan, screen: Screen) -> set[str]:
    """The pictures that are smaller than asked for. In a slot, a picture with no set width is meant to shrink."""
    sizes = {picture.name: manifest.size_of(picture) for picture in manifest.pictures}
    shrunk = set()
    for trial in plan.trials:
        for element in (element for slide in plan.block_of(trial).slides for element in slide.elements):
            name = fill(element.content, trial.values)
            slot = (SLOTS | plan.design.slots).get(fill(element.slot, trial.values))
            width_deg = element.width_deg or manifest.protocol.picture_width_deg
            size = sizes.get(name) if element.kind == "picture" else None
            if size and slot and not isinstance(width_deg, str) and (width_deg or slot == SLOTS["centre"]):
                wanted_px = size[0] if width_deg is None else screen.extent_px(width_deg)
                if place_element(screen, slot, element, size, width_deg).width_px < wanted_px - 1:
                    shrunk.add(name)
    return shrunk
