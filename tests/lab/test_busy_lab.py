"""Random days in a busy lab. After every step nobody is merged, nobody is back, and nobody has lost anything.

FOVEAL_LAB_DAYS=50 runs more of them.
"""

import os
import random
import shutil
from dataclasses import dataclass, field

import pandas as pd
import pytest

from analysis.dataset.settings import Exclusion, load_settings, save_settings
from tests.lab.killing import run_and_kill
from tests.lab.people import copy_in, gaze_file, mentions, small_study
from tests.results.conftest import no_drawing  # noqa: F401
from tracker.files import sha256_of
from tracker.participants.identity import read_register
from tracker.participants.ownership import private_answers
from tracker.session.reader import Session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study


@dataclass(eq=False)
class Somebody:
    """The truth, which Foveal is never shown."""

    ids: list[str]
    kind: str
    files: dict[str, str]
    answers: dict[str, str]
    reasons: set[str] = field(default_factory=set)


def hashes(paths):
    return {path.name: sha256_of(path) for path in paths if path.is_file()}


class Lab:
    def __init__(self, folder, screen, foveal, seed):
        self.folder = folder
        self.screen = screen
        self.foveal = foveal
        self.random = random.Random(seed)
        self.study = self.new_station("here")
        self.left_open = open_study(self.study.folder)  # A window that knows of nothing since.
        self.numbers = iter(range(100, 999))
        self.people = []
        self.gone = []
        self.tags = {}
        self.sources = []
        self.killing = False

    def new_station(self, name):
        study = small_study(self.folder / name, self.screen, pictures=2)
        study.manifest.protocol.picture_s = 0.5
        study.manifest.protocol.mask_s = 0.1
        study.save()
        return study

    def run(self, command, *arguments, steps=6):
        """False if it was killed. The next command or window to open the study then clears up."""
        arguments = [command, self.study.folder, *arguments]
        if not self.killing:
            done = self.foveal(*arguments)
            assert done.status == 0, done.err
            return True
        killed = run_and_kill(arguments, self.folder, self.random.randrange(steps))
        open_study(self.study.folder)
        return not killed

    def meet_newcomers(self):
        """In this lab each new session is another person's."""
        known = {name for each in self.people for name in each.files}
        found = [Session(path) for path in self.study.session_paths() if path.name not in known]
        for session in found:
            answers = hashes([self.study.private_dir / f"{session.path.stem}.json"])
            self.people.append(Somebody([session.info.participant], session.info.kind, hashes([session.path]), answers))
        return len(found)

    def with_trials(self):
        """A simulation that was killed may have shown nothing."""
        return [each for each in self.people if len(self.person(each).sessions[0].trials)]

    def person(self, somebody):
        return read_register(self.study).whose(next(iter(somebody.files)))

    def simulate(self):
        self.run("simulate", "--observers", 1, "--rate", 60, "--seed", next(self.numbers), steps=3)
        self.meet_newcomers()

    def copy_in(self):
        """Another station numbers its people from 1 too."""
        number = next(self.numbers)
        station = self.new_station(f"station {number}")
        simulate_study(station, 1, 60, number)
        self.study.sessions_dir.mkdir(exist_ok=True)
        copy_in(station, self.study, f" ({number})")
        assert self.meet_newcomers() == 1

    def import_(self):
        """All the files so far, as a wildcard would give them."""
        new = [gaze_file(self.folder / f"raw/guest{x}.csv", 800 + x) for x in (next(self.numbers), next(self.numbers))]
        finished = self.run("import", *self.sources, *new, "--placement", "own-size")
        if arrived := self.meet_newcomers():
            self.sources += new
        assert arrived == 2 or (arrived == 0 and not finished)

    def rename(self):
        somebody = self.random.choice(self.people)
        new_id = f"renamed{next(self.numbers)}"
        arguments = ["--participant", self.person(somebody).marked_id, "--to", new_id]
        self.run("rename", *arguments)
        if self.person(somebody).id == new_id or not self.killing:
            somebody.ids.append(new_id)

    def edit(self):
        for study in (open_study(self.study.folder), self.left_open):
            name = f"tag{next(self.numbers)}"
            self.tags[name] = study.manifest.pictures[0].tags[name] = "x"
            study.save()
        somebody = self.random.choice(self.people)
        reason = f"reason{next(self.numbers)}"
        before = load_settings(self.study)
        exclusion = Exclusion(reason=reason, participant=self.person(somebody).marked_id, picture="1.png")
        save_settings(self.study, before.model_copy(update={"exclusions": [*before.exclusions, exclusion]}), before)
        somebody.reasons.add(reason)

    def analyse(self):
        results = self.study.results_dir
        before = hashes(results.glob("*"))
        finished = self.run("analyze", steps=40)
        if finished or hashes(results.glob("*")) != before:
            kind = "real" if any(each.kind == "real" for each in self.people) else "simulated"
            trials = pd.read_csv(results / "trials.csv")
            assert (results / "report.html").exists()
            assert set(zip(trials["participant"], trials["session"], strict=True)) == {
                (self.person(each).label, name)
                for each in self.with_trials()
                if each.kind == kind
                for name in each.files
            }

    def export(self):
        published = self.folder / "published"
        shutil.rmtree(published, ignore_errors=True)
        published.mkdir()
        if self.run("export", "--bids", published, "--include", "dates,paths") or any(published.iterdir()):
            assert len(list(published.glob("sub-*"))) == len(self.with_trials())
            assert (published / "dataset_description.json").exists() and not list(published.rglob(".*"))
            self.check_gone_from(published)
        shutil.rmtree(published)

    def withdraw(self):
        if len(self.with_trials()) < 2:
            self.copy_in()
        somebody = self.random.choice(self.people)
        arguments = ["--participant", self.person(somebody).marked_id, "--yes"]
        if not self.run("withdraw", *arguments):
            self.foveal("withdraw", self.study.folder, *arguments)
        self.people.remove(somebody)
        self.gone.append(somebody)

    def check_gone_from(self, folder):
        in_use = {name for each in self.people for name in each.ids}
        stored = {sha256_of(path) for path in folder.rglob("*") if path.is_file()}
        for somebody in self.gone:
            assert not stored & {*somebody.files.values(), *somebody.answers.values()}
            for word in {*somebody.ids, *somebody.reasons} - in_use:
                assert mentions(folder, word) == []

    def check(self):
        register = read_register(self.study)
        found = [(one.id, one.kind, hashes(each.path for each in one.sessions)) for one in register.people]
        assert sorted(found, key=str) == sorted(((one.ids[-1], one.kind, one.files) for one in self.people), key=str)
        assert len({(person.kind, person.label) for person in register.people}) == len(self.people)
        answers = private_answers(register)
        exclusions = load_settings(self.study).exclusions
        for somebody in self.people:
            person = register.whose(next(iter(somebody.files)))
            assert hashes(answers.get(person, {})) == somebody.answers
            assert somebody.reasons <= {each.reason for each in exclusions if person.answers_to(each.participant)}
        assert open_study(self.study.folder).manifest.pictures[0].tags == self.tags
        self.check_gone_from(self.study.folder)
        assert not list(self.folder.rglob(".staging-*/*/*"))


@pytest.mark.usefixtures("no_drawing")
@pytest.mark.parametrize("seed", range(int(os.environ.get("FOVEAL_LAB_DAYS", 1))))
def test_a_day_in_a_busy_lab(tmp_path, screen, foveal, seed):
    lab = Lab(tmp_path, screen, foveal, seed)
    commands = [lab.simulate, lab.import_, lab.rename, lab.analyse, lab.export, lab.withdraw]
    day = [(step, False) for step in [*commands, *[lab.copy_in, lab.edit] * 2, lab.withdraw]]
    day += [(step, True) for step in commands]
    lab.random.shuffle(day)
    for step, killing in [(lab.simulate, False), *day]:
        lab.killing = killing
        step()
        lab.check()
