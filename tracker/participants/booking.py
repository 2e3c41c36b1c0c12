"""Everything that is settled before a participant sits down: who they are, and what they will see."""

from dataclasses import dataclass, replace
from typing import Any

from tracker.errors import FovealError
from tracker.participants.details import listed_groups, listed_language
from tracker.participants.history import Attendance, History, attendance_of, find_attendance, numbers_held, times_shown
from tracker.participants.identity import new_token
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.session.tables import EYES
from tracker.study.folder import MANIFEST_NAME, Study
from tracker.study.languages.translating import language_problem
from tracker.study.model.design import Block
from tracker.study.planning.counterbalancing import next_number
from tracker.study.planning.plan import Plan, check_trials, make_plan, order_seed
from tracker.study.presets.designs import design_of


@dataclass
class Booking:
    study: Study
    info: SessionInfo
    plan: Plan
    end: int  # Where among the plan's trials this sitting ends,
    first: int = 0  # and where it starts.
    skipped: frozenset[str] = frozenset()  # Pictures, in earlier sittings and visits.
    forms_done: frozenset[str] = frozenset()  # Blocks, in earlier sittings of this visit.
    earlier: tuple[Session, ...] = ()  # The sittings that this one goes on from.

    @property
    def blocks(self) -> list[Block]:
        """Those of this sitting. Going on in the middle of a block brings its instructions back, but no form."""
        blocks = self.plan.blocks
        trials = self.plan.trials
        position = {block.name: at for at, block in enumerate(blocks)}
        begun = [position[trial.block] for trial in trials[: self.first]]
        coming = {position[trial.block] for trial in trials[self.first :]}
        start = max((at + 1 for at in begun if at not in coming), default=0)
        stop = position[trials[self.end - 1].block] + 1 if self.end < len(trials) else len(blocks)
        behind = {block.name for block in blocks[: max(begun, default=0)]} | self.forms_done
        return [block for block in blocks[start:stop] if block.kind != "form" or block.name not in behind]


def consent_problem(study: Study) -> str:
    if not study.manifest.text.consent_is_placeholder:
        return ""
    return (
        f"{study.folder / MANIFEST_NAME} still has the placeholder consent text, so no real participant can be "
        "recorded. Put your own under `text.consent` or in the Design step, or record a pilot (--pilot)."
    )


def book(
    study: Study,
    info: SessionInfo,
    history: History,
    trials: int | None = None,
    must_resume: bool = False,
    visit: int | None = None,
    anybody: bool = False,
) -> Booking:
    """A new participant gets a plan. One who was interrupted goes on with theirs, and one who finished is refused.

    `trials` is the length of a new plan, or how much of a stored one this sitting takes. With no `visit`, that is the
    person's latest, so that a mistyped ID never becomes somebody else's next visit. Any `info.groups` are kept.
    With `anybody`, as in a preview, a later visit needs no earlier one.
    """
    if info.kind == "real" and (problem := consent_problem(study)):
        raise FovealError(problem)
    known = find_attendance(history, info.participant, info.kind)
    visit = visit or (known.info.visit if known else 1)
    earlier = attendance_of(known.person, visit) if known and visit <= known.info.visit else None
    if must_resume and earlier is None:
        raise FovealError(
            f"{study.sessions_dir} has no {info.kind} session of {info.participant!r} to resume. "
            "Check the ID, the visit, the tracker and --pilot."
        )
    if not anybody and (known.info.visit if known else 0) < visit - 1 < len(design_of(study.manifest).visits):
        raise FovealError(
            f"{study.sessions_dir} has no {info.kind} session of {info.participant!r} for visit {visit - 1}, which "
            f"comes before visit {visit}. Check the ID and the visit."
        )
    info = _identified(study, info, known, earlier, visit)
    if info.kind == "real" and (problem := language_problem(study.manifest, info.language)):
        raise FovealError(problem)
    if earlier is not None and earlier.next_index:  # Until a trial has been seen, the study can still be mended.
        booking = _resume(study, info, earlier, trials)
    else:
        booking = _begin(study, info, history, known, trials)
    check_trials(booking.study.manifest, booking.plan, booking.first)
    booking.skipped = frozenset(known.skipped if known else ())
    if earlier is None:
        return booking
    return replace(booking, forms_done=frozenset(earlier.forms_done), earlier=tuple(earlier.sittings))


def usual_language(study: Study, participant: str, known: Attendance | None) -> str:
    """What they read last time, else what the participants' table says, else the study's own."""
    return (known and known.info.language) or listed_language(study, participant) or study.manifest.language


def _identified(
    study: Study, info: SessionInfo, known: Attendance | None, earlier: Attendance | None, visit: int
) -> SessionInfo:
    """With all that follows from who it is."""
    language = info.language or usual_language(study, info.participant, known)
    changes: dict[str, Any] = {"visit": visit, "language": language, "person": new_token()}
    if known is not None:
        changes |= {"participant": known.person.id, "person": known.person.token, "number": known.info.number}
        if known.live:
            raise FovealError(f"{known.path} is being recorded right now. Choose another participant ID.")
        if info.eyes == "both" and known.info.eyes in EYES and known.seen:
            changes["eyes"] = known.info.eyes
    if earlier is not None:
        if earlier.finished:
            visits = len(design_of(study.manifest).visits)
            way_out = f", or give --visit {visit + 1} if this is their next visit" if visit < visits else ""
            raise FovealError(
                f"The ID {info.participant!r} is taken by {earlier.path}, which has no pictures left to show, "
                f"and Foveal never overwrites a session. Choose another participant ID{way_out}."
            )
        changes["sitting"] = earlier.info.sitting + 1
    return info.model_copy(update=changes)


def _begin(study: Study, info: SessionInfo, history: History, known: Attendance | None, trials: int | None) -> Booking:
    manifest = study.manifest
    groups = listed_groups(study, info.participant) | info.groups
    number = info.number or next_number(design_of(manifest), numbers_held(history, info.kind), groups)
    seed = order_seed(manifest.protocol.seed, info.participant, info.visit)
    subsets = known.subsets if known and info.visit > 1 else None
    plan = make_plan(manifest, seed, trials, times_shown(history, info.kind), number, info.visit, subsets)
    info = info.model_copy(update={"number": number, "order_seed": seed})
    return Booking(study, with_plan(info, plan), plan, len(plan.trials))


def _resume(study: Study, info: SessionInfo, earlier: Attendance, trials: int | None) -> Booking:
    """Both sittings are one data set, so the second keeps the first one's design even if the study's has changed."""
    latest = earlier.sittings[-1]
    manifest = study.manifest.model_copy(update={"protocol": (latest.manifest or study.manifest).protocol})
    design = latest.design or design_of(manifest)
    if design != design_of(manifest):
        manifest = manifest.model_copy(update={"design": design})
    plan = Plan(design, info.visit, earlier.info.groups, earlier.trials, earlier.subsets)
    known = {picture.name for picture in manifest.pictures}
    for trial in plan.trials[earlier.next_index :]:
        if gone := [name for name in plan.pictures_of(trial) if name not in known]:
            raise FovealError(f"{earlier.path} cannot be resumed: {gone[0]} has left the study. Add it again.")
    info = info.model_copy(update={"order_seed": earlier.info.order_seed})
    end = earlier.to_go[trials - 1] + 1 if trials and trials < earlier.trials_left else len(plan.trials)
    return Booking(Study(study.folder, manifest), with_plan(info, plan), plan, end, earlier.next_index)


def with_plan(info: SessionInfo, plan: Plan) -> SessionInfo:
    blocks = plan.blocks
    last_trials = max((at for at, block in enumerate(blocks) if block.kind == "trials"), default=-1)
    details = {
        "plan": [list(trial) for trial in plan.trials],
        "closing_forms": [block.name for block in blocks[last_trials + 1 :] if block.kind == "form"],
        "subsets": plan.subsets,
    }
    planned_trials = sum(not trial.practice for trial in plan.trials)
    changes = {"groups": plan.groups, "planned_trials": planned_trials, "details": info.details | details}
    return info.model_copy(update=changes)
