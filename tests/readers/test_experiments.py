"""Other programs' studies: trials from messages, baselines, conditions and fixations' start times."""

import numpy as np
import pytest

from analysis.readers.files import read_recordings
from analysis.readers.importing.importer import import_files
from analysis.readers.norms.reader import read_norms
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from tests.readers import trackers
from tests.readers.tables import as_text, pro_lab_rows
from tracker.session.questions import Question, asked_questions
from tracker.session.reader import Session
from tracker.study.new import create_study

RUN = next(run for run in map(trackers.experiment, range(99)) if run.period_ms == 20)
STARTS_MS = np.array([RUN.span_ms(trial)[0] for trial in RUN.trials])


def read(path, **options):
    (recording,) = read_recordings(path, None, ReadOptions(**options))
    return recording


def since_start(recording, column):
    return set((recording.trials[column] / 1000 - STARTS_MS).tolist())


def levels(recording):
    return [(trial, name.decode(), value.decode()) for trial, name, value in recording.tables.get("conditions", ())]


def shown(*names, **columns):
    """Each name is up for 30 rows of 10 ms."""
    rows = [
        {"time_ms": 10 * row, "x": 500 + row % 7, "y": 400, "picture": names[row // 30]}
        | {column: values[row // 30] for column, values in columns.items()}
        for row in range(30 * len(names))
    ]
    return as_text(rows)


def test_the_usual_messages_time_the_picture_with_their_offsets(write):
    def said(trial):
        return [(10, f"!V IMGLOAD FILL pics/{RUN.pictures[trial]}"), (186, "-14 SYNCTIME"), (700, "blank_screen")]

    recording = read(write(trackers.asc(RUN, before=said)))
    assert [name.decode() for name in recording.trials["picture"]] == RUN.pictures
    assert [since_start(recording, f"{edge}_us") for edge in ("baseline_onset", "onset", "offset")] == [
        {0},
        {200},
        {700},
    ]
    assert set(recording.trials["width_px"]) == {1920}


def test_the_user_names_the_messages(write):
    def said(trial):
        return [(100, "Kreuz an"), (300, f"Bild an: {RUN.pictures[trial]}"), (600, "Bild aus"), (650, "Bilder")]

    path = write(trackers.asc(RUN, before=said))
    assert "Bild" in read(path).notes[0]
    recording = read(path, trial_start="bild an", trial_end="Bild aus", baselines=("Kreuz",))
    assert [name.decode() for name in recording.trials["picture"]] == RUN.pictures
    assert [since_start(recording, f"{edge}_us") for edge in ("baseline_onset", "onset", "offset")] == [
        {100},
        {300},
        {600},
    ]
    with pytest.raises(NeedsAnswer, match=r"no message that begins with 'Foto'.*Kreuz"):
        read(path, trial_start="Foto")


def test_pictures_loaded_in_turn_are_a_cross_and_a_picture_at_its_own_size(tmp_path, screen, write):
    def said(trial):
        return [(0, "!V IMGLOAD CENTER fix.png 960 540"), (300, f"!V IMGLOAD CENTER {RUN.pictures[trial]} 600 540")]

    study = create_study(tmp_path / "study", screen=screen, picture_px=(800, 600))[0]
    session = Session(*import_files(study, [write(trackers.asc(RUN, before=said))]).sessions)
    assert (since_start(session, "baseline_onset_us"), since_start(session, "onset_us")) == ({0}, {300})
    assert set(session.trials[["left_px", "top_px", "width_px"]].tolist()) == {(200, 240, 800)}


def test_a_phase_lasts_while_its_column_names_it(write):
    lines = trackers.eprime(RUN).splitlines()
    since_ms = RUN.time_ms - STARTS_MS[RUN.trial]
    phases = np.select([since_ms < 200, since_ms < 600], ["Fixation", "Stimulus"], "Feedback")
    recording = read(write("".join(f"{a}\t{b}\n" for a, b in zip(lines, ["CurrentObject", *phases], strict=True))))
    assert [name.decode() for name in recording.trials["picture"]] == RUN.pictures
    assert [since_start(recording, f"{edge}_us") for edge in ("baseline_onset", "onset", "offset")] == [
        {0},
        {200},
        {600},
    ]


@pytest.mark.parametrize("cross", ["cross.png", "Fixation_Cross.jpg", "Kreuz.png"])
def test_a_cross_before_each_picture_is_its_baseline(cross, write):
    path = write(shown(*(name for picture in "abcd" for name in (cross, picture))))
    trials = read(path).trials
    assert trials["picture"].tolist() == [b"a", b"b", b"c", b"d"]
    assert set(trials["onset_us"] - trials["baseline_onset_us"]) == {300_000}
    assert len(read(path, baselines=("",)).trials) == 8


def test_the_user_names_baselines_and_what_to_leave_out(write):
    path = write(shown("intro.png", "a_scrambled.png", "a.png", "rate.png", "b.png", "cross.png"))
    trials = read(path, baselines=("*_scrambled",), ignored=("intro", "RATE.png")).trials
    assert trials["picture"].tolist() == [b"a.png", b"b.png", b"cross.png"]
    assert (trials["onset_us"] - trials["baseline_onset_us"]).tolist() == [300_000, 0, 0]
    assert len(read(path).trials) == 6


def test_columns_are_conditions(write):
    path = write(shown("a", "b", Cue=["look", "reappraise"], Condition=["easy", ""]))
    assert levels(read(path)) == [(0, "condition", "easy")]
    assert levels(read(path, conditions=("cue",))) == [(0, "cue", "look"), (1, "cue", "reappraise")]
    with pytest.raises(NeedsAnswer, match="no column or trial variable 'mood'"):
        read(path, conditions=("mood",))


@pytest.mark.parametrize("writer", [trackers.asc, trackers.pygaze])
def test_variables_that_vary_are_conditions_and_nothing_personal_is_stored(writer, study, write):
    text = writer(RUN).replace("TRIALID 1", "TRIALID 1 from C:\\Users\\Ann Example\\list.txt")
    (path,) = import_files(study, [write(text)]).sessions
    assert Session(path).table("conditions").tolist() == [(at, b"cue", cue.encode()) for at, cue in enumerate(RUN.cues)]
    assert len(Session(path).table("notices")) == 8
    assert b"Ann" not in path.read_bytes()
    assert b"age 31" not in path.read_bytes()


def test_variables_logged_before_their_trial_belong_to_it(write):
    text = trackers.asc(RUN)
    for trial, start in enumerate(STARTS_MS):
        opening = f"MSG\t{start - 30} TRIALID"
        text = text.replace(opening, f"MSG\t{start - 40} !V TRIAL_VAR side {trial}\n{opening}")
    assert [value for *_, value in levels(read(write(text), conditions=("side",)))] == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("column", "starts", "kept"),
    [
        ("start_ms", [5, 300, 8, 400, 0, 250], [5, 300, 8, 400, 0, 250]),
        ("onset (s)", [0.5, 1, 0, 2, 0.25, 1], [500, 1000, 0, 2000, 250, 1000]),
        ("start_ms", [9000, 9300, 15_000, 15_400, 21_000, 21_250], [0, 300, 0, 400, 0, 250]),
    ],
)
def test_fixations_keep_their_start_times(column, starts, kept, study, write):
    rows = [
        {"participant": "s1", "picture": "aabbcc"[at], "x": 10, "y": 20, "duration_ms": 200, column: start}
        for at, start in enumerate(starts)
    ]
    (path,) = import_files(study, [write(as_text(rows))]).sessions
    assert Session(path).table("fixations")["start_ms"].tolist() == kept


def test_pictures_loaded_together_are_presentations_with_their_classes_as_roles(tmp_path, screen, write):
    def said(trial):
        places = {"b.jpg": 1400, "fix.png": 960, "a.jpg": 500}
        return [(100, f"!V IMGLOAD CENTER {name} {x} 540 400 300") for name, x in places.items()]

    norms = read_norms(write("picture,valence\na.jpg,2\nb.jpg,5\n", "norms.csv"), (1, 9))
    study = create_study(tmp_path / "study", screen=screen, norms=norms)[0]
    session = Session(*import_files(study, [write(trackers.asc(RUN, before=said))]).sessions)
    pair = [(b"b.jpg", b"right", b"neutral", 1200), (b"a.jpg", b"left", b"unpleasant", 300)]
    assert session.table("presentations")[["name", "slot", "role", "left_px"]].tolist() == 4 * pair


@pytest.mark.parametrize(
    "text",
    [
        "participant,picture,valence,arousal\ns1,a,2,7\ns1,b,8.5,\ns2,a,3,6\n",
        "rater;image;scale;rating\ns1;a;Valence;2\ns1;b;Valence;8,5\ns1;a;Arousal;7\ns2;a;Valence;3\ns2;a;Arousal;6\n",
    ],
)
def test_a_row_for_each_rating_gives_sessions_with_responses(text, study, write):
    with pytest.raises(NeedsAnswer, match="--scale"):
        import_files(study, [write(text)])
    first, second = map(Session, import_files(study, [write(text)], None, ReadOptions(scale=(1, 9))).sessions)
    answers = first.table("responses")[["trial", "question", "value"]].tolist()
    assert answers == [(0, b"valence", 2), (0, b"arousal", 7), (1, b"valence", 8.5)]
    assert (second.info.participant, asked_questions(second)["arousal"]) == ("s2", Question("scale", 1, 9))


def test_a_trials_number_is_no_picture_and_a_trial_with_no_onset_is_counted(write):
    text = trackers.asc(RUN, before=lambda trial: [(100, "SYNCTIME")] * (trial != 2))
    assert set(read(write(text), trial_start="TRIALID").trials["picture"]) == {b""}
    recording = read(write(text))
    assert len(recording.trials) == 3
    assert recording.notes[0].endswith("onset: 1 trial.")


def test_variables_named_once_for_all_trials(write):
    text = trackers.asc(RUN, before=lambda trial: [(100, f"!V TRIAL_VAR_DATA p{trial}.jpg {trial // 2}")])
    recording = read(write(text.replace("MSG", "MSG\t5 TRIAL_VAR_LABELS image half\nMSG", 1)), conditions=("half",))
    assert recording.trials["picture"].tolist() == [b"p0.jpg", b"p1.jpg", b"p2.jpg", b"p3.jpg"]
    assert [value for *_, value in levels(recording)] == ["0", "0", "1", "1"]


def test_a_pro_lab_cross_is_a_baseline_too(write):
    rows = [
        {name: value.replace("cat", picture) if isinstance(value, str) else value for name, value in row.items()}
        | {"Recording timestamp": row["Recording timestamp"] + 1000 * at}
        for at, picture in enumerate(["cross", "dog", "cross", "wasp"])
        for row in pro_lab_rows()
        if "Text" not in row.values()
    ]
    trials = read(write(as_text(rows))).trials
    assert trials[["picture", "baseline_onset_us"]].tolist() == [(b"dog.png", 205_000), (b"wasp.png", 2_205_000)]
