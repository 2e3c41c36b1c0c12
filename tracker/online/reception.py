"""All of a study's raters: letting them in, hearing from them, and giving abandoned places out again."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tracker.errors import FovealError
from tracker.online.attention import draw_checks, require_checkable
from tracker.online.pictures import Pictures
from tracker.online.places import Places
from tracker.online.rater import Rater
from tracker.online.reports import Report
from tracker.online.script import Script
from tracker.online.serving import kind_of
from tracker.online.settings import load_online_settings, study_secret
from tracker.online.writer import SittingWriter
from tracker.participants.booking import consent_problem, with_plan
from tracker.participants.history import attendance_of
from tracker.participants.identity import code_of, load_identities, read_register
from tracker.participants.private import private_path
from tracker.progress import Progress, no_progress
from tracker.session.disk import space_problem
from tracker.session.info import SessionInfo, utc_now
from tracker.session.recovery import recover, try_lock
from tracker.study.folder import Study
from tracker.study.languages.lookup import Language
from tracker.study.languages.translating import language_problem, languages_offered
from tracker.study.manifest import Manifest
from tracker.study.planning.counterbalancing import next_number
from tracker.study.planning.plan import Plan, check_trials, make_plan, order_seed
from tracker.study.presets.designs import design_of
from tracker.study.rows import stocks_of
from tracker.study.session_files import journal_path
from tracker.wording import counted, some_of

MAX_TRIALS = 2000
MAX_AT_WORK = 1000
_REBUILT_AT_A_TIME = 2


class TurnedAway(FovealError):
    """Its message is the name of the text that tells the rater why."""


class Reception:
    """Any thread may call it. `tell` gets what the researcher should hear of."""

    def __init__(self, study: Study, pilot: bool, tell: Callable[[str], None]) -> None:
        manifest = study.manifest
        self.study = study
        self.pilot = pilot
        self.kind = kind_of(pilot)
        self.settings = load_online_settings(study)
        self.tell = tell
        if not pilot and (problem := consent_problem(study) or language_problem(manifest, None)):
            raise FovealError(problem)
        study.require_recordable()
        design = design_of(manifest)
        require_checkable(design, self.settings)
        self._planned = manifest.model_copy(update={"design": design})
        self._stocks = stocks_of(manifest, design, 1)
        self._places = Places(manifest, design, self._stocks)
        self._pictures = Pictures(study, self._on_broken)
        self._check_plan()
        offered = [code for code in languages_offered(manifest) if not language_problem(manifest, code)]
        self.languages = {code: Language(manifest, code) for code in [manifest.language, *offered]}
        self.secret = study_secret(study)
        self._raters: dict[str, Rater] = {}
        self._lock = threading.RLock()  # Over the raters and their places. Never wait for a rater's lock under it.
        self._closing = ThreadPoolExecutor(1)
        self._to_rebuild: list[Path] = []  # What a killed server has left.

    def _plan(self, seed: int, number: int) -> Plan:
        return make_plan(self._planned, seed, number=number, subsets=self._places.subsets(seed), stocks=self._stocks)

    def _check_plan(self) -> None:
        design = design_of(self._planned)
        sizes = [
            min(len(each.rest), design.table(name).per_participant or 10**9) for name, each in self._stocks.items()
        ]
        if max(sizes, default=0) > MAX_TRIALS or len((plan := self._plan(0, 1)).trials) > MAX_TRIALS:
            raise FovealError(
                f"Each rater would get over {MAX_TRIALS:,} trials. Give each a part of the pictures: set the "
                "pictures per participant in the Design step, or `protocol.pictures_per_participant` in the manifest."
            )
        check_trials(self.study.manifest, plan)
        pictures = [self._pictures.listed[name] for trial in plan.trials for name in plan.pictures_of(trial)]
        if missing := sorted({picture.name for picture in pictures if not self.study.picture_path(picture).exists()}):
            raise FovealError(
                f"Files of pictures are missing: {some_of(missing)}. Put them back, or locate their folder."
            )

    def recall(self, progress: Progress = no_progress) -> None:
        """Read who has been here before. Call it once, before anybody is let in."""
        # A journal whose lock is held is read as it is, which is far quicker than rebuilding it while raters wait.
        with ExitStack() as locks:
            for path in self.study.session_paths():
                if journal_path(path).exists() and (lock := try_lock(path)):
                    locks.callback(lock.release)
                    self._to_rebuild.append(path)
            register = read_register(self.study, progress=progress)
        for problem in register.unreadable.values():
            self.tell(problem)
        people = [
            each for each in register.people if (each.kind, each.sessions[0].info.source) == (self.kind, "online")
        ]
        for done, person in enumerate(people):
            progress("Reading raters", done, len(people))
            rater = Rater.restored(self.study, self.settings, self._pictures, attendance_of(person))
            self._raters[rater.info.person] = rater
            self._settle(rater)
        if people:
            self.tell(f"{counted(len(people), 'rater')} so far. Those who had not finished can go on.")

    def find(self, token: str) -> Rater | None:
        """The token is known only to the rater's browser."""
        rater = self._raters.get(code_of("rater", token))
        if rater is not None:
            rater.heard_s = time.monotonic()
        return rater

    def is_full(self) -> bool:
        raters = list(self._raters.values())
        at_work = sum(rater.at_work for rater in raters)
        return sum(rater.has_place for rater in raters) >= self.settings.max_raters or at_work >= MAX_AT_WORK

    def _require_room_for(self, platform_id: str) -> None:
        """An ID never opens somebody's answers, since others may know it."""
        key = platform_id.casefold()
        if key and any(rater.platform_id.casefold() == key for rater in self._raters.values()):
            raise TurnedAway("begun_elsewhere")
        if self.is_full():
            raise TurnedAway("study_closed")

    def admit(self, token: str, platform_id: str, language: Language) -> Rater:
        """After consent. The same token is the same rater, however often it asks."""
        if problem := space_problem(self.study.sessions_dir):
            raise FovealError(problem)
        with self._lock:
            rater = self.find(token)
            if rater is None:
                self._require_room_for(platform_id)
                rater = self._book(code_of("rater", token), platform_id, language)
                self._raters[rater.info.person] = rater
                self._settle(rater)
        with rater.lock:
            if not rater.has_sat:
                self._require_not_withdrawn(rater)
                rater.sit_down().sync()
        return rater

    def _book(self, person: str, platform_id: str, language: Language) -> Rater:
        manifest = self.study.manifest
        participant = f"web-{person[:10]}"
        held = [rater.info.number for rater in self._raters.values() if rater.has_place and rater.info.number]
        number = next_number(design_of(self._planned), held)
        seed = order_seed(manifest.protocol.seed, participant)
        plan = self._plan(seed, number)
        checks = draw_checks(plan, self.settings.attention_checks, seed)
        info = SessionInfo(
            participant=participant,
            person=person,
            source="online",
            pilot=self.pilot,
            number=number,
            language=language.code,
            consent_utc=utc_now(),
            order_seed=seed,
            details={"checks": [[*check] for check in checks]},
        )
        # A session holds the manifest, and thousands of them must not each list every picture.
        names = dict.fromkeys(name for trial in plan.trials for name in plan.pictures_of(trial))
        own = manifest.model_copy(update={"pictures": [*filter(None, map(self._pictures.listed.get, names))]})
        script = Script(own, plan, language, checks, self._pictures)
        return Rater(self.study, self.settings, with_plan(info, plan), script, platform_id)

    def store(self, rater: Rater, at: int, report: Report) -> None:
        with rater.lock:
            before = rater.at_work, rater.failures, len(rater.seen) + (rater.script.steps[at].kind == "trial")
            if rater.writer is None:
                self._require_not_withdrawn(rater)
            rater.store(at, report)
            self._finish_if_done(rater)
            if (rater.at_work, rater.failures, len(rater.seen)) != before:
                self._settle(rater)

    def leave(self, rater: Rater) -> None:
        """They have reached the end, or chosen to stop."""
        with rater.lock:
            self._finish_if_done(rater)
            self._end(rater, "stopped")

    def _finish_if_done(self, rater: Rater) -> None:
        if not rater.info.complete and rater.due() == len(rater.script.steps):
            self._require_not_withdrawn(rater)
            rater.sit_down()
            self._end(rater, "finished")
            self.tell(f"{rater.info.participant} has finished{', and failed the checks' * (not rater.is_attentive)}.")

    def _end(self, rater: Rater, reason: str) -> None:
        if writer := rater.get_up(reason):
            self._closing.submit(self._close, writer, rater.info.person)
        self._settle(rater)

    def _close(self, writer: SittingWriter, person: str) -> None:
        problem = ""
        try:
            writer.close()
        except (OSError, FovealError) as error:
            problem = f"{writer.path.name} stays a journal for now, with nothing lost: {error}"
        if load_identities(self.study).has_withdrawn(person):
            self._delete(writer)
        elif problem:
            self.tell(problem)

    def _delete(self, writer: SittingWriter) -> None:
        """What was written while the rater was being withdrawn."""
        writer.discard()
        private_path(self.study, writer.path).unlink(missing_ok=True)

    def _settle(self, rater: Rater) -> None:
        pictures = rater.pictures_held()
        with self._lock:
            self._places.hold(rater.info.person, pictures if rater.info.person in self._raters else ())

    def _require_not_withdrawn(self, rater: Rater) -> None:
        if load_identities(self.study).has_withdrawn(rater.info.person):
            self._forget(rater)
            raise TurnedAway("stopped")

    def _forget(self, rater: Rater) -> None:
        with self._lock:
            self._raters.pop(rater.info.person, None)
            self._places.hold(rater.info.person, ())
        writer = rater.writer
        rater.writer = None
        if writer:
            self._delete(writer)

    def _on_broken(self, name: str, problem: str) -> None:
        with self._lock:
            self._places.retire(name)
        self.tell(f"{problem} Raters go on without it.")

    def tidy(self) -> None:
        """Give out again what those hold who have gone silent or have withdrawn. Call it every few seconds."""
        identities = load_identities(self.study)
        for rater in list(self._raters.values()):
            if identities.has_withdrawn(rater.info.person):
                with rater.lock:
                    self._forget(rater)
            elif rater.at_work and time.monotonic() - rater.heard_s > 60 * self.settings.abandon_after_min:
                with rater.lock:
                    self._end(rater, "abandoned")
        self._rebuild(_REBUILT_AT_A_TIME)

    def _rebuild(self, count: int) -> None:
        for path in self._to_rebuild[:count]:
            self._closing.submit(recover, path)
        del self._to_rebuild[:count]

    def close(self) -> None:
        try:
            for rater in list(self._raters.values()):
                with rater.lock:
                    self._end(rater, "signal")
            self._rebuild(len(self._to_rebuild))
        finally:
            self._closing.shutdown()


def cautions(manifest: Manifest) -> list[str]:
    """What a researcher might not expect of this study online."""
    visits = design_of(manifest).visits
    slides = [slide for block in visits[0].trial_blocks.values() for slide in block.slides]
    found = []
    if not any(slide.form or slide.takes_response for slide in slides):
        found.append("Raters are asked nothing about the pictures. For ratings, choose the protocol SAM under Design.")
    if len(visits) > 1:
        found.append("Raters get only the first visit.")
    return found
