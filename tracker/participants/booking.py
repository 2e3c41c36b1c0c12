"""Everything that is settled before a participant sits down: who they are, and what they will see."""

from dataclasses import dataclass

from tracker.errors import FovealError
from tracker.participants.history import Attendance, History, find_attendance, times_shown
from tracker.participants.identity import new_token
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.session.tables import EYES
from tracker.study.folder import MANIFEST_NAME, Study
from tracker.study.plan import Planned, make_plan, order_seed


@dataclass
class Booking:
    study: Study
    info: SessionInfo
    plan: list[Planned]  # Up to where this sitting ends.
    first: int = 0  # Where in the plan this sitting starts.
    skipped: frozenset[str] = frozenset()  # In earlier sittings.
    earlier: tuple[Session, ...] = ()  # The sittings that this one goes on from.


def consent_problem(study: Study) -> str:
    if not study.manifest.text.consent_is_placeholder:
        return ""
    return (
        f"{study.folder / MANIFEST_NAME} still has the placeholder consent text, so no real participant can be "
        "recorded. Put your own under `text.consent` or in the Design step, or record a pilot (--pilot)."
    )


def book(
    study: Study, info: SessionInfo, history: History, trials: int | None = None, must_resume: bool = False
) -> Booking:
    """A new participant gets a plan. One who was interrupted goes on with theirs, and one who finished is refused.

    `trials` is the length of a new plan, or how much of a stored one this sitting takes.
    """
    if info.kind == "real" and (problem := consent_problem(study)):
        raise FovealError(problem)
    if earlier := find_attendance(history, info.participant, info.kind):
        info = _next_sitting(info, earlier)
        if earlier.next_index:  # Until a picture has been seen, the experimenter can still mend the study.
            return _resume(study, info, earlier, trials)
    elif must_resume:
        raise FovealError(
            f"{study.sessions_dir} has no {info.kind} session of {info.participant!r} to resume. "
            "Check the ID, the tracker and --pilot."
        )
    else:
        info = info.model_copy(update={"person": new_token()})
    seed = order_seed(study.manifest.protocol.seed, info.participant)
    plan = make_plan(study.manifest, seed, trials, times_shown(history, info.kind))
    return Booking(study, _with_plan(info, seed, plan), plan)


def _next_sitting(info: SessionInfo, earlier: Attendance) -> SessionInfo:
    if earlier.live:
        raise FovealError(f"{earlier.path} is being recorded right now. Choose another participant ID.")
    if not earlier.trials_left:
        raise FovealError(
            f"The ID {info.participant!r} is taken by {earlier.path}, which has no pictures left to show, "
            "and Foveal never overwrites a session. Choose another participant ID."
        )
    who = {"participant": earlier.person.id, "person": earlier.person.token}
    return info.model_copy(update=who | {"sitting": earlier.info.sitting + 1})


def _resume(study: Study, info: SessionInfo, earlier: Attendance, trials: int | None) -> Booking:
    plan, known = earlier.plan, {picture.name for picture in study.manifest.pictures}
    if gone := [planned.picture for planned in plan[earlier.next_index :] if planned.picture not in known]:
        raise FovealError(f"{earlier.path} cannot be resumed: {gone[0]} has left the study. Add it again.")
    # Both sittings are one data set, so the second keeps the first one's protocol even if the study's has changed.
    protocol = (Session(earlier.path).manifest or study.manifest).protocol
    if info.eyes == "both" and earlier.info.eyes in EYES:
        info = info.model_copy(update={"eyes": earlier.info.eyes})
    return Booking(
        Study(study.folder, study.manifest.model_copy(update={"protocol": protocol})),
        _with_plan(info, earlier.info.order_seed, plan),
        plan[: earlier.to_go[trials - 1] + 1] if trials and trials < earlier.trials_left else plan,
        earlier.next_index,
        frozenset(earlier.skipped),
        tuple(earlier.person.sessions),
    )


def _with_plan(info: SessionInfo, seed: int | None, plan: list[Planned]) -> SessionInfo:
    details = info.details | {"plan": [list(planned) for planned in plan]}
    planned_trials = sum(not planned.practice for planned in plan)
    return info.model_copy(update={"order_seed": seed, "planned_trials": planned_trials, "details": details})
