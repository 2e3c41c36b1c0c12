"""Small studies, and people to put in them."""

import shutil

from PIL import Image

from tracker.participants.identity import new_token, read_register
from tracker.participants.private import PrivateAnswers, write_private
from tracker.session.info import SessionInfo
from tracker.session.tables import make_row
from tracker.session.writer import whole_session
from tracker.study.new import create_study
from tracker.study.session_files import unused_session_path


def small_study(folder, screen=None, pictures=3):
    (folder / "pictures").mkdir(parents=True)
    for number in range(pictures):
        Image.new("L", (320, 240), 80 * number).save(folder / f"pictures/{number}.png")
    return create_study(folder / "study", pictures=folder / "pictures", screen=screen)[0]


def add_session(study, participant, person=None, shown=(0,), **fields):
    """With private answers. An empty `person` gives a session as Foveal wrote them before people had tokens."""
    person = new_token() if person is None else person
    info = SessionInfo(participant=participant, person=person, **{"source": "none"} | fields)
    path = unused_session_path(study.sessions_dir, participant)
    with whole_session(path, info) as store:
        for trial, index in enumerate(shown):
            onset_us = int(new_token()[:10], 16)
            store.append("trials", make_row("trials", trial=trial, plan_index=index, onset_us=onset_us))
    write_private(study, path, PrivateAnswers(participant=participant, person=person))
    return path


def copy_in(source, study, suffix=" (2)"):
    """As a file manager does when it is told to keep both."""
    for path in source.session_paths():
        shutil.copy(path, study.sessions_dir / f"{path.stem}{suffix}.h5")
    for path in source.private_dir.glob("*.json"):
        study.private_dir.mkdir(exist_ok=True)
        shutil.copy(path, study.private_dir / f"{path.stem}{suffix}.json")


def gaze_file(path, x):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("time_ms,x,y,picture\n" + "".join(f"{10 * row},{x},540,0.png\n" for row in range(60)))
    return path


def bring(foveal, study, *arguments):
    return foveal("import", study.folder, "--placement", "own-size", *arguments)


def who(study):
    """Each person's ID and files."""
    people = read_register(study).people
    return sorted((person.id, [session.path.name for session in person.sessions]) for person in people)


def mentions(folder, word):
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.name for path in files if word.encode() in path.read_bytes() + path.name.encode())
